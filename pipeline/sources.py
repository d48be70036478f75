"""Finding the videos that the user means, and knowing each by its content."""

import hashlib
import os
from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from pathlib import Path
from typing import IO

import fsspec

from ..schemas import FRAME_RATE_HZ

VIDEO_SUFFIXES = frozenset(
    {".mp4", ".m4v", ".mov", ".mkv", ".webm", ".avi", ".mts", ".m2ts", ".ts", ".mpg", ".mpeg", ".flv", ".wmv", ".mxf"}
)
READ_BYTES = 1 << 21
SAMPLED_BLOCKS, BLOCK_BYTES = 16, 1 << 18


class SourceError(Exception):
    """One source cannot be used. The others go on."""

    def __init__(self, source: str, cause: str) -> None:
        super().__init__(source, cause)
        self.source, self.cause = source, cause

    def __str__(self) -> str:
        return f"{self.source}: {self.cause}"


@dataclass(frozen=True)
class Video:
    """What probing found."""

    location: str
    source_id: str
    width: int  # as stored
    height: int
    pixel_aspect: float
    quarter_turns: int  # anticlockwise, to stand it upright
    first_s: float  # the first frame's timestamp
    duration_s: float

    @property
    def name(self) -> str:
        """The location as text that any table can hold, whatever encoding the file's name is in."""
        return os.fsencode(self.location).decode(errors="replace")

    @property
    def ticks(self) -> int:
        """How many frames it has at FRAME_RATE_HZ."""
        return max(1, round(self.duration_s * FRAME_RATE_HZ))

    @property
    def upright_size(self) -> tuple[int, int]:
        return (self.height, self.width) if self.quarter_turns % 2 else (self.width, self.height)

    @property
    def shown_size(self) -> tuple[float, float]:
        """Upright, and with square pixels."""
        width = self.width * self.pixel_aspect
        return (self.height, width) if self.quarter_turns % 2 else (width, self.height)


def open_file(location: str) -> IO[bytes]:
    """A local path, whatever characters it holds, or a URI. Only the parts that are read are fetched."""
    if Path(location).is_absolute():
        return Path(location).open("rb")
    files, path = fsspec.url_to_fs(location)
    return files.open(path, "rb", block_size=READ_BYTES)


def find_videos(names: Iterable[str]) -> Iterator[str | SourceError]:
    """The files that the names stand for: a file itself, or the videos anywhere in a folder."""
    for name in names:
        path = Path(name).expanduser().absolute()
        if not path.is_dir():
            yield str(path)
            continue
        found = [
            str(file)
            for file in sorted(path.rglob("*"))
            if file.suffix.lower() in VIDEO_SUFFIXES
            and not file.is_dir()
            and not any(part.startswith(".") for part in file.relative_to(path).parts)
        ]
        yield from found or [SourceError(name, "this folder holds no videos")]


def identify(location: str) -> str:
    """A hash of the file's size and of blocks spread through it, which takes no longer for a longer video."""
    path = Path(location)
    try:
        size = path.stat().st_size
        if not path.is_file() or not size:
            raise SourceError(location, "the file is empty" if path.is_file() else "it is not a file")
        digest = hashlib.sha256(size.to_bytes(8))
        with path.open("rb") as file:
            for block in range(SAMPLED_BLOCKS):
                file.seek(max(size - BLOCK_BYTES, 0) * block // (SAMPLED_BLOCKS - 1))
                digest.update(file.read(BLOCK_BYTES))
    except OSError as error:
        raise SourceError(location, error.strerror or str(error)) from error
    return digest.hexdigest()[:16]
