import json
import pickle
import re
import subprocess
import sys
import tempfile
from dataclasses import replace
from pathlib import Path

import duckdb
import numpy as np
import pandas as pd
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from scipy.spatial.transform import Rotation
from zarr.codecs import BloscCodec

import footfall
from footfall.errors import DatasetError
from footfall.schemas import Clip, DatasetWriter, Episode, GroundMap, People, Walker, open_dataset, stats, verify
from footfall.storage.shard import Shard

from .samples import assert_same_episode, contents, make_episode, rejected, write

DOC = Path(__file__).parents[2] / "docs" / "data-format.md"

sizes = st.fixed_dictionaries(
    {"frames": st.integers(1, 8), "tracks": st.integers(0, 3), "changes": st.integers(0, 80), "camera": st.booleans()}
)


@settings(derandomize=True, deadline=None, database=None, max_examples=25)
@given(st.dictionaries(st.text(min_size=1, max_size=8), sizes, max_size=4))
def test_a_round_trip_loses_nothing(specs):
    episodes = {clip_id: make_episode(clip_id, **size) for clip_id, size in specs.items()}
    with tempfile.TemporaryDirectory() as path:
        with DatasetWriter(path) as writer:
            for clip_id, episode in episodes.items():
                writer.add(Clip(clip_id), episode)
        dataset = open_dataset(path)
        assert set(dataset) == set(episodes)
        for clip_id, episode in episodes.items():
            assert_same_episode(dataset[clip_id], episode)
        assert verify(path) == []


def test_a_camera_turned_right_round_keeps_its_pose(tmp_path):
    poses = np.tile(np.eye(4), (4, 1, 1))
    poses[1:, :3, :3] = Rotation.from_rotvec(np.pi * np.eye(3)).as_matrix()
    episode = Episode("a", Walker(np.arange(4), np.zeros((4, 2)), np.zeros(4), poses))
    with DatasetWriter(tmp_path) as writer:
        writer.add(Clip("a"), episode)
    assert_same_episode(open_dataset(tmp_path)["a"], episode)


def test_catalogue_rows_come_back_whole_and_in_order(tmp_path):
    clips = [
        rejected("z", source="a.mp4", start_s=0, end_s=20, city="東京", measurements={"path_m": np.float32(2.5)}),
        rejected("y", "x", "y", source="a.mp4", start_s=20, end_s=40, measurements={"scale_source": "stature"}),
        rejected("x", source="b.mp4", origin="video", licence="CC0", recipe="r", measurements={"path_m": np.nan}),
    ]
    with DatasetWriter(tmp_path) as writer:
        for clip in reversed(clips):
            writer.add(clip)
    dataset = open_dataset(tmp_path)
    assert list(dataset.clips.values()) == clips
    assert dataset.clips["y"].measurements == {"path_m": None, "scale_source": "stature"}
    assert dataset.catalogue["path_m"].to_pylist() == [2.5, None, None]


def test_a_rejected_clip_can_be_looked_at_but_is_not_trained_on(tmp_path):
    nowhere = [[np.nan, -np.nan]]
    failed = Episode("failed", Walker.empty(), People([5], [1], nowhere, nowhere, box=[[1, 2, 3, 4]]))
    with DatasetWriter(write(tmp_path, ["good"])) as writer:
        writer.add(rejected("failed"), failed)
        writer.add(rejected("dropped", "tripod"))
    dataset = open_dataset(tmp_path)
    assert list(dataset) == [episode.clip_id for episode in dataset.episodes()] == ["good"]
    assert "failed" not in dataset
    assert_same_episode(dataset["failed"], failed)
    with pytest.raises(KeyError, match="tripod"):
        dataset["dropped"]
    assert verify(tmp_path) == []


def test_streaming_a_split_does_not_fetch_a_shard_twice(tmp_path, small_shards, monkeypatch):
    with DatasetWriter(tmp_path) as writer:
        for clip_id in "acebdf":
            writer.add(Clip(clip_id, split="val" if clip_id == "c" else "train"), make_episode(clip_id))
    opened, construct = [], Shard.__init__
    monkeypatch.setattr(Shard, "__init__", lambda self, *args: opened.append(args[1]) or construct(self, *args))
    assert sorted(episode.clip_id for episode in open_dataset(tmp_path).episodes("train")) == list("abdef")
    assert len(opened) == 2


def test_busy_maps_stay_under_a_megabyte_and_decode_alone(tmp_path, monkeypatch):
    # Values of pure noise, in short runs: worse than any map that a camera makes.
    rng = np.random.default_rng(0)
    changed = np.argwhere(rng.random((200, 60, 60)) < 0.7)
    cell = changed[:, 1:] + changed[:, :1]
    busy = GroundMap(changed[:, 0], cell, rng.integers(256, size=len(cell)))
    episode = replace(make_episode("busy", frames=200, tracks=10), map=busy)
    with DatasetWriter(write(tmp_path, ["a"])) as writer:
        writer.add(Clip("busy"), episode)
    assert len(busy.value) > 500_000
    assert sum(map(len, contents(tmp_path).values())) < 900_000
    assert_same_episode(open_dataset(tmp_path)["busy"], episode)

    decoded, decode = [], BloscCodec._decode_single
    monkeypatch.setattr(BloscCodec, "_decode_single", lambda *args: decoded.append(1) or decode(*args))
    open_dataset(tmp_path)["a"]
    assert len(decoded) == 2


def test_a_dataset_in_use_can_be_sent_to_a_worker(tmp_path):
    dataset = open_dataset(write(tmp_path, "a"))
    episode = dataset["a"]
    assert_same_episode(pickle.loads(pickle.dumps(dataset))["a"], episode)


