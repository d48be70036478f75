"""What the pipeline asks of a network. Images are (H, W, 3) RGB uint8, and every answer is in their pixels."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Protocol

import numpy as np


@dataclass(frozen=True)
class Found:
    """The people in one image."""

    box: np.ndarray  # (N, 4) x1, y1, x2, y2
    score: np.ndarray  # (N,) in [0, 1]
    rider: np.ndarray  # (N,) on a bicycle or a motorcycle


class PersonDetector(Protocol):
    def detect(self, images: Sequence[np.ndarray]) -> list[Found]:
        """Find the people in each image, the doubtful ones too: the tracker decides."""


class GroundSegmenter(Protocol):
    def segment(self, images: Sequence[np.ndarray], prompts: Sequence[np.ndarray]) -> list[np.ndarray]:
        """Score each pixel's walkability in [0, 1], given (P, 2) pixels of each image that are known to be walkable."""
