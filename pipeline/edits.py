"""Finding the edits in a video: where its cuts, fades and dissolves are."""

import cv2
import numpy as np
from numpy.lib.stride_tricks import sliding_window_view

from .clips import Edits
from .video import Sampler

THUMBNAIL = (96, 54)
CONTEXT = 20  # ticks on each side of a section that its verdicts depend on
NEIGHBOURS = 4
CERTAIN_CHANGE = 0.6
BLANK = 0.5  # the detail, in grey levels, of a frame that shows nothing


def find_edits(sampler: Sampler, section: range) -> Edits:
    ticks = range(max(section.start - CONTEXT, 0), min(section.stop + CONTEXT, sampler.video.ticks))
    pictures = [np.ascontiguousarray(picture) for _, picture in sampler.pictures(ticks, THUMBNAIL, "gray")]
    inner = slice(section.start - ticks.start, section.stop - ticks.start)
    return Edits(find_cuts(pictures)[inner], find_blends(np.array(pictures, np.float32))[inner])


def find_cuts(pictures: list[np.ndarray]) -> np.ndarray:
    """A cut is a change that motion does not explain, and that stands out from those round it."""
    flow = cv2.DISOpticalFlow.create(cv2.DISOPTICAL_FLOW_PRESET_FAST)
    flow.setFinestScale(0)
    grid = np.dstack(np.indices(pictures[0].shape, np.float32)[::-1])
    change = np.zeros(len(pictures))
    for tick in range(1, len(pictures)):
        before, after = pictures[tick - 1], pictures[tick]
        moved = cv2.remap(
            before, grid + flow.calc(after, before, None), None, cv2.INTER_LINEAR, None, cv2.BORDER_REPLICATE
        )
        expected, seen = _detail(moved), _detail(after)
        change[tick] = 1 - (expected * seen).sum() / np.sqrt((expected**2).sum() * (seen**2).sum() + 1)
    around = np.delete(sliding_window_view(np.pad(change, NEIGHBOURS, "reflect"), 2 * NEIGHBOURS + 1), NEIGHBOURS, 1)
    usual = np.sort(around, axis=1)[:, -2]  # not the largest, which may be another cut
    return change > np.minimum(0.09 + 2.8 * usual, CERTAIN_CHANGE)


def find_blends(pictures: np.ndarray) -> np.ndarray:
    """In a fade the detail sinks away. In a dissolve it dips, and the picture is the mean of an earlier and a later."""
    detail = np.array([_detail(picture).std() for picture in pictures])
    blended = detail < BLANK
    for lag in (3, 6, 10):
        before, middle, after = slice(None, -2 * lag), slice(lag, -lag), slice(2 * lag, None)
        ends = np.minimum(detail[before], detail[after])
        apart = np.abs(pictures[after] - pictures[before]).mean((1, 2))
        off_mean = np.abs(pictures[middle] - (pictures[before] + pictures[after]) / 2).mean((1, 2))
        faded = detail[middle] < 0.4 * ends
        dissolved = (detail[middle] < 0.58 * np.hypot(detail[before], detail[after])) & (off_mean < 0.5 * apart)
        # A blend's edges are too faint to find, so it reaches as far as the frames that showed it up.
        for tick in lag + np.flatnonzero((faded | dissolved & (detail[middle] < 1.05 * ends)) & ~blended[middle]):
            blended[tick - lag + 1 : tick + lag] = True
    return blended


def _detail(picture: np.ndarray) -> np.ndarray:
    return picture - cv2.GaussianBlur(picture.astype(np.float32), (0, 0), 2)
