"""What a setting's annotation allows, and reading a value by it: from Python, or as text from a flag or a file."""

import math
import os
from collections.abc import Callable, Iterable, Mapping
from contextlib import suppress
from dataclasses import dataclass
from numbers import Real
from pathlib import Path
from types import NoneType, UnionType
from typing import Annotated, Any, Literal, TypeAliasType, get_args, get_origin

from footfall.errors import SetupError

TRUTHS = {"true": True, "yes": True, "on": True, "false": False, "no": False, "off": False}


@dataclass(frozen=True)
class Within:
    """Annotates a number with its bounds. above: the least itself is not allowed. endless: infinity is."""

    least: float = 0
    most: float = math.inf
    above: bool = False
    endless: bool = False

    def allows(self, value: float) -> bool:
        if value == math.inf:
            return self.endless
        return (self.least < value if self.above else self.least <= value) and value <= self.most

    def __str__(self) -> str:
        if self.most == math.inf:
            return f"above {self.least:,}" if self.above else f"of at least {self.least:,}"
        return f"above {self.least:,}, up to {self.most:,}" if self.above else f"from {self.least:,} to {self.most:,}"


@dataclass(frozen=True)
class ReadBy:
    """Annotates a value that a function reads. That raises SetupError for a wrong one."""

    read: Callable[[Any], Any]
    metavar: str


class Usual(float):
    """A default that gives way to what a policy says of its robot. The same number, given by the user, does not."""


type Count = Annotated[int, Within(1)]
type Whole = Annotated[int, Within(0)]
type Positive = Annotated[float, Within(0, above=True)]
type Amount = Annotated[float, Within(0)]
type Share = Annotated[float, Within(0, 1)]
type Location = Annotated[str | os.PathLike[str], ReadBy(os.fspath, "PATH")]
"""A path, any URI that fsspec opens, or an object that Footfall returned for one."""

type PolicyLike = Annotated[str | os.PathLike[str] | Callable[[Any], Any], ReadBy(lambda given: given, "POLICY")]
"""A run, a policy's file, `pretrained`, a baseline's name, `module:name`, or any callable that is a policy."""


def read(name: str, kind: Any, value: Any) -> Any:
    """The value as its annotation has it, or a SetupError that says what it should have been."""
    try:
        return _read(kind, value)
    except SetupError:
        raise
    except ValueError, TypeError, LookupError, OverflowError:
        shown = value[0] if isinstance(value, list) and len(value) == 1 else value
        raise SetupError(f"{name.rstrip('_')} must be {described(kind)}, not {shown!r:.80}") from None


def taken_apart(kind: Any) -> tuple[Any, tuple[Any, ...], Any]:
    """An annotation's outer type, its arguments, and its Within or ReadBy if it has one."""
    if isinstance(kind, TypeAliasType):
        return taken_apart(kind.__value__)
    if get_origin(kind) is Annotated:
        return *taken_apart(kind.__origin__)[:2], kind.__metadata__[-1]
    return get_origin(kind) or kind, get_args(kind), None


def described(kind: Any, bounds: Within | None = None) -> str:
    outer, parts, note = taken_apart(kind)
    if isinstance(note, ReadBy):
        return f"a {note.metavar}"
    if outer is Literal:
        return f"one of {', '.join(map(str, parts))}"
    if outer is UnionType:
        return ", or ".join(described(part, note) for part in parts if part is not NoneType)
    if outer is tuple:
        return f"a list, each {described(parts[0])}" if ... in parts else "a rising pair" if bounds else "a pair"
    words = {bool: "true or false", int: "a whole number", float: "a number"}.get(outer, "text")
    return f"{words} {note or bounds or ''}".strip()


def _read(kind: Any, value: Any) -> Any:
    outer, parts, note = taken_apart(kind)
    if isinstance(note, ReadBy):
        return note.read(value)
    value = _typed(outer, parts, value.tolist() if hasattr(value, "tolist") else value)
    numbers = value if isinstance(value, tuple) else (value,)
    if note and not (all(map(note.allows, numbers)) and sorted(numbers) == list(numbers)):
        raise ValueError
    return value


def _typed(outer: Any, parts: tuple[Any, ...], value: Any) -> Any:
    if outer is UnionType:
        if NoneType in parts and (value is None or value == "None"):
            return None
        *earlier, last = (part for part in parts if part is not NoneType)
        for part in earlier:
            with suppress(ValueError, TypeError):
                return _read(part, value)
        return _read(last, value)
    if outer is tuple:
        items = value.items() if isinstance(value, Mapping) else value
        items = list(items) if isinstance(items, Iterable) and not isinstance(items, str) else [items]
        return tuple(map(_read, parts[:1] * len(items) if ... in parts else parts, items, strict=True))
    if isinstance(value, list):
        [value] = value
    if outer is Literal:
        return {str(part): part for part in parts}[str(value)]
    if outer is bool:
        return TRUTHS[str(value).lower()]
    if outer in (int, float):
        if isinstance(value, bool) or not isinstance(value, str | Real) or (outer is int and float(value) % 1):
            raise TypeError
        if outer is int:
            return int(str(value)) if str(value).isdecimal() else int(float(value))
        return value if isinstance(value, Usual) else float(value)
    return Path(value).expanduser() if outer is Path else os.fspath(value)


def each_of(things: Any) -> list[Any]:
    """Wherever several are taken, one will do."""
    several = isinstance(things, Iterable) and not isinstance(things, str | os.PathLike)
    return list(things) if several else [things]
