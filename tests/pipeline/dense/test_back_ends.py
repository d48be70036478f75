"""Choosing back ends, naming their weights, and what is cached of their work."""

import hashlib
import subprocess
import sys
from dataclasses import replace
from types import SimpleNamespace

import fsspec
import pytest

from footfall.cli import main
from footfall.config.extras import naming_extras
from footfall.perception import DepthEstimator, GroundSegmenter, PersonDetector
from footfall.pipeline import recipe
from footfall.pipeline.gates.verdicts import failed_gates
from footfall.pipeline.rendered.sample import finish, score_sample
from footfall.pipeline.settings import Settings, comes_after
from footfall.pipeline.steps.walkability import Walkability

PAPER = Settings.of("paper")


@pytest.fixture(scope="module")
def cache(tmp_path_factory):
    return tmp_path_factory.mktemp("mixes")


@pytest.mark.parametrize("people", ["detr", "yolo11"])
@pytest.mark.parametrize("walkability", ["sam2", "sam-tp"])
@pytest.mark.parametrize(("geometry", "lifting"), [("corners", None), ("da3-apache", "rays"), ("da3-apache", None)])
def test_no_mix_of_back_ends_leaves_a_good_clip_unaccepted(
    sample, truth, cache, people, walkability, geometry, lifting
):
    def boxes(images):
        return [replace(found, mask=None, torso=None) for found in truth.detect(images)]

    def prompted(crops, prompts):
        """The segmenter is shown each frame from some row down, so its last row tells which frame it is."""
        ticks = {image[-1].tobytes(): tick for tick, image in enumerate(run.frames.rgb)}
        return [truth.scores[ticks[crop[-1].tobytes()]][-len(crop) :] / 255 for crop in crops]

    stand_ins = {GroundSegmenter: SimpleNamespace(segment=prompted)}
    if people == "detr":
        stand_ins[PersonDetector] = SimpleNamespace(detect=boxes)
    names = {"people_model": people, "walkability_model": walkability, "geometry_model": geometry}
    settings = truth.settings(cache, **names, lifting_method=lifting, detection_rate_hz=5, walkability_rate_hz=2.5)
    run = sample.open(settings, lambda kind: stand_ins.get(kind, truth), cache)
    episode, measurements = finish(run)
    scores = score_sample(episode, sample)
    assert failed_gates(measurements, settings.gates) == []
    assert abs(scores["scale_error"]) < 0.1 and scores["people_error_m"] < 0.3 and scores["recall"] > 0.7
    assert not any(comes_after(a.stage, b.stage) for a, b in zip(run.steps, run.steps[1:], strict=False))


def test_depth_is_not_cached_and_cached_results_do_not_need_it(sample, truth, tmp_path):
    asked = []

    def networks(kind):
        asked.append(kind)
        return truth

    finish(sample.open(truth.settings(tmp_path), networks, tmp_path))
    assert asked.count(DepthEstimator) == 1
    assert sum(file.stat().st_size for file in (tmp_path / "cache").rglob("*")) < truth.depth_m.nbytes / 30

    asked.clear()
    rerun = sample.open(truth.settings(tmp_path, fusion_rate=0.9, track_range_m=12), networks, tmp_path)
    finish(rerun)
    assert asked == [] and "frames" not in vars(rerun)
    assert sample.open(PAPER, networks, tmp_path).cached(Walkability) is None, "its weights are unknown"


def test_a_profile_does_not_override_what_the_user_set():
    names = ("people_model", "geometry_model", "fusion_rate", "detection_rate_hz")
    assert [PAPER.flat()[name] for name in names] == ["yolo11", "da3-nested", 0.3, 10]
    mixed = Settings.of("paper", geometry_model="corners", detection_rate_hz=5)
    assert [mixed.flat()[name] for name in names] == ["yolo11", "corners", 0.3, 5]


def test_an_impossible_mix_is_refused_at_once(sample, tmp_path, capsys):
    assert main(["ingest", sample.video.location, "--out", str(tmp_path), "--lifting-method", "depth"]) == 2
    assert "needs dense depth" in capsys.readouterr().err


def test_missing_weights_stop_ingest_and_say_where_to_get_them(sample, tmp_path, capsys):
    command = ["ingest", sample.video.location, "--out", str(tmp_path / "out"), "--profile", "paper"]
    assert main([*command, "--pose-weights", str(tmp_path / "absent.pt")]) == 1
    error = capsys.readouterr().err
    assert all(part in error for part in ("--mask-weights", "absent.pt", "ultralytics/assets", "GENIE-SAMTP"))


def test_a_missing_library_says_how_to_install_it(monkeypatch):
    monkeypatch.setitem(sys.modules, "ultralytics", None)
    with pytest.raises(ImportError, match="make setup PROFILE=paper"), naming_extras("ingest"):
        recipe.fetch_weights(PAPER)


def test_weights_are_known_by_content_and_not_by_place(tmp_path):
    def using(location):
        return Settings().changed(**{"walkability_model": "sam-tp", "sam_tp_weights": str(location)})

    (tmp_path / "a.pt").write_bytes(b"one")
    fsspec.filesystem("memory").pipe_file(f"{tmp_path}/b.pt", b"one")
    before = recipe.recipe_of(using(tmp_path / "a.pt"))
    assert recipe.recipe_of(using(f"memory://{tmp_path}/b.pt")) == before
    (tmp_path / "a.pt").write_bytes(b"other")
    assert recipe.recipe_of(using(tmp_path / "a.pt")) != before
    [record] = recipe.describe_models(using(tmp_path / "a.pt"))["walkability"]
    assert record["sha256"] == hashlib.sha256(b"other").hexdigest() and record["licence"]


def test_the_record_does_not_hide_a_non_commercial_licence():
    def licences(model):
        return [
            each["licence"]
            for each in recipe.describe_models(Settings().changed(**{"geometry_model": model}))["geometry"]
        ]

    assert licences("da3-nested") == ["CC-BY-NC-4.0"]
    assert licences("da3-apache") == ["Apache-2.0"] * 2
    assert licences("corners") == []


@pytest.mark.parametrize(
    ("modules", "barred"),
    [
        ("pipeline.settings pipeline.recipe pipeline.ledger pipeline.gates.verdicts api.doctor", "torch cv2 numba"),
        ("bench.paper_networks", "ray zarr gymnasium msgspec av"),
    ],
)
def test_imports_do_not_drag_in_what_the_machine_may_lack(modules, barred):
    program = f"import sys; sys.modules.update(dict.fromkeys({barred.split()}));"
    subprocess.run(
        [sys.executable, "-c", program + ";".join(f"import footfall.{m}" for m in modules.split())], check=True
    )
