"""Moving a dataset from one whole state to the next, with no rename and no write that spans two files.

A commit takes these steps. The third is the moment at which the dataset changes.

1. New shards are written, under ids that nothing names yet.
2. The new catalogue is written as clips.pending.parquet.
3. dataset.json is replaced. It holds the checksums of the shards and of the catalogue.
4. The pending catalogue is copied to clips.parquet, and deleted.
5. Shards that dataset.json does not name are deleted.

A reader takes whichever catalogue matches dataset.json. The next writer finishes steps 4 and 5 for one that died.
"""

import pyarrow as pa

from footfall.errors import DatasetError
from footfall.schemas.catalogue import SCHEMA, decode_catalogue
from footfall.schemas.manifest import CATALOGUE, MANIFEST, SHARD_ID, SHARDS, Checksum, Manifest
from footfall.storage.checked import read_checked, read_manifest
from footfall.storage.folder import PARTIAL_SUFFIX, Folder
from footfall.storage.versions import archived

PENDING = "clips.pending.parquet"

_LEFTOVERS = {PENDING, *(name + PARTIAL_SUFFIX for name in (MANIFEST, CATALOGUE, PENDING))}


def read_snapshot(folder: Folder) -> tuple[Manifest, pa.Table]:
    """A manifest and the catalogue that belongs to it, even while a writer commits."""
    manifest = read_manifest(folder)
    while True:
        try:
            return manifest, read_catalogue(folder, manifest)
        except DatasetError:
            previous, manifest = manifest, read_manifest(folder)
            if manifest == previous:
                raise


def read_catalogue(folder: Folder, manifest: Manifest) -> pa.Table:
    """The catalogue that this manifest vouches for."""
    if manifest.catalogue is None:
        return pa.Table.from_batches([], SCHEMA)
    # In this order, step 4 cannot slip between the two reads and make both miss.
    content = _pending_catalogue(folder, manifest) or read_checked(folder, CATALOGUE, manifest.catalogue)
    with folder.blaming(CATALOGUE, ValueError, OSError, pa.ArrowException):
        return decode_catalogue(content)


def switch_to(folder: Folder, manifest: Manifest, catalogue: bytes) -> None:
    """Steps 2 and 3."""
    folder.write(PENDING, catalogue)
    folder.write(MANIFEST, manifest.encode())


def settle_catalogue(folder: Folder, manifest: Manifest) -> None:
    """Step 4, which also clears away what an unfinished write left. Writes nothing if there is nothing to do."""
    if pending := _pending_catalogue(folder, manifest):
        folder.write(CATALOGUE, pending)
    for name in _LEFTOVERS.intersection(folder.names()):
        folder.delete(name)


def sweep_shards(folder: Folder, manifest: Manifest) -> None:
    """Step 5."""
    for name in folder.names(SHARDS):
        if SHARD_ID.fullmatch(name) and name not in manifest.shards:
            folder.delete(f"{SHARDS}/{name}")


def _pending_catalogue(folder: Folder, manifest: Manifest) -> bytes | None:
    # A release's archived catalogue is written ahead of its manifest, so it serves as the pending one.
    content = folder.read(archived(manifest.release.number, CATALOGUE) if manifest.release else PENDING)
    return content if content is not None and Checksum.of(content) == manifest.catalogue else None
