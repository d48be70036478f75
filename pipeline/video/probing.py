"""What a video holds, from its first frame and its last packets."""

import re
from contextlib import suppress

import av
import numpy as np

from footfall.errors import SourceError
from footfall.pipeline.sources.videos import PROBE_VERSION, Video
from footfall.pipeline.video.containers import MOST_PIXELS, Opened, packets_from, time_of

SIDES_PX = (96, 16_384)
MOST_STRETCH = 4  # of a pixel, either way
LONGEST_S = 48 * 3600
TS_PACKET_BYTES = (188, 192, 204)
CAPTURE_RATE_TAG = re.compile(r"(.*[._])?capture[._]?(fps|frame_?rate)", re.IGNORECASE)  # as com.android.capture.fps
LEAST_RETIMING = 1.6  # a phone that is set to 30 frames a second may give 20 in the dark


def probe(location: str, source_id: str) -> Video:
    with packets_from(location, None) as (file, packets):
        width, height = file.stream.codec_context.width, file.stream.codec_context.height
        aspect = float(file.stream.sample_aspect_ratio or 1)
        if width and height:
            _check_size(location, width, height, aspect)
        first = next((frame for each in packets if each.stream is file.stream for frame in each.decode()), None)
        if not isinstance(first, av.VideoFrame) or first.time is None:
            raise SourceError(location, "it is truncated or damaged: it has no frame that can be decoded")
        declared_s = (file.container.duration or 0) / av.time_base
        time_scale = _time_scale(file)

    last_s, end_s = _find_end(location, first.time + declared_s if declared_s else None)
    if last_s <= first.time:
        raise SourceError(location, "it is a single picture, not a video")
    if (duration_s := time_scale * (end_s - first.time)) > LONGEST_S:
        raise SourceError(location, f"it lasts {duration_s / 3600:.0f} hours, and the limit is {LONGEST_S // 3600}")
    shape = first.width, first.height, aspect, quarter_turns(first)
    return Video(
        location, source_id, *shape, first.time, duration_s, time_scale=time_scale, probe_version=PROBE_VERSION
    )


def quarter_turns(frame: av.VideoFrame) -> int:
    return round(frame.rotation / 90) % 4


def _time_scale(file: Opened) -> float:
    """Slow motion and time lapses are played at another rate than the one at which they were captured."""
    for name, text in (file.container.metadata | file.stream.metadata).items():
        with suppress(ValueError, ZeroDivisionError):
            scale = float(file.stream.average_rate or 0) / float(text) if CAPTURE_RATE_TAG.fullmatch(name) else 1.0
            if scale > 0 and max(scale, 1 / scale) >= LEAST_RETIMING:
                return scale
    return 1.0


def _check_size(location: str, width: int, height: int, aspect: float) -> None:
    if not SIDES_PX[0] <= min(width, height) <= max(width, height) <= SIDES_PX[1] or width * height > MOST_PIXELS:
        limits = f"each side must have {SIDES_PX[0]} to {SIDES_PX[1]:,}, and the whole at most {MOST_PIXELS:,}"
        raise SourceError(location, f"its frames have {width} x {height} pixels; {limits}")
    if max(aspect, 1 / aspect) > MOST_STRETCH:
        raise SourceError(location, f"its pixels are {aspect:g} times as wide as high; the limit is {MOST_STRETCH}")


def _find_end(location: str, near_s: float | None) -> tuple[float, float]:
    """When the last frame appears and when it ends. The sound may go on for longer."""
    last_s = end_s = any_end_s = -np.inf
    with packets_from(location, near_s) as (file, packets):
        for packet in packets:
            if (time_s := time_of(packet)) is not None and not packet.is_discard:
                until_s = time_s + float((packet.duration or 0) * packet.time_base)
                any_end_s = max(any_end_s, until_s)
                if packet.stream is file.stream:
                    last_s, end_s = max(last_s, time_s), max(end_s, until_s)
        if _is_cut_short(file, any_end_s):
            raise SourceError(location, "it is truncated: its end is missing")
    return last_s, end_s


def _is_cut_short(file: Opened, end_s: float) -> bool:
    if file.format == "mpegts":  # it declares no length
        return all(file.size_bytes % size for size in TS_PACKET_BYTES)
    if file.format == "mov":
        last = file.stream.index_entries[-1]
        return last.pos + last.size > file.size_bytes
    return end_s < (file.container.duration or 0) / av.time_base - 0.5
