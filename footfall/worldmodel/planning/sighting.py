"""Following pictures: from the locator's answers, where in the world the next one was taken."""

import numpy as np
from torch import Tensor

from footfall.worldmodel.moves import point_of

GUESS_M = 2.5  # how far ahead a picture is sought until it is recognised
DOUBT_M = 0.6  # a sighting with a greater deviation is no sighting
FORGETTING_M = 0.1  # each step, since far sightings fall short
PASSED_M = 0.8


class Sighting:
    """pictures: (K, patches, 384), of which the last is the goal's. The first of several is the start's."""

    def __init__(self, pictures: Tensor) -> None:
        self._pictures, self._node = pictures, min(1, len(pictures) - 1)
        self._place: complex | None = None
        self._variance = 0.0

    @property
    def picture(self) -> Tensor:
        return self._pictures[self._node]

    def place(self, pose: np.ndarray, offset: complex, deviation_m: float) -> complex:
        """Given the locator's answer for `picture`, the point of the world to make for."""
        here, heading = complex(point_of(pose)), complex(np.exp(1j * pose[2]))
        if self._place is None:
            self._place, self._variance = here + GUESS_M * heading, GUESS_M**2
        self._variance += FORGETTING_M**2
        if recognised := deviation_m < DOUBT_M:
            gain = self._variance / (self._variance + deviation_m**2)
            self._place += gain * (here + offset * heading - self._place)
            self._variance *= 1 - gain
        last = self._node == len(self._pictures) - 1
        if abs(self._place - here) < PASSED_M and not (last and recognised):
            self._node += not last
            self._place, self._variance = here + GUESS_M * heading, GUESS_M**2
        return self._place
