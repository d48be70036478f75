"""Reading a video: what it holds, and its frames at given times. Time always comes from timestamps."""

import re
from collections.abc import Callable, Iterator
from contextlib import suppress
from dataclasses import dataclass, replace
from itertools import chain

import av
import numpy as np
from av.video.reformatter import VideoReformatter

from footfall.errors import SourceError
from footfall.pipeline.sources.videos import PROBE_VERSION, Video
from footfall.pipeline.video.borders import border_share
from footfall.pipeline.video.containers import MOST_PIXELS, Opened, packets_from, time_of
from footfall.pipeline.video.decoding import nearest_frames
from footfall.pipeline.video.frames import Decoded, Window
from footfall.pipeline.video.hdr import HLG, PQ, tone_map
from footfall.schemas import FRAME_RATE_HZ

SIDES_PX = (96, 16_384)
MOST_STRETCH = 4  # of a pixel, either way
LONGEST_S = 48 * 3600
TS_PACKET_BYTES = (188, 192, 204)
CAPTURE_RATE_TAG = re.compile(r"(.*[._])?capture[._]?(fps|frame_?rate)", re.IGNORECASE)  # as com.android.capture.fps
LEAST_RETIMING = 1.6  # a phone that is set to 30 frames a second may give 20 in the dark


def probe(location: str, source_id: str) -> Video:
    """Read the first frame and the last packets."""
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
    shape = first.width, first.height, aspect, _quarter_turns(first)
    return Video(
        location, source_id, *shape, first.time, duration_s, time_scale=time_scale, probe_version=PROBE_VERSION
    )


def _quarter_turns(frame: av.VideoFrame) -> int:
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


@dataclass(frozen=True)
class Sampler:
    """Upright pictures of a video at ticks of 1 / FRAME_RATE_HZ, counted from its first frame."""

    video: Video
    threads: int = 1

    def pictures(self, ticks: range, size: tuple[int, int], pixel_format: str) -> Iterator[tuple[float, np.ndarray]]:
        """The time and the picture of the frame nearest to each tick."""
        for time_s, _, picture in self.shaped_pictures(ticks, lambda _: size, pixel_format):
            yield time_s, picture

    def shaped_pictures(
        self, ticks: range, size_for: Callable[[Video], tuple[int, int]], pixel_format: str
    ) -> Iterator[tuple[float, Video, np.ndarray]]:
        """Each with the video in the shape that it has there, which changes where a phone was turned."""
        scaler, widener, video = VideoReformatter(), VideoReformatter(), self.video
        for shown_s, frame in nearest_frames(video, np.array(ticks) / FRAME_RATE_HZ, self.threads):
            video = replace(video, width=frame.width, height=frame.height, quarter_turns=_quarter_turns(frame))
            width, height = size_for(video)[:: -1 if video.quarter_turns % 2 else 1]
            method = "AREA" if width * height < video.width * video.height else "BICUBIC"
            if frame.color_trc in (HLG, PQ):
                signal = widener.reformat(frame, width, height, "rgb48le", interpolation=method, threads=1)
                frame = av.VideoFrame.from_ndarray(tone_map(signal.to_ndarray(), frame.color_trc), "rgb24")
            scaled = scaler.reformat(frame, width, height, pixel_format, interpolation=method, threads=1)
            yield (
                (shown_s - video.first_s) * video.time_scale,
                video,
                np.rot90(scaled.to_ndarray(), video.quarter_turns),
            )

    def frames(self, ticks: range, pixels: int) -> Decoded:
        """A clip's frames, each of about so many pixels once any bars or filling are cut off."""
        frames = self._cropped(ticks, pixels, np.zeros(2))
        share = border_share(frames.rgb[:: FRAME_RATE_HZ // 2])
        return self._cropped(ticks, pixels, share) if share.any() else frames

    def _cropped(self, ticks: range, pixels: int, share: np.ndarray) -> Decoded:
        sizes: list[tuple[int, int]] = []

        def size_for(video: Video) -> tuple[int, int]:
            """The first frame's, for them all."""
            shown = np.array(video.shown_size)
            width, height = (2 * np.round(shown * np.sqrt(pixels / np.prod(shown * (1 - 2 * share))) / 2)).astype(int)
            sizes.append((int(width), int(height)))
            return sizes[0]

        sampled = self.shaped_pictures(ticks, size_for, "rgb24")
        first = next(sampled)
        left, top = borders = np.ceil(share * sizes[0]).astype(int)
        width, height = sizes[0] - 2 * borders
        rgb, time_s = np.empty((len(ticks), height, width, 3), np.uint8), np.empty(len(ticks))
        for index, (time_s[index], _, picture) in enumerate(chain([first], sampled)):
            rgb[index] = picture[top : top + height, left : left + width]
        scale = np.divide(first[1].upright_size, sizes[0])
        return Decoded(rgb, time_s, Window(*(borders * scale).tolist(), *scale.tolist()), ticks.start / FRAME_RATE_HZ)
