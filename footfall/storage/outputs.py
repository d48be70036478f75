"""Files that a call writes for its user. Each appears whole, and never in the place of anything else."""

import hashlib
import os
import re
from collections.abc import Iterator
from contextlib import AbstractContextManager, contextmanager
from pathlib import Path
from tempfile import TemporaryDirectory

from footfall.config.values import Location
from footfall.errors import RefusedError, SetupError

MARK_WITHIN_BYTES = 2**18  # of either end


def mark_of(kind: str) -> str:
    """What a file of this kind says of itself, somewhere that editing or converting it would not keep."""
    return f"footfall:{kind}"


def whole(out: Location) -> AbstractContextManager[Path]:
    """A path at which to make a file or a folder, which becomes `out` if the block succeeds. That must be new."""
    path = _local(out)
    if path.is_symlink() or (path.exists() and not (path.is_dir() and not any(path.iterdir()))):
        raise RefusedError(f"{out}: already exists; choose a new name")
    return _draft(path)


def replacing(out: Location, kind: str, suffix: str = "") -> AbstractContextManager[Path]:
    """Likewise for a file, which may take the place of an earlier one that has the mark of its kind."""
    path = _local(out)
    if path.is_dir():
        raise SetupError(f"{out} is a folder: name a file")
    if suffix and path.suffix.lower() != suffix:
        raise SetupError(f"{out} must end in {suffix}")
    if path.exists() and not (path.is_file() and mark_of(kind).encode() in _ends(path)):
        raise RefusedError(f"{out}: already exists, and Footfall did not write it as {kind}; choose another name")
    return _draft(path)


def _local(out: Location) -> Path:
    if "://" in os.fspath(out):
        raise SetupError(f"{out} must be a path on this machine")
    return Path(out).expanduser()


def _ends(path: Path) -> bytes:
    with path.open("rb") as file:
        head = file.read(MARK_WITHIN_BYTES)
        file.seek(max(path.stat().st_size - MARK_WITHIN_BYTES, 0))
        return head + file.read()


@contextmanager
def _draft(out: Path) -> Iterator[Path]:
    out = out.resolve()
    out.parent.mkdir(parents=True, exist_ok=True)
    with TemporaryDirectory(prefix=".footfall-draft-", dir=out.parent) as draft:
        yield Path(draft, out.name)
        Path(draft, out.name).replace(out)


def file_name(text: str) -> str:
    """A clip's id or a split as one harmless name. Two texts never share one, even where case is ignored."""
    if re.fullmatch(r"[a-z0-9][a-z0-9_-]{0,99}", text):
        return text
    readable = re.sub(r"[^A-Za-z0-9]+", "_", text).strip("_")[:60]
    return f"{readable}-{hashlib.sha256(text.encode()).hexdigest()[:12]}".lstrip("-")