def test_stats_count_kept_clips_without_the_shards(tmp_path):
    with DatasetWriter(tmp_path) as writer:
        writer.add(Clip("a", source_id="1", split="train"), make_episode("a", frames=12, tracks=2))
        writer.add(Clip("b", source_id="1", split="test"), make_episode("b", frames=24, tracks=3))
        writer.add(rejected("c", "dark", "slow", source_id="2"), make_episode("c"))
        writer.add(rejected("d", "dark", source_id="3"))
    size = sum(map(len, contents(tmp_path / "shards").values()))
    (tmp_path / "shards").rename(tmp_path / "elsewhere")
    summary = json.loads(json.dumps(stats(open_dataset(tmp_path))))
    expected = {"clips": 4, "kept": 2, "sources": 3, "tracks": 5, "bytes_per_episode": round(size / 3)}
    assert {name: summary[name] for name in expected} == expected
    assert summary["hours_kept"] == pytest.approx(0.001)
    assert summary["rejections"] == {"dark": 2, "slow": 1}
    assert summary["splits"] == {"train": 1, "val": 0, "test": 1}


def test_an_empty_dataset_does_not_break_stats(tmp_path):
    with DatasetWriter(tmp_path):
        before_the_first_commit = stats(open_dataset(tmp_path))
    assert stats(open_dataset(tmp_path)) == before_the_first_commit
    assert before_the_first_commit["clips"] == before_the_first_commit["hours_kept"] == 0


def test_listing_does_not_wait_for_heavy_imports(tmp_path):
    script = (
        "import sys; from footfall.schemas import open_dataset, stats;"
        "dataset = open_dataset(sys.argv[1]); stats(dataset); dataset.clips; list(dataset);"
        "print(*{'zarr', 'pandas', 'scipy', 'numba'} & set(sys.modules))"
    )
    assert subprocess.check_output([sys.executable, "-c", script, write(tmp_path, "a")], text=True).split() == []


def test_other_tools_read_the_tables_through_a_glob(tmp_path, small_shards):
    with DatasetWriter(write(tmp_path, "abc")) as writer:
        writer.add(Clip("alone"), make_episode("alone", tracks=0, camera=False))
    episode = make_episode("b")
    people = f"'{tmp_path}/shards/*/people.parquet'"
    counts = duckdb.sql(f"SELECT count(*), count(*) FILTER (observed = (box IS NULL)) FROM {people}")
    assert counts.fetchall() == [(36, 0)]
    rows = duckdb.sql(f"SELECT x, vy, box[3] AS x2 FROM {people} WHERE clip_id = 'b'").df()
    np.testing.assert_array_equal(
        rows, np.c_[episode.people.xy[:, 0], episode.people.velocity[:, 1], episode.people.box[:, 2]]
    )

    assert sorted(len(pd.read_parquet(file)) for file in tmp_path.glob("shards/*/people.parquet")) == [0, 36]
    walker = pd.concat(map(pd.read_parquet, tmp_path.glob("shards/*/walker.parquet"))).query("clip_id == 'b'")
    rotation = Rotation.from_quat(walker[["camera_qx", "camera_qy", "camera_qz", "camera_qw"]].to_numpy(copy=True))
    np.testing.assert_allclose(rotation.as_matrix(), episode.walker.world_from_camera[:, :3, :3], atol=1e-12)


def test_the_snippets_in_the_doc_do_not_rot(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    names = {}
    for snippet in re.findall(r"```python\n(.*?)```", DOC.read_text(), re.DOTALL):
        exec(snippet, names)
    np.testing.assert_array_equal(names["walkable"], [1, 0, np.nan])
    assert names["speeds"].speed.tolist() == [1]
    assert (names["cells"][50, 0], names["cells"][50, 23]) == (1, 0)

    ground, shard = make_episode("b").map, open_dataset(write("changing", "abc")).clips["b"].shard
    log = zip(ground.frame, ground.cell, ground.value, strict=True)
    expected = {tuple(cell): value / 255 for frame, cell, value in log if frame <= 3}
    assert names["cells_at"]("changing", shard, "b", 3) == expected


def test_reads_that_jump_between_shards_are_right_and_read_no_whole_file(tmp_path, monkeypatch):
    monkeypatch.setattr("footfall.storage.writing.repacking.SHARD_EPISODES", 2)
    dataset = open_dataset(write(tmp_path, "abcdef"))
    monkeypatch.setattr("footfall.storage.shard.read_checked", None)

    for clip_id in "afcbed":
        assert_same_episode(dataset[clip_id], make_episode(clip_id, 0))


def test_a_read_that_jumps_never_gives_a_damaged_episode(tmp_path, monkeypatch):
    monkeypatch.setattr("footfall.storage.writing.repacking.SHARD_EPISODES", 1)
    walker = tmp_path / "shards" / open_dataset(write(tmp_path, "ab")).clips["a"].shard / "walker.parquet"
    sound, refused = walker.read_bytes(), 0
    for at in range(0, len(sound), len(sound) // 60):
        walker.write_bytes(sound[:at] + bytes([sound[at] ^ 1]) + sound[at + 1 :])
        try:
            assert_same_episode(open_dataset(tmp_path)["a"], make_episode("a", 0))
        except DatasetError as error:
            refused += "walker.parquet: is damaged" in str(error)
    assert refused > 5


def test_damage_is_found_by_other_processes_too(tmp_path, monkeypatch):
    monkeypatch.setattr("footfall.storage.writing.repacking.SHARD_EPISODES", 1)
    shard = open_dataset(write(tmp_path, "abcd")).clips["c"].shard
    (tmp_path / "shards" / shard / "people.parquet").write_bytes(b"gone")

    [problem] = footfall.verify(tmp_path)

    assert f"{shard}/people.parquet: is damaged" in problem
