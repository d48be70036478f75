"""The ground stage for cameras that come with no depth."""

from dataclasses import dataclass, replace

import numpy as np
from scipy.ndimage import median_filter

from footfall.pipeline.settings import Scale
from footfall.pipeline.steps.camera.cameras import Cameras, Geometry, Landmarks
from footfall.pipeline.steps.detection import Detections
from footfall.pipeline.steps.given.metres import metres_of_poses
from footfall.pipeline.steps.ground.footsteps import measure_steps
from footfall.pipeline.steps.ground.height import vote_on_heights
from footfall.pipeline.steps.ground.level import follow_camber, level
from footfall.pipeline.steps.ground.link import Links
from footfall.pipeline.steps.ground.metres import Metres, believe_height
from footfall.pipeline.steps.ground.scale import find_scaling, follow_height
from footfall.pipeline.steps.ground.shot import Shot
from footfall.pipeline.steps.ground.ticks import from_first_tick
from footfall.pipeline.steps.results import Measurements
from footfall.pipeline.video.frames import Frames
from footfall.schemas import FRAME_RATE_HZ

# The doubt about the horizon. No pavement is perfectly flat, and a tilt is what would explain a doubt about the height.
LEAST_LEVEL_SPREAD_DEG = 0.1
TILT_PER_HEIGHT = 0.15
SLOWEST_WALK_M_S = 0.5
MOMENT_FRAMES = 31  # where the unit leaps, it is unsure for a moment which side of the leap a frame is on


@dataclass(frozen=True)
class Ground(Cameras):
    """The cameras in the episode's world: metres, z up, and the ground at z = 0."""

    first_tick_s: float = 0.0
    # For each frame, where corners gave the geometry.
    height_spread: np.ndarray | None = None
    grade_deg: np.ndarray | None = None

    def on_ground(self, frame: np.ndarray | int, pixels: np.ndarray) -> np.ndarray:
        """The (..., 3) points of the ground that pixels would show; NaN above the horizon."""
        rays, centre = self.rays(frame, pixels), self.centre[frame]
        return centre - rays * centre[..., 2:] / np.where(rays[..., 2:] < -1e-4, rays[..., 2:], np.nan)


def find_ground(
    frames: Frames, people: Detections, links: Links, geometry: Geometry, scale: Scale, shot: Shot
) -> Ground:
    levelled = level(frames, people, geometry)
    rough = follow_height(vote_on_heights(frames, people, levelled.geometry))
    cameras = shot.through_lens(follow_camber(levelled.geometry, rough.height), frames.window.scale_y)
    belief, gait = believe_height(people, links, cameras, scale, shot), measure_steps(cameras)
    scaling = find_scaling(vote_on_heights(frames, people, cameras), gait, belief, cameras.focal_spread)
    cameras, heights = cameras.refocused(scaling.refocus), scaling.heights
    by_steps = belief.source == "prior" and gait is not None
    height_m = belief.given_m or scaling.camera_height_m
    metres = Metres(height_m, "steps" if by_steps else belief.source, scaling.spread, belief.people)

    metres_per_unit = metres.camera_height_m / heights.height
    if geometry.unit_m:
        metres = metres_of_poses(geometry.unit_m * float(np.median(heights.height)), belief.metres)
        metres = replace(metres, spread=np.hypot(metres.spread, np.median(heights.spread)))
        metres_per_unit = np.full(len(frames), geometry.unit_m)
    steps = np.diff(cameras.centre[:, :2], axis=0, prepend=cameras.centre[:1, :2]) * metres_per_unit[:, None]
    centre = np.column_stack([steps.cumsum(0), metres.camera_height_m + cameras.centre[:, 2] * metres_per_unit])
    # Where the walker stands still, no distance hangs on the unit.
    walking = (np.gradient(cameras.travelled) * metres_per_unit * FRAME_RATE_HZ / SLOWEST_WALK_M_S).clip(max=1)
    height_spread = median_filter(heights.spread * walking, MOMENT_FRAMES)
    seen_from = cameras.landmarks.frame
    return Ground(
        cameras.time_s,
        cameras.lens,
        *from_first_tick(frames.first_tick_s, cameras.time_s, cameras.rotation, centre),
        Landmarks(seen_from, cameras.landmarks.point * metres_per_unit[seen_from, None]),
        frames.first_tick_s,
        height_spread,
        levelled.grade_deg,
        measurements={
            "camera_height_m": metres.camera_height_m,
            "scale_source": metres.source,
            "scale_spread": metres.spread,
            "focal_px": cameras.lens.focal_px * frames.window.scale_y,
            "focal_spread": cameras.focal_spread,
            "field_of_view_deg": cameras.lens.field_of_view_deg,
            "scale_people": metres.people,
            "height_spread": height_spread.max(),
            "level_spread_deg": np.hypot(
                LEAST_LEVEL_SPREAD_DEG, np.degrees(TILT_PER_HEIGHT * np.median(heights.spread))
            ),
            "scale_drift": heights.height.max() / heights.height.min(),
            "slope_deg": levelled.slope_deg,
            **vars(shot),
            **measure_walk(cameras.time_s, centre),
        },
    )


def measure_walk(time_s: np.ndarray, centre: np.ndarray) -> Measurements:
    """What a metric path says about the walker."""
    xy, lag = centre[:, :2], min(2 * FRAME_RATE_HZ, len(centre) - 1)
    speed = np.linalg.norm(xy[lag:] - xy[:-lag], axis=1) / np.maximum(time_s[lag:] - time_s[:-lag], 0.1)
    return {
        "path_m": np.linalg.norm(np.diff(xy, axis=0), axis=1).sum(),
        "travel_m": np.linalg.norm(xy - xy[0], axis=1).max(),
        "speed_m_s": np.median(speed),
        "top_speed_m_s": speed.max(),
        "unevenness_m": np.ptp(centre[:, 2]),
    }
