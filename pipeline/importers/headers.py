"""Which column of a table is which, by the names above it or by the user's word."""

import re
from collections.abc import Iterator
from dataclasses import dataclass

from footfall.pipeline.importers.options import Options
from footfall.pipeline.importers.tables import Table
from footfall.pipeline.importers.units import UNITS

NEEDED = ("frame", "id", "x", "y")
COLUMNS_BY_WIDTH = {4: (0, 1, 2, 3), 8: (0, 1, 2, 4)}  # ETH's obsmat has frame, id, x, z, y and three velocities

_COUNT = "id|no|nr|num|number|idx|index"
_PERSON = "ped|pedestrian|person|track|agent"
_AFFIX = (
    "(p|pos|position|coord|coordinate|loc|location|world|global|ground|map|center|centre|raw|meas|measured|gt|true"
    "|est|estim|estimate|estimated|hat|smooth|smoothed|filt|filter|filtered|kf|kalman|interp|interpolated){0,3}"
)
NAMES = {
    "frame": (f"frame({_COUNT})?", f"(fr|frm|frames)({_COUNT})?"),
    "time": ("t|time|timestamp", "(sim|simulation|elapsed)time|(time)?step|stamp|secs?|seconds"),
    "id": (
        f"id|({_PERSON})({_COUNT})?",
        f"[pu]id|(pers|object|obj|target|traj|trajectory|tracker|tracking|subject|participant|human)({_COUNT})?",
    ),
    **{axis: (f"(pos|position)?{axis}(pos)?", f"{_AFFIX}{axis}{_AFFIX}") for axis in "xy"},
}
"""A column's plain names, and those that count only if no column has a plain one."""

_WORD_BREAK = re.compile(r"[\W_]+|(?<=[a-z])(?=[A-Z])|(?<=[xyXY])(?=[cmCM]?m$)")
_BRACKETED = re.compile(r"(?<=\w)\s*[(\[/](.+?)[)\]]?$")
_LOOSE_UNIT = re.compile(r"\s+(?=[(\[/])|(?<=/)\s+|\s+(?=in\s)|(?<=\sin)\s+")
_LOOSE_COUNT = re.compile(rf"\b({_PERSON}|pers)\s+(?=({_COUNT})\b)|\b(frame)\s+(?=(?!id)({_COUNT})\b)", re.IGNORECASE)


@dataclass(frozen=True)
class Column:
    """unit: as the header has it, whether or not it is a known one."""

    at: int
    unit: str | None = None


def find_columns(table: Table, options: Options) -> dict[str, Column]:
    """`id`, `x`, `y`, and `frame` or `time` or both: as given, else by the header, and else by position."""
    given = {name: value for name in NAMES if (value := getattr(options, f"{name}_column"))}
    lines = [cells for heading in table.headings for cells in _readings(heading)]
    fitting = [cells for cells in lines if len(cells) == table.width]
    header = max(fitting[::-1], key=lambda cells: _likeness(cells, given), default=[])
    found = {name: _given(table, header, name, value) for name, value in given.items()}
    for name, places in _named(header).items():
        places = [at for at in places if at not in found.values()]
        if name in found or (name == "frame" and "time" in given) or not places:
            continue
        if len(places) > 1 and name in NEEDED:
            names = " or ".join(repr(header[at]) for at in places)
            raise table.error(table.first_line, f"{name} could be {names}: choose with --{name}-column")
        found[name] = places[0]
    if found.keys() == {"time"} - given.keys():
        found = {}  # a word of a title
    if _missing(found):
        found = _by_position(table, found, header, lines)
    if len(set(found.values())) < len(found):
        raise table.error(table.first_line, f"one column cannot be two of {', '.join(found)}: name each with its flag")
    others = [cells for cells in fitting if not _likeness(cells, given) and _likeness(header, given) > 2]
    return {
        name: Column(at, _unit(header[at], [row[at] for row in others]) if header else None)
        for name, at in found.items()
    }


