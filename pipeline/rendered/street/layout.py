"""The plan of the street, which runs along x: shops on the right, then the pavement, parked cars and the road."""

from collections.abc import Callable
from dataclasses import dataclass
from itertools import cycle

import numpy as np

from footfall.pipeline.rendered.street.buildings import house
from footfall.pipeline.rendered.street.furniture import bench, bollard, car, planter, pole, tree
from footfall.pipeline.rendered.street.materials import ASPHALT, PAVING, SETTS, STONE
from footfall.pipeline.rendered.street.solids import GROUND, Part, bounds, box, pack

START_M, END_M = -8.0, 90.0
ROAD_M, FAR_PAVEMENT_M = 8.0, 2.5
HEADROOM_M = 1.5  # Awnings and boughs above this block nobody.


@dataclass(frozen=True)
class Obstacle:
    """A footprint: a rectangle along the axes or, if `round`, the circle within it."""

    kind: str
    centre_xy: tuple[float, float]
    half_size_m: tuple[float, float]
    round: bool = False

    def distance_m(self, xy: np.ndarray) -> np.ndarray:
        """From (N, 2) points to the footprint; zero inside it."""
        offset = np.abs(np.asarray(xy) - self.centre_xy)
        if self.round:
            return np.maximum(np.linalg.norm(offset, axis=-1) - self.half_size_m[0], 0)
        return np.linalg.norm(np.maximum(offset - self.half_size_m, 0), axis=-1)


class Layout:
    """Everything that stands still. Footprints are measured from the solids, so that the two cannot disagree."""

    def __init__(self, rng: np.random.Generator) -> None:
        self.shops_y, self.kerb_y = -rng.uniform(2.8, 3.0), rng.uniform(2.9, 3.1)
        self.crossing_x = rng.uniform(17, 22)
        self.obstacles: list[Obstacle] = []
        self._pieces = [pack(self._ground(), GROUND)]
        far_y = self.kerb_y + ROAD_M + FAR_PAVEMENT_M
        self._terrace(rng, (START_M, self.shops_y), 0, END_M - START_M, detailed_m=55)
        self._terrace(rng, (END_M, far_y), 2, END_M - START_M)
        self._terrace(rng, (END_M, self.shops_y), 1, far_y - self.shops_y)
        self._row(rng, [planter, bench, planter], self.shops_y + 0.32, (4, 7), 60)
        self._row(rng, [bollard, pole, tree, bollard, planter], self.kerb_y - 0.5, (2.2, 3.4), 70)
        self._row(rng, [car], self.kerb_y + 1.15, (5, 7), 70)
        self._row(rng, [tree, pole], far_y - 2.1, (7, 11), 70)
        self.solids = np.concatenate(self._pieces)

    def _ground(self) -> list[Part]:
        kerb, far_kerb, everywhere = self.kerb_y, self.kerb_y + ROAD_M, (-100, 200)
        strips = [
            ((-100, kerb - 0.9), (178, 166, 150), PAVING),
            ((kerb - 0.9, kerb - 0.2), (150, 132, 120), SETTS),
            ((kerb - 0.2, kerb), (196, 194, 188), STONE),
            ((kerb, far_kerb), (96, 96, 100), ASPHALT),
            ((far_kerb, 100), (178, 166, 150), PAVING),
        ]
        marks = [
            ((x, x + 2), (kerb + 4.9, kerb + 5.02))
            for x in np.arange(START_M, END_M, 5)
            if abs(x + 1 - self.crossing_x) > 3
        ]
        marks += [
            ((self.crossing_x - 1.5, self.crossing_x + 1.5), (y, y + 0.5)) for y in np.arange(kerb + 0.3, far_kerb, 1)
        ]
        paint = [box(x, y, (-0.01, 1e-4), (220, 218, 208), ASPHALT) for x, y in marks]
        return [box(everywhere, y, (-0.01, 0), colour, material) for y, colour, material in strips] + paint

    def _terrace(
        self,
        rng: np.random.Generator,
        start_xy: tuple[float, float],
        quarter_turns: int,
        length_m: float,
        detailed_m: float = 0,
    ) -> None:
        widths_m = rng.uniform(5.5, 8.5, round(length_m / 7))
        ends_m = np.append(0, np.cumsum(widths_m)) * length_m / widths_m.sum()
        first, parts = int(rng.integers(100)), []
        for k in range(len(widths_m)):
            parts += house(rng, ends_m[k], ends_m[k + 1], first + k, detailed=ends_m[k] < detailed_m)
        self._place("wall", parts, start_xy, quarter_turns)

    def _row(
        self,
        rng: np.random.Generator,
        makers: list[Callable[[np.random.Generator], list[Part]]],
        y: float,
        spacing_m: tuple[float, float],
        end_x: float,
    ) -> None:
        x, turns = rng.uniform(2.5, 5), cycle(makers)
        while x < end_x:
            make = next(turns)
            if abs(x - self.crossing_x) > (3.7 if make is car else 1.4):
                self._place(make.__name__, make(rng), (x, y))
            x += rng.uniform(*spacing_m)

    def _place(self, kind: str, parts: list[Part], xy: tuple[float, float], quarter_turns: int = 0) -> None:
        pose = np.eye(4)
        pose[:2, :2], pose[:2, 3] = np.linalg.matrix_power([[0, -1], [1, 0]], quarter_turns), xy
        solids = pack(parts, world_from_parts=pose)
        low, high = bounds(solids, np.eye(3))
        blocking = low[:, 2] < HEADROOM_M
        (x0, y0), (x1, y1) = low[blocking, :2].min(axis=0).tolist(), high[blocking, :2].max(axis=0).tolist()
        is_round = kind in ("pole", "bollard", "tree")
        self.obstacles.append(Obstacle(kind, ((x0 + x1) / 2, (y0 + y1) / 2), ((x1 - x0) / 2, (y1 - y0) / 2), is_round))
        self._pieces.append(solids)
