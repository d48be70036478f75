"""Corners followed from frame to frame."""

from collections.abc import Sequence
from dataclasses import dataclass

import cv2
import numpy as np

from footfall.pipeline.steps.camera.patches import Patches

GRID = (8, 6)  # corners are shared out among these cells, so that a tree cannot take them all from the ground
SPACING_PX = 7


@dataclass(frozen=True)
class Features:
    """N sightings of corners, ordered by corner and then by frame."""

    corner: np.ndarray  # (N,)
    frame: np.ndarray  # (N,)
    pixel: np.ndarray  # (N, 2)

    def __getitem__(self, rows: np.ndarray) -> Features:
        return Features(self.corner[rows], self.frame[rows], self.pixel[rows])

    @property
    def starts(self) -> np.ndarray:
        """The row at which each corner starts, and then N."""
        return np.append(np.flatnonzero(np.diff(self.corner, prepend=-1)), len(self.corner))

    def lasting(self, sightings: int) -> Features:
        """Those of the corners that were seen at least so often."""
        return self[np.bincount(self.corner)[self.corner] >= sightings]

    def times_on(self, masks: Sequence[np.ndarray]) -> np.ndarray:
        """(N,) how often each sighting's corner is on a true pixel of its frame's mask."""
        column, row = self.pixel.round().astype(int).T
        return np.bincount(self.corner, np.asarray(masks)[self.frame, row, column])[self.corner]

    def of_even_frames(self) -> Features:
        """As if the others had not been taken."""
        even = self[self.frame % 2 == 0]
        return Features(even.corner, even.frame // 2, even.pixel)

    def cut_into(self, span: int) -> Features:
        """Each corner as pieces of about `span` sightings."""
        age = np.arange(len(self.corner)) - np.repeat(self.starts[:-1], np.diff(self.starts))
        # The pieces of corners that were born together must not all end together.
        cut = (age == 0) | ((age + self.corner) % span == 0) & (age > span // 2)
        return Features(np.cumsum(cut) - 1, self.frame, self.pixel)

    def followed(self, gap: int, frames: int) -> np.ndarray:
        """(frames - gap,) how many of each frame's corners are seen `gap` frames later too."""
        return np.bincount(self.frame[self.pairs(gap)[0]], minlength=frames - gap)

    def pairs(self, gap: int) -> tuple[np.ndarray, np.ndarray]:
        """The rows of each sighting and of the same corner's sighting `gap` frames later, where there is one."""
        key = self.corner.astype(np.int64) << 32 | self.frame
        _, first, second = np.intersect1d(key + gap, key, assume_unique=True, return_indices=True)
        return first, second


def follow_corners(greys: Sequence[np.ndarray], usable: Sequence[np.ndarray] | None, count: int) -> Features:
    """Follow about `count` corners through the images. They start on `usable` pixels, and go wherever they lead.

    Optical flow predicts where a corner went, and its first patch is then aligned there. Flow alone drifts as the scene
    grows in the picture, and clings to places where one edge crosses another.
    """
    contrast = cv2.createCLAHE(clipLimit=2.0, tileGridSize=(8, 6))
    corner, pixel, patches = np.empty(0, np.int32), np.empty((0, 2), np.float32), Patches.none()
    rows, born, previous = [], 0, greys[0]
    for frame, grey in enumerate(greys):
        image = contrast.apply(grey)
        smooth = cv2.GaussianBlur(grey.astype(np.float32), (0, 0), 0.8)
        allowed = np.ones(grey.shape, bool) if usable is None else usable[frame]
        if len(pixel):
            pixel, found = flow(previous, image, pixel)
            pixel, found = patches.align(smooth, pixel, found)
            corner, pixel, patches = corner[found], pixel[found], patches[found]
        if frame % 2 == 0:
            fresh = _fresh_corners(image, allowed, pixel, count)
            corner = np.append(corner, born + np.arange(len(fresh), dtype=np.int32))
            pixel, patches = np.concatenate([pixel, fresh]), patches + Patches.cut(smooth, fresh)
            born += len(fresh)
        rows.append((corner, np.full(len(corner), frame, np.int32), pixel))
        previous = image
    features = Features(*map(np.concatenate, zip(*rows, strict=True)))
    return features[np.argsort(features.corner, kind="stable")]


def flow(before: np.ndarray, after: np.ndarray, pixel: np.ndarray, levels: int = 3) -> tuple[np.ndarray, np.ndarray]:
    stop = (cv2.TERM_CRITERIA_COUNT | cv2.TERM_CRITERIA_EPS, 12, 0.05)
    moved, found, _ = cv2.calcOpticalFlowPyrLK(
        before, after, pixel, None, winSize=(16, 16), maxLevel=levels, criteria=stop
    )
    return moved, found[:, 0].astype(bool)


def _fresh_corners(image: np.ndarray, allowed: np.ndarray, taken: np.ndarray, count: int) -> np.ndarray:
    """New corners, first in the cells of the grid that have the fewest."""
    crowded = np.zeros(image.shape, np.uint8)
    crowded[tuple(taken.round().astype(int).T[::-1])] = 1
    crowded = cv2.dilate(crowded, np.ones((2 * SPACING_PX + 1,) * 2, np.uint8))
    free = np.zeros(image.shape, np.uint8)
    inner = np.s_[Patches.REACH_PX : -Patches.REACH_PX, Patches.REACH_PX : -Patches.REACH_PX]
    free[inner] = (allowed & (crowded == 0))[inner]
    candidates = cv2.goodFeaturesToTrack(image, 0, 0.001, SPACING_PX, mask=free, blockSize=5)
    if candidates is None:
        return taken[:0]

    everyone = np.concatenate([taken, candidates[:, 0]])  # the strongest candidates come first
    cell = np.ravel_multi_index((everyone * GRID / image.shape[::-1]).astype(int).T, GRID)
    by_cell = np.argsort(cell, kind="stable")
    rank = np.empty(len(cell), int)
    rank[by_cell] = np.arange(len(cell)) - np.searchsorted(cell[by_cell], cell[by_cell])
    return candidates[np.argsort(rank[len(taken) :], kind="stable")[: max(count - len(taken), count // 10)], 0]
