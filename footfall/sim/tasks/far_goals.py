"""Goals across the scene, for walks too short to give one: places where somebody walked and the robot can get to."""

import math
from typing import NamedTuple

import numpy as np

from footfall.schemas import CELL_M, Episode
from footfall.sim.core.chance import uniform
from footfall.state.compiled import rule
from footfall.state.footprint import BLOCKED

SPACING_M = 0.5
SPREAD_M = 2.0  # places this much further from the wanted distance than the best one can still be drawn


class Places(NamedTuple):
    """Two points have the same region, above 0, if the robot can drive from one to the other on the last map."""

    xy: np.ndarray  # (K, 2)
    regions: np.ndarray  # (X, Y) int32; whatever lies beyond it is joined to its rim
    first_x: int
    first_y: int


NOWHERE = Places(np.empty((0, 2)), np.zeros((1, 1), np.int32), 0, 0)


def places_of(episode: Episode, width_m: float) -> Places:
    from scipy import ndimage  # slow to import, and only far goals need it

    grid, clearance = episode.map.grid(episode.frames - 1), width_m / 2 / CELL_M + 0.5
    rim = math.ceil(clearance) + 1
    free = np.pad(~(grid.values < BLOCKED), rim, constant_values=True)
    passable = free if free.all() else ndimage.distance_transform_edt(free) >= clearance
    trodden = np.vstack([episode.walker.xy, episode.people.xy])
    _, kept = np.unique(np.floor(trodden / SPACING_M) @ [1, 1j], return_index=True)
    return Places(trodden[kept], ndimage.label(passable)[0], grid.origin_cell[0] - rim, grid.origin_cell[1] - rim)


@rule
def region_at(places: Places, x_m: float, y_m: float) -> int:
    x = min(max(math.floor(x_m / CELL_M) - places.first_x, 0), places.regions.shape[0] - 1)
    y = min(max(math.floor(y_m / CELL_M) - places.first_y, 0), places.regions.shape[1] - 1)
    return places.regions[x, y]


@rule
def far_goal(places: Places, x_m: float, y_m: float, shortest_m: float, wanted_m: float, key: int) -> int:
    """The index of a place that can be reached from a start, at about the wanted distance; -1 if there is none."""
    region, best, least = region_at(places, x_m, y_m), -1, math.inf
    for place in range(len(places.xy) if region else 0):
        x, y = places.xy[place, 0], places.xy[place, 1]
        distance_m = math.sqrt((x - x_m) ** 2 + (y - y_m) ** 2)
        miss_m = abs(distance_m - wanted_m)
        if distance_m >= shortest_m and miss_m < least and region_at(places, x, y) == region:
            miss_m += SPREAD_M * uniform(key, place)
            if miss_m < least:
                best, least = place, miss_m
    return best
