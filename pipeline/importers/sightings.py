"""The rows of an ETH/UCY-style file: who was where in which frame."""

import hashlib
import re
from dataclasses import dataclass

import numpy as np

from footfall.errors import SourceError
from footfall.pipeline.importers.tables import Table, read_table

MAX_EXTENT_M = 300.0
MAX_COORDINATE_M = 2e7  # room for any map projection
MAX_PEOPLE_AT_ONCE = 500
MAX_WHOLE = 1e15  # float64 holds every whole number up to this

NAMES = {
    "frame": r"frame(id|no|nr|number|index)?",
    "id": r"id|(ped|pedestrian|person|track|agent)(id|no|nr|number)?",
    "x": r"(pos|position)?x(m|pos)?",
    "y": r"(pos|position)?y(m|pos)?",
}
COLUMNS_BY_WIDTH = {4: (0, 1, 2, 3), 8: (0, 1, 2, 4)}  # ETH's obsmat has frame, id, x, z, y and three velocities


@dataclass(frozen=True, eq=False)
class Sightings:
    """(N,) frame and person, and (N, 2) xy in metres, ordered by person and frame."""

    location: str
    frame: np.ndarray
    person: np.ndarray
    xy: np.ndarray

    @property
    def source_id(self) -> str:
        """A hash of the numbers, so that a recording is known again however it was saved."""
        numbers = np.column_stack([self.frame, self.person, self.xy.round(4)]) + 0.0
        return hashlib.sha256(numbers.tobytes()).hexdigest()[:16]


def read_sightings(location: str) -> Sightings:
    table = read_table(location)
    values, lines = table.numbers(_columns(table)), np.array(list(table.rows))
    for name, column in zip(("frame", "id"), values.T, strict=False):
        if len(bad := np.flatnonzero((column != np.rint(column)) | (np.abs(column) > MAX_WHOLE))):
            cause = f"{name} is {column[bad[0]]:g}, not a whole number of up to 15 digits"
            raise table.error(lines[bad[0]], f"{cause}; the columns must be frame, id, x, y")
    _check_extent(table, values[:, 2:], lines)

    order = np.lexsort((values[:, 0], values[:, 1]))
    values, lines = values[order], lines[order]
    same = values[1:] == values[:-1]
    if len(clash := np.flatnonzero(same[:, :2].all(axis=1) & ~same.all(axis=1))):
        frame, person = values[clash[0], :2]
        cause = f"person {person:.0f} is somewhere else in frame {frame:.0f} on line {lines[clash[0]]}"
        raise table.error(lines[clash[0] + 1], cause)
    values = values[np.append(True, ~same.all(axis=1))]
    frames, people = np.unique(values[:, 0], return_counts=True)
    if people.max() > MAX_PEOPLE_AT_ONCE:
        cause = f"frame {frames[people.argmax()]:.0f} has {people.max():,} people; the limit is {MAX_PEOPLE_AT_ONCE}"
        raise SourceError(location, cause)
    return Sightings(location, values[:, 0], values[:, 1], values[:, 2:])


def _columns(table: Table) -> dict[str, int]:
    """By the header if it names all four, and else by position."""
    named = max((_named(cells) for cells in table.headings if len(cells) == table.width), key=len, default={})
    if len(named) == len(NAMES):
        return named
    if table.width not in COLUMNS_BY_WIDTH:
        cause = f"expected the 4 values frame, id, x, y, not {table.width}, or a header that names those columns"
        raise table.error(table.first_line, cause)
    usual = dict(zip(NAMES, COLUMNS_BY_WIDTH[table.width], strict=True))
    if not named.items() <= usual.items():
        missing = " or ".join(name for name in NAMES if name not in named)
        raise table.error(
            table.first_line, f"the header above it has another order of columns, and none called {missing}"
        )
    return usual


def _named(header: list[str]) -> dict[str, int]:
    words = [re.sub(r"[\W_]", "", cell.lower()) for cell in header]
    return {name: at for name, pattern in NAMES.items() for at, word in enumerate(words) if re.fullmatch(pattern, word)}


def _check_extent(table: Table, xy: np.ndarray, lines: np.ndarray) -> None:
    if len(bad := np.flatnonzero(np.abs(xy).max(axis=1) > MAX_COORDINATE_M)):
        raise table.error(lines[bad[0]], f"x and y must be in metres, within {MAX_COORDINATE_M:,.0f} of the origin")
    if (extent_m := np.ptp(xy, axis=0).max()) > MAX_EXTENT_M:
        row = np.abs(xy - np.median(xy, axis=0)).max(axis=1).argmax()
        cause = f"({xy[row, 0]:g}, {xy[row, 1]:g}) makes the scene {extent_m:,.0f} m across"
        raise table.error(lines[row], f"{cause}; the limit is {MAX_EXTENT_M:.0f} m, and x and y must be in metres")
