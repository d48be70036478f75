import os
from dataclasses import replace

import duckdb
import numpy as np
import pytest

from footfall.schemas import (
    Clip,
    DatasetError,
    DatasetWriter,
    Episode,
    People,
    RefusedError,
    Walker,
    open_dataset,
    verify,
)
from footfall.storage.folder import Folder
from footfall.storage.writing import repacking

from .samples import assert_same_episode, contents, make_episode, rejected, write


def shard_sizes(path):
    """From the files themselves, so that a dead shard would show."""
    query = f"SELECT count(DISTINCT clip_id) AS n FROM '{path}/shards/*/walker.parquet' GROUP BY filename ORDER BY n"
    return [size for (size,) in duckdb.sql(query).fetchall()]


def test_the_order_of_adding_does_not_change_a_byte(tmp_path):
    for clip_id in "bca":
        write(tmp_path / "three runs", clip_id)
    assert contents(write(tmp_path / "forward", "abc")) == contents(write(tmp_path / "backward", "cba"))
    assert contents(tmp_path / "forward") == contents(tmp_path / "three runs")


def test_small_runs_do_not_leave_a_heap_of_tiny_shards(tmp_path, small_shards):
    for clip_ids in ("a", "b", "cd", "e", "fg"):
        write(tmp_path, clip_ids)
    assert shard_sizes(tmp_path) == [1, 3, 3]


def test_large_episodes_do_not_pile_up_in_memory(tmp_path, monkeypatch):
    monkeypatch.setattr(repacking, "SHARD_MEMORY_BYTES", 20_000)
    with DatasetWriter(tmp_path) as writer:
        for clip_id in "abc":
            writer.add(Clip(clip_id), make_episode(clip_id, frames=80))
        assert list(open_dataset(tmp_path)) == ["a", "b"]


def test_replaced_and_removed_episodes_leave_no_rows_behind(tmp_path, small_shards):
    with DatasetWriter(write(tmp_path, "abcdefg")) as writer:
        writer.add(Clip("a"), make_episode("a", seed=1))
        writer.add(rejected("b"))
        writer.remove("d")
        writer.add(Clip("h"), make_episode("h"))
        writer.remove("h")
    dataset = open_dataset(tmp_path)
    assert list(dataset) == list("acefg")
    for clip_id in dataset:
        assert_same_episode(dataset[clip_id], make_episode(clip_id, seed=int(clip_id == "a")))
    assert shard_sizes(tmp_path) == [2, 3]
    assert verify(tmp_path) == []


def test_judging_again_does_not_lose_or_rewrite_episodes(tmp_path):
    shards = contents(write(tmp_path, "ab") / "shards")
    with DatasetWriter(tmp_path) as writer:
        writer.update(rejected("a"))
    assert list(open_dataset(tmp_path)) == ["b"]
    assert contents(tmp_path / "shards") == shards
    with DatasetWriter(tmp_path) as writer:
        writer.update(Clip("a"))
        writer.add(rejected("waiting"), make_episode("waiting"))
        writer.update(Clip("waiting"))
    for clip_id in ("a", "waiting"):
        assert_same_episode(dict(open_dataset(tmp_path))[clip_id], make_episode(clip_id))


def test_a_rerun_that_changes_nothing_writes_nothing(tmp_path, small_shards, monkeypatch):
    def run():
        with DatasetWriter(write(tmp_path, "abcd")) as writer:
            writer.describe(settings={"size": (640, 360)}, sources={"1": {"name": "a.mp4"}})
            writer.add(rejected("e", measurements={"path_m": np.nan}))
            writer.update(writer.clips["a"])

    run()
    for method in ("write", "delete"):
        monkeypatch.setattr(Folder, method, lambda _, name, *content: pytest.fail(f"touched {name}"))
    run()


def test_describing_does_not_forget_earlier_sources(tmp_path):
    with DatasetWriter(tmp_path) as writer:
        writer.describe(settings={"old": 1}, models={"people": "detr"}, sources={"1": {}})
    with DatasetWriter(tmp_path) as writer:
        writer.describe(settings={"new": 2}, sources={"2": {}})
    manifest = open_dataset(tmp_path).manifest
    assert (manifest.settings, manifest.models, list(manifest.sources)) == ({"new": 2}, {"people": "detr"}, ["1", "2"])


@pytest.mark.parametrize(
    ("clip", "episode", "message"),
    [
        (Clip("b"), None, "without a complete episode"),
        (Clip("b"), make_episode("c"), "episode of 'c'"),
        (Clip("b"), Episode("b", Walker.empty()), "no frames"),
        (Clip("b"), Episode("b", Walker([0], [[3, 0]], [0])), "origin"),
        (Clip("b"), Episode("b", Walker([0], [[0, 0]], [1])), "facing"),
        (Clip("b"), replace(make_episode("b"), people=People([0], [0], [[np.nan, 0]], [[0, 0]])), "NaN"),
        (rejected("b", measurements={"path_m": "long"}), None, "path_m is a float"),
    ],
)
def test_a_bad_clip_does_not_take_the_good_ones_with_it(tmp_path, clip, episode, message):
    with DatasetWriter(tmp_path) as writer:
        writer.add(Clip("a", measurements={"path_m": 3}), make_episode("a"))
        with pytest.raises(ValueError, match=message):
            writer.add(clip, episode)
    assert list(open_dataset(tmp_path).clips) == ["a"]


def test_a_clip_whose_geometry_failed_cannot_be_judged_good(tmp_path):
    with DatasetWriter(tmp_path) as writer:
        writer.add(rejected("a"), Episode("a", Walker.empty()))
    with DatasetWriter(tmp_path) as writer, pytest.raises(ValueError, match="complete episode"):
        writer.update(Clip("a"))


def test_a_closed_writer_does_not_swallow_clips(tmp_path):
    with DatasetWriter(tmp_path) as writer:
        pass
    with pytest.raises(DatasetError, match="closed"):
        writer.add(rejected("a"))


@pytest.mark.parametrize(
    ("name", "content"), [("thesis.tex", "x"), ("dataset.json", '{"format_version": 1}'), ("dataset.json", "")]
)
def test_a_foreign_folder_is_not_touched(tmp_path, name, content):
    (tmp_path / name).write_text(content)
    for path in (tmp_path, tmp_path / name):
        with pytest.raises(RefusedError, match=name):
            DatasetWriter(path)
    assert contents(tmp_path) == {name: content.encode()}


def test_litter_does_not_block_a_writer_and_other_files_survive_it(tmp_path):
    (tmp_path / ".DS_Store").touch()
    write(tmp_path, "a")
    others = [".DS_Store", "cache/a.partial", "pictures/a.png", "notes.txt", "shards/README"]
    for name in others:
        (tmp_path / name).parent.mkdir(exist_ok=True)
        (tmp_path / name).touch()
    assert set(others) <= set(contents(write(tmp_path, "b")))


def test_a_relative_path_does_not_follow_the_working_directory(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    with DatasetWriter("walks") as writer:
        os.chdir("walks")
        writer.add(Clip("a"), make_episode("a"))
    assert list(open_dataset(tmp_path / "walks")) == ["a"]
