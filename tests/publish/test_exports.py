"""Each export is loaded again, by its own tool where that can be installed beside Footfall."""

import json

import numpy as np
import pandas as pd
import pytest
import yaml

from footfall.pipeline.importers.sightings import read_sightings
from footfall.publish.exports import lerobot_dataset
from footfall.schemas import Clip, DatasetWriter, Episode, People, open_dataset

from ..schemas.samples import contents, make_episode, rejected
from ..sim import made_up


@pytest.fixture
def street(tmp_path):
    """In "bend", track 7 is lost from frame 20 to 39. The map has a free patch, and a wall that comes into view."""
    frame = np.r_[0:20, 40:60]
    xy = np.c_[10 - frame / 10, np.full(40, 2.0)]
    people = People(frame, np.full(40, 7), xy, np.tile([-1.0, 0], (40, 1)))
    ground = made_up.patches((0, -10, 30, -5, 5, 255), (50, 20, 30, 12, 15, 0))
    episodes = [Episode("bend", made_up.walk(turn=0.05), people, ground), made_up.episode("crash", [(8, 0, 0, 0)])]
    with DatasetWriter(made_up.write(tmp_path / "street", episodes, "train")) as writer:
        writer.add(rejected("dark", split="train"), make_episode("dark"))
    return tmp_path / "street"


def test_eth_ucy_has_unbroken_tracks_at_the_benchmarks_rate(street, tmp_path, run):
    run("export", "eth-ucy", street, "--out", out := tmp_path / "out")
    assert sorted(contents(out)) == ["train/bend.txt", "train/crash.txt"]
    rows = pd.read_csv(out / "train/bend.txt", sep="\t", names=["frame", "id", "x", "y"])
    frames = rows.groupby("id").frame.apply(list).to_dict()
    assert frames == {0: list(range(0, 500, 10)), 1: [0, 10, 20, 30, 40], 2: [100, 110, 120, 130, 140]}
    others = rows[rows.id > 0]
    np.testing.assert_allclose(others.x, 10 - others.frame / 25, atol=1e-4)
    np.testing.assert_allclose(rows[rows.id == 0][["x", "y"]], open_dataset(street)["bend"].walker.xy[::4], atol=1e-4)
    assert len(read_sightings(str(out / "train/bend.txt")).xy) == len(rows)


def test_a_ros_map_puts_every_cell_where_the_map_server_would(street, tmp_path, run):
    run("export", "ros-map", street, "--out", out := tmp_path / "out")
    described = yaml.safe_load((out / "train/bend.yaml").read_text())
    magic, size, _, pixels = (out / "train" / described["image"]).read_bytes().split(b"\n", 3)
    width, height = map(int, size.split())
    row, column = np.divmod(np.arange(width * height), width)
    xy = (np.c_[column, height - 1 - row] + 0.5) * described["resolution"] + described["origin"][:2]
    occupancy, walkable = 1 - np.frombuffer(pixels, np.uint8) / 255, open_dataset(street)["bend"].walkability(199, xy)
    assert (magic, width, height, (walkable == 0).sum()) == (b"P5", 40, 20, 30)
    np.testing.assert_array_equal(occupancy > described["occupied_thresh"], walkable == 0)
    np.testing.assert_array_equal(occupancy < described["free_thresh"], walkable == 1)


def test_ids_cannot_name_paths_and_nothing_is_overwritten(tmp_path, run):
    with DatasetWriter(tmp_path / "odd") as writer:
        for clip_id in ("../../up", "Up", "up", "up.1", "東京"):
            writer.add(Clip(clip_id, split="../x"), make_episode(clip_id))
    run("export", "eth-ucy", tmp_path / "odd", "--out", out := tmp_path / "a" / "out")
    assert len({name.lower() for name in contents(tmp_path / "a") if name.startswith("out/x-")}) == 5
    before = contents(tmp_path)
    assert "already exists" in run("export", "ros-map", tmp_path / "odd", "--out", out, status=2)
    for split, cause in (("x", "no split called 'x'"), ("val", "no accepted episode")):
        assert cause in run("export", "ros-map", tmp_path / "odd", "--out", out, "--split", split, status=2)
    assert "eth-ucy" in run("export", "csv", status=2)
    assert contents(tmp_path) == before


