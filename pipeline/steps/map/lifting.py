"""Lifting a walkable mask onto the ground without depth.

Cells that show in the mask are free, and so are those that others walk over. Where the mask ends and something rises, a
band behind that contact is blocked, and so is the ground under landmarks at a robot's height. All else, such as the
ground behind a wall, stays unseen.
"""

from dataclasses import dataclass, replace
from functools import partial
from typing import NamedTuple

import cv2
import numpy as np
from scipy.spatial import KDTree

from footfall.pipeline.settings import Lifting
from footfall.pipeline.steps.detection import BODY, Detections
from footfall.pipeline.steps.ground.link import Links
from footfall.pipeline.steps.ground.motion import find_unlike_ground
from footfall.pipeline.steps.ground.stage import Ground
from footfall.pipeline.steps.map.contacts import find_contacts
from footfall.pipeline.steps.map.trails import find_trails
from footfall.pipeline.steps.people.place import Sightings
from footfall.pipeline.steps.results import Result
from footfall.pipeline.steps.threads import in_parallel
from footfall.pipeline.steps.walkability import Walkability
from footfall.pipeline.video.frames import Frames
from footfall.schemas import CELL_M
from footfall.schemas.ground_map import WALKABLE

BAND_M = 0.45  # a robot collides when a fifth of its footprint is blocked, so it drives through anything thinner
LEAST_DEPTH_OF_VIEW_M = 4.0  # a camera that looks up sees no near ground, and must map farther out
BODY_HEIGHTS_M = (0.3, 1.4)
LANDMARK_MEMORY = 20  # frames
LANDMARK_RADIUS_M = 0.2
SAME_PLACE_M = 0.5  # a contact that is not plain must be seen twice
MOSTLY = 0.5
TRODDEN = 160  # walkable, and less surely than ground that showed
FARTHEST_M = 400.0  # from the start; only a path that is nonsense gets there


@dataclass(frozen=True)
class Evidence(Result):
    """What single frames say about places on the ground, in order of frame."""

    frame: np.ndarray  # (M,)
    cell: np.ndarray  # (M, 2)
    score: np.ndarray  # (M,) uint8, 255 where walkable


def lift_masks(
    frames: Frames,
    people: Detections,
    links: Links,
    sightings: Sightings,
    ground: Ground,
    walkability: Walkability,
    settings: Lifting,
) -> Evidence:
    raised_frame, raised = _raised_landmarks(ground)
    stands_clear, touched_before = np.zeros(len(raised)), np.empty((0, 2))
    rows = [(np.empty(0, np.int32), np.empty((0, 2), np.int16), np.empty(0, np.uint8))]
    read = partial(_read_mask, frames, people, ground, settings.map_range_m)
    looks = [look for look in in_parallel(read, walkability.frame, walkability.score) if look]
    for frame, view, _, free, occupied, contacts, plain in (look for look in looks if look.false_share <= MOSTLY):
        touched = view.mark(contacts[plain]) | view.mark(contacts) & _within(SAME_PLACE_M, view.mark(touched_before))
        touched_before = np.vstack([touched_before, contacts])
        blocked = touched | _within(BAND_M, touched) & occupied
        # A pole is narrower than a robot needs, and the ground round it shows from the next step.
        blocked |= _within(1.5 * CELL_M, touched & (cv2.blur(free.astype(np.float32), (7, 7)) > 0.6))
        # A landmark over ground that mostly showed as walkable was on something that moved.
        stands_clear += view.holds(free & ~_within(2 * CELL_M, occupied), raised) * 1.0 - view.holds(occupied, raised)
        recent = (frame - LANDMARK_MEMORY < raised_frame) & (raised_frame <= frame) & (stands_clear < 0)
        blocked |= _within(LANDMARK_RADIUS_M, view.mark(raised[recent])) & ~free

        told = (free | blocked) & view.in_range
        value = np.where(blocked[told], 0, WALKABLE).astype(np.uint8)
        rows.append((np.full(told.sum(), frame, np.int32), view.cell[told], value))
    seen = Evidence(*map(np.concatenate, zip(*rows, strict=True)))
    evidence = _with_trails(seen, *find_trails(people, links, sightings, ground, settings.map_range_m))
    shown_m2 = len(np.unique(seen.cell[seen.score > 0].view(np.int32))) * CELL_M**2
    measured = {
        "false_ground": np.mean([look.false_share for look in looks] or [0.0]),
        "ground_width_m": shown_m2 / max(ground.travelled[-1], 1),
    }
    return replace(evidence, measurements=measured)


class _Look(NamedTuple):
    """What one mask says, before it is weighed against the others."""

    frame: int
    view: _View
    false_share: float  # of the mask, which has not moved as ground does
    free: np.ndarray  # cells of the view
    occupied: np.ndarray
    contacts: np.ndarray  # (N, 2)
    plain: np.ndarray  # (N,)


def _read_mask(
    frames: Frames, people: Detections, ground: Ground, usual_range_m: float, frame: int, score: np.ndarray
) -> _Look | None:
    """None if it shows no ground that is near enough."""
    lower_edge = ground.on_ground(frame, np.array([ground.lens.centre[0], ground.lens.height - 1]))
    range_m = max(usual_range_m, np.linalg.norm((lower_edge - ground.centre[frame])[:2]) + LEAST_DEPTH_OF_VIEW_M)
    if range_m > 2 * usual_range_m or np.abs(ground.centre[frame]).max() > FARTHEST_M - range_m:
        return None
    view = _View(ground, frame, range_m)
    walkable = (score > WALKABLE / 2) & people.beside_things(frame, frames.size)
    sound = ~find_unlike_ground(frames, ground, frame, walkable)
    clear = people.clear(frame, frames.size, margin_px=5) & sound
    return _Look(
        frame,
        view,
        1 - sound[walkable].mean() if walkable.any() else 0.0,
        view.read(walkable & sound & people.beside(BODY, frame, frames.size)),
        view.read(~walkable & clear),
        *find_contacts(frames, ground, frame, walkable, clear, range_m),
    )


def _with_trails(seen: Evidence, frame: np.ndarray, cell: np.ndarray) -> Evidence:
    """A trail tells of a cell only if nothing has before, so it never wears an obstacle away."""
    frame, cell = np.append(seen.frame, frame.astype(np.int32)), np.vstack([seen.cell, cell.astype(np.int16)])
    score = np.append(seen.score, np.full(len(frame) - len(seen.frame), TRODDEN, np.uint8))
    order = np.argsort(frame, kind="stable")
    kept = order < len(seen.frame)
    kept[np.unique(cell[order].view(np.int32), return_index=True)[1]] = True
    return Evidence(frame[order[kept]], cell[order[kept]], score[order[kept]])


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


def _raised_landmarks(ground: Ground) -> tuple[np.ndarray, np.ndarray]:
    """The frames and places of the landmarks that a robot would hit, bar lone ones, which may be mistakes."""
    points = ground.landmark_points
    raised = np.flatnonzero((BODY_HEIGHTS_M[0] < points[:, 2]) & (points[:, 2] < BODY_HEIGHTS_M[1]))
    frame, xy = ground.landmarks.frame[raised], points[raised, :2]
    nearby = KDTree(xy).query_ball_point(xy, 0.3)
    backed = np.array([(frame[others] <= own).sum() >= 3 for own, others in zip(frame, nearby, strict=True)], bool)
    return frame[backed], xy[backed]
