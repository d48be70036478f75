"""The paper's rule for when a person's track is born and when it dies."""

import numpy as np
from numpy.lib.stride_tricks import sliding_window_view

from footfall.pipeline.steps.detection import Detections

BIRTH_SIGHTINGS = 4
MOST_MISSED = 8  # a track dies at the next


def paper_lives(people: Detections, rows: np.ndarray) -> list[np.ndarray]:
    """One person's detections within range, cut into the tracks that they make.

    A track starts with the first of four sightings running that show the torso. A detector with no pose cannot say
    whether it shows, and then the box has to do. Frames that the detector skipped count neither way.
    """
    look = np.searchsorted(people.looked, people.frame)
    lives = []
    for part in np.split(rows, np.flatnonzero(np.diff(look[rows]) - 1 > MOST_MISSED) + 1):
        if len(part) >= BIRTH_SIGHTINGS:
            runs = sliding_window_view(part, BIRTH_SIGHTINGS)
            born = (np.diff(look[runs]) == 1).all(1)
            if people.torso is not None:
                born &= people.torso[runs].all(1)
            if born.any():
                lives.append(part[born.argmax() :])
    return lives
