"""The map that the walker's camera builds up, with the flaws of one made from video."""

import numpy as np
from numba import njit
from numpy.random import Generator

from ...schemas import CELL_M, GroundMap
from ...schemas.ground_map import WALKABLE
from ...state.fusion import MapFusion
from .camera import COLUMNS, Look, Sheet, score_cells
from .fields import length

FUSION_RATE = 0.5
TRAIL_M = 0.55  # covers the robot's footprint at any yaw
TRAIL_SCORE = 0.4 * WALKABLE
PATCHES_PER_M2 = 0.03


def reveal_map(rng: Generator, clearance_m: np.ndarray, places: np.ndarray, yaw: np.ndarray, noise: float) -> GroundMap:
    """The map in the walker's first frame, from everybody's (T, N) places in the site, the walker's first.

    noise: from 0, for a true map, to 1.
    """
    half_view, near_m, far_m = np.tan(np.radians(rng.uniform(55, 100)) / 2), rng.uniform(1.2, 2.5), rng.uniform(7, 10)
    along = np.exp(1j * yaw[0])
    trail = (places[:, 0] - places[0, 0]) / along
    xy = np.column_stack([trail.real, trail.imag])
    low, high = (np.floor(edge / CELL_M).astype(int) for edge in (xy.min(0) - far_m, xy.max(0) + far_m))
    corner = complex(*(low + 0.5)) * CELL_M
    fusion = MapFusion(np.zeros(2, int), high - low + 1, FUSION_RATE)
    doubt, least = _false_patches(rng, fusion.values.shape, noise), np.zeros(fusion.values.shape)
    # Flaws may grey the ground that the walker covers, but never block it.
    _stamp(least, trail - corner, np.full(len(trail), TRAIL_M), np.full(len(trail), TRAIL_SCORE), 0.0)
    sheet = Sheet(places[0, 0] + corner * along, along, doubt, least)

    frames = np.arange(0, len(yaw), rng.integers(4, 7))
    frames = frames[(rng.random(len(frames)) > 0.2 * noise) | (frames == 0)]
    looks = len(frames)
    place = places[frames, 0] + noise * rng.uniform(-0.1, 0.1, (looks, 2)) @ [1, 1j]
    facing = np.exp(1j * (yaw[frames] + rng.uniform(-0.08, 0.08, looks)))
    edge_error_m = noise * _ripples(rng, looks, -0.5, 0.4)
    band_m = 0.5 + noise * _ripples(rng, looks, -0.7, 1.2).clip(0)
    smear_m = noise * _ripples(rng, looks, -0.5, 1.2).clip(0)
    trust = rng.uniform(0.3, 1, looks)

    changes = []
    for at, frame in enumerate(frames):
        look = Look(
            place[at], facing[at], half_view, near_m, far_m, edge_error_m[at], band_m[at], smear_m[at], trust[at]
        )
        changes.append(fusion.fold(*score_cells(look, sheet, clearance_m, places[frame, 1:], fusion.values)))
    cells, values = zip(*changes, strict=True)
    return GroundMap(np.repeat(frames, [len(each) for each in values]), np.vstack(cells) + low, np.hstack(values))


def _ripples(rng: Generator, looks: int, low: float, high: float) -> np.ndarray:
    """(looks, COLUMNS) values that vary smoothly across each picture, as the errors of a mask's edge do."""
    knots = rng.uniform(low, high, (looks, 13))
    knot, share = np.divmod(np.arange(COLUMNS) * 12 / COLUMNS, 1)
    return knots[:, knot.astype(int)] * (1 - share) + knots[:, knot.astype(int) + 1] * share


def _false_patches(rng: Generator, shape: tuple[int, ...], noise: float) -> np.ndarray:
    """Shadows, puddles and reflections: speckled blots of doubt, of which the worst read as obstacles."""
    size_m = np.array(shape) * CELL_M
    count = int(noise * PATCHES_PER_M2 * size_m.prod())
    doubt = np.zeros(shape)
    centres = rng.random((count, 2)) * size_m @ [1, 1j]
    _stamp(doubt, centres, rng.uniform(0.2, 1.3, count), rng.uniform(0.3, 1.4, count) ** 2, 1.0)
    blotted = doubt > 0
    doubt[blotted] *= rng.uniform(0.5, 1.5, blotted.sum())
    return doubt


@njit(cache=True)
def _stamp(grid: np.ndarray, centres: np.ndarray, radii_m: np.ndarray, heights: np.ndarray, fade: float) -> None:
    """Raise the grid to discs, each of which loses the share `fade` of its height towards its rim."""
    for disc in range(len(centres)):
        centre, radius = centres[disc] * (1 / CELL_M), radii_m[disc] / CELL_M
        for i in range(max(int(centre.real - radius), 0), min(int(centre.real + radius) + 1, grid.shape[0])):
            for j in range(max(int(centre.imag - radius), 0), min(int(centre.imag + radius) + 1, grid.shape[1])):
                out = length(complex(i, j) - centre) / radius
                if out < 1:
                    grid[i, j] = max(grid[i, j], heights[disc] * (1 - fade * out))
