"""Rules: scalar functions that are written once, and compile for the CPU and for the GPU.

A rule allocates nothing and raises nothing. Called from Python, it runs as plain Python.
"""

from collections.abc import Callable
from functools import cache
from typing import Any, cast

from numba import njit
from numba.extending import register_jitable

from footfall.config.fingerprints import fingerprint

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
    entry.__qualname__ = f"{entry.__name__}_{called.__name__}_{fingerprint(called)}"
    # Without reference counts, handing a tuple of arrays from rule to rule costs nothing.
    options: dict[str, Any] = {"_nrt": False, "forceinline": True, "error_model": "numpy"}
    return njit(entry, cache=not getattr(called, "runs_users_code", False), nogil=True, **options)


def kernel[F: Callable[..., Any]](**options: Any) -> Callable[[F], F]:
    """numba's `njit` for a function that is no rule, kept on disk until its file or what that imports changes."""

    def decorate(function: F) -> F:
        above = (value for name, value in function.__globals__.items() if not name.startswith("__"))
        function.__qualname__ += f"_{fingerprint(function, *above)}"
        return cast(F, njit(function, cache=True, **options))

    return decorate
