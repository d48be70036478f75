"""Boxes in a picture: x1, y1, x2, y2."""

import numpy as np


def iou(first: np.ndarray, second: np.ndarray) -> np.ndarray:
    """(N, M) overlaps of (N, 4) and (M, 4) boxes."""
    a, b = first[:, None], second[None]
    shared = (np.minimum(a[..., 2:], b[..., 2:]) - np.maximum(a[..., :2], b[..., :2])).clip(0).prod(-1)
    return shared / ((a[..., 2:] - a[..., :2]).prod(-1) + (b[..., 2:] - b[..., :2]).prod(-1) - shared)
