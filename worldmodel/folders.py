"""Output folders. Each records its settings in one file, and holds nothing that was made with others."""

import json
from collections.abc import Iterator
from contextlib import contextmanager
from typing import Any

import msgspec

from ..schemas import RefusedError
from ..schemas.claim import contents, differences, lock
from ..schemas.folder import PARTIAL_SUFFIX, Folder


@contextmanager
def claimed(location: str, marker: str, settings: Any) -> Iterator[Folder]:
    """An empty folder, or one whose marker has these settings. A local one is held against other writers."""
    folder, content = Folder(location), msgspec.json.format(msgspec.json.encode(settings))
    names = set(contents(folder)) - {marker + PARTIAL_SUFFIX}
    if names and marker not in names:
        cause = f"is not empty (it holds {min(names)}) and has no {marker}; choose another folder"
        raise folder.error("", cause, RefusedError)
    with lock(folder):
        if marker not in folder.names():
            folder.write(marker, content)
        if changed := differences(_flat(read_json(folder, marker, dict)), _flat(json.loads(content))):
            cause = f"was made with {changed}; give the same settings, or choose another folder"
            raise folder.error("", cause, RefusedError)
        yield folder


def read_file(folder: Folder, name: str) -> bytes:
    if (content := folder.read(name)) is None:
        raise folder.error(name, "no such file")
    return content


def read_json[T](folder: Folder, name: str, kind: type[T]) -> T:
    with folder.blaming(name, msgspec.MsgspecError):
        return msgspec.json.decode(read_file(folder, name), type=kind)


def _flat(settings: dict[str, Any]) -> dict[str, Any]:
    groups = (_flat(value) if isinstance(value, dict) else {name: value} for name, value in settings.items())
    return {name: value for group in groups for name, value in group.items()}
