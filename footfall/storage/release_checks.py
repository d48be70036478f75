"""Checking what a release has beyond a dataset: its documents, and the releases before it."""

from collections.abc import Iterator

from footfall.errors import DatasetError
from footfall.schemas.manifest import CATALOGUE, MANIFEST, Checksum, Manifest
from footfall.storage.checked import altered_manifest, damaged_files, mismatches, read_manifest
from footfall.storage.folder import Folder
from footfall.storage.versions import VersionedFolder, archived


def release_problems(folder: VersionedFolder, manifest: Manifest) -> Iterator[DatasetError]:
    """A release that was asked for by its number is checked alone."""
    if manifest.release is None:
        return
    if folder.number is not None or not is_being_replaced(folder, manifest.release.number):
        yield from _front_problems(folder, manifest)
    if folder.number is not None or not manifest.release.archived:
        return

    checked = set(manifest.shards)
    for number in range(1, manifest.release.number + 1):
        version = VersionedFolder(folder.location, number)
        try:
            earlier = read_manifest(version)
        except DatasetError as error:
            yield error
            continue
        yield from _front_problems(version, earlier)
        for shard_id in sorted(earlier.shards.keys() - checked):
            yield from damaged_files(version, shard_id, earlier.shards[shard_id])
        checked.update(earlier.shards)


def is_being_replaced(folder: Folder, number: int) -> bool:
    """Whether the next release is whole, so that some of the files at the top may already be its own."""
    return folder.read(archived(number + 1, MANIFEST)) is not None


def front_files(manifest: Manifest) -> dict[str, Checksum]:
    """The files that a manifest vouches for, other than its shards."""
    catalogue = {CATALOGUE: manifest.catalogue} if manifest.catalogue else {}
    return catalogue | (manifest.release.documents if manifest.release else {})


def _front_problems(folder: Folder, manifest: Manifest) -> list[DatasetError]:
    return altered_manifest(folder, manifest) + mismatches(folder, front_files(manifest))
