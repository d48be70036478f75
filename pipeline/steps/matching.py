"""Whether a patch of one frame looks the same in another, if it lies on a given surface."""

from collections.abc import Callable

import cv2
import numpy as np

from footfall.pipeline.steps.camera.cameras import Cameras
from footfall.pipeline.steps.camera.features import flow
from footfall.pipeline.steps.camera.patches import between_pixels
from footfall.state.compiled import kernel

type Surface = Callable[[np.ndarray], np.ndarray]
"""Takes (P, 3, 3) rays, three for each patch, to (..., P, 3, 3) points: one set for each guess at the surface."""

NOISE = 0.3  # grey levels of detail that a blank patch has, so that it correlates with nothing


def correlate(
    cameras: Cameras,
    frames: tuple[int, int],
    images: tuple[np.ndarray, np.ndarray],
    centres: np.ndarray,
    half_size_px: tuple[int, int],
    surface: Surface,
) -> np.ndarray:
    """(..., P) correlations between the patches round (P, 2) pixels of the first frame and their places in the second.

    NaN where a patch's place is outside the second frame.
    """
    anchors, blend = _anchors(centres, half_size_px)
    moved = cameras.pixels(frames[1], surface(cameras.rays(frames[0], anchors)))
    here, there = _sample(images[0], anchors, blend), _sample(images[1], moved, blend)
    return np.where(cameras.lens.shows(moved).all(-1), np.einsum("...s,...s->...", here, there), np.nan)


def correlate_nearby(
    images: tuple[np.ndarray, np.ndarray], centres: np.ndarray, half_size_px: tuple[int, int]
) -> np.ndarray:
    """(P,) likewise, wherever optical flow takes each patch."""
    if not len(centres):
        return np.empty(0)
    anchors, blend = _anchors(centres, half_size_px)
    first, second = (cv2.convertScaleAbs(image, alpha=4, beta=128) for image in images)
    shift = flow(first, second, centres.astype(np.float32))[0] - centres
    return (_sample(images[0], anchors, blend) * _sample(images[1], anchors + shift[:, None], blend)).sum(-1)


def _anchors(centres: np.ndarray, half_size_px: tuple[int, int]) -> tuple[np.ndarray, np.ndarray]:
    """Over so small a patch a warp is affine: (P, 3, 2) points that fix it, and the (3, S) blends that sample it."""
    across, down = (np.arange(-half, half + 1, 2, dtype=np.float32) / half for half in half_size_px)
    u, v = (axis.ravel() for axis in np.meshgrid(across, down))
    return centres[:, None] + np.array([[0, 0], [half_size_px[0], 0], [0, half_size_px[1]]]), np.stack(
        [1 - u - v, u, v]
    )


def _sample(image: np.ndarray, anchors: np.ndarray, blend: np.ndarray) -> np.ndarray:
    """(..., S) normalised patches from their (..., 3, 2) anchors."""
    flat = np.nan_to_num(anchors.astype(np.float32).reshape(-1, 3, 2), copy=False, posinf=0, neginf=0)
    return _patches(image, flat, blend).reshape(*anchors.shape[:-2], blend.shape[1])


@kernel(fastmath=True, nogil=True)
def _patches(image: np.ndarray, anchors: np.ndarray, blend: np.ndarray) -> np.ndarray:
    count = blend.shape[1]
    patches, flat, width = np.empty((len(anchors), count), np.float32), image.ravel(), np.uint32(image.shape[1])
    least, right, bottom = np.float32(0), np.float32(image.shape[1] - 1.01), np.float32(image.shape[0] - 1.01)
    for n in range(len(anchors)):
        (x0, y0), (x1, y1), (x2, y2) = anchors[n, 0], anchors[n, 1], anchors[n, 2]
        patch, total, squares = patches[n], np.float32(0), np.float32(0)
        for s in range(count):
            x = min(max(x0 * blend[0, s] + x1 * blend[1, s] + x2 * blend[2, s], least), right)
            y = min(max(y0 * blend[0, s] + y1 * blend[1, s] + y2 * blend[2, s], least), bottom)
            patch[s] = between_pixels(flat, width, x, y)
            total += patch[s]
            squares += patch[s] ** 2
        mean = total / np.float32(count)
        gain = np.float32(1 / np.sqrt(max(squares - mean * total, 0) + NOISE**2 * count))
        for s in range(count):
            patch[s] = (patch[s] - mean) * gain
    return patches
