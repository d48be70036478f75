"""Collect, train and score, with the real encoder and a real Ray, at the smallest size that learns anything."""

import gc
import json
import re
import shutil
import subprocess
import sys
from dataclasses import asdict

import av
import numpy as np
import pandas as pd
import pytest
import ray
import safetensors.numpy

from footfall.cli import main
from footfall.pipeline.sources.videos import identify
from footfall.pipeline.video.probing import probe
from footfall.schemas import Clip, DatasetWriter
from footfall.worldmodel.data.collection import Collection
from tests.sim.made_up import episode

# A stream that outlives its Ray fails as it is collected.
pytestmark = pytest.mark.filterwarnings("error::pytest.PytestUnraisableExceptionWarning")

SMALL = ("--pixels", 56, "--blocks", 1, "--grid", 4, "--shard-rollouts", 8, "--transitions", 640)
TINY = ("--width", 32, "--depth", 1, "--batch", 16, "--checkpoint-s", 0)
CORRIDOR = [(0, -20, 260, 12, 20, 0), (0, -20, 260, -20, -12, 0)]


def wm(*arguments, status=0):
    assert main(["wm", *map(str, arguments)]) == status


def write_film(path):
    with av.open(path, "w") as video:
        stream = video.add_stream("libx264", 10, width=160, height=96, pix_fmt="yuv420p")
        picture = np.random.default_rng(0).integers(60, 256, (96, 160, 3), np.uint8)
        for frame in range(80):
            video.mux(stream.encode(av.VideoFrame.from_ndarray(np.roll(picture, frame, 1), "rgb24")))
        video.mux(stream.encode())


@pytest.fixture(scope="module")
def place(tmp_path_factory):
    """A folder with `scenes`, of which one is from `film.mp4`, and their `collection`."""
    place = tmp_path_factory.mktemp("wm")
    write_film(film := str(place / "film.mp4"))
    video = probe(film, identify(film))
    with DatasetWriter(place / "scenes") as writer:
        for split in ("train", "val", "test"):
            writer.add(Clip(split, split=split), episode(split, [(9, 0.5, -0.3, 0)], CORRIDOR))
        writer.describe(sources={video.source_id: asdict(video)})
        clip = Clip("film", film, video.source_id, split="test", origin="video")
        writer.add(clip, episode("film", frames=80, turn=0.1))
    wm("collect", place / "scenes", "--out", place / "collection", "--footage", *SMALL)
    return place


@pytest.fixture(scope="module")
def run(place):
    """Trained in two sittings, on a collection that has lost its blocked flags."""
    shutil.copytree(place / "collection", place / "blind", ignore=shutil.ignore_patterns("blocked"))
    for steps in (20, 40):
        wm("train", place / "blind", "--out", place / "run", "--steps", steps, *TINY)
        gc.collect()
        assert not ray.is_initialized()
    return place / "run"


def test_a_step_is_flagged_exactly_when_it_falls_short_of_its_command(place):
    collection = Collection(str(place / "collection"))
    for name in collection.shards("train"):
        table = pd.read_parquet(place / "collection" / name)
        short = np.abs(np.stack(table.nominal) - np.stack(table.realised)).max(1) > 1e-6
        np.testing.assert_array_equal(short, collection.blocked(name))
        assert set(table.clip_id) == {"train"} and "blocked" not in table
    transitions, blocked, _ = collection.tally("train")
    assert transitions == 640 and 0.1 < blocked / transitions < 0.3


def test_a_real_clip_gives_every_frame_once_with_the_cameras_own_steps(place):
    collection = Collection(str(place / "collection"))
    (shard,) = map(collection.read, collection.shards("test", "footage"))
    assert len(np.unique(shard.features.reshape(80, -1)[:, :64], axis=0)) == 80
    np.testing.assert_array_equal(shard.nominal, shard.realised)
    np.testing.assert_allclose(shard.realised[shard.starts(2)], [[0.48, 0.012, 0.04]] * 76, atol=0.002)


