"""Redrawing frames from a calibrated lens as a `Lens` would draw them: centred, and with square pixels.

That `Lens` is the one most like the real one. So little moves that a crop and a scale still lead back to the source.
"""

from dataclasses import dataclass, replace

import cv2
import numpy as np

from footfall.pipeline.given.records import Calibration
from footfall.pipeline.video.frames import Decoded, Frames, Window
from footfall.state.lens import Lens

WIDEST_DEG = 70  # from the axis to a corner. Rays are scaled to a depth of 1, which a wider view would strain


@dataclass(frozen=True)
class Rectified(Frames):
    lens: Lens | None = None
    off_centre_px: tuple[float, float] = (0.0, 0.0)  # of the optical axis, in the upright source


@dataclass(frozen=True)
class Calibrated:
    calibration: Calibration
    source_size: tuple[int, int]

    def pixels(self, rays: np.ndarray) -> np.ndarray:
        """Where (N, 3) rays whose z is 1 show in the source, from its top left corner."""
        lens, zero = self.calibration, np.zeros(3)
        if lens.model == "unified":
            flat = rays[:, :2] / (1 + lens.terms[0] * np.linalg.norm(rays, axis=1, keepdims=True))
        elif lens.model == "fisheye":
            terms = np.pad(np.array(lens.terms, float), (0, 4 - len(lens.terms)))
            flat = cv2.fisheye.distortPoints(rays[None, :, :2].copy(), np.eye(3), terms)
        else:
            terms = np.pad(np.array(lens.terms, float), (0, 8 - len(lens.terms)))
            flat = cv2.projectPoints(rays, zero, zero, np.eye(3), terms)[0]
        return (flat.reshape(-1, 2) * lens.focal + lens.principal) * self.source_size


def rectify_frames(frames: Decoded, calibrated: Calibrated) -> Frames:
    old, calibration = frames.window, calibrated.calibration
    (fx, fy), axis = np.multiply([calibration.focal, calibration.principal], calibrated.source_size)
    corner, old_scale = np.array([old.left_px, old.top_px]), np.array([old.scale_x, old.scale_y])
    scale = old.scale_y * np.array([fx / fy, 1])
    lens = _nearest_lens(calibrated, axis, scale, np.minimum(axis - corner, corner + old_scale * frames.size - axis))

    grid = np.dstack(np.meshgrid(np.arange(lens.width), np.arange(lens.height)))
    places = (calibrated.pixels(lens.rays(grid.reshape(-1, 2))) - corner) / old_scale - 0.5
    across, down = places.T.reshape(2, lens.height, lens.width).astype(np.float32)
    rgb = np.array([cv2.remap(each, across, down, cv2.INTER_CUBIC, None, cv2.BORDER_REPLICATE) for each in frames.rgb])
    window = Window(*(axis - scale * lens.size / 2).tolist(), *scale.tolist())
    off_x, off_y = (axis - np.divide(calibrated.source_size, 2)).tolist()
    return Rectified(rgb, frames.time_s, window, frames.first_tick_s, lens, (off_x, off_y))


def _nearest_lens(calibrated: Calibrated, axis: np.ndarray, scale: np.ndarray, reach: np.ndarray) -> Lens:
    """reach: the source's pixels on each side of the axis. scale: those to a pixel of the new frames."""
    half = reach / scale
    corner_px = np.linalg.norm(half)
    slope = np.tan(np.radians(np.linspace(0.1, WIDEST_DEG, 700)))
    rays = np.column_stack([slope[:, None] * half / corner_px, np.ones(len(slope))])
    radius = np.linalg.norm((calibrated.pixels(rays) - axis) / scale, axis=1)
    # A polynomial turns back somewhere beyond what it was fitted to.
    usable = np.logical_and.accumulate((np.diff(radius, prepend=0) > 0) & (radius < corner_px + 2))
    radius, slope = radius[usable], slope[usable]
    width, height = (2 * np.floor(half * min(radius[-1] / corner_px, 1) + 1e-6)).astype(int).tolist()
    lens = Lens(width, height, 1.0)
    bend, focal_px = np.polyfit((radius / lens.half_diagonal_px) ** 2, radius / slope, 1, w=slope / (1 + slope**2))
    return replace(lens, focal_px=float(focal_px), distortion=float(bend / focal_px))
