"""What one fixed, round lens cannot explain in followed corners: a zoom, and a picture that was pulled wider.

Each is a way of moving the sightings. It is estimated together with the bundle, since walking faster looks much like
zooming in: only what no change of poses and depths can take up is evidence.
"""

from collections.abc import Callable
from itertools import combinations

import numpy as np
import scipy.linalg
from scipy import sparse

from footfall.pipeline.steps.camera.bundle import Adjustment, Bundle
from footfall.pipeline.steps.camera.features import Features
from footfall.pipeline.steps.camera.reprojection import LENS, POSE
from footfall.pipeline.steps.camera.solve import without_overlays
from footfall.pipeline.steps.results import Measurements

OUTLIER = 0.004  # of half the picture's diagonal
NUDGE = 1e-3
SPREAD = 0.3  # of each amount, before any corner is seen
LEAST_EXPLAINED = 0.01  # of the squared errors
WORTH_REFINING, ROUNDS = 0.05, 3  # a first estimate falls short, as the corners that tell most are taken for outliers
CREEP_HZ = 0.02  # corners lag behind a scene that grows, as if the lens slowly widened
LEAST_STRETCH, MOST_STRETCH = 0.1, 0.4

type Correction = Callable[[float], tuple[np.ndarray, np.ndarray]]
"""From an amount to the (N, 2) corrected offsets from the middle, and by how much each axis is magnified there."""


def find_stretch(bundle: Bundle, features: Features, time_s: np.ndarray) -> float:
    """As `footfall.pipeline.video.stretch` means it, and exactly 0 for an ordinary picture."""
    trial = _Trial(bundle, features, time_s)
    stretch = trial.estimate(trial.unstretched)
    return min(stretch, MOST_STRETCH) if stretch > LEAST_STRETCH else 0.0


def measure_optics(bundle: Bundle, features: Features, time_s: np.ndarray) -> tuple[Measurements, np.ndarray]:
    """The factor of the likeliest zoom, and the share by which the picture is too wide or too narrow.

    Then the times at which that zoom starts and ends.
    """
    trial = _Trial(bundle, features, time_s)
    narrowed, (zoomed, span_s) = trial.scaled(np.array([1, 0])), trial.likeliest_zoom()
    return {
        "zoom": np.exp(abs(trial.estimate(zoomed))),
        "lens_mismatch": max(abs(trial.estimate(narrowed)), abs(trial.estimate(trial.unstretched))),
    }, span_s


