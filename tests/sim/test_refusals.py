"""Bad input gets an error that names its cause."""

import json
import math

import gymnasium
import numpy as np
import pytest

from footfall.errors import ActionError, SetupError
from footfall.schemas import DatasetError
from footfall.sim.people.predictor import load_predictor
from footfall.sim.settings import Settings

from .made_up import episode, write

ID = "footfall.sim:Footfall/Replay-v0"


@pytest.mark.parametrize(
    ("actions", "cause"),
    [
        ([[0, 0], [math.nan, 0]], "NaN.*environment 1"),
        ([[0, math.inf], [0, 0]], "infinite.*environment 0"),
        ([0, 0], r"shape \(2, 2\).*not .* \(2,\)"),
        (np.zeros((2, 3)), r"\(2, 3\)"),
        ([[0, 0], [0]], "inhomogeneous"),
        ([["1", "1"]] * 2, "must be numbers"),
        (None, "must be numbers"),
    ],
)
def test_bad_actions_are_refused_before_anything_moves(actions, cause):
    env = gymnasium.make_vec(ID, 2, dataset=episode())
    _, info = env.reset(seed=0)
    with pytest.raises(ActionError, match=cause):
        env.step(actions)
    assert (env.step(np.zeros((2, 2)))[-1]["frame"] == info["frame"] + 1).all()


def test_a_single_environment_refuses_a_batch():
    env = gymnasium.make(ID, dataset=episode())
    env.reset()
    with pytest.raises(ActionError, match=r"shape \(2,\)"):
        env.step(np.zeros((1, 2)))


@pytest.mark.parametrize(
    ("options", "cause"),
    [
        ({"observation": "pixels"}, "one of paper, compact"),
        ({"max_sped_mps": 1}, "did you mean max_speed_mps"),
        ({"max_speed_mps": 0}, "above 0"),
        ({"max_speed_mps": (1.3, 0.4)}, "rising pair"),
        ({"width_m": math.nan}, "width_m"),
        ({"delay_steps": 0.5}, "whole number"),
        ({"delay_steps": 11}, "to 10"),
        ({"dropout": "10%"}, "dropout"),
        ({"rays": 2.5}, "whole number"),
        ({"overtime": "never"}, "true or false"),
        ({"motion": "walker"}, "its own start"),
        ({"threads": 0}, "at least 1"),
        ({"num_envs": 0}, "at least 1"),
        ({"dataset": []}, "no accepted episode"),
        ({"dataset": episode(speed=0)}, "1 no_goal_far_enough"),
    ],
)
def test_bad_settings_are_named(options, cause):
    with pytest.raises(SetupError, match=cause):
        gymnasium.make_vec(ID, **{"dataset": episode()} | options).reset()


def test_text_means_in_python_what_it_does_in_a_flag():
    assert Settings(overtime="no", dropout="0.1", rays=2.0).record() == Settings(dropout=0.1, rays=2).record()


def test_an_empty_split_names_those_that_are_not(tmp_path):
    with pytest.raises(SetupError, match=r"'test' is empty.*only in train"):
        gymnasium.make_vec(ID, dataset=write(tmp_path, [episode()], "train"), split="test")


def test_a_damaged_shard_is_named(tmp_path):
    write(tmp_path, [episode()])
    [path] = tmp_path.glob("shards/*/walker.parquet")
    path.write_bytes(path.read_bytes()[:-9] + b"scribbled")
    env = gymnasium.make_vec(ID, dataset=tmp_path)
    with pytest.raises(DatasetError, match=r"walker\.parquet"):
        env.reset()


def test_damage_that_is_met_late_is_not_played_past(tmp_path):
    datasets = [write(tmp_path / name, [episode(name)]) for name in "ab"]
    env = gymnasium.make_vec(ID, dataset=datasets, working_set=1, replays=1, max_steps=1)
    other = {"a": "b", "b": "a"}[env.reset(seed=0)[1]["clip_id"][0]]
    next(tmp_path.glob(f"{other}/shards/*/people.parquet")).unlink()
    env.step([[0, 0]])
    with pytest.raises(DatasetError, match=r"people\.parquet"):
        env.step([[0, 0]])
    with pytest.raises(RuntimeError, match="reset"):
        env.step([[0, 0]])


def test_a_newer_format_is_refused(tmp_path):
    write(tmp_path, [episode()])
    manifest = tmp_path / "dataset.json"
    manifest.write_text(json.dumps(json.loads(manifest.read_text()) | {"format_version": 99}))
    with pytest.raises(DatasetError, match="99"):
        gymnasium.make_vec(ID, dataset=tmp_path)


def test_a_predictors_file_is_never_unpickled(tmp_path):
    np.savez(tmp_path / "weights.npz", first=np.array([{}], object))
    with pytest.raises(SetupError, match="allow_pickle"):
        load_predictor(tmp_path / "weights.npz")
