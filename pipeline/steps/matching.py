"""Whether a patch of one frame looks the same in another, if it lies on a given surface."""

from collections.abc import Callable

import cv2
import numpy as np

from footfall.pipeline.steps.camera.cameras import Cameras
from footfall.pipeline.steps.camera.features import flow

type Surface = Callable[[np.ndarray], np.ndarray]
"""Takes (P, 3, 3) rays, three for each patch, to (..., P, 3, 3) points: one set for each guess at the surface."""

NOISE = 0.3  # grey levels of detail that a blank patch has, so that it correlates with nothing


def detail(grey: np.ndarray) -> np.ndarray:
    """The picture without its shading and its grain."""
    image = grey.astype(np.float32)
    return cv2.GaussianBlur(image, (0, 0), 0.8) - cv2.blur(image, (13, 13))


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
    x, y = (np.nan_to_num(anchors[..., axis]).astype(np.float32).reshape(-1, 3) @ blend for axis in range(2))
    # OpenCV takes fewer than 2**15 rows at a time.
    rows = [np.s_[start : start + 30_000] for start in range(0, len(x), 30_000)]
    patch = np.concatenate([x[:0], *(cv2.remap(image, x[part], y[part], cv2.INTER_LINEAR) for part in rows)])
    patch -= patch.mean(1, keepdims=True)
    patch /= np.sqrt(np.einsum("ps,ps->p", patch, patch) + NOISE**2 * blend.shape[1])[:, None]
    return patch.reshape(*anchors.shape[:-2], blend.shape[1])
