"""Releases in a folder or on an object store, which cannot change two files in one step.

1. The shards that are missing are written, under ids that no release names yet.
2. `versions/N/` is written, its manifest last. Release N now exists, and never changes.
3. Those files are copied to the top, the manifest last. Release N is now the latest.
4. Shards that only earlier releases use move to `versions/shards/`, and those that none uses are deleted.

The next publisher finishes whatever an interrupted one began.
"""

from collections.abc import Iterator, Mapping
from contextlib import contextmanager

from footfall.errors import DatasetError, RefusedError
from footfall.schemas import Manifest
from footfall.schemas.manifest import MANIFEST, SHARD_ID, SHARDS, Checksum
from footfall.storage.checked import read_manifest
from footfall.storage.dataset import Dataset, open_dataset
from footfall.storage.folder import PARTIAL_SUFFIX, Folder
from footfall.storage.locking.claim import LOCK, contents, hold
from footfall.storage.release_checks import front_files, is_being_replaced
from footfall.storage.versions import FRONT, RETIRED, VERSIONS, VersionedFolder, archived

BEGUN = ".footfall.publishing"
"""Marks a destination as ours until it has its first release."""


class FolderReceiver:
    """Takes shards. A file appears whole or not at all, and its name follows from its content: its size is proof."""

    def __init__(self, folder: Folder) -> None:
        self._folder = folder
        self._sizes = folder.sizes()
        self.sent: list[int] = []

    def holds(self, name: str, checksum: Checksum) -> bool:
        return self._sizes.get(name) == checksum.size

    def send(self, files: Mapping[str, bytes]) -> None:
        for name, content in files.items():
            self._folder.write(name, content)
            self.sent.append(len(content))


class Store(FolderReceiver):
    archives = True
    notice = ""

    def __init__(self, folder: Folder) -> None:
        super().__init__(folder)
        begun = [int(name) for name in folder.names(VERSIONS) if name.isdecimal()]
        whole = [number for number in begun if archived(number, MANIFEST) in self._sizes]
        self._on_top = _release_on_top(folder)
        newest = max([*whole, self._on_top])
        address = folder.location if newest == self._on_top else f"{folder.location}@{newest}"
        self.latest: Dataset | None = open_dataset(address) if newest else None
        self._abandoned = [number for number in begun if number > newest]
        if not newest:
            folder.write(BEGUN, b"")

    def commit(self, number: int, front: Mapping[str, bytes], manifest: Manifest) -> None:
        """Make this the latest release. If it is that already, only what is missing is written."""
        for abandoned in self._abandoned:
            self._folder.delete(f"{VERSIONS}/{abandoned}")
        copies = {archived(number, name): front[name] for name in FRONT}
        self.send({name: each for name, each in copies.items() if number in self._abandoned or name not in self._sizes})
        self.send({name: front[name] for name in FRONT if number != self._on_top or name not in self._sizes})
        self._retire_shards(number, manifest)
        self._folder.delete(BEGUN)

    def _retire_shards(self, number: int, manifest: Manifest) -> None:
        dead = set(filter(SHARD_ID.fullmatch, self._folder.names(SHARDS))) - manifest.shards.keys()
        for earlier in range(number - 1, 0, -1):
            shards = read_manifest(VersionedFolder(self._folder.location, earlier)).shards if dead else {}
            for shard_id in dead & shards.keys():
                for name in shards[shard_id].paths(shard_id).keys() & self._sizes.keys():
                    self._folder.copy(name, f"{VERSIONS}/{name}")
                self._folder.delete(f"{SHARDS}/{shard_id}")
            dead -= shards.keys()
        for shard_id in dead:
            self._folder.delete(f"{SHARDS}/{shard_id}")
        for shard_id in manifest.shards.keys() & self._folder.names(RETIRED):
            self._folder.delete(f"{RETIRED}/{shard_id}")


@contextmanager
def open_store(location: str) -> Iterator[Store]:
    folder = Folder(location)
    # Checked before locking, so that a foreign folder does not get even a lock file.
    _release_on_top(folder)
    with hold(folder) as held:
        yield Store(held)
        if held.local is not None:
            held.delete(LOCK)


def _release_on_top(folder: Folder) -> int:
    """Its number, or 0 if there is none. Raises RefusedError if publishing would overwrite anything else."""
    names = [name for name in contents(folder) if name != BEGUN + PARTIAL_SUFFIX]
    if MANIFEST not in names:
        if names and BEGUN not in names and folder.read(archived(1, MANIFEST)) is None:
            raise folder.error("", f"holds {names[0]}, and no release; choose an empty folder", RefusedError)
        return 0
    try:
        manifest = read_manifest(folder)
    except DatasetError as error:
        raise RefusedError(*error.args) from error
    if manifest.release is None or not manifest.release.archived:
        raise folder.error("", "holds a dataset that was not published there; choose an empty folder", RefusedError)
    if not is_being_replaced(folder, manifest.release.number):
        for name, checksum in front_files(manifest).items():
            if name in names and Checksum.of(folder.read(name) or b"") != checksum:
                raise folder.error(name, "was edited or damaged; move it away, and publish again", RefusedError)
    return manifest.release.number
