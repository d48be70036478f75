import re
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
    (tmp_path / "empty").mkdir()
    assert run("import crowds a.txt bad.txt absent.txt empty b.txt --out out") == 1
    notice, *complaints = capsys.readouterr().err.splitlines()
    assert "has no episodes in val or test" in notice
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


def test_an_edited_recording_is_refused_or_replaced_and_keeps_its_split(tmp_path, capsys):
    run("import crowds a.txt --split val --out out")
    before = column("clip_id")
    (tmp_path / "a.txt").write_text("".join((tmp_path / "a.txt").read_text().splitlines(keepends=True)[:-7]))

    assert run("import crowds a.txt --out out") == 1
    assert "a.txt: the dataset holds other rows" in capsys.readouterr().err and column("clip_id") == before
    assert run("import crowds a.txt --replace --out out") == 0
    assert column("split") == ["val"] * 12 and not set(before) & set(column("clip_id"))
    assert len(open_dataset("out").manifest.sources) == 1


@pytest.mark.parametrize("command", ["merge out --out merged", "publish out release"])
def test_an_edited_copy_in_another_split_is_neither_merged_nor_published(tmp_path, capsys, command):
    (tmp_path / "copy.txt").write_text((tmp_path / "a.txt").read_text() + "9000 99 0 0\n9010 99 0.5 0\n")
    run("import crowds a.txt --split train --out out")
    run("import crowds copy.txt --split test --out out")

    assert run(command) == 2
    assert re.search(r"a\.txt .* in train and .*copy\.txt .* in test hold copies", capsys.readouterr().err)
    assert run("remove out copy.txt") == run(command) == 0


@pytest.mark.parametrize("repair", [False, True])
@pytest.mark.parametrize("command", ["import crowds a.txt", "generate --episodes 3"])
def test_a_rerun_makes_the_episodes_of_a_damaged_shard_again(tmp_path, command, repair):
    run(f"{command} --out out")
    run(f"judge out --exclude {column('clip_id')[0]}")
    before, [people] = open_dataset("out").catalogue, tmp_path.glob("out/shards/*/people.parquet")
    people.write_bytes(people.read_bytes()[:-9])
    if repair:
        assert run("verify out") == 1 and run("verify out --repair") == 0 and not len(open_dataset("out"))

    assert run(f"{command} --out out") == 0
    assert open_dataset("out").catalogue == before and verify("out") == []


def test_a_damaged_shard_does_not_block_other_sources_and_is_kept_aside(tmp_path, capsys):
    run("import crowds a.txt --out out")
    [people] = tmp_path.glob("out/shards/*/people.parquet")
    people.write_bytes(left := people.read_bytes()[:-9])

    assert run("import crowds b.txt --out out") == 0
    assert "12 episodes were in damaged shards" in capsys.readouterr().err
    assert column("reasons") == [["lost"]] * 12 + [[]] * 12
    assert [path.read_bytes() for path in tmp_path.glob("out/damaged/*/people.parquet")] == [left]


def test_a_recording_keeps_to_one_split_and_moves_as_a_whole():
    run("import crowds a.txt --out out")
    assert set(column("split")) == {"train"}
    run("import crowds a.txt --split Test --out out")
    run("import crowds a.txt --out out")
    assert column("split") == ["test"] * 12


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
        "import crowds a.txt --split tset",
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
