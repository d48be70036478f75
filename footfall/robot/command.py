"""What the Navigator answers: a velocity, why it is what it is, and what it was based on."""

from dataclasses import dataclass, field
from enum import StrEnum
from typing import NamedTuple

import numpy as np

from footfall.schemas.ground_map import Grid


class Stop(StrEnum):
    NO_GOAL = "no_goal"
    ARRIVED = "arrived"
    MISSING = "missing"
    STALE = "stale"
    INVALID = "invalid"
    OUT_OF_ORDER = "out_of_order"
    PERCEPTION_FAILED = "perception_failed"
    POLICY_FAILED = "policy_failed"
    OBSTACLE = "obstacle"
    UNSEEN_BEHIND = "unseen_behind"


class Reason(NamedTuple):
    stop: Stop
    why: str


@dataclass(frozen=True, eq=False)
class Seen:
    """The world at one step, in the frame of the odometry."""

    pose: tuple[float, float, float]  # x, y, yaw
    grid: Grid  # the rolling map, without the margin that the policy is shown
    people: np.ndarray  # (P, 4) x, y, vx, vy
    track_ids: np.ndarray  # (P,)
    returns: np.ndarray  # (N, 2) of the latest scan
    goal: tuple[float, float] | None  # the waypoint that it is heading for


@dataclass(frozen=True, eq=False)
class Command:
    """Send `v` and `omega` to the robot, whatever else it says."""

    v: float
    omega: float
    stop: Stop | None = None
    """Why the robot must stand. With it, `v` and `omega` are 0."""
    held_back: Stop | None = None
    """`OBSTACLE` or `UNSEEN_BEHIND`, if a guard has cut the command, in part or in full."""
    why: str = ""
    """Either of those, in words."""
    wanted: tuple[float, float] | None = None
    """The policy's own (v, omega), if it was asked."""
    seen: Seen | None = field(default=None, repr=False)
    """None until there is odometry."""
