"""Every setting of the Navigator."""

import math
from dataclasses import dataclass
from typing import Annotated, Literal, Self

from footfall.config.settings import Config
from footfall.config.values import Usual, Within
from footfall.errors import SetupError
from footfall.schemas import CELL_M, FRAME_RATE_HZ
from footfall.state.robot import LENGTH_M, WIDTH_M, limits_of, nearest_robot

Sensor = Literal["scan", "rgbd", "map", "tracks"]
type Modest = Annotated[float, Within(0, 100, above=True)]


@dataclass(frozen=True)
class NavigatorSettings(Config):
    """The size, the limits and the delay are by default those of the robot that the policy was trained for."""

    sensors: tuple[Sensor, ...] = ("scan",)
    """What the robot sends besides odometry: LiDAR, RGB-D, its own map, its own tracks. It stops if any is missing."""

    length_m: Annotated[float, Within(0, 5, above=True)] = Usual(LENGTH_M)
    width_m: Annotated[float, Within(0, 5, above=True)] = Usual(WIDTH_M)
    roundness: Annotated[float, Within(0, 1)] = Usual(0.0)
    """Of its corners. With 1, a robot as long as it is wide is a disc."""
    height_m: Modest = 1.5
    """What the camera sees above this is in nobody's way."""
    max_speed_mps: Annotated[float, Within(0, 5, above=True)] = Usual(0.5)
    max_reverse_mps: Annotated[float, Within(0, 5, endless=True)] = Usual(math.inf)
    """A further limit on backing up."""
    max_turn_radps: Modest = Usual(2.0)
    max_acceleration_mps2: Modest = Usual(2.0)
    """For the smoother. The monitor counts on the robot braking this hard."""
    max_turn_acceleration_radps2: Modest = Usual(6.0)
    delay_s: Annotated[float, Within(0, 1)] = Usual(0.1)
    """Between a command and its effect."""

    goal_radius_m: Modest = 0.3
    waypoint_radius_m: Modest = 1.0

    monitor: bool = True
    """Slow down or stop a command that would touch something before the robot could brake."""
    monitor_margin_m: Annotated[float, Within(0, 1)] = 0.03
    wall_margin_m: Annotated[float, Within(0, 1)] = Usual(0.1)
    """By which obstacles grow on the policy's map, in whole cells. In training a footprint may overlap them."""

    range_m: Annotated[float, Within(0, 10, above=True)] = 10.0
    """Nothing farther off is mapped or tracked."""
    fusion_rate: Annotated[float, Within(0, 1, above=True)] = 0.3
    step_height_m: Modest = 0.1
    """Ground that the camera sees higher or lower than this is an obstacle."""
    moving_is_person: bool = True
    """A cluster of a person's size that moves becomes a track, even if no camera has seen a person there."""

    odometry_timeout_s: Modest = 0.3
    scan_timeout_s: Modest = 0.5
    rgbd_timeout_s: Modest = 1.5
    tracks_timeout_s: Modest = 0.5
    map_timeout_s: Annotated[float, Within(0, above=True, endless=True)] = 5.0
    """With inf, a map that is sent once holds for good."""
    background: bool = True
    """Perceive in threads. Without them `receive` does the work, and the same messages give the same commands."""

    def check(self) -> None:
        if set(self.sensors) <= {"tracks"}:
            raise SetupError("sensors must have scan, rgbd or map, or the robot would know of no obstacle")

    def for_policy(self, policy: object) -> Self:
        """What was not given follows the robot that the policy was trained for."""
        usual = self.flat() | {"delay_steps": self.delay_s * FRAME_RATE_HZ}
        trained = nearest_robot(limits_of(policy), usual)
        # No real robot is without delay, though one in training may be.
        trained["delay_s"] = max(trained.pop("delay_steps", 0) / FRAME_RATE_HZ, self.delay_s)
        unset = [name for name, value in usual.items() if isinstance(value, Usual)]
        settled = self.changed(**{name: float(trained.get(name, usual[name])) for name in unset})
        if "wall_margin_m" not in unset:
            return settled
        # A policy keeps its distance from walls as the widest robot that it knows would.
        excess_m = max(settled.width_m - limits_of(policy).get("width_m", (0, math.inf))[1], 0)
        return settled.changed(
            wall_margin_m=min(self.wall_margin_m + math.ceil(excess_m / 2 / CELL_M - 1e-6) * CELL_M, 1)
        )
