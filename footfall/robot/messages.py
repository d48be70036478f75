"""What a robot tells its Navigator.

Times are seconds on one clock. The world is the frame of the odometry. The robot's own frame has its origin on the
ground under the middle of the footprint, which it turns about, with x ahead, y to the left and z up.

A message of the wrong shape raises ValueError. One whose numbers are unsound has a `flaw`, which stops the robot.
"""

import math
from dataclasses import dataclass, field
from typing import ClassVar

import numpy as np

from footfall.schemas.arrays import MAX_MAGNITUDE
from footfall.schemas.ground_map import Grid
from footfall.state.poses import turn_about_z

FARTHEST_M = 1e7  # UTM coordinates fit
MOST_LOST_BEAMS, MOST_LOST_PIXELS = 0.25, 0.95


@dataclass(frozen=True)
class Odometry:
    time_s: float
    x: float
    y: float
    yaw: float
    v: float
    omega: float
    sensor: ClassVar[str] = "odometry"

    def flaw(self) -> str | None:
        sound = _within([self.x, self.y, self.yaw], FARTHEST_M) and _within([self.v, self.omega], MAX_MAGNITUDE)
        return None if sound else "holds a value that is NaN, infinite or absurdly large"


@dataclass(frozen=True, eq=False)
class Scan:
    """One sweep of a level 2-D LiDAR.

    angles: (N,) of the beams, anticlockwise about the sensor's z from its x.
    ranges: (N,) metres. Inf, or `range_max_m` and more, is a beam that met nothing. NaN, or 0 and less, is a lost one.
    robot_from_sensor: (4, 4). The sensor may be upside down.
    """

    time_s: float
    angles: np.ndarray
    ranges: np.ndarray
    range_max_m: float = math.inf
    robot_from_sensor: np.ndarray = field(default_factory=lambda: np.eye(4))
    sensor: ClassVar[str] = "scan"

    def __post_init__(self) -> None:
        beams = len(_own_array(self, "angles", (None,)))
        _own_array(self, "ranges", (beams,))
        _own_array(self, "robot_from_sensor", (4, 4))

    def flaw(self) -> str | None:
        if not (_within(self.angles, MAX_MAGNITUDE) and self.range_max_m > 0):
            return "has angles or a greatest range that make no sense"
        lost = np.count_nonzero(~(self.ranges > 0))
        if lost > MOST_LOST_BEAMS * len(self.ranges) or len(self.ranges) < 2:
            return f"has no range in {lost} of its {len(self.ranges)} beams"
        return _mounting_flaw(self.robot_from_sensor)


@dataclass(frozen=True, eq=False)
class RgbdFrame:
    """One frame of a depth camera, without distortion.

    depth_m: (H, W) along the optical axis. NaN, inf or 0 where there is none.
    intrinsics: (3, 3), for the depth image.
    robot_from_sensor: (4, 4), from optical axes: x right, y down, z forward. `camera_mounting` makes one.
    rgb: (H, W, 3) uint8, registered to the depth. Only camera models need it.
    """

    time_s: float
    depth_m: np.ndarray
    intrinsics: np.ndarray
    robot_from_sensor: np.ndarray
    rgb: np.ndarray | None = None
    sensor: ClassVar[str] = "rgbd"

    def __post_init__(self) -> None:
        size = _own_array(self, "depth_m", (None, None), np.float32).shape
        _own_array(self, "intrinsics", (3, 3))
        _own_array(self, "robot_from_sensor", (4, 4))
        if self.rgb is not None:
            _own_array(self, "rgb", (*size, 3), np.uint8)

    def flaw(self) -> str | None:
        if not (_within(self.intrinsics, MAX_MAGNITUDE) and (self.intrinsics.diagonal() > 0).all()):
            return "has intrinsics that make no sense"
        sample = self.depth_m[::8, ::8]
        if np.count_nonzero((sample > 0) & (sample < math.inf)) <= (1 - MOST_LOST_PIXELS) * sample.size:
            return "has almost no depth"
        return _mounting_flaw(self.robot_from_sensor)


@dataclass(frozen=True, eq=False)
class OwnMap:
    """The robot's own map of the world, of any size, in cells of 0.1 m. Do not change the grid afterwards."""

    time_s: float
    grid: Grid
    sensor: ClassVar[str] = "map"

    def __post_init__(self) -> None:
        if not isinstance(self.grid, Grid) or np.ndim(self.grid.values) != 2:
            raise ValueError("OwnMap.grid must be a footfall.schemas.Grid with (X, Y) values")

    def flaw(self) -> str | None:
        least, most = (end.reduce(self.grid.values, axis=None, initial=np.nan) for end in (np.fmin, np.fmax))
        return None if 0 <= least <= most <= 1 else "must hold values from 0 to 1, and not only NaN"


@dataclass(frozen=True, eq=False)
class OwnTracks:
    """The people that the robot's own tracker reports, as (P, 4) x, y, vx, vy in the world. P may be 0."""

    time_s: float
    people: np.ndarray
    sensor: ClassVar[str] = "tracks"

    def __post_init__(self) -> None:
        if not np.size(self.people):
            object.__setattr__(self, "people", np.empty((0, 4)))
        _own_array(self, "people", (None, 4))

    def flaw(self) -> str | None:
        return None if _within(self.people, FARTHEST_M) else "holds a value that is NaN, infinite or absurdly large"


Message = Odometry | Scan | RgbdFrame | OwnMap | OwnTracks


def mounting(x: float = 0.0, y: float = 0.0, z: float = 0.0, yaw: float = 0.0) -> np.ndarray:
    """`robot_from_sensor` for a level sensor whose x is ahead."""
    matrix = np.eye(4)
    matrix[:3, :3], matrix[:3, 3] = turn_about_z(yaw), (x, y, z)
    return matrix


def camera_mounting(x: float, y: float, z: float, yaw: float = 0.0, down_rad: float = 0.0) -> np.ndarray:
    """`robot_from_sensor` for a camera that looks below the horizon by an angle."""
    cos, sin = math.cos(down_rad), math.sin(down_rad)
    return mounting(x, y, z, yaw) @ [[0, -sin, cos, 0], [-1, 0, 0, 0], [0, -cos, -sin, 0], [0, 0, 0, 1]]


def _mounting_flaw(matrix: np.ndarray) -> str | None:
    rigid = _within(matrix, 100) and _within(matrix[:3, :3] @ matrix[:3, :3].T - np.eye(3), 0.01)
    return None if rigid else "has a mounting that is not a rotation and a shift"


def _within(values: np.ndarray | list[float], most: float) -> bool:
    return bool((np.abs(values) <= most).all())


def _own_array(message: object, name: str, shape: tuple[int | None, ...], dtype: type = np.float64) -> np.ndarray:
    """Replaces a field by a copy, since a driver may reuse its buffer while perception still reads it."""
    array: np.ndarray = np.array(getattr(message, name), dtype, order="C")
    if array.ndim != len(shape) or any(want not in (None, got) for want, got in zip(shape, array.shape, strict=True)):
        wanted = str(shape).replace("None", "N")
        raise ValueError(f"{type(message).__name__}.{name} must have shape {wanted}, not {array.shape}")
    object.__setattr__(message, name, array)
    return array
