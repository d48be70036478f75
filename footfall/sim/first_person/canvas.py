"""The lens, and painting one pixel."""

import math
from typing import NamedTuple

import numpy as np

from footfall.sim.core.chance import uniform
from footfall.state.compiled import rule
from footfall.state.footprint import Pose

type Colour = tuple[float, float, float]

_GRAIN = np.array([uniform(0, cell) for cell in range(64 * 64)], np.float32)


class Optics(NamedTuple):
    """A level pinhole camera with a square picture. It is low and wide, so that it sees the foot of a near wall."""

    pixels: int = 112
    view_deg: float = 100.0
    height_m: float = 0.6
    horizon: float = 0.4  # from the top, as a share of the picture


class Canvas(NamedTuple):
    """One picture in the making."""

    rgb: np.ndarray  # (pixels, pixels, 3) uint8
    depth_m: np.ndarray  # (pixels, pixels) along the optical axis
    pose: Pose
    height_m: float
    focal_px: float
    horizon_px: float


@rule
def canvas_of(optics: Optics, pose: Pose, rgb: np.ndarray, depth_m: np.ndarray) -> Canvas:
    focal_px = optics.pixels / 2 / math.tan(math.radians(optics.view_deg) / 2)
    return Canvas(rgb, depth_m, pose, optics.height_m, focal_px, optics.horizon * optics.pixels)


@rule
def row_of(canvas: Canvas, depth_m: float, height_m: float) -> float:
    """Where a point shows, in pixels from the picture's top edge."""
    return canvas.horizon_px + (canvas.height_m - height_m) * canvas.focal_px / depth_m


@rule
def paint(canvas: Canvas, row: int, column: int, colour: Colour, light: float, depth_m: float) -> None:
    canvas.depth_m[row, column] = depth_m
    for channel in range(3):
        canvas.rgb[row, column, channel] = int(min(colour[channel] * light, 1.0) * 255)


@rule
def colour_of(key: int, darkest: float, lightest: float, tint: float) -> Colour:
    """A colour that follows from a key. tint: from 0, for a grey, to 1."""
    value = darkest + (lightest - darkest) * uniform(key, 0)
    red, green, blue = uniform(key, 1), uniform(key, 2), uniform(key, 3)
    return value * (1 - tint * red), value * (1 - tint * green), value * (1 - tint * blue)


@rule
def grain(x: float, y: float) -> float:
    """A random number in (0, 1) for each unit square of the plane."""
    return _GRAIN[(math.floor(x) & 63) * 64 + (math.floor(y) & 63)]
