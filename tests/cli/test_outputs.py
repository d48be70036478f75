"""No output takes the place of a file that Footfall did not write as that kind of output."""

from pathlib import Path

import pytest

from ..schemas.samples import contents
from ..sim.made_up import episode, write


@pytest.fixture(autouse=True)
def here(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    write("walks", [episode(frames=70)])


@pytest.mark.parametrize(
    "command",
    [
        "eval straight walks --video mine.mp4",
        "eval straight walks --out mine.parquet",
        "eval straight walks --out walks/clips.parquet",
        "wm eval pretrained walks --video mine.mp4",
        "wm eval pretrained walks --plot mine.png",
        "export onnx pretrained --out mine.onnx",
        "export rerun walks --out mine.rrd",
        "export eth-ucy walks --out mine.txt",
        "export minari walks --split all --out mine-v0",
        "sample mine.mp4",
        "generate --episodes 1 --out mine.txt",
        "merge walks --out mine.txt",
        "publish walks mine.txt",
        "train walks --without-ray --out mine.txt",
        "wm collect walks --out mine.txt",
    ],
)
def test_a_users_file_is_left_as_it_was(run, tmp_path, command):
    if not (path := Path(command.split()[-1])).exists():
        path.write_text("years of work")
    before = contents(tmp_path)

    assert str(path) in run(*command.split(), status=2)
    assert contents(tmp_path) == before


def test_an_output_is_replaced_only_by_one_of_its_kind(run):
    for _ in range(2):
        run("eval", "straight", "walks", "--out", "results.parquet", "--video", "rollout.mp4")
        picture = run("picture", "walks").strip()

    assert "did not write it as" in run("eval", "straight", "walks", "--out", "rollout.mp4", status=2)
    assert "did not write it as" in run("wm", "eval", "pretrained", "walks", "--plot", picture, status=2)
    Path(picture).write_text("retouched")
    assert "did not write it as" in run("picture", "walks", status=2)
