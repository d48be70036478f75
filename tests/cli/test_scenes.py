import shutil
from dataclasses import replace

import numpy as np
import pytest

from footfall.cli import main
from footfall.schemas import DatasetWriter, open_dataset, verify
from footfall.sim.scenes import batch
from footfall.sim.scenes.suites import BLOCK, SUITES, fingerprint


@pytest.fixture(autouse=True)
def in_scratch_folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    for name, step_m in (("a.txt", 0.5), ("b.txt", 0.45)):
        np.savetxt(name, [(10 * row, person, step_m * row, person) for person in range(12) for row in range(30)])


def run(command):
    try:
        return main(command.split())
    except SystemExit as stop:
        return stop.code


def files(folder):
    return {path: (path.read_bytes(), path.stat().st_mtime_ns) for path in folder.rglob("*.*") if path.is_file()}


def column(name):
    return open_dataset("out").catalogue[name].to_pylist()


@pytest.mark.parametrize("command", ["import crowds a.txt b.txt", "generate --episodes 3 --seed 1"])
def test_the_same_command_again_changes_nothing(tmp_path, command):
    assert run(f"{command} --out out") == 0
    before = files(tmp_path / "out")
    assert run(f"{command} --out out") == 0
    assert files(tmp_path / "out") == before


def test_one_bad_file_fails_alone(tmp_path, capsys):
    (tmp_path / "bad.txt").write_text("0 1 2 3\n10 1 two 3\n")
    assert run("import crowds a.txt bad.txt absent.txt . b.txt --out out") == 1
    complaints = capsys.readouterr().err.splitlines()
    assert len(complaints) == 3
    assert "bad.txt: line 2: x is 'two'" in complaints[0]
    assert len(open_dataset("out")) == 24


def test_a_recording_under_two_names_is_imported_once():
    shutil.copy("a.txt", "copy.csv")
    assert run("import crowds a.txt copy.csv --out out") == 0
    assert len(open_dataset("out")) == 12


def test_a_glob_that_takes_in_a_recordings_homography_does_not_fail():
    np.savetxt("a.H.txt", np.eye(3))
    assert run("import crowds a.H.txt a.txt --out out") == 0


def test_two_frame_rates_of_one_recording_never_mix(capsys):
    run("import crowds a.txt --out out")
    at_25 = column("digest")
    assert run("import crowds a.txt --fps 30 --out out") == 1
    assert "at 25 frames a second, not 30; pass --replace" in capsys.readouterr().err
    assert column("digest") == at_25
    assert run("import crowds a.txt --fps 30 --replace --out out") == 0
    assert run("import crowds a.txt --out out") == 0
    speeds = [episode.people.velocity[:, 0].mean() for episode in open_dataset("out").episodes()]
    assert speeds == pytest.approx([1.5] * 12, abs=1e-4)


def test_a_recording_keeps_to_one_split_and_moves_as_a_whole():
    run("import crowds a.txt --out out")
    assert len(set(column("split"))) == 1
    run("import crowds a.txt --split held-out --out out")
    run("import crowds a.txt --out out")
    assert column("split") == ["held-out"] * 12


def test_origins_mix_without_losing_each_others_records():
    with DatasetWriter("out") as writer:
        writer.describe(settings={"clip_seconds": 20}, sources={"video": {"width": 640}})
    for command in ("generate --episodes 2", "import crowds a.txt", "generate --episodes 2 --crowds none"):
        assert run(f"{command} --out out") == 0
    manifest = open_dataset("out").manifest
    assert sorted(column("origin")) == ["crowds"] * 12 + ["generated"] * 4
    assert set(manifest.sources) == {"video", *column("source_id")}
    assert len(manifest.sources) == 4
    assert manifest.settings == {"clip_seconds": 20}
    assert verify("out") == []


def test_generating_in_two_goes_gives_the_same_dataset(tmp_path):
    for command in ("--episodes 2 --out out", "--episodes 5 --out out", "--episodes 5 --out once"):
        run(f"generate --seed 3 {command}")
    assert (tmp_path / "out/dataset.json").read_text() == (tmp_path / "once/dataset.json").read_text()


def test_a_suite_is_stored_as_frozen_and_all_held_out(monkeypatch):
    whole = SUITES["v1"]
    first_block = replace(whole, batch=replace(whole.batch, episodes=BLOCK), fingerprints=whole.fingerprints[:1])
    monkeypatch.setitem(SUITES, "v1", first_block)
    assert run("generate --suite v1 --out out") == 0
    assert fingerprint(open_dataset("out").episodes("test")) == whole.fingerprints[0]


@pytest.mark.parametrize(
    "command",
    [
        "generate",
        "generate --episodes 0",
        "generate --episodes 1 --seed -1",
        "generate --episodes 1 --seconds 5",
        "generate --episodes 1 --map-noise nan",
        "generate --episodes 1 --layouts",
        "generate --suite v0",
        "generate --suite v1 --seed 0",
        "generate --suite v1 --crowds dense",
        "import crowds",
        "import crowds a.txt --fps 0",
        "import crowds a.txt --fps nan",
        "import crowds a.txt --split all",
    ],
)
def test_bad_usage_exits_with_2_and_writes_nothing(tmp_path, command):
    assert run(f"{command} --out out") == 2
    assert not (tmp_path / "out").exists()


def test_several_processes_generate_what_one_does(tmp_path, monkeypatch):
    assert run("generate --episodes 50 --out alone") == 0
    monkeypatch.setattr(batch, "WORTH_SPREADING", 1)
    assert run("generate --episodes 50 --out together") == 0
    assert (tmp_path / "together/dataset.json").read_text() == (tmp_path / "alone/dataset.json").read_text()
