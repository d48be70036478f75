"""Users' own gates, detectors, reward terms and policies: finding them, recording them, and sending them to workers."""

import pickle
import re
import sys
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass, field
from pathlib import Path
from pkgutil import resolve_name
from typing import Any, Literal, Self

from footfall.config.fingerprints import Reach, fingerprint, is_library
from footfall.errors import SetupError

RECORDED = r"(.+)@([0-9a-f]{12})"

type Kind = Literal["gates", "detectors", "rewards", "policies"]


@dataclass(frozen=True)
class Extension:
    """As text it is NAME@DIGEST, which is how a dataset or a run records it. Reading that back imports nothing."""

    name: str
    digest: str
    pickled: bytes | None = field(default=None, compare=False, repr=False)

    @classmethod
    def of(cls, kind: Kind, given: Any) -> Self:
        """From the thing itself, `module:name`, the name of an entry point, or a record."""
        if isinstance(given, cls):
            return given
        if isinstance(given, str) and (recorded := re.fullmatch(RECORDED, given)):
            return cls(*recorded.groups())  # type: ignore[arg-type]
        thing = find(kind, given) if isinstance(given, str) else given
        return cls(given if isinstance(given, str) else name_of(thing), fingerprint(thing), _pickled(thing))

    def load(self) -> Any:
        if self.pickled is None:
            raise SetupError(f"{self.name} is your own code, and runs only when you name it: give it again")
        return pickle.loads(self.pickled)

    def __str__(self) -> str:
        return f"{self.name}@{self.digest}"


def name_of(thing: Any) -> str:
    named = thing if hasattr(thing, "__qualname__") else type(thing)
    return f"{named.__module__}:{named.__qualname__}"


def find(kind: Kind, name: str, others: str = "") -> Any:
    """`module:name`, or an entry point of the group `footfall.KIND`. others: what else would have done."""
    from importlib.metadata import entry_points

    target = (
        name if ":" in name else next((each.value for each in entry_points(group=f"footfall.{kind}", name=name)), None)
    )
    if target is None:
        raise SetupError(
            f"{name!r} is none of the {kind}: give {others}module:name, or an entry point of footfall.{kind}"
        )
    try:
        with _current_folder_last():
            thing = resolve_name(target)
    except Exception as error:  # importing runs the user's code
        raise SetupError(f"cannot load {name}: {type(error).__name__}: {error}") from error
    if not callable(thing):
        raise SetupError(f"{name} must be a function or a callable object, not {thing!r:.80}")
    return thing


@contextmanager
def _current_folder_last() -> Iterator[None]:
    """A console script, unlike `python -m`, does not look there."""
    sys.path.append(folder := str(Path.cwd()))
    try:
        yield
    finally:
        del sys.path[len(sys.path) - 1 - sys.path[::-1].index(folder)]


def _pickled(thing: Any) -> bytes:
    """With the code of every module that is not installed, since a worker may be on another machine."""
    import cloudpickle

    reach = Reach()
    for _ in reach.parts(thing):
        pass
    names = reach.modules - cloudpickle.list_registry_pickle_by_value()
    modules = [
        sys.modules[name]
        for name in names & sys.modules.keys()
        if not is_library(name) and not name.startswith("footfall.")
    ]
    for module in modules:
        cloudpickle.register_pickle_by_value(module)
    try:
        return cloudpickle.dumps(thing)
    except Exception as error:
        raise SetupError(f"{name_of(thing)} cannot be sent to workers: {error}") from error
    finally:
        for module in modules:
            cloudpickle.unregister_pickle_by_value(module)
