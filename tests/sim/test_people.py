"""The three kinds of people."""

import numpy as np
import pytest

from footfall.sim.core.pool import seated
from footfall.sim.people.predictor import FEATURES, load_predictor
from footfall.sim.people.training import examples_of, score_predictor, train_predictor
from footfall.sim.settings import Settings
from footfall.sim.simulator import Simulator
from footfall.sim.source import Source

from .made_up import episode, random_episode


def watch(scene, people, steps=100):
    """(steps + 1, slots, 4) people around a robot that stands at (2.4, 0), until the first ending."""
    simulator = Simulator(Source(scene), 1, Settings(starts="evaluation", people=people))
    step, crowds = simulator.reset(), [simulator.world.crowds[0].copy()]
    while len(crowds) <= steps and not step.outcome[0]:
        step = simulator.step([[0, 0]])
        crowds.append(simulator.world.crowds[0].copy())
    return np.array(crowds)


@pytest.mark.parametrize("seed", range(4))
def test_seating_loses_nobody_and_never_hands_a_seat_straight_on(seed):
    scene = random_episode(seed, people=40)
    table = seated(scene.people, scene.frames)
    for frame, row in enumerate(table):
        assert sorted(map(tuple, row[~np.isnan(row[:, 0]), :2])) == sorted(map(tuple, scene.people.at(frame).xy))
    assert np.nanmax(np.abs(np.diff(table[..., 2:], axis=0))) == 0  # each person has a velocity of their own
    assert table.shape[1] < 40


def test_social_force_does_not_pull_an_undisturbed_person_off_the_track():
    scene = episode(people=[(0, 8, 1.1, 0.2), (20, -9, -1, 0, 40, 90)])
    np.testing.assert_allclose(watch(scene, "social-force"), watch(scene, "replay"), atol=1e-3)


def test_social_force_steps_round_the_robot_and_returns_to_the_track():
    scene = episode(people=[(10, 0.2, -1, 0)])
    assert len(watch(scene, "replay", 170)) < 60
    path = watch(scene, "social-force", 170)[:, 0]
    assert len(path) == 171 and path[:, 1].max() > 0.5
    assert path[-1, :2] == pytest.approx([-9, 0.2], abs=0.1)


def test_social_force_keeps_people_from_walking_through_each_other():
    crowds = watch(episode(people=[(0, 8, 1, 0), (14, 8.1, -1, 0)]), "social-force")
    assert np.linalg.norm(crowds[:, 0, :2] - crowds[:, 1, :2], axis=1).min() > 0.3


@pytest.mark.parametrize("people", ["social-force", "learned"])
def test_reactive_people_come_and_go_as_recorded_and_never_jump(people):
    scene = episode(people=[(0, 6, 1.2, 0), (20, -7, -1, 0, 41, 70), (3, 9, 0, 0, 71, 100), (9, -9, 0, 0)])
    crowds, recorded = watch(scene, people), watch(scene, "replay")
    assert (np.isnan(crowds) == np.isnan(recorded)).all()
    assert np.nanmax(np.linalg.norm(np.diff(crowds[..., :2], axis=0), axis=2)) < 0.16
    assert np.linalg.norm(crowds[-1, 0, :2] - crowds[0, 0, :2]) > 8  # nor do they come to a halt


def test_learned_people_heed_the_robot():
    def path(y):
        return watch(episode(people=[(8, y, -1.2, 0)]), "learned", 40)[:, 0, :2] - [0, y]

    assert np.abs(path(9) - path(19)).max() < 1e-3 < 0.05 < np.abs(path(9) - path(0.8)).max()


def test_the_simulator_feeds_the_network_what_training_did():
    scene = episode(people=[(0, 9, 1.0, 0.3), (1, 10, 0.8, 0.3)], speed=1.0, frames=100)
    features = examples_of(Source(scene), 1000, 0).features
    # Half a metre ahead and one to the left, as at 2.5 s; the simulator starts there.
    crowd = Simulator(Source(scene), 1, Settings(starts="evaluation", evaluation_start_s=2.5, people="learned"))
    crowd.reset()
    layers, heading = load_predictor(), np.array([1.0, 0.3]) / np.hypot(1.0, 0.3)
    hidden = features
    for index, layer in enumerate(layers):
        hidden = (hidden.clip(0) if index else hidden) @ layer[:-1] + layer[-1]
    velocities = (hidden[:, :2] + features[:, :1] * [1, 0]) @ [heading, heading[::-1] * [-1, 1]]
    assert features.shape[1] == FEATURES
    assert np.linalg.norm(velocities - crowd.world.crowds[0, 0, 2:], axis=1).min() < 1e-4


def test_training_learns_a_bend_that_constant_velocity_misses():
    def bends(*turns):
        return Source([episode(f"bend-{turn}", turn=turn) for turn in turns])

    predictor = train_predictor(bends(*np.linspace(-0.8, 0.8, 24)), moments=4000, steps=300)
    scores = score_predictor(predictor, examples_of(bends(-0.55, 0.45), 300, 0))
    assert scores["constant_velocity_fde_m"] == pytest.approx(1.2 * 0.5 * 1.2 * (1.2 + 0.4) / 2, rel=0.05)
    assert scores["learned_fde_m"] < scores["constant_velocity_fde_m"] / 2


@pytest.mark.slow
def test_the_shipped_predictor_is_no_worse_than_constant_velocity_on_a_scene_that_it_never_saw(test_data, tmp_path):
    from footfall.cli import main

    assert (
        main(["import", "crowds", str(test_data / "crowds/biwi_eth.txt"), "--fps", "15", "--out", str(tmp_path)]) == 0
    )
    scores = score_predictor(load_predictor(), examples_of(Source(tmp_path), 10_000, 0))
    assert scores["learned_ade_m"] < scores["constant_velocity_ade_m"]
    assert scores["learned_fde_m"] < scores["constant_velocity_fde_m"]
