"""Output folders. Each records its settings in one file, and holds nothing that was made with others."""

import json
from collections.abc import Iterator
from contextlib import contextmanager, nullcontext
from typing import Any, TypeVar

import msgspec
from filelock import FileLock, Timeout

from ..schemas import RefusedError
from ..schemas.claim import LOCK
from ..schemas.folder import PARTIAL_SUFFIX, Folder

T = TypeVar("T")


@contextmanager
def claimed(location: str, marker: str, settings: Any) -> Iterator[Folder]:
    """An empty folder, or one whose marker has these settings. A local one is held against other writers."""
    folder, content = Folder(location), msgspec.json.format(msgspec.json.encode(settings))
    if folder.local is not None and folder.local.is_file():
        raise folder.error("", "is a file, not a folder", RefusedError)
    names = set(folder.names()) - {LOCK, marker + PARTIAL_SUFFIX}
    if names and marker not in names:
        cause = f"is not empty (it holds {min(names)}) and has no {marker}; choose another folder"
        raise folder.error("", cause, RefusedError)
    try:
        held = nullcontext() if folder.local is None else FileLock(folder.local / LOCK).acquire(timeout=0)
    except Timeout:
        raise folder.error("", "another command is writing to it", RefusedError) from None
    with held:
        if marker not in folder.names():
            folder.write(marker, content)
        recorded, given = _flat(read_json(folder, marker, dict)), _flat(json.loads(content))
        if differences := [f"{name} {recorded.get(name)}" for name in given if recorded.get(name) != given[name]]:
            cause = f"was made with {', '.join(differences)}; give the same settings, or choose another folder"
            raise folder.error("", cause, RefusedError)
        yield folder


def read_file(folder: Folder, name: str) -> bytes:
    if (content := folder.read(name)) is None:
        raise folder.error(name, "no such file")
    return content


def read_json(folder: Folder, name: str, kind: type[T]) -> T:
    with folder.blaming(name, msgspec.MsgspecError):
        return msgspec.json.decode(read_file(folder, name), type=kind)


def _flat(settings: dict[str, Any]) -> dict[str, Any]:
    groups = (_flat(value) if isinstance(value, dict) else {name: value} for name, value in settings.items())
    return {name: value for group in groups for name, value in group.items()}
