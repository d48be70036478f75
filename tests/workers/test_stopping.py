"""Work that is cut short stops at once, leaves nothing behind, and says what happened."""

import os
import signal
import subprocess
import sys
import time

import psutil
import pytest

from ..sim.made_up import episode, write

# The real command, with a writer that says which process it is in and then takes far too long.
SLOW_EXPORT = """
import os, sys, time
from footfall.cli import main
from footfall.publish.exports import eth_ucy

def slowly(episode, stem):
    stem.with_name(f"{os.getpid()}.pid").touch()
    time.sleep(600)

eth_ucy.write_eth_ucy = slowly
sys.exit(main())
"""


@pytest.mark.parametrize(
    ("stop", "status", "message"),
    [
        (lambda export, worker: os.killpg(export, signal.SIGINT), 130, "Interrupted."),
        (lambda export, worker: os.kill(export, signal.SIGTERM), 130, "Interrupted."),
        (lambda export, worker: os.kill(worker, signal.SIGKILL), 1, "one of its processes was killed"),
    ],
    ids=["ctrl-c", "sigterm", "killed worker"],
)
def test_an_export_leaves_no_process_no_file_and_no_promise(tmp_path, monkeypatch, stop, status, message):
    monkeypatch.setattr("footfall.storage.writing.repacking.SHARD_EPISODES", 1)
    walks = write(tmp_path / "walks", [episode(name, frames=3) for name in "abc"])
    command = [sys.executable, "-c", SLOW_EXPORT, "export", "eth-ucy", walks, "--out", tmp_path / "exports/tracks"]
    with psutil.Popen(command, stderr=subprocess.PIPE, text=True, start_new_session=True) as export:
        while not (begun := list(tmp_path.glob("exports/**/*.pid"))):
            assert export.poll() is None, export.stderr.read()
            time.sleep(0.05)
        stop(export.pid, int(begun[0].stem))
        try:
            [said] = export.communicate(timeout=30)[1].splitlines()  # which waits for the workers' stderr too
        except subprocess.TimeoutExpired:
            os.killpg(export.pid, signal.SIGKILL)
            raise

    assert export.returncode == status and message in said and "carries on" not in said
    assert not list((tmp_path / "exports").iterdir())


def test_a_ray_worker_that_cannot_import_footfall_is_named_in_one_line(footfall, walk, tmp_path):
    broken = "import sys\nif 'default_worker' in str(sys.orig_argv):\n    sys.modules['footfall'] = None\n"
    (tmp_path / "sitecustomize.py").write_text(broken)
    flags = ("--out", tmp_path / "out", "--until", "clips", "--workers", 1)

    done = footfall("ingest", walk, *flags, status=1, env=os.environ | {"PYTHONPATH": str(tmp_path)})

    assert done.stdout == "" and "a worker could not start, or was lost: ModuleNotFoundError" in done.stderr
