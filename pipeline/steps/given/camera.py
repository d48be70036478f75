"""The camera from a path that the user has.

The path keeps its course and its unit. Corners settle each pose within a few centimetres of it, because later steps
need frames to agree to a fraction of a pixel, and because that shows whether the path belongs to the video at all.
"""

from dataclasses import dataclass, replace

import numpy as np
from scipy.linalg import orth, orthogonal_procrustes
from scipy.spatial.transform import Rotation

from footfall.errors import SourceError
from footfall.pipeline.given.paths import CameraPath
from footfall.pipeline.settings import Optics
from footfall.pipeline.steps.camera.background import background_corners
from footfall.pipeline.steps.camera.bundle import Adjustment, Bundle
from footfall.pipeline.steps.camera.cameras import Geometry
from footfall.pipeline.steps.camera.features import Features
from footfall.pipeline.steps.camera.solve import without_overlays, without_wrong_corners
from footfall.pipeline.steps.camera.stages import HALF_SECOND, first_lens, geometry_of
from footfall.pipeline.steps.detection import Detections
from footfall.pipeline.steps.given.lens import Rectified
from footfall.pipeline.steps.ground.ticks import poses_at
from footfall.pipeline.steps.results import Measurements
from footfall.pipeline.video.frames import Frames

FARTHEST_POSE_S = 0.55  # from any frame
ANCHOR_SPREAD = 0.02  # of each position, in seconds of walking
MOST_TURN_MISS, TURN_NOISE_DEG = 0.3, 0.5  # a share of the turn, and what even KITTI's truth may miss by
MOST_STEP_MISS = 0.25  # in seconds of walking, over one second
LEAST_AGREEING = 0.5  # of the corners
ADVICE = "Is it of this video, on its clock, and from the camera (x right, y down, z ahead) to the world?"


