"""Opening a video file, finding a place in it, and saying truly what is wrong with one that is no video."""

import os
import re
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from itertools import chain
from types import SimpleNamespace
from typing import Any

import av
from av.container import InputContainer
from av.stream import Disposition
from av.video.stream import VideoStream

from footfall.errors import SourceError
from footfall.pipeline.sources.videos import open_file

# FFmpeg would also open text as a film of a terminal, and follow a playlist to other files and hosts.
CONTAINERS = "mov,matroska,avi,mpegts,mpeg,flv,asf,mxf,ogg"
MOST_PIXELS = 8192 * 8192
# FFmpeg decodes as it opens a file, and a stream may change its size later. It counts the padding of rows too.
DECODING_LIMITS = {"max_pixels": str(MOST_PIXELS * 9 // 8)}
SEEK_BACK_S = (0, 1, 4, 16, 64)
STILLS = Disposition.attached_pic | Disposition.timed_thumbnails

# What a file that cannot be opened is, by how it begins.
BEGINNINGS = {
    rb"\Z": "the file is empty",
    rb"(\xef\xbb\xbf)?(#EXTM3U|ffconcat|\[playlist\])|.*<MPD": "it is a playlist, not a video",
    rb"\x89PNG|\xff\xd8\xff|GIF8|RIFF....WEBP|II\*\0|MM\0\*|....ftyp(hei|avif|mif1)": "it is a picture, not a video",
    rb"ID3|fLaC|RIFF....WAVE|\xff[\xe2-\xfb]": "it has sound only",
    rb"....(ftyp|mdat|moov|wide)": "it is truncated or damaged: its index is missing or incomplete",
    rb"\x1aE\xdf\xa3|RIFF....AVI|FLV\x01|G@": "it is truncated or damaged: its header is incomplete",
    rb"(?i)\s*<(!doctype html|html)": "it is a web page, not a video",
    rb"\xff\xfe|[^\0-\x08]*\Z": "it is text, not a video",
    rb"": "it is not a video in a known container, or its beginning is damaged",
}


@dataclass(frozen=True)
class Opened:
    container: InputContainer
    stream: VideoStream
    size_bytes: int

    @property
    def format(self) -> str:
        return self.container.format.name.partition(",")[0]


@contextmanager
def opened(location: str) -> Iterator[Opened]:
    """The file with its first stream of moving pictures. FFmpeg's and the system's errors become a SourceError."""
    try:
        with open_file(location) as file:
            head, size_bytes = file.read(512), file.seek(0, os.SEEK_END)
            file.seek(0)
            nameless: Any = SimpleNamespace(read=file.read, seek=file.seek, tell=file.tell)  # or FFmpeg goes by suffix
            options = DECODING_LIMITS | {"format_whitelist": CONTAINERS}
            try:
                container = av.open(nameless, "r", options=options)
            except (av.FFmpegError, OSError) as error:
                cause = next(cause for start, cause in BEGINNINGS.items() if re.match(start, head, re.DOTALL))
                raise SourceError(location, cause) from error
            with container:
                stream = next((each for each in container.streams.video if not each.disposition & STILLS), None)
                if stream is None:
                    cause = "it has sound only" if container.streams.audio else "it is truncated, or holds no video"
                    raise SourceError(location, cause)
                if stream.codec_context is None:
                    raise SourceError(location, "its video is in a codec that cannot be decoded")
                stream.codec_context.options = dict(DECODING_LIMITS)
                yield Opened(container, stream, size_bytes)
    except av.FFmpegError as error:
        raise SourceError(location, f"it is damaged ({error.strerror})") from error
    except OSError as error:
        raise SourceError(location, error.strerror or str(error)) from error


@contextmanager
def packets_from(location: str, time_s: float | None) -> Iterator[tuple[Opened, Iterator[av.Packet]]]:
    """Every stream's packets, from a key frame that is shown no later than the time, or else from the first."""
    if time_s is not None:
        with opened(location) as file:
            # MPEG-TS has no index and lands on any frame. Other indexes go by the time of decoding, not of showing.
            for back_s in SEEK_BACK_S:
                try:
                    file.container.seek(int((time_s - back_s) / (file.stream.time_base or 1)), stream=file.stream)
                except av.FFmpegError:
                    continue
                if (packets := _from_key_frame(file, time_s)) is not None:
                    yield file, packets
                    return
    with opened(location) as file:
        yield file, _from_key_frame(file, float("inf")) or iter(())


def time_of(packet: av.Packet) -> float | None:
    """When it is shown. AVI tells only when it is decoded."""
    stamp = packet.dts if packet.pts is None else packet.pts
    return None if stamp is None else float(stamp * packet.time_base)


def _from_key_frame(file: Opened, latest_s: float) -> Iterator[av.Packet] | None:
    packets = file.container.demux()
    for packet in packets:
        if packet.stream is file.stream and packet.is_keyframe and (time_s := time_of(packet)) is not None:
            return chain([packet], packets) if time_s <= latest_s else None
    return None
