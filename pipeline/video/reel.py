"""Frames kept from the search for edits, so that the clips among them need not be decoded again."""

from collections.abc import Iterator
from typing import NamedTuple

import av

from footfall.pipeline.sources.videos import Video

MOST_BYTES = 440e6  # a whole section, at the usual size and 8 bits


class Shaped(NamedTuple):
    time_s: float
    video: Video  # in the shape that it has there, which changes where a phone was turned
    frame: av.VideoFrame


class Reel:
    def __init__(self, source_id: str = "", ticks: range = range(0), pixels: int = 0) -> None:
        """It takes these ticks of a video, shrunk to so many pixels."""
        self.source_id, self.ticks, self.pixels = source_id, ticks, pixels
        self._frames: dict[int, Shaped] = {}
        self._bytes = 0

    def keep(self, tick: int, shaped: Shaped) -> None:
        self._bytes += sum(plane.buffer_size for plane in shaped.frame.planes)
        if self._bytes <= MOST_BYTES:
            self._frames[tick] = shaped

    def take(self, source_id: str, ticks: range, pixels: int) -> Iterator[Shaped] | None:
        """If it has them all. Each frame is given once."""
        if (source_id, pixels) != (self.source_id, self.pixels) or not all(tick in self._frames for tick in ticks):
            return None
        return map(self._frames.pop, ticks)
