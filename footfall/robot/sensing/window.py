"""The online map: a square of cells that rolls along with the robot."""

import math
from functools import reduce
from typing import NamedTuple

import numpy as np

from footfall.robot.command import Reason, Stop
from footfall.robot.settings import NavigatorSettings
from footfall.schemas.ground_map import CELL_M, WALKABLE, Grid
from footfall.state.compiled import compiled, rule
from footfall.state.fusion import MapFusion, cropped
from footfall.state.tiles import TILE, TILE_WORDS, UNSEEN, Ground

SIDE_TILES = 16
SHAPE = (SIDE_TILES * TILE, SIDE_TILES * TILE)
SLACK_CELLS = 16  # by which the robot may be off the middle
DOUBTFUL = 0.5  # a cell that is less walkable than this is an obstacle
PAGE = np.arange(SIDE_TILES**2, dtype=np.uint32) * TILE_WORDS


class Chart(NamedTuple):
    """The map at one moment. Nothing changes it, so any thread may read it."""

    grid: Grid
    ground: Ground  # for the policy: obstacles are wholly blocked, and grown by the margin
    extent: tuple[float, float, float, float] | None  # of the robot's own map, if no sensor sees beyond it

    def fault(self, x: float, y: float) -> Reason | None:
        """Why it is of no use to a robot at a place."""
        if self.extent and not (self.extent[0] <= x <= self.extent[1] and self.extent[2] <= y <= self.extent[3]):
            return Reason(Stop.MISSING, "the robot is outside its own map")
        if np.abs(_centred_on(x, y) - self.grid.origin_cell).max() > 3 * SLACK_CELLS:
            return Reason(Stop.STALE, "perception is behind: the map has not followed the robot")
        return None


class Window:
    """Each sensor has a layer, and a cell takes the worst: a beam that passes over a kerb must not wipe it out."""

    def __init__(self, settings: NavigatorSettings) -> None:
        self.origin_cell = np.zeros(2, int)
        self.layers = {
            sensor: MapFusion(self.origin_cell, np.array(SHAPE), settings.fusion_rate)
            for sensor in {"scan", "rgbd"} & set(settings.sensors)
        }
        self.own_map: Grid | None = None
        self._margin_cells = round(settings.wall_margin_m / CELL_M)

    def holds(self, x: float, y: float) -> bool:
        """Whether a place is near enough to the middle."""
        return np.abs(_centred_on(x, y) - self.origin_cell).max() <= SLACK_CELLS

    def follow(self, x: float, y: float) -> None:
        if not self.holds(x, y):
            self.origin_cell = _centred_on(x, y)
            for layer in self.layers.values():
                layer.move_to(self.origin_cell)

    def chart(self) -> Chart:
        layers = [layer.values / np.float32(WALKABLE) for layer in self.layers.values()]
        if self.own_map:
            layers.append(cropped(self.own_map.values, self.origin_cell - self.own_map.origin_cell, SHAPE))
        values = reduce(np.fmin, layers) if layers else np.full(SHAPE, np.nan, np.float32)
        cells, (first_x, first_y) = np.zeros(len(PAGE) * TILE_WORDS, np.uint16), self.origin_cell.tolist()
        compiled(_tile)(values, self._margin_cells, cells)
        ground = Ground(cells, PAGE, first_x, first_y, SIDE_TILES, SIDE_TILES)
        extent = self.own_map.extent if self.own_map and not self.layers else None
        return Chart(Grid(values, (first_x, first_y)), ground, extent)


def _centred_on(x: float, y: float) -> np.ndarray:
    return np.array([math.floor(x / CELL_M) - SHAPE[0] // 2, math.floor(y / CELL_M) - SHAPE[1] // 2])


@rule
def _tile(values: np.ndarray, margin: int, cells: np.ndarray) -> None:
    """Lays a square grid out as state/tiles.py reads it."""
    last = len(values) - 1
    for x in range(last + 1):
        for tile_y in range(SIDE_TILES):
            row = _tile_start(x, tile_y * TILE) + x % TILE * TILE
            for y in range(TILE):
                value = values[x, np.uint64(tile_y * TILE + y)]
                cells[np.uint64(row + y)] = UNSEEN if math.isnan(value) else int(value * WALKABLE + 0.5)
    for x in range(last + 1):
        for y in range(last + 1):
            if values[x, y] < DOUBTFUL:
                for near_x in range(max(x - margin, 0), min(x + margin, last) + 1):
                    for near_y in range(max(y - margin, 0), min(y + margin, last) + 1):
                        if (near_x - x) ** 2 + (near_y - y) ** 2 <= margin * (margin + 1):
                            start = _tile_start(near_x, near_y)
                            cells[start + near_x % TILE * TILE + near_y % TILE] = 0
                            cells[start + TILE**2 + near_x % TILE] |= 1 << near_y % TILE


@rule
def _tile_start(x: int, y: int) -> int:
    return (x // TILE * SIDE_TILES + y // TILE) * TILE_WORDS
