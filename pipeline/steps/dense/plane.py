"""The plane of the ground, by RANSAC."""

from dataclasses import dataclass

import numpy as np

TRIALS = 200
TOLERANCE_M = 0.05
STEEPEST_COSINE = 0.5  # between the normal and the top of the camera, which keeps walls out
LEAST_POINTS = 30


@dataclass(frozen=True)
class Plane:
    up: np.ndarray  # (3,) its unit normal
    point: np.ndarray  # (3,)

    def height_m(self, points: np.ndarray) -> np.ndarray:
        return (points - self.point) @ self.up


def fit_plane(points: np.ndarray, camera: np.ndarray, camera_up: np.ndarray) -> Plane | None:
    """The plane below the camera that most of (N, 3) points lie on; None if there is none. It has no luck in it."""
    if len(points) < LEAST_POINTS:
        return None
    a, b, c = points[np.random.default_rng(0).integers(len(points), size=(3, TRIALS))]
    normal = np.cross(b - a, c - a)
    normal *= np.sign(normal @ camera_up)[:, None] / (np.linalg.norm(normal, axis=1, keepdims=True) + 1e-12)
    possible = (normal @ camera_up > STEEPEST_COSINE) & (((camera - a) * normal).sum(1) > 0)
    votes = (np.abs(points @ normal.T - (a * normal).sum(1)) < TOLERANCE_M).sum(0) * possible
    if votes.max() < LEAST_POINTS:
        return None

    plane = Plane(normal[votes.argmax()], a[votes.argmax()])
    for _ in range(3):
        inliers = points[np.abs(plane.height_m(points)) < TOLERANCE_M]
        up = np.linalg.eigh(np.cov(inliers.T))[1][:, 0]
        plane = Plane(up * np.sign(up @ camera_up), inliers.mean(0))
    return plane
