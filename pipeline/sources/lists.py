"""Lists of sources: plain text with one a line, or a table that says more about each."""

import re
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass, field, replace
from functools import partial
from pathlib import Path
from typing import Any

from footfall.config.display import notify
from footfall.config.values import TRUTHS
from footfall.errors import SourceError
from footfall.pipeline.given.records import BOXES_SCALE, Attachments
from footfall.pipeline.importers.tables import read_small_file
from footfall.pipeline.sources.headers import ERROR_CELL, SEPARATORS, Header, RowError, find_header, is_comment
from footfall.pipeline.sources.videos import VIDEO_SUFFIXES
from footfall.schemas.clip import SPLITS, usual_split

LIST_SUFFIXES = frozenset({".txt", ".csv", ".tsv", ".list"})
MAX_LINE_LENGTH = 20_000  # signed links run to thousands of characters
FOCAL_PX, CAMERA_HEIGHT_M = (50, 50_000), (0.1, 5)  # outside these, the unit is another

HEADINGS = {
    "source": "source url uri link path file filename filepath videourl videopath videofile",
    "city": "city",
    "split": "split",
    "licence": "licence license",
    "title": "title",
    "channel": "channel",
    "focal_px": "focalpx focal focallength focallengthpx",
    "camera_height_m": "cameraheightm cameraheight",
    "start_s": "starts start starttime starttimes",
    "end_s": "ends end endtime endtimes",
    "poses": "poses posefile posesfile",
    "metric_poses": "metricposes",
    "intrinsics": "intrinsics",
    "boxes": "boxes boxfile boxesfile",
    "boxes_scale": "boxesscale",
}

_FIELD_OF = {word: name for name, words in HEADINGS.items() for word in words.split()}
_URI = re.compile(r"[a-z][a-z0-9+]+(://|::)", re.IGNORECASE)
_VIDEO = f"(?i:{'|'.join(map(re.escape, sorted(VIDEO_SUFFIXES)))})"


@dataclass(frozen=True)
class Entry(Attachments):
    """A source, and what its user knows of it. Times count from the first frame of the whole video."""

    source: str  # a file, a folder, an fsspec URI or a URL
    city: str | None = None
    split: str | None = None
    licence: str | None = None
    title: str | None = None
    channel: str | None = None
    focal_px: float | None = None
    camera_height_m: float | None = None
    start_s: float | None = None
    end_s: float | None = None
    place: str = field(default="the command", compare=False)  # where it was named, for messages
    listed: tuple[tuple[str, str], ...] = field(default=(), compare=False)  # as in `Facts`


def read_list(path: str) -> Iterator[Entry | SourceError]:
    """The entries in their order. A bad row gives an error in its place, and a bad file or header only an error."""
    try:
        lines = _read_lines(path)
        header = find_header(lines, _FIELD_OF)
        rows = _table_rows(path, lines, header) if header else _plain_rows(lines, Path(path).suffix.lower())
        folder, line = Path(path).absolute().parent, 0
        for line, row in rows:
            try:
                if isinstance(row, RowError):
                    raise row
                yield replace(_entry(row, folder), place=f"{path}, line {line}")
            except RowError as error:
                yield SourceError(path, f"line {line}: {error}")
        if not line:
            raise SourceError(path, "it lists no sources")
    except SourceError as error:
        yield error


def _read_lines(path: str) -> list[str]:
    from bs4 import UnicodeDammit  # slow to import, and most runs have no list

    # UTF-8 is tried first: on a few short names, a guess takes even that for another encoding.
    text = UnicodeDammit(read_small_file(path) or b"\n", user_encodings=["utf-8"]).unicode_markup
    if text is None or "\0" in text or text.startswith("PK\3\4"):
        raise SourceError(path, "it is not text; save a spreadsheet as CSV")
    lines = re.split(r"\r*\n|\r", text.replace("\N{BYTE ORDER MARK}", ""))
    for line, content in enumerate(lines, start=1):
        if len(content) > MAX_LINE_LENGTH:
            raise SourceError(path, f"line {line}: it is longer than {MAX_LINE_LENGTH:,} characters")
    return lines


def _table_rows(path: str, lines: Sequence[str], header: Header) -> Iterator[tuple[int, dict[str, str] | RowError]]:
    try:
        columns = header.columns(_FIELD_OF)
        if "source" not in columns:
            raise RowError("the header has no column called source, url, path or file")
    except RowError as error:
        raise SourceError(path, f"line {header.line}: {error}") from error
    if unused := header.lookalikes(_FIELD_OF):
        notify(f"{path}: not using {', '.join(map(repr, unused))}. The columns that are read: {', '.join(HEADINGS)}")
    for line, content in enumerate(lines[: header.line - 1], start=1):
        if not is_comment(content) and (_URI.match(content) or re.search(rf"{_VIDEO}\b", content)):
            yield line, RowError(f"this source stands above the header, which is on line {header.line}")
    for line, cells in header.rows(lines):
        yield line, cells if isinstance(cells, RowError) else {name: cells[at] for name, at in columns.items()}


