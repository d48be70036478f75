"""What must hold for any episodes and actions."""

from dataclasses import replace

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from footfall.schemas import GroundMap
from footfall.sim.settings import Settings
from footfall.sim.simulator import Simulator
from footfall.sim.source import Source
from footfall.state.arcs import along_arc

from .made_up import episode, random_episode

quickly = settings(max_examples=25, deadline=None, derandomize=True, database=None)
NOISY = {"position_noise_m": (0, 0.2), "velocity_noise_mps": 0.1, "dropout": (0, 0.3), "delay_steps": (0, 2)}


def rollouts(envs, threads, chosen, wanted):
    """The observations and rewards of the first tasks, by their keys. Each action follows from its observation."""
    simulator = Simulator(Source([random_episode(seed) for seed in range(9)]), envs, chosen, threads=threads)
    step, logs, finished, order = simulator.reset(7), {}, set(), []
    while len(order) < wanted or not finished.issuperset(order[:wanted]):
        seen = step.observation
        goal = seen["goal"] if isinstance(seen, dict) else seen[:, :2]
        order += simulator.tasks["key"][simulator.starting].tolist()
        for env in np.flatnonzero(np.isin(simulator.tasks["key"], order[:wanted])):
            parts = [part[env] for part in seen.values()] if isinstance(seen, dict) else [seen[env]]
            logs.setdefault(simulator.tasks["key"][env], []).append(
                [hash(p.tobytes()) for p in (*parts, step.reward[env])]
            )
        finished.update(simulator.tasks["key"][step.outcome > 0].tolist())
        step = simulator.step(np.c_[np.full(envs, 1.3), goal[:, 1].clip(-1, 1)])
    return logs


@pytest.mark.parametrize(
    ("form", "people", "many"), [("paper", "replay", 24), ("compact", "social-force", 400), ("compact", "learned", 400)]
)
def test_results_do_not_depend_on_batch_size_or_thread_count(form, people, many):
    chosen = Settings(observation=form, people=people, working_set=2, replays=2, **NOISY)
    alone = rollouts(1, 1, chosen, 12)
    assert len(alone) == 12
    assert rollouts(5, 1, chosen, 12) == alone
    assert rollouts(many, 3, chosen, 12) == alone


@quickly
@given(st.integers(0, 1000), st.integers(0, 25))
def test_no_later_frame_leaks_into_the_map(seed, steps):
    def last_map(scene):
        simulator = Simulator(Source(scene), 1, Settings(starts="evaluation", mark_unseen=True))
        step = simulator.reset()
        for _ in range(steps):
            step = simulator.step([[0, 0.7]])
        return step.observation

    log, now = random_episode(seed).map, 20 + steps
    kept = (np.abs(log.cell - [24, 0]).max(1) > 8) & (np.abs(log.cell - [174, 0]).max(1) > 8)
    whole, until_now = (
        last_map(replace(episode(frames=220), map=GroundMap(log.frame[rows], log.cell[rows], log.value[rows])))
        for rows in (kept, kept & (log.frame <= now))
    )
    assert (whole["map"] == until_now["map"]).all() and (whole["unseen"] == until_now["unseen"]).all()


@quickly
@given(st.floats(-10, 10), st.floats(-1.3, 1.3), st.floats(-2, 2))
def test_an_arc_can_be_split_and_undone(yaw, v, omega):
    whole = along_arc(1, 2, yaw, v, omega, 0.1)
    assert along_arc(*along_arc(1, 2, yaw, v, omega, 0.03), v, omega, 0.07) == pytest.approx(whole, abs=1e-12)
    assert along_arc(*whole, -v, -omega, 0.1) == pytest.approx((1, 2, yaw), abs=1e-12)


def test_noise_and_dropouts_have_the_asked_size_and_leave_the_world_alone():
    scene = episode(people=[(2.4, 3, 0, 0)])
    noise = {"position_noise_m": 0.2, "velocity_noise_mps": 0.05, "dropout": 0.25}
    simulator = Simulator(Source(scene), 32, Settings(starts="evaluation", **noise))
    simulator.reset()
    seen = [simulator.step(np.zeros((32, 2))).observation for _ in range(150)]
    people, shown = (np.array([each[name][:, 0] for each in seen]) for name in ("people", "people_mask"))
    errors = people[shown > 0] - [0, 3, 0, 0]
    assert shown.mean() == pytest.approx(0.75, abs=0.02)
    assert errors.mean(0) == pytest.approx(0, abs=0.012)
    assert errors.std(0) == pytest.approx([0.2, 0.2, 0.05, 0.05], rel=0.04)
    assert np.abs(np.corrcoef(errors.T) - np.eye(4)).max() < 0.05
    assert (simulator.world.crowds[:, 0] == np.float32([2.4, 3, 0, 0])).all()


def test_a_slow_robot_in_overtime_neither_runs_out_of_recording_nor_sees_people_jump():
    chosen = Settings(starts="evaluation", overtime=True, max_speed_mps=0.5)
    simulator = Simulator(Source(episode(people=[(0, 3, 0.4, 0)])), 1, chosen)
    step, people = simulator.reset(), []
    while not step.outcome[0]:
        step = simulator.step([[0, 0]])
        people.append(step.observation["people"][0, 0])
    people = np.array(people)
    assert len(people) == 180 * 1.3 / 0.5 and people[:, 2].min() < 0
    np.testing.assert_allclose(np.diff(people[:, 0]), people[1:, 2] / 10, atol=1e-5)
