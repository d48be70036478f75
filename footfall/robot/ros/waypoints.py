"""A way, as the few waypoints that lead along it."""

import math
from collections.abc import Iterable, Sequence

import numpy as np

SPACING_M = 4.0  # a policy that is led by the nose cannot go round anybody
SHORTCUT_M = 1.0  # the most that heading straight for a waypoint may save
GRAIN_M = 0.05  # so that a robot that stands adds no points


def thinned(points: Iterable[Sequence[float]]) -> np.ndarray:
    """For a way that starts at the robot: one every few metres, one wherever it turns sharply or back, and its end."""
    kept: list[Sequence[float]] = []
    leg: list[Sequence[float]] = []  # from the last waypoint on
    point = None
    for point in points:
        if not leg or math.dist(point, leg[-1]) >= GRAIN_M:
            leg.append(point)
            detours_m = [math.dist(leg[0], each) + math.dist(each, point) for each in leg]
            if max(detours_m) > detours_m[0] + SHORTCUT_M:
                leg = leg[detours_m.index(max(detours_m)) :]
                kept.append(leg[0])
        if math.dist(point, leg[0]) >= SPACING_M:
            leg = [point]
            kept.append(point)
    return np.reshape([] if point is None else [*kept, point], (-1, 2))
