"""A clip's decoded frames, as every stage sees them."""

from collections.abc import Callable
from dataclasses import dataclass, replace
from functools import cached_property, lru_cache, partial

import cv2
import numpy as np

from footfall.pipeline.video.stretch import straighten, stretched_places
from footfall.schemas import FRAME_RATE_HZ


@dataclass(frozen=True)
class Window:
    """How frames map to the upright source: they are scaled, and may have lost black bars or been straightened."""

    left_px: float
    top_px: float
    scale_x: float  # source pixels to a frame's pixel
    scale_y: float
    stretch: float = 0.0
    width: int = 0  # of the frames, if they were straightened

    def source_boxes(self, box: np.ndarray) -> np.ndarray:
        if self.stretch:
            places = stretched_places(2 * box[..., ::2] / self.width - 1, self.stretch)
            box = box.astype(float)
            box[..., ::2] = (places + 1) * self.width / 2
        return box * np.tile([self.scale_x, self.scale_y], 2) + np.tile([self.left_px, self.top_px], 2)


@dataclass(frozen=True)
class Frames:
    rgb: np.ndarray  # (T, H, W, 3) upright, with square pixels
    time_s: np.ndarray  # (T,) of the frame shown, from the video's first
    window: Window
    first_tick_s: float = 0.0  # each frame is the one nearest to its tick

    def __len__(self) -> int:
        return len(self.rgb)

    @property
    def size(self) -> tuple[int, int]:
        return self.rgb.shape[2], self.rgb.shape[1]

    @cached_property
    def grey(self) -> list[np.ndarray]:
        return [cv2.cvtColor(image, cv2.COLOR_RGB2GRAY) for image in self.rgb]

    @cached_property
    def detail(self) -> Callable[[int], np.ndarray]:
        """A frame without its shading and its grain."""
        return lru_cache(8)(partial(_detail, self.grey))

    def every(self, rate_hz: float) -> np.ndarray:
        """The numbers of the frames that sample the clip at about this rate."""
        return np.arange(0, len(self), max(1, round(FRAME_RATE_HZ / rate_hz)))


@dataclass(frozen=True)
class Decoded(Frames):
    """As the video shows them, which may be pulled wider at the sides."""

    def straightened(self, stretch: float) -> Frames:
        if not stretch:
            return self
        width = 2 * round(self.size[0] * (1 - stretch) / 2)
        window = replace(self.window, scale_x=self.window.scale_x * self.size[0] / width, stretch=stretch, width=width)
        rgb = np.array([straighten(picture, stretch, width) for picture in self.rgb])
        return Frames(rgb, self.time_s, window, self.first_tick_s)


def _detail(greys: list[np.ndarray], frame: int) -> np.ndarray:
    image = greys[frame].astype(np.float32)
    return cv2.GaussianBlur(image, (0, 0), 0.8) - cv2.blur(image, (13, 13))
