"""Dense depth. It stays on the device, lives as long as its clip is being worked on, and is never cached."""

from dataclasses import dataclass, replace

import numpy as np
import torch

from footfall.perception import DepthEstimator, Views
from footfall.pipeline.settings import Optics, Reconstruction
from footfall.pipeline.steps.camera.cameras import Cameras
from footfall.pipeline.steps.dense.windows import LEAST_FRAMES, join_windows, refocus, split_into_windows
from footfall.pipeline.video.frames import Frames

FOCAL_RANGE = np.array([0.1, 10])  # in diagonals. A network that has failed can give a lens that overflows later stages


@dataclass(frozen=True)
class Depth(Views):
    size: tuple[int, int]  # of the frames, whose pixels every method takes and gives
    windows: int
    unit: torch.Tensor  # (T,) what each frame of `depth_m` is multiplied by as it is read, which spares copying it

    def tensor(self, array: np.ndarray) -> torch.Tensor:
        """On the depth's device, with no float64."""
        return torch.tensor(array, dtype=torch.float32 if array.dtype == float else None, device=self.depth_m.device)

    def grid(self, stride: int) -> np.ndarray:
        """(h, w, 2): the pixels at which `thinned` gives the depth."""
        columns, rows = (
            (np.arange(0, cells, stride) + 0.5) * side / cells - 0.5
            for cells, side in zip(self.depth_m.shape[:0:-1], self.size, strict=True)
        )
        return np.stack(np.meshgrid(columns, rows), -1)

    def thinned(self, stride: int, frames: torch.Tensor | slice = slice(None)) -> torch.Tensor:
        """(T, h, w): every so-many-th row and column."""
        return self.depth_m[:, ::stride, ::stride][frames] * self.unit[frames, None, None]

    def sample(self, frame: torch.Tensor, pixels: torch.Tensor) -> torch.Tensor:
        """The nearest depth to each of (..., 2) pixels. Blending would invent points between near and far things."""
        column, row = (
            ((pixels[..., axis] + 0.5) * cells / self.size[axis]).long().clamp(0, cells - 1)
            for axis, cells in enumerate(self.depth_m.shape[:0:-1])
        )
        return self.depth_m[frame, row, column] * self.unit[frame]

    def at(self, frame: np.ndarray, pixels: np.ndarray) -> np.ndarray:
        """`sample`, for a few points that are wanted off the device."""
        return self.sample(self.tensor(frame), self.tensor(pixels)).cpu().numpy()

    def scaled_to(self, cameras: Cameras) -> Depth:
        """In the unit of these cameras, as their landmarks give it in each frame.

        The cameras may have been rescaled since, or cached by a run whose GPU cut the clip into other windows.
        """
        frame, point = cameras.landmarks.frame, cameras.landmarks.point
        ratio = point[:, 2] / self.at(frame, cameras.lens.pixels(point))
        known = np.unique(frame[np.isfinite(ratio)])
        if not len(known):
            return self
        scale = np.interp(np.arange(len(self.centre)), known, [np.nanmedian(ratio[frame == each]) for each in known])
        return replace(self, unit=self.unit * self.tensor(scale))


def estimate_depth(frames: Frames, estimator: DepthEstimator, optics: Optics, settings: Reconstruction) -> Depth:
    """One pass if it fits. If the GPU runs out of memory all the same, as a shared one may, the windows are halved."""
    longest = settings.depth_window_frames or estimator.frames_that_fit(frames.size, settings.depth_px)
    while True:
        spans = split_into_windows(len(frames), max(longest, LEAST_FRAMES))
        try:
            windows = [estimator.reconstruct(list(frames.rgb[span]), settings.depth_px) for span in spans]
            break
        except torch.OutOfMemoryError:
            if settings.depth_window_frames or len(spans[0]) <= LEAST_FRAMES:
                raise
            longest = len(spans[0]) // 2

    found_px = float(np.clip(np.median([window.focal_px for window in windows]), *FOCAL_RANGE * np.hypot(*frames.size)))
    focal_px = optics.focal_px / frames.window.scale_y if optics.focal_px else found_px
    views = join_windows([refocus(window, focal_px) for window in windows], spans)
    return Depth(**vars(views), size=frames.size, windows=len(spans), unit=views.depth_m.new_ones(len(frames)))
