"""Decoding the frames that are nearest to given times, and as few others as is safe."""

from bisect import bisect_left, insort
from collections import deque
from collections.abc import Iterable, Iterator
from heapq import heappop, heappush
from itertools import chain, islice
from typing import NamedTuple

import av
import numpy as np

from footfall.errors import SourceError
from footfall.pipeline.sources.videos import Video
from footfall.pipeline.video.containers import Opened, packets_from, time_of

TIE_S = 1e-3  # settles a tie alike in containers that round timestamps differently
LOST_BYTES, LOST_S = 1024, 0.15
REORDERING = 16  # the most frames by which H.264 and HEVC may store a frame ahead of its turn


class Shown(NamedTuple):
    time_s: float
    frame: av.VideoFrame


def nearest_frames(video: Video, times_s: np.ndarray, threads: int) -> Iterator[Shown]:
    """For each of the rising times, counted from the first frame. Of two that are as near, the earlier."""
    wanted_s = video.first_s + times_s / video.time_scale - TIE_S
    decoded = _decoded(video, wanted_s, threads)
    shown, following = next(decoded, None), next(decoded, None)
    if shown is None:
        raise SourceError(video.location, f"it is damaged: it has no frame at {times_s[0]:.1f} s")
    for time_s in wanted_s:
        while following is not None and (shown.time_s + following.time_s) / 2 < time_s:
            shown, following = following, next(decoded, None)
        yield shown


def _decoded(video: Video, wanted_s: np.ndarray, threads: int) -> Iterator[Shown]:
    from_s = wanted_s[0] + 2 * TIE_S if wanted_s[0] > video.first_s else None
    with packets_from(video.location, from_s) as (file, packets):
        decoder = file.stream.codec_context
        decoder.thread_type, decoder.thread_count = "AUTO", threads
        own = _unbroken(video, file, packets)
        opening = list(islice(own, REORDERING))
        # Where frames are stored out of turn, their stamps cannot all rise. AVI's do, and so do those of its copies.
        stamps = [time_s for packet in opening if (time_s := time_of(packet)) is not None]
        in_turn = stamps == sorted(stamps)
        frames = _frames(video, file, _marked(chain(opening, own), wanted_s), _may_skip(file) and not in_turn)
        yield from _with_stamps_sorted(frames) if in_turn and decoder.has_b_frames else frames


def _frames(video: Video, file: Opened, packets: Iterable[tuple[av.Packet, bool]], may_skip: bool) -> Iterator[Shown]:
    decoder, reached_s = file.stream.codec_context, video.first_s
    for packet, wanted in packets:
        if may_skip:
            decoder.skip_frame = "DEFAULT" if wanted else "NONREF"
        try:
            frames = [Shown(frame.time, frame) for frame in decoder.decode(packet) if frame.time is not None]
        except av.InvalidDataError as error:
            raise _damaged(video, time_of(packet) or reached_s, "a frame cannot be decoded") from error
        for time_s, frame in frames:
            if frame.is_corrupt:
                raise _damaged(video, time_s, "part of a frame is missing")
            if time_s < reached_s - 1:
                raise _damaged(video, reached_s, "its timestamps go back, as in files that were joined")
            reached_s = time_s
            yield Shown(time_s, frame)


def _with_stamps_sorted(frames: Iterable[Shown]) -> Iterator[Shown]:
    """A decoder gives pictures in the order of showing, whatever their stamps say."""
    waiting, stamps = deque[av.VideoFrame](), list[float]()
    for time_s, frame in frames:
        waiting.append(frame)
        heappush(stamps, time_s)
        if len(waiting) > REORDERING:
            yield Shown(heappop(stamps), waiting.popleft())
    yield from (Shown(heappop(stamps), frame) for frame in waiting)


def _unbroken(video: Video, file: Opened, packets: Iterable[av.Packet]) -> Iterator[av.Packet]:
    """The video's packets. Matroska and MPEG-TS pass over damage, which shows as bytes and time that are both lost.

    Either alone is harmless: frame rates vary, and streams are joined from segments.
    """
    at: int | None = -1
    read_to = decoded_to_s = since_loss = np.inf
    for packet in packets:
        if packet.is_corrupt or (file.format == "matroska" and (packet.pos or 0) > read_to + LOST_BYTES):
            since_loss = 0
        read_to, at = (read_to if packet.pos == at else packet.pos or 0) + packet.size, packet.pos  # sound is laced
        if packet.stream is file.stream:
            if packet.dts is not None:
                start_s, length_s = (float(each * packet.time_base) for each in (packet.dts, packet.duration or 0))
                if since_loss < REORDERING and start_s > decoded_to_s + LOST_S:
                    raise _damaged(video, decoded_to_s, f"{start_s - decoded_to_s:.1f} s are missing")
                decoded_to_s = start_s + length_s
            since_loss += 1
            yield packet


def _marked(packets: Iterable[av.Packet], wanted_s: np.ndarray) -> Iterator[tuple[av.Packet, bool]]:
    """Each packet, and whether it may be the nearest to a wanted time. A neighbour not yet seen only errs to yes."""
    waiting: deque[av.Packet] = deque()
    seen_s = [-np.inf, np.inf]

    def mark(packet: av.Packet) -> tuple[av.Packet, bool]:
        if (time_s := time_of(packet)) is None:
            return packet, True
        at = bisect_left(seen_s, time_s)
        start_s, end_s = (seen_s[at - 1] + time_s) / 2, (time_s + seen_s[at + 1]) / 2
        return packet, bool(wanted_s.searchsorted(start_s - 1e-6) < wanted_s.searchsorted(end_s + 1e-6))

    for packet in packets:
        waiting.append(packet)
        if (time_s := time_of(packet)) is not None:
            insort(seen_s, time_s)
        if len(waiting) > REORDERING:
            yield mark(waiting.popleft())
    yield from map(mark, waiting)


def _may_skip(file: Opened) -> bool:
    """Whether leaving out a frame that is marked as no reference changes no other."""
    decoder = file.stream.codec_context
    if file.format not in ("mov", "matroska", "mpegts") or decoder.field_order > 1:  # a field is half a frame
        return False
    if decoder.name == "hevc":
        # A higher temporal layer may refer to such a frame. This is the count of layers in the hvcC record.
        record = decoder.extradata or b""
        return len(record) > 21 and record[0] == 1 and record[21] >> 3 & 7 == 1
    return decoder.name == "h264"


def _damaged(video: Video, time_s: float, how: str) -> SourceError:
    return SourceError(video.location, f"it is damaged near {time_s - video.first_s:.1f} s: {how}")