@pytest.mark.parametrize("observation", ["compact", "paper"])
def test_minari_loads_the_walkers_own_moves(street, tmp_path, run, monkeypatch, observation):
    import gymnasium
    import minari

    monkeypatch.setenv("MINARI_DATASETS_PATH", str(tmp_path / "minari"))
    run("export", "minari", street, "--out", tmp_path / "minari" / "street-v0", "--observation", observation)
    loaded = minari.load_dataset("street-v0")
    labels = list(loaded.storage.get_episode_metadata([0, 1]))
    assert [(each["clip_id"], each["outcome"]) for each in labels] == [
        ("crash", "person_collision"),
        ("bend", "success"),
    ]
    bend = loaded[1]
    np.testing.assert_allclose(bend.actions, np.tile([1.2, 0.05], (len(bend), 1)), atol=1e-4)
    assert bend.terminations.nonzero()[0] == [len(bend) - 1] and not bend.truncations.any()

    settings = {"observation": observation, "motion": "walker", "starts": "evaluation", "channel_axis": False}
    env = gymnasium.make("footfall.sim:Footfall/Replay-v0", dataset=open_dataset(street)["bend"], **settings)
    seen, (later, rewards, *_) = env.reset(seed=0)[0], zip(*map(env.step, bend.actions), strict=True)
    np.testing.assert_allclose(bend.rewards, rewards, atol=1e-6)
    got, expected = bend.observations, [seen, *later]
    if observation == "paper":
        got, expected = got["map"], [each["map"] for each in expected]
    np.testing.assert_array_equal(got, expected)


@pytest.mark.parametrize("observation", ["compact", "paper"])
def test_lerobots_files_agree_with_their_index_and_their_statistics(
    street, tmp_path, run, monkeypatch, datasets, observation
):
    """LeRobot cannot be installed beside Footfall, so this reads the frames with the library that it uses for them."""
    monkeypatch.setattr(lerobot_dataset, "FILE_MB", 1e-3)
    run("export", "lerobot", street, "--out", out := tmp_path / "out", "--observation", observation)
    info, stats = (json.loads((out / f"meta/{name}.json").read_text()) for name in ("info", "stats"))
    crash, bend = pd.read_parquet(out / "meta/episodes").to_dict("records")
    frames = pd.read_parquet(out / "data")
    assert list(frames) == list(info["features"]) and list(frames["index"]) == list(range(info["total_frames"]))
    assert (crash["outcome"], bend["clip_id"]) == ("person_collision", "bend")
    assert frames["next.done"].to_numpy().nonzero()[0].tolist() == [crash["length"] - 1, len(frames) - 1]
    assert frames["next.success"].to_numpy().nonzero()[0].tolist() == [bend["dataset_to_index"] - 1]
    for name in ("action", "observation.state", "observation.environment_state"):
        values = np.stack(frames[name]).astype(float)
        expected = [values.min(0), values.mean(0), values.std(0), np.quantile(values, 0.9, axis=0)]
        np.testing.assert_allclose([stats[name][key] for key in ("min", "mean", "std", "q90")], expected, atol=1e-6)
        assert len(info["features"][name]["names"]) == values.shape[1]

    path = info["data_path"].format(chunk_index=bend["data/chunk_index"], file_index=bend["data/file_index"])
    own = datasets.Dataset.from_parquet(str(out / path))
    np.testing.assert_allclose(list(own["action"]), np.tile([1.2, 0.05], (bend["length"], 1)), atol=1e-4)
    assert own[0]["observation.state"][2:4] == [0, 0] and own[1]["observation.state"][2:4] == own[0]["action"]
    if observation == "paper":
        picture = own.cast_column("observation.images.map", datasets.Image())[40]["observation.images.map"]
        assert np.shape(picture) == (200, 200, 3) and 25 <= (np.array(picture)[..., 0] == 0).sum() <= 35


def test_rerun_reads_the_people_and_the_growing_map(street, tmp_path, run):
    from rerun.chunk import RrdReader

    def logged(entity, component):
        batches = [chunk.to_record_batch().to_pydict() for chunk in chunks if chunk.entity_path == entity]
        return {frame: rows for each in batches for frame, rows in zip(each["frame"], each[component], strict=True)}

    assert "the episode dark" in run("export", "rerun", street, "--out", tmp_path / "dark.rrd", "--clip", "dark")
    assert "source called x" in run("export", "rerun", street, "--out", tmp_path / "x.rrd", "--clip", "x", status=2)
    run("export", "rerun", street, "--out", tmp_path / "bend.rrd")
    chunks = RrdReader(tmp_path / "bend.rrd").stream().to_chunks()
    people, walls = logged("/world/people", "Boxes3D:centers"), logged("/world/map/blocked", "Boxes3D:centers")
    assert len(people) == 200 and people[30] == []
    np.testing.assert_allclose(people[50], [[5, 2, 0.85]])
    assert {frame: len(cells) for frame, cells in walls.items()} == {0: 0, 50: 30}
    np.testing.assert_allclose(walls[50][0][:2], [2.05, 1.25])
