"""Finding the edits in a video: where its cuts, fades and dissolves are. A title card lies between two of these."""

import numpy as np
from numpy.lib.stride_tricks import sliding_window_view
from scipy.ndimage import binary_dilation, maximum_filter1d, minimum_filter1d

from footfall.pipeline.clips import Edits
from footfall.pipeline.video.changes import VISIBLE, Changes, by_cell, measure_changes, median_cell
from footfall.pipeline.video.sampling import Sampler
from footfall.schemas import FRAME_RATE_HZ

THUMBNAIL = (96, 54)
CONTEXT = 24  # ticks on each side of a section that its verdicts depend on
NEIGHBOURS = 4
LEAST_CUT, SAME_PICTURE, OTHER_PICTURE = 0.1, 0.35, 0.6  # of mismatch
TURNING_PX = 4  # a tick: some 30 degrees a second
REACH = 10  # ticks from the depth of a fade to its edge
FADE_STEP = 0.15  # halvings of contrast in a tick
BLANK = 0.3  # the detail, in grey levels, of a frame that shows nothing
LAGS = (3, 6, 10)  # half the lengths of the blends that are looked for
FROZEN_S = 0.55  # a tick whose nearest frame is farther off than this lies in a gap


def find_edits(sampler: Sampler, section: range) -> Edits:
    ticks = range(max(section.start - CONTEXT, 0), min(section.stop + CONTEXT, sampler.video.ticks))
    portrait = sampler.video.shown_size[0] < sampler.video.shown_size[1]
    sampled = sampler.pictures(ticks, THUMBNAIL[::-1] if portrait else THUMBNAIL, "gray")
    times_s, pictures = zip(*((time_s, (grey.T if portrait else grey).copy()) for time_s, grey in sampled), strict=True)
    changes = measure_changes(thumbnails := np.array(pictures))
    frozen = np.abs(np.array(ticks) / FRAME_RATE_HZ - times_s) > FROZEN_S
    blended = find_fades(changes) | find_dissolves(changes, thumbnails) | frozen
    inner = slice(section.start - ticks.start, section.stop - ticks.start)
    return Edits(find_cuts(changes)[inner], blended[inner])


def find_cuts(changes: Changes) -> np.ndarray:
    """A cut is a mismatch that stands out from those round it. A passer-by gives a run of them."""
    usual = np.sort(_around(changes.mismatch, NEIGHBOURS), axis=1)[:, -2]  # not the largest, which may be another cut
    turning = _around(changes.shift_px, 1).min(1) > TURNING_PX  # at its fastest, a turn outruns the optical flow
    showing = maximum_filter1d((changes.detail > VISIBLE).sum(1), 2)
    covered = showing < 0.7 * maximum_filter1d(showing, 2 * NEIGHBOURS + 1)  # too few cells are left to judge by
    return (changes.mismatch > np.maximum(2 * usual + 0.06, LEAST_CUT)) & ~turning & ~covered


def find_fades(changes: Changes) -> np.ndarray:
    """In a fade the same picture loses its contrast, or gains it, step by step. One that is covered up does not."""
    same = (changes.mismatch < SAME_PICTURE) & (changes.shift_px < TURNING_PX)
    steps = sliding_window_view(np.pad(np.where(same, np.log2(changes.gain), 0), REACH), 2 * REACH + 1)
    past, coming = steps[:, : REACH + 1], steps[:, REACH + 1 :]
    fullest = maximum_filter1d(changes.detail, 2 * REACH + 1, axis=0)
    faint = median_cell(changes.detail / np.maximum(fullest, VISIBLE), fullest > VISIBLE) < 0.25
    blank = np.quantile(changes.detail, 0.8, axis=1) < BLANK
    faded = faint & ((past.sum(1) < -1) | (coming.sum(1) > 1))
    fading = (past[:, -1] < -FADE_STEP) | (coming[:, 0] > FADE_STEP)
    return binary_dilation(faded | blank, iterations=REACH, mask=fading | faint)


def find_dissolves(changes: Changes, pictures: np.ndarray) -> np.ndarray:
    """Halfway through a dissolve, each cell is the mean of an earlier and a later, with half the detail of both."""
    blended = np.zeros(len(pictures), bool)
    # As a share of the brightness, or a step into the shade would pass for a dissolve.
    contrast = median_cell(changes.detail, changes.detail > 0) / (pictures.mean((1, 2)) + 1)
    rough = (changes.mismatch > OTHER_PICTURE) | (minimum_filter1d(changes.shift_px, 2) > TURNING_PX)
    for lag in (each for each in LAGS if 2 * each < len(pictures)):
        before, middle, after = slice(None, -2 * lag), slice(lag, -lag), slice(2 * lag, None)
        both = np.hypot(changes.detail[before], changes.detail[after])
        kept, shown = changes.detail[middle] / np.maximum(both, VISIBLE), both > VISIBLE
        halved = shown.any(1) & (median_cell(abs(kept - 0.5), shown) < 0.13) & (median_cell(kept, shown) < 0.58)
        dipped = contrast[middle] < 0.85 * (contrast[before] + contrast[after]) / 2
        # A blend's edges are too faint to find, so it reaches as far as the frames that showed it up.
        for at in np.flatnonzero(halved & dipped & ~maximum_filter1d(rough, 2 * lag + 1)[middle] & ~blended[middle]):
            first, mixed, last = pictures[at : at + 2 * lag + 1 : lag].astype(np.float32)
            off_mean = by_cell(abs(mixed - (first + last) / 2)) / (by_cell(abs(first - last)) + 1)
            # While the camera pans no picture is the mean of two others, and only a deep dip tells.
            deep = contrast[at + lag] < 0.8 * contrast[[at, at + 2 * lag]].min()
            blended[at + 1 : at + 2 * lag] |= np.median(off_mean[shown[at]]) < (1 if deep else 0.55)
    return blended


def _around(values: np.ndarray, reach: int) -> np.ndarray:
    """(T, 2 * reach) each value's neighbours."""
    return np.delete(sliding_window_view(np.pad(values, reach, "reflect"), 2 * reach + 1), reach, 1)
