"""A hash of what a piece of code would do, so that whatever it made is known to be stale when it changes."""

import hashlib
import sys
from collections.abc import Iterator
from dataclasses import is_dataclass
from enum import Enum
from functools import partial
from pathlib import PurePath
from types import CodeType, FunctionType, ModuleType
from typing import Any

_PLAIN = (str, bytes, int, float, complex, range, slice, PurePath, Enum, type(None))


def fingerprint(*things: Any) -> str:
    """It follows the functions, classes and constants that they name, as far as installed libraries."""
    return hashlib.sha256("\0".join(Reach().parts(things)).encode(errors="replace")).hexdigest()[:12]


def is_library(module_name: str) -> bool:
    top = module_name.partition(".")[0]
    folders = PurePath(getattr(sys.modules.get(top), "__file__", None) or "").parts
    return top in sys.stdlib_module_names or not {"site-packages", "dist-packages"}.isdisjoint(folders)


class Reach:
    """A walk from some code to all that it uses. modules: those that it passed through."""

    def __init__(self) -> None:
        self.modules: set[str] = set()
        self._seen: dict[int, Any] = {}
        self._own = ""  # the package of the first code that was met, which is followed even if it is installed

    def parts(self, thing: Any) -> Iterator[str]:
        thing = getattr(thing, "py_func", None) or thing if callable(thing) else thing  # from inside numba's wrapper
        if isinstance(thing, _PLAIN):
            yield repr(thing)
        elif isinstance(thing, set | frozenset):
            yield from sorted(part for each in thing for part in self.parts(each))
        elif isinstance(thing, tuple):
            yield from (part for each in thing for part in self.parts(each))
        elif id(thing) not in self._seen:
            self._seen[id(thing)] = thing
            yield from self.parts(self._insides(thing))

    def _insides(self, thing: Any) -> tuple[Any, ...]:
        match thing:
            case list():
                return tuple(thing)
            case dict():
                return tuple(thing.items())
            case CodeType():
                return thing.co_code, thing.co_names, thing.co_consts
            case partial():
                return thing.func, thing.args, thing.keywords
            case staticmethod() | classmethod() | property():
                return (getattr(thing, "fget", None) or thing.__wrapped__,)  # type: ignore[union-attr]
            case FunctionType() if self._follows(thing.__module__):
                names = _names_in(thing.__code__)
                used = [thing.__globals__.get(name) for name in names]
                # Of a module, only the members that the code may name.
                modules = [each for each in used if isinstance(each, ModuleType) and self._follows(each.__name__)]
                members = [vars(module).get(name) for module in modules for name in names]
                cells = [cell.cell_contents for cell in thing.__closure__ or ()]
                return thing.__code__, thing.__defaults__, thing.__kwdefaults__, cells, used, members
            case type() if self._follows(thing.__module__):
                own = {
                    name: each
                    for name, each in vars(thing).items()
                    if name[:2] != "__" or name in ("__init__", "__call__")
                }
                return thing.__bases__, own
            case FunctionType() | type() | ModuleType():
                return (thing.__name__,)
        if hasattr(thing, "tobytes"):
            return (hashlib.sha256(thing.tobytes()).digest(),)
        if type(thing).__module__.startswith("numpy.dtypes"):
            return (str(thing),)
        inner = getattr(thing, "__wrapped__", None), getattr(thing, "__func__", None)
        return (
            type(thing),
            inner,
            vars(thing)
            if is_dataclass(thing) or (self._follows(type(thing).__module__) and hasattr(thing, "__dict__"))
            else None,
        )

    def _follows(self, module_name: str | None) -> bool:
        """Users' code is not stale because Footfall's has changed, nor the other way round."""
        top = (module_name or "__main__").partition(".")[0]
        self._own = self._own or top
        if follows := top == self._own or not (top == "footfall" or is_library(top)):
            self.modules.add(module_name or top)
        return follows


def _names_in(code: CodeType) -> list[str]:
    inner = (name for each in code.co_consts if isinstance(each, CodeType) for name in _names_in(each))
    return [*code.co_names, *inner]
