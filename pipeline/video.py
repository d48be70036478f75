"""Reading a video: what it holds, and its frames at given times. Time always comes from timestamps."""

from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass

import av
import cv2
import numpy as np
from av.container import InputContainer
from av.video.reformatter import VideoReformatter

from ..schemas import FRAME_RATE_HZ
from .frames import Frames, Window
from .sources import SourceError, Video, open_file

# FFmpeg would also open text as a film of a terminal, and follow a playlist to other files and hosts.
CONTAINERS = "mov,matroska,avi,mpegts,mpeg,flv,asf,mxf,ogg"
SIDES_PX = (96, 16_384)
MOST_PIXELS = 8192 * 8192
LONGEST_S = 48 * 3600
BAR_LEVEL = 20  # rows and columns at the border that never get brighter than this are black bars


@contextmanager
def _opened(location: str) -> Iterator[InputContainer]:
    try:
        with open_file(location) as file, av.open(file, "r", options={"format_whitelist": CONTAINERS}) as container:
            if not container.streams.video:
                raise SourceError(location, "it has no video stream")
            yield container
    except av.FFmpegError as error:
        raise SourceError(location, f"it is not a video, or is damaged or truncated ({error.strerror})") from error
    except OSError as error:
        raise SourceError(location, error.strerror or str(error)) from error


def probe(location: str, source_id: str) -> Video:
    """Read the first frame and the last packets."""
    with _opened(location) as container:
        stream = container.streams.video[0]
        sides = stream.codec_context.width, stream.codec_context.height
        if not SIDES_PX[0] <= min(sides) <= max(sides) <= SIDES_PX[1] or np.prod(sides) > MOST_PIXELS:
            limits = f"each side must have {SIDES_PX[0]} to {SIDES_PX[1]:,}, and the whole at most {MOST_PIXELS:,}"
            raise SourceError(location, f"its frames have {sides[0]} x {sides[1]} pixels; {limits}")
        first = next(container.decode(stream), None)
        if first is None or first.time is None:
            raise SourceError(location, "it has no frame that can be decoded, so it may be truncated")
        declared_s = (container.duration or 0) / av.time_base
        if declared_s > LONGEST_S:
            raise SourceError(location, f"it lasts {declared_s / 3600:.0f} hours, and the limit is {LONGEST_S // 3600}")

        container.seek(int((first.time + max(declared_s - 5, 0)) / stream.time_base), stream=stream)
        ends = {stream.index: first.time}
        for packet in container.demux():
            if packet.pts is not None and not packet.is_corrupt:
                end = float((packet.pts + (packet.duration or 0)) * packet.time_base)
                ends[packet.stream.index] = max(end, ends.get(packet.stream.index, end))
        if max(ends.values()) < declared_s - 0.5:
            raise SourceError(location, f"it is truncated: it should last {declared_s:.1f} s, and its end is missing")
        aspect = float(stream.sample_aspect_ratio or 1)
        return Video(
            location,
            source_id,
            *sides,
            aspect,
            round(first.rotation / 90) % 4,
            first.time,
            ends[stream.index] - first.time,
        )


@dataclass(frozen=True)
class Sampler:
    """Upright pictures of a video at ticks of 1 / FRAME_RATE_HZ, counted from its first frame."""

    video: Video
    threads: int = 1

    def pictures(self, ticks: range, size: tuple[int, int], pixel_format: str) -> Iterator[tuple[float, np.ndarray]]:
        """The time and the picture of the frame nearest to each tick."""
        width, height = size[:: -1 if self.video.quarter_turns % 2 else 1]
        smaller = width * height < self.video.width * self.video.height
        scaler = VideoReformatter()
        for frame in self._nearest(ticks):
            scaled = scaler.reformat(
                frame, width, height, pixel_format, interpolation="AREA" if smaller else "BICUBIC", threads=1
            )
            yield frame.time - self.video.first_s, np.rot90(scaled.to_ndarray(), self.video.quarter_turns)

    def frames(self, ticks: range, pixels: int) -> Frames:
        """A clip's frames, each of about so many pixels once any black bars are cut off."""
        frames = self._cropped(ticks, pixels, np.zeros(2))
        brightest = cv2.medianBlur(frames.rgb[:: FRAME_RATE_HZ // 2].max(0).max(-1), 3) > BAR_LEVEL
        # Only as much as both sides have is cut, so that the optical axis stays in the middle.
        bars = np.array([min(lit.argmax(), lit[::-1].argmax()) for lit in (brightest.any(0), brightest.any(1))])
        share = np.where(bars > 1, (bars + 1) / frames.size, 0)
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

    def _nearest(self, ticks: range) -> Iterator[av.VideoFrame]:
        decoded = self._decoded(self.video.first_s + ticks[0] / FRAME_RATE_HZ)
        shown, following = next(decoded, None), next(decoded, None)
        if shown is None:
            raise SourceError(self.video.location, f"it has no frame at {ticks[0] / FRAME_RATE_HZ} s")
        for tick in ticks:
            wanted = self.video.first_s + tick / FRAME_RATE_HZ
            # The margin settles a tie alike in containers that round timestamps differently.
            while following is not None and (shown.time + following.time) / 2 < wanted - 1e-3:
                shown, following = following, next(decoded, None)
            yield shown

    def _decoded(self, from_s: float) -> Iterator[av.VideoFrame]:
        with _opened(self.video.location) as container:
            stream = container.streams.video[0]
            stream.thread_type, stream.thread_count = "AUTO", self.threads
            if from_s > self.video.first_s:
                container.seek(int(from_s / stream.time_base), stream=stream)
            yield from (frame for frame in container.decode(stream) if frame.time is not None)
