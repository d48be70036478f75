import json

import gymnasium
import numpy as np
import onnx
import pytest
from torch.utils._pytree import tree_map

from footfall.cli import main
from footfall.policy.trained import POLICY, TrainedPolicy
from footfall.robot.onnx_policy import OnnxPolicy
from footfall.runs.tensors import write_tensors
from footfall.sim.simulator import Simulator
from footfall.sim.source import Source
from footfall.storage.folder import Folder

from ..sim.made_up import random_episode, write
from .test_networks import made

slow = pytest.mark.slow


@pytest.fixture(scope="module")
def pretrained(tmp_path_factory):
    path = tmp_path_factory.mktemp("exported") / "pretrained.onnx"
    assert main(["export", "pretrained", "--out", str(path)]) == 0
    return path


def assert_alike(exported, trained, envs, steps):
    """Along the trained policy's own rollouts, in a batch and alone."""
    assert (exported.settings, exported.limits, exported.batch) == (trained.settings, trained.limits, trained.batch)
    simulator = Simulator(Source([random_episode(seed) for seed in range(6)]), envs, trained.recipe.simulator)
    step = simulator.reset(0)
    for _ in range(steps):
        expected = trained(step.observation)
        assert np.ptp(expected, axis=0).min() > 1e-3
        np.testing.assert_allclose(exported(step.observation), expected, rtol=0, atol=1e-5)
        first = tree_map(lambda part: part[:1], step.observation)
        np.testing.assert_allclose(exported(first), expected[:1], rtol=0, atol=1e-5)
        step = simulator.step(expected)


def test_pretrained_acts_as_in_torch(pretrained):
    assert_alike(OnnxPolicy(pretrained), TrainedPolicy.load(), envs=64, steps=60)


@pytest.mark.parametrize(
    ("preset", "changes"),
    [
        ("paper", {"mark_unseen": False, "max_speed_mps": 0.8}),
        pytest.param("paper", {"tokens": "patches", "mark_unseen": True, "view_deg": 90}, marks=slow),
        pytest.param("compact", {"mark_unseen": True, "rays": 30, "nearest_people": 2, "view_deg": 90}, marks=slow),
    ],
)
def test_a_run_acts_as_in_torch(tmp_path, preset, changes):
    network, recipe = made(preset, **changes)
    write_tensors(Folder(tmp_path), POLICY, network.state_dict(), {"recipe": recipe.record()})
    assert main(["export", "onnx", str(tmp_path), "--out", str(tmp_path / "run.onnx")]) == 0
    exported, trained = OnnxPolicy(tmp_path / "run.onnx"), TrainedPolicy(network, recipe)
    assert_alike(exported, trained, envs=5, steps=2)
    given = {"id": "footfall.sim:Footfall/Replay-v0", "dataset": random_episode(0), **trained.settings}
    shown, plain = (gymnasium.make_vec(**given, channel_axis=axis).reset(seed=0)[0] for axis in (True, False))
    np.testing.assert_allclose([exported(shown), trained(shown)], [trained(plain)] * 2, rtol=0, atol=1e-5)


def test_the_file_is_standard_onnx_and_holds_no_path_of_the_machine_that_wrote_it(pretrained):
    onnx.checker.check_model(pretrained, full_check=True)
    assert b"site-packages" not in pretrained.read_bytes()


def test_eval_scores_the_file_as_it_scores_the_policy(pretrained, tmp_path, capsys):
    dataset = write(tmp_path / "walks", [random_episode(seed) for seed in range(6)])
    assert main(["eval", str(pretrained), dataset, "--against", "pretrained", "--json"]) == 0
    report = json.loads(capsys.readouterr().out)
    assert report["success"] > 0
    assert [report["against"][name] for name in ("success", "spl")] == pytest.approx([0, 0], abs=1e-3)


@pytest.mark.parametrize(
    ("policy", "out", "cause"),
    [
        ("pretrained", "pretrained.onnx", "already exists"),
        ("pretrained", "policy.bin", "must end in .onnx"),
        ("orca", "orca.onnx", "orca cannot be exported"),
    ],
)
def test_a_refused_export_changes_nothing(pretrained, capsys, policy, out, cause):
    before = pretrained.read_bytes()
    assert main(["export", "onnx", policy, "--out", str(pretrained.with_name(out))]) == 2
    assert cause in capsys.readouterr().err
    assert [path.read_bytes() for path in pretrained.parent.iterdir()] == [before]
