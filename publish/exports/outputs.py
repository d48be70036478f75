"""Where an export goes: it appears whole, and never in the place of anything else."""

import hashlib
import re
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from tempfile import TemporaryDirectory

from ...schemas import RefusedError


@contextmanager
def whole(out: Path) -> Iterator[Path]:
    """A path at which to make a file or a folder, which becomes `out` if the block succeeds."""
    if out.is_symlink() or (out.exists() and not (out.is_dir() and not any(out.iterdir()))):
        raise RefusedError(f"{out}: already exists; choose a new name")
    out = out.resolve()
    out.parent.mkdir(parents=True, exist_ok=True)
    with TemporaryDirectory(prefix=".footfall-export-", dir=out.parent) as draft:
        yield Path(draft, out.name)
        Path(draft, out.name).rename(out)


def file_name(text: str) -> str:
    """A clip's id or a split as one harmless name. Two texts never share one, even where case is ignored."""
    if re.fullmatch(r"[a-z0-9][a-z0-9_-]{0,99}", text):
        return text
    readable = re.sub(r"[^A-Za-z0-9]+", "_", text).strip("_")[:60]
    return f"{readable}-{hashlib.sha256(text.encode()).hexdigest()[:12]}".lstrip("-")
