"""Lifting a walkable mask onto the ground without depth.

Cells that show in the mask are free. Where the mask ends and something rises, a band behind that contact is blocked,
and so is the ground under landmarks at a robot's height. All else, such as the ground behind a wall, stays unseen.
"""

from dataclasses import dataclass

import cv2
import numpy as np
from scipy.spatial import KDTree

from footfall.pipeline.settings import Lifting
from footfall.pipeline.steps.detection import Detections
from footfall.pipeline.steps.ground.stage import Ground
from footfall.pipeline.steps.matching import correlate, detail
from footfall.pipeline.steps.results import Result
from footfall.pipeline.steps.walkability import Walkability
from footfall.pipeline.video.frames import Frames
from footfall.schemas import CELL_M
from footfall.schemas.ground_map import WALKABLE

BAND_M = 0.45  # a robot collides when a fifth of its footprint is blocked, so it drives through anything thinner
LOWEST_OBSTACLE_M = 0.2  # a gap in the mask that looks lower than this is a drain, a leaf or a stripe
LEAST_DEPTH_OF_VIEW_M = 4.0  # a camera that looks up sees no near ground, and must map farther out
BODY_HEIGHTS_M = (0.3, 1.4)
LANDMARK_MEMORY = 20  # frames
LANDMARK_RADIUS_M = 0.2
BASELINE_M = 0.8
PATCH_HALF_SIZE_PX = (7, 7)
FLATTER = 0.15  # by how much the ground must explain a patch better than an upright face does
FARTHEST_M = 400.0  # from the start; only a path that is nonsense gets there


@dataclass(frozen=True)
class Evidence(Result):
    """What single frames say about places on the ground, in order of frame."""

    frame: np.ndarray  # (M,)
    cell: np.ndarray  # (M, 2)
    score: np.ndarray  # (M,) uint8, 255 where walkable


def lift_masks(
    frames: Frames, people: Detections, ground: Ground, walkability: Walkability, settings: Lifting
) -> Evidence:
    raised_frame, raised = _raised_landmarks(ground)
    stands_clear = np.zeros(len(raised))
    rows = [(np.empty(0, np.int32), np.empty((0, 2), np.int16), np.empty(0, np.uint8))]
    for frame, score in zip(walkability.frame, walkability.score, strict=True):
        lower_edge = ground.on_ground(frame, np.array([ground.lens.centre[0], ground.lens.height - 1]))
        range_m = max(
            settings.map_range_m, np.linalg.norm((lower_edge - ground.centre[frame])[:2]) + LEAST_DEPTH_OF_VIEW_M
        )
        if range_m > 2 * settings.map_range_m or np.abs(ground.centre[frame]).max() > FARTHEST_M - range_m:
            continue
        view = _View(ground, frame, range_m)
        clear = people.clear(frame, frames.size, margin_px=5)
        walkable = score > WALKABLE / 2
        free, occupied = view.read(walkable & clear), view.read(~walkable & clear)

        contacts = _contacts(ground, frame, walkable, clear, range_m)
        contacts = contacts[~_lie_flat(frames, ground, frame, contacts)]
        touched = view.mark(ground.on_ground(frame, contacts)[:, :2])
        blocked = touched | _within(BAND_M, touched) & occupied
        # A pole is narrower than a robot needs, and the ground round it shows from the next step.
        blocked |= _within(1.5 * CELL_M, touched & (cv2.blur(free.astype(np.float32), (7, 7)) > 0.6))
        # A landmark over ground that mostly showed as walkable was on something that moved.
        stands_clear += view.holds(free & ~_within(2 * CELL_M, occupied), raised) * 1.0 - view.holds(occupied, raised)
        recent = (frame - LANDMARK_MEMORY < raised_frame) & (raised_frame <= frame) & (stands_clear < 0)
        blocked |= _within(LANDMARK_RADIUS_M, view.mark(raised[recent])) & ~free

        told = (free | blocked) & view.in_range
        rows.append(
            (
                np.full(told.sum(), frame, np.int32),
                view.cell[told],
                np.where(blocked[told], 0, WALKABLE).astype(np.uint8),
            )
        )
    return Evidence(*map(np.concatenate, zip(*rows, strict=True)))


