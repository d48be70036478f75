"""The Navigator's map and tracks, against the world that its sensors were shown."""

from dataclasses import replace
from itertools import permutations

import numpy as np
import pytest
from scipy.sparse.csgraph import connected_components
from scipy.spatial.distance import cdist

from footfall.perception import Found
from footfall.robot.messages import Scan, mounting
from footfall.robot.sensing.clusters import NOISE, dbscan
from footfall.robot.sensing.nearness import matches
from footfall.state.fusion import MapFusion

from .yard import ALL_ROUND, Yard, always, navigator_of


def both(yard):
    return [yard.scan(), yard.frame()]


class Boxes:
    """A detector that finds somebody in the middle of every image."""

    def detect(self, images):
        return [Found(np.array([[73.0, 30, 87, 76]]), np.array([0.95]), np.array([False]))]


@pytest.mark.parametrize("seed", range(10))
def test_dbscan_agrees_with_its_definition(seed):
    points = np.random.default_rng(seed).uniform(0, 4, (150, 2))
    near = cdist(points, points) <= 0.3
    core, labels = near.sum(1) >= 4, dbscan(points, 0.3, 4)
    parts = connected_components(near[core][:, core])[1]
    assert ((labels[core, None] == labels[core]) == (parts[:, None] == parts)).all()
    for point in np.flatnonzero(~core):
        assert labels[point] in (set(labels[near[point] & core]) or {NOISE})


@pytest.mark.parametrize("seed", range(10))
def test_matching_finds_the_best_of_all_pairings(seed):
    these, those = np.random.default_rng(seed).uniform(0, 1.5, (2, 5, 2))
    gain = (0.6 - cdist(these, those)).clip(0)
    best = max(gain[range(5), order].sum() for order in permutations(range(5)))
    assert sum(gain[pair] for pair in matches(list(these), those, 0.6)) == pytest.approx(best)


def test_a_rolling_patch_fuses_as_the_pipelines_fixed_one():
    random, cells = np.random.default_rng(0), np.argwhere(np.ones((8, 8)))
    fixed, rolling = (MapFusion(np.array([-first] * 2), np.array([side] * 2), 0.3) for first, side in ((9, 30), (0, 8)))
    for _ in range(30):
        rolling.move_to(random.integers(-2, 3, 2))
        scores = np.where(random.random(64) < 0.5, random.uniform(0, 255, 64), np.nan).astype(np.float32)
        rolling.fold_all(scores.reshape(8, 8))
        fixed.fold((cells + rolling.origin_cell)[scores >= 0], scores[scores >= 0])
    x, y = 2 - rolling.origin_cell  # of the cells that it never left
    assert rolling.values[x : x + 4, y : y + 4] == pytest.approx(fixed.values[11:15, 11:15], abs=1e-3)


@pytest.mark.parametrize("seed", range(4))
def test_a_post_is_mapped_where_it_stands_however_the_lidar_is_mounted(seed):
    random = np.random.default_rng(seed)
    pose, (x, y, yaw), flip = (
        random.uniform(-3, 3, 3) * [1e5, 1e5, 1],
        random.uniform(-0.2, 0.2, 3) * [1, 1, 15],
        seed % 2,
    )
    post = pose[:2] + np.array([2, 1])
    yard, navigator = Yard([(*post, 0, 0, 0.3)], pose=pose), navigator_of(always(0))
    origin = (mounting(*pose[:2], 0, pose[2]) @ [x, y, 0, 1])[:2]
    ranges = yard.ranges(pose[2] + yaw + (-1) ** flip * ALL_ROUND, origin)
    scan = Scan(0, ALL_ROUND, ranges, 30, mounting(x, y, 0.3, yaw) @ np.diag([1, (-1) ** flip, (-1) ** flip, 1]))
    seen = yard.drive(navigator, 1, lambda _: [scan])[0].seen
    assert np.linalg.norm(seen.returns - post, axis=1) == pytest.approx(0.3, abs=1e-6)
    along = (post - origin) / np.linalg.norm(post - origin)
    assert seen.grid.walkability(post + np.outer([-0.6, -0.15, 1], along)) == pytest.approx([1, 0, np.nan], nan_ok=True)


def test_the_map_rolls_along_and_keeps_its_size():
    yard = Yard([(x, 2, 0, 0, 0.3) for x in (3, 24, 33)], angles=ALL_ROUND[200:520])
    commands = yard.drive(navigator_of(always(3), max_speed_mps=3), 110)
    first, last = commands[0].seen.grid, commands[-1].seen.grid
    assert first.values.shape == last.values.shape and yard.pose[0] > 30
    assert last.walkability([(3, 1.85), (24, 1.85), (33, 1.85)]) == pytest.approx([np.nan, 0, 0], nan_ok=True, abs=0.1)


