"""The cheapest way to the goal over the map, for a policy that sees only rays.

The map remembers what the robot has seen, so the way leads out of dead ends, and keeps to seen ground where it can. A
guided policy is shown its goal along the first straight stretch of that way.
"""

import math
from typing import NamedTuple

import numpy as np

from footfall.schemas.ground_map import CELL_M
from footfall.state.compiled import rule
from footfall.state.tiles import TILE, UNSEEN, Ground, cell_inside, is_blocked

SIDE, COARSE = 64, 3  # cells of the guide to a side, and cells of the map to one of those
STEP_M = COARSE * CELL_M
UNSEEN_COST, TIGHT_COST, WALL_COST, COMFORT_M = 2.5, 3.0, 60.0, 0.35  # of a metre, where one of open ground costs 1
LEAST_BLOCKED = 2  # of the map's cells in one: fewer are specks
SWEEPS, LOOK_AHEAD = 4, 18  # cells
SLACK, SLACK_M = 1.0, 0.3  # a straight line may cost this much of the grid's way, which is up to 8% too long itself
OFF_CENTRE_M, STALE_STEPS = 2.5, 10
FAR = 1e6


class Guide(NamedTuple):
    """For N robots."""

    cost: np.ndarray  # (N, SIDE, SIDE) float32, indexed [x, y]
    to_go: np.ndarray  # likewise
    origin: np.ndarray  # (N, 2) the world cell of the map at its first corner


def guide_for(robots: int) -> Guide:
    cost, to_go = np.zeros((2, robots, SIDE, SIDE), np.float32)
    return Guide(cost, to_go, np.zeros((robots, 2), np.int64))


@rule
def is_off_centre(guide: Guide, row: int, x: float, y: float) -> bool:
    middle = SIDE * STEP_M / 2
    return (
        math.hypot(x - guide.origin[row, 0] * CELL_M - middle, y - guide.origin[row, 1] * CELL_M - middle)
        > OFF_CENTRE_M
    )


