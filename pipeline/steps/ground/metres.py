"""The camera's height in metres, from the people whom it sees whole."""

from dataclasses import dataclass

import numpy as np

from footfall.pipeline.settings import Scale
from footfall.pipeline.steps.camera.cameras import Cameras
from footfall.pipeline.steps.detection import Detections
from footfall.pipeline.steps.ground.figures import measure_figures
from footfall.pipeline.steps.ground.link import Links

STATURE_SPREAD = 0.055  # of adults of both sexes, as a share
USUAL_HEIGHT_SPREAD = 0.2  # as a share: cameras are carried anywhere from the hip to above the head
SHARED_SPREAD = 0.02  # what more people cannot average away: the town's median stature, the detector's habits
LEVEL_SPREAD = np.radians(0.35)  # of the horizon, as is usual before the ground has been measured
LEAST_FOOT_DIP = 0.05
LEAST_SIGHTINGS = 3


@dataclass(frozen=True)
class Metres:
    camera_height_m: float
    source: str  # "given", "stature" or "prior"
    spread: float  # one standard deviation, as a share
    people: int


def find_metres(people: Detections, links: Links, cameras: Cameras, scale: Scale) -> Metres:
    """`cameras` are level. Each person votes once, however long they are in view."""
    if scale.camera_height_m:
        return Metres(scale.camera_height_m, "given", 0.0, 0)
    figures = measure_figures(people, cameras)
    usable = figures.whole & (figures.foot_dip > LEAST_FOOT_DIP) & (people.score > 0.9) & ~people.rider
    # Stature is not quite proportional to the camera's height, but nearly so about the usual one.
    ratio = figures.stature(scale.usual_camera_height_m) / scale.usual_camera_height_m
    votes, spreads = [], []
    for tracklet in np.unique(links.tracklet[links.tracklet >= 0]):
        rows = np.flatnonzero(usable & (links.tracklet == tracklet) & (ratio > 0))
        if len(rows) >= LEAST_SIGHTINGS:
            nearest = rows[figures.foot_dip[rows] >= np.median(figures.foot_dip[rows])]
            votes.append(np.log(scale.stature_m / np.median(ratio[nearest])))
            noise = np.hypot(LEVEL_SPREAD / np.median(figures.foot_dip[nearest]), 0.06 / np.sqrt(len(rows)))
            spreads.append(np.hypot(STATURE_SPREAD, noise))
    if not votes:
        return Metres(scale.usual_camera_height_m, "prior", USUAL_HEIGHT_SPREAD, 0)

    # Heavy tails, because some of them are children, posters or half hidden.
    grid = np.log(scale.usual_camera_height_m) + np.linspace(-2, 4, 3001)
    miss = (grid[:, None] - votes) / spreads
    prior = (grid - np.log(scale.usual_camera_height_m)) / USUAL_HEIGHT_SPREAD
    log_belief = np.log(0.85 * np.exp(-(miss**2) / 2) + 0.15 / (1 + (miss / 4) ** 2) / 4).sum(1) - 2 * np.log1p(
        prior**2 / 3
    )
    belief = np.exp(log_belief - log_belief.max())
    best = grid[belief.argmax()]
    spread = np.hypot(np.sqrt(np.average((grid - best) ** 2, weights=belief)), SHARED_SPREAD)
    return Metres(float(np.exp(best)), "stature", float(spread), len(votes))
