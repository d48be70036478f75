"""The waypoints that are still to be reached."""

import math
from collections import deque

import numpy as np
from numpy.typing import ArrayLike

from footfall.errors import SetupError
from footfall.robot.command import Reason, Stop
from footfall.robot.messages import FARTHEST_M
from footfall.robot.settings import NavigatorSettings


class Route:
    """The last waypoint is the goal."""

    def __init__(self, waypoints: ArrayLike, settings: NavigatorSettings) -> None:
        points = np.array(waypoints, float)
        if points.size and (points.ndim != 2 or points.shape[1] != 2 or not (np.abs(points) <= FARTHEST_M).all()):
            raise SetupError(f"a goal or a waypoint must be two finite numbers, x and y, not {points.tolist()!s:.80}")
        self._left, self._settings = deque((x, y) for x, y in points.tolist()), settings
        self.end = (
            Reason(Stop.ARRIVED, "the goal is reached") if self._left else Reason(Stop.NO_GOAL, "there is no goal")
        )

    @property
    def heading_for(self) -> tuple[float, float] | None:
        return self._left[0] if self._left else None

    def pass_by(self, x: float, y: float) -> None:
        while self._left:
            radius_m = self._settings.waypoint_radius_m if len(self._left) > 1 else self._settings.goal_radius_m
            if math.dist(self._left[0], (x, y)) > radius_m:
                break
            self._left.popleft()
