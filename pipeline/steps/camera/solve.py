"""From followed corners to a bundle: a guess that the camera walks forward, refined in rounds."""

from dataclasses import replace

import numpy as np
from scipy.spatial.transform import Rotation

from footfall.pipeline.steps.camera.bundle import LAST_OUTLIER_PX, Adjustment, Bundle
from footfall.pipeline.steps.camera.features import Features
from footfall.pipeline.steps.camera.gait import Gait
from footfall.state.lens import Lens

USUAL_FOCAL = 0.6  # in image diagonals: 80 degrees from corner to corner, as on a phone's main camera
WRONG_CORNER_PX = 1.5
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
    usually = np.array(
        [np.median(moved[frame == f]) if (frame == f).any() else 0 for f in range(frame.max(initial=0) + 1)]
    )
    telling = usually[frame] > 1.0
    corners = features.corner.max(initial=-1) + 1
    still, moving = (np.bincount(corner[telling & rows], minlength=corners) for rows in (moved < 0.25, moved >= 0.25))
    return features[(still <= moving)[features.corner]]


def _chain_turns(features: Features, lens: Lens, frames: int) -> np.ndarray:
    """(T, 3, 3) rotations, as if the corners that move least were at the horizon."""
    before, after = features.pairs(1)
    rays = lens.rays(features.pixel)
    rays /= np.linalg.norm(rays, axis=1, keepdims=True)
    rotations = [np.eye(3)]
    for frame in range(frames - 1):
        rows = features.frame[before] == frame
        rotations.append(rotations[-1] @ _turn_between(rays[before[rows]], rays[after[rows]]))
    return np.array(rotations)


def _turn_between(before: np.ndarray, after: np.ndarray) -> np.ndarray:
    turn, weight = np.eye(3), np.ones(len(before))
    for _ in range(5 if len(before) >= 5 else 0):
        turn = Rotation.align_vectors(before, after, weight)[0].as_matrix()
        miss = np.linalg.norm(before - after @ turn.T, axis=1)
        weight = 1 / (1 + (miss / (np.median(miss) / 2 + 1e-5)) ** 2)
    return turn
