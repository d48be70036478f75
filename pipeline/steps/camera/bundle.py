"""Bundle adjustment for a camera that is carried: corners' errors, and the smoothness of a walk."""

from dataclasses import dataclass, replace
from typing import Any, Protocol

import numpy as np
import scipy.linalg
from scipy.spatial.transform import Rotation

from footfall.pipeline.steps.camera.features import Features
from footfall.pipeline.steps.camera.gait import Gait
from footfall.pipeline.steps.camera.reprojection import LENS, POSE, eliminate_depths, reproject
from footfall.state.lens import Lens

TURN_RATE_SPREAD = 1.0  # rad/s; it only holds frames in which nothing was followed
CONVERGED = 5e-4  # a round that lowers the cost by less than this share is the last
SETTLED_FOCAL = 0.003  # unless it changes the focal length by more than this share
LOG_FOCAL_SPREAD = 0.25
DISTORTION_SPREAD = 0.05
CORNER_SPREAD_PX = 0.7
LAST_OUTLIER_PX = 0.5
MOMENT_S = 2.0
MEMORY_S = 0.5  # a corner's errors are much alike over this time, so the longer it lasts the less each sighting counts


@dataclass(frozen=True)
class Bundle:
    rotation: np.ndarray  # (T, 3, 3) world from camera
    centre: np.ndarray  # (T, 3)
    inverse_depth: np.ndarray  # (C,) of each corner in its first frame
    lens: Lens


class PathPrior(Protocol):
    """What is known of the (T, 3) camera centres before a corner is seen."""

    def cost(self, centre: np.ndarray) -> float: ...

    def normal_equations(self, centre: np.ndarray) -> tuple[np.ndarray, np.ndarray]: ...


