"""The real stages on real Ray nodes and a real S3 server, while things are killed."""

import os
import random
import shutil
import signal
import subprocess
import sys
import time
from contextlib import suppress

import psutil
import pytest

from footfall.schemas import DatasetWriter, open_dataset, verify

ROUNDS = int(os.environ.get("FOOTFALL_FAULT_ROUNDS", "4"))
FLAGS = ("--clip-seconds", "4", "--keep-rejected", "--frame-pixels", str(320 * 180), "--detection-rate-hz", "2.5")


def content(path):
    dataset = open_dataset(path)
    assert not verify(path)
    return {clip.clip_id: (clip.reasons, clip.digest, clip.measurements) for clip in dataset.clips.values()}


@pytest.fixture(scope="module")
def undisturbed_run(footfall, walk, tmp_path_factory):
    """One worker on a private Ray, where the other runs have two on a cluster."""
    path = tmp_path_factory.mktemp("undisturbed")
    footfall("ingest", walk, "--out", path, "--workers", "1", *FLAGS)
    assert all(digest for _, digest, _ in content(path).values())
    return path


@pytest.fixture
def undisturbed(undisturbed_run):
    return content(undisturbed_run)


def workers_of(node):
    raylet = psutil.Process(node.all_processes["raylet"][0].process.pid)
    found = []
    for child in raylet.children(recursive=True):
        with suppress(psutil.Error):
            found += [child] * child.cmdline()[0].startswith("ray::Worker") if child.cmdline() else []
    return found


def test_no_clip_is_lost_or_doubled_whatever_is_killed(cluster, s3, footfall, walk, undisturbed):
    chance, dataset = random.Random(ROUNDS), s3.uri("faults")
    nodes = [cluster.add_node(num_cpus=1) for _ in range(2)]
    arguments = ["ingest", walk, "--out", dataset, "--address", cluster.address, "--workers", "2", *FLAGS]
    driver, faults = None, (["driver", "server", "node", "actor"] * ROUNDS)[:ROUNDS]
    while faults:
        if driver and driver.poll() == 0:  # it got to the end: check it, and start afresh
            assert content(dataset) == undisturbed
            arguments[3] = dataset = f"{dataset}+"
        if not driver or driver.poll() is not None:
            driver = subprocess.Popen([sys.executable, "-m", "footfall.cli", *map(str, arguments)])
        while driver.poll() is None and not any(map(workers_of, nodes)):
            time.sleep(0.2)
        time.sleep(chance.uniform(0, 8))
        if driver.poll() is not None:  # a fault counts only if it strikes a running job
            continue
        if (fault := faults.pop()) == "actor":
            for worker in [each for node in nodes for each in workers_of(node)][:1]:
                with suppress(psutil.NoSuchProcess):
                    worker.kill()
        elif fault == "node":
            cluster.remove_node(nodes.pop(chance.randrange(2)), allow_graceful=False)
            nodes.append(cluster.add_node(num_cpus=1))
        elif fault == "server":
            s3.restart()
        else:
            driver.send_signal(signal.SIGKILL)
            driver.wait()
    driver.wait(600)

    footfall(*arguments)

    assert content(dataset) == undisturbed


def test_a_full_disk_stops_the_run_and_loses_nothing(footfall, walk, undisturbed_run, undisturbed, tmp_path):
    disk = tmp_path / "disk"
    disk.mkdir()
    if (
        not shutil.which("mount")
        or subprocess.run(["mount", "-t", "tmpfs", "-o", "size=32m", "tmpfs", disk]).returncode
    ):
        pytest.skip("a small disk can be mounted only by root")
    try:
        # It fills late in the run: the networks' results are there, and the room that is left holds no map.
        DatasetWriter(disk / "dataset").close()
        last_steps = shutil.ignore_patterns("lift_masks", "fuse_map", "place_people", "track_people")
        shutil.copytree(undisturbed_run / "cache", disk / "dataset/cache", ignore=last_steps)
        (disk / "filler").write_bytes(bytes(shutil.disk_usage(disk).free - 40_000))

        stopped = footfall("ingest", walk, "--out", disk / "dataset", *FLAGS, status=1)
        assert "cannot be written" in stopped.stderr and "No space left" in stopped.stderr
        assert not verify(disk / "dataset")

        (disk / "filler").unlink()
        footfall("ingest", walk, "--out", disk / "dataset", *FLAGS)
        assert content(disk / "dataset") == undisturbed
    finally:
        subprocess.run(["umount", "--lazy", disk], check=True)


def test_two_ingests_at_once_do_not_both_write(s3, walk):
    command = [sys.executable, "-m", "footfall.cli", "ingest", str(walk), "--out", s3.uri("race"), "--until", "clips"]
    drivers = [subprocess.Popen(command, stderr=subprocess.PIPE, text=True) for _ in range(2)]

    messages = [driver.communicate(timeout=300)[1] for driver in drivers]

    assert sorted(driver.returncode for driver in drivers) == [0, 2]
    assert "another writer" in "".join(messages)
    assert len(content(s3.uri("race"))) == 1


def test_sigterm_stops_a_run_as_ctrl_c_does(walk, tmp_path):
    command = [sys.executable, "-m", "footfall.cli", "ingest", walk, "--out", tmp_path, *FLAGS]
    with psutil.Popen(command, stderr=subprocess.PIPE, text=True) as driver:
        assert "of video in about" in driver.stderr.readline()
        time.sleep(1)
        children = driver.children(recursive=True)
        driver.terminate()
        assert driver.stderr.read().endswith("Interrupted. The same command carries on from here.\n")
        assert driver.wait() == 130

    left = psutil.wait_procs(children, timeout=20)[1]
    assert children and all(each.status() == psutil.STATUS_ZOMBIE for each in left)
    assert not verify(tmp_path)
