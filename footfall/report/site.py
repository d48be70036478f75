"""The viewer's folder: the pages, an index, and parts that are named after their content and so are written once."""

import hashlib
import json
import re
import shutil
from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from pathlib import Path
from typing import Any

from footfall.errors import RefusedError

MARKER = ".footfall-site"
PART_FORMAT = 1  # raise it when what a part holds changes, so that no site keeps old ones

_WEB = Path(__file__).with_name("web")
_PART = re.compile(r"[0-9a-f]{16}(\.partial|\.js)?")


class Site:
    """Takes a folder that is new, empty or a site already. Files that it did not write are left alone."""

    def __init__(self, folder: Path) -> None:
        if folder.exists() and not folder.is_dir():
            raise RefusedError(f"{folder}: is a file; name a new or empty folder for the site")
        if not (folder / MARKER).exists() and (other := next(folder.glob("*"), None)):
            raise RefusedError(f"{folder}: holds {other.name}, and is not a site; name a new or empty folder")
        folder.mkdir(parents=True, exist_ok=True)
        (folder / MARKER).touch()
        self.page, self._data = folder / "index.html", folder / "data"
        self._data.mkdir(exist_ok=True)
        self.history = self._data / "history.json"
        self._live: set[Path] = set()

    def part(self, content: object) -> Path:
        """The folder for this content. It exists if an earlier run left it whole; if not, see `filling`."""
        part = self._data / hashlib.sha256(json.dumps([PART_FORMAT, content]).encode()).hexdigest()[:16]
        self._live.add(part)
        return part

    def script(self, value: Mapping[str, Any]) -> str:
        """The name of a script that holds this value."""
        text = _script_of(value)
        self._live.add(path := self._data / f"{hashlib.sha256(text.encode()).hexdigest()[:16]}.js")
        if not path.exists():
            self._replace(path, text)
        return path.name

    def finish(self, index: Mapping[str, Any]) -> None:
        """Switch the pages to this index, and delete the parts that it does not need."""
        # Not copytree, which would give the user's folder, perhaps a private one, the permissions of the package's.
        for file in filter(Path.is_file, _WEB.rglob("*")):
            (copy := self.page.parent / file.relative_to(_WEB)).parent.mkdir(parents=True, exist_ok=True)
            shutil.copyfile(file, copy)
        self._replace(self._data / "index.js", _script_of(index))
        for part in set(self._data.iterdir()) - self._live:
            if _PART.fullmatch(part.name):
                (shutil.rmtree if part.is_dir() else Path.unlink)(part)

    def _replace(self, path: Path, text: str) -> None:
        (partial := self._data / "script.partial").write_text(text)
        partial.replace(path)


@contextmanager
def filling(part: Path) -> Iterator[Path]:
    """A folder to write in, which becomes the part only once it is whole."""
    partial = part.with_suffix(".partial")
    partial.mkdir(exist_ok=True)
    yield partial
    partial.rename(part)


def write_script(path: Path, value: Mapping[str, Any]) -> None:
    path.write_text(_script_of(value))


def _script_of(value: Mapping[str, Any]) -> str:
    """Data as a script: a page that was opened from a disk may run one, but may not fetch JSON."""
    return f"receive({json.dumps(value, separators=(',', ':'))});\n"
