"""A folder that records its settings in one file, holds nothing that was made with others, and has one writer."""

from collections.abc import Callable, Iterator
from contextlib import contextmanager
from typing import Any

import msgspec

from footfall.config.settings import differences
from footfall.config.values import Location
from footfall.errors import DatasetError, RefusedError
from footfall.storage.folder import PARTIAL_SUFFIX, Folder
from footfall.storage.locking.claim import contents, hold


@contextmanager
def claimed[T](
    location: Location, name: str, record: T, settings_in: Callable[[T], dict[str, Any]]
) -> Iterator[tuple[Folder, T]]:
    """Hold an empty folder, or one whose file `name` has the record's settings. Gives the record that is there."""

    def earlier(folder: Folder) -> T | None:
        names = {each for each in contents(folder) if not each.startswith(".")} - {name + PARTIAL_SUFFIX}
        if not names:
            return None
        if name not in names:
            raise folder.error(
                "", f"is not empty (it holds {min(names)}) and has no {name}; choose another folder", RefusedError
            )
        try:
            found = read_json(folder, name, type(record))
            with folder.blaming(name, ValueError):
                changed = differences(settings_in(found), settings_in(record))
        except DatasetError as error:
            raise RefusedError(
                f"{error}. It is no run that this Footfall can go on with; choose another folder"
            ) from error
        if changed:
            raise folder.error(
                "", f"was made with {changed}. Give the same settings to go on, or another folder", RefusedError
            )
        return found

    earlier(Folder(location))  # before locking, so that a foreign folder does not get even a lock file
    with hold(Folder(location)) as folder:
        if (found := earlier(folder)) is None:
            write_json(folder, name, found := record)
        yield folder, found


def write_json(folder: Folder, name: str, value: object) -> None:
    folder.write(name, msgspec.json.format(msgspec.json.encode(value)))


def read_json[T](folder: Folder, name: str, kind: type[T]) -> T:
    with folder.blaming(name, msgspec.MsgspecError):
        return msgspec.json.decode(read_file(folder, name), type=kind)


def read_file(folder: Folder, name: str) -> bytes:
    if (content := folder.read(name)) is None:
        raise folder.error(name, "no such file")
    return content
