import subprocess
import sys
import tempfile
from concurrent.futures import ThreadPoolExecutor
from threading import Barrier

import fsspec
import pytest

from footfall.schemas import Clip, DatasetError, DatasetWriter, RefusedError, open_dataset, verify
from footfall.storage.folder import Folder
from footfall.storage.locking import lease

from .samples import make_episode, rejected, write

JOB = """
import sys
from footfall.schemas import Clip, DatasetWriter

writer = DatasetWriter(sys.argv[1])
writer.add(Clip("committed", accepted=False, reasons=["dark"]))
writer.commit()
print(flush=True)
input()
"""


@pytest.fixture
def uri(s3, tmp_path, monkeypatch):
    monkeypatch.setenv("TMPDIR", str(tmp_path))
    monkeypatch.setattr(tempfile, "tempdir", str(tmp_path))
    return s3.uri(f"{tmp_path.name}/walks [1]")


@pytest.fixture
def short_leases(monkeypatch):
    monkeypatch.setattr(lease, "RENEWAL_S", 0.1)
    monkeypatch.setattr(lease, "EXPIRY_S", 1.0)


@pytest.fixture
def other_machine(monkeypatch):
    """Each writer runs where no other's file lock can be seen."""
    monkeypatch.setattr(lease, "is_alive_here", lambda token: None)


@pytest.fixture
def no_heartbeat(monkeypatch):
    monkeypatch.setattr(lease.Lease, "_keep_renewed", lambda self: None)


def assert_holds(uri, clip_ids):
    assert list(open_dataset(uri).clips) == list(clip_ids)
    assert verify(uri) == []


def test_a_live_job_excludes_a_rerun_and_a_killed_one_does_not_delay_it(uri, monkeypatch):
    monkeypatch.setattr(lease, "EXPIRY_S", None)  # any wait for the lease to run out would raise
    with subprocess.Popen([sys.executable, "-c", JOB, uri], stdin=subprocess.PIPE, stdout=subprocess.PIPE) as job:
        job.stdout.readline()
        with pytest.raises(RefusedError, match="another writer"):
            DatasetWriter(uri)
        job.kill()
    with DatasetWriter(uri) as writer:
        assert list(writer.clips) == ["committed"]
        monkeypatch.setattr(lease, "EXPIRY_S", 10)


def test_a_writer_left_open_does_not_hang_its_process(uri):
    subprocess.run([sys.executable, "-c", JOB, uri], input=b"\n", check=True, timeout=60)


def test_an_idle_writer_is_not_robbed_from_another_machine(uri, short_leases, other_machine):
    with DatasetWriter(uri) as writer:
        with pytest.raises(RefusedError, match="another writer"):
            DatasetWriter(uri)
        writer.add(Clip("a"), make_episode("a"))
    assert_holds(write(uri, "b"), "ab")


def test_writers_that_start_together_do_not_both_win(uri, monkeypatch):
    together, create = Barrier(2, timeout=30), Folder.create

    def create_together(*args):
        together.wait()
        return create(*args)

    monkeypatch.setattr(Folder, "create", create_together)
    with ThreadPoolExecutor(2) as pool:
        starts = [pool.submit(DatasetWriter, uri) for _ in range(2)]
    (winner,) = [start.result() for start in starts if not isinstance(start.exception(), RefusedError)]
    winner.close()
    assert_holds(uri, "")


def test_a_writer_that_was_taken_for_dead_does_not_touch_the_dataset(uri, short_leases, other_machine, no_heartbeat):
    sleeper = DatasetWriter(write(uri, "a"))
    sleeper.remove("a")
    with DatasetWriter(uri) as successor:
        with pytest.raises(DatasetError, match="taken over"):
            sleeper.close()
        successor.add(Clip("b"), make_episode("b"))
    assert_holds(uri, "ab")


def test_a_write_held_up_by_an_outage_does_not_land_on_a_successor(
    uri, short_leases, other_machine, no_heartbeat, monkeypatch
):
    cut_off, real_write = DatasetWriter(write(uri, "a")), Folder.write

    def outage(folder, name, content):
        if name != "dataset.json":
            return real_write(folder, name, content)
        monkeypatch.setattr(Folder, "write", real_write)
        write(uri, "b")
        raise folder.error(name, "could not connect")

    cut_off.add(Clip("c"), make_episode("c"))
    monkeypatch.setattr(Folder, "write", outage)
    with pytest.raises(DatasetError, match="taken over"):
        cut_off.close()
    assert_holds(uri, "ab")


def test_a_holder_that_wakes_during_a_takeover_does_not_share_the_dataset(
    uri, short_leases, other_machine, no_heartbeat, monkeypatch
):
    sleeper, create = DatasetWriter(uri), Folder.create

    def wake_then_create(*args):
        sleeper.commit()
        return create(*args)

    monkeypatch.setattr(Folder, "create", wake_then_create)
    with DatasetWriter(uri):
        sleeper.add(rejected("late"))
        with pytest.raises(DatasetError, match="taken over"):
            sleeper.close()


def test_leases_do_not_pile_up_or_name_their_holder(uri, tmp_path):
    with DatasetWriter(write(uri, "a")):
        fs, root = fsspec.url_to_fs(uri)
        (name,) = fs.find(f"{root}/{lease.LEASES}")
        content = fs.cat_file(name).decode()
    assert all(int(word, 16) for word in content.split())
    assert list(tmp_path.iterdir()) == []


def test_a_foreign_prefix_gets_no_lease(uri):
    Folder(uri).write("thesis.tex", b"x")
    with pytest.raises(RefusedError, match=r"thesis\.tex"):
        DatasetWriter(uri)
    assert Folder(uri).names() == ["thesis.tex"]


def test_an_outage_loses_nothing_and_a_restart_does_not_stop_the_writer(s3, uri, monkeypatch):
    patient = DatasetWriter(write(f"{uri}-patient", "a"))
    patient.add(Clip("b"), make_episode("b"))
    with monkeypatch.context() as patch:
        patch.setenv("AWS_MAX_ATTEMPTS", "1")
        impatient = DatasetWriter(write(uri, "a"))
    impatient.add(Clip("b"), make_episode("b"))

    s3.stop()
    with ThreadPoolExecutor(1) as pool:
        closing = pool.submit(patient.close)
        try:
            with pytest.raises(DatasetError, match=r"walks.*Could not connect"):
                impatient.close()
        finally:
            s3.start()
        closing.result()
    assert_holds(patient.path, "ab")
    assert_holds(write(uri, "c"), "ac")
