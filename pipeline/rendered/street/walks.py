"""How the walker and the people move."""

import math
from collections.abc import Callable
from dataclasses import dataclass
from functools import partial

import numpy as np
from scipy.ndimage import gaussian_filter1d
from scipy.spatial.transform import Rotation

from footfall.pipeline.rendered.street.layout import ROAD_M, Layout

DURATION_S = 30.0  # Everyone keeps clear of everything for this long.
LANES_M = (1.2, 1.85)  # To either side of the walker's mean line.
FROM_WALKER_M, FROM_PERSON_M, FROM_OBSTACLE_M = 0.95, 0.62, 0.35  # Least distances from a person's centre.
SPACING_M = 0.1
FILE_WIDTH_M, FILE_LENGTH_M, LEAST_HEADWAY_M = 0.54, 16.0, 0.6
BODY_FROM_CAMERA = np.array([[0, 0, 1], [-1, 0, 0], [0, -1, 0]])


class Walker:
    """The hand-held camera. Its sway and every turn are zero at time 0, which fixes the world's frame."""

    def __init__(self, rng: np.random.Generator) -> None:
        self.height_m, self.speed_m_s = rng.uniform(1.38, 1.52), rng.uniform(1.17, 1.33)
        self._step_m = math.sqrt(0.39 * self.speed_m_s * rng.spawn(1)[0].lognormal(0, 0.1))  # as people differ
        self._pitch_rad = math.radians(rng.uniform(3, 6))
        self._bends_rad_m = rng.permutation([rng.uniform(0.1, 0.16), rng.uniform(0.24, 0.32)])
        # Three sines for each of yaw, pitch and roll: looking about, the arm's drift, and tremor.
        self._shake_hz = rng.uniform(0.7, 1.3, (3, 3)) * [0.09, 0.45, 1.6]
        self._shake_rad = rng.choice([-1, 1], (3, 3)) * np.radians(
            [[2.5, 0.6, 0.15], [0.8, 0.4, 0.15], [0.7, 0.4, 0.1]]
        )

    def line_y(self, x: float | np.ndarray) -> np.ndarray:
        return np.cos(np.multiply.outer(x, self._bends_rad_m)) @ [0.2, -0.2]

    def world_from_camera(self, time_s: float) -> np.ndarray:
        x = self.speed_m_s * (time_s + 0.12 * math.sin(0.5 * time_s))
        bends = self._bends_rad_m
        y, slope = self.line_y(x), (bends * np.sin(bends * x)) @ [-0.2, 0.2]
        steps_rad = 2 * math.pi * x / self._step_m
        turns = (self._shake_rad * np.sin(2 * math.pi * self._shake_hz * time_s)).sum(axis=1)
        pose = np.eye(4)
        body = Rotation.from_euler("ZYX", turns + np.array([math.atan(slope), self._pitch_rad, 0]))
        pose[:3, :3] = body.as_matrix() @ BODY_FROM_CAMERA
        pose[:3, 3] = x, y + 0.02 * math.sin(steps_rad / 2), self.height_m + 0.018 * math.sin(steps_rad)
        return pose


@dataclass(frozen=True)
class Walk:
    """A person's steady progress along a route."""

    route_xy: np.ndarray  # (N, 2)
    along_m: np.ndarray  # (N,), zero where the person is at time 0.
    speed_m_s: float

    @classmethod
    def through(cls, corners_xy: list[tuple[float, float]], at_s: float, speed_m_s: float) -> Walk:
        """A walk along a polyline, its corners rounded, that is at the second corner at `at_s`."""
        corners = np.array(corners_xy)
        corners_m = _lengths_m(corners)
        samples_m = np.arange(0, corners_m[-1], SPACING_M)
        route = gaussian_filter1d([np.interp(samples_m, corners_m, c) for c in corners.T], 0.5 / SPACING_M).T
        along_m = _lengths_m(route)
        return cls(route, along_m - np.interp(corners_m[1], samples_m, along_m) + speed_m_s * at_s, speed_m_s)

    def xy(self, time_s: float | np.ndarray, ahead_m: float = 0.0) -> np.ndarray:
        return np.stack([np.interp(self.speed_m_s * time_s + ahead_m, self.along_m, c) for c in self.route_xy.T], -1)

    def heading_rad(self, time_s: float) -> float:
        dx, dy = self.xy(time_s, SPACING_M) - self.xy(time_s, -SPACING_M)
        return math.atan2(dy, dx)


