"""Walkable ground as it becomes known: a log of changed cells, and the dense grid that it gives at any frame."""

from dataclasses import dataclass
from functools import cached_property
from typing import Self

import numpy as np
from numpy.typing import ArrayLike

from footfall.schemas.arrays import freeze_field

CELL_M = 0.1
WALKABLE = 255
MAX_SIDE_CELLS = 8192
MAX_CHANGES = 50_000_000


@dataclass(frozen=True, eq=False)
class Grid:
    """The map at one frame.

    values: (X, Y) float32, indexed [x, y]; 0 is blocked, 1 is walkable and NaN is unseen. To show it as a picture:
        `imshow(grid.values.T, origin="lower", extent=grid.extent)`.
    origin_cell: the world cell that `values[0, 0]` describes.
    """

    values: np.ndarray
    origin_cell: tuple[int, int]

    @property
    def origin_xy(self) -> tuple[float, float]:
        """The corner with the least x and y, in metres."""
        return self.origin_cell[0] * CELL_M, self.origin_cell[1] * CELL_M

    @property
    def extent(self) -> tuple[float, float, float, float]:
        """The outer edges (x_min, x_max, y_min, y_max), in metres."""
        x, y = self.origin_xy
        return x, x + self.values.shape[0] * CELL_M, y, y + self.values.shape[1] * CELL_M

    def walkability(self, xy: ArrayLike) -> np.ndarray:
        """The (N,) values at (N, 2) world points; NaN outside the grid."""
        points = np.asarray(xy, np.float64)
        if points.ndim != 2 or points.shape[1] != 2:
            raise ValueError(f"xy must have shape (N, 2), not {points.shape}")
        index = np.floor(points / CELL_M) - self.origin_cell
        inside = ((index >= 0) & (index < self.values.shape)).all(axis=1)
        result = np.full(len(points), np.nan, np.float32)
        result[inside] = self.values[tuple(index[inside].astype(np.intp).T)]
        return result


@dataclass(frozen=True, eq=False)
class GroundMap:
    """The cells that each frame changed. A cell keeps its value until a later frame changes it.

    frame: (M,) int32, non-decreasing.
    cell: (M, 2) int32, (floor(x / CELL_M), floor(y / CELL_M)).
    value: (M,) uint8, from 0 (blocked) to 255 (walkable).

    Construction sorts each frame's rows by cell. If a frame names a cell twice, only its last row is kept.
    """

    frame: np.ndarray
    cell: np.ndarray
    value: np.ndarray

    def __post_init__(self) -> None:
        frame = freeze_field(self, "frame", np.int32, (None,))
        freeze_field(self, "cell", np.int32, (len(frame), 2))
        freeze_field(self, "value", np.uint8, (len(frame),))
        if len(frame) > MAX_CHANGES:
            raise ValueError(f"GroundMap has {len(frame):,} changes; the limit is {MAX_CHANGES:,}")
        if (np.diff(frame, prepend=0) < 0).any():
            raise ValueError("GroundMap.frame must not be negative or decrease")
        _, (size_x, size_y) = self._bounds
        if max(size_x, size_y) > MAX_SIDE_CELLS:
            raise ValueError(
                f"GroundMap has an extent of {size_x * CELL_M:,.1f} m by {size_y * CELL_M:,.1f} m; "
                f"the limit is {MAX_SIDE_CELLS * CELL_M:.1f} m a side"
            )
        self._sort_rows()

    @classmethod
    def empty(cls) -> Self:
        """A map on which nothing is ever seen."""
        return cls(np.empty(0), np.empty((0, 2)), np.empty(0))

    @classmethod
    def from_grid(cls, grid: ArrayLike, origin_xy: ArrayLike) -> Self:
        """A static map, known from frame 0.

        grid: (X, Y) cells of CELL_M, indexed [x, y]; 0 is blocked, 1 is walkable and NaN is unseen.
        origin_xy: the corner with the least x and y, in metres. It is moved to the nearest cell corner.
        """
        values, origin = np.asarray(grid, np.float64), np.asarray(origin_xy, np.float64)
        if values.ndim != 2:
            raise ValueError(f"grid must have shape (X, Y), not {values.shape}")
        if origin.shape != (2,) or not np.isfinite(origin).all():
            raise ValueError(f"origin_xy must be two finite numbers, not {origin_xy!r}")
        if ((values < 0) | (values > 1)).any():
            raise ValueError("grid must hold values from 0 (blocked) to 1 (walkable), or NaN (unseen)")
        seen = ~np.isnan(values)
        cell = np.argwhere(seen) + np.rint(origin / CELL_M)
        return cls(np.zeros(len(cell)), cell, np.rint(values[seen] * WALKABLE))

    def grid(self, frame: int) -> Grid:
        """All that is known up to and including `frame`. Every frame's grid has the same origin and shape."""
        if frame < 0:
            raise ValueError(f"frame must not be negative, but is {frame}")
        origin, shape = self._bounds
        known = int(np.searchsorted(self.frame, frame, side="right"))
        # numpy does not promise which value an assignment keeps at a repeated index, so find each cell's last row.
        last_row = np.full(shape[0] * shape[1], -1, np.int32)
        np.maximum.at(last_row, self._flat_index(known), np.arange(known, dtype=np.int32))
        seen = last_row >= 0
        values = np.full(len(last_row), np.nan, np.float32)
        values[seen] = self.value[last_row[seen]] / WALKABLE
        return Grid(values.reshape(shape), origin)

    def walkability(self, frame: int, xy: ArrayLike) -> np.ndarray:
        """The (N,) values in [0, 1] at (N, 2) world points; NaN where nothing has been seen by `frame`."""
        return self.grid(frame).walkability(xy)

    @cached_property
    def _bounds(self) -> tuple[tuple[int, int], tuple[int, int]]:
        """The first cell and the shape of the smallest grid that holds every change."""
        if not len(self.cell):
            return (0, 0), (0, 0)
        x, y = self.cell.T
        return (int(x.min()), int(y.min())), (int(np.ptp(x)) + 1, int(np.ptp(y)) + 1)

    def _flat_index(self, rows: int) -> np.ndarray:
        """Where each of the first `rows` changes falls in the flattened grid."""
        (x, y), (_, size_y) = self._bounds
        return (self.cell[:rows, 0] - x) * size_y + (self.cell[:rows, 1] - y)

    def _sort_rows(self) -> None:
        """One order for every log makes equal maps equal on disk, and puts neighbouring cells into runs."""
        key = self.frame.astype(np.int64) * MAX_SIDE_CELLS**2 + self._flat_index(len(self.frame))
        if (key[1:] > key[:-1]).all():
            return
        order = np.argsort(key, kind="stable")
        rows = order[np.append(np.diff(key[order]) > 0, True)]
        for field in ("frame", "cell", "value"):
            array = getattr(self, field)[rows]
            array.flags.writeable = False
            object.__setattr__(self, field, array)
