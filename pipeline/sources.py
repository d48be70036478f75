"""A source: a video that is known by its content, with all that is known about it."""

import hashlib
import os
from dataclasses import dataclass, field
from pathlib import Path
from typing import IO

import fsspec

from ..schemas import FRAME_RATE_HZ

VIDEO_SUFFIXES = frozenset(
    {".mp4", ".m4v", ".mov", ".mkv", ".webm", ".avi", ".mts", ".m2ts", ".ts", ".mpg", ".mpeg", ".flv", ".wmv", ".mxf"}
)
READ_BYTES = 1 << 21
SAMPLED_BLOCKS, BLOCK_BYTES = 16, 1 << 18
CHANGED = "it is no longer the video that was ingested"


class SourceError(Exception):
    """One source cannot be used. The others go on."""

    def __init__(self, source: str, cause: str) -> None:
        super().__init__(source, cause)
        self.source, self.cause = source, cause

    def __str__(self) -> str:
        return f"{self.source}: {self.cause}"


@dataclass(frozen=True)
class Facts:
    """What a list of sources, or a video's site, says about it."""

    url: str | None = None
    title: str | None = None
    channel: str | None = None
    city: str | None = None
    split: str | None = None
    licence: str | None = None
    focal_px: float | None = None
    camera_height_m: float | None = None
    spans: tuple[tuple[float, float | None], ...] = ()  # the stretches to ingest, in seconds; None runs to the end
    downloads: tuple[str, ...] = ()  # the keys of the URLs that gave this video

    def merged(self, later: Facts) -> Facts:
        """Later values replace earlier ones, and silence changes nothing. Stretches only ever add up."""
        values = vars(self) | {name: value for name, value in vars(later).items() if value is not None}
        for name in ("spans", "downloads"):
            values[name] = tuple(dict.fromkeys(vars(self)[name] + vars(later)[name]))
        return Facts(**values)


@dataclass(frozen=True)
class Video:
    location: str  # an absolute path or a URI
    source_id: str
    width: int  # as stored
    height: int
    pixel_aspect: float
    quarter_turns: int  # anticlockwise, to stand it upright
    first_s: float  # the first frame's timestamp
    duration_s: float
    facts: Facts = field(default_factory=Facts, kw_only=True)
    cut_for: str = field(default="", kw_only=True)  # the recipe for which all its clips are in the catalogue

    @property
    def name(self) -> str:
        """Where it came from, as text that any table can hold, whatever encoding the file's name is in."""
        return self.facts.url or os.fsencode(self.location).decode(errors="replace")

    @property
    def ticks(self) -> int:
        """How many frames it has at FRAME_RATE_HZ."""
        return max(1, round(self.duration_s * FRAME_RATE_HZ))

    @property
    def wanted(self) -> list[range]:
        """The ticks to ingest, as runs that do not overlap."""
        runs: list[range] = []
        for start_s, end_s in sorted(self.facts.spans or [(0.0, None)], key=lambda span: span[0]):
            run = range(self.ticks)[
                round(start_s * FRAME_RATE_HZ) : round((end_s or self.duration_s) * FRAME_RATE_HZ) or 1
            ]
            if runs and run.start < runs[-1].stop:
                run = range(runs[-1].start, max(runs.pop().stop, run.stop))
            runs += [run] if run else []
        return runs

    @property
    def upright_size(self) -> tuple[int, int]:
        return (self.height, self.width) if self.quarter_turns % 2 else (self.width, self.height)

    @property
    def shown_size(self) -> tuple[float, float]:
        """Upright, and with square pixels."""
        width = self.width * self.pixel_aspect
        return (self.height, width) if self.quarter_turns % 2 else (width, self.height)


def locate(location: str) -> tuple[fsspec.AbstractFileSystem, str]:
    """An absolute path is local whatever characters it holds. Anything else is a URI."""
    return (fsspec.filesystem("file"), location) if Path(location).is_absolute() else fsspec.url_to_fs(location)


def open_file(location: str) -> IO[bytes]:
    """Only the parts that are read are fetched."""
    files, path = locate(location)
    return Path(path).open("rb") if path == location else files.open(path, "rb", block_size=READ_BYTES)


def check_unchanged(video: Video) -> None:
    if identify(video.location) != video.source_id:
        raise SourceError(video.location, CHANGED)


def identify(location: str) -> str:
    """A hash of the file's size and of blocks spread through it, which takes no longer for a longer video."""
    try:
        files, path = locate(location)
        if not (size := files.size(path)):
            raise SourceError(location, "the file is empty")
        starts = [max(size - BLOCK_BYTES, 0) * block // (SAMPLED_BLOCKS - 1) for block in range(SAMPLED_BLOCKS)]
        # An object store is asked for them all at once.
        blocks = files.cat_ranges([path] * len(starts), starts, [at + BLOCK_BYTES for at in starts], on_error="raise")
    except FileNotFoundError as error:
        raise SourceError(location, "there is no such file") from error
    except OSError as error:
        raise SourceError(location, error.strerror or str(error)) from error
    except (ValueError, ImportError) as error:  # no file can have that name, or fsspec lacks that protocol
        raise SourceError(location, str(error)) from error
    return hashlib.sha256(b"".join([size.to_bytes(8), *blocks])).hexdigest()[:16]
