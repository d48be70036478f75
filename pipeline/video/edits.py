"""Finding the edits in a video: where its cuts, fades and dissolves are. A title card lies between two of these."""

import numpy as np
from numpy.lib.stride_tricks import sliding_window_view
from scipy.ndimage import binary_dilation, maximum_filter1d, minimum_filter1d, uniform_filter1d

from footfall.pipeline.clips import Edits
from footfall.pipeline.sources.videos import Video
from footfall.pipeline.video.changes import VISIBLE, Changes, by_cell, measure_changes, median_cell
from footfall.pipeline.video.sampling import Sampler
from footfall.schemas import FRAME_RATE_HZ

THUMBNAIL = (96, 54)
CONTEXT = 64  # ticks on each side of a section that its verdicts depend on
NEIGHBOURS = 4
LEAST_CUT, SAME_PICTURE, OTHER_PICTURE = 0.1, 0.35, 0.6  # of mismatch
TURNING_PX = 4  # a tick: some 30 degrees a second
REACH = 10  # ticks from the depth of a fade to its edge
FADE_STEP = 0.15  # halvings of contrast in a tick
BLANK = 0.3  # the detail, in grey levels, of a frame that shows nothing
LAGS = (3, 6, 10)  # half the lengths of the blends that are looked for
SLOW_LAGS = (8, 10, 13, 16, 20, 25, 30)
OTHER_SHAPE = 0.02  # a change in the ratio of the sides
FROZEN_S = 0.55  # a tick whose nearest frame is farther off than this lies in a gap


def find_edits(sampler: Sampler, section: range) -> Edits:
    ticks = range(max(section.start - CONTEXT, 0), min(section.stop + CONTEXT, sampler.video.ticks))
    sampled = sampler.shaped_pictures(
        ticks, lambda video: THUMBNAIL[::-1] if _is_portrait(video) else THUMBNAIL, "gray"
    )
    rows = (
        (time_s, np.divide(*video.shown_size), (grey.T if _is_portrait(video) else grey).copy())
        for time_s, video, grey in sampled
    )
    times_s, shapes, thumbnails = map(np.array, zip(*rows, strict=True))
    changes = measure_changes(thumbnails)
    reshaped = np.abs(np.diff(np.log(shapes), prepend=np.log(shapes[0]))) > OTHER_SHAPE
    frozen = np.abs(np.array(ticks) / FRAME_RATE_HZ - times_s) > FROZEN_S
    dissolving = find_dissolves(changes, thumbnails) | find_slow_dissolves(changes, thumbnails)
    blended = find_fades(changes) | dissolving | frozen
    inner = slice(section.start - ticks.start, section.stop - ticks.start)
    return Edits((find_cuts(changes) | reshaped)[inner], blended[inner])


def _is_portrait(video: Video) -> bool:
    return video.shown_size[0] < video.shown_size[1]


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


def find_slow_dissolves(changes: Changes, pictures: np.ndarray) -> np.ndarray:
    """Over seconds the scene moves too far to compare cells, but the whole shows what mixing two pictures does.

    Contrast sags along a known curve, though the picture gets no darker, and detail spreads more evenly.
    """
    blended, brightness = np.zeros(len(pictures), bool), np.log(pictures.mean((1, 2)) + 1)
    signs = np.array([np.log(changes.gain).cumsum(), brightness, -np.log(uniform_filter1d(changes.evenness, 3))])
    for length in (2 * lag + 1 for lag in SLOW_LAGS if 2 * lag < len(pictures)):
        windows, share = sliding_window_view(signs, length, axis=1), np.linspace(0, 1, length)
        first, last = windows[..., :1], windows[..., -1:]
        sags = windows - first - (last - first) * share
        rise = (last - first)[0].clip(-3, 3)
        expected = np.log(np.hypot(1 - share, np.exp(rise) * share)) - rise * share
        contrast, darkening, evening = (sags * expected).sum(-1) / (expected**2).sum(-1)  # as shares of that curve
        fits = contrast**2 * (expected**2).sum(-1) > 0.95 * (sags[0] ** 2).sum(-1)
        smooth = sliding_window_view(changes.mismatch, length).max(1) < OTHER_PICTURE
        sagging = contrast - darkening.clip(0)
        for at in np.flatnonzero(fits & smooth & (sagging > 0.4) & (evening > 0.1) & (sagging + evening > 0.65)):
            blended[at + 1 : at + length - 1] = True
    return blended


def _around(values: np.ndarray, reach: int) -> np.ndarray:
    """(T, 2 * reach) each value's neighbours."""
    return np.delete(sliding_window_view(np.pad(values, reach, "reflect"), 2 * reach + 1), reach, 1)
