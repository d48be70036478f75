"""Episodes are judged here by the paper's rules, written out plainly, and not by the simulator."""

import numpy as np
import pytest
from scipy import ndimage

from footfall.sim.scenes.layouts import LAYOUTS
from footfall.sim.scenes.mix import Mix
from footfall.sim.scenes.scene import draw_scene
from footfall.sim.scenes.suites import fingerprint

FOOTPRINT = np.array([complex(x, y) for x in np.linspace(-0.3, 0.3, 7) for y in np.linspace(-0.2, 0.2, 5)])


@pytest.fixture(scope="module")
def scenes():
    return [draw_scene(7, index, Mix()) for index in range(80)]


@pytest.fixture(scope="module")
def episodes(scenes):
    return [scene.episode("scene") for scene in scenes]


def points(xy):
    return xy[..., 0] + 1j * xy[..., 1]


def touches_person(episode, frame, place, yaw):
    seen = (points(episode.people.xy[episode.people.frame == frame]) - place) * np.exp(-1j * yaw)
    return (np.hypot((abs(seen.real) - 0.35).clip(0), (abs(seen.imag) - 0.25).clip(0)) <= 0.25).any()


def blocked_share(grid, place, yaw):
    under = place + FOOTPRINT * np.exp(1j * yaw)
    return (grid.walkability(np.c_[under.real, under.imag]) < 0.1).mean()


def goal_frame(episode):
    trail = points(episode.walker.xy)
    return 20 + np.flatnonzero(abs(trail[20:] - trail[20]) >= 15)[0]


def test_a_robot_that_copies_the_walker_reaches_a_full_goal_within_its_limits(episodes):
    for episode in episodes:
        trail, yaw = points(episode.walker.xy), np.unwrap(episode.walker.yaw)
        place, heading = trail[20], yaw[20]
        for frame in range(21, goal_frame(episode) + 1):
            turn = yaw[frame] - heading
            arc_m = abs(trail[frame] - trail[frame - 1]) / np.sinc(turn / 2 / np.pi)
            assert arc_m <= 0.13 + 1e-5
            assert abs(turn) <= 0.2
            if abs(turn) > 1e-9:
                place += arc_m / turn * -1j * (np.exp(1j * (heading + turn)) - np.exp(1j * heading))
            else:
                place += arc_m * np.exp(1j * heading)
            heading += turn
            assert not touches_person(episode, frame, place, heading)
        assert abs(place - trail[frame]) < 0.001


def test_no_flaw_of_the_map_ever_blocks_the_walkers_way(episodes):
    for episode in episodes:
        cell = (episode.map.cell[episode.map.value < 0.1 * 255] + 0.5) * 0.1
        gaps = abs(points(cell)[:, None] - points(episode.walker.xy)[::2])
        assert gaps.min(initial=9) > np.hypot(0.35, 0.25) + 0.075


def test_driving_straight_fails_often_on_walls_and_on_people(episodes):
    def outcome(episode):
        trail = points(episode.walker.xy)
        way, grid = trail[goal_frame(episode)] - trail[20], episode.map.grid(199)
        for step in range(int(abs(way) / 0.13)):
            pose = trail[20] + way / abs(way) * 0.13 * step, np.angle(way)
            if touches_person(episode, 20 + step, *pose):
                return "person"
            if blocked_share(grid, *pose) > 0.2:
                return "wall"
        return "success"

    outcomes = [outcome(episode) for episode in episodes]
    assert outcomes.count("success") <= 0.6 * len(episodes)
    assert min(outcomes.count("person"), outcomes.count("wall")) >= 0.1 * len(episodes)


def test_a_jittered_goal_does_not_land_behind_a_corridors_wall():
    for index in range(12):
        episode = draw_scene(3, index, Mix(layouts=("corridor",), crowds=("none",), map_noise=0)).episode("scene")
        grid = episode.map.grid(199)
        fits = ndimage.minimum_filter(np.pad(~(grid.values < 0.1), 30, constant_values=True), 5)
        cell = np.floor(episode.walker.xy[goal_frame(episode)] / 0.1).astype(int) - grid.origin_cell + 30
        away_m = np.hypot(*(np.indices(fits.shape) - cell[:, None, None])) * 0.1
        regions = ndimage.label(fits & (away_m < 4))[0]
        assert set(regions[fits & (away_m <= 2)]) == {regions[tuple(cell)]}


