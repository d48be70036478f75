"""Whether parts of a frame have moved as the ground must. What stands on it, or walks ahead, moves otherwise."""

from dataclasses import dataclass

import cv2
import numpy as np
from scipy.ndimage import gaussian_filter

from footfall.pipeline.steps.ground.stage import Ground
from footfall.pipeline.steps.matching import correlate, correlate_nearby
from footfall.pipeline.video.frames import Frames

BASELINE = 3  # frames
PATCH_HALF_SIZE_PX = (7, 5)
DROPS = np.array([0.9, 0.95, 1, 1.05, 1.1, 1e3])  # in camera heights. The last is as far as the horizon
GRID_PX, NEIGHBOURS = 12, 2.5  # patches are judged together with those within so many places of the grid
LIKE, CLEARLY = 0.7, 0.3
LEAST_FIT = 0.3  # dark or shiny ground has 0.4 to 0.7 of what free flow reaches, and a coat 0.1


@dataclass(frozen=True)
class PatchMotion:
    """(P,) correlations with another frame."""

    as_ground: np.ndarray
    as_horizon: np.ndarray  # somebody who keeps pace is as still as that
    freely: np.ndarray

    @property
    def proven(self) -> np.ndarray:
        """Which are ground beyond doubt."""
        return self.as_ground > np.maximum(np.maximum(self.as_horizon + CLEARLY, self.freely), LIKE)

    def fits(self, rows: np.ndarray) -> bool:
        """Whether these may be ground, taken together. One blank patch alone says nothing."""
        return bool(self.as_ground[rows].sum() >= LEAST_FIT * self.freely[rows].sum())


def measure_motion(frames: Frames, ground: Ground, frame: int, pixels: np.ndarray) -> PatchMotion:
    pair = frame, max(frame - BASELINE, 0)
    images, centre = (frames.detail(pair[0]), frames.detail(pair[1])), ground.centre[frame]
    drop = DROPS[:, None, None, None] * centre[2]
    *level, far = np.nan_to_num(
        correlate(ground, pair, images, pixels, PATCH_HALF_SIZE_PX, lambda rays: centre - drop * rays / rays[..., 2:])
    )
    return PatchMotion(np.max(level, 0), far, correlate_nearby(images, pixels, PATCH_HALF_SIZE_PX))


def find_unlike_ground(frames: Frames, ground: Ground, frame: int, walkable: np.ndarray) -> np.ndarray:
    """The (H, W) parts of a mask that are not ground: a prompt may have fallen on somebody whom the detector missed."""
    half = GRID_PX // 2
    sampled = (
        cv2.erode(walkable.view(np.uint8), np.ones((half + 1,) * 2), borderValue=0)[half::GRID_PX, half::GRID_PX] > 0
    )
    motion = measure_motion(frames, ground, frame, np.argwhere(sampled)[:, ::-1] * GRID_PX + half)
    excess = np.zeros(sampled.shape)
    excess[sampled] = motion.as_ground - LEAST_FIT * motion.freely
    unlike = gaussian_filter(excess, NEIGHBOURS, mode="constant") < 0
    return (
        walkable
        & np.pad(unlike, (0, 1), "edge").repeat(GRID_PX, 0).repeat(GRID_PX, 1)[tuple(map(slice, walkable.shape))]
    )
