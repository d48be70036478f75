"""Tracks that are not people in the street: second boxes on one person, reflections, and dummies behind glass."""

from collections.abc import Sequence

import numpy as np
from scipy.spatial import KDTree

from footfall.pipeline.steps.detection import Detections
from footfall.pipeline.steps.ground.stage import Ground
from footfall.pipeline.steps.map.fusion import Map
from footfall.schemas import CELL_M, GroundMap
from footfall.state.boxes import iou
from footfall.state.footprint import BLOCKED

SAME_PERSON_IOU = 0.45
MOSTLY = 0.7
WALL_HEIGHTS_M = (1.6, 4.0)  # landmarks so high are on a building, and not on a car, a hedge or a kerb
WALL_REACH_M = 1.2
AGAINST_WALL_M = 0.3
PLAIN_SCORE = 0.95  # a figure on a wall that the detector is less sure of is a shadow or a picture


def find_doubles(people: Detections, tracks: Sequence[np.ndarray]) -> np.ndarray:
    """Which tracks, each given as its detections, mostly lie on a box of a stronger track."""
    strength = np.zeros(len(people.frame))
    for rows in tracks:
        strength[rows] = people.score[rows].mean() + 1e-3 * len(rows)
    covered = np.zeros(len(people.frame), bool)
    for frame in people.looked:
        rows = np.flatnonzero(people.frame == frame)
        same = iou(people.box[rows], people.box[rows]) > SAME_PERSON_IOU
        covered[rows] = (same & (strength[rows] > strength[rows, None])).any(1)
    return np.array([covered[rows].mean() > MOSTLY for rows in tracks], bool)


def find_walled_off(
    people: Detections, xy: np.ndarray, tracks: Sequence[np.ndarray], ground: Ground, ground_map: Map
) -> np.ndarray:
    """Which tracks are mostly seen through the front of a building, or are shapes on it."""
    grid = GroundMap(ground_map.frame, ground_map.cell, ground_map.score).grid(len(ground.time_s) - 1)
    points = ground.landmark_points
    high = KDTree(points[(WALL_HEIGHTS_M[0] < points[:, 2]) & (points[:, 2] < WALL_HEIGHTS_M[1]), :2])
    blocked = (np.argwhere(grid.values < BLOCKED) + grid.origin_cell + 0.5) * CELL_M
    wall = KDTree(blocked[high.query_ball_point(blocked, WALL_REACH_M, return_length=True) >= 3])

    def walled_off(rows: np.ndarray) -> bool:
        # From the nearest place on the path, because a sight line along a wall grazes it.
        path = ground.centre[:, :2]
        start = path[np.linalg.norm(xy[rows, None] - path, axis=2).argmin(1)]
        line = np.linspace(start, xy[rows], 60)
        behind = (wall.query(line, distance_upper_bound=0.7 * CELL_M)[0] < np.inf).any(0)
        against = wall.query(xy[rows])[0] < AGAINST_WALL_M
        doubted = np.median(people.score[rows]) < PLAIN_SCORE
        return bool(behind.mean() > MOSTLY or (doubted and (behind | against).mean() > 0.5))

    return np.array([walled_off(rows) for rows in tracks], bool)
