"""The one settings mechanism: frozen dataclasses whose annotations say what they allow.

A class may hold others as sections. Every setting has one flat name, which is its keyword, its flag and its line in a
file. A preset is a dict of such values.
"""

import ast
import inspect
import math
from collections.abc import Collection, Mapping
from dataclasses import fields, replace
from difflib import get_close_matches
from itertools import pairwise
from typing import Any, ClassVar, Self

from footfall.config.values import read
from footfall.errors import SetupError


class Config:
    """The base of every frozen dataclass of settings. Making one raises SetupError for a value that cannot be used."""

    __dataclass_fields__: ClassVar[dict[str, Any]]

    def __post_init__(self) -> None:
        for each in fields(self):
            if not isinstance(value := getattr(self, each.name), Config):
                object.__setattr__(self, each.name, read(each.name, each.type, value))
        self.check()

    def check(self) -> None:
        """Raise SetupError for settings that do not go together."""

    def sections(self) -> list[Config]:
        """Itself, and those inside it at any depth."""
        return [
            self,
            *(each for value in vars(self).values() if isinstance(value, Config) for each in value.sections()),
        ]

    def own(self) -> dict[str, Any]:
        return {
            name: value
            for name, value in vars(self).items()
            if name in self.__dataclass_fields__ and not isinstance(value, Config)
        }

    def flat(self) -> dict[str, Any]:
        return {name: value for section in self.sections() for name, value in section.own().items()}

    def record(self) -> dict[str, Any]:
        """As JSON would give `flat` back. It has no infinity, so a limit that is not set is left out."""
        return {name: _plain(value) for name, value in self.flat().items() if value != math.inf}

    def changed(self, **values: Any) -> Self:
        """With some settings replaced, by their flat names."""
        check_known(values, self.flat())
        inner = {
            name: section.changed(**{key: values[key] for key in section.flat().keys() & values})
            for name, section in vars(self).items()
            if isinstance(section, Config) and section.flat().keys() & values
        }
        return replace(self, **inner, **{name: values[name] for name in self.own().keys() & values})


def check_known(names: Collection[str], known: Collection[str]) -> None:
    for name in names:
        if name not in known:
            hint = "".join(f"; did you mean {near}?" for near in get_close_matches(name, known, 1))
            raise SetupError(f"there is no setting called {name}{hint}")


def differences(recorded: Mapping[str, Any], given: Mapping[str, Any]) -> str:
    """The recorded settings that are not the given ones, for a message."""
    names = [name for name in {**given, **recorded} if recorded.get(name) != given.get(name)]
    return ", ".join(f"{name} {recorded.get(name, 'unset')} (not {given.get(name, 'unset')})" for name in names)


def meanings(kind: type) -> dict[str, str]:
    """The docstring under each field, which Python keeps only in the source."""
    texts: dict[str, str] = {}
    for each in reversed(kind.__mro__[:-1]):
        for first, second in pairwise(ast.parse(inspect.getsource(each)).body[0].body):  # type: ignore[attr-defined]
            match first, second:
                case ast.AnnAssign(ast.Name(name)), ast.Expr(ast.Constant(str(text))):
                    texts[name] = " ".join(text.split())
    return texts


def _plain(value: Any) -> Any:
    if isinstance(value, tuple):
        return list(map(_plain, value))
    return value if isinstance(value, int | float | None) else str(value)
