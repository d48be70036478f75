"""A source: a video that is known by its content, with all that is known about it."""

import hashlib
import os
from dataclasses import dataclass, field
from functools import reduce
from itertools import pairwise
from pathlib import Path
from typing import IO

import fsspec

from footfall.errors import SourceError
from footfall.pipeline.given.records import Given
from footfall.schemas import FRAME_RATE_HZ

VIDEO_SUFFIXES = frozenset(
    {".mp4", ".m4v", ".mov", ".mkv", ".webm", ".avi", ".mts", ".m2ts", ".ts", ".mpg", ".mpeg", ".flv", ".wmv", ".mxf"}
)
READ_BYTES = 1 << 21
SAMPLED_BLOCKS, BLOCK_BYTES = 16, 1 << 18
OF_A_STRETCH = ("city", "split", "licence", "focal_px", "camera_height_m")
PROBE_VERSION = 1  # raise it when probing learns more, so that known videos are probed again
CHANGED = "it is no longer the video that was ingested"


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
    stretches: tuple[Facts, ...] = ()  # what holds for one span alone
    listed: tuple[tuple[str, str], ...] = ()  # hashes of each list that names it, and of the name there

    def merged(self, later: Facts) -> Facts:
        """Later values replace earlier ones, and silence changes nothing. Stretches only ever add up."""
        values = vars(self) | {name: value for name, value in vars(later).items() if value is not None}
        for name in ("spans", "downloads", "listed"):
            values[name] = tuple(dict.fromkeys(vars(self)[name] + vars(later)[name]))
        stretches = {each.spans: each for each in self.stretches}
        for each in later.stretches:
            stretches[each.spans] = stretches.pop(each.spans, each).merged(each)
        values["stretches"] = tuple(stretches.values())
        return Facts(**values)

    def at(self, time_s: float) -> Facts:
        """What holds at one moment."""
        return reduce(Facts.merged, (each for each in self.stretches if each.covers(time_s)), self)

    def covers(self, time_s: float) -> bool:
        return any(
            _tick(start_s) <= _tick(time_s) and (not end_s or _tick(time_s) < _tick(end_s))
            for start_s, end_s in self.spans
        )

    def contradiction(self, other: Facts) -> str | None:
        """The name of a value that two rows give differently for the same moment. A stretch's overrides the whole's."""
        if bool(self.stretches) != bool(other.stretches):
            return None
        one, two = (*self.stretches, self)[0], (*other.stretches, other)[0]
        overlap = one.covers(two.spans[0][0]) or two.covers(one.spans[0][0])
        pairs = {name: {vars(one)[name], vars(two)[name]} - {None} for name in OF_A_STRETCH}
        return next((name for name, values in pairs.items() if overlap and len(values) > 1), None)


@dataclass(frozen=True)
class Video:
    location: str  # an absolute path or a URI
    source_id: str
    width: int  # as stored
    height: int
    pixel_aspect: float
    quarter_turns: int  # anticlockwise, to stand it upright
    first_s: float  # the first frame's timestamp
    duration_s: float  # as it was lived, like every time in a dataset
    time_scale: float = field(default=1.0, kw_only=True)  # the seconds that were lived in one second of the file
    probe_version: int = field(default=0, kw_only=True)
    facts: Facts = field(default_factory=Facts, kw_only=True)
    given: Given = field(default_factory=Given, kw_only=True)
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
            run = range(self.ticks)[self._tick_of(start_s) : self._tick_of(end_s) or 1 if end_s else None]
            if runs and run.start < runs[-1].stop:
                run = range(runs[-1].start, max(runs.pop().stop, run.stop))
            runs += [run] if run else []
        borders = sorted({self._tick_of(time_s) for each in self.facts.stretches for time_s in each.spans[0] if time_s})
        return [
            range(start, stop)
            for run in runs
            for start, stop in pairwise(
                [run.start, *(tick for tick in borders if tick in run[1:] and self._changes_at(tick)), run.stop]
            )
        ]

    def facts_at(self, time_s: float) -> Facts:
        """A list gives times as a player shows them. The middle of a tick is safe from rounding."""
        return self.facts.at(time_s if self.time_scale == 1 else (time_s + 0.5 / FRAME_RATE_HZ) / self.time_scale)

    def _tick_of(self, shown_s: float) -> int:
        return _tick(shown_s * self.time_scale)

    def _changes_at(self, tick: int) -> bool:
        before, after = (vars(self.facts_at(each / FRAME_RATE_HZ)) for each in (tick - 1, tick))
        return any(before[name] != after[name] for name in OF_A_STRETCH)

    @property
    def upright_size(self) -> tuple[int, int]:
        return (self.height, self.width) if self.quarter_turns % 2 else (self.width, self.height)

    @property
    def shown_size(self) -> tuple[float, float]:
        """Upright, and with square pixels."""
        width = self.width * self.pixel_aspect
        return (self.height, width) if self.quarter_turns % 2 else (width, self.height)


def _tick(time_s: float) -> int:
    return round(time_s * FRAME_RATE_HZ)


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
