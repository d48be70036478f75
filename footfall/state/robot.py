"""The robot that a policy was trained for. Everything that runs the policy takes its robot from here."""

import math
from collections.abc import Mapping
from typing import Any

from footfall.schemas.episode import FRAME_RATE_HZ

LENGTH_M, WIDTH_M = 0.7, 0.5
ACCELERATIONS = {"max_acceleration_mps2": "max_speed_mps", "max_turn_acceleration_radps2": "max_turn_radps"}
ROBOT = (
    "length_m",
    "width_m",
    "max_speed_mps",
    "max_turn_radps",
    *ACCELERATIONS,
    "delay_steps",
    "roundness",
    "max_reverse_mps",
)

type Limits = dict[str, tuple[float, float]]
"""The least and the most of each of ROBOT that a policy was trained with. One that is absent had no limit."""


def limits_of(policy: object) -> Limits:
    return limits if isinstance(limits := getattr(policy, "limits", None), dict) else {}


def nearest_robot(limits: Limits, usual: Mapping[str, Any]) -> dict[str, float]:
    """Of the robots within the limits, the one most like the usual one."""
    robot = {name: min(max(usual[name], low), high) for name, (low, high) in limits.items() if name in ROBOT}
    for name, speed in ACCELERATIONS.items():
        # One that reverses any command within a step is as good as none.
        if usual[name] == math.inf and robot.get(name, 0) >= 2 * robot.get(speed, usual[speed]) * FRAME_RATE_HZ - 1e-9:
            del robot[name]
    return robot


def described(robot: Mapping[str, Any]) -> str:
    text = "{length_m} x {width_m} m, up to {max_speed_mps} m/s and {max_turn_radps} rad/s".format_map(robot)
    unusual = [name for name in ROBOT[4:] if robot.get(name) not in (None, math.inf if name.startswith("max_") else 0)]
    return text + "".join(f", {name} {robot[name]}" for name in unusual)
