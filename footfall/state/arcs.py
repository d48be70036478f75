"""Where a command (v, omega) takes a robot."""

import math

from footfall.state.compiled import rule


@rule
def along_arc(x: float, y: float, yaw: float, v: float, omega: float, time_s: float) -> tuple[float, float, float]:
    """The exact arc, by its chord: unlike the form with v / omega, this loses no digits as omega nears 0."""
    half = omega * time_s / 2
    chord = v * time_s * (math.sin(half) / half if half != 0 else 1.0)
    return x + chord * math.cos(yaw + half), y + chord * math.sin(yaw + half), yaw + 2 * half


@rule
def clipped(value: float, limit: float) -> float:
    return min(max(value, -limit), limit)