def _readings(cells: list[str]) -> Iterator[list[str]]:
    """A line as it was split, then without a label or padding, then with the names that hold spaces made whole."""
    if any(re.fullmatch(r"[\d.,]+|=", cell) for cell in cells):
        return  # a sentence
    yield cells
    words = " ".join(cell.replace(" ", "_") for cell in cells)
    for text in (words, words.partition(":")[2].strip("_ ")):
        for each in (text := _LOOSE_UNIT.sub("_", text), _LOOSE_COUNT.sub(r"\1\3_", text)):
            if {"x", "y"} <= _named(each.split()).keys():
                yield each.split()


def _likeness(cells: list[str], given: dict[str, str]) -> int:
    return len(_named(cells)) + sum(bool(_called(cells, value)) for value in given.values())


def _named(header: list[str]) -> dict[str, list[int]]:
    """Where each name may be. Of several columns with plain names, it is the last."""
    words, named = [_split(cell)[0] for cell in header], {}
    for name, patterns in NAMES.items():
        plain, other = ([at for at, word in enumerate(words) if re.fullmatch(each, word)] for each in patterns)
        named[name] = plain[-1:] or other
    return {name: places for name, places in named.items() if places}


def _split(cell: str) -> tuple[str, str | None]:
    """A column's name as one lower-case word, and its unit."""
    *words, last = [word.lower() for word in _WORD_BREAK.split(cell) if word] or [""]
    bracketed = _BRACKETED.search(cell)
    if bracketed and "/" not in bracketed[1] and re.fullmatch(_AFFIX, last):
        bracketed = None
    if bracketed:
        return _split(cell[: bracketed.start()])[0], re.sub(r"^_?in[ _]", "", bracketed[1].lower()).strip("_ ")
    if words and last in UNITS:
        return "".join(words[:-1] if words[-1] == "in" else words), last
    return "".join([*words, last]), None


def _unit(cell: str, others: list[str]) -> str | None:
    """Beside the name, or in a row of units."""
    return _split(cell)[1] or next((unit for each in others if (unit := each.strip("[]()").lower()) in UNITS), None)


def _called(header: list[str], value: str) -> list[int]:
    exact = [at for at, cell in enumerate(header) if cell == value]
    return exact or [at for at, cell in enumerate(header) if cell and _split(cell)[0] == _split(value)[0]]


def _given(table: Table, header: list[str], name: str, value: str) -> int:
    places = [int(value) - 1] if value.isdecimal() else _called(header, value)
    if len(places) != 1 or not 0 <= places[0] < table.width:
        names = f", or one of {_listed(header)}" * bool(header)
        raise table.error(table.first_line, f"--{name}-column must be from 1 to {table.width}{names}, not {value!r}")
    return places[0]


def _missing(found: dict[str, int]) -> list[str]:
    return [name for name in NEEDED if name not in found and not (name == "frame" and "time" in found)]


def _by_position(table: Table, found: dict[str, int], header: list[str], lines: list[list[str]]) -> dict[str, int]:
    """With the missing columns in their usual places, unless a header speaks against that."""
    missing, usual = _missing(found), dict(zip(NEEDED, COLUMNS_BY_WIDTH.get(table.width, ()), strict=False))
    header = max([header, *lines], key=lambda cells: len(_named(cells)) * (len(_named(cells)) > 2))
    named = {name: places[0] for name, places in _named(header).items() if name in NEEDED}
    if usual and named.items() <= usual.items() and not {usual[name] for name in missing} & {*found.values()}:
        return found | {name: usual[name] for name in missing}
    if not named:
        cause = f"expected the 4 values frame, id, x, y, not {table.width}, or a header that names those columns"
        cause = f"none of the names {_listed(header)} is understood" if header else cause
    elif len(header) != table.width:
        cause = f"it has {table.width} values, but the header has {len(header)} names: {_listed(header)}"
    else:
        cause = f"the header has {_listed(header)}, and none called {' or '.join(missing)}"
    flags = ", ".join(f"--{name}-column" for name in missing)
    raise table.error(table.first_line, f"{cause}. Give a name or a number with {flags}")


def _listed(cells: list[str]) -> str:
    return ", ".join(map(repr, cells))[:300]
