"""A dataset's files, on a local disk or wherever else fsspec reaches."""

import os
import shutil
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path, PurePosixPath
from typing import TYPE_CHECKING

from footfall.config.values import Location
from footfall.errors import DatasetError

if TYPE_CHECKING:
    from fsspec import AbstractFileSystem


PARTIAL_SUFFIX = ".partial"

S3_ATTEMPTS = 10
"""With botocore's backoff, the attempts span about a minute. The waits are random, so fewer can end too soon."""

_STORAGE_ERROR = Exception
"""The back ends share no narrower base: a lost connection to S3, for one, is not an OSError."""


class Folder:
    """Whole-file reads and all-or-nothing writes, by names relative to the dataset."""

    def __init__(self, location: Location, *, retry: bool = True) -> None:
        from fsspec.implementations.local import LocalFileSystem

        self.location = os.fspath(location)
        try:
            self._fs, self._root = _connect(self.location, retry)
        except (ValueError, ImportError) as error:
            raise DatasetError(f"{self.location}: {error}") from error
        self.local = Path(self._root) if isinstance(self._fs, LocalFileSystem) else None
        self.path = self.location if self.local is None else str(self.local)

    def error(self, name: str, cause: str, kind: type[DatasetError] = DatasetError) -> DatasetError:
        """An error about one file, or about the folder if `name` is empty."""
        return kind(f"{_join(self.location, name)}: {cause}")

    def read(self, name: str) -> bytes | None:
        """A file's content; None if it does not exist."""
        with self.blaming(name, _STORAGE_ERROR):
            if self.local is not None and (path := self.local / name).exists() and not path.is_file():
                raise OSError("is not a plain file")  # a link to a device, or a pipe, may have no end
            try:
                return self._fs.cat_file(_join(self._root, name))
            except FileNotFoundError, NotADirectoryError:
                return None

    def names(self, name: str = "") -> list[str]:
        """What lies directly in a subfolder; nothing if it does not exist."""
        self._fs.invalidate_cache()
        with self.blaming(name, _STORAGE_ERROR):
            try:
                paths = self._fs.ls(_join(self._root, name), detail=False)
            except FileNotFoundError:
                return []
        # Consoles mark a folder in a bucket with an empty object, which is listed as the folder's own path.
        return sorted(PurePosixPath(path).name for path in paths if path != _join(self._root, name) + "/")

    def sizes(self) -> dict[str, int]:
        """Every file at any depth, with its size."""
        self._fs.invalidate_cache()
        with self.blaming("", _STORAGE_ERROR):
            found = self._fs.find(self._root, detail=True)
        return {path.removeprefix(self._root).lstrip("/"): info["size"] for path, info in found.items()}

    def write(self, name: str, content: bytes) -> None:
        """Create or replace a file. A reader sees the old content or the new, never a part."""
        with self.blaming(name, _STORAGE_ERROR):
            if self.local is None:
                self._fs.pipe_file(_join(self._root, name), content)
                return
            path, partial = self.local / name, self.local / (name + PARTIAL_SUFFIX)
            path.parent.mkdir(parents=True, exist_ok=True)
            with partial.open("wb") as file:
                file.write(content)
                file.flush()
                os.fsync(file.fileno())
            partial.replace(path)

    def copy(self, name: str, new_name: str) -> None:
        """Copy a file. An object store does so by itself, with nothing sent."""
        with self.blaming(name, _STORAGE_ERROR):
            if self.local is None:
                self._fs.cp_file(_join(self._root, name), _join(self._root, new_name))
                return
            content = (self.local / name).read_bytes()
        self.write(new_name, content)

    def create(self, name: str, content: bytes) -> bool:
        """Write a file to an object store unless another got there first, and say whether this content won."""
        with self.blaming(name, _STORAGE_ERROR):
            try:
                self._fs.pipe_file(_join(self._root, name), content, mode="create")
            except OSError:
                # Stores word the refusal differently, and a retry is refused by its own first attempt.
                if self.read(name) is None:
                    raise
        return self.read(name) == content

    def delete(self, name: str) -> None:
        """Delete a file, or a subfolder with all that it holds."""
        with self.blaming(name, _STORAGE_ERROR):
            if self.local is not None and (self.local / name).is_dir():
                shutil.rmtree(self.local / name)
                return
            # fsspec's recursive rm would take brackets in the dataset's name for a pattern.
            for path in self._fs.find(_join(self._root, name)):
                self._fs.rm_file(path)

    @contextmanager
    def blaming(self, name: str, *kinds: type[Exception]) -> Iterator[None]:
        """Turn errors of these kinds into DatasetErrors that name a file."""
        try:
            yield
        except kinds as error:
            cause = f"has no entry {error}" if isinstance(error, KeyError) else str(error) or repr(error)
            raise self.error(name, cause) from error


def _connect(location: str, retry: bool) -> tuple[AbstractFileSystem, str]:
    from fsspec.config import conf
    from fsspec.core import split_protocol, url_to_fs

    if split_protocol(location)[0] not in ("s3", "s3a"):
        return url_to_fs(location)
    attempts = int(os.environ.get("AWS_MAX_ATTEMPTS", S3_ATTEMPTS)) if retry else 1
    retries = {"mode": "standard", "total_max_attempts": attempts}
    config = conf.get("s3", {}).get("config_kwargs", {}) | {"retries": retries}
    # A cached listing would hide the files that another process has written since.
    fs, root = url_to_fs(location, config_kwargs=config, use_listings_cache=False)
    if not retry:
        fs.retries = 1  # s3fs has a loop of its own around botocore's
    return fs, root


def _join(base: str, name: str) -> str:
    return f"{base.rstrip('/')}/{name}" if name else base
