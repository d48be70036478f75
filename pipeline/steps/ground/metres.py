"""The camera's height in metres, from the people whom it sees, whole or in part."""

from dataclasses import dataclass

import numpy as np
from scipy.ndimage import gaussian_filter1d

from footfall.pipeline.settings import Scale
from footfall.pipeline.steps.camera.cameras import Cameras
from footfall.pipeline.steps.detection import SURE, Detections
from footfall.pipeline.steps.ground.figures import Figures, measure_figures
from footfall.pipeline.steps.ground.link import Links
from footfall.pipeline.steps.ground.shot import Shot

STATURE_SPREAD = 0.055  # of adults of both sexes, as a share
USUAL_HEIGHT_SPREAD = 0.2  # as a share: cameras are carried anywhere from the hip to above the head
SHARED_SPREAD = 0.02  # what more people cannot average away: the town's median stature, the detector's habits
LEVEL_SPREAD = np.radians(0.35)  # of the horizon, as is usual before the ground has been measured
LEAST_FOOT_DIP = 0.05
LEAST_SIGHTINGS = 3
WIDEST_WHOLE = 0.45  # width over height. Somebody who is mostly wider has their legs hidden
BOX_WIDTH_M, BOX_WIDTH_SPREAD, SHARED_WIDTH_SPREAD = 0.56, 0.15, 0.1  # of somebody who walks, and by the season
ODD_WHOLE, ODD_PART = 0.15, 0.25  # shares of the votes: children, posters, and boxes that hold half a person or two
LOG_HEIGHTS_M = np.arange(np.log(0.1), np.log(80), 0.004)


@dataclass(frozen=True)
class Metres:
    camera_height_m: float
    source: str  # "given", "stature", "shot", "steps", "poses" or "prior"
    spread: float  # one standard deviation, as a share
    people: int


@dataclass(frozen=True)
class HeightBelief:
    chance: np.ndarray  # of each of LOG_HEIGHTS_M
    source: str
    people: int
    given_m: float | None = None

    @property
    def metres(self) -> Metres:
        best = LOG_HEIGHTS_M[self.chance.argmax()]
        spread = np.sqrt(np.average((LOG_HEIGHTS_M - best) ** 2, weights=self.chance))
        return Metres(self.given_m or float(np.exp(best)), self.source, float(spread), self.people)


def believe_height(people: Detections, links: Links, cameras: Cameras, scale: Scale, shot: Shot) -> HeightBelief:
    """`cameras` are level. Each person votes once, however long they are in view."""
    if scale.camera_height_m:
        given = abs(LOG_HEIGHTS_M - np.log(scale.camera_height_m))
        return HeightBelief(1.0 * (given == given.min()), "given", 0, scale.camera_height_m)
    usual_m, spread = shot.shot_height_m or scale.usual_camera_height_m, shot.shot_height_spread or USUAL_HEIGHT_SPREAD
    prior = heavy_tailed((LOG_HEIGHTS_M - np.log(usual_m)) / spread, 10 if shot.shot_height_m else 3)
    figures = measure_figures(people, cameras)
    sure = (people.score > SURE) & ~people.rider & (figures.cut_side == 0)
    whole = sure & figures.whole & (figures.foot_dip > LEAST_FOOT_DIP) & (figures.span > 0)
    bust = sure & figures.feet_cut & figures.head_shows
    by_stature, by_width = [], []
    for tracklet in np.unique(links.tracklet[links.tracklet >= 0]):
        own = links.tracklet == tracklet
        if (own & whole).sum() >= LEAST_SIGHTINGS:
            if np.median(figures.breadth[own & whole] / figures.span[own & whole]) < WIDEST_WHOLE:
                by_stature.append(_whole_vote(figures, np.flatnonzero(own & whole), scale))
        elif (own & bust).sum() >= LEAST_SIGHTINGS:
            by_width.append(_bust_vote(figures, np.flatnonzero(own & bust), scale))
    if not by_stature and not by_width:
        return HeightBelief(prior, "shot" if shot.shot_height_m else "prior", 0)
    rise_m = np.median([abs(scale.stature_m - np.exp(vote)) for vote, _ in by_width] or [0])
    votes = _count(by_stature, ODD_WHOLE, LEVEL_SPREAD / np.percentile([*figures.foot_dip[whole]] or [1], 90))
    votes *= _count(by_width, ODD_PART, SHARED_WIDTH_SPREAD * rise_m / abs(scale.stature_m - rise_m) + SHARED_SPREAD)
    return HeightBelief(_blurred(prior * votes, SHARED_SPREAD), "stature", len(by_stature) + len(by_width))


def heavy_tailed(deviations: np.ndarray, freedom: int = 3) -> np.ndarray:
    """Student's density, less its constant."""
    return (1 + deviations**2 / freedom) ** (-(freedom + 1) / 2)


def _whole_vote(figures: Figures, rows: np.ndarray, scale: Scale) -> tuple[float, float]:
    """The logarithm of the height at which this person is of the usual stature, and its spread."""
    nearest = rows[figures.foot_dip[rows] >= np.median(figures.foot_dip[rows])]
    # Stature is not quite proportional to the camera's height, but nearly so about the usual one.
    ratio = np.median(figures.stature(scale.usual_camera_height_m)[nearest]) / scale.usual_camera_height_m
    noise = np.hypot(LEVEL_SPREAD / np.median(figures.foot_dip[nearest]), 0.06 / np.sqrt(len(rows)))
    return np.log(scale.stature_m / max(ratio, 1e-3)), np.hypot(STATURE_SPREAD, noise)


def _bust_vote(figures: Figures, rows: np.ndarray, scale: Scale) -> tuple[float, float]:
    """Of somebody whose feet are below the picture. A head is near the camera's height, so a rough range will do."""
    drop_m = float(np.median(figures.head_dip[rows] * BOX_WIDTH_M / figures.breadth[rows]))
    height_m = max(scale.stature_m + drop_m, 0.1)
    return np.log(height_m), np.hypot(STATURE_SPREAD * scale.stature_m, BOX_WIDTH_SPREAD * drop_m) / height_m


def _count(votes: list[tuple[float, float]], odd_share: float, shared_spread: float) -> np.ndarray:
    centres, spreads = np.reshape(votes, (-1, 2)).T
    miss = (LOG_HEIGHTS_M[:, None] - centres) / spreads
    logs = np.log((1 - odd_share) * np.exp(-(miss**2) / 2) + odd_share / (1 + (miss / 4) ** 2) / 4).sum(1)
    return _blurred(np.exp(logs - logs.max()), shared_spread) + 1e-12


def _blurred(chance: np.ndarray, spread: float) -> np.ndarray:
    return gaussian_filter1d(chance, 1e-3 + spread / np.ptp(LOG_HEIGHTS_M[:2]), mode="nearest", truncate=8)
