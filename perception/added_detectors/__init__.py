"""Each file here is one more `--people-model`, called after the file. CONTRIBUTING.md has an example.

WEIGHTS: a tuple of `Weights`, which are fetched before any worker starts and recorded in the dataset. It may be empty.
load(runtime, *folders): makes the `PersonDetector`, once in each worker, from the folder of each of the weights.
"""

from importlib import import_module
from pkgutil import iter_modules
from types import ModuleType


def names() -> list[str]:
    return [each.name for each in iter_modules(__path__)]


def module_of(name: str) -> ModuleType:
    return import_module(f".{name}", __name__)
