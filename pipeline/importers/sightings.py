"""The rows of an ETH/UCY-style file: who was where in which frame."""

import hashlib
from contextlib import suppress
from dataclasses import dataclass

import numpy as np

from footfall.errors import SourceError
from footfall.pipeline.importers.headers import Column, find_columns
from footfall.pipeline.importers.options import Options
from footfall.pipeline.importers.tables import Table, read_table
from footfall.pipeline.importers.units import METRES, SECONDS, stated_fps, stated_unit

MAX_EXTENT_M = 300.0
MAX_COORDINATE_M = 2e7  # room for any map projection
MAX_PEOPLE_AT_ONCE = 500
MAX_WHOLE = 1e15  # float64 holds every whole number up to this
TIME_FPS = 1000.0  # a column of times is read as frames of a millisecond


@dataclass(frozen=True, eq=False)
class Sightings:
    """(N,) frame and person, and (N, 2) xy in metres, ordered by person and frame.

    fps: of the frames, if the user or the file gives it.
    """

    location: str
    frame: np.ndarray
    person: np.ndarray
    xy: np.ndarray
    fps: float | None = None

    @property
    def source_id(self) -> str:
        """A hash of the numbers, so that a recording is known again however it was saved."""
        numbers = np.column_stack([self.frame, self.person, self.xy.round(4)]) + 0.0
        return hashlib.sha256(numbers.tobytes()).hexdigest()[:16]


def read_sightings(location: str, options: Options | None = None) -> Sightings:
    table, options = read_table(location), options or Options()
    columns, lines = find_columns(table, options), np.array(list(table.rows))
    frames, fps = _clock(table, columns, options)
    values = np.column_stack([frames, table.numbers({name: columns[name].at for name in ("id", "x", "y")})])
    values[:, 2:] *= _metres(table, columns, options)
    for name, column in zip(("frame", "id"), values.T, strict=False):
        if len(bad := np.flatnonzero((column != np.rint(column)) | (np.abs(column) > MAX_WHOLE))):
            cause = f"{name} is {column[bad[0]]:g}, not a whole number of up to 15 digits"
            raise table.error(lines[bad[0]], f"{cause}; name another column with --{name}-column")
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
    return Sightings(location, values[:, 0], values[:, 1], values[:, 2:], fps)


def _clock(table: Table, columns: dict[str, Column], options: Options) -> tuple[np.ndarray, float | None]:
    """Each row's frame, and their rate if the user or the file gives it."""
    if "frame" not in columns:
        times, unit_s = _times(table, columns["time"], options)
        if unit_s:
            return np.rint(times * unit_s * TIME_FPS), TIME_FPS
        return times, options.fps or stated_fps(table)
    frames = table.numbers({"frame": columns["frame"].at})[:, 0]
    if (fps := options.fps or stated_fps(table)) or "time" not in columns:
        return frames, fps
    with suppress(SourceError):  # such as a time of day, which the frames make needless
        times, unit_s = _times(table, columns["time"], options)
        if unit_s and np.ptp(times):
            fps = float(f"{np.ptp(frames) / np.ptp(times) / unit_s:.5g}")
    return frames, fps


def _times(table: Table, column: Column, options: Options) -> tuple[np.ndarray, float | None]:
    """The values, and their unit in seconds. Whole numbers with no unit have none: many files call a frame `t`."""
    times = table.numbers({"time": column.at})[:, 0]
    if column.unit in SECONDS:
        return times, SECONDS[column.unit]
    if column.unit and (times % 1).any():
        raise SourceError(table.location, f"its times are in {column.unit!r}, and must be in s, ms, us or ns")
    return times, 1.0 if options.time_column or (times % 1).any() else None


def _metres(table: Table, columns: dict[str, Column], options: Options) -> list[float]:
    """In one unit of x, and of y."""
    x, y = (options.unit or columns[axis].unit for axis in "xy")
    usual = x or y or stated_unit(table) or "m"
    for unit in (units := (x or usual, y or usual)):
        if unit not in METRES:
            cause = f"x and y are in {unit!r}, which is no known length on the ground: give theirs with --unit"
            raise SourceError(table.location, cause)
    return [METRES[unit] for unit in units]


def _check_extent(table: Table, xy: np.ndarray, lines: np.ndarray) -> None:
    if len(bad := np.flatnonzero(np.abs(xy).max(axis=1) > MAX_COORDINATE_M)):
        raise table.error(lines[bad[0]], f"x and y must be in metres, within {MAX_COORDINATE_M:,.0f} of the origin")
    if (extent_m := np.ptp(xy, axis=0).max()) > MAX_EXTENT_M:
        row = np.abs(xy - np.median(xy, axis=0)).max(axis=1).argmax()
        cause = f"({xy[row, 0]:g}, {xy[row, 1]:g}) makes the scene {extent_m:,.0f} m across"
        raise table.error(
            lines[row], f"{cause}; the limit is {MAX_EXTENT_M:.0f} m. If it is not in metres, give --unit"
        )
