"""Tables of numbers in text files, as programs write them and as people type or save them."""

import csv
import json
import re
from dataclasses import dataclass
from pathlib import Path

import numpy as np

from footfall.errors import SourceError

MAX_FILE_BYTES = 32 * 2**20
MAX_LINE_LENGTH = 2000
MAX_HEADINGS, MAX_NOTES = 10, 500  # lines of text that are looked at

_NUMBER = re.compile(r"[-+]?(\d+([.,]\d*)?|[.,]\d+)([eE][-+]?\d{1,2})?", re.ASCII)
_SPACED = re.compile(r"\s*[\d.,]*\d\s+[-+]?\d")
_COMMENT = re.compile(r"#(?!N/A|[A-Z/0]+[!?]).*")  # a spreadsheet's #N/A and #REF! are values


@dataclass(frozen=True, eq=False)
class Table:
    """headings: the cells of each line of text above the numbers. rows: cells by line number.

    notes: those lines as they stand, and the lines of comment further down.
    """

    location: str
    headings: list[list[str]]
    rows: dict[int, list[str]]
    notes: list[str]

    @property
    def first_line(self) -> int:
        return next(iter(self.rows))

    @property
    def width(self) -> int:
        return len(self.rows[self.first_line])

    def numbers(self, columns: dict[str, int]) -> np.ndarray:
        """The (rows, columns) values of the named columns."""
        values, width = [], self.width
        for line, cells in self.rows.items():
            if len(cells) != width:
                raise self.error(line, f"expected {width} values, as on line {self.first_line}, not {len(cells)}")
            for name, column in columns.items():
                if not _NUMBER.fullmatch(cells[column]):
                    found = f"{cells[column][:40]!r}, which is not a number" if cells[column] else "empty"
                    raise self.error(line, f"{name} is {found}")
            values.append([float(cells[column].replace(",", ".")) for column in columns.values()])
        return np.array(values)

    def error(self, line: int, cause: str) -> SourceError:
        return SourceError(self.location, f"line {line}: {cause}")


def read_table(location: str) -> Table:
    """Blank lines, `#` comments and titles above the numbers are passed over."""
    headings: list[list[str]] = []
    rows: dict[int, list[str]] = {}
    notes: list[str] = []
    raw = read_small_file(location)
    text = raw.decode(json.detect_encoding(raw), errors="replace")  # in any other encoding, digits are still ASCII
    for line, content in enumerate(text.replace("\N{MINUS SIGN}", "-").splitlines(), start=1):
        if len(content) > MAX_LINE_LENGTH:
            raise SourceError(location, f"line {line}: it is longer than {MAX_LINE_LENGTH:,} characters")
        cells = _cells(_COMMENT.sub("", content))
        if any(cells) and (rows or _is_data(cells)):
            rows[line] = cells
        elif content.strip():
            notes.append(content)
            if not rows:
                headings.append(_cells(content.lstrip("#%/ ")))
    if not rows:
        raise SourceError(location, "it holds no rows of numbers")
    # A delimiter at the end of a line makes a column only if that has a name, or a value in some row.
    headings, first = headings[-MAX_HEADINGS:], next(iter(rows.values()))
    width = max(map(_filled, [*rows.values(), *(cells for cells in headings if len(cells) == len(first))]))
    headings = [cells[: max(width, _filled(cells))] for cells in headings]
    return Table(location, headings, {line: cells[:width] for line, cells in rows.items()}, notes[:MAX_NOTES])


def read_small_file(location: str) -> bytes:
    path = Path(location)
    try:
        size = path.stat().st_size
        if not path.is_file():
            raise SourceError(location, "it is not a file")
        if size > MAX_FILE_BYTES:
            raise SourceError(location, f"it has {size / 2**20:,.0f} MiB; the limit is {MAX_FILE_BYTES >> 20} MiB")
        return path.read_bytes()
    except OSError as error:
        raise SourceError(location, error.strerror or str(error)) from error


def _cells(line: str) -> list[str]:
    """Where anything else stands between the numbers, a comma is a decimal mark. A mark in a text splits nothing."""
    delimiters = [mark for mark in ";|\t," if mark in line]
    if not delimiters or _SPACED.match(line):
        return [cell.strip('"') for cell in line.split()]
    splits = (next(csv.reader([line], delimiter=mark, skipinitialspace=True)) for mark in delimiters)
    return max(([cell.strip() for cell in cells] for cells in splits), key=_is_data)


def _filled(cells: list[str]) -> int:
    """How many there are, without the empty ones at the end."""
    return next((count for count in range(len(cells), 0, -1) if cells[count - 1]), 0)


def _is_data(cells: list[str]) -> bool:
    """Generous, so that a first row with a bad value is reported, not taken for a title."""
    numbers = [bool(_NUMBER.fullmatch(cell)) for cell in cells]
    return sum(numbers) >= 2 and (numbers[0] or 2 * sum(numbers) > len(cells))
