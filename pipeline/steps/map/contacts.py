"""Where something stands on the ground: the mask ends there, and what is above rises and keeps still."""

import numpy as np

from footfall.pipeline.steps.ground.stage import Ground
from footfall.pipeline.steps.matching import Surface, correlate, correlate_nearby
from footfall.pipeline.video.frames import Frames

LOWEST_OBSTACLE_M = 0.2  # a gap in the mask that looks lower than this is a drain, a leaf or a stripe
PROBED_HEIGHTS_M = (0.25, 0.6)
PATCH_HALF_SIZE_PX = (7, 7)
NEIGHBOURS_PX = 20
FLOW_FRAMES, BASELINE_M = 3, 0.8
FLAT, UPRIGHT = (0.95, 1.0, 1.05, 1.1), (0.8, 0.9, 1.0, 1.1)  # shares of the camera's height, and of the range
STILL = 0.6  # the share of what free flow explains that a face which stands there must explain too
PLAINLY = 0.3  # by how much that face explains it better than the ground does


def find_contacts(
    frames: Frames, ground: Ground, frame: int, walkable: np.ndarray, clear: np.ndarray, range_m: float
) -> tuple[np.ndarray, np.ndarray]:
    """Their (N, 2) places, and which are plain from this frame alone.

    A shadow, a kerb or another paving has moved like ground. A pram, a bag or a passing car has moved like neither.
    """
    pixels = _edges(ground, frame, walkable, clear, range_m)
    places, centre = ground.on_ground(frame, pixels), ground.centre[frame]
    if frame < FLOW_FRAMES or not len(pixels):
        return places[:, :2], np.zeros(len(places), bool)
    above = np.nan_to_num(np.vstack([ground.pixels(frame, places + np.array([0, 0, z])) for z in PROBED_HEIGHTS_M]))
    far_m = np.tile(np.linalg.norm((places - centre)[:, :2], axis=1), len(PROBED_HEIGHTS_M))[:, None, None]
    neighbours = np.abs(pixels[:, None] - pixels).max(-1) < NEIGHBOURS_PX

    def pooled(correlation: np.ndarray) -> np.ndarray:
        """One patch is a poor witness, so each contact goes by its neighbours along the edge too."""
        return neighbours @ np.nan_to_num(correlation).reshape(-1, len(pixels)).mean(0) / neighbours.sum(1)

    def flat(rays: np.ndarray) -> np.ndarray:
        return centre + np.multiply.outer(FLAT, centre[2] / np.maximum(-rays[..., 2:], 1e-3) * rays)

    def upright(rays: np.ndarray) -> np.ndarray:
        return centre + np.multiply.outer(UPRIGHT, far_m / np.linalg.norm(rays[..., :2], axis=-1, keepdims=True) * rays)

    def fit(surface: Surface, earlier: int) -> np.ndarray:
        pair = images[frame], images[earlier]
        return pooled(
            np.nan_to_num(correlate(ground, (frame, earlier), pair, above, PATCH_HALF_SIZE_PX, surface)).max(0)
        )

    recent = frame - FLOW_FRAMES
    step_ago = min(int(np.searchsorted(ground.travelled, ground.travelled[frame] - BASELINE_M)), recent)
    images = {each: frames.detail(each) for each in (frame, recent, step_ago)}
    freely = pooled(correlate_nearby((images[frame], images[recent]), above, PATCH_HALF_SIZE_PX))
    rises = fit(upright, step_ago) - fit(flat, step_ago)
    stands = (rises >= 0) & (fit(upright, recent) >= STILL * freely)
    return places[stands, :2], rises[stands] > PLAINLY


def _edges(ground: Ground, frame: int, walkable: np.ndarray, clear: np.ndarray, range_m: float) -> np.ndarray:
    """(N, 2) pixels where, going up a column, walkable ground gives way to something tall that is not a person."""
    row, column = np.nonzero(walkable[1:] & ~walkable[:-1])
    pixels = np.column_stack([column, row + 0.5])
    places = ground.on_ground(frame, pixels)
    tops = ground.pixels(frame, places + np.array([0, 0, LOWEST_OBSTACLE_M]))
    top = np.nan_to_num(tops[:, 1]).clip(0, row).astype(int)
    spoilt = np.pad((walkable | ~clear).cumsum(0), ((1, 0), (0, 0)))
    unbroken = spoilt[row + 1, column] == spoilt[top, column]
    return pixels[unbroken & (np.linalg.norm((places - ground.centre[frame])[:, :2], axis=1) < range_m)]