@rule
def survey(
    guide: Guide, row: int, ground: Ground, x: float, y: float, goal: tuple[float, float], width_m: float
) -> None:
    """Work out the cost to go round a place, as if all beyond were unseen and open."""
    cost, to_go = guide.cost[row], guide.to_go[row]
    # On the same lattice every time, so that the way does not waver.
    first_x, first_y = COARSE * (int(x // STEP_M) - SIDE // 2), COARSE * (int(y // STEP_M) - SIDE // 2)
    guide.origin[row, 0], guide.origin[row, 1] = first_x, first_y
    for i in range(SIDE):
        for j in range(SIDE):
            unseen, blocked = _count(ground, first_x + COARSE * i, first_y + COARSE * j)
            cost[i, j] = 1 + (UNSEEN_COST - 1) * unseen / COARSE**2
            to_go[i, j] = 0 if blocked >= LEAST_BLOCKED else FAR
    _spread(to_go, cost, 2, False)  # for now, the distance to a wall

    goal_x, goal_y = _in_cells(guide, row, goal[0], goal[1])
    for i in range(SIDE):
        for j in range(SIDE):
            room_m = to_go[i, j] - width_m / 2
            tight = max(1 - room_m / COMFORT_M, 0.0)
            cost[i, j] += WALL_COST if room_m < 0 else TIGHT_COST * tight * tight
            away = math.sqrt((i - goal_x) ** 2 + (j - goal_y) ** 2)
            known = away < 1.5 or min(i, j) == 0 or max(i, j) == SIDE - 1
            to_go[i, j] = away * STEP_M * (1.0 if away < 1.5 else UNSEEN_COST) if known else FAR
    _spread(to_go, cost, SWEEPS, True)


@rule
def aim(guide: Guide, row: int, x: float, y: float, goal: tuple[float, float]) -> tuple[float, float]:
    """The goal itself if the way there is straight, and else a point as far off, along the way's first stretch."""
    cost, to_go = guide.cost[row], guide.to_go[row]
    here, there = _in_cells(guide, row, x, y), _in_cells(guide, row, goal[0], goal[1])
    i, j = _nearest(here[0]), _nearest(here[1])
    whole = to_go[i, j]
    if _straight(cost, here, there) <= SLACK * whole + SLACK_M:
        return goal
    best = there
    for step in range(LOOK_AHEAD):
        i, j = _downhill(to_go, i, j)
        if step < 2 or (
            step % 2 and _straight(cost, here, (float(i), float(j))) <= SLACK * (whole - to_go[i, j]) + SLACK_M
        ):
            best = float(i), float(j)
    stretch = math.hypot(best[0] - here[0], best[1] - here[1]) + 1e-9
    scale = max(math.hypot(goal[0] - x, goal[1] - y), stretch * STEP_M) / stretch
    return x + scale * (best[0] - here[0]), y + scale * (best[1] - here[1])


@rule
def _count(ground: Ground, first_x: int, first_y: int) -> tuple[int, int]:
    """How many of a coarse cell's are unseen, and how many blocked. The map's own rim is unseen."""
    x, y, unseen, blocked = first_x - ground.first_x, first_y - ground.first_y, 0, 0
    last_x, last_y = ground.tiles_x * TILE - 1, ground.tiles_y * TILE - 1
    if not (-COARSE < x < last_x and -COARSE < y < last_y):
        return COARSE**2, 0
    for i in range(COARSE):
        for j in range(COARSE):
            cell = cell_inside(ground, min(max(x + i, 0), last_x), min(max(y + j, 0), last_y))
            unseen, blocked = unseen + (cell == UNSEEN), blocked + is_blocked(cell)
    return unseen, blocked


@rule
def _spread(values: np.ndarray, cost: np.ndarray, sweeps: int, weighted: bool) -> None:
    """Lower each value to a neighbour's plus the step from there, by sweeps in alternate directions."""
    side, diagonal, one = np.float32(STEP_M), np.float32(2**0.5 * STEP_M), np.float32(1)
    for sweep in range(sweeps):
        way = 1 if sweep % 2 else -1
        for turn in range(1, SIDE - 1):
            line = turn if way > 0 else SIDE - 1 - turn
            here, before, costs = values[line], values[line - way], cost[line]
            for index in range(SIDE - 2):
                left, middle, right = np.uint64(index), np.uint64(index + 1), np.uint64(index + 2)
                each = costs[middle] if weighted else one
                slanted = min(before[left], before[right]) + diagonal * each
                here[middle] = min(here[middle], before[middle] + side * each, slanted)
            for column in range(1, SIDE - 1):
                here[column] = min(here[column], here[column - 1] + side * (costs[column] if weighted else one))
            for column in range(SIDE - 2, 0, -1):
                here[column] = min(here[column], here[column + 1] + side * (costs[column] if weighted else one))


@rule
def _straight(cost: np.ndarray, start: tuple[float, float], end: tuple[float, float]) -> float:
    length, total = math.hypot(end[0] - start[0], end[1] - start[1]), 0.0
    samples = int(length) + 1
    for sample in range(samples):
        share = (sample + 0.5) / samples
        x, y = start[0] + share * (end[0] - start[0]), start[1] + share * (end[1] - start[1])
        if not (0 < x < SIDE - 1 and 0 < y < SIDE - 1):
            total += (samples - sample) * UNSEEN_COST
            break
        total += cost[_nearest(x), _nearest(y)]
    return total * length * STEP_M / samples


@rule
def _downhill(to_go: np.ndarray, i: int, j: int) -> tuple[int, int]:
    best, steepest = (i, j), 0.0
    for x in range(max(i - 1, 0), min(i + 2, SIDE)):
        for y in range(max(j - 1, 0), min(j + 2, SIDE)):
            slope = (to_go[i, j] - to_go[x, y]) * (0.5**0.5 if x != i and y != j else 1.0)
            if slope > steepest:
                best, steepest = (x, y), slope
    return best


@rule
def _in_cells(guide: Guide, row: int, x: float, y: float) -> tuple[float, float]:
    """Whole numbers are the middles of the guide's cells."""
    return (x / CELL_M - guide.origin[row, 0]) / COARSE - 0.5, (y / CELL_M - guide.origin[row, 1]) / COARSE - 0.5


@rule
def _nearest(place: float) -> int:
    return min(max(int(place + 0.5), 0), SIDE - 1)
