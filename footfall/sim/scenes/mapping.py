"""The map that the walker's camera builds up, with the flaws of one made from video."""

import numpy as np
from numpy.random import Generator

from footfall.schemas import CELL_M, GroundMap
from footfall.schemas.ground_map import WALKABLE
from footfall.sim.scenes.camera import COLUMNS, Look, Sheet, score_cells
from footfall.sim.scenes.cast import WALKER
from footfall.sim.scenes.fields import around, length
from footfall.sim.scenes.walking import Walk
from footfall.state.compiled import compiled, rule
from footfall.state.fusion import MapFusion

FUSION_RATE = 0.5
LEAST_BAND_M = 0.5  # a collision needs a fifth of the footprint, so a robot would drive through a thin line
TRAIL_M, TRAIL_SCORE = 0.55, 0.4 * WALKABLE  # flaws may grey the ground under the walker's footprint, never block it
JITTER_M = 2.3  # a training goal is moved up to 2 m off the trail, and must not land on unseen ground inside a wall
MOST_LOOKS_LOST = 0.2
PATCHES_PER_M2 = 0.12


def reveal_map(rng: Generator, clearance_m: np.ndarray, walk: Walk, noise: float) -> GroundMap:
    """The map in the world of the walker's first pose. noise: from 0, for a true map, to 1."""
    frames = np.arange(0, len(walk.yaw), rng.integers(4, 7))
    frames = frames[(rng.random(len(frames)) > MOST_LOOKS_LOST * noise) | (frames == 0)]
    looks = _draw_looks(rng, walk.place[frames, WALKER], walk.yaw[frames], noise)
    sheet, first_cell = _draw_sheet(rng, walk, looks[0].far_m, noise)
    fusion = MapFusion(np.zeros(2, int), np.array(sheet.doubt.shape), FUSION_RATE)
    changes = [
        fusion.fold(*score_cells(look, sheet, clearance_m, walk.place[frame, WALKER + 1 :], fusion.values))
        for frame, look in zip(frames, looks, strict=True)
    ]
    cells, values = zip(*changes, strict=True)
    return GroundMap(np.repeat(frames, list(map(len, values))), np.vstack(cells) + first_cell, np.hstack(values))


def _draw_looks(rng: Generator, place: np.ndarray, yaw: np.ndarray, noise: float) -> list[Look]:
    count = len(place)
    lens = np.tan(np.radians(rng.uniform(55, 100)) / 2), rng.uniform(1.2, 2.5), rng.uniform(7, 10)
    poses_and_flaws = zip(
        place,
        np.exp(1j * (yaw + rng.uniform(-0.08, 0.08, count))),
        noise * _ripples(rng, count, -3, 5).clip(0),
        noise * _ripples(rng, count, -0.9, 0.6),
        LEAST_BAND_M + noise * _ripples(rng, count, -0.7, 1.2).clip(0),
        noise * _ripples(rng, count, -0.5, 1.2).clip(0),
        rng.uniform(0.3, 1, count),
        strict=True,
    )
    return [Look(*lens, *each) for each in poses_and_flaws]


def _draw_sheet(rng: Generator, walk: Walk, far_m: float, noise: float) -> tuple[Sheet, np.ndarray]:
    """A sheet that covers all that can be seen, and the world's cell at its corner."""
    start, along = walk.place[0, WALKER], np.exp(1j * walk.yaw[0])
    trail = (walk.place[:, WALKER] - start) / along
    xy = np.column_stack([trail.real, trail.imag])
    low, high = (np.floor(edge / CELL_M).astype(int) for edge in (xy.min(0) - far_m, xy.max(0) + far_m))
    corner, shape = complex(*(low + 0.5)) * CELL_M, tuple(high - low + 1)
    least, goal_ground = np.zeros(shape), np.zeros(shape)
    for grid, every, radius_m, height in ((least, 1, TRAIL_M, TRAIL_SCORE), (goal_ground, 5, JITTER_M, 1.0)):
        centres = trail[::every] - corner
        compiled(_stamp)(grid, centres, np.full(len(centres), radius_m), np.full(len(centres), height), 0.0)
    return Sheet(start + corner * along, along, _false_patches(rng, shape, noise), least, goal_ground > 0), low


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
    compiled(_stamp)(doubt, centres, rng.uniform(0.2, 1.2, count), rng.uniform(0.4, 1.5, count) ** 2, 1.0)
    blotted = doubt > 0
    doubt[blotted] *= rng.uniform(0.4, 1.6, blotted.sum())
    return doubt


@rule
def _stamp(grid: np.ndarray, centres: np.ndarray, radii_m: np.ndarray, heights: np.ndarray, fade: float) -> None:
    """Raise the grid to discs, each of which loses the share `fade` of its height towards its rim."""
    for disc in range(len(centres)):
        centre, radius = centres[disc] * (1 / CELL_M), radii_m[disc] / CELL_M
        for i in around(centre.real, radius, grid.shape[0]):
            for j in around(centre.imag, radius, grid.shape[1]):
                out = length(complex(i, j) - centre) / radius
                if out < 1:
                    grid[i, j] = max(grid[i, j], heights[disc] * (1 - fade * out))