def test_the_map_learns_only_what_lies_ahead_of_the_camera(episodes):
    for episode in episodes:
        walker, ground = episode.walker, episode.map
        seen = (points(ground.cell + 0.5) * 0.1 - points(walker.xy)[ground.frame]) * np.exp(
            -1j * walker.yaw[ground.frame]
        )
        assert abs(np.angle(seen)).max() < np.radians(55)
        assert 1 < abs(seen).min() < abs(seen).max() <= 10
        assert ground.frame[0] < 20 < 180 < ground.frame[-1]


def test_a_map_without_noise_agrees_with_the_floor_plan_and_a_noisy_one_does_not(scenes):
    def wrong_share(scene):
        cell, first = scene.map.cell, scene.walk.place[0, 0]
        node = (first + points(cell + 0.5) * 0.1 * np.exp(1j * scene.walk.yaw[0])) / 0.2
        room_m = ndimage.map_coordinates(scene.site.clearance_m, [node.real, node.imag], order=1, mode="nearest")
        return ((room_m > 0.2) & (scene.map.value < 128) | (room_m < -0.2) & (scene.map.value > 128)).mean()

    assert max(wrong_share(draw_scene(7, index, Mix(map_noise=0))) for index in range(20)) < 0.005
    assert np.median([wrong_share(scene) for scene in scenes if scene.map_noise > 0.5]) > 0.02


def test_people_neither_jump_nor_walk_through_walls_or_each_other(scenes, episodes):
    for scene, episode in zip(scenes, episodes, strict=True):
        node = scene.walk.place.ravel() / 0.2
        assert ndimage.map_coordinates(scene.site.clearance_m, [node.real, node.imag], order=1).min() >= 0.199
        people = episode.people
        rows = np.lexsort((people.frame, people.track_id))
        same = np.diff(people.track_id[rows]) == 0
        moved = np.diff(people.xy[rows], axis=0)[same] * 10
        np.testing.assert_allclose(moved, people.velocity[rows][1:][same], atol=0.02)
        assert np.linalg.norm(moved, axis=1).max(initial=0) < 4.1
        now = points(people.at(150).xy)
        assert abs(now[:, None] - now)[~np.eye(len(now), dtype=bool)].min(initial=9) > 0.34


def test_the_default_mix_lacks_no_kind_of_scene_or_person(scenes):
    assert {scene.layout for scene in scenes} == set(LAYOUTS)
    counts = [scene.walk.place.shape[1] - 1 for scene in scenes]
    assert min(counts) == 0
    assert max(counts) > 80
    travel_m = np.concatenate([abs(scene.walk.place[-1] - scene.walk.place[0])[1:] for scene in scenes])
    assert 0.05 < (travel_m < 0.5).mean() < 0.35

    to_leader_m = []
    for scene in scenes:
        follows = (scene.cast.leader != np.arange(len(scene.cast.leader))) & (scene.cast.speed_m_s > 0)
        to_leader_m += list(abs(scene.walk.place[-1] - scene.walk.place[-1, scene.cast.leader])[follows])
    assert len(to_leader_m) > 0.1 * sum(counts)
    assert np.median(to_leader_m) < 1.2


@pytest.mark.parametrize("layout", LAYOUTS)
def test_a_dense_crowd_neither_thins_nor_jams_in_200_seconds(layout):
    episode = draw_scene(1, 0, Mix(layouts=(layout,), crowds=("dense",), seconds=200)).episode("scene")
    assert episode.frames == 2000
    assert len(episode.people.at(1999)) == len(episode.people.at(0))
    speed, frame = np.linalg.norm(episode.people.velocity, axis=1), episode.people.frame
    assert speed[frame >= 1800].mean() > 0.7 * speed[frame < 200].mean()
    assert abs(np.diff(points(episode.walker.xy[1799:]))).sum() > 7.9


def test_an_episode_depends_on_its_seed_and_index_but_not_on_what_was_drawn_before(episodes):
    def drawn(seed, index):
        return fingerprint([draw_scene(seed, index, Mix()).episode("scene")])

    assert drawn(7, 41) == fingerprint(episodes[41:42])
    assert len({drawn(7, 41), drawn(8, 41), drawn(7, 42), drawn(8, 40), drawn(41, 7)}) == 5
