"""The ranges that ir-sim's LiDAR gives, from ir-sim's own shapes, in a small part of the time."""

import math

import numpy as np
import shapely

from footfall.state.compiled import compiled, rule
from footfall.state.footprint import Pose, in_frame, pose_of

BEAMS, RANGE_M = 720, 10.0
SPACING_RAD = math.tau / BEAMS
ANGLES = (np.arange(BEAMS) - (BEAMS - 1) / 2) * SPACING_RAD
DIRECTIONS = np.stack([np.cos(ANGLES), np.sin(ANGLES)], 1)


def ranges_to(shapes: list[shapely.Geometry], x: float, y: float, yaw: float) -> np.ndarray:
    """shapes: lines, and polygons without holes."""
    ranges = np.full(BEAMS, RANGE_M)
    compiled(_shorten)(*shapely.get_coordinates(shapes, return_index=True), pose_of(x, y, yaw), DIRECTIONS, ranges)
    return ranges


@rule
def _shorten(corners: np.ndarray, owner: np.ndarray, pose: Pose, directions: np.ndarray, ranges: np.ndarray) -> None:
    """Each edge is tried against only the beams between its ends."""
    x, y, bearing = 0.0, 0.0, 0.0
    for corner in range(len(corners)):
        from_x, from_y, from_bearing = x, y, bearing
        x, y = in_frame(pose, corners[corner, 0], corners[corner, 1])
        bearing = math.atan2(y, x) / SPACING_RAD + (BEAMS - 1) / 2
        if corner == 0 or owner[corner] != owner[corner - 1]:
            continue
        low, high = min(from_bearing, bearing), max(from_bearing, bearing)
        if high - low > BEAMS / 2:
            low, high = high, low + BEAMS
        for turn in range(math.ceil(low), math.floor(high) + 1):
            beam = turn % BEAMS
            range_m = (from_x * y - from_y * x) / (
                directions[beam, 0] * (y - from_y) - directions[beam, 1] * (x - from_x)
            )
            if 0 < range_m < ranges[beam]:
                ranges[beam] = range_m
