"""The robot's recent odometry, from which its pose at any nearby time follows."""

import math
from bisect import bisect
from collections import deque

from footfall.robot.messages import Odometry
from footfall.robot.settings import NavigatorSettings
from footfall.state.arcs import along_arc

KEPT = 2048  # two seconds of the fastest odometry
JUMP_M, JUMP_RAD = 0.5, 0.5  # from where the velocities lead

type Place = tuple[float, float, float]
"""x, y and yaw."""


class Trail:
    def __init__(self, settings: NavigatorSettings) -> None:
        self._messages: deque[Odometry] = deque(maxlen=KEPT)
        self._reach_s = settings.odometry_timeout_s  # for which one message's velocity is trusted
        self._max_speed_mps = settings.max_speed_mps

    @property
    def latest(self) -> Odometry | None:
        return self._messages[-1] if self._messages else None

    def jumps_to(self, odometry: Odometry) -> bool:
        """As when the odometry is reset, after which nothing that was mapped is where it seems to be."""
        if not (latest := self.latest) or (gap_s := odometry.time_s - latest.time_s) < 0:
            return False
        if gap_s > self._reach_s:
            speed_mps = max(self._max_speed_mps, abs(latest.v), abs(odometry.v))
            return math.hypot(odometry.x - latest.x, odometry.y - latest.y) > JUMP_M + speed_mps * gap_s
        x, y, yaw = _carried(latest, odometry.time_s)
        turn = math.remainder(odometry.yaw - yaw, math.tau)
        return math.hypot(odometry.x - x, odometry.y - y) > JUMP_M or abs(turn) > JUMP_RAD

    def add(self, odometry: Odometry) -> None:
        if self._messages and odometry.time_s < self._messages[-1].time_s:
            self.clear()
        self._messages.append(odometry)

    def clear(self) -> None:
        self._messages.clear()

    def at(self, time_s: float) -> Place | None:
        """From the nearest message, along its arc. None if no message is within reach."""
        after = bisect(self._messages, time_s, key=lambda each: each.time_s)
        around = [self._messages[index] for index in (after - 1, after) if 0 <= index < len(self._messages)]
        nearest = min(around, key=lambda each: abs(each.time_s - time_s), default=None)
        return _carried(nearest, time_s) if nearest and abs(nearest.time_s - time_s) <= self._reach_s else None


def _carried(odometry: Odometry, time_s: float) -> Place:
    return along_arc(odometry.x, odometry.y, odometry.yaw, odometry.v, odometry.omega, time_s - odometry.time_s)