def _lengths_m(points: np.ndarray) -> np.ndarray:
    return np.append(0, np.cumsum(np.linalg.norm(np.diff(points, axis=0), axis=1)))


def crowd(rng: np.random.Generator, layout: Layout, walker: Walker) -> list[Walk]:
    """Draw each role's walk again and again until it keeps clear of the walker, the street and those before it."""
    inner, outer = LANES_M

    def straight(x: float, y: float, at_s: float, velocity_m_s: float) -> Walk:
        reach_m = math.copysign(2 * DURATION_S, velocity_m_s)
        return Walk.through([(x - reach_m, y), (x, y), (x + reach_m, y)], at_s, abs(velocity_m_s))

    def crossing() -> list[Walk]:
        x, far_y = layout.crossing_x, layout.kerb_y + ROAD_M + 1.4
        corners = [(x + 50, far_y), (x, far_y), (x, -outer), (x + 50, -outer)]
        speed_m_s, in_front_s = rng.uniform(1.2, 1.4), (x - rng.uniform(4.5, 7)) / walker.speed_m_s
        return [Walk.through(corners, in_front_s - far_y / speed_m_s, speed_m_s)]

    def standing() -> list[Walk]:
        x, y = rng.uniform(9, 24), layout.shops_y + 0.4
        return [Walk.through([(x + 3, y - 2), (x, y), (x - 3, y + 2)], 0, 0)]

    def pair() -> list[Walk]:
        meet_s, speed_m_s = rng.uniform(5, 15), rng.uniform(1.1, 1.3)
        return [straight(walker.speed_m_s * meet_s + rng.uniform(0, 0.3), y, meet_s, -speed_m_s) for y in LANES_M]

    def ahead(y: float, nearest_m: float) -> list[Walk]:
        return [straight(nearest_m + rng.uniform(0, 5), y, 0, rng.uniform(0.8, 1.5))]

    def oncoming(turn: int) -> list[Walk]:
        meet_s, y = 3 * turn + rng.uniform(2.5, 6), float(rng.choice([-inner, inner, outer]))
        return [straight(walker.speed_m_s * meet_s, y, meet_s, -rng.uniform(1.15, 1.5))]

    times_s = np.arange(0, DURATION_S + 0.01, 0.05)
    taken = [(np.array([walker.world_from_camera(t)[:2, 3] for t in times_s]), FROM_WALKER_M)]

    def is_clear(walk: Walk) -> bool:
        xy = walk.xy(times_s)
        return all(np.linalg.norm(xy - other, axis=1).min() > least_m for other, least_m in taken) and all(
            obstacle.distance_m(xy).min() > FROM_OBSTACLE_M for obstacle in layout.obstacles
        )

    walks: list[Walk] = []
    going = [partial(ahead, y, nearest_m) for y, nearest_m in ((-outer, 3), (0.2, 6), (-outer, 9))]
    coming = [partial(oncoming, turn) for turn in range(8)]
    roles: list[Callable[[], list[Walk]]] = [crossing, standing, pair, *going, *coming]
    for role in roles:
        for _ in range(200):
            if all(map(is_clear, group := role())):
                walks += group
                taken += [(walk.xy(times_s), FROM_PERSON_M) for walk in group]
                break
    return walks


def throng(rng: np.random.Generator, walker: Walker, gap_m: float) -> list[Walk]:
    """Seven files across the pavement, with `gap_m` of room on average between one person and the next.

    The walker's own file keeps pace, and so stands still in the picture as the horizon does. The outer files come
    the other way.
    """
    walks = []
    for file in range(-3, 4):
        drift_m_s = np.sign(file) * rng.uniform(0.08, 0.3)
        velocity_m_s = -rng.uniform(1.1, 1.4) if abs(file) == 3 else walker.speed_m_s + drift_m_s
        x = np.arange(-100, 160, SPACING_M)[:: int(np.sign(velocity_m_s))]
        route = np.column_stack([x, walker.line_y(x) + file * FILE_WIDTH_M])
        along_m = _lengths_m(route)
        overtaken_m = (walker.speed_m_s - velocity_m_s) * DURATION_S
        start_x = min(overtaken_m, 0) + 0.2
        while (start_x := start_x + LEAST_HEADWAY_M + rng.gamma(2, gap_m / 2)) < max(overtaken_m, 0) + FILE_LENGTH_M:
            walks.append(Walk(route, along_m - along_m[np.abs(x - start_x).argmin()], abs(velocity_m_s)))
    return walks
