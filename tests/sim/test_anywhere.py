"""Tasks anywhere on seen ground, and people who walk in and on."""

import numpy as np
import pandas as pd
import pytest

import footfall
from footfall.sim.people.onward import walking_on
from footfall.sim.settings import EVALUATION
from footfall.sim.simulator import Simulator
from footfall.sim.source import Source

from .made_up import episode, random_episode, write

STREET = (150, 0, 240, -15, 15, 255)  # seen only late
WALL = (150, 0, 240, 15, 20, 0)
ISLAND = (150, 0, 240, 20, 50, 255)
ANYWHERE = EVALUATION.changed(starts="anywhere", observation="compact")


def tasks_of(walk, count, seed=0):
    simulator = Simulator(Source(walk), count, ANYWHERE, once=count)
    return simulator, simulator.reset(seed), simulator.tasks[simulator.active]


def test_both_ends_are_on_seen_ground_and_on_one_side_of_a_wall_and_they_go_both_ways():
    _, _, tasks = tasks_of(episode(boxes=[STREET, WALL, ISLAND]), 60)

    start, goal = (np.column_stack([tasks[x], tasks[y]]) for x, y in (("x", "y"), ("goal_x", "goal_y")))
    assert len(tasks) == 60 and len(np.unique(start, axis=0)) > 50
    for ends in (start, goal):
        assert (abs(ends - [12, 1.75]) < [12, 3.25]).all() and (abs(ends[:, 1] - 1.75) > 0.65).all()
    assert ((start[:, 1] > 1.75) == (goal[:, 1] > 1.75)).all() and 0 < (start[:, 1] > 1.75).sum() < 60
    assert (abs(np.linalg.norm(goal - start, axis=1) - 12.375) <= 2.625).all()
    assert (goal[:, 0] > start[:, 0]).tolist() == [True, False] * 30


def test_against_the_walk_the_map_is_whole_and_people_go_backwards():
    simulator, step, tasks = tasks_of(episode(people=[(0, -1.2, 0.1, 0), (0, -9, 0.5, 0)], boxes=[STREET, WALL]), 2)

    assert step.observation[:, 11:59].min(1) == pytest.approx([6, 1.5 - tasks["y"][1]], abs=0.15)
    assert np.nanmax(abs(simulator.world.crowds[..., 2]), 1).tolist() == [0.5, 0.5]
    assert np.sign(np.nansum(simulator.world.crowds[..., 2], 1)).tolist() == [1, -1]


@pytest.mark.parametrize("seed", range(3))
def test_fewer_tasks_are_the_first_of_more_and_nobody_touches_a_robot_that_waits_a_second(seed):
    walk = episode(people=[(3 * at, at % 3 - 1, (-1) ** at, 0) for at in range(12)], boxes=[STREET])
    (simulator, _, many), (_, _, few) = tasks_of(walk, 40, seed), tasks_of(walk, 6, seed)

    assert few[["x", "goal_x", "first_frame"]].tolist() == many[:6][["x", "goal_x", "first_frame"]].tolist()
    assert not any(simulator.step(np.zeros((40, 2))).outcome.any() for _ in range(10))


def test_people_keep_their_pace_from_end_to_end_and_turn_from_a_wall():
    seen = episode(people=[(5, -1, 1, 0, 80, 100), (5, -1.5, 0.8, 0.2, 40, 60)], boxes=[WALL])

    people = walking_on(seen).people.to_pandas().sort_values("frame")

    straight, turning = (people[people.track_id == each] for each in (0, 1))
    assert straight.frame.tolist() == list(range(200)) and straight.observed.sum() == 20
    np.testing.assert_allclose(straight.x, 5 + straight.frame / 10, atol=1e-3)
    assert len(turning) == 200 and 0.8 < turning.y.max() < 1.5
    np.testing.assert_allclose(np.hypot(turning.x.diff(), turning.y.diff())[1:], np.hypot(0.08, 0.02), atol=1e-3)


def test_two_pieces_of_one_track_make_no_double():
    people = walking_on(episode(people=[(5, 0, 1, 0, 20, 60), (5, 0, 1, 0, 60, 90)])).people
    assert sorted(people.frame) == list(range(200))


@pytest.mark.parametrize("seed", range(4))
def test_walking_on_changes_nothing_that_was_seen(seed):
    seen = random_episode(seed, people=12)
    before, after = (each.people.to_pandas().drop(columns="box") for each in (seen, walking_on(seen)))
    assert len(after) > len(before)
    pd.testing.assert_frame_equal(after[after.observed], before)


def test_eval_counts_a_clip_once_and_names_one_with_no_ground(tmp_path):
    walks = [episode("a", boxes=[STREET]), episode("b", boxes=[STREET]), episode("c", boxes=[(0, 0, 20, 0, 20, 255)])]

    scores = footfall.evaluate("straight", write(tmp_path, walks), tasks=5)

    rows = scores.to_pandas()
    assert rows.groupby("clip_id").task.apply(list).to_dict() == {"a": [*range(5)], "b": [*range(5)], "c": [0]}
    assert (scores.to_json()["episodes"], scores.to_json()["left_out_causes"]) == (2, {"no_goal_far_enough": 1})


def test_contact_with_somebody_who_has_just_appeared_is_told_apart(tmp_path):
    walks = [episode("sudden", people=[(6.7, 0, 0, 0, 48, 200)]), episode("plain", people=[(6.7, 0, 0, 0)])]

    rows = footfall.evaluate("straight", write(tmp_path, walks)).to_pandas().set_index("clip_id")

    assert set(rows.outcome) == {"person_collision"} and rows.newcomer.to_dict() == {"plain": False, "sudden": True}