def test_collecting_resumes_to_the_same_shards_and_mixes_with_nothing(place, capsys):
    shard = min((place / "collection/train").iterdir())
    before = shard.read_bytes()
    shard.unlink()
    wm("collect", place / "scenes", "--out", place / "collection", *SMALL)
    assert shard.read_bytes() == before and "1 shards collected, 3 already there" in capsys.readouterr().out
    wm("collect", place / "scenes", "--out", place / "collection", "--preset", "paper", status=2)
    assert "was made with pixels 56 (not 224), blocks 1 (not 12)" in capsys.readouterr().err
    wm("collect", place / "scenes", "--out", place / "scenes", status=2)
    assert "is not empty" in capsys.readouterr().err


def test_training_learns_and_resumes_with_its_optimiser(run):
    log = json.loads((run / "log.json").read_text())
    assert [entry["step"] for entry in log] == [10, 20, 30, 40]
    assert all(log[-1]["train"][name] < 0.8 * log[0]["train"][name] for name in ("imagined", "branches", "diffusion"))
    assert safetensors.numpy.load_file(run / "checkpoint.safetensors")["optimiser.0.step"] == 40


def test_the_planner_loads_without_ray(run):
    code = (
        f"import sys; from footfall.worldmodel.planner import Planner; Planner.load({str(run)!r}); print(*sys.modules)"
    )
    assert "ray" not in subprocess.check_output([sys.executable, "-c", code], text=True).split()


def test_eval_reports_each_row_and_draws(place, run, capsys):
    pictures = "--video", place / "trip.mp4", "--plot", place / "sweep.png"
    rows = "--goals", "position", "image-subgoals", "--taus", 1e-6, "--max-steps", 4
    wm("eval", run, place / "scenes", "--json", "--collection", place / "collection", *rows, *pictures)
    report = json.loads(capsys.readouterr().out)
    assert (report["episodes"], report["timeout"], report["person_collision_ungated"]) == (2, 1, 0)
    assert [row["tau"] for row in report["rows"]] == [1e-6, None] * 2 and report["footage"]["transitions"] == 76
    low, high = report["intervals"]["auroc_observed"] or (0, 1)
    assert low <= report["auroc_observed"] <= high and report["transitions"] == 8 * 39
    with av.open(place / "trip.mp4") as video:
        assert len(list(video.decode(video=0))) == 4
    assert (place / "sweep.png").read_bytes().startswith(b"\x89PNG")
    wm("eval", run, place / "scenes", "--transitions", 80, "--max-steps", 2, "--probes", "--probe-updates", 2)
    printed = capsys.readouterr().out
    assert "auroc_imagined" in printed and "learned class" in printed


def test_damage_is_blamed_on_its_file(place, run, tmp_path, capsys):
    shutil.copytree(place / "collection", tmp_path / "collection")
    shard = max((tmp_path / "collection/test").iterdir())
    content = bytearray(shard.read_bytes())
    content[len(content) // 2] ^= 1
    shard.write_bytes(content)
    wm("eval", run, place / "scenes", "--collection", tmp_path / "collection", status=1)
    assert shard.name in capsys.readouterr().err
    shutil.copytree(run, tmp_path / "run")
    (tmp_path / "run/model.safetensors").write_bytes(b"cut short")
    wm("eval", tmp_path / "run", place / "scenes", status=1)
    assert "model.safetensors" in capsys.readouterr().err


def test_a_damaged_checkpoint_is_not_trained_over_and_its_error_says_what_to_do(place, run, tmp_path, capsys):
    shutil.copytree(run, tmp_path / "run")
    (tmp_path / "run/checkpoint.safetensors").write_bytes(b"cut short")
    wm("train", place / "blind", "--out", tmp_path / "run", "--steps", 50, *TINY, status=1)
    assert re.search("checkpoint.safetensors: .*Put a copy of it back.*new folder", capsys.readouterr().err)
    assert (tmp_path / "run/model.safetensors").read_bytes() == (run / "model.safetensors").read_bytes()
