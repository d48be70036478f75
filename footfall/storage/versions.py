"""Where a dataset's files are, if it is one release of several.

The latest release lies at the top, like any dataset. `versions/N/` keeps the small files of every release, and
`versions/shards/` the shards that only earlier ones use. On the Hugging Face Hub, git keeps them instead.
"""

import os
import re
from contextlib import suppress

from footfall.config.values import Location
from footfall.errors import DatasetError
from footfall.schemas.manifest import CATALOGUE, MANIFEST, SHARDS
from footfall.storage.folder import Folder

VERSIONS = "versions"
RETIRED = f"{VERSIONS}/{SHARDS}"
CARD, CROISSANT = "README.md", "croissant.json"
FRONT = (CATALOGUE, CARD, CROISSANT, MANIFEST)
"""The files that each release has its own of. The manifest is last, since it vouches for the others."""


def archived(number: int, name: str) -> str:
    return f"{VERSIONS}/{number}/{name}"


def split_number(location: str) -> tuple[str, int | None]:
    """DESTINATION@N as its two parts."""
    match = re.fullmatch(r"(.+?)/?@([0-9]{1,9})/?", location, re.DOTALL)
    return (match[1], int(match[2])) if match else (location, None)


def open_folder(path: Location) -> VersionedFolder:
    """For reading. A dataset whose own name ends in @N is still itself."""
    location = os.fspath(path)
    root, number = split_number(location)
    if location.startswith("hf://datasets/"):
        from footfall.storage.hub import pinned  # huggingface_hub is slow to import

        return VersionedFolder(pinned(root, number))
    if number is None:
        return VersionedFolder(location)
    with suppress(DatasetError):  # somebody who may read the destination may be forbidden the names beside it
        if Folder(location).read(MANIFEST) is not None:
            return VersionedFolder(location)
    folder = VersionedFolder(root, number)
    if folder.read(MANIFEST) is None and not folder.names(f"{VERSIONS}/{number}"):
        raise DatasetError(f"{root}: has no release {number}")
    return folder


class VersionedFolder(Folder):
    """Shows a release's files under the names that they have in any dataset.

    number: the release that was asked for; None for whatever lies at the top.
    held: files that are kept in memory, since a writer may delete them.
    """

    def __init__(self, location: str, number: int | None = None) -> None:
        super().__init__(location)
        self.number = number
        self.path += f"@{number}" * (number is not None)
        self._retired: set[str] = set()
        self.held: dict[str, bytes] = {}

    def read(self, name: str) -> bytes | None:
        if name in self.held:
            return self.held[name]
        if name in FRONT:
            return super().read(self._place(name))
        # In this order, because a shard is copied to its new place before it is deleted from the old.
        content = super().read(name)
        if content is None and (shard_id := _shard_of(name)):
            content = super().read(f"{VERSIONS}/{name}")
            if content is not None or self.names(f"{RETIRED}/{shard_id}"):
                self._retired.add(shard_id)
        return content

    def error(self, name: str, cause: str, kind: type[DatasetError] = DatasetError) -> DatasetError:
        return super().error(self._place(name), cause, kind)

    def _place(self, name: str) -> str:
        if name in FRONT and self.number is not None:
            return archived(self.number, name)
        return f"{VERSIONS}/{name}" if _shard_of(name) in self._retired else name


def _shard_of(name: str) -> str | None:
    return name.split("/")[1] if name.startswith(f"{SHARDS}/") else None
