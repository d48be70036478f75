import shutil
from dataclasses import replace
from types import SimpleNamespace

import pytest

from footfall.cli import main
from footfall.pipeline.rendered import sample as paper_sample
from footfall.pipeline.rendered.truth import Truth
from footfall.pipeline.steps import networks


@pytest.fixture(scope="module")
def truth(tmp_path_factory):
    return Truth(paper_sample.Sample(tmp_path_factory.mktemp("sample"), 7))


@pytest.fixture
def doctor(truth, monkeypatch, capsys):
    """Its exit code, and each check's line by name. The sample is rendered only once."""
    monkeypatch.setattr(paper_sample, "Sample", lambda *_: truth._sample)

    def run(*arguments):
        code = main(["doctor", *arguments])
        return code, {line[8:24].strip(): line for line in capsys.readouterr().out.splitlines()}

    return run


@pytest.fixture
def weights(tmp_path):
    (tmp_path / "weights.pt").write_text("not a network")
    flags = ("--mask-weights", "--pose-weights", "--sam-tp-weights", "--depth-weights")
    return [part for flag in flags for part in (flag, str(tmp_path / "weights.pt"))]


@pytest.mark.slow
def test_a_sound_install_passes_with_the_real_light_networks(doctor):
    code, lines = doctor()
    assert code == 0 and lines["whole chain"].startswith("ok"), lines


def test_missing_weights_fail_but_what_follows_the_networks_is_still_proved(doctor):
    code, lines = doctor("--profile", "paper")
    assert code == 1 and lines["weights"].startswith("FAILED") and "--sam-tp-weights" in lines["weights"]
    assert lines["after networks"].startswith("ok") and lines["whole chain"].startswith("skipped")


def test_a_network_that_runs_but_is_wrong_does_not_pass(doctor, truth, weights, monkeypatch):
    def mirrored(images):
        return [
            replace(found, box=[640, 0, 640, 0] + found.box[:, [2, 1, 0, 3]] * [-1, 1, -1, 1])
            for found in truth.detect(images)
        ]

    wrong = SimpleNamespace(detect=mirrored)
    monkeypatch.setattr(networks, "Networks", lambda *_: lambda kind: wrong if hasattr(kind, "detect") else truth)
    code, lines = doctor("--profile", "paper", *weights)
    assert code == 1 and lines["whole chain"].startswith("FAILED") and "is not between" in lines["whole chain"]


def test_a_full_disk_is_named(doctor, monkeypatch):
    monkeypatch.setattr(shutil, "disk_usage", lambda _: SimpleNamespace(free=2e8))
    code, lines = doctor()
    assert code == 1 and lines["disk"].startswith("FAILED") and "0.2 GB free" in lines["disk"]
