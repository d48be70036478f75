"""How a run of thumbnails changes from tick to tick, once motion is taken out.

Everything is measured in a grid of cells and summed up by the median cell, so that a logo, a caption or a person has
no say. Black bars and cells with nothing in them abstain.
"""

from dataclasses import dataclass

import cv2
import numpy as np

GRID = (8, 6)
VISIBLE = 1.4  # the least detail, in grey levels, of a cell that shows something
GRAIN = 0.3  # the variance of noise, so that two empty cells agree
BAR_LEVEL, BAR_REACH = 8, (9, 9)


@dataclass(frozen=True)
class Changes:
    """For T ticks. Each is compared with the one before, and the first with itself."""

    detail: np.ndarray  # (T, cells) the contrast of fine structure, in grey levels
    mismatch: np.ndarray  # (T,) 0 if motion and exposure explain the picture, and about 1 if it is another
    gain: np.ndarray  # (T,) the factor by which its contrast has changed
    shift_px: np.ndarray  # (T,) how far the picture as a whole has moved
    evenness: np.ndarray  # (T,) near 0 if its detail lies in a few edges, and larger the more evenly it is spread


def measure_changes(pictures: np.ndarray) -> Changes:
    """Of (T, H, W) uint8 pictures."""
    flow = cv2.DISOpticalFlow.create(cv2.DISOPTICAL_FLOW_PRESET_FAST)
    flow.setFinestScale(0)
    pixels = np.dstack([*np.indices(pictures.shape[1:], np.float32)[::-1]])
    rows, evenness = [], []
    earlier, earlier_fine = pictures[0], _fine(pictures[0])
    for picture in pictures:
        motion, fine = flow.calc(picture, earlier, None), _fine(picture)
        expected = cv2.remap(earlier_fine, pixels + motion, None, cv2.INTER_LINEAR, None, cv2.BORDER_REPLICATE)
        rows.append(
            [by_cell(each) for each in (earlier_fine**2, expected**2, fine**2, expected * fine, *cv2.split(motion))]
        )
        evenness.append((np.sqrt(abs(fine)).mean() ** 2 + 0.01) / (fine.std() + 0.01))
        earlier, earlier_fine = picture, fine
    before, moved, now, shared, right, down = np.swapaxes(rows, 0, 1)
    shown = np.maximum(moved, now) > VISIBLE**2
    return Changes(
        detail=np.sqrt(now),
        mismatch=median_cell(1 - (shared + GRAIN) / np.sqrt((moved + GRAIN) * (now + GRAIN)), shown),
        gain=np.exp(median_cell(np.log((now + GRAIN) / (before + GRAIN)) / 2, shown)),
        shift_px=np.hypot(median_cell(right, shown), median_cell(down, shown)),
        evenness=np.array(evenness),
    )


def by_cell(picture: np.ndarray) -> np.ndarray:
    """The mean of each cell."""
    return cv2.resize(picture, GRID, interpolation=cv2.INTER_AREA).ravel()


def median_cell(values: np.ndarray, counted: np.ndarray) -> np.ndarray:
    """(T,) of (T, cells) values, and 0 where none is counted."""
    return np.ma.median(np.ma.array(values, mask=~counted), axis=1).filled(0)


def _fine(picture: np.ndarray) -> np.ndarray:
    """The picture less its blur, and nothing in black bars or along their edges."""
    bars = (picture.max(0) < BAR_LEVEL) | (picture.max(1, keepdims=True) < BAR_LEVEL)
    clear = cv2.dilate(bars.astype(np.uint8), np.ones(BAR_REACH)) == 0
    return (picture - cv2.GaussianBlur(picture.astype(np.float32), (0, 0), 2)) * clear
