"""Bags that are whole, split, cut short or no bags at all."""

import os
import re
import sqlite3
from contextlib import closing

import numpy as np
import pytest
import yaml

from footfall.robot.ros.bag import Bag
from footfall.schemas import DatasetError

from .bags import EPOCH_S, cloud, drive, laser, odometry, write_bag


def heard(*paths):
    """When each odometry message came, and the damage."""
    with Bag(paths) as bag:
        return [round(entry.received_s - EPOCH_S, 1) for entry in bag.read(["/wheels/odom"])], bag.damage


def tenths(count):
    return [tenth / 10 for tenth in range(count)]


def storage(path):
    return path if path.is_file() else next(file for file in path.iterdir() if file.suffix != ".yaml")


@pytest.mark.parametrize("form", ["ros1", "ros1-lz4", "mcap", "sqlite3"])
def test_a_file_that_is_cut_short_is_read_as_far_as_it_goes(tmp_path, form):
    path = write_bag(tmp_path / "drive.bag", drive(odometry, cloud, seconds=4), form)
    assert heard(path) == (tenths(41), {})
    os.truncate(storage(path), storage(path).stat().st_size * 6 // 10)
    times, damage = heard(path)
    assert 12 <= len(times) <= 25 and times == tenths(len(times))
    assert "cut short" in damage[str(storage(path))]


def test_a_ros1_bag_that_was_never_closed_gives_its_open_chunk_too(tmp_path):
    """As a killed recorder leaves it: no index, and a last chunk whose size is still 0."""
    content = write_bag(tmp_path / "drive.bag", drive(odometry, laser), "ros1").read_bytes()
    content = re.sub(b"index_pos=.{8}", b"index_pos=" + bytes(8), content, count=1, flags=re.DOTALL)
    sizes = content.rindex(b"size=", 0, content.rindex(b"op=\x02")) + len(b"size=")
    end = sizes + 8 + int.from_bytes(content[sizes : sizes + 4], "little")
    (tmp_path / "drive.bag.active").write_bytes(content[:sizes] + bytes(8) + content[sizes + 8 : end])
    assert heard(tmp_path / "drive.bag.active") == (tenths(21), {})


@pytest.mark.parametrize("form", ["mcap", "sqlite3"])
def test_the_files_of_a_split_bag_without_its_metadata_are_read_in_order(tmp_path, form):
    folder = tmp_path / "drive #1?"
    folder.mkdir()
    for number, times in ((10, (0.2, 0.3)), (9, (0.0, 0.1))):
        file = storage(write_bag(tmp_path / str(number), map(odometry, times), form))
        file.rename(folder / f"drive_{number}{file.suffix}")
    assert heard(folder) == (tenths(4), {})
    (last := folder / f"drive_11{file.suffix}").touch()
    assert heard(folder) == (tenths(4), {str(last): "is empty"})


@pytest.mark.parametrize("form", ["sqlite3-file", "sqlite3-message", "mcap-storage"])
def test_compressed_bags_are_read(tmp_path, form):
    assert heard(write_bag(tmp_path / "drive", map(odometry, tenths(3)), form)) == (tenths(3), {})


def test_a_topic_is_read_even_if_the_metadata_gives_it_another_qos(tmp_path):
    metadata = write_bag(tmp_path / "drive", map(odometry, tenths(3))) / "metadata.yaml"
    times = {name: {"sec": 0, "nsec": 0} for name in ("deadline", "lifespan", "liveliness_lease_duration")}
    qos = {"history": 1, "depth": 1, "reliability": 1, "durability": 2, "liveliness": 1, **times}
    described = yaml.safe_load(metadata.read_text())
    (topic,) = described["rosbag2_bagfile_information"]["topics_with_message_count"]
    topic["topic_metadata"]["offered_qos_profiles"] = [qos | {"avoid_ros_namespace_conventions": False}]
    metadata.write_text(yaml.safe_dump(described))
    assert heard(metadata.parent) == (tenths(3), {})


def test_a_message_that_cannot_be_read_is_passed_over_and_a_bags_own_types_do_not_matter(tmp_path):
    path = write_bag(tmp_path / "drive", map(odometry, tenths(3)), "sqlite3")
    with closing(sqlite3.connect(storage(path))) as database, database:
        database.execute("UPDATE messages SET data = substr(data, 1, 40) WHERE id = 2")
        database.execute("UPDATE message_definitions SET encoded_message_definition = '?'")
    times, damage = heard(path)
    assert times == [0, 0.2] and "cannot be read" in damage["/wheels/odom"]


def test_what_is_no_bag_is_named(tmp_path):
    (tmp_path / "empty").mkdir()
    (tmp_path / "noise.bag").write_bytes(np.random.default_rng(0).bytes(999))
    (tmp_path / "stub.mcap").write_bytes(b"\x89MCAP0\r\n\x01")
    causes = {"absent": "does not exist", "empty": "has no", "noise.bag": "is not a ROS", "stub.mcap": "has no"}
    for name, cause in causes.items():
        with pytest.raises(DatasetError, match=f"{name}: {cause}"):
            Bag([tmp_path / name])