class _Trial:
    """A solved bundle with all its corners, those too that a fault in the optics made it give up."""

    def __init__(self, bundle: Bundle, features: Features, time_s: np.ndarray) -> None:
        self._adjustment = Adjustment(without_overlays(features).lasting(3), time_s, bundle.lens)
        self._offset, self._outlier_px = self._adjustment.offset, OUTLIER * bundle.lens.half_diagonal_px
        self._bundle = self._adjustment.solve(self._adjustment.fit_depths(bundle), self._outlier_px, rounds=6)
        error = self._adjustment.reproject(self._bundle)[0]
        self._squares = self._adjustment.weight(error, self._outlier_px) @ (error**2).sum(1)

    def unstretched(self, amount: float) -> tuple[np.ndarray, np.ndarray]:
        pulled = amount * abs(self._offset) * [2 / self._bundle.lens.width, 0]
        return self._offset * (1 - pulled), np.maximum(1 - 2 * pulled, 0.1)

    def scaled(self, share: np.ndarray) -> Correction:
        """share: of the amount, by which the logarithm of each offset shrinks."""

        def correction(amount: float) -> tuple[np.ndarray, np.ndarray]:
            scale = np.exp(-amount * share) * np.ones_like(self._offset)
            return self._offset * scale, scale

        return correction

    def likeliest_zoom(self) -> tuple[Correction, np.ndarray]:
        """Among steady zooms from any second to any later one. A zoom that was free in each would wander."""
        time_s, frame = self._adjustment.time_s, self._adjustment.features.frame
        knots = np.linspace(time_s[0], time_s[-1], round(np.ptp(time_s)) + 2)
        hats = np.array([np.interp(time_s, knots, row) for row in np.eye(len(knots))])
        hats = (hats - hats.mean(1, keepdims=True))[:, frame, None]
        curvature, gradient = self._normal_equations(self._bundle, list(map(self.scaled, hats)), 0)
        spans = np.array(list(combinations(knots, 2)))
        ramps = np.array([np.interp(knots, span, [0, 1]) for span in spans])
        amount = -ramps @ gradient / (np.einsum("ri,ij,rj->r", ramps, curvature, ramps) + SPREAD**-2)
        creeping = (amount < 0) & (amount > -CREEP_HZ * np.ptp(spans, axis=1))
        explained = -amount * (ramps @ gradient) * ~creeping
        best = (explained * np.sqrt(abs(amount))).argmax()
        return self.scaled(np.tensordot(ramps[best], hats, 1)), spans[best]

    def estimate(self, correction: Correction) -> float:
        """0 if it explains too little to be told from the corners' noise."""
        bundle, amount = self._bundle, 0.0
        for turn in range(ROUNDS + 1):
            if turn:
                self._adjustment.offset = correction(amount)[0]
                bundle = self._adjustment.solve(bundle, self._outlier_px, rounds=6)
            [[curvature]], [gradient] = self._normal_equations(bundle, [correction], amount)
            amount -= (gradient + amount / SPREAD**2) / (curvature + SPREAD**-2)
            if not turn and -amount * gradient < LEAST_EXPLAINED * self._squares:
                return 0.0
            if abs(amount) < WORTH_REFINING:
                break
        return float(amount)

    def _normal_equations(
        self, bundle: Bundle, corrections: list[Correction], amount: float
    ) -> tuple[np.ndarray, np.ndarray]:
        def errors(correction: Correction, amount: float) -> tuple[np.ndarray, np.ndarray]:
            """In the picture's own pixels, or shrinking the picture would pass for explaining it."""
            self._adjustment.offset, magnified = correction(amount)
            error, slope = self._adjustment.reproject(bundle)
            return error / magnified, slope / magnified[..., None]

        error, slope = errors(corrections[0], amount)
        by_amount = np.dstack([errors(each, amount + NUDGE)[0] - error for each in corrections]) / NUDGE
        weight = self._adjustment.weight(error, self._outlier_px)
        return _with_bundle_free(self._adjustment, bundle, error, slope, weight, by_amount)


def _with_bundle_free(
    adjustment: Adjustment,
    bundle: Bundle,
    error: np.ndarray,
    slope: np.ndarray,
    weight: np.ndarray,
    by_amount: np.ndarray,
) -> tuple[np.ndarray, np.ndarray]:
    """The curvature and gradient in P amounts with (N, 2, P) derivatives, if the bundle moves to suit them."""
    frame = adjustment.features.frame
    factors, gradient, depth_damping = adjustment.normal_equations(bundle, error, slope, weight, 1e-6, free_lens=True)
    root, rows = np.sqrt(weight)[:, None, None], np.arange(2 * len(frame))
    slope, columns = root * slope, (root * np.dstack([by_amount, error])).reshape(-1, by_amount.shape[2] + 1)

    places = np.repeat(adjustment.corner, 2), rows
    by_depth = sparse.csr_array((slope[..., -1].ravel(), places), (len(depth_damping), len(rows)))
    left = columns - by_depth.T @ (by_depth @ columns / ((by_depth**2).sum(1) + depth_damping)[:, None])

    home = frame[adjustment.starts[:-1]][adjustment.corner]
    lens = np.broadcast_to(len(gradient) - LENS + np.arange(LENS), (len(frame), LENS))
    unknowns = np.hstack([POSE * frame[:, None] + np.arange(POSE), POSE * home[:, None] + np.arange(POSE), lens])
    places = np.repeat(unknowns, 2, axis=0).ravel(), np.repeat(rows, unknowns.shape[1])
    coupling = sparse.coo_array((slope[..., :-1].ravel(), places), (len(gradient), len(rows))) @ left[:, :-1]
    own, moved = columns[:, :-1].T @ left, scipy.linalg.cho_solve(factors, coupling)
    return own[:, :-1] - coupling.T @ moved, own[:, -1] - moved.T @ gradient
