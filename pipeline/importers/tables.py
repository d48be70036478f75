"""Tables of numbers in text files, as programs write them and as people type or save them."""

import csv
import re
from dataclasses import dataclass
from pathlib import Path

import numpy as np
from charset_normalizer import from_bytes

from ..sources import SourceError

MAX_FILE_BYTES = 32 * 2**20

_NUMBER = re.compile(r"[-+]?(\d+[.,]?\d*|[.,]\d+)([eE][-+]?\d+)?", re.ASCII)
_SEPARATED_WITHOUT_COMMAS = re.compile(r"\d[\s;|]+[-+]?\d")


@dataclass(frozen=True, eq=False)
class Table:
    """header: the cells of the last line of text above the numbers, if any. rows: cells by line number."""

    location: str
    header: list[str]
    rows: dict[int, list[str]]

    @property
    def width(self) -> int:
        return len(next(iter(self.rows.values())))

    def numbers(self, columns: dict[str, int]) -> np.ndarray:
        """The (rows, columns) values of the named columns."""
        values, width = [], self.width
        for line, cells in self.rows.items():
            if len(cells) != width:
                raise self.error(line, f"has {len(cells)} values, but line {next(iter(self.rows))} has {width}")
            for name, column in columns.items():
                if not _NUMBER.fullmatch(cells[column]):
                    raise self.error(line, f"{name} is {cells[column][:40]!r}, which is not a number")
            values.append([float(cells[column].replace(",", ".")) for column in columns.values()])
        return np.array(values)

    def error(self, line: int, cause: str) -> SourceError:
        return SourceError(self.location, f"line {line}: {cause}")


def read_table(location: str) -> Table:
    """Blank lines, `#` comments and titles above the numbers are passed over."""
    header: list[str] = []
    rows: dict[int, list[str]] = {}
    text = str(from_bytes(read_small_file(location)).best() or "")
    for line, content in enumerate(text.replace("\N{MINUS SIGN}", "-").splitlines(), start=1):
        cells = _cells(content.partition("#")[0][:10_000])
        if cells and (rows or 2 * sum(bool(_NUMBER.fullmatch(cell)) for cell in cells) > len(cells)):
            rows[line] = cells
        elif not rows:
            header = _cells(content.lstrip("# ")[:10_000]) or header
    if not rows:
        raise SourceError(location, "it holds no rows of numbers")
    return Table(location, header, rows)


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
    """Where something else stands between the numbers, a comma is a decimal mark."""
    if "," in line and not re.search(r"[;|\t]", line) and not _SEPARATED_WITHOUT_COMMAS.search(line):
        cells = next(csv.reader([line], skipinitialspace=True))
    else:
        cells = re.split(r"[;|\t]" if re.search(r"[a-df-zA-DF-Z].*[;|\t]", line) else r"[\s;|]", line)
    return [bare for cell in cells if (bare := cell.strip().strip("\"',"))]
