"""People, as rounded limbs. A face, feet and a stride show which way each is heading."""

import math

import numpy as np

from footfall.sim.core.chance import subkey, uniform
from footfall.sim.first_person.canvas import Canvas, Colour, colour_of, paint, row_of
from footfall.state.compiled import rule
from footfall.state.footprint import in_axes, in_frame

SKIN, HAIR, COAT, TROUSERS, DARK, SHIRT = range(6)
NEAR_M = 0.12
STRIDES_HZ = 0.9

# A limb's two ends as (ahead, left, up, swing), in metres for a stature of 1.7 m; then its radius and its material.
# An end moves ahead by its swing at the height of a stride.
_LEFT_HALF = [
    (0.0, 0.09, 0.88, 0.0, 0.03, 0.1, 0.5, 0.17, 0.085, TROUSERS),
    (0.03, 0.1, 0.5, 0.17, -0.02, 0.1, 0.1, 0.3, 0.062, TROUSERS),
    (-0.03, 0.1, 0.05, 0.3, 0.13, 0.11, 0.045, 0.3, 0.048, DARK),
    (0.0, 0.06, 0.98, 0.0, 0.0, 0.085, 1.33, 0.0, 0.125, COAT),
    (0.0, 0.21, 1.37, 0.0, -0.02, 0.25, 1.1, -0.1, 0.052, COAT),
    (-0.02, 0.25, 1.1, -0.1, 0.06, 0.24, 0.86, -0.2, 0.04, SKIN),
    (0.1, 0.038, 1.6, 0.0, 0.1, 0.038, 1.6, 0.0, 0.018, DARK),
]
_MIDDLE = [
    (0.08, 0.0, 1.02, 0.0, 0.08, 0.0, 1.35, 0.0, 0.06, SHIRT),
    (0.0, 0.0, 1.42, 0.0, 0.0, 0.0, 1.52, 0.0, 0.05, SKIN),
    (0.02, 0.0, 1.56, 0.0, 0.015, 0.0, 1.6, 0.0, 0.09, SKIN),
    (-0.03, 0.0, 1.57, 0.0, -0.01, 0.0, 1.63, 0.0, 0.098, HAIR),
]
_LIMBS = np.vstack([_LEFT_HALF, np.multiply(_LEFT_HALF, (1, -1, 1, -1, 1, -1, 1, -1, 1, 1)), _MIDDLE])

type Point = tuple[float, float, float]


@rule
def draw_person(canvas: Canvas, person: np.ndarray, key: int, time_s: float) -> None:
    """person: x, y, vx, vy, or NaN for nobody. The key gives their clothes and their stature."""
    ahead, left = in_frame(canvas.pose, person[0], person[1])
    if not ahead > NEAR_M or (abs(left) - 0.6) * canvas.focal_px > (ahead + 0.6) * len(canvas.rgb) / 2:
        return
    # Somebody who stands faces a way of their own.
    habit = 2 * math.pi * uniform(key, 10)
    cos, sin = in_axes(canvas.pose, person[2] + 0.05 * math.cos(habit), person[3] + 0.05 * math.sin(habit))
    speed, size = math.hypot(cos, sin) + 1e-9, 0.9 + 0.2 * uniform(key, 11)
    cos, sin = cos / speed * size, sin / speed * size
    swing = min(speed, 1.0) * math.sin(2 * math.pi * STRIDES_HZ * time_s + habit)
    for limb in _LIMBS:
        one, other = limb[0] + limb[3] * swing, limb[4] + limb[7] * swing
        _draw_limb(
            canvas,
            _shown(canvas, ahead + cos * one - sin * limb[1], left + sin * one + cos * limb[1], limb[2] * size),
            _shown(canvas, ahead + cos * other - sin * limb[5], left + sin * other + cos * limb[5], limb[6] * size),
            limb[8] * size,
            _colour(key, int(limb[9])),
        )


@rule
def _colour(key: int, material: int) -> Colour:
    if material == SKIN:
        tone = 0.35 + 0.62 * uniform(key, 12)
        return tone, tone * (0.58 + 0.2 * tone), tone * (0.42 + 0.25 * tone)
    if material == HAIR:
        tone = 0.08 + 0.6 * uniform(key, 13) ** 3
        return tone, 0.75 * tone, 0.5 * tone
    if material == COAT:
        return colour_of(subkey(key, material), 0.25, 1.0, 0.85)
    if material == TROUSERS:
        return colour_of(subkey(key, material), 0.12, 0.55, 0.5)
    return colour_of(subkey(key, material), 0.7, 1.0, 0.3) if material == SHIRT else (0.08, 0.07, 0.07)


@rule
def _shown(canvas: Canvas, ahead_m: float, left_m: float, height_m: float) -> Point:
    """The row, the column and the depth of a point."""
    depth_m = max(ahead_m, NEAR_M)
    return row_of(canvas, depth_m, height_m), len(canvas.rgb) / 2 - left_m * canvas.focal_px / depth_m, depth_m


@rule
def _draw_limb(canvas: Canvas, one: Point, other: Point, radius_m: float, colour: Colour) -> None:
    down, right, side = other[0] - one[0], other[1] - one[1], len(canvas.rgb)
    per_length = 1 / (down * down + right * right + 1e-9)
    reach_px = radius_m * canvas.focal_px / min(one[2], other[2])
    for row in _between(one[0], other[0], reach_px, side):
        for column in _between(one[1], other[1], reach_px, side):
            y, x = row + 0.5 - one[0], column + 0.5 - one[1]
            share = min(max((y * down + x * right) * per_length, 0.0), 1.0)
            depth_m = one[2] + share * (other[2] - one[2])
            out = ((y - share * down) ** 2 + (x - share * right) ** 2) * (depth_m / (radius_m * canvas.focal_px)) ** 2
            if out < 1:
                bulge = math.sqrt(1 - out)
                if depth_m - radius_m * bulge < canvas.depth_m[row, column]:
                    paint(canvas, row, column, colour, 0.6 + 0.4 * bulge, depth_m - radius_m * bulge)


@rule
def _between(one: float, other: float, margin: float, side: int) -> range:
    return range(max(int(min(one, other) - margin), 0), min(int(max(one, other) + margin) + 1, side))
