"""Showing a detector successive frames at different sizes, and mirrored."""

from collections.abc import Sequence
from dataclasses import replace
from functools import partial

import cv2
import numpy as np

from footfall.perception.interfaces import Found, PersonDetector

ENLARGEMENT = 1.1
NUDGES_PX = (-12, -4, 4, 12)  # evenly through the 32 pixels of a ResNet's coarsest cell


class Dithered:
    """A box's edges are off by a pixel or two, in a way that depends on where they fall among the network's cells.

    Somebody who walks ahead keeps their place in the picture, so they would keep their error, which at 7 m is a
    quarter of a metre. Varied from frame to frame, it averages out along the track, and costs nothing.
    """

    def __init__(self, detector: PersonDetector) -> None:
        self._detector = detector

    def detect(self, images: Sequence[np.ndarray]) -> list[Found]:
        """The images are successive frames, all of one size."""
        found: dict[int, Found] = {}
        for turn, nudge in enumerate(NUDGES_PX[: (len(images) + 1) // 2]):
            height, width = images[0].shape[:2]
            size = round(width * ENLARGEMENT) + nudge, round(height * ENLARGEMENT) + nudge
            chosen = [index for index in range(len(images)) if index // 2 % len(NUDGES_PX) == turn]
            shown = [
                cv2.resize(images[i][:, :: -1 if i % 2 else 1], size, interpolation=cv2.INTER_CUBIC) for i in chosen
            ]
            for index, each in zip(chosen, self._detector.detect(shown), strict=True):
                back = partial(_moved_back, scale=np.divide((width, height), size), mirror_px=width * (index % 2))
                things = None if each.things is None else back(each.things)
                found[index] = replace(each, box=back(each.box), things=things)
        return [found[index] for index in range(len(images))]


def _moved_back(box: np.ndarray, scale: np.ndarray, mirror_px: int) -> np.ndarray:
    box = box * np.tile(scale, 2)
    if mirror_px:
        box[:, [0, 2]] = mirror_px - box[:, [2, 0]]
    return box.astype(np.float32)
