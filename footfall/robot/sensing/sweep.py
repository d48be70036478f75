"""A scan, placed in the world."""

from dataclasses import dataclass
from typing import Self

import numpy as np

from footfall.robot.messages import Scan
from footfall.robot.sensing.trail import Place
from footfall.robot.settings import NavigatorSettings
from footfall.schemas.ground_map import CELL_M, WALKABLE
from footfall.state.compiled import compiled, rule
from footfall.state.poses import turn_about_z

BAND_M = 0.3  # behind a surface that counts as solid, as on the maps that policies train on
LEAST_CLEAR = 0.25  # of the beams
AHEAD_DEG, MOST_BLIND_DEG = 45, 15


@dataclass(frozen=True, eq=False)
class Sweep:
    """N beams, in the order of their bearings in the world. Lost beams, and those that met the robot, are left out."""

    time_s: float
    origin: np.ndarray  # (2,)
    yaw: float  # of the robot
    bearings: np.ndarray  # (N,) from -pi to pi
    ranges: np.ndarray  # (N,) to the return, or as far as the beam is trusted
    hit: np.ndarray  # (N,) bool
    ends: np.ndarray  # (N, 2)
    spacing_rad: float

    @classmethod
    def of(cls, scan: Scan, pose: Place, settings: NavigatorSettings) -> Self:
        shift, turn = scan.robot_from_sensor[:2, 3], turn_about_z(pose[2])[:2, :2]
        reach_m = min(scan.range_max_m, settings.range_m)
        beams = _directions(scan) * scan.ranges.clip(0, reach_m)
        kept = np.flatnonzero(_get_clear(scan, beams, settings))
        x, y = turn @ beams[:, kept]
        bearings = np.arctan2(y, x)
        order = bearings.argsort(kind="stable")
        x, y, origin = x[order], y[order], turn @ shift + pose[:2]
        hit, spacing_rad = scan.ranges[kept[order]] < reach_m, abs(scan.angles[1] - scan.angles[0])
        ends = np.stack([x, y], 1) + origin
        return cls(scan.time_s, origin, pose[2], bearings[order], np.hypot(x, y), hit, ends, spacing_rad)

    def scores(self, solid: np.ndarray, origin_cell: np.ndarray, shape: tuple[int, ...]) -> np.ndarray:
        """A patch of the map: walkable along each beam, blocked where a `solid` one ends, and NaN elsewhere."""
        scores, corner = np.full(shape, np.nan, np.float32), origin_cell * CELL_M
        compiled(_cast)(self.origin - corner, self.ends - corner, self.ranges, solid, scores)
        return scores


def blindness(scan: Scan, settings: NavigatorSettings) -> str | None:
    """The flaw of a scan whose beams are lost, or end on the robot, all round or in a stretch straight ahead."""
    directions = _directions(scan)
    clear = _get_clear(scan, directions * scan.ranges.clip(0, settings.range_m), settings)
    if clear.mean() < LEAST_CLEAR:
        return f"gets clear of the robot in only {clear.sum()} of its {len(clear)} beams: is the LiDAR covered?"
    bearings = np.degrees(np.arctan2(directions[1], directions[0]))
    ahead = np.abs(bearings) <= AHEAD_DEG
    if clear[ahead].all():
        return None
    blind_deg = np.diff(np.sort([bearings[ahead].min(), *bearings[ahead & clear], bearings[ahead].max()])).max()
    return f"is blind over {blind_deg:.0f} degrees ahead" if blind_deg > MOST_BLIND_DEG else None


def _directions(scan: Scan) -> np.ndarray:
    """(2, N), in the robot's axes."""
    return scan.robot_from_sensor[:2, :2] @ [np.cos(scan.angles), np.sin(scan.angles)]


def _get_clear(scan: Scan, beams: np.ndarray, settings: NavigatorSettings) -> np.ndarray:
    ahead, left = np.abs(beams + scan.robot_from_sensor[:2, 3:])
    return (scan.ranges > 0) & ((ahead > settings.length_m / 2) | (left > settings.width_m / 2))


@rule
def _cast(origin: np.ndarray, ends: np.ndarray, ranges: np.ndarray, solid: np.ndarray, scores: np.ndarray) -> None:
    """A return outweighs a beam that passes through its cell, which outweighs the band behind another return."""
    for beam in range(len(ends)):
        if solid[beam]:
            _paint(origin, ends[beam], ranges[beam], ranges[beam], ranges[beam] + BAND_M, 0, scores)
    for beam in range(len(ends)):
        _paint(origin, ends[beam], ranges[beam], 0.0, ranges[beam] - CELL_M / 2, WALKABLE, scores)
    for beam in range(len(ends)):
        if solid[beam]:
            _paint(origin, ends[beam], ranges[beam], ranges[beam], ranges[beam], 0, scores)


@rule
def _paint(
    origin: np.ndarray, end: np.ndarray, range_m: float, from_m: float, to_m: float, score: int, scores: np.ndarray
) -> None:
    cos, sin = (end[0] - origin[0]) / range_m, (end[1] - origin[1]) / range_m
    x, y = (origin[0] + from_m * cos) / CELL_M, (origin[1] + from_m * sin) / CELL_M
    for _ in range(int((to_m - from_m) / CELL_M + 1)):
        if 0 <= x < scores.shape[0] and 0 <= y < scores.shape[1]:
            scores[np.uint64(x), np.uint64(y)] = score
        x, y = x + cos, y + sin
