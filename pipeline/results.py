"""What the stages hand to one another, whichever back end made it.

Pixels are those of `Frames`, with 0 in the middle of the first; a box's edges lie between pixels. T is the number of
frames. A result's measurements go into the catalogue, where the gates read them.
"""

from dataclasses import dataclass, field
from functools import cached_property

import numpy as np

from ..state.lens import Lens
from .frames import Window

type Measurements = dict[str, float | str | None]


@dataclass(frozen=True)
class Result:
    measurements: Measurements = field(default_factory=dict, kw_only=True)


@dataclass(frozen=True)
class Motion(Result):
    """The cheap look at how the camera moves. It has only measurements."""


@dataclass(frozen=True)
class Boxes(Result):
    """N detections of people, in order of frame."""

    looked: np.ndarray  # the frames that the detector saw
    frame: np.ndarray  # (N,)
    box: np.ndarray  # (N, 4) x1, y1, x2, y2
    score: np.ndarray  # (N,)
    rider: np.ndarray  # (N,)
    # As in `Found`: None from a detector that gives only boxes.
    mask: np.ndarray | None = field(default=None, kw_only=True)
    torso: np.ndarray | None = field(default=None, kw_only=True)


@dataclass(frozen=True)
class Glimpse(Boxes):
    """The people in a few frames: enough to tell that there are none."""


@dataclass(frozen=True)
class Detections(Boxes):
    """The people all through the clip."""

    colour: np.ndarray  # (N, C) unit vectors that describe their clothes
    window: Window

    def clear(self, frame: int, size: tuple[int, int], margin_px: int = 3) -> np.ndarray:
        """(H, W) pixels that show nobody. Between two looks, people may be where either one found them."""
        before = self.looked[np.searchsorted(self.looked, frame, "right") - 1]
        after = self.looked[np.searchsorted(self.looked, frame).clip(max=len(self.looked) - 1)]
        boxes = self.box[((self.frame == before) | (self.frame == after)) & (self.score > 0.6)]
        mask = np.ones(size[::-1], bool)
        for x1, y1, x2, y2 in (boxes + np.repeat([-margin_px, margin_px], 2)).round().clip(0).astype(int):
            mask[y1:y2, x1:x2] = False
        return mask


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
        return self.lens.pixels((points - self.centre[frame]) @ self.rotation[frame])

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


@dataclass(frozen=True)
class Links(Result):
    """Detections of the same person, as far as the image can tell."""

    tracklet: np.ndarray  # (N,) for each detection; -1 for one that joined nothing


@dataclass(frozen=True)
class Ground(Cameras):
    """The cameras in the episode's world: metres, z up, and the ground at z = 0."""

    def on_ground(self, frame: np.ndarray | int, pixels: np.ndarray) -> np.ndarray:
        """The (..., 3) points of the ground that pixels would show; NaN above the horizon."""
        rays, centre = self.rays(frame, pixels), self.centre[frame]
        return centre - rays * centre[..., 2:] / np.where(rays[..., 2:] < -1e-4, rays[..., 2:], np.nan)


@dataclass(frozen=True)
class Walkability(Result):
    frame: np.ndarray  # (K,) the frames that were segmented
    score: np.ndarray  # (K, H, W) uint8, 255 where walkable


@dataclass(frozen=True)
class Evidence(Result):
    """What single frames say about places on the ground, in order of frame."""

    frame: np.ndarray  # (M,)
    cell: np.ndarray  # (M, 2)
    score: np.ndarray  # (M,) uint8, 255 where walkable


@dataclass(frozen=True)
class Map(Evidence):
    """The cells that each frame changed, after fusion."""


@dataclass(frozen=True)
class Sightings(Result):
    """Where each detection puts its person on the ground."""

    xy: np.ndarray  # (N, 2) NaN for a detection that cannot be a person standing there
    covariance: np.ndarray  # (N, 2, 2)


@dataclass(frozen=True)
class Tracks(Result):
    """R rows: one for each track in each frame of its life."""

    frame: np.ndarray  # (R,)
    track: np.ndarray  # (R,)
    state: np.ndarray  # (R, 4) x, y, vx, vy
    detection: np.ndarray  # (R,) the row of `Detections`; -1 where filled in
    rider: np.ndarray  # (R,)
