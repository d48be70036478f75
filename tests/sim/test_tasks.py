"""Starts, goals and the draws of each rollout."""

import numpy as np
import pytest

from footfall.sim.settings import Settings
from footfall.sim.source import Source
from footfall.sim.tasks.sequence import TaskSequence

from .made_up import episode, random_episode
from .plain_rules import PlainRollout


def tasks_of(scene, count=2000, **settings):
    return TaskSequence(Source(scene), Settings(replays=count, **settings), seed=0).take(count)


def ends(tasks):
    return np.c_[tasks["x"], tasks["y"]], np.c_[tasks["goal_x"], tasks["goal_y"]]


@pytest.mark.parametrize("seed", range(6))
def test_evaluation_does_not_move_the_walkers_start_or_goal(seed):
    scene = episode(speed=0.4 + 0.2 * seed, turn=0.05)
    [task] = tasks_of(scene, 1, starts="evaluation")
    later = scene.walker.xy[20:]
    away = np.linalg.norm(later - later[0], axis=1)
    goal = later[(away >= 15).argmax() if away.max() >= 15 else away.argmax()]
    assert (task["first_frame"], task["steps"], task["yaw"]) == (20, 179, scene.walker.yaw[20])
    assert (task["x"], task["y"], task["goal_x"], task["goal_y"]) == (*later[0], *goal)


def test_training_starts_fill_the_half_disc_and_leave_time_to_arrive():
    tasks = tasks_of(episode(speed=1.21))
    start, goal = ends(tasks)
    walker = np.c_[0.121 * tasks["first_frame"], np.zeros(len(tasks))]
    for offset in (start - walker, goal - walker - [0.121 * 124, 0]):
        radius = np.linalg.norm(offset, axis=1)
        assert radius.max() <= 2 and (radius < 1).mean() == pytest.approx(0.25, abs=0.03)
    assert (start - walker).min(0) == pytest.approx([0, -2], abs=0.1)
    assert (goal - walker)[:, 0].min() < 13.2
    assert set(tasks["first_frame"]) == set(range(61))  # 199 - 60 steps at 1.3 m/s are 1.2 times 15 m


def test_without_jitter_a_start_does_not_leave_the_walkers_path():
    start, goal = ends(tasks_of(episode(), start_jitter_m=0, goal_jitter_m=0))
    assert not start[:, 1].any() and not goal[:, 1].any()


@pytest.mark.parametrize("seed", range(4))
def test_no_training_task_starts_in_contact_or_ends_on_blocked_ground(seed):
    scene = random_episode(seed, people=60)
    for task in tasks_of(scene, 60):
        plain = PlainRollout(scene, task, Settings())
        assert not plain.hits_person() and not plain.hits_map()


def test_goals_are_not_drawn_in_a_wall_nor_behind_one_if_they_must_be_in_sight():
    scene = episode(boxes=[(0, -50, 300, 6, 12, 0)])
    for y in (end[:, 1] for end in ends(tasks_of(scene))):
        assert not ((y > 0.55) & (y < 1.25)).any() and y.max() > 1.5
    assert np.array(ends(tasks_of(scene, jitter_in_sight=True)))[..., 1].max() < 0.55


def test_draws_cover_their_bounds():
    tasks = tasks_of(episode(), max_speed_mps=(0.4, 1.3), delay_steps=(1, 3), width_m=0.4)
    assert np.quantile(tasks["max_speed_mps"], [0, 0.5, 1]) == pytest.approx([0.4, 0.85, 1.3], abs=0.03)
    assert np.bincount(tasks["delay_steps"].astype(int)) / len(tasks) == pytest.approx([0, *[1 / 3] * 3], abs=0.04)
    assert set(tasks["width_m"]) == {0.4}
    times_s = 1 / tasks_of(episode(), max_acceleration_mps2=(1, 20))["max_acceleration_mps2"]
    assert np.quantile(times_s, [0, 0.5, 1]) == pytest.approx([0.05, 0.525, 1], abs=0.03)


@pytest.mark.parametrize(("door_cells", "reachable"), [(0, False), (3, False), (9, True)])
def test_a_far_goal_is_not_put_where_the_robot_cannot_get(door_cells, reachable):
    """Somebody walks in a walled yard 15 m away, and somebody else in the open 9 m away."""
    yard = [(0, 140, 220, -30, 30, 0), (0, 144, 216, -26, 26, 255), (0, 140, 144, 0, door_cells, 255)]
    scene = episode(people=[(16, 0, 0.1, 0), (0, 9, 0.05, 0)], boxes=yard, speed=0.3)
    start, goal = ends(tasks_of(scene, 300, goals="far"))
    assert (goal[:, 0] > 14).any() == reachable
    assert np.linalg.norm(goal - start, axis=1).min() > (13 if reachable else 5)


def test_far_goals_leave_a_long_walk_alone():
    assert (tasks_of(episode(), 50, goals="far") == tasks_of(episode(), 50)).all()


def test_an_episode_without_a_task_is_named_with_its_cause():
    scenes = {
        "recording_too_short": {"frames": 21},
        "no_goal_far_enough": {"speed": 0.2},
        "goal_blocked": {"boxes": [(150, 160, 190, -10, 10, 0)]},
        "start_blocked": {"boxes": [(20, 10, 40, -10, 10, 0)]},
        "start_touches_person": {"people": [(2.4, 0.49, 0, 0)]},
        "fine": {"people": [(2.4, 0.51, 0, 0)], "boxes": [(21, 10, 40, -10, 10, 0)]},
    }
    source = Source([episode(name, **scene) for name, scene in scenes.items()])
    sequence = TaskSequence(source, Settings(starts="evaluation"), 0, once=True)
    assert sequence.take(10)["clip"].tolist() == [5]
    assert sequence.left_out == dict(enumerate(list(scenes)[:5]))


def test_easy_rollouts_take_the_easy_end_of_every_pair_together():
    pairs = {"max_speed_mps": (0.4, 1.3), "position_noise_m": (0, 0.2), "start_turn_rad": (0, 1)}
    tasks = tasks_of(episode(), easy_share=0.3, **pairs)
    easy = tasks["max_speed_mps"] == 1.3
    assert easy.mean() == pytest.approx(0.3, abs=0.03)
    assert (easy == (tasks["position_noise_m"] == 0)).all() and (easy == (tasks["yaw"] == 0)).all()
    assert (tasks["yaw"].min(), tasks["yaw"].max()) == pytest.approx((-1, 1), abs=0.15)
