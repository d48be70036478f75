"""Reading a video: what it holds, and its frames at given times. Time always comes from timestamps."""

from collections.abc import Iterator
from dataclasses import dataclass

import av
import cv2
import numpy as np
from av.video.reformatter import VideoReformatter

from footfall.errors import SourceError
from footfall.pipeline.sources.videos import Video
from footfall.pipeline.video.containers import MOST_PIXELS, Opened, packets_from, time_of
from footfall.pipeline.video.decoding import nearest_frames
from footfall.pipeline.video.frames import Frames, Window
from footfall.pipeline.video.hdr import HLG, PQ, tone_map
from footfall.schemas import FRAME_RATE_HZ

SIDES_PX = (96, 16_384)
MOST_STRETCH = 4  # of a pixel, either way
LONGEST_S = 48 * 3600
TS_PACKET_BYTES = (188, 192, 204)
BAR_LEVEL = 20  # rows and columns at the border that never get brighter than this are black bars
LOGO_SHARE = 0.25  # of a bar's length, which a logo in it may light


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

    last_s, end_s = _find_end(location, first.time + declared_s if declared_s else None)
    if last_s <= first.time:
        raise SourceError(location, "it is a single picture, not a video")
    if (duration_s := end_s - first.time) > LONGEST_S:
        raise SourceError(location, f"it lasts {duration_s / 3600:.0f} hours, and the limit is {LONGEST_S // 3600}")
    turns = round(first.rotation / 90) % 4
    return Video(location, source_id, first.width, first.height, aspect, turns, first.time, duration_s)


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
        width, height = size[:: -1 if self.video.quarter_turns % 2 else 1]
        method = "AREA" if width * height < self.video.width * self.video.height else "BICUBIC"
        scaler, widener = VideoReformatter(), VideoReformatter()
        for shown_s, frame in nearest_frames(self.video, np.array(ticks) / FRAME_RATE_HZ, self.threads):
            time_s = shown_s - self.video.first_s
            if frame.color_trc in (HLG, PQ):
                signal = widener.reformat(frame, width, height, "rgb48le", interpolation=method, threads=1)
                frame = av.VideoFrame.from_ndarray(tone_map(signal.to_ndarray(), frame.color_trc), "rgb24")
            scaled = scaler.reformat(frame, width, height, pixel_format, interpolation=method, threads=1)
            yield time_s, np.rot90(scaled.to_ndarray(), self.video.quarter_turns)

    def frames(self, ticks: range, pixels: int) -> Frames:
        """A clip's frames, each of about so many pixels once any black bars are cut off."""
        frames = self._cropped(ticks, pixels, np.zeros(2))
        share = _bar_share(frames)
        return self._cropped(ticks, pixels, share) if 0 < share.max() < 0.4 else frames

    def _cropped(self, ticks: range, pixels: int, bar_share: np.ndarray) -> Frames:
        shown = np.array(self.video.shown_size)
        size = 2 * np.round(shown * np.sqrt(pixels / np.prod(shown * (1 - 2 * bar_share))) / 2).astype(int)
        left, top = bars = np.ceil(bar_share * size).astype(int)
        width, height = size - 2 * bars
        rgb, time_s = np.empty((len(ticks), height, width, 3), np.uint8), np.empty(len(ticks))
        for index, (time_s[index], picture) in enumerate(self.pictures(ticks, tuple(size.tolist()), "rgb24")):
            rgb[index] = picture[top : top + height, left : left + width]
        scale = self.video.upright_size / size
        return Frames(rgb, time_s, Window(*(bars * scale).tolist(), *scale.tolist()))


def _bar_share(frames: Frames) -> np.ndarray:
    """Of the width and the height. Only as much as both sides have, so that the optical axis stays in the middle."""
    lit = cv2.medianBlur(frames.rgb[:: FRAME_RATE_HZ // 2].max(0).max(-1), 3) > BAR_LEVEL
    pictured = [share > LOGO_SHARE * share.max() for share in (lit.mean(0), lit.mean(1))]
    bars = np.array([min(line.argmax(), line[::-1].argmax()) for line in pictured])
    return np.where(bars > 1, (bars + 1) / frames.size, 0)