def _plain_rows(lines: Sequence[str], suffix: str) -> Iterator[tuple[int, dict[str, str] | RowError]]:
    """A name may hold commas and spaces, so only what cannot be part of one is taken for a second column."""
    second_column = re.compile(r"[,;|\t]" if suffix in (".csv", ".tsv") else rf"\t|{_VIDEO}\s*[,;|]")
    for line, content in enumerate(lines, start=1):
        source = re.sub(r"\s+#\s.*", "", content).strip().rstrip(SEPARATORS + " ")
        if not source or is_comment(source):
            continue
        if quoted := re.fullmatch(r'"([^"]*)"', source):
            yield line, {"source": quoted[1]}
        elif second_column.search(source):
            yield line, RowError("it has several values, and no header above it (such as url,city) says what they are")
        else:
            yield line, {"source": source}


def _entry(row: dict[str, str], folder: Path) -> Entry:
    if not row["source"]:
        raise RowError("it names no source")
    values: dict[str, Any] = {}
    for name, cell in row.items():
        if ERROR_CELL.fullmatch(cell):
            raise RowError(f"{name} is {cell}, a spreadsheet's error")
        if name == "source":
            values[name] = _source(cell, folder)
        elif cell and name in ("poses", "intrinsics", "boxes"):
            values[name] = _path(cell, folder)
        elif cell:
            try:
                values[name] = _READERS.get(name, _text)(cell)
            except RowError as error:
                raise RowError(f"{name} is {cell[:40]!r}, {error}") from None
    entry = Entry(**values)
    if entry.end_s is not None and entry.end_s <= (entry.start_s or 0):
        raise RowError(f"it ends at {entry.end_s:g} s, which is not after its start at {entry.start_s or 0:g} s")
    return entry


def _source(cell: str, folder: Path) -> str:
    if re.match(r"(?i)https?://.*\s", cell):
        raise RowError("its URL holds a space; write that as %20, or separate the columns with commas")
    return cell if _URI.match(cell) else _path(cell, folder)


def _path(cell: str, folder: Path) -> str:
    return str(Path.home() / cell[2:] if cell.startswith("~/") else folder / cell)


def _text(cell: str) -> str:
    return " ".join(cell.split())


def _split(cell: str) -> str:
    if usual_split(cell) not in SPLITS:
        raise RowError("which is not train, val or test")
    return usual_split(cell)


def _truth(cell: str) -> bool:
    if (truth := (TRUTHS | {"1": True, "0": False}).get(cell.lower())) is None:
        raise RowError("which is not yes or no")
    return truth


def _number(cell: str, unit: str) -> float:
    if not (number := re.fullmatch(rf"\+?((?:\d{{1,9}}(?:[.,]\d*)?|[.,]\d+)(?:[eE][-+]?\d\d?)?)\s*(?:{unit})?", cell)):
        raise RowError(f"which is not a number of {unit}" + ", or a time such as 1:30 or 1:02:03" * (unit == "s"))
    if re.fullmatch(r"[1-9]\d{0,2},\d{3}", number[1]):
        raise RowError("where the comma may mark decimals or thousands; write a point, or no mark")
    return float(number[1].replace(",", "."))


def _measure(cell: str, unit: str, limits: tuple[float, float]) -> float:
    if not limits[0] <= (value := _number(cell, unit)) <= limits[1]:
        raise RowError(f"which is not between {limits[0]:g} and {limits[1]:g} {unit}")
    return value


def _seconds(cell: str) -> float:
    if not (clock := re.fullmatch(r"(?:(\d{1,2}):(?=[0-5]?\d:))?(\d{1,4}):([0-5]\d(?:[.,]\d+)?)", cell)):
        return _number(cell, "s")
    return 3600 * int(clock[1] or 0) + 60 * int(clock[2]) + float(clock[3].replace(",", "."))


_READERS: dict[str, Callable[[str], object]] = {
    "split": _split,
    "focal_px": partial(_measure, unit="px", limits=FOCAL_PX),
    "camera_height_m": partial(_measure, unit="m", limits=CAMERA_HEIGHT_M),
    "metric_poses": _truth,
    "boxes_scale": partial(_measure, unit="times", limits=BOXES_SCALE),
    "start_s": _seconds,
    "end_s": _seconds,
}
