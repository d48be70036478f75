"""The ray caster: one ray a pixel, and three in its place where a solid's outline crosses it."""

import math

import cv2
import numpy as np

from footfall.pipeline.rendered.street.light import sky_colour, surface_colour
from footfall.pipeline.rendered.street.materials import kernel
from footfall.pipeline.rendered.street.rays import dot, graze, hit, step, triple
from footfall.pipeline.rendered.street.solids import FIXTURE, bounds

TILE_PX = 8
NEAR_M = 0.2
EDGE_CONTRAST = 16  # Of 255: a fainter outline shows no steps.
CENTRE_PX = np.zeros((1, 2))
SPREAD_PX = np.array([[-1, -1], [1, 0], [0, 1]]) / 3


def render(
    solids: np.ndarray, shade: np.ndarray, world_from_camera: np.ndarray, focal_px: float, size: tuple[int, int]
) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    """The picture, and at each pixel's centre the depth and the solid's owner (FIXTURE for the sky)."""
    rotation, eye = world_from_camera[:3, :3], world_from_camera[:3, 3]
    centre_px = (np.array(size) - 1) / 2
    low, high = (corner - eye @ rotation for corner in bounds(solids, rotation.T))
    depths_m = np.maximum([low[:, 2:], high[:, 2:]], NEAR_M)
    first_px = (low[:, :2] / depths_m).min(axis=0) * focal_px + centre_px - 1
    last_px = (high[:, :2] / depths_m).max(axis=0) * focal_px + centre_px + 1
    seen = np.flatnonzero((high[:, 2] > NEAR_M) & (last_px > 0).all(axis=1) & (first_px < size).all(axis=1))
    seen = seen[np.argsort(high[seen, 2])]  # Near solids first, so that they spare the tests of those behind.
    extents = np.column_stack([first_px, last_px, high[:, 2]])[seen]
    right, down = rotation.T[:2] / focal_px
    camera = np.array([eye, rotation[:, 2] - centre_px @ [right, down], right, down])

    solids, shape = solids[seen], size[::-1]
    rgb, depth_m, index = np.empty((*shape, 3), np.uint8), np.empty(shape, np.float32), np.empty(shape, np.float32)
    _trace(solids, extents, shade, camera, np.ones(shape, bool), CENTRE_PX, rgb, depth_m, index)
    cross = cv2.getStructuringElement(cv2.MORPH_CROSS, (3, 3))
    contrast = cv2.cvtColor(cv2.morphologyEx(rgb, cv2.MORPH_GRADIENT, cross), cv2.COLOR_RGB2GRAY)
    edges = (contrast > EDGE_CONTRAST) & (cv2.morphologyEx(index, cv2.MORPH_GRADIENT, cross) > 0)
    _trace(solids, extents, shade, camera, edges, SPREAD_PX, rgb, np.empty_like(depth_m), np.empty_like(index))
    return rgb, depth_m, np.append(solids["owner"], FIXTURE)[index.astype(int)]


@kernel
def _trace(
    solids: np.ndarray,
    extents: np.ndarray,
    shade: np.ndarray,
    camera: np.ndarray,
    wanted: np.ndarray,
    offsets_px: np.ndarray,
    rgb: np.ndarray,
    depth_m: np.ndarray,
    index: np.ndarray,
) -> None:
    """Fill the wanted pixels, tile by tile, trying only the solids that come near each tile's central ray."""
    eye, corner, right, down = triple(camera[0]), triple(camera[1]), triple(camera[2]), triple(camera[3])
    height, width = wanted.shape
    spread = TILE_PX * math.sqrt(dot(right, right) / 2)
    in_row, in_tile, soonest_m = np.empty(len(solids), np.int64), np.empty(len(solids), np.int64), np.empty(len(solids))
    for top in range(0, height, TILE_PX):
        row_count = 0
        for k in range(len(solids)):
            in_row[row_count] = k
            row_count += extents[k, 1] < top + TILE_PX and extents[k, 3] > top
        for left in range(0, width, TILE_PX):
            central = step(step(corner, right, left + (TILE_PX - 1) / 2), down, top + (TILE_PX - 1) / 2)
            count = 0
            for k in in_row[:row_count]:
                if extents[k, 0] < left + TILE_PX and extents[k, 2] > left:
                    enter_m, leave_m = graze(solids[k], eye, central, spread, extents[k, 4])
                    if enter_m < leave_m < extents[k, 4] / 2:  # A long solid, met early: the bound can be tighter.
                        enter_m, leave_m = graze(solids[k], eye, central, spread, leave_m)
                    in_tile[count], soonest_m[count] = k, enter_m
                    count += enter_m < leave_m

            for y in range(top, min(top + TILE_PX, height)):
                for x in range(left, min(left + TILE_PX, width)):
                    if not wanted[y, x]:
                        continue
                    total = (0.0, 0.0, 0.0)
                    for sample in range(len(offsets_px)):
                        ray = step(step(corner, right, x + offsets_px[sample, 0]), down, y + offsets_px[sample, 1])
                        nearest, nearest_m = -1, math.inf
                        for n in range(count):
                            t = hit(solids[in_tile[n]], eye, ray) if soonest_m[n] < nearest_m else math.inf
                            if t < nearest_m:
                                nearest, nearest_m = in_tile[n], t
                        if nearest < 0:
                            colour = sky_colour(ray)
                        else:
                            colour = surface_colour(solids[nearest], shade, eye, ray, nearest_m, right, down)
                        total = step(total, colour, 1 / len(offsets_px))
                        depth_m[y, x], index[y, x] = nearest_m, nearest
                    for channel in range(3):
                        light = max(total[channel], 0.0)
                        rgb[y, x, channel] = 255 * math.sqrt(light / math.sqrt(0.75 + light**2))  # Soft highlights.