class Adjustment:
    """Levenberg-Marquardt under a Cauchy loss, for one set of sightings."""

    def __init__(
        self,
        features: Features,
        time_s: np.ndarray,
        usual: Lens,
        focal_known: bool = False,
        prior: PathPrior | None = None,
    ) -> None:
        self.features, self.starts, self.time_s, self.usual = features, features.starts, time_s, usual
        self.corner = np.repeat(np.arange(len(self.starts) - 1), np.diff(self.starts))
        self.offset = features.pixel - usual.centre
        self.lens_weight = 1 / np.array([1e-4 if focal_known else LOG_FOCAL_SPREAD, DISTORTION_SPREAD]) ** 2
        age_s = time_s[features.frame] - time_s[features.frame[self.starts[:-1]]][self.corner]
        self.trust = 1 / (1 + age_s / MEMORY_S) / CORNER_SPREAD_PX**2
        self.prior, self.focal_known = prior or Gait(time_s), focal_known
        turns = np.diff(np.eye(len(time_s)), axis=0) / (TURN_RATE_SPREAD * np.diff(time_s).mean())
        self.steadiness = turns.T @ turns

    def reproject(self, bundle: Bundle) -> tuple[np.ndarray, np.ndarray]:
        sightings = (self.starts, self.features.frame, self.offset)
        lens = (float(bundle.lens.focal_px), float(bundle.lens.distortion), bundle.lens.half_diagonal_px)
        return reproject(*sightings, bundle.rotation, bundle.centre, bundle.inverse_depth, *lens)

    def per_corner(self, values: np.ndarray) -> np.ndarray:
        return np.bincount(self.corner, values, len(self.starts) - 1)

    def fit_depths(self, bundle: Bundle) -> Bundle:
        """Place these corners for the bundle's cameras, starting from far away."""
        bundle = replace(bundle, inverse_depth=np.full(len(self.starts) - 1, 0.05))
        for _ in range(4):
            error, slope = self.reproject(bundle)
            step = self._depth_step(error, slope, self.weight(error, 5.0), 1e-3)
            bundle = replace(bundle, inverse_depth=np.maximum(bundle.inverse_depth + step, 0))
        return bundle

    def solve(self, bundle: Bundle, outlier_px: float, rounds: int, free_lens: bool = True) -> Bundle:
        error, slope = self.reproject(bundle)
        cost, damping = self._cost(bundle, error, outlier_px), 1e-6
        for _ in range(rounds):
            moved, moved_error, moved_slope = bundle, error, slope
            # The focal length lies along a bent valley. A step leaves its floor, and one with the lens held returns.
            for free in (True, False) if free_lens else (False,):
                weight = self.weight(moved_error, outlier_px)
                moved = self._step(moved, moved_error, moved_slope, weight, damping, free)
                moved_error, moved_slope = self.reproject(moved)
                if (gain := cost - self._cost(moved, moved_error, outlier_px)) > 0:
                    break
            if not gain > 0:
                damping *= 30
                continue
            refocused = abs(np.log(moved.lens.focal_px / bundle.lens.focal_px)) > SETTLED_FOCAL
            bundle, error, slope, cost, damping = moved, moved_error, moved_slope, cost - gain, damping / 10
            if gain < CONVERGED * cost and not refocused:
                break
        return bundle

    def focal_spread(self, bundle: Bundle) -> float:
        """As a share. Corners of one moment err alike, so it counts how far the moments pull against one another."""
        error, slope = self.reproject(bundle)
        weight = self.weight(error, LAST_OUTLIER_PX)
        factors, gradient, depth_damping = self.normal_equations(bundle, error, slope, weight, 1e-9, free_lens=True)
        response = scipy.linalg.cho_solve(factors, np.eye(1, len(gradient), len(gradient) - LENS)[0])
        moved = self._moved_by(response, slope)
        moved += slope[..., -1] * self._depth_step(moved, slope, weight, depth_damping)[self.corner, None]
        pull = weight * np.einsum("nk,nk->n", error, moved)
        born_s = self.time_s[self.features.frame[self.starts[:-1]]] - self.time_s[0]
        pulls = np.bincount((born_s / MOMENT_S).astype(int), self.per_corner(pull))
        # A longer lens makes the same path smoother, which is no evidence.
        smoothing = response[:-LENS].reshape(-1, POSE)[:, 3:].ravel() @ self.prior.normal_equations(bundle.centre)[1]
        return float(np.sqrt(response[-LENS] + pulls @ pulls + smoothing**2))

    def _moved_by(self, step: np.ndarray, slope: np.ndarray) -> np.ndarray:
        """(N, 2) changes of the errors for a step of the poses and the lens."""
        poses, frame = step[:-LENS].reshape(-1, POSE), self.features.frame
        home = frame[self.starts[:-1]][self.corner]
        moves = np.concatenate([poses[frame], poses[home], np.broadcast_to(step[-LENS:], (len(frame), LENS))], axis=1)
        return np.einsum("nki,ni->nk", slope[..., :-1], moves)

    def _cost(self, bundle: Bundle, error: np.ndarray, outlier_px: float) -> float:
        corners = outlier_px**2 * self.trust @ np.log1p(np.einsum("nk,nk->n", error, error) / outlier_px**2)
        return corners + self.prior.cost(bundle.centre) + self.lens_weight @ self._lens_departure(bundle.lens) ** 2

    def weight(self, error: np.ndarray, outlier_px: float) -> np.ndarray:
        return self.trust / (1 + np.einsum("nk,nk->n", error, error) / outlier_px**2)

    def _lens_departure(self, lens: Lens) -> np.ndarray:
        return np.array([np.log(lens.focal_px / self.usual.focal_px), lens.distortion - self.usual.distortion])

    def _depth_step(
        self, error: np.ndarray, slope: np.ndarray, weight: np.ndarray, damping: np.ndarray | float
    ) -> np.ndarray:
        by_depth = slope[..., -1]
        pull, curvature = (np.einsum("n,nk,nk->n", weight, by_depth, other) for other in (error, by_depth))
        return -self.per_corner(pull) / (self.per_corner(curvature) + damping)

    def normal_equations(
        self, bundle: Bundle, error: np.ndarray, slope: np.ndarray, weight: np.ndarray, damping: float, free_lens: bool
    ) -> tuple[Any, np.ndarray, np.ndarray]:
        """In poses and lens alone: the factored curvature and the gradient. Then each depth's damping."""
        frames, frame = len(self.time_s), self.features.frame
        # A corner at the horizon that is pulled beyond it stays where it is.
        pinned = (bundle.inverse_depth == 0) & (self._depth_step(error, slope, weight, 1.0) < 0)
        depth_damping = np.where(pinned, 1e12, 1.0 + 1e4 * damping)
        normal, gradient = eliminate_depths(self.starts, frame, error, slope, weight, depth_damping, frames)

        prior_normal, prior_gradient = self.prior.normal_equations(bundle.centre)
        poses = normal[:-LENS, :-LENS].reshape(frames, POSE, frames, POSE, copy=False)
        for row, column in np.ndindex(3, 3):
            poses[:, 3 + row, :, 3 + column] += prior_normal[row::3, column::3]
        for axis in range(3):
            poses[:, axis, :, axis] += self.steadiness
        gradient[:-LENS].reshape(frames, POSE)[:, 3:] += prior_gradient.reshape(frames, 3)
        diagonal = np.einsum("ii->i", normal)
        diagonal[-LENS:] += self.lens_weight if free_lens else 1e15
        gradient[-LENS:] += self.lens_weight * self._lens_departure(bundle.lens)
        diagonal[:POSE] += 1e10  # the first pose is the origin
        diagonal += damping * (diagonal + 1)
        return scipy.linalg.cho_factor(normal.T, overwrite_a=True), gradient, depth_damping

    def _step(
        self, bundle: Bundle, error: np.ndarray, slope: np.ndarray, weight: np.ndarray, damping: float, free_lens: bool
    ) -> Bundle:
        factors, gradient, depth_damping = self.normal_equations(bundle, error, slope, weight, damping, free_lens)
        step = -scipy.linalg.cho_solve(factors, gradient, check_finite=False)

        poses, (log_focal, distortion) = step[:-LENS].reshape(-1, POSE), step[-LENS:]
        remaining = error + self._moved_by(step, slope)
        return Bundle(
            Rotation.from_rotvec(poses[:, :3]).as_matrix() @ bundle.rotation,
            bundle.centre + poses[:, 3:],
            np.maximum(bundle.inverse_depth + self._depth_step(remaining, slope, weight, depth_damping), 0),
            replace(
                bundle.lens,
                focal_px=bundle.lens.focal_px * float(np.exp(np.clip(log_focal, -0.3, 0.3))),
                distortion=float(np.clip(bundle.lens.distortion + distortion, -0.6, 0.3)),
            ),
        )
