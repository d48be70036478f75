"""From followed corners to a bundle: a guess that the camera walks forward, refined in rounds."""

from dataclasses import replace
from itertools import accumulate

import numpy as np

from footfall.pipeline.steps.camera.bundle import LAST_OUTLIER_PX, Adjustment, Bundle
from footfall.pipeline.steps.camera.features import Features
from footfall.pipeline.steps.camera.gait import Gait
from footfall.state.lens import Lens

USUAL_FOCAL = 0.6  # in image diagonals: 80 degrees from corner to corner, as on a phone's main camera
WRONG_CORNER_PX = 1.5
LEAST_TURN_CORNERS = 5
FIRST_SPAN_S = 1.0  # over so short a time the guess is nearly right, so the adjustment cannot go far astray


def usual_lens(size: tuple[int, int]) -> Lens:
    return Lens(*size, USUAL_FOCAL * float(np.hypot(*size)))


def solve_bundle(
    features: Features,
    time_s: np.ndarray,
    lens: Lens,
    focal_known: bool = False,
    guide: Features | None = None,
    gait: Gait | None = None,
) -> tuple[Bundle, Adjustment]:
    """The bundle, and the adjustment that holds the corners that agree with it.

    guide: the corners that are surest to stand still, from which the first guess is made.
    """
    features = without_overlays(features)
    guided, guide = guide is not None, without_overlays(guide) if guide else features
    rotation = _chain_turns(guide, lens, len(time_s))
    bundle = Bundle(rotation, np.cumsum(rotation[:, :, 2] * np.gradient(time_s)[:, None], axis=0), np.empty(0), lens)

    pieces = guide.cut_into(round(FIRST_SPAN_S / np.diff(time_s).mean()))
    later = [(guide, (2.0,), True), (features, (0.7,), True)] if guided else [(features, (2.0, 0.7), True)]
    for sightings, outliers_px, free_lens in ((pieces, (3.0, 1.0), False), *later):
        adjustment = Adjustment(sightings.lasting(3), time_s, lens, focal_known, gait)
        bundle = adjustment.fit_depths(bundle)
        for outlier_px in outliers_px:
            bundle = adjustment.solve(bundle, outlier_px, rounds=8, free_lens=free_lens)

    bundle, adjustment = without_wrong_corners(bundle, adjustment)
    return adjustment.solve(bundle, LAST_OUTLIER_PX, rounds=25), adjustment


def without_wrong_corners(bundle: Bundle, adjustment: Adjustment) -> tuple[Bundle, Adjustment]:
    squares = adjustment.per_corner((adjustment.reproject(bundle)[0] ** 2).sum(1))
    sound = squares / (np.diff(adjustment.starts) - 1) < WRONG_CORNER_PX**2
    sightings = adjustment.features[sound[adjustment.corner]]
    fewer = Adjustment(sightings, adjustment.time_s, adjustment.usual, adjustment.focal_known, adjustment.prior)
    return replace(bundle, inverse_depth=bundle.inverse_depth[sound]), fewer


def without_overlays(features: Features) -> Features:
    """Drop the corners of logos and captions: those that keep their pixel while most of the picture moves."""
    before, after = features.pairs(5)
    moved = np.linalg.norm(features.pixel[after] - features.pixel[before], axis=1)
    frame, corner = features.frame[before], features.corner[before]
    telling = _medians(moved, frame)[frame] > 1.0
    corners = features.corner.max(initial=-1) + 1
    still, moving = (np.bincount(corner[telling & rows], minlength=corners) for rows in (moved < 0.25, moved >= 0.25))
    return features[(still <= moving)[features.corner]]


def _chain_turns(features: Features, lens: Lens, frames: int) -> np.ndarray:
    """(T, 3, 3) rotations, as if the corners that move least were at the horizon."""
    before, after = features.pairs(1)
    rays = lens.rays(features.pixel)
    rays /= np.linalg.norm(rays, axis=1, keepdims=True)
    frame, first, second = features.frame[before], rays[before], rays[after]
    enough = np.bincount(frame, minlength=frames - 1) >= LEAST_TURN_CORNERS
    products, weight = (first[:, :, None] * second[:, None]).reshape(-1, 9), np.ones(len(frame))
    turns = np.tile(np.eye(3), (frames - 1, 1, 1))
    for _ in range(5 if enough.any() else 0):
        sums = np.column_stack([np.bincount(frame, weight * each, frames - 1) for each in products.T])
        left, _, right = np.linalg.svd(sums[enough].reshape(-1, 3, 3))
        left[..., 2] *= np.linalg.det(left @ right)[:, None]
        turns[enough] = left @ right
        miss = np.linalg.norm(first - np.einsum("nij,nj->ni", turns[frame], second), axis=1)
        weight = 1 / (1 + (miss / (_medians(miss, frame)[frame] / 2 + 1e-5)) ** 2)
    return np.array(list(accumulate(turns, np.matmul, initial=np.eye(3))))


def _medians(values: np.ndarray, frame: np.ndarray) -> np.ndarray:
    """By frame. That of a frame with no values means nothing."""
    counts = np.bincount(frame, minlength=1)
    ordered, starts = np.append(values[np.lexsort((values, frame))], 0), counts.cumsum() - counts
    return (ordered[starts + (counts - 1) // 2] + ordered[starts + counts // 2]) / 2
