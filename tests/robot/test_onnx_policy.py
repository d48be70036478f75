import os
import re

import numpy as np
import onnx
import pytest
from onnx.external_data_helper import set_external_data

from footfall.robot import onnx_policy
from footfall.robot.onnx_policy import OnnxPolicy
from footfall.schemas import DatasetError

from .onnx_models import HEADER, LAYOUT, LIMITS, small_model, written

# A size that depends on the observation, so that nothing but running the graph reveals it.
HUGE = """
    one = ReduceMax<keepdims = 0>(goal)
    sizes = Constant<value = float[2] {40000, 40000}>()
    scaled = Mul(one, sizes)
    shape = Cast<to = 7>(scaled)
    huge = Expand(one, shape)
    total = ReduceSum(huge)
    action = Mul(goal, total)"""
HUGE_CONSTANT = """
    shape = Constant<value = int64[2] {40000, 40000}>()
    huge = ConstantOfShape(shape)
    total = ReduceSum(huge)
    action = Mul(goal, total)"""
ENDLESS = """
    on = Constant<value = bool {1}>()
    action = Loop("", on, goal) <body = turn (int64 count, bool going, float[n, 2] last) => (bool more, float[n, 2] next) {
        more = Identity(going)
        next = Neg(last)
    }>"""  # noqa: E501


def foreign():
    model = small_model()
    model.ClearField("metadata_props")
    return model


def claiming_terabytes():
    model = small_model()
    model.graph.initializer[0].dims[:] = [2**40]
    return model


def refusal(path):
    with pytest.raises(DatasetError, match=f"^{re.escape(str(path))}: ") as caught:
        OnnxPolicy(path)
    return str(caught.value)


@pytest.mark.parametrize("rows", [0, 1, 4, 11])
def test_any_number_of_observations_is_answered_in_order(tmp_path, rows):
    policy = OnnxPolicy(written(small_model(), tmp_path / "policy.onnx"))
    observations = np.random.default_rng(0).normal(size=(rows, 99))
    np.testing.assert_allclose(policy(observations), np.tanh(observations[:, :2]), atol=1e-6)


@pytest.mark.parametrize(
    ("model", "cause"),
    [
        (b"", "not a sound ONNX model"),
        (small_model().SerializeToString()[:90], "not a sound ONNX model"),
        (claiming_terabytes(), "not a sound ONNX model"),
        (foreign(), "is not a Footfall policy"),
        (small_model(format_version=2, settings=None), "upgrade"),
        (small_model(settings=HEADER["settings"] | {"rays": 10**9}), "rays"),
        (small_model(settings=HEADER["settings"] | {"predictor": "other.npz"}), "predictor"),
        (small_model(layout=LAYOUT | {"goal_x": [1, 2], "goal_y": [0, 1]}), "not laid out"),
        (small_model(limits=LIMITS), "no least and most delay_steps"),
        (small_model(settings=HEADER["settings"] | {"observation": "paper"}, layout={}), "fails on the observation"),
        (small_model("action = Identity(observation)"), "two finite numbers"),
        (small_model("minus = Neg(goal)\naction = Sqrt(minus)"), "two finite numbers"),
        (small_model(HUGE), "memory"),
        (small_model(HUGE_CONSTANT), "memory"),
        (small_model(ENDLESS), "gave no answer"),
    ],
    ids=lambda each: each if isinstance(each, str) else "",
)
def test_a_file_that_cannot_be_used_is_named_with_the_cause(tmp_path, monkeypatch, capfd, model, cause):
    if cause == "gave no answer":
        monkeypatch.setattr(onnx_policy, "TRIAL_S", 0.05)
    assert cause in refusal(written(model, tmp_path / "policy.onnx"))
    assert capfd.readouterr().err == ""


def test_what_is_no_small_file_is_not_read(tmp_path):
    os.mkfifo(tmp_path / "pipe.onnx")
    os.truncate(written(b"", tmp_path / "vast.onnx"), 2**40)
    assert "is not a file" in refusal(tmp_path / "pipe.onnx")
    assert "too large" in refusal(tmp_path / "vast.onnx")
    assert "does not exist" in refusal(tmp_path / "absent.onnx")


@pytest.mark.parametrize("location", ["weights", "../weights", "{folder}/weights"])
def test_weights_are_never_read_from_another_file(tmp_path, monkeypatch, location):
    (tmp_path / "inner").mkdir()
    monkeypatch.chdir(tmp_path / "inner")
    for folder in (tmp_path, tmp_path / "inner"):
        np.ones(2, np.float32).tofile(folder / "weights")
    model = small_model("action = Mul(goal, gain)")
    model.graph.initializer.append(onnx.numpy_helper.from_array(np.ones(2, np.float32), "gain"))
    OnnxPolicy(written(model, tmp_path / "inner/policy.onnx"))

    set_external_data(model.graph.initializer[-1], location.format(folder=tmp_path))
    model.graph.initializer[-1].ClearField("raw_data")
    assert "holds its own weights" in refusal(written(model, tmp_path / "inner/policy.onnx"))
