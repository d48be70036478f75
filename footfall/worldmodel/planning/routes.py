"""Ways over a grid: round the places where a robot got no further, and the shortest one through a known map."""

from collections import deque
from typing import NamedTuple, Self

import numpy as np
from scipy.ndimage import distance_transform_edt

from footfall.schemas import CELL_M, GroundMap
from footfall.sim.scenes.fields import NO_ROUTE, NODE_M, Box, depth_inside, downhill, route_costs, sample
from footfall.state.compiled import compiled, rule
from footfall.state.footprint import BLOCKED

MARGIN_M = 6.0  # how far round its marks a way may lead
MARK_AHEAD_M, MARK_LENGTH_M, MARK_RADIUS_M, COMFORT_M = 0.6, 0.6, 0.1, 0.5
MARKS = 60  # older ones are forgotten, since people move on
PROGRESS_M = 0.3
AIM_M = 2.4


class Field(NamedTuple):
    origin: complex
    clearance_m: np.ndarray
    to_go: np.ndarray

    @classmethod
    def to(cls, goal: complex, origin: complex, clearance_m: np.ndarray, comfort_m: float) -> Self:
        nodes = origin + NODE_M * np.add.outer(np.arange(len(clearance_m)), 1j * np.arange(clearance_m.shape[1]))
        return cls(origin, clearance_m, route_costs(clearance_m, np.abs(nodes - goal) < NODE_M, comfort_m))

    def at(self, place: complex) -> float:
        return compiled(sample)(self.to_go, place - self.origin)[0]


class Detour:
    """Remembers where the way to a goal was barred, from the robot's poses alone. A mark is costly, but never final."""

    def __init__(self, patience: int) -> None:
        self._patience, self._marks = patience, deque[Box](maxlen=MARKS)
        self._goal = self._aim = complex(np.nan)
        self._field: Field | None = None
        self._least, self._waited = np.inf, 0

    def aim(self, place: complex, goal: complex, bumped: complex) -> complex:
        """The point to make for. bumped: the direction in which the last step was stopped, or 0."""
        if not self._patience:
            return goal
        if goal != self._goal:
            self._goal = goal
            self._replan(place)
        elif self._to_go(place) < self._least - PROGRESS_M and not bumped:
            self._least, self._waited = self._to_go(place), 0
        else:
            self._waited += 1
        if bumped or self._waited >= self._patience:
            barred = np.exp(1j * np.angle(bumped or self._aim - place))
            self._marks.append(Box(place + MARK_AHEAD_M * barred, MARK_LENGTH_M, 0, 1j * barred, MARK_RADIUS_M))
            self._replan(place)
        self._aim = goal
        if self._field and abs(goal - place) > MARK_AHEAD_M:
            origin, clearance_m, to_go = self._field
            self._aim = origin + compiled(_farthest_in_sight)(clearance_m, to_go, place - origin, goal - origin)
        return self._aim

    def _to_go(self, place: complex) -> float:
        return self._field.at(place) if self._field else abs(self._goal - place)

    def _replan(self, place: complex) -> None:
        if self._marks:
            points = np.array([place, self._goal, *(mark.centre for mark in self._marks)])
            origin = complex(points.real.min() - MARGIN_M, points.imag.min() - MARGIN_M)
            size_x, size_y = (int((np.ptp(axis) + 2 * MARGIN_M) / NODE_M) for axis in (points.real, points.imag))
            clearance_m = (-depth_inside(list(self._marks), origin, (size_x, size_y))).clip(0.01)
            self._field = Field.to(self._goal, origin, clearance_m, COMFORT_M)
        self._least, self._waited = self._to_go(place), 0


@rule
def _farthest_in_sight(clearance_m: np.ndarray, to_go: np.ndarray, place: complex, goal: complex) -> complex:
    """Of the best way's next few metres, the last point to which a straight line passes no nearer to a mark."""
    point, least_m = place, min(sample(clearance_m, place)[0], COMFORT_M)
    for stride in range(1, int(AIM_M / NODE_M) + 1):
        if abs(goal - point) < 2 * NODE_M:
            return goal
        following = point + NODE_M * downhill(to_go, point)
        least_m = min(least_m, sample(clearance_m, following)[0])
        for part in range(1, stride if stride > 4 else 0):
            if sample(clearance_m, place + (following - place) * (part / stride))[0] < least_m - 0.1:
                return point
        point = following
    return point


def shortest_way_m(log: GroundMap, start: complex, goal: complex) -> float:
    """For a robot's centre, with nobody in the way. The straight line, where the map shows no way."""
    if not len(log.frame):
        return abs(goal - start)
    grid, every = log.grid(0), round(NODE_M / CELL_M)
    corner = complex(*grid.origin_xy)
    ends = np.array([start, goal]) - corner
    cells = np.column_stack([ends.real, ends.imag]) / CELL_M
    rim = int(max(-cells.min(), (cells - grid.values.shape).max(), 0)) + 10  # unseen ground is free
    free = np.pad(~(grid.values < BLOCKED), rim, constant_values=True)
    room_m = distance_transform_edt(free)[::every, ::every] * CELL_M
    origin = corner + (0.5 - rim) * CELL_M * (1 + 1j)
    to_go = Field.to(goal, origin, np.where(room_m > CELL_M, 1.0, -1.0), 0.0).to_go
    x, y = (round(each / NODE_M) for each in ((start - origin).real, (start - origin).imag))
    return max(to_go[x, y] if to_go[x, y] < NO_ROUTE else 0.0, abs(goal - start))
