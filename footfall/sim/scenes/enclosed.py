"""Indoor scenes, whose map is the whole floor plan. A robot with a camera may go where no walker looked."""

from collections.abc import Callable
from itertools import pairwise

import numpy as np
from numpy.random import Generator
from scipy.ndimage import map_coordinates

from footfall.schemas import CELL_M, GroundMap
from footfall.sim.scenes.cast import WALKER
from footfall.sim.scenes.fields import NODE_M, Box
from footfall.sim.scenes.layouts import EXIT_M, LENGTH_M, Plan, clutter, corridor, furniture, hall
from footfall.sim.scenes.mix import Layout
from footfall.sim.scenes.walking import Walk

PARTITION_M = 0.4
WALL_M = 0.8  # how deep the outer walls are mapped


def rooms(rng: Generator) -> Plan:
    """Two rows of furnished rooms. Every partition has a door, or is left out."""
    width = rng.uniform(8, 13)
    plan = hall(rng, width)
    cuts_x = np.cumsum([0, *rng.uniform(7, 10.5, 3)]).tolist()
    cut_y = rng.uniform(-0.12, 0.12) * width
    for left, right in pairwise([*cuts_x, LENGTH_M]):
        _partition(rng, plan, complex(left, cut_y), complex(right, cut_y))
        for side_y in (-width / 2, width / 2):
            if left:
                _partition(rng, plan, complex(left, cut_y), complex(left, side_y))
            if rng.random() < 0.3:
                plan.exits.append(Box(complex(rng.uniform(left + 2, right - 2), side_y), 2, 2 * EXIT_M))
            for _ in range(rng.integers(3)):
                along_wall = complex(rng.uniform(left + 2, right - 2), side_y * rng.uniform(0.7, 0.95))
                plan.obstacles.append(furniture(rng, along_wall, 1))
    return plan


ENCLOSED: dict[Layout, Callable[[Generator], Plan]] = {"rooms": rooms, "passage": corridor, "lobby": clutter}


def survey_map(clearance_m: np.ndarray, walk: Walk) -> GroundMap:
    """The true map, known from the first frame, in the world of the walker's first pose."""
    start, along = walk.place[0, WALKER], np.exp(1j * walk.yaw[0])
    size = complex(*clearance_m.shape) * NODE_M
    corners = (np.array([0, size.real, 1j * size.imag, size]) - start) / along / CELL_M
    x, y = (np.arange(np.floor(axis.min()), axis.max()) for axis in (corners.real, corners.imag))
    nodes = (start + (x[:, None] + 0.5 + 1j * (y + 0.5)) * CELL_M * along) / NODE_M
    room_m = map_coordinates(clearance_m, [nodes.real, nodes.imag], order=1, mode="nearest").round(6)
    return GroundMap.from_grid(np.where(room_m > -WALL_M, room_m > 0, np.nan), (x[0] * CELL_M, y[0] * CELL_M))


def _partition(rng: Generator, plan: Plan, one: complex, other: complex) -> None:
    if rng.random() < 0.25:
        return
    length_m, door_m = abs(other - one), rng.uniform(1.6, 2.6)
    along, before_m = (other - one) / length_m, rng.uniform(0.2, length_m - door_m - 0.2)
    for from_m, to_m in ((0, before_m), (before_m + door_m, length_m)):
        plan.obstacles.append(Box(one + along * (from_m + to_m) / 2, to_m - from_m, PARTITION_M, along))
