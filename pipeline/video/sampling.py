"""A video's frames at given times. Time always comes from timestamps."""

from collections.abc import Callable, Iterator
from dataclasses import dataclass, field, replace
from functools import partial
from itertools import chain

import av
import numpy as np
from av.video.reformatter import VideoReformatter

from footfall.pipeline.sources.videos import Video
from footfall.pipeline.video.borders import border_share
from footfall.pipeline.video.decoding import nearest_frames
from footfall.pipeline.video.frames import Decoded, Window
from footfall.pipeline.video.hdr import HLG, PQ, tone_map
from footfall.pipeline.video.probing import quarter_turns
from footfall.pipeline.video.reel import Reel, Shaped
from footfall.schemas import FRAME_RATE_HZ


@dataclass(frozen=True)
class Sampler:
    """Upright pictures of a video at ticks of 1 / FRAME_RATE_HZ, counted from its first frame."""

    video: Video
    threads: int = 1
    reel: Reel = field(default_factory=Reel)

    def pictures(self, ticks: range, size: tuple[int, int], pixel_format: str) -> Iterator[tuple[float, np.ndarray]]:
        """The time and the picture of the frame nearest to each tick."""
        for time_s, _, picture in self.shaped_pictures(ticks, lambda _: size, pixel_format):
            yield time_s, picture

    def shaped_pictures(
        self, ticks: range, size_for: Callable[[Video], tuple[int, int]], pixel_format: str
    ) -> Iterator[tuple[float, Video, np.ndarray]]:
        """Each with the video in the shape that it has there. The reel is given the frames that it takes."""
        scaler, shrinker = _Scaler(), _Scaler()
        for tick, shaped in zip(ticks, self._shaped(ticks), strict=True):
            if tick in self.reel.ticks:
                self.reel.keep(tick, shrinker.shrunk(shaped, self.reel.pixels))
            yield shaped.time_s, shaped.video, scaler.picture(shaped, size_for(shaped.video), pixel_format)

    def frames(self, ticks: range, pixels: int) -> Decoded:
        """A clip's frames, each of about so many pixels once any bars or filling are cut off."""
        kept = self.reel.take(self.video.source_id, ticks, pixels)
        shrunk = kept or map(partial(_Scaler().shrunk, pixels=pixels), self._shaped(ticks))
        frames = _cropped(shrunk, ticks, pixels, np.zeros(2))
        share = border_share(frames.rgb[:: FRAME_RATE_HZ // 2])
        return _cropped(self._shaped(ticks), ticks, pixels, share) if share.any() else frames

    def _shaped(self, ticks: range) -> Iterator[Shaped]:
        video = self.video
        for shown_s, frame in nearest_frames(video, np.array(ticks) / FRAME_RATE_HZ, self.threads):
            video = replace(video, width=frame.width, height=frame.height, quarter_turns=quarter_turns(frame))
            yield Shaped((shown_s - video.first_s) * video.time_scale, video, frame)


class _Scaler:
    """For one run of frames. Sizes are upright."""

    def __init__(self) -> None:
        self._last, self._widener = VideoReformatter(), VideoReformatter()

    def shrunk(self, shaped: Shaped, pixels: int) -> Shaped:
        """In the video's own colours, which take half the room of RGB."""
        size = _size_of(shaped.video, pixels)
        if np.prod(size) >= shaped.frame.width * shaped.frame.height or not shaped.frame.format.name.startswith("yuv"):
            return shaped
        return shaped._replace(frame=_scaled(self._last, shaped, size, None))

    def picture(self, shaped: Shaped, size: tuple[int, int], pixel_format: str) -> np.ndarray:
        if (curve := shaped.frame.color_trc) in (HLG, PQ):
            signal = _scaled(self._widener, shaped, size, "rgb48le").to_ndarray()
            shaped = shaped._replace(frame=av.VideoFrame.from_ndarray(tone_map(signal, curve), "rgb24"))
        return np.rot90(_scaled(self._last, shaped, size, pixel_format).to_ndarray(), shaped.video.quarter_turns)


def _scaled(scaler: VideoReformatter, shaped: Shaped, size: tuple[int, int], pixel_format: str | None) -> av.VideoFrame:
    (width, height), frame = size[:: -1 if shaped.video.quarter_turns % 2 else 1], shaped.frame
    method = "AREA" if width * height < frame.width * frame.height else "BICUBIC"
    return scaler.reformat(frame, width, height, pixel_format, interpolation=method, threads=1)


def _size_of(video: Video, pixels: float) -> tuple[int, int]:
    shown = np.array(video.shown_size)
    width, height = (2 * np.round(shown * np.sqrt(pixels / shown.prod()) / 2)).astype(int).tolist()
    return width, height


def _cropped(shaped: Iterator[Shaped], ticks: range, pixels: int, share: np.ndarray) -> Decoded:
    """The first frame's shape goes for them all."""
    first, scaler = next(shaped), _Scaler()
    size = _size_of(first.video, pixels / np.prod(1 - 2 * share))
    left, top = borders = np.ceil(share * size).astype(int)
    width, height = size - 2 * borders
    rgb, time_s = np.empty((len(ticks), height, width, 3), np.uint8), np.empty(len(ticks))
    for index, each in enumerate(chain([first], shaped)):
        time_s[index] = each.time_s
        rgb[index] = scaler.picture(each, size, "rgb24")[top : top + height, left : left + width]
    scale = np.divide(first.video.upright_size, size)
    return Decoded(rgb, time_s, Window(*(borders * scale).tolist(), *scale.tolist()), ticks.start / FRAME_RATE_HZ)
