"""What a robot touches: blocked ground, unseen ground and people.

It is a rectangle. `roundness` rounds its corners, and at 1 makes a square one a disc.
"""

import math
from typing import NamedTuple

import numpy as np

from footfall.schemas.ground_map import CELL_M, WALKABLE, GroundMap
from footfall.state.compiled import compiled, rule
from footfall.state.robot import LENGTH_M, WIDTH_M
from footfall.state.tiles import BLOCKED, UNSEEN, Ground, TiledMap, cell_at, is_blocked

BLOCKED_QUANTILE = 0.2  # of the cells under its footprint


class Pose(NamedTuple):
    """A place on the ground, with the cosine and sine of its yaw."""

    x: float
    y: float
    cos: float
    sin: float


@rule
def pose_of(x: float, y: float, yaw: float) -> Pose:
    return Pose(x, y, math.cos(yaw), math.sin(yaw))


@rule
def in_axes(pose: Pose, x: float, y: float) -> tuple[float, float]:
    """A world vector as (ahead, left)."""
    return pose.cos * x + pose.sin * y, pose.cos * y - pose.sin * x


@rule
def in_frame(pose: Pose, x: float, y: float) -> tuple[float, float]:
    """A world point as (ahead, left)."""
    return in_axes(pose, x - pose.x, y - pose.y)


@rule
def in_world(pose: Pose, ahead: float, left: float) -> tuple[float, float]:
    return pose.x + pose.cos * ahead - pose.sin * left, pose.y + pose.sin * ahead + pose.cos * left


@rule
def underfoot(
    ground: Ground, pose: Pose, length_m: float, width_m: float, roundness: float = 0.0
) -> tuple[bool, float]:
    """Whether the footprint collides with the map, and the share of it that is on unseen cells.

    It is sampled at the centres of a lattice of about one cell. The quantile is interpolated, as numpy's is. Only
    the two samples on either side of the threshold can decide it, so nothing is sorted.
    """
    rows, columns = max(int(length_m / CELL_M + 0.5), 1), max(int(width_m / CELL_M + 0.5), 1)
    pitch_ahead, pitch_left = length_m / rows, width_m / columns
    samples, blocked, unseen, highest_blocked, lowest_free = 0, 0, 0, 0, WALKABLE
    for row in range(rows):
        for column in range(columns):
            ahead, left = (row - (rows - 1) / 2) * pitch_ahead, (column - (columns - 1) / 2) * pitch_left
            if roundness > 0 and _gap(ahead, left, length_m, width_m, roundness) > 0:
                continue
            x, y = in_world(pose, ahead, left)
            cell = int(cell_at(ground, x, y))
            samples += 1
            unseen += cell == UNSEEN
            if is_blocked(cell):
                blocked, highest_blocked = blocked + 1, max(highest_blocked, cell)
            else:
                lowest_free = min(lowest_free, cell)
    rank = BLOCKED_QUANTILE * (samples - 1)
    collides = blocked > rank
    if blocked == int(rank) + 1:
        collides = highest_blocked + (rank - int(rank)) * (lowest_free - highest_blocked) < BLOCKED * WALKABLE
    return collides, unseen / samples


@rule
def gap_to(pose: Pose, length_m: float, width_m: float, x: float, y: float, roundness: float = 0.0) -> float:
    """From the footprint's edge to a point; 0 inside."""
    ahead, left = in_frame(pose, x, y)
    return _gap(ahead, left, length_m, width_m, roundness)


@rule
def _gap(ahead: float, left: float, length_m: float, width_m: float, roundness: float) -> float:
    corner_m = roundness * min(length_m, width_m) / 2
    out_ahead, out_left = abs(ahead) - length_m / 2 + corner_m, abs(left) - width_m / 2 + corner_m
    return max(math.sqrt(max(out_ahead, 0.0) ** 2 + max(out_left, 0.0) ** 2) - corner_m, 0.0)


@rule
def nearest_person(
    people: np.ndarray, pose: Pose, length_m: float, width_m: float, roundness: float = 0.0
) -> tuple[float, float]:
    """The least distance to any of (P, 4) people's centres: from the footprint's edge, and from its centre.

    Rows of NaN are nobody.
    """
    from_edge, squared = math.inf, math.inf
    for person in range(len(people)):
        x, y = people[person, 0], people[person, 1]
        if not math.isnan(x):
            from_edge = min(from_edge, gap_to(pose, length_m, width_m, x, y, roundness))
            squared = min(squared, (x - pose.x) ** 2 + (y - pose.y) ** 2)
    return from_edge, math.sqrt(squared)


def collides(log: GroundMap, frame: np.ndarray, xy: np.ndarray, yaw: np.ndarray) -> np.ndarray:
    """The static collision rule, for the default footprint at (N,) frames and poses."""
    tiled, judge = TiledMap.of(log), compiled(underfoot)
    poses = (pose_of(float(x), float(y), angle) for (x, y), angle in zip(xy, yaw, strict=True))
    return np.array([judge(tiled.at(at), pose, LENGTH_M, WIDTH_M)[0] for at, pose in zip(frame, poses, strict=True)])
