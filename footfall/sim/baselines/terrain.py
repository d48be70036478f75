"""What the planners read from the paper's local map: the distance to obstacles, and the cost of the way to the goal."""

import math
from typing import NamedTuple

import cv2
import numpy as np

from footfall.schemas.ground_map import CELL_M, WALKABLE
from footfall.state.compiled import compiled, rule
from footfall.state.footprint import BLOCKED

COARSE = 2  # map cells to a side of a cell of the cost to go
COARSE_M = COARSE * CELL_M
SPECK = 4  # fewer blocked cells than this in a window of 5 by 5 cannot stop a robot
SWEEPS = 4
WALL_COST, TIGHT_COST, COMFORT_M = 40.0, 2.0, 0.45
STANDING_COST, STANDING_MPS, BERTH_M = 10.0, 0.3, 0.4


class Terrain(NamedTuple):
    """Square float32 grids, centred on the robot and indexed [ahead, left]."""

    clearance_m: np.ndarray  # from each cell's centre to the nearest blocked one's
    to_go_m: np.ndarray  # the shortest way, on which metres close to obstacles count for more


def terrain_of(local_map: np.ndarray, people: np.ndarray, goal: np.ndarray, width_m: float) -> Terrain:
    """The way also leads round those of the (P, 4) people who stand."""
    blocked = (local_map < BLOCKED * WALKABLE).view(np.uint8)
    solid = blocked & (cv2.boxFilter(blocked, -1, (5, 5), normalize=False) >= SPECK)
    clearance_m = cv2.distanceTransform(1 - solid, cv2.DIST_L2, 3).clip(max=len(local_map)) * CELL_M
    room_m = cv2.dilate(clearance_m, np.ones((COARSE, COARSE)), anchor=(0, 0))[::COARSE, ::COARSE] - width_m / 2
    cost = 1 + TIGHT_COST * (1 - room_m / COMFORT_M).clip(0) ** 2 + np.float32(WALL_COST) * (room_m < 0)
    crowded = np.zeros_like(cost)
    for x, y in people[np.hypot(people[:, 2], people[:, 3]) < STANDING_MPS, :2] / COARSE_M + (len(cost) - 1) / 2:
        cv2.circle(crowded, (round(y), round(x)), round((width_m / 2 + BERTH_M) / COARSE_M), (STANDING_COST,), -1)
    to_go_m = np.empty_like(cost)
    compiled(_spread)(cost + crowded, float(goal[0]), float(goal[1]), to_go_m)
    return Terrain(clearance_m, to_go_m)


@rule
def _spread(cost: np.ndarray, goal_x: float, goal_y: float, to_go_m: np.ndarray) -> None:
    """From the goal, and from the rim as if all beyond it were free, by sweeps in alternate directions."""
    size = len(cost)
    for row in range(size):
        for column in range(size):
            x, y = (row - (size - 1) / 2) * COARSE_M, (column - (size - 1) / 2) * COARSE_M
            direct_m = math.sqrt((x - goal_x) ** 2 + (y - goal_y) ** 2)
            known = direct_m < 2 * COARSE_M or min(row, column) == 0 or max(row, column) == size - 1
            to_go_m[row, column] = direct_m if known else 1e6
    side, diagonal, knight = np.float32(COARSE_M), np.float32(2**0.5 * COARSE_M), np.float32(5**0.5 * COARSE_M)
    for sweep in range(SWEEPS):
        way = 1 if sweep % 2 else -1
        for turn in range(1, size - 1):
            row = turn if way > 0 else size - 1 - turn
            here, before, costs = to_go_m[row], to_go_m[row - way], cost[row]
            earlier, costs_before = to_go_m[min(max(row - 2 * way, 0), size - 1)], cost[row - way]
            for index in range(size - 2):
                left, middle, right = np.uint64(index), np.uint64(index + 1), np.uint64(index + 2)
                straight = before[middle] + side * costs[middle]
                slanted = min(before[left], before[right]) + diagonal * costs[middle]
                # Without the long move, every way between straight ahead and the diagonal would seem equally short.
                long = min(earlier[left], earlier[right]) + knight * max(costs[middle], costs_before[middle])
                here[middle] = min(here[middle], straight, slanted, long)
            for column in range(1, size - 1):
                here[column] = min(here[column], here[column - 1] + side * costs[column])
            for column in range(size - 2, 0, -1):
                here[column] = min(here[column], here[column + 1] + side * costs[column])


@rule
def value_at(grid: np.ndarray, cell_m: float, x_m: float, y_m: float) -> float:
    """Bilinear, and constant beyond the rim."""
    last = len(grid) - 1
    x, y = min(max(x_m / cell_m + last / 2, 0.0), last - 1e-6), min(max(y_m / cell_m + last / 2, 0.0), last - 1e-6)
    row, column = int(x), int(y)
    near = grid[row, column] + (y - column) * (grid[row, column + 1] - grid[row, column])
    far = grid[row + 1, column] + (y - column) * (grid[row + 1, column + 1] - grid[row + 1, column])
    return near + (x - row) * (far - near)