class _View:
    """The square of cells round one camera, and where each shows in its picture."""

    def __init__(self, ground: Ground, frame: int, range_m: float) -> None:
        reach = int(range_m / CELL_M) + 1
        self.first = np.floor(ground.centre[frame, :2] / CELL_M).astype(int) - reach
        self.cell = (self.first + np.moveaxis(np.indices((2 * reach + 1,) * 2), 0, -1)).astype(np.int16)
        xy = (self.cell + 0.5) * CELL_M
        self.in_range = np.linalg.norm(xy - ground.centre[frame, :2], axis=-1) < range_m
        pixels = ground.pixels(frame, np.dstack([xy, np.zeros(xy.shape[:2])]))
        self._shown = ground.lens.shows(pixels)
        self._column, self._row = pixels[self._shown].round().astype(int).T

    def read(self, image: np.ndarray) -> np.ndarray:
        """The cells that show on true pixels."""
        cells = np.zeros_like(self._shown)
        cells[self._shown] = image[self._row, self._column]
        return cells

    def mark(self, xy: np.ndarray) -> np.ndarray:
        """The cells that hold these points."""
        cells = np.zeros(np.add(self._shown.shape, 2), bool)
        cells[self._index(xy)] = True
        return cells[1:-1, 1:-1]

    def holds(self, cells: np.ndarray, xy: np.ndarray) -> np.ndarray:
        """Which of these points are in those cells."""
        return np.pad(cells, 1)[self._index(xy)]

    def _index(self, xy: np.ndarray) -> tuple[np.ndarray, ...]:
        """Into the square with a margin of one cell, which takes all the points outside."""
        return tuple((np.floor(xy / CELL_M).astype(int) - self.first + 1).clip(0, len(self._shown) + 1).T)


def _within(distance_m: float, cells: np.ndarray) -> np.ndarray:
    return cv2.distanceTransform((~cells).astype(np.uint8), cv2.DIST_L2, cv2.DIST_MASK_PRECISE) <= distance_m / CELL_M


def _contacts(ground: Ground, frame: int, walkable: np.ndarray, clear: np.ndarray, range_m: float) -> np.ndarray:
    """(N, 2) pixels where, going up a column, walkable ground gives way to something tall that is not a person."""
    row, column = np.nonzero(walkable[1:] & ~walkable[:-1])
    pixels = np.column_stack([column, row + 0.5])
    places = ground.on_ground(frame, pixels)
    tops = ground.pixels(frame, places + np.array([0, 0, LOWEST_OBSTACLE_M]))
    top = np.nan_to_num(tops[:, 1]).clip(0, row).astype(int)
    spoilt = np.pad((walkable | ~clear).cumsum(0), ((1, 0), (0, 0)))
    unbroken = spoilt[row + 1, column] == spoilt[top, column]
    return pixels[unbroken & (np.linalg.norm((places - ground.centre[frame])[:, :2], axis=1) < range_m)]


def _lie_flat(frames: Frames, ground: Ground, frame: int, contacts: np.ndarray) -> np.ndarray:
    """Whether what is beyond each contact has moved like ground since a step ago: a shadow, or another paving."""
    earlier = int(np.searchsorted(ground.travelled, ground.travelled[frame] - BASELINE_M))
    if earlier == frame or not len(contacts):
        return np.zeros(len(contacts), bool)
    centre = ground.centre[frame]
    range_m = np.linalg.norm((ground.on_ground(frame, contacts) - centre)[:, :2], axis=1)[:, None, None]

    def surfaces(rays: np.ndarray) -> np.ndarray:
        flat = [-share * centre[2] / np.minimum(rays[..., 2:], -1e-3) for share in (0.95, 1.0, 1.05, 1.1)]
        upright = [share * range_m / np.linalg.norm(rays[..., :2], axis=-1, keepdims=True) for share in (0.8, 0.9, 1.0)]
        return centre + np.array(flat + upright) * rays

    images = detail(frames.grey[frame]), detail(frames.grey[earlier])
    above = contacts - [0, 2 * PATCH_HALF_SIZE_PX[1]]
    correlation = np.nan_to_num(correlate(ground, (frame, earlier), images, above, PATCH_HALF_SIZE_PX, surfaces))
    flatter = correlation[:4].max(0) - correlation[4:].max(0)
    # One patch is a poor witness, so each contact goes by its neighbours along the edge too.
    neighbours = np.abs(contacts[:, None] - contacts).max(-1) < 20
    return neighbours @ flatter / neighbours.sum(1) > FLATTER


def _raised_landmarks(ground: Ground) -> tuple[np.ndarray, np.ndarray]:
    """The frames and places of the landmarks that a robot would hit, bar lone ones, which may be mistakes."""
    points = ground.landmark_points
    raised = np.flatnonzero((BODY_HEIGHTS_M[0] < points[:, 2]) & (points[:, 2] < BODY_HEIGHTS_M[1]))
    frame, xy = ground.landmarks.frame[raised], points[raised, :2]
    nearby = KDTree(xy).query_ball_point(xy, 0.3)
    backed = np.array([(frame[others] <= own).sum() >= 3 for own, others in zip(frame, nearby, strict=True)], bool)
    return frame[backed], xy[backed]