@dataclass(frozen=True)
class Anchor:
    """Takes the place of `Gait`: what is known of the path before a corner is seen.

    Only its shape counts. A bundle's first pose is fixed, and an error in that one would otherwise bend all the rest.
    """

    centre: np.ndarray

    def cost(self, centre: np.ndarray) -> float:
        return float((self._offsets(centre) ** 2).sum()) / ANCHOR_SPREAD**2

    def normal_equations(self, centre: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        moves = [
            *(np.cross(axis, centre) for axis in np.eye(3)),
            *np.broadcast_to(np.eye(3)[:, None], (3, *centre.shape)),
        ]
        rigid = orth(np.reshape(moves, (6, -1)).T)
        return (np.eye(centre.size) - rigid @ rigid.T) / ANCHOR_SPREAD**2, self._offsets(
            centre
        ).ravel() / ANCHOR_SPREAD**2

    def _offsets(self, centre: np.ndarray) -> np.ndarray:
        given, found = self.centre - self.centre.mean(0), centre - centre.mean(0)
        return found - given @ orthogonal_procrustes(given, found)[0]


def follow_poses(frames: Frames, people: Detections, path: CameraPath, optics: Optics) -> Geometry:
    time_s, calibrated = frames.time_s, frames.lens if isinstance(frames, Rectified) else None
    path, unit = _in_seconds_of_walking(path, time_s)
    lens, features = calibrated or first_lens(frames, optics), background_corners(frames, people)
    start = Bundle(*poses_at(time_s, path.time_s, path.rotation, path.centre), np.empty(0), lens)
    bundle, adjustment, agreeing = _settle(start, features, time_s, bool(optics.focal_px), free_lens=not calibrated)
    turn_miss_deg, turn_deg, step_miss = _misses(path, time_s, bundle)
    for wrong, cause in (
        (turn_miss_deg > MOST_TURN_MISS * turn_deg + TURN_NOISE_DEG, f"its turns are {turn_miss_deg:.2f} degrees off"),
        (step_miss > MOST_STEP_MISS, f"its steps are {step_miss:.0%} off"),
        (agreeing < LEAST_AGREEING, f"only {agreeing:.0%} of the corners agree with it"),
    ):
        if wrong:
            raise SourceError(path.location, f"{path.location} does not fit the picture: {cause}. {ADVICE}")

    measurements: Measurements = {
        # The path carries the camera through a moment with no corners, so it is the usual count that matters.
        "corners": np.median(adjustment.features.followed(HALF_SECOND, len(frames))),
        "pose_miss_deg": turn_miss_deg,
    }
    if isinstance(frames, Rectified):
        measurements |= dict(zip(("axis_x_px", "axis_y_px"), frames.off_centre_px, strict=True), stretch=0.0)
    return replace(
        geometry_of(frames, features, bundle, adjustment, measurements), unit_m=unit if path.metric else None
    )


def _in_seconds_of_walking(path: CameraPath, time_s: np.ndarray) -> tuple[CameraPath, float]:
    """The poses nearest to the frames, in a bundle's unit, and how many of the file's units that is."""
    after = path.time_s.searchsorted(time_s).clip(1, len(path.time_s) - 1)
    gap_s = np.minimum(abs(path.time_s[after] - time_s), abs(path.time_s[after - 1] - time_s))
    if (bare_s := time_s[gap_s > FARTHEST_POSE_S]).size:
        raise SourceError(path.location, f"{path.location} has no poses from {bare_s[0]:.1f} to {bare_s[-1]:.1f} s")
    rows = np.union1d(after - 1, after)
    path = replace(path, time_s=path.time_s[rows], rotation=path.rotation[rows], centre=path.centre[rows])
    seconds = np.linspace(time_s[0], time_s[-1], round(np.ptp(time_s)) + 1)
    marks = poses_at(seconds, path.time_s, path.rotation, path.centre)[1]
    if not (unit := float(np.linalg.norm(np.diff(marks, axis=0), axis=1).sum() / np.ptp(time_s))) > 0:
        raise SourceError(path.location, f"{path.location} stands still while the picture moves")
    return replace(path, centre=(path.centre - marks[0]) / unit), unit


def _settle(
    start: Bundle, features: Features, time_s: np.ndarray, focal_known: bool, free_lens: bool
) -> tuple[Bundle, Adjustment, float]:
    """The bundle, the adjustment that holds the corners that agree with it, and their share."""
    sightings = without_overlays(features).lasting(3)
    adjustment = Adjustment(sightings, time_s, start.lens, focal_known, Anchor(start.centre))
    bundle = adjustment.fit_depths(start)
    for outlier_px in (5.0, 2.0, 0.7):
        bundle = adjustment.solve(bundle, outlier_px, rounds=8, free_lens=free_lens)
    corners = len(bundle.inverse_depth)
    bundle, adjustment = without_wrong_corners(bundle, adjustment)
    agreeing = len(bundle.inverse_depth) / corners if corners else 1.0
    return adjustment.solve(bundle, 0.5, 10, free_lens), adjustment, agreeing


def _misses(path: CameraPath, time_s: np.ndarray, bundle: Bundle) -> tuple[float, float, float]:
    """Over a second: how far the given turns are from the picture's, how large those are, and the same miss for steps.

    They are compared at the times of the given poses, which may be far apart.
    """
    inside = (time_s[0] - 1e-3 < path.time_s) & (path.time_s < time_s[-1] + 1e-3)
    at_s = path.time_s[inside]
    later = at_s.searchsorted(at_s + 0.99)
    first, second = np.flatnonzero(later < len(at_s)), later[later < len(at_s)]

    def moves(rotation: np.ndarray, centre: np.ndarray) -> tuple[Rotation, np.ndarray]:
        back = Rotation.from_matrix(rotation[first]).inv()
        return back * Rotation.from_matrix(rotation[second]), back.apply(centre[second] - centre[first])

    given_turn, given_step = moves(path.rotation[inside], path.centre[inside])
    turn, step = moves(*poses_at(at_s, time_s, bundle.rotation, bundle.centre))
    miss_deg, turn_deg = np.degrees(
        np.percentile([(given_turn.inv() * turn).magnitude(), turn.magnitude()], 75, axis=1)
    )
    return miss_deg, turn_deg, np.linalg.norm(given_step - step, axis=1).max()
