"""The baselines, on scenes whose answer is plain."""

import numpy as np
import pytest

from footfall.policy.loading import load_policy
from footfall.sim.baselines.orca import half_plane
from footfall.sim.baselines.terrain import COARSE_M, terrain_of, value_at
from footfall.sim.evaluation.rollouts import Evaluation
from footfall.sim.source import Source

from .made_up import episode

NOBODY = np.empty((0, 4))
SCENES = [
    episode("open"),
    episode("head-on", people=[(16, 0.1, -1.2, 0)]),
    episode("crossing", people=[(9, -8.5, 0, 1.2)]),
    episode("door", boxes=[(0, 90, 95, -60, 12, 0), (0, 90, 95, 24, 60, 0)]),
    episode("pocket", boxes=[(0, 110, 115, -15, 15, 0), (0, 90, 110, 12, 16, 0), (0, 90, 110, -16, -12, 0)]),
]


def results_of(name, scenes=SCENES, envs=64, **settings):
    policy, chosen = load_policy(name, **settings)
    return Evaluation(policy, chosen, envs=envs).run(Source(scenes))


@pytest.mark.parametrize("name", ["straight", "walker"])
def test_the_scenes_are_not_solved_by_going_straight(name):
    assert results_of(name)["outcome"].to_pylist() == ["success", *["person_collision"] * 2, *["static_collision"] * 2]


@pytest.mark.parametrize("name", ["orca", "mppi"])
def test_a_planner_avoids_people_and_walls_whoever_shares_its_batch(name):
    results = results_of(name)
    assert results["outcome"].to_pylist() == ["success"] * len(SCENES)
    assert results.equals(results_of(name, envs=2))


def test_the_walker_is_not_held_to_the_robots_limits():
    [row] = results_of("walker", [episode(speed=2.0, turn=0.1)]).to_pylist()
    assert row["outcome"] == "success" and row["path_m"] / row["time_s"] == pytest.approx(2.0)


def test_no_velocity_that_orca_allows_leads_to_contact():
    random, times, tight = np.random.default_rng(0), np.linspace(0, 2, 200)[:, None, None], []
    for _ in range(200):
        person, now, tried = random.uniform(-3, 3, 4), random.uniform(-1, 1, 2), random.uniform(-4, 4, (300, 2))
        if np.hypot(*person[:2]) > 0.6:
            *normal, least = half_plane(person, *now, 0.6, 2.0, 1.0)
            tried[0] = now + (least + 1e-9 - now @ normal) * np.array(normal)
            closest = np.linalg.norm(person[:2] + times * (person[2:] - tried), axis=2).min(0)
            assert closest[tried @ normal >= least].min() >= 0.6 - 1e-6
            tight.append(closest[0])
    assert max(tight) < 0.61  # nor does it forbid more than it must


def test_the_cost_to_go_does_not_pass_through_a_wall():
    local_map = np.full((200, 200), 255, np.uint8)
    open_m = value_at(terrain_of(local_map, NOBODY, np.array([6, 2]), 0.5).to_go_m, COARSE_M, 0, 0)
    local_map[128:132, 60:140] = 0
    around_m = value_at(terrain_of(local_map, NOBODY, np.array([6, 0]), 0.5).to_go_m, COARSE_M, 0, 0)
    assert open_m == pytest.approx(np.hypot(6, 2), rel=0.03)
    assert 2 * np.hypot(3, 4.25) < around_m < 2 * np.hypot(3, 4.25) + 2  # round its end, at a distance
