"""Each file here is one more gate, and its name is the reason that it gives. CONTRIBUTING.md has an example.

The docstring: what is measured, for `--help` and the viewer.
THRESHOLD: "min_" or "max_", and then the measurement's name. It becomes a flag.
DEFAULT: the threshold's value.
measure(...): the measurement. Its parameters' types say what it reads: `Frames`, or any of `results`.
"""

from functools import cache
from importlib import import_module
from pkgutil import iter_modules
from types import ModuleType


@cache
def by_reason() -> dict[str, ModuleType]:
    return {each.name: import_module(f".{each.name}", __name__) for each in iter_modules(__path__)}
