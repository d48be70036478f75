"""The ground stage for dense depth: a plane gives gravity and the camera's height, and people's statures check it."""

from dataclasses import replace

import numpy as np
from scipy.spatial.transform import Rotation

from footfall.pipeline.settings import Scale
from footfall.pipeline.steps.camera.cameras import Geometry, Landmarks
from footfall.pipeline.steps.dense.cameras import read_pixels
from footfall.pipeline.steps.dense.depth import Depth
from footfall.pipeline.steps.dense.plane import Plane, fit_plane
from footfall.pipeline.steps.detection import Detections
from footfall.pipeline.steps.ground.level import UP, level
from footfall.pipeline.steps.ground.link import Links
from footfall.pipeline.steps.ground.metres import Metres, believe_height
from footfall.pipeline.steps.ground.shot import Shot
from footfall.pipeline.steps.ground.stage import Ground, measure_walk
from footfall.pipeline.steps.ground.ticks import from_first_tick
from footfall.pipeline.steps.results import Measurements
from footfall.pipeline.steps.walkability import Walkability
from footfall.pipeline.video.frames import Frames
from footfall.schemas import FRAME_RATE_HZ
from footfall.schemas.ground_map import WALKABLE

STRIDE = 10  # depth pixels
CONFIDENT = 0.8 * WALKABLE
RANGE_M = 10.0
DEPTH_SPREAD = 0.1  # the doubt that is assumed about the network's metre, as a share


def fit_ground(
    frames: Frames,
    people: Detections,
    links: Links,
    geometry: Geometry,
    depth: Depth,
    walkability: Walkability,
    scale: Scale,
) -> Ground:
    """From the pixels that are confidently walkable."""
    confident = read_pixels(walkability.score, depth.grid(STRIDE)) > CONFIDENT
    points = _best_views(people, geometry, depth, dict(zip(walkability.frame, confident, strict=True)))
    return _stand(frames, people, links, geometry, points, scale)


def fit_ground_unaided(
    frames: Frames, people: Detections, links: Links, geometry: Geometry, depth: Depth, scale: Scale
) -> Ground:
    """From the lower half of the picture, for a segmenter that needs the ground before it can be prompted."""
    lower_half = depth.grid(STRIDE)[..., 1] > geometry.lens.centre[1]
    points = _best_views(people, geometry, depth, dict.fromkeys(people.looked, lower_half))
    return _stand(frames, people, links, geometry, points, scale)


def _best_views(
    people: Detections, geometry: Geometry, depth: Depth, ground_pixels: dict[int, np.ndarray]
) -> dict[int, np.ndarray]:
    """The frame of each second that shows the most near ground, and that ground's (N, 3) points."""
    grid, depth_m = depth.grid(STRIDE), depth.scaled_to(geometry).thinned(STRIDE).cpu().numpy()
    usable = {
        frame: shown & read_pixels(people.clear(frame, depth.size), grid) & (depth_m[frame] < RANGE_M)
        for frame, shown in ground_pixels.items()
    }
    best = {frame // FRAME_RATE_HZ: frame for frame in sorted(usable, key=lambda frame: usable[frame].sum())}
    return {
        frame: geometry.centre[frame] + (geometry.rays(frame, grid) * depth_m[frame, ..., None])[usable[frame]]
        for frame in sorted(best.values())
    }


def _stand(
    frames: Frames, people: Detections, links: Links, geometry: Geometry, points: dict[int, np.ndarray], scale: Scale
) -> Ground:
    camera_up = -geometry.rotation[:, :, 1]
    # Each view's own plane gives the camera's height, which a hill or a drifting world would spoil if one plane did.
    planes = {frame: fit_plane(each, geometry.centre[frame], camera_up[frame]) for frame, each in points.items()}
    heights = [float(plane.height_m(geometry.centre[frame])) for frame, plane in planes.items() if plane]
    usual_up = camera_up.mean(0) / np.linalg.norm(camera_up.mean(0))
    plane = fit_plane(np.concatenate([np.empty((0, 3)), *points.values()]), geometry.centre.mean(0), usual_up)
    ground_seen = len(heights) / max(len(points), 1) if plane else 0.0
    # With no ground the gates reject the clip, and a guess lets the later stages run for somebody who keeps it.
    heights = heights or [scale.usual_camera_height_m]
    low_m, height_m, high_m = np.percentile(heights, [10, 50, 90])
    plane = plane or Plane(usual_up, geometry.centre.mean(0) - height_m * usual_up)

    upright = Rotation.align_vectors(UP, plane.up)[0].as_matrix()
    origin = geometry.centre[0] - plane.height_m(geometry.centre[0]) * plane.up
    stretch = scale.camera_height_m / height_m if scale.camera_height_m else 1.0
    ground = Ground(
        geometry.time_s,
        geometry.lens,
        *from_first_tick(
            frames.first_tick_s,
            geometry.time_s,
            upright @ geometry.rotation,
            stretch * (geometry.centre - origin) @ upright.T,
        ),
        Landmarks(geometry.landmarks.frame, float(stretch) * geometry.landmarks.point),
        frames.first_tick_s,
    )
    return replace(
        ground,
        measurements={
            "ground_seen": ground_seen,
            "camera_height_m": stretch * height_m,
            "height_spread": (high_m - low_m) / 2 / height_m,
            # The plane follows a slope, so only upright edges can tell that there is one.
            "slope_deg": level(frames, people, geometry).slope_deg,
            **_check_metres(height_m, believe_height(people, links, ground, scale, Shot()).metres),
            **measure_walk(ground.time_s, ground.centre),
        },
    )


def _check_metres(height_m: float, other: Metres) -> Measurements:
    """The camera's height by the network, against that by people's statures or by the user's word."""
    gap = abs(np.log(other.camera_height_m / height_m))
    spreads = {"given": 0.0, "stature": np.hypot(gap, other.spread), "prior": DEPTH_SPREAD}
    return {
        "scale_source": "given" if other.source == "given" else "depth",
        "scale_spread": spreads[other.source],
        "scale_people": other.people,
        "scale_disagreement": gap / np.hypot(DEPTH_SPREAD, other.spread),
    }
