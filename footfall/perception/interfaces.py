"""What the pipeline asks of a network. Images are (H, W, 3) RGB uint8, and every answer is in their pixels."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import TYPE_CHECKING, Protocol

import numpy as np

if TYPE_CHECKING:
    import torch

MASK_SHAPE = (32, 16)  # the rows and columns into which a person's box is cut


@dataclass(frozen=True)
class Found:
    """The people in one image. A detector that gives only boxes leaves the last three out."""

    box: np.ndarray  # (N, 4) x1, y1, x2, y2: inside the image, and over a pixel wide and high
    score: np.ndarray  # (N,) in [0, 1]: above 0.9 is sure, and below 0.8 only good enough to carry a track on
    rider: np.ndarray  # (N,) on a bicycle or a motorcycle
    mask: np.ndarray | None = None  # (N, *MASK_SHAPE) the parts of the box that show the person
    torso: np.ndarray | None = None  # (N,) whether it shows
    things: np.ndarray | None = None  # (M, 4) boxes of vehicles, luggage and whatever else is no ground to walk on

    @property
    def columns(self) -> dict[str, np.ndarray]:
        """Those that the detector gives for each person."""
        return {name: each for name, each in vars(self).items() if name != "things" and each is not None}


@dataclass(frozen=True)
class Views:
    """T images in one world, with any origin and any up, in metres. Camera axes are x right, y down, z forward."""

    depth_m: torch.Tensor  # (T, h, w) along z, on a grid that spans the image; NaN for the sky. Left on the device
    focal_px: float
    rotation: np.ndarray  # (T, 3, 3) world from camera
    centre: np.ndarray  # (T, 3)


class PersonDetector(Protocol):
    def detect(self, images: Sequence[np.ndarray]) -> list[Found]:
        """Find the people in each image, the doubtful ones too: the tracker decides."""


class GroundSegmenter(Protocol):
    def segment(self, images: Sequence[np.ndarray], prompts: Sequence[np.ndarray]) -> list[np.ndarray]:
        """Score each pixel's walkability in [0, 1], given (P, 2) pixels of each image that are known to be walkable."""


class GroundScorer(Protocol):
    def score(self, images: Sequence[np.ndarray]) -> list[np.ndarray]:
        """Score each pixel's walkability with no prompt, as uint8: 255 where walkable."""


class DepthEstimator(Protocol):
    def frames_that_fit(self, size: tuple[int, int], long_side_px: int) -> int:
        """How many images of this width and height one pass has the memory for."""

    def reconstruct(self, images: Sequence[np.ndarray], long_side_px: int) -> Views:
        """One pass over consecutive frames of a video, which the network sees at the given size."""
