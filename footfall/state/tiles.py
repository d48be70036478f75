"""The map in the form that rules read: square tiles, and for each frame a page that says which tile lies where.

A frame that changes a cell gets a new page and a copy of that cell's tile, and shares all other tiles with the frame
before. So any frame can be read at once, by any number of robots, and none of them needs a grid of its own.
"""

import math
from dataclasses import dataclass
from typing import NamedTuple, Self

import numpy as np

from footfall.schemas.ground_map import CELL_M, WALKABLE, GroundMap
from footfall.state.compiled import kernel, rule

TILE_BITS = 4
TILE = 1 << TILE_BITS
TILE_WORDS = TILE**2 + TILE
"""After its cells, a tile has a word for each row, with a bit for each blocked cell. Rays read only those."""
BLOCKED = 0.1  # walkability below this stops a robot
UNSEEN = 0x100 | WALKABLE
"""A cell is 16 bits: its value, and above that a mark if it was never seen. Unseen ground thus reads as free."""

FRACTION_BITS = 32
ONE_CELL = 1 << FRACTION_BITS


class Ground(NamedTuple):
    """The map at one frame. Its outermost cells are always unseen."""

    cells: np.ndarray  # uint16: all tiles end to end, each indexed [x, y]
    page: np.ndarray  # uint32: where each tile starts in `cells`, indexed [tile x * tiles_y + tile y]
    first_x: int  # the world cell at the corner with the least x and y
    first_y: int
    tiles_x: int
    tiles_y: int


@dataclass(frozen=True)
class TiledMap:
    """The map at every frame."""

    cells: np.ndarray
    pages: np.ndarray  # (1 + len(changed_at), tiles_x, tiles_y); the first is blank
    changed_at: np.ndarray  # the frame from which each later page holds
    first_cell: tuple[int, int]

    @classmethod
    def of(cls, log: GroundMap) -> Self:
        first, last = (np.array([end(axis) if len(axis) else 0 for axis in log.cell.T]) for end in (np.min, np.max))
        first, last = first - 1, last + 1
        changed_at = log.frame[np.flatnonzero(np.diff(log.frame, prepend=-1))]
        pages = np.zeros((1 + len(changed_at), *((last - first) // TILE + 1)), np.uint32)
        cells = _lay_tiles(log.frame, log.cell - first, log.value, pages)
        return cls(cells, pages, changed_at, (int(first[0]), int(first[1])))

    def page_of(self, frame: np.ndarray | int) -> np.ndarray:
        return np.searchsorted(self.changed_at, frame, side="right")

    def at(self, frame: int) -> Ground:
        page = self.pages[self.page_of(frame)]
        return Ground(self.cells, page.ravel(), *self.first_cell, *page.shape)


@kernel(nogil=True)
def _lay_tiles(frame: np.ndarray, cell: np.ndarray, value: np.ndarray, pages: np.ndarray) -> np.ndarray:
    """Fills in `pages`, and returns the cells."""
    page, end, frame_start = 0, TILE_WORDS, 0
    copied_from, place = np.zeros(len(frame) + 1, np.int64), np.empty(len(frame), np.int64)
    for row in range(len(frame)):
        if row == 0 or frame[row] != frame[row - 1]:
            page, frame_start = page + 1, end
            for x in range(pages.shape[1]):
                for y in range(pages.shape[2]):
                    pages[page, x, y] = pages[page - 1, x, y]
        x, y = cell[row, 0], cell[row, 1]
        if pages[page, x // TILE, y // TILE] < frame_start:
            copied_from[end // TILE_WORDS] = pages[page, x // TILE, y // TILE]
            pages[page, x // TILE, y // TILE] = end
            end += TILE_WORDS
        place[row] = pages[page, x // TILE, y // TILE]

    cells, filled = np.full(end, UNSEEN, np.uint16), TILE_WORDS
    cells[TILE**2 : TILE_WORDS] = 0
    for row in range(len(frame)):
        if place[row] >= filled:
            original = copied_from[filled // TILE_WORDS]
            for offset in range(TILE_WORDS):
                cells[filled + offset] = cells[original + offset]
            filled += TILE_WORDS
        x, y = cell[row, 0] % TILE, cell[row, 1] % TILE
        cells[place[row] + x * TILE + y], bits = value[row], place[row] + TILE**2 + x
        cells[bits] = cells[bits] & ~(1 << y) | is_blocked(value[row]) << y
    return cells


@rule
def is_blocked(cell: int) -> bool:
    return cell < BLOCKED * WALKABLE


@rule
def _tile_of(ground: Ground, x: int, y: int) -> int:
    """For an index that is known to lie in the map. Unsigned indices spare the test for negative ones."""
    return ground.page[np.uint64((x >> TILE_BITS) * ground.tiles_y + (y >> TILE_BITS))]


@rule
def cell_inside(ground: Ground, x: int, y: int) -> int:
    return ground.cells[np.uint64(_tile_of(ground, x, y) + ((x & (TILE - 1)) << TILE_BITS) + (y & (TILE - 1)))]


@rule
def cell_at(ground: Ground, x_m: float, y_m: float) -> int:
    x, y = int(math.floor(x_m / CELL_M)) - ground.first_x, int(math.floor(y_m / CELL_M)) - ground.first_y  # noqa: RUF046
    if 0 <= x < ground.tiles_x * TILE and 0 <= y < ground.tiles_y * TILE:
        return cell_inside(ground, x, y)
    return UNSEEN


class Line(NamedTuple):
    """Samples one cell apart, in fixed-point cells of a map. Those from `first` up to `end` lie in it."""

    x: int
    y: int
    step_x: int
    step_y: int
    first: int
    end: int


@rule
def line_through(ground: Ground, x_m: float, y_m: float, cos: float, sin: float, samples: int) -> Line:
    x, y = x_m / CELL_M - ground.first_x, y_m / CELL_M - ground.first_y
    enter_x, leave_x = _crossing(x, cos, ground.tiles_x * TILE)
    enter_y, leave_y = _crossing(y, sin, ground.tiles_y * TILE)
    first = int(math.ceil(min(max(max(enter_x, enter_y), 0.0), samples)))  # noqa: RUF046
    end = int(math.ceil(max(min(min(leave_x, leave_y), samples), first)))  # noqa: RUF046
    return Line(int(x * ONE_CELL), int(y * ONE_CELL), int(cos * ONE_CELL), int(sin * ONE_CELL), first, end)


@rule
def cell_along(ground: Ground, line: Line, sample: int) -> int:
    x, y = line.x + sample * line.step_x, line.y + sample * line.step_y
    return cell_inside(ground, x >> FRACTION_BITS, y >> FRACTION_BITS)


@rule
def first_blocked(ground: Ground, line: Line, otherwise: int) -> int:
    for sample in range(line.first, line.end):
        x, y = line.x + sample * line.step_x >> FRACTION_BITS, line.y + sample * line.step_y >> FRACTION_BITS
        if ground.cells[np.uint64(_tile_of(ground, x, y) + TILE**2 + (x & (TILE - 1)))] >> (y & (TILE - 1)) & 1:
            return sample
    return otherwise


@rule
def _crossing(start: float, step: float, size: int) -> tuple[float, float]:
    """When a line enters and leaves one axis of the map. It stops half-way into the unseen rim, clear of rounding."""
    pace = 1 / step if abs(step) > 1e-12 else 1e12
    low, high = (0.5 - start) * pace, (size - 0.5 - start) * pace
    return min(low, high), max(low, high)
