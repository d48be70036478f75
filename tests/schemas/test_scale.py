import gc
from dataclasses import replace
from itertools import count

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from footfall.schemas import Clip, DatasetWriter, open_dataset, rows, verify
from footfall.storage.writing import draft, pace
from footfall.storage.writing import writer as writer_module

from .samples import assert_same_episode, make_episode, rejected, write


@pytest.fixture
def small_batches(monkeypatch):
    monkeypatch.setattr(draft, "MAX_CHANGES", 4)
    monkeypatch.setattr(rows, "BATCH_ROWS", 3)


@pytest.fixture
def clock(monkeypatch):
    """The writer's time in seconds, as `clock[0]`, which moves only when a test moves it."""
    now = [0.0]
    monkeypatch.setattr(pace, "monotonic", lambda: now[0])
    return now


steps = st.tuples(
    st.sampled_from(["list", "add", "add", "add", "update", "remove", "commit", "reopen"]),
    st.sampled_from("abcdéfg"),
    st.integers(0, 2),
)


def test_no_sequence_of_changes_differs_from_a_plain_dict(bucket, small_shards, small_batches):
    numbers = count()

    @settings(derandomize=True, deadline=None, database=None, max_examples=15)
    @given(st.lists(steps, min_size=15, max_size=30))
    def check(steps):
        path, clips, seeds = f"{bucket}/{next(numbers)}", {}, {}
        writer = DatasetWriter(path)
        for action, clip_id, seed in steps:
            clip = rejected(
                clip_id, source=str(seed), end_s=1, measurements=[{}, {"m": 1}, {"m": None, "t": "x"}][seed]
            )
            if action in ("list", "add"):
                writer.add(clip, make_episode(clip_id, seed) if action == "add" else None)
                clips[clip_id], seeds[clip_id] = clip, seed if action == "add" else None
            elif action == "update" and clip_id in clips:
                writer.update(clip)
                clips[clip_id] = clip
            elif action == "remove" and clip_id in clips:
                writer.remove(clip_id)
                del clips[clip_id]
            elif action == "commit":
                writer.commit()
            elif action == "reopen":
                writer.close()
                writer = DatasetWriter(path)
            assert (len(writer.clips), writer.clips.get(clip_id)) == (len(clips), clips.get(clip_id))
        ordered = sorted(clips, key=lambda clip_id: (clips[clip_id].source, clip_id))
        assert writer.catalogue["clip_id"].to_pylist() == ordered
        writer.close()

        dataset = open_dataset(path)
        assert list(dataset.clips.items()) == [(clip_id, clips[clip_id]) for clip_id in ordered]
        for clip_id in clips:
            if seeds[clip_id] is not None:
                assert_same_episode(dataset[clip_id], make_episode(clip_id, seeds[clip_id]))
        assert sum(shard.episodes < 3 for shard in dataset.manifest.shards.values()) <= 1
        assert verify(path) == []

    check()


def test_clips_do_not_pile_up_in_memory(tmp_path, small_batches):
    def clips_in_memory():
        return sum(type(each) is Clip and each.source == "many" for each in gc.get_objects())

    with DatasetWriter(tmp_path) as writer:
        for number in range(50):
            writer.add(rejected(str(number), source="many"))
        assert clips_in_memory() <= 4
        stream = iter(writer.clips.values())
        next(stream)
        assert clips_in_memory() <= 4


def test_changes_do_not_disturb_a_loop_over_the_clips(tmp_path, small_batches):
    with DatasetWriter(tmp_path) as writer:
        for clip_id in "bcdefgh":
            writer.add(rejected(clip_id))
        seen = ""
        for clip in writer.clips.values():
            seen += clip.clip_id
            writer.remove(clip.clip_id)
            writer.add(replace(clip, clip_id=f"a{clip.clip_id}"))
            writer.commit()
        assert (seen, len(writer.clips)) == ("bcdefgh", 7)


def test_a_column_with_no_values_does_not_refuse_text(tmp_path):
    for value in (None, "stature"):
        with DatasetWriter(tmp_path) as writer:
            writer.add(rejected(str(value), measurements={"scale_source": value}))
    assert open_dataset(tmp_path).catalogue["scale_source"].to_pylist() == [None, "stature"]


def test_changes_without_episodes_do_not_wait_for_the_end(tmp_path, clock):
    with DatasetWriter(tmp_path) as writer:
        writer.add(rejected("a"))
        assert list(open_dataset(tmp_path).clips) == []
        clock[0] += pace.COMMIT_INTERVAL_S
        writer.add(rejected("b"))
        assert list(open_dataset(tmp_path).clips) == ["a", "b"]


def test_an_automatic_commit_does_not_split_changes_that_belong_together(tmp_path, clock, small_shards):
    with DatasetWriter(tmp_path) as writer, writer.together():
        for clip_id in "abcd":
            clock[0] += pace.COMMIT_INTERVAL_S
            writer.add(Clip(clip_id), make_episode(clip_id))
        assert list(open_dataset(tmp_path).clips) == []


def test_slow_commits_do_not_eat_the_job_or_hold_up_shards(tmp_path, clock, small_shards, monkeypatch):
    commits, switch_to = [], writer_module.switch_to

    def slow_switch(*args):
        clock[0] += 1
        commits.append(clock[0])
        switch_to(*args)

    monkeypatch.setattr(writer_module, "switch_to", slow_switch)
    with DatasetWriter(tmp_path) as writer:
        for clip_id in map(str, range(27)):
            clock[0] += 1
            writer.add(Clip(clip_id), make_episode(clip_id))
        assert commits == [4, 14, 24]
        assert len(list((tmp_path / "shards").iterdir())) == 9
        assert (len(open_dataset(tmp_path)), verify(tmp_path)) == (21, [])


def test_a_path_does_not_depend_on_the_working_directory(tmp_path, bucket, monkeypatch):
    monkeypatch.chdir(tmp_path)
    for given_path, path in (("walks", str(tmp_path / "walks")), (bucket, bucket)):
        with DatasetWriter(write(given_path, "a")) as writer:
            assert writer.path == open_dataset(given_path).path == path
