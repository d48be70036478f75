"""Taking a folder for one writer, without ever taking one that holds something else."""

from collections.abc import Iterator
from contextlib import ExitStack, contextmanager

from filelock import FileLock, Timeout

from footfall.errors import DatasetError, RefusedError
from footfall.schemas.manifest import MANIFEST, Manifest
from footfall.storage.checked import decode_manifest
from footfall.storage.folder import PARTIAL_SUFFIX, Folder
from footfall.storage.locking.guarded_folder import GuardedFolder
from footfall.storage.locking.lease import LEASES, TAKEN
from footfall.storage.versions import VERSIONS, split_number

LOCK = ".footfall.lock"

_OS_LITTER = {".DS_Store", ".directory", "Thumbs.db", "desktop.ini", "lost+found"}
_CREATION_LITTER = {LOCK, LEASES, MANIFEST + PARTIAL_SUFFIX}
_IMMUTABLE = "is a release, which never changes; `footfall merge` makes a copy that can"


@contextmanager
def claim(folder: Folder) -> Iterator[Folder]:
    """Hold the folder, make it a dataset if it is empty, and give the Folder through which to change it."""
    # Checked before locking, so that a foreign folder does not get even a lock file.
    _holds_dataset(folder)
    with hold(folder) as held:
        if not _holds_dataset(held):
            held.write(MANIFEST, Manifest().encode())
        yield held


@contextmanager
def hold(folder: Folder) -> Iterator[Folder]:
    """Keep other writers out, and give the Folder through which to change it."""
    with ExitStack() as held:
        with folder.blaming("", OSError):
            if folder.local is None:
                folder = GuardedFolder(folder.location)
                held.callback(folder.lease.release)
            else:
                folder.local.mkdir(parents=True, exist_ok=True)
                try:
                    held.enter_context(FileLock(folder.local / LOCK, thread_local=False).acquire(timeout=0))
                except Timeout:
                    raise folder.error("", TAKEN, RefusedError) from None
        yield folder


def contents(folder: Folder) -> list[str]:
    """What lies directly in a folder that is to be written, besides litter."""
    if folder.local is not None and folder.local.is_file():
        raise folder.error("", "is a file, not a folder", RefusedError)
    return [name for name in folder.names() if name not in _OS_LITTER | _CREATION_LITTER and not name.startswith("._")]


def _holds_dataset(folder: Folder) -> bool:
    """True for a dataset, False for an empty folder, and an error for anything else."""
    if folder.location.startswith("hf://"):
        raise folder.error("", "the Hub takes only whole releases: write elsewhere, and publish that", RefusedError)
    names = contents(folder)
    if MANIFEST in names:
        content = folder.read(MANIFEST) or b""
        try:
            if decode_manifest(folder, content).release:
                raise folder.error("", _IMMUTABLE)
        except DatasetError as error:
            raise RefusedError(*error.args) from error
        return True
    if names:
        cause = f"is not empty (it holds {names[0]}) and is not a Footfall dataset; choose another folder"
        raise folder.error("", cause, RefusedError)
    root, number = split_number(folder.location)
    if number is not None and Folder(root).names(VERSIONS):
        raise folder.error("", _IMMUTABLE, RefusedError)
    return False
