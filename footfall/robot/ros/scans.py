"""LaserScan and PointCloud2 as scans."""

import math
from typing import Any

import numpy as np

from footfall.robot.messages import Scan, mounting
from footfall.robot.ros.frames import UnusableError, stamp_of
from footfall.robot.sensing.camera import TILT
from footfall.robot.settings import NavigatorSettings

BEARINGS = 720
COORDINATES = {7: "f4", 8: "f8"}  # by PointField's numbers


def scan_of_laser(laser: Any, robot_from_sensor: np.ndarray, blank_is_clear: bool) -> Scan:
    """As REP 117 has it, inf met nothing, -inf is too near to measure, and NaN or a range below the least is lost."""
    ranges = np.array(laser.ranges, float)
    too_near = ranges == -math.inf
    ranges[~(ranges >= laser.range_min) | (ranges == 0)] = math.inf if blank_is_clear else math.nan
    ranges[too_near] = laser.range_min
    angles = laser.angle_min + laser.angle_increment * np.arange(len(ranges))
    return Scan(stamp_of(laser), angles, ranges, laser.range_max, robot_from_sensor)


def scan_of_cloud(cloud: Any, robot_from_sensor: np.ndarray, settings: NavigatorSettings) -> Scan:
    """At each bearing, the nearest point between the ground and the robot's height.

    A bearing that has only other points is clear. One that has none is left out, so that its ground stays unseen.
    """
    points = _points(cloud) @ robot_from_sensor[:3, :3].T + robot_from_sensor[:3, 3]
    points = points[(np.abs(points[:, :2]) > [settings.length_m / 2, settings.width_m / 2]).any(1)]
    x, y = (points[:, :2] - robot_from_sensor[:2, 3]).T
    range_m, bearing = np.hypot(x, y), np.rint(np.arctan2(y, x) / math.tau * BEARINGS).astype(int) % BEARINGS
    solid = (points[:, 2] > settings.step_height_m + TILT * range_m) & (points[:, 2] < settings.height_m)
    ranges, looked = np.full(BEARINGS, math.inf), np.unique(bearing)
    np.minimum.at(ranges, bearing[solid], range_m[solid])
    level = mounting(*robot_from_sensor[:3, 3])
    return Scan(stamp_of(cloud), looked * math.tau / BEARINGS, ranges[looked], robot_from_sensor=level)


def _points(cloud: Any) -> np.ndarray:
    """(N, 3), without those that drivers write for no return: NaN, or the origin."""
    fields, order = {field.name: field for field in cloud.fields}, ">" if cloud.is_bigendian else "<"
    shape, strides = (cloud.height, cloud.width), (cloud.row_step, cloud.point_step)
    try:
        if cloud.height * cloud.width > len(cloud.data):
            raise ValueError("it has fewer points than it says")
        axes = [
            np.ndarray(shape, order + COORDINATES[fields[name].datatype], cloud.data, fields[name].offset, strides)
            for name in "xyz"
        ]
    except (KeyError, TypeError, ValueError) as error:
        raise UnusableError(f"the cloud does not hold x, y and z as floats for each point: {error}") from error
    points = np.stack(axes, 2, dtype=float).reshape(-1, 3)
    return points[np.isfinite(points).all(1) & points.any(1)]
