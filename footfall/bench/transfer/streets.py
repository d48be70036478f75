"""Four streets, in metres, that run along x. Each draw moves their furniture."""

from collections.abc import Callable
from dataclasses import dataclass

import numpy as np
import shapely
from shapely import Polygon, box

WEST, EAST = -8.0, 30.0
SIDE_STREET_M = 5.0  # how far one leads off
YARD_DEPTHS_M, PASSAGE_M = (2.5, 5.0), 2.2

type Post = tuple[float, float, float]
"""x, y and radius."""


@dataclass(frozen=True)
class Street:
    ground: Polygon  # whose outline is walls
    blocks: list[Polygon]
    posts: list[Post]

    def free(self, clearance_m: float) -> shapely.Geometry:
        """The places that are at least so far from everything."""
        posts = [shapely.Point(x, y).buffer(radius, 4) for x, y, radius in self.posts]
        free = self.ground.difference(shapely.union_all([*self.blocks, *posts])).buffer(-clearance_m, 4)
        shapely.prepare(free)
        return free


def pavement(random: np.random.Generator) -> Street:
    """Shop fronts with benches and signs on one side; lamp posts and a fence on the other."""
    crossings = _spread(random, 3, 19, 2)
    benches = [_block(x + 2.8, -2.15, 1.8, 0.6) for x in crossings]
    signs = [_block(x - 2.2, random.uniform(-1.6, -0.7), 0.5, 0.6) for x in crossings]
    lamps = [(x, 1.7, 0.1) for x in _spread(random, 0, 24, 4)]
    return Street(_ground(5.0, crossings, 3.0), benches + signs, lamps)


def alley(random: np.random.Generator) -> Street:
    """Narrow, with bins and a skip against its walls, and blind corners."""
    side = random.choice([-1, 1])
    first, second, third = np.array([3.5, 10.5, 17.5]) + random.uniform(-1, 1, 3)
    blocks = [
        _block(first, side * 1.6, 1.2, 0.8),
        _block(second, -side * 1.35, 2.5, 1.3),
        _block(third, side * 1.6, 0.8, 0.8),
    ]
    return Street(_ground(4.0, np.array([first + second, second + third]) / 2, 2.5), blocks, [])


def market(random: np.random.Generator) -> Street:
    """Wide, with stalls down the middle and along the sides."""
    middle = [_block(x, random.uniform(-1, 1), 2.5, 1.6) for x in _spread(random, 3, 18, 2)]
    sides = [_block(x, y, 3.0, 1.4) for y in (-4.3, 4.3) for x in _spread(random, 0, 24, 2)]
    return Street(_ground(10.0, np.empty(0), 0.0), middle + sides, [])


def junction(random: np.random.Generator) -> Street:
    """A street with trees and a kiosk, and a wide one across it behind bollards."""
    across = random.uniform(9, 12)
    trees = [(x, y, 0.3) for y in (-2.2, 2.2) for x in (across - 7, across + 7)]
    bollards = [(across - 4, y + random.uniform(-0.2, 0.2), 0.1) for y in (-2.4, 0.0, 2.4)]
    kiosk = _block(across + random.uniform(2, 4), random.uniform(-2, 2), 2.0, 2.0)
    return Street(_ground(7.0, np.array([across]), 7.0), [kiosk], trees + bollards)


STREETS: dict[str, Callable[[np.random.Generator], Street]] = {
    draw.__name__: draw for draw in (pavement, alley, market, junction)
}


def with_dead_end(street: Street, random: np.random.Generator, across_m: float) -> Street:
    """A yard across the direct way, at `across_m`, which is open to the west. It leaves a passage along one wall."""
    half_m, side = street.ground.intersection(box(WEST, -99, WEST + 1, 99)).bounds[3], -1 if across_m < 0 else 1
    depth_m, end = random.uniform(*YARD_DEPTHS_M), random.uniform(11, 14)
    inner = -side * min(half_m - PASSAGE_M, 1.5)
    low, high = sorted((inner, side * half_m))
    walls = [box(end, low, end + 0.2, high), box(end - depth_m, inner - 0.1, end, inner + 0.1)]
    cleared = box(end - depth_m - PASSAGE_M, -half_m, end + PASSAGE_M, half_m)
    blocks = [each for each in street.blocks if not each.intersects(cleared)]
    posts = [each for each in street.posts if not cleared.contains(shapely.Point(each[:2]))]
    return Street(street.ground, [*blocks, shapely.union_all(walls)], posts)


def _ground(width_m: float, crossings: np.ndarray, crossing_width_m: float) -> Polygon:
    across = [_block(x, 0.0, crossing_width_m, width_m + 2 * SIDE_STREET_M) for x in crossings]
    return shapely.union_all([box(WEST, -width_m / 2, EAST, width_m / 2), *across])


def _block(x: float, y: float, length_m: float, width_m: float) -> Polygon:
    return box(x - length_m / 2, y - width_m / 2, x + length_m / 2, y + width_m / 2)


def _spread(random: np.random.Generator, low: float, high: float, count: int) -> np.ndarray:
    """One in the middle two fifths of each equal stretch."""
    return low + (np.arange(count) + random.uniform(0.3, 0.7, count)) * (high - low) / count
