"""A camera path: as a file has it, and on its video's clock."""

from dataclasses import dataclass
from typing import Literal

import numpy as np

from footfall.errors import SourceError
from footfall.pipeline.given.lenses import Intrinsics

SPARE_FRAMES = 2  # decoders disagree about a video's last frames
SPARE_S = 1.0


@dataclass(frozen=True)
class CameraPath:
    """N poses. The camera's x is right, y down and z forward."""

    time_s: np.ndarray  # (N,) rising, from the video's first frame
    rotation: np.ndarray  # (N, 3, 3) world from camera
    centre: np.ndarray  # (N, 3)
    metric: bool = False
    location: str = ""  # for messages


@dataclass(frozen=True)
class PoseFile:
    """clock: whether stamps are times or the numbers of frames, and whether some frames may lack a pose."""

    location: str
    clock: Literal["seconds", "some frames", "all frames"]
    stamp: np.ndarray  # (N,)
    world_from_camera: np.ndarray  # (N, 3, 4)
    intrinsics: Intrinsics | None = None

    def __post_init__(self) -> None:
        if len(self.stamp) < 2:
            raise SourceError(self.location, "it has fewer than two poses")
        if not np.isfinite(self.world_from_camera).all():
            raise SourceError(self.location, "some of its poses are not finite numbers")
        rotation = self.world_from_camera[..., :3]
        skewed = (abs(rotation @ rotation.mT - np.eye(3)).max((1, 2)) > 0.01) | (np.linalg.det(rotation) < 0)
        if skewed.any():
            raise SourceError(self.location, f"pose {skewed.argmax() + 1} is not a rotation and a translation")
        if not (rising := np.diff(self.stamp) > 0).all():
            raise SourceError(self.location, f"pose {rising.argmin() + 2} is no later than the one before it")

    def timed(self, frame_s: np.ndarray, time_scale: float, metric: bool) -> CameraPath:
        """frame_s: when each of the video's frames was taken. time_scale: as in `Video`."""
        time_s = self._seconds(frame_s[-1], time_scale) if self.clock == "seconds" else self._frames(frame_s)
        poses = self.world_from_camera[: len(time_s)]
        return CameraPath(time_s, poses[..., :3], poses[..., 3], metric)

    def _seconds(self, end_s: float, time_scale: float) -> np.ndarray:
        time_s = self.stamp * time_scale
        if time_s[0] > end_s:  # the recorder's own clock
            time_s = time_s - time_s[0]
        if time_s[-1] > end_s + SPARE_S:
            raise SourceError(self.location, f"its times run to {time_s[-1]:.1f} s, and the video's to {end_s:.1f} s")
        return time_s

    def _frames(self, frame_s: np.ndarray) -> np.ndarray:
        spare = self.stamp[-1] + 1 - len(frame_s)
        if self.clock == "all frames" and abs(spare) > SPARE_FRAMES:
            raise SourceError(self.location, f"it has {len(self.stamp):,} poses for {len(frame_s):,} frames")
        if self.stamp[0] < 0 or spare > SPARE_FRAMES or self.stamp[1] >= len(frame_s):
            frames = f"{self.stamp[0]:,} to {self.stamp[-1]:,}"
            raise SourceError(self.location, f"it has poses for frames {frames}, and the video has {len(frame_s):,}")
        return frame_s[self.stamp[self.stamp < len(frame_s)]]
