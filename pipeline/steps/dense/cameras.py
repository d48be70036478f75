"""The geometry stage for dense depth: the network's cameras, checked against corners that it had no part in."""

import cv2
import numpy as np
from scipy.ndimage import median_filter

from footfall.pipeline.steps.camera.cameras import Cameras, Geometry, Landmarks
from footfall.pipeline.steps.camera.features import follow_corners
from footfall.pipeline.steps.camera.stages import HALF_SECOND
from footfall.pipeline.steps.dense.depth import Depth
from footfall.pipeline.steps.detection import Detections
from footfall.pipeline.video.frames import Frames
from footfall.state.lens import Lens

LANDMARK_STRIDE = 36  # depth pixels: about a hundred points a frame
LANDMARK_RANGE_M = 20.0
CHECK_CORNERS = 60


def read_cameras(frames: Frames, people: Detections, depth: Depth) -> Geometry:
    lens = Lens(*frames.size, depth.focal_px)
    clear = [people.clear(frame, frames.size) for frame in range(len(frames))]
    cameras = Cameras(frames.time_s, lens, depth.rotation, depth.centre, _landmarks(depth, lens, clear))
    frame, miss_px = _follow_and_predict(frames, clear, depth, cameras)
    usual_px = [np.median(miss_px[frame == each]) for each in np.unique(frame)]
    return Geometry(
        frames.time_s,
        lens,
        depth.rotation,
        depth.centre,
        cameras.landmarks,
        support=np.bincount(frame + HALF_SECOND // 2, minlength=len(frames)),
        measurements={
            # With no corner to vouch for it, the geometry is as wrong as it can be.
            "depth_reprojection_px": median_filter(usual_px or [lens.half_diagonal_px], HALF_SECOND).max(),
            "depth_windows": depth.windows,
            "focal_px": lens.focal_px * frames.window.scale_y,
            "distortion": lens.distortion,
            "field_of_view_deg": lens.field_of_view_deg,
        },
    )


def _landmarks(depth: Depth, lens: Lens, clear: list[np.ndarray]) -> Landmarks:
    pixels = depth.grid(LANDMARK_STRIDE)
    depth_m = depth.thinned(LANDMARK_STRIDE).cpu().numpy()
    still = np.array([read_pixels(each, pixels) for each in clear]) & (depth_m > 0) & (depth_m < LANDMARK_RANGE_M)
    return Landmarks(still.nonzero()[0], (depth_m[..., None] * lens.rays(pixels))[still].astype(np.float32))


def read_pixels(image: np.ndarray, grid: np.ndarray) -> np.ndarray:
    """A frame's mask or scores, at the pixels of `Depth.grid`."""
    return image.take(grid[:, 0, 1].round().astype(int), -2).take(grid[0, :, 0].round().astype(int), -1)


def _follow_and_predict(
    frames: Frames, clear: list[np.ndarray], depth: Depth, cameras: Cameras
) -> tuple[np.ndarray, np.ndarray]:
    """The frame of each sighting of a corner, and how far depth and poses miss its place half a second later."""
    small = [cv2.pyrDown(grey) for grey in frames.grey]
    clear = [each[::2, ::2] for each in clear]
    features = follow_corners(small, clear, CHECK_CORNERS)
    features = features[features.times_on([~each for each in clear]) == 0]
    before, after = features.pairs(HALF_SECOND)
    frame, later, pixel = features.frame[before], features.frame[after], 2 * features.pixel[before]
    point = cameras.centre[frame] + cameras.rays(frame, pixel) * depth.at(frame, pixel)[:, None]
    expected = cameras.lens.pixels(np.einsum("nji,nj->ni", cameras.rotation[later], point - cameras.centre[later]))
    miss_px = np.linalg.norm(expected - 2 * features.pixel[after], axis=1)
    solid = np.isfinite(point[:, 0])
    return frame[solid], np.nan_to_num(miss_px[solid], nan=cameras.lens.half_diagonal_px)
