"""Rules: scalar functions that are written once, and compile for the CPU and for the GPU.

A rule allocates nothing and raises nothing. Called from Python, it runs as plain Python.
"""

import hashlib
import inspect
import sys
from collections.abc import Callable
from functools import cache
from pathlib import Path
from typing import Any

from numba import njit
from numba.extending import register_jitable

Record = Any
"""One row of a structured array, whose fields a rule reads and writes as attributes."""


def rule[F: Callable[..., Any]](function: F) -> F:
    return register_jitable(function)


@cache
def compiled[F: Callable[..., Any]](function: F) -> F:
    """A rule as machine code that Python can call."""

    def entry(*arguments: Any) -> Any:
        return function(*arguments)

    return compile_entry(entry, function)


def compile_entry(entry: Callable[..., Any], called: Callable[..., Any]) -> Any:
    """Compile a wrapper of the rule `called`, and keep the code on disk.

    numba looks at the wrapper's file alone to tell whether its cache is stale, so the name covers the rest.
    """
    entry.__qualname__ = f"{entry.__name__}_{called.__name__}_{_source_digest(called.__module__)}"
    # Without reference counts, handing a tuple of arrays from rule to rule costs nothing.
    options: dict[str, Any] = {"_nrt": False, "forceinline": True, "error_model": "numpy"}
    return njit(entry, cache=True, nogil=True, **options)


@cache
def _source_digest(module_name: str) -> str:
    """A hash of a module's source, and of the modules of the same project that it takes functions from."""
    project, reached, waiting = module_name.partition(".")[0], {module_name}, [module_name]
    while waiting:
        for value in vars(sys.modules[waiting.pop()]).values():
            name = getattr(value, "__module__", None) or ""
            if name.partition(".")[0] in (project, "footfall") and name not in reached:
                reached.add(name)
                waiting.append(name)
    sources = (Path(inspect.getfile(sys.modules[name])).read_bytes() for name in sorted(reached))
    return hashlib.sha256(b"".join(sources)).hexdigest()[:12]
