"""The cameras of a clip, and the points that they saw."""

from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np

from footfall.pipeline.steps.results import Result
from footfall.state.lens import Lens


@dataclass(frozen=True)
class Landmarks:
    """L points whose depth is well known, each held by the camera that saw it last."""

    frame: np.ndarray  # (L,)
    point: np.ndarray  # (L, 3) in that camera's axes


@dataclass(frozen=True)
class Cameras(Result):
    time_s: np.ndarray  # (T,)
    lens: Lens
    rotation: np.ndarray  # (T, 3, 3) world from camera
    centre: np.ndarray  # (T, 3)
    landmarks: Landmarks

    @property
    def landmark_points(self) -> np.ndarray:
        """(L, 3) in the world."""
        frame = self.landmarks.frame
        return self.centre[frame] + np.einsum("lij,lj->li", self.rotation[frame], self.landmarks.point)

    def rays(self, frame: np.ndarray | int, pixels: np.ndarray) -> np.ndarray:
        """The world directions of (..., 2) pixels, scaled to a depth of 1."""
        return np.einsum("...ij,...j->...i", self.rotation[frame], self.lens.rays(pixels))

    def pixels(self, frame: int, points: np.ndarray) -> np.ndarray:
        """Where (..., 3) world points show in a frame."""
        seen = self.rotation[frame].T @ points.reshape(-1, 3).T - (self.centre[frame] @ self.rotation[frame])[:, None]
        return self.lens.pixels(seen.T).reshape(*points.shape[:-1], 2)

    @cached_property
    def travelled(self) -> np.ndarray:
        """(T,) distance along the path, without the sway of each step."""
        marks = np.unique(np.append(np.arange(0, len(self.centre), 10), len(self.centre) - 1))
        steps = np.linalg.norm(np.diff(self.centre[marks], axis=0), axis=1)
        return np.interp(np.arange(len(self.centre)), marks, np.append(0, steps.cumsum()))


@dataclass(frozen=True)
class Geometry(Cameras):
    """The cameras in a world with any origin, any up and any unit."""

    support: np.ndarray  # (T,) how many near corners carry the unit across each frame
    unit_m: float | None = None  # where that is known
    held: np.ndarray | None = None  # (T,) how many corners hold each camera, if corners found it
    focal_spread: float = 0.0  # as a share. A longer lens would draw the same walk longer
    zooming: np.ndarray | None = None  # (T,) when the likeliest zoom may be, be it ever so slight

    def refocused(self, factor: float) -> Geometry:
        """As a lens so many times longer would have seen it, which is all one to a level camera that hardly turns."""
        ahead = self.rotation[:, :, 2].mean(0) * [1, 1, 0]
        longer = np.eye(3) + (factor - 1) * np.outer(ahead, ahead) / (ahead @ ahead + 1e-12)
        forward, right, down = np.moveaxis(_orthonormal(longer @ self.rotation[:, :, [2, 0, 1]]), 2, 0)
        return replace(
            self,
            lens=replace(self.lens, focal_px=self.lens.focal_px * factor),
            rotation=np.stack([right, down, forward], 2),
            centre=self.centre @ longer,
            landmarks=replace(self.landmarks, point=self.landmarks.point * np.array([1, 1, factor], np.float32)),
        )


def _orthonormal(axes: np.ndarray) -> np.ndarray:
    """The first column keeps its direction."""
    turn, rest = np.linalg.qr(axes)
    return turn * np.sign(np.einsum("tii->ti", rest))[:, None]
