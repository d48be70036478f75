"""Finding the header and the rows of a table of text, as people type it or save it from a spreadsheet."""

import csv
import re
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass
from difflib import get_close_matches

SEPARATORS = ",;\t|"
HEADER_WITHIN_LINES = 100
MOST_ROW_LINES = 50  # a quoted cell may hold line breaks
ERROR_CELL = re.compile(r"#(N/A|NV|[A-Z/0]+[!?])")  # what a spreadsheet saves for a formula that failed


class RowError(ValueError):
    """What is wrong with one row, or with the header."""


@dataclass(frozen=True)
class Header:
    line: int  # counted from 1
    separator: str
    cells: list[str]

    def columns(self, names: Mapping[str, str]) -> dict[str, int]:
        """Where each field stands. `names` gives the field that each known heading means."""
        found: dict[str, int] = {}
        for at, cell in enumerate(self.cells):
            if (name := names.get(_word(cell))) and found.setdefault(name, at) != at:
                raise RowError(f"the columns {self.cells[found[name]]!r} and {cell!r} both give the {name}; rename one")
        absent = [word for word, name in names.items() if name not in found]
        for cell in self.cells:
            if _word(cell) not in names and (near := get_close_matches(_word(cell), absent, 1, 0.75)):
                raise RowError(f"the column {cell!r} is not known; call it {names[near[0]]}, or something less like it")
        return found

    def lookalikes(self, names: Mapping[str, str]) -> list[str]:
        """The unknown headings that are nearly a known one, or that share a word with a field."""
        words = {*names, *(word for name in names.values() for word in name.split("_") if len(word) > 2)}
        return [
            cell
            for cell in self.cells
            if _word(cell) not in names
            and (get_close_matches(_word(cell), names, 1, 0.75) or words.intersection(_words(cell)))
        ]

    def rows(self, lines: Sequence[str]) -> Iterator[tuple[int, list[str] | RowError]]:
        """The line number and the cells of each row below it, as many as it has itself."""
        at, width = self.line, len(self.cells)
        while at < len(lines):
            line, at = at + 1, at + 1
            if is_comment(lines[line - 1]):
                continue
            try:
                cells, taken = _split_row(lines[line - 1 : line - 1 + MOST_ROW_LINES], self.separator)
            except RowError as error:
                yield line, error
                continue
            at += taken - 1
            if any(cells[width:]):
                advice = f"put quotes round a value that holds {self.separator!r}"
                yield line, RowError(f"it has {len(cells)} values and the header has {width}; {advice}")
            elif any(cells) and cells != self.cells:
                yield line, cells + [""] * (width - len(cells))


def find_header(lines: Sequence[str], names: Mapping[str, str]) -> Header | None:
    """The line that has most known headings. One that is also a comment needs two, since it may be only that."""
    best, most = None, 0
    for line, content in enumerate(lines[:HEADER_WITHIN_LINES], start=1):
        for separator in SEPARATORS:
            cells = [cell.strip() for cell in next(csv.reader([content], delimiter=separator, skipinitialspace=True))]
            known = sum(_word(cell) in names for cell in cells)
            if known > max(most, is_comment(content)):
                best, most = Header(line, separator, cells), known
    return best


def _split_row(lines: Sequence[str], separator: str) -> tuple[list[str], int]:
    """The cells of the row that starts on the first line, and how many lines it takes."""
    tight = (re.sub(f'" +(?=[{separator}]|$)', '"', line) + "\n" for line in lines)
    reader = csv.reader(tight, delimiter=separator, skipinitialspace=True, strict=True)
    try:
        return [cell.strip() for cell in next(reader)], reader.line_num
    except csv.Error:
        raise RowError("a quotation mark is not closed, or text follows it") from None


def is_comment(line: str) -> bool:
    return line.lstrip(' \t"').startswith("#") and not ERROR_CELL.match(line)


def _words(heading: str) -> list[str]:
    """Those of start_frame, cameraFile or Poses2."""
    return [word.lower() for word in re.findall(r"[A-Z]?[a-z]+|[A-Z]+(?![a-z])", heading)]


def _word(heading: str) -> str:
    """A heading without its case, spaces, brackets and underscores. A path such as file/ or ./url is no heading."""
    return re.sub(r"[\s_()\[\]#:*-]", "", heading.casefold())
