"""Every setting of the Navigator."""

import math
from dataclasses import dataclass, fields
from numbers import Real
from typing import Literal, get_args

from ..state.footprint import LENGTH_M, WIDTH_M

Sensor = Literal["scan", "rgbd", "map", "tracks"]


@dataclass(frozen=True)
class NavigatorSettings:
    sensors: tuple[Sensor, ...] = ("scan",)
    """What the robot sends besides odometry: LiDAR, RGB-D, its own map, its own tracks. It stops if any is missing."""

    length_m: float = LENGTH_M
    width_m: float = WIDTH_M
    height_m: float = 1.5
    """What the camera sees above this is in nobody's way."""
    max_speed_mps: float = 0.5
    max_turn_radps: float = 2.0
    max_acceleration_mps2: float = 2.0
    """For the smoother. The monitor counts on the robot braking this hard."""
    max_turn_acceleration_radps2: float = 6.0
    delay_s: float = 0.1
    """Between a command and its effect."""

    goal_radius_m: float = 0.3
    waypoint_radius_m: float = 1.0

    monitor: bool = True
    """Slow down or stop a command that would touch something before the robot could brake."""
    monitor_margin_m: float = 0.03
    wall_margin_m: float = 0.1
    """By which obstacles grow on the policy's map, in whole cells. In training a footprint may overlap them."""

    range_m: float = 10.0
    """Nothing farther off is mapped or tracked."""
    fusion_rate: float = 0.3
    step_height_m: float = 0.1
    """Ground that the camera sees higher or lower than this is an obstacle."""
    moving_is_person: bool = True
    """A cluster of a person's size that moves becomes a track, even if no camera has seen a person there."""

    odometry_timeout_s: float = 0.3
    scan_timeout_s: float = 0.5
    rgbd_timeout_s: float = 1.5
    tracks_timeout_s: float = 0.5
    map_timeout_s: float = 5.0
    """With inf, a map that is sent once holds for good."""
    background: bool = True
    """Perceive in threads. Without them `receive` does the work, and the same messages give the same commands."""

    def __post_init__(self) -> None:
        if isinstance(self.sensors, str) or not set(self.sensors) <= set(get_args(Sensor)):
            raise ValueError(f"sensors must be a list out of {', '.join(get_args(Sensor))}, not {self.sensors!r}")
        if set(self.sensors) <= {"tracks"}:
            raise ValueError("sensors must have scan, rgbd or map, or the robot would know of no obstacle")
        for name in (each.name for each in fields(self) if each.type is float):
            value, most = getattr(self, name), _MOST.get(name, 100)
            if not isinstance(value, Real) or not 0 <= float(value) <= most or not (value or name in _MAY_BE_ZERO):
                least = "from 0" if name in _MAY_BE_ZERO else "above 0, up"
                raise ValueError(f"{name} must be a number {least} to {most}, not {value!r}")


_MAY_BE_ZERO = {"delay_s", "monitor_margin_m", "wall_margin_m"}
_MOST = {
    **{"map_timeout_s": math.inf, "fusion_rate": 1, "range_m": 10, "delay_s": 1},
    **{"length_m": 5, "width_m": 5, "max_speed_mps": 5, "monitor_margin_m": 1, "wall_margin_m": 1},
}
