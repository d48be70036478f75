"""The robot is described once, to `train`, and everything that takes the run inherits it."""

import json
import shutil

import minari
import pytest

import footfall
from footfall.policy.loading import policy_for_robot
from footfall.robot.settings import NavigatorSettings

from ..sim.made_up import episode, write

ROBOT = {"max_speed_mps": 0.5, "width_m": 0.7, "length_m": (0.8, 0.9)}
BRIEFLY = {"mix": "as-given", "envs": 4, "horizon": 4, "steps": 1, "without_ray": True}
NAMED = "0.8 x 0.7 m, up to 0.5 m/s"


@pytest.fixture(scope="module")
def walks(tmp_path_factory):
    return write(tmp_path_factory.mktemp("walks"), [episode(frames=80)], "train")


@pytest.fixture(scope="module")
def trained(walks, tmp_path_factory):
    return footfall.train(walks, out=tmp_path_factory.mktemp("run"), from_="pretrained", **ROBOT, **BRIEFLY)


def test_eval_and_the_navigator_take_it_from_the_run_and_from_its_onnx_file(trained, walks, tmp_path):
    exported = footfall.export_onnx(trained, out=tmp_path / "policy.onnx")
    assert NAMED in str(trained) and NAMED in str(exported)
    for policy in (trained, exported):
        report, (_, navigator) = footfall.evaluate(policy, walks), policy_for_robot(policy, NavigatorSettings())
        assert NAMED in str(report) and report.success == 1 and report.time_to_goal_s > 6.7 / 0.5
        assert (navigator.length_m, navigator.width_m, navigator.max_speed_mps) == (0.8, 0.7, 0.5)


def test_a_rival_drives_the_same_robot_and_a_flag_overrides_it(trained, walks):
    rival = footfall.evaluate("straight", walks, against=trained)
    assert NAMED in str(rival)
    assert "0.8 x 0.5 m, up to 0.5 m/s" in str(footfall.evaluate(trained, walks, width_m=0.5))


def test_the_viewer_and_minari_play_it(trained, walks, tmp_path, monkeypatch):
    footfall.view(walks, out=tmp_path / "site", open=False, policies=[trained])
    footfall.export_minari(walks, out=tmp_path / "slow-v0", policy=trained)

    monkeypatch.setenv("MINARI_DATASETS_PATH", str(tmp_path))
    assert minari.load_dataset("slow-v0").action_space.high[0] == 0.5
    assert NAMED in (tmp_path / "site/data/index.js").read_text()


def test_a_run_that_begins_from_it_keeps_it_even_when_it_has_gone(trained, walks, tmp_path):
    start = shutil.copytree(trained, tmp_path / "start")
    given = {"out": tmp_path / "on", "from_": start, "preset": "robot"}
    footfall.train(walks, **given, **BRIEFLY)
    shutil.rmtree(start)

    assert footfall.train(walks, **given, **BRIEFLY | {"steps": 50}).progress.steps >= 50
    recipe = json.loads((tmp_path / "on/run.json").read_text())["recipe"]
    assert [recipe[name] for name in (*ROBOT, "max_acceleration_mps2")] == [0.5, 0.7, [0.8, 0.9], [1, 26]]
