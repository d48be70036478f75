import os
import signal
import subprocess
import sys
from itertools import count
from pathlib import Path

import fsspec
import pytest
from fsspec.implementations.memory import MemoryFileSystem

from footfall.schemas import Clip, DatasetError, DatasetWriter, RefusedError, open_dataset, verify
from footfall.storage.folder import Folder
from footfall.storage.locking.lease import LEASES
from footfall.storage.writing import pace

from .samples import contents, make_episode, write

DISK_STEPS = [(Path, "open"), (os, "fsync"), (os, "replace"), (os, "unlink")]
BUCKET_STEPS = [(MemoryFileSystem, "pipe_file"), (MemoryFileSystem, "rm_file")]


def change(writer):
    writer.describe(settings={"run": 2})
    writer.add(Clip("a"), make_episode("a", seed=1))
    writer.add(Clip("c"), make_episode("c"))
    if "b" in writer.clips:
        writer.remove("b")


def run_change(path):
    with DatasetWriter(path) as writer:
        change(writer)


def state(path):
    dataset = open_dataset(path)
    return dataset.manifest.settings, {clip_id: episode.walker.xy.tolist() for clip_id, episode in dataset.items()}


def files(path):
    fs, root = fsspec.url_to_fs(str(path))
    return {name.removeprefix(root): fs.cat_file(name) for name in fs.find(root) if LEASES not in name}


def remains_after_each_step(path, steps, monkeypatch):
    """What a SIGKILL would leave, which runs no handler: the files as they stand after each call to the storage."""
    remains = []

    def recording(step):
        def call(*args, **kwargs):
            result = step(*args, **kwargs)
            if (now := files(path)) not in remains:
                remains.append(now)
            return result

        return call

    with monkeypatch.context() as patch:
        for owner, name in steps:
            patch.setattr(owner, name, recording(getattr(owner, name)))
        run_change(path)
    return remains


@pytest.mark.parametrize("first_run", [True, False])
@pytest.mark.parametrize("on_disk", [True, False])
def test_a_kill_at_any_write_leaves_the_old_state_or_the_new(tmp_path, bucket, monkeypatch, on_disk, first_run):
    path = str(tmp_path / "walks") if on_disk else bucket
    old = ({}, {}) if first_run else state(write(path, "ab"))
    remains = remains_after_each_step(path, DISK_STEPS if on_disk else BUCKET_STEPS, monkeypatch)
    new, finished = state(path), files(path)

    seen = []
    for number, left in enumerate(remains):
        copy = f"{path}-{number}"
        fs, root = fsspec.url_to_fs(copy, auto_mkdir=True)
        for name, content in left.items():
            fs.pipe_file(root + name, content)
        if not first_run or "/dataset.json" in left:
            assert verify(copy) == []
            seen.append(state(copy))
        run_change(copy)
        assert files(copy) == finished
    assert seen == [old] * seen.count(old) + [new] * seen.count(new)
    assert seen.count(old) > 5 and seen.count(new) > 2


def test_ctrl_c_inside_a_commit_does_not_lose_or_double_clips(tmp_path, monkeypatch):
    run_change(write(tmp_path / "undisturbed", "ab"))
    real_write = Folder.write
    for victim in count():
        path, writes = write(tmp_path / str(victim), "ab"), count()

        def interrupted(*args, writes=writes, victim=victim):
            real_write(*args)
            if next(writes) == victim:
                raise KeyboardInterrupt

        with monkeypatch.context() as patch:
            patch.setattr(Folder, "write", interrupted)
            try:
                with DatasetWriter(path) as writer:
                    change(writer)
                    writer.commit()
                break
            except KeyboardInterrupt:
                assert contents(path) == contents(tmp_path / "undisturbed")
    assert victim > 5


def test_a_full_disk_does_not_harm_the_dataset_or_keep_the_lock(tmp_path, monkeypatch):
    def full(_):
        raise OSError(28, "No space left on device")

    old = state(write(tmp_path, "ab"))
    with monkeypatch.context() as patch, pytest.raises(DatasetError, match=r"walker\.parquet.*No space"):
        patch.setattr(os, "fsync", full)
        run_change(tmp_path)
    assert state(tmp_path) == old
    DatasetWriter(tmp_path).close()
    assert len(list((tmp_path / "shards").iterdir())) == 1


@pytest.mark.parametrize("name", ["", "people.parquet", "clips.pending.parquet", "dataset.json", "clips.parquet"])
def test_a_store_that_fills_up_loses_nothing_once_there_is_room(bucket, small_shards, monkeypatch, name):
    monkeypatch.setattr(pace, "COMMIT_SHARE", 1)

    def full(fs, path, *args, real=MemoryFileSystem.pipe_file):
        if path.endswith(name):
            raise OSError(28, "No space left on device")
        real(fs, path, *args)

    with DatasetWriter(write(bucket, "a")) as writer:
        with monkeypatch.context() as patch, pytest.raises(DatasetError, match="No space"):
            patch.setattr(MemoryFileSystem, "pipe_file", full)
            for clip_id in "bcd":
                writer.add(Clip(clip_id), make_episode(clip_id))
        assert "a" in open_dataset(bucket)
        assert verify(bucket) == []
    assert list(open_dataset(bucket)) == list("abcd")
    assert verify(bucket) == []


def test_a_live_writer_excludes_another_and_a_dead_one_does_not(tmp_path):
    script = "import sys, footfall.schemas as s; w = s.DatasetWriter(sys.argv[1]); print(flush=True); input()"
    with subprocess.Popen(
        [sys.executable, "-c", script, tmp_path], stdin=subprocess.PIPE, stdout=subprocess.PIPE
    ) as job:
        job.stdout.readline()
        with pytest.raises(RefusedError, match="another writer"):
            DatasetWriter(tmp_path)
        job.send_signal(signal.SIGKILL)
    assert list(open_dataset(write(tmp_path, "a"))) == ["a"]


def test_a_writer_does_not_undo_a_commit_that_got_past_the_lock(tmp_path):
    late = DatasetWriter(write(tmp_path, "a"))
    late.add(Clip("late"), make_episode("late"))
    (tmp_path / ".footfall.lock").unlink()
    write(tmp_path, "b")
    with pytest.raises(DatasetError, match="another writer"):
        late.close()
    assert list(open_dataset(tmp_path)) == ["a", "b"]
    assert verify(tmp_path) == []


def test_a_commit_during_opening_does_not_look_like_damage(tmp_path, monkeypatch):
    write(tmp_path, "a")
    real_read = Folder.read

    def overtaken(folder, name):
        content = real_read(folder, name)
        monkeypatch.setattr(Folder, "read", real_read)
        write(tmp_path, "b")
        return content

    monkeypatch.setattr(Folder, "read", overtaken)
    assert list(open_dataset(tmp_path)) == ["a", "b"]
