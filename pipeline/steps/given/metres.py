"""Metres from a path that is said to be in them."""

import numpy as np

from footfall.pipeline.steps.ground.metres import Metres

HEIGHT_SPREAD = 0.03  # of the camera's height, as such a path measures it
MOST_DEVIATIONS = 3


def metres_of_poses(camera_height_m: float, other: Metres) -> Metres:
    """Where statures or a given height contradict the path, the gap between them is the doubt."""
    gap = abs(float(np.log(other.camera_height_m / camera_height_m)))
    contradicted = other.source != "prior" and gap > MOST_DEVIATIONS * np.hypot(other.spread, HEIGHT_SPREAD)
    height_m = other.camera_height_m if other.source == "given" else camera_height_m
    return Metres(height_m, "poses", gap if contradicted else 0.0, other.people)
