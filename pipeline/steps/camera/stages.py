"""The two stages that solve for the camera: a cheap one to see whether it travels, and the full one."""

from dataclasses import dataclass, replace
from functools import partial

import cv2
import numpy as np
from scipy.ndimage import median_filter
from scipy.spatial.distance import pdist

from footfall.pipeline.settings import Optics
from footfall.pipeline.steps.camera.background import background_corners, mostly_overhead
from footfall.pipeline.steps.camera.bundle import Adjustment, Bundle
from footfall.pipeline.steps.camera.cameras import Geometry, Landmarks
from footfall.pipeline.steps.camera.features import Features, follow_corners
from footfall.pipeline.steps.camera.gait import Gait
from footfall.pipeline.steps.camera.optics import find_stretch, measure_optics
from footfall.pipeline.steps.camera.solve import solve_bundle, usual_lens
from footfall.pipeline.steps.detection import Detections
from footfall.pipeline.steps.results import Measurements, Result
from footfall.pipeline.video.frames import Decoded, Frames
from footfall.state.lens import Lens

ROUGH_CORNERS = 200
HALF_SECOND = 5  # frames
NEAR = 0.04  # inverse depth: nearer than 25 seconds of walking
LEAST_PARALLAX_PX = 12.0
LEAST_AGREEMENT = 0.5
ZOOM_DOUBT_S = 0.5  # about when it starts and ends
BRIEF_ZOOM_S = 4.0  # a slower one may go on unnoticed


@dataclass(frozen=True)
class Motion(Result):
    """The cheap look at how the camera moves."""

    stretch: float = 0.0


def check_motion(frames: Decoded) -> Motion:
    """Tell a walk from a tripod, a pan or a flight, from small pictures and before any network runs."""
    small = [cv2.pyrDown(grey) for grey in frames.grey]
    lens = usual_lens(small[0].shape[::-1])
    features = follow_corners(small, None, ROUGH_CORNERS)
    before, after = features.pairs(HALF_SECOND)
    moved = np.linalg.norm(features.pixel[after] - features.pixel[before], axis=1)

    even, time_s = features.of_even_frames(), frames.time_s[::2]
    # People are not yet known, and a path that may swerve would follow them.
    bundle, _ = solve_bundle(even, time_s, lens, gait=Gait(time_s, across=1))
    if not len(moved) or not len(bundle.inverse_depth):
        return Motion(measurements={"texture": 0, "stretch": 0})
    reach = pdist(bundle.centre).max() / np.ptp(time_s)
    usual, nearest = reach * np.percentile(bundle.inverse_depth, [50, 95])
    path = np.linalg.norm(np.diff(bundle.centre, axis=0), axis=1).sum() / np.ptp(time_s)
    stretch = find_stretch(bundle, even, time_s)
    return Motion(
        stretch,
        measurements={
            "stretch": stretch,
            "texture": np.median(np.bincount(features.frame[before], minlength=len(small) - HALF_SECOND)),
            "picture_motion_deg_s": np.degrees(2 * np.median(moved) / lens.focal_px),
            "passing_rate_hz": nearest,
            # With no parallax at all the bundle keeps its first guess, which is a straight line.
            "advance": reach / path if usual > 0.002 else 0.0,
        },
    )


def straighten_frames(frames: Decoded, motion: Motion) -> Frames:
    return frames.straightened(motion.stretch)


def solve_camera(frames: Frames, people: Detections, optics: Optics) -> Geometry:
    features = background_corners(frames, people)
    solve = partial(solve_bundle, features, frames.time_s, first_lens(frames, optics), bool(optics.focal_px))
    overhead, (bundle, adjustment) = mostly_overhead(features, people), solve()
    agreement = _agreement(overhead, adjustment)  # little, if it clings to somebody who has no box
    if agreement < LEAST_AGREEMENT and _agreement(overhead, (guided := solve(overhead))[1]) > agreement:
        features, (bundle, adjustment) = overhead, guided
    # Somebody who passes close sweeps the corners away for a moment, which does no harm. A frame with none does.
    holding, linking = (adjustment.features.followed(gap, len(frames)) for gap in (HALF_SECOND, 1))
    around = np.pad(median_filter(holding, 3 * HALF_SECOND), (2, HALF_SECOND - 2), "edge")
    held = np.minimum(around, np.pad(linking, (0, 1), "edge"))
    geometry = geometry_of(frames, features, bundle, adjustment, {"corners": float(held.min())})
    return replace(geometry, held=held, focal_spread=adjustment.focal_spread(bundle))


def _agreement(corners: Features, adjustment: Adjustment) -> float:
    """The share of these corners that the adjustment has kept in its worst moment, over the usual share."""
    kept = corners[np.isin(corners.corner, adjustment.features.corner)]
    counts = [each.followed(HALF_SECOND, len(adjustment.time_s)) + 1 for each in (kept, corners)]
    share = median_filter(np.divide(*counts), 3 * HALF_SECOND)
    return float(share.min() / np.median(share))


def first_lens(frames: Frames, optics: Optics) -> Lens:
    lens = usual_lens(frames.size)
    return replace(lens, focal_px=optics.focal_px / frames.window.scale_y) if optics.focal_px else lens


def geometry_of(
    frames: Frames, features: Features, bundle: Bundle, adjustment: Adjustment, measurements: Measurements
) -> Geometry:
    """features: all that were followed, of which `adjustment` holds the sound ones. measurements: the caller's own."""
    before, _ = adjustment.features.pairs(HALF_SECOND)
    near = bundle.inverse_depth[adjustment.corner[before]] > NEAR
    support = np.bincount(adjustment.features.frame[before[near]] + HALF_SECOND // 2, minlength=len(frames))
    errors = np.delete(np.linalg.norm(adjustment.reproject(bundle)[0], axis=1), adjustment.starts[:-1])
    halved = replace(bundle, rotation=bundle.rotation[::2], centre=bundle.centre[::2])
    optics, zoom_s = measure_optics(halved, features.of_even_frames(), frames.time_s[::2])
    return Geometry(
        frames.time_s,
        bundle.lens,
        bundle.rotation,
        bundle.centre,
        _landmarks(bundle, adjustment),
        support,
        zooming=(abs(frames.time_s - zoom_s.mean()) < np.ptp(zoom_s) / 2 + ZOOM_DOUBT_S)
        | (np.ptp(zoom_s) > BRIEF_ZOOM_S),
        measurements={
            **measurements,
            "reprojection_px": np.median(errors) if len(errors) else 0.0,
            "focal_px": bundle.lens.focal_px * frames.window.scale_y,
            "distortion": bundle.lens.distortion,
            "field_of_view_deg": bundle.lens.field_of_view_deg,
            **optics,
        },
    )


def _landmarks(bundle: Bundle, adjustment: Adjustment) -> Landmarks:
    first, last = adjustment.starts[:-1], adjustment.starts[1:] - 1
    born, frame = adjustment.features.frame[first], adjustment.features.frame[last]
    ray = np.einsum("lij,lj->li", bundle.rotation[born], bundle.lens.rays(adjustment.features.pixel[first]))
    later_ray = ray + bundle.inverse_depth[:, None] * (bundle.centre[born] - bundle.centre[frame])
    parallax = np.linalg.norm(np.cross(ray, later_ray), axis=1) / (ray * later_ray).sum(1)
    sure = (parallax * bundle.lens.focal_px > LEAST_PARALLAX_PX) & (last - first >= 3)
    point = np.einsum("lji,lj->li", bundle.rotation[frame[sure]], later_ray[sure]) / bundle.inverse_depth[sure, None]
    return Landmarks(frame[sure], point.astype(np.float32))
