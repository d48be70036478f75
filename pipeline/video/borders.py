"""Where a picture ends inside its frame: at black bars, or where an editor has filled the rest in."""

import cv2
import numpy as np
from scipy.ndimage import minimum_filter1d

BAR_LEVEL = 20  # rows and columns at the border that never get brighter than this are black bars
LOGO_SHARE = 0.25  # of a bar's length, which a logo in it may light
WIDEST_SHARE = 0.4
SEAM = 2.5  # times the contrast beside it
SEAM_REACH_PX = 5
MIRRORED, SMEARED = 0.5, 0.1  # of the usual difference between two columns


def border_share(pictures: np.ndarray) -> np.ndarray:
    """Of the width and the height of (T, H, W, 3) pictures.

    Only as much as both sides have, so that the optical axis stays in the middle.
    """
    lit = cv2.medianBlur(pictures.max(0).max(-1), 3) > BAR_LEVEL
    pictured = [share > LOGO_SHARE * share.max() for share in (lit.mean(0), lit.mean(1))]
    bars = np.array([min(line.argmax(), line[::-1].argmax()) for line in pictured])
    grey = pictures[..., 1].astype(np.int16)
    filled = [max(_pasted_px(each), _mirrored_px(each)) for each in (grey, grey.swapaxes(1, 2))]
    filled[0] = max(filled[0], _smeared_px(grey))
    borders = np.where(filled > bars + SEAM_REACH_PX, filled, bars)  # a bar's edge is a seam too
    share = np.where(borders > 1, (borders + 1) / np.array(pictures.shape[2:0:-1]), 0)
    return share * (share.max() < WIDEST_SHARE)


def _pasted_px(grey: np.ndarray) -> int:
    """The columns outside a seam on each side. No edge of a scene keeps its place, from top to bottom, in a walk."""
    contrast = np.abs(grey[..., 2:] - grey[..., :-2]).mean(0)
    reach, width = SEAM_REACH_PX, contrast.shape[1]
    beside = np.maximum(np.roll(contrast, reach, 1), np.roll(contrast, -reach, 1))
    # In the usual row, so that a caption does not count, and within a pixel or two of its mirror image.
    standing_out = np.median(contrast / (beside + 1), axis=0).astype(np.float32)
    both = np.minimum(standing_out, cv2.dilate(standing_out[None, ::-1].copy(), np.ones((1, 5)))[0])
    seams = np.flatnonzero(both[reach : round(WIDEST_SHARE * width)] > SEAM)
    return int(seams.max()) + reach + 2 if len(seams) else 0


def _mirrored_px(grey: np.ndarray) -> int:
    """The columns outside the one about which each side repeats the picture backwards."""
    reach, few = SEAM_REACH_PX, grey[::4]
    across = np.abs(few[..., 2 * reach :] - few[..., : -2 * reach]).mean((0, 1))
    beside = np.minimum(np.roll(across, reach), np.roll(across, -reach))
    alike = minimum_filter1d((across + 0.5) / (beside + 0.5), 3)
    folds = np.flatnonzero(np.maximum(alike, alike[::-1])[: round(WIDEST_SHARE * len(alike))] < MIRRORED)
    return int(folds.max()) + reach + 1 if len(folds) else 0


def _smeared_px(grey: np.ndarray) -> int:
    """The columns on each side that only repeat their neighbours. Rows like that may be sky and dark ground."""
    contrast = np.abs(np.diff(grey[::4], axis=-1)).mean((0, 1))
    pictured = contrast > SMEARED * contrast[len(contrast) // 3 : -len(contrast) // 3].mean()
    return int(min(pictured.argmax(), pictured[::-1].argmax()))
