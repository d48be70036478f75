"""Reading a manifest, and the files that it vouches for."""

from collections.abc import Mapping

from footfall.errors import DatasetError
from footfall.schemas.manifest import MANIFEST, Checksum, Manifest, ShardRecord, parse_manifest
from footfall.storage.folder import Folder


def read_manifest(folder: Folder) -> Manifest:
    """The folder's manifest, or a DatasetError that says what is wrong with it."""
    content = folder.read(MANIFEST)
    if content is None:
        raise folder.error(MANIFEST, "is missing, so this is not a Footfall dataset")
    return decode_manifest(folder, content)


def decode_manifest(folder: Folder, content: bytes) -> Manifest:
    """The folder is only named in errors."""
    with folder.blaming(MANIFEST, KeyError, TypeError, AttributeError, ValueError, OverflowError):
        return parse_manifest(content)


def read_checked(folder: Folder, name: str, checksum: Checksum) -> bytes:
    """A file's content, if it is what the manifest says."""
    content = folder.read(name)
    if content is None:
        raise folder.error(name, "is missing")
    if Checksum.of(content) != checksum:
        raise folder.error(name, f"is damaged: it does not match its checksum in {MANIFEST}")
    return content


def damaged_files(folder: Folder, shard_id: str, record: ShardRecord) -> list[DatasetError]:
    """An error for each file of a shard that is not what the manifest says."""
    return mismatches(folder, record.paths(shard_id))


def mismatches(folder: Folder, files: Mapping[str, Checksum]) -> list[DatasetError]:
    """An error for each of these files that is missing or damaged."""
    errors = []
    for name, checksum in files.items():
        try:
            read_checked(folder, name, checksum)
        except DatasetError as error:
            errors.append(error)
    return errors


def altered_manifest(folder: Folder, manifest: Manifest) -> list[DatasetError]:
    """The manifest's own checksum covers its meaning; this covers the white space too."""
    content = folder.read(MANIFEST) or b""
    if content == manifest.encode() or decode_manifest(folder, content) != manifest:  # a writer may have gone on
        return []
    return [folder.error(MANIFEST, "is damaged or was reformatted: its bytes are not those that were written")]
