"""The units of a recording's numbers, and what the text round its table says of them and of its frame rate."""

import math
import re

from footfall.errors import SourceError
from footfall.pipeline.importers.tables import Table

LONGEST_NOTE = 300

_PREFIXES = {"": 1.0, "deci": 0.1, "centi": 0.01, "milli": 0.001}
METRES = {"m": 1.0, "dm": 0.1, "cm": 0.01, "mm": 0.001, "ft": 0.3048, "feet": 0.3048, "inch": 0.0254, "inches": 0.0254}
METRES |= {prefix + word: size for prefix, size in _PREFIXES.items() for word in ("metre", "metres", "meter", "meters")}
SECONDS = {"s": 1.0, "sec": 1.0, "secs": 1.0, "seconds": 1.0, "ms": 1e-3, "msec": 1e-3, "milliseconds": 1e-3}
SECONDS |= {"us": 1e-6, "ns": 1e-9}
PIXELS = ("px", "pixel", "pixels")
UNITS = {*METRES, *SECONDS, *PIXELS}

_PLACES = r"\b(?:units?|coord\w*|positions?|locations?|lengths?|distances?|trajector\w+|values|data|all|x|y)\b"
_LENGTH = rf"(?:\b(?:in|is|are|units?) |[:=,(\[/] ?)({'|'.join([*METRES, *PIXELS])})\b(?! ?/| per )"  # not of a speed
_STATED_UNITS = (
    rf"{_PLACES}(?:(?!height|\bz:)[^;]){{0,60}}?{_LENGTH}",
    rf"^\W*?{_LENGTH}",
    r"^\W*units? ?[:=] ?(?!si\b)([a-z]+)\W*$",
)

_NUMBER = r"(?P<number>\d+(?:[.,]\d+)?(?:e[-+]?\d+)?)(?:/(?P<over>\d+))?"
_IS = r"""(?:[a-z ]{1,30}[:=])?(?:\s*[(\[][^)\]]*[)\]]|[\s:=,;"'>~|]|\b(?:is|was|of|at|in|hz|fps|about)\b)*+"""
_PER_SECOND = r"(?:fps|(?:f|frames?) ?(?:per |a |/ ?)s(?:ec|econd)?)(?![a-z])"
_RATE = rf"(?<![a-z])(?:frame[ -]?rate|bild(?:rate|frequenz)|{_PER_SECOND})"
_INTERVAL = r"\b(?:dt|delta ?t|time ?step|frame ?(?:interval|duration|time|period)|(?:time|seconds) per frame)\b"
_SECONDS = r" ?(?:ms|s|sec|seconds)\b"
_WORDINGS = (
    (rf"{_RATE}{_IS}{_NUMBER}", False),
    (rf"(?<![\w.]){_NUMBER}[ -]?{_PER_SECOND}", False),
    (rf"(?:^\W*|sampl\w+ ?)(?:rate|frequency){_IS}{_NUMBER}", False),
    (rf"(?<![\w.]){_NUMBER} ?hz\b", False),
    (rf"{_INTERVAL}{_IS}(?=0[.,]|[\d.,]+{_SECONDS}){_NUMBER}", True),
    (rf"(?<![\w.]){_NUMBER}{_SECONDS}(?: per |/)frame", True),
)
"""The surest first, each with whether it gives the time from one frame to the next."""


def stated_unit(table: Table) -> str | None:
    """Of x and y."""
    units = {found[1] for note in _notes(table) for wording in _STATED_UNITS for found in re.finditer(wording, note)}
    if len({METRES.get(unit) for unit in units}) > 1:
        raise SourceError(table.location, f"its comments speak of {' and '.join(sorted(units))}: choose with --unit")
    return min(units, default=None)


def stated_fps(table: Table) -> float | None:
    notes = _notes(table)
    # In "25 fps, 148 people" the number after the word is not the rate.
    labelled = [re.sub(rf"(?<=\d) ?{_PER_SECOND}(?!\s*[:=])", " fps.", note) for note in notes]
    for wording, is_interval in _WORDINGS:
        rates = {_rate(found, is_interval) for note in labelled for found in re.finditer(wording, note)} - {0}
        if len(rates) > 1:
            stated = " and ".join(f"{rate:g}" for rate in sorted(rates))
            raise SourceError(table.location, f"it states the frame rates {stated}: choose with --fps")
        if rates:
            return rates.pop()
    for note in notes:
        if re.search(rf"{_RATE}\s*[:=]", note):
            raise SourceError(table.location, f"the frame rate in {note[:80]!r} is not understood: give it with --fps")
    return None


def _notes(table: Table) -> list[str]:
    return [note[:LONGEST_NOTE].lower().replace("_", " ") for note in table.notes]


def _rate(found: re.Match[str], is_interval: bool) -> float:
    """0 for one that makes no sense."""
    value = float(found["number"].replace(",", ".")) / (float(found["over"] or 1) or math.inf)
    if is_interval and value:
        value = (1000 if re.search(r"(?<![a-z])(ms|msec|milliseconds)\b", found.string) else 1) / value
    return round(value, 6) if math.isfinite(value) else 0
