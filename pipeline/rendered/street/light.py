"""Sun, sky and shade. Shadows live in two maps of the ground, so the street's own are cast only once."""

import math

import numpy as np

from footfall.pipeline.rendered.street.materials import kernel, mottle, texture
from footfall.pipeline.rendered.street.rays import Triple, dot, hit, normal_at, step, triple, unit
from footfall.pipeline.rendered.street.solids import GROUND, bounds

SUN = (-0.42, 0.5, 0.757)
SUNLIGHT, SKYLIGHT, BOUNCE = (1.5, 1.33, 1.05), (0.42, 0.5, 0.66), (0.42, 0.36, 0.3)
HAZE, ZENITH = (0.8, 0.92, 1.1), (0.1, 0.3, 0.95)
CORNER_M, CELL_M, CELLS = (-3.0, -14.0), 0.035, (2600, 900)
CONTACT_M = 0.45  # How far a solid darkens the ground beside and below it.


def clear_shade() -> np.ndarray:
    """For each ground cell: the height of the top solid on its way to the sun, and the share of sky that it sees."""
    return np.tile(np.array([-1, 1], np.float32), (*CELLS, 1))


def cast_shade(shade: np.ndarray, solids: np.ndarray) -> None:
    solids = solids[solids["owner"] != GROUND]
    along_sun = np.eye(3) - np.outer([SUN[0], SUN[1], 0], [0, 0, 1 / SUN[2]])
    _cast(shade, solids, *bounds(solids, along_sun), *bounds(solids, np.eye(3)))


@kernel
def _cells(low_m: float, high_m: float, axis: int) -> tuple[int, int]:
    first, last = int((low_m - CORNER_M[axis]) / CELL_M), int((high_m - CORNER_M[axis]) / CELL_M)
    return max(first, 0), min(last + 1, CELLS[axis])


@kernel
def _cast(
    shade: np.ndarray,
    solids: np.ndarray,
    shadow_low: np.ndarray,
    shadow_high: np.ndarray,
    low: np.ndarray,
    high: np.ndarray,
) -> None:
    for k in range(len(solids)):
        for i in range(*_cells(shadow_low[k, 0], shadow_high[k, 0], 0)):
            for j in range(*_cells(shadow_low[k, 1], shadow_high[k, 1], 1)):
                above = step((CORNER_M[0] + i * CELL_M, CORNER_M[1] + j * CELL_M, 0.0), SUN, 50.0)
                height_m = above[2] - SUN[2] * hit(solids[k], above, (-SUN[0], -SUN[1], -SUN[2]))
                shade[i, j, 0] = max(shade[i, j, 0], height_m)
        if low[k, 2] > CONTACT_M:
            continue
        reach_m = min(CONTACT_M, 1.5 * (high[k, 0] - low[k, 0]))
        for i in range(*_cells(low[k, 0] - reach_m, high[k, 0] + reach_m, 0)):
            for j in range(*_cells(low[k, 1] - reach_m, high[k, 1] + reach_m, 1)):
                x, y = CORNER_M[0] + i * CELL_M, CORNER_M[1] + j * CELL_M
                gap = max(low[k, 0] - x, x - high[k, 0], 0.0), max(low[k, 1] - y, y - high[k, 1], 0.0), low[k, 2] / 2
                shade[i, j, 1] = min(shade[i, j, 1], 1 - 0.6 * max(0.0, 1 - math.sqrt(dot(gap, gap)) / reach_m) ** 2)


@kernel
def _exposure(shade: np.ndarray, point: Triple) -> tuple[float, float]:
    """The shares of the sun and, were it on the ground, of the sky that reach a point, blurred over 3 x 3 cells."""
    x, y, _ = step(point, SUN, -point[2] / SUN[2])
    u, v = (x - CORNER_M[0]) / CELL_M, (y - CORNER_M[1]) / CELL_M
    if not (1 < u < CELLS[0] - 2 and 1 < v < CELLS[1] - 2):
        return 1.0, 1.0
    i, j, sun, sky = int(u - 0.5), int(v - 0.5), 0.0, 0.0
    for a in range(3):
        for b in range(3):
            weight = min(1.0, 1.5 - abs(i + a - u)) * min(1.0, 1.5 - abs(j + b - v)) / 4
            sun += weight * (shade[i + a, j + b, 0] < point[2])
            sky += weight * shade[i + a, j + b, 1]
    return sun, sky


@kernel
def _mix(a: Triple, b: Triple, share: float) -> Triple:
    return step(a, step(b, a, -1.0), share)


@kernel
def sky_colour(ray: Triple) -> Triple:
    x, y, z = unit(ray)
    if z < 0:
        return _mix(HAZE, (0.15, 0.14, 0.13), min(1.0, -8 * z))
    cloud = mottle(1.2 * x / (z + 0.2), 1.2 * y / (z + 0.2), 0.1) + 0.3 * mottle(
        9 * y / (z + 0.2), 9 * x / (z + 0.2), 0.1
    )
    return _mix(_mix(HAZE, ZENITH, 1.25 * z / (z + 0.25)), (1.4, 1.4, 1.4), min(0.9, max(0.0, 0.5 * cloud)) ** 2)


@kernel
def surface_colour(
    solid: np.void, shade: np.ndarray, eye: Triple, ray: Triple, depth_m: float, right: Triple, down: Triple
) -> Triple:
    """The light that comes back along a ray; `right` and `down` are the ray's change from pixel to pixel."""
    point = step(eye, ray, depth_m)
    normal = normal_at(solid, point)
    facing = min(dot(normal, ray), -1e-6)
    dx, dy = step(right, ray, -dot(normal, right) / facing), step(down, ray, -dot(normal, down) / facing)
    u, v = (0, 1) if abs(normal[2]) > 0.7 else (0, 2) if abs(normal[1]) > abs(normal[0]) else (1, 2)
    at = point if solid["owner"] < 0 else step(point, triple(solid["centre"]), -1.0)  # Cloth moves with its wearer.
    tone = texture(solid, at[u], at[v], depth_m * (abs(dx[u]) + abs(dy[u])), depth_m * (abs(dx[v]) + abs(dy[v])))

    on_ground = solid["owner"] == GROUND
    sun, sky = _exposure(shade, point if on_ground else step(point, normal, 2 * CELL_M))  # Clear of its own shadow.
    sky = sky if on_ground else min(1.0, 0.65 + 0.6 * point[2])
    light = step((0.0, 0.0, 0.0), _mix(BOUNCE, SKYLIGHT, 0.5 + 0.5 * normal[2]), sky)
    light = step(light, SUNLIGHT, sun * (0.5 + 0.5 * sky) * max(0.0, dot(normal, SUN)))
    red, green, blue = triple(solid["colour"])
    colour = tone * red * light[0], tone * green * light[1], tone * blue * light[2]
    if solid["gloss"] > 0:
        fresnel = solid["gloss"] * (1 + 3 * (1 + dot(normal, unit(ray))) ** 4)
        colour = _mix(colour, sky_colour(step(ray, normal, -2 * facing)), fresnel)
    return _mix(colour, HAZE, depth_m**2 / (depth_m**2 + 180.0**2))