@pytest.mark.parametrize("seed", range(5))
def test_a_lidar_alone_tracks_whoever_walks_and_nothing_that_stands(seed):
    random = np.random.default_rng(seed)
    walkers = [(x, y, *random.uniform(0.5, 0.9, 2) * random.choice([-1, 1], 2), 0.25) for x, y in ((3, 3), (-2, -4))]
    yard = Yard([*walkers, (2, -1.5, 0, 0, 0.25), (-3, 1, 0, 0, 0.1)], wall_x=6)

    def noisy(yard):
        return [replace(yard.scan(), ranges=yard.scan().ranges + random.normal(0, 0.02, 720))]

    seen = [command.seen for command in yard.drive(navigator_of(always(0.5, 0.3)), 20, noisy)]
    assert all(set(each.track_ids) == set(seen[6].track_ids) for each in seen[6:]) and len(seen[6].people) == 2
    truth = np.array(walkers)[:, :4] @ (np.eye(4) + 1.9 * np.eye(4, k=-2))
    assert seen[-1].people[np.argsort(-seen[-1].people[:, 1])] == pytest.approx(truth, abs=0.08)
    assert not (seen[-1].grid.walkability(truth[:, :2]) < 0.5).any()


def test_somebody_who_brushes_along_a_wall_keeps_their_track_and_one_who_vanishes_loses_it():
    yard, navigator = Yard([(2, -1, 0.7, 0.7, 0.25)], wall_x=3), navigator_of(always(0))
    (number,) = yard.drive(navigator, 10)[-1].seen.track_ids
    yard.discs = [(2.7, -1, 0, 0.7, 0.25)]
    seen = yard.drive(navigator, 20)[-1].seen
    assert seen.track_ids.tolist() == [number] and seen.people[0] == pytest.approx([2.7, 1.03, 0, 0.7], abs=0.15)
    yard.discs = []
    assert [len(command.seen.people) for command in yard.drive(navigator, 9)] == [1] * 8 + [0]


def test_two_legs_are_one_person_who_is_left_to_the_map_after_standing_for_long():
    yard, navigator, seen = Yard(), navigator_of(always(0)), []
    for step in range(90):
        walked_m = 0.1 * min(step, 32)
        swing_m = 0.3 * np.sin(2 * np.pi * walked_m / 1.4)
        yard.discs = [(3 + 0.1 * side, walked_m - 2 + side * swing_m, 0, 0, 0.06) for side in (-1, 1)]
        seen.append(yard.drive(navigator, 1)[0].seen)
    assert len({tuple(each.track_ids) for each in seen[8:60]}) == 1 and len(seen[8].people) == 1
    assert seen[30].people[0] == pytest.approx([3.1, 1, 0, 1], abs=0.2)
    assert not len(seen[-1].people) and (seen[-1].grid.walkability(seen[-1].returns) < 0.1).all()


def test_a_track_is_born_when_camera_and_lidar_agree_and_then_needs_no_camera():
    settings = {"sensors": ("scan", "rgbd"), "moving_is_person": False}
    yard = Yard([(3, 0, 0, 0, 0.25), (0, 3, 1, 0, 0.25)])
    assert not len(replace(yard).drive(navigator_of(always(0), **settings), 8, both)[-1].seen.people)
    commands = yard.drive(navigator_of(always(0, 2), Boxes(), **settings), 16, both)
    assert abs(yard.pose[2]) > 2 and commands[-1].seen.people[0] == pytest.approx([3, 0, 0, 0], abs=0.05)
    assert len(commands[2].seen.people) == 1


def test_the_camera_maps_a_kerb_that_the_lidar_passes_over():
    def low(yard):
        return [Yard(time_s=yard.time_s).scan(), yard.frame(height_m=0.3)]

    yard = Yard(wall_x=2.52)
    commands = yard.drive(navigator_of(always(0.5), sensors=("scan", "rgbd")), 60, low)
    assert commands[0].seen.grid.walkability([(1.5, 0), (2.55, 0), (2.75, 0)]) == pytest.approx([1, 0, 0], abs=0.05)
    assert 1.9 < yard.pose[0] < 2.52 - 0.35


def test_a_scorer_rules_out_level_ground():
    class LeftOnly:
        def score(self, images):
            return [np.tile(np.repeat(np.uint8([255, 0]), 80), (120, 1))]

    navigator = navigator_of(always(0), scorer=LeftOnly(), sensors=("rgbd",))
    grid = Yard().drive(navigator, 1, lambda yard: [yard.frame()])[0].seen.grid
    assert grid.walkability([(1.25, 0.55), (1.25, -0.55), (-1, 0)]) == pytest.approx([1, 0, np.nan], nan_ok=True)
