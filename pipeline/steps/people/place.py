"""Placing boxes on the ground without depth.

A box gives a bearing, and three guesses at the range that fail in different ways: where its feet meet the ground
(hidden feet, a slope), how tall it looks (children, a cut-off head) and how wide it looks (a turn, a bag). Each
tracklet's own stature and width tie them together, and they are fused by their errors.
"""

from dataclasses import dataclass

import numpy as np

from footfall.pipeline.settings import Scale
from footfall.pipeline.steps.detection import Detections
from footfall.pipeline.steps.ground.figures import EDGE_SPREAD, TOE_M, Figures, measure_figures
from footfall.pipeline.steps.ground.link import Links
from footfall.pipeline.steps.ground.metres import LEVEL_SPREAD, STATURE_SPREAD
from footfall.pipeline.steps.ground.stage import Ground
from footfall.pipeline.steps.results import Result
from footfall.state.poses import turn_about_z

POSSIBLE_STATURE_M = (0.7, 2.3)  # a figure whose feet say otherwise is a poster, a reflection or on another floor
SHORT_SHARE = 0.08  # of tracklets, which are of children or of people who sit
USUAL_WIDTH_M, WIDTH_SPREAD = 0.6, 0.22
SIDEWAYS_SPREAD_M = 0.07
NEAREST_M = 0.7
DOUBTFUL_BOX = 4.0  # how much worse the range is when the box may not reach the feet


@dataclass(frozen=True)
class Sightings(Result):
    """Where each detection puts its person on the ground."""

    xy: np.ndarray  # (N, 2) NaN for a detection that cannot be a person standing there
    covariance: np.ndarray  # (N, 2, 2)


def place_people(people: Detections, links: Links, ground: Ground, scale: Scale) -> Sightings:
    figures = measure_figures(people, ground)
    camera = ground.centre[people.frame]
    height = camera[:, 2]
    level_spread = np.radians(float(ground.measurements.get("level_spread_deg") or np.degrees(LEVEL_SPREAD)))
    # A detection that joined nothing is a tracklet of its own.
    tracklet = np.where(links.tracklet >= 0, links.tracklet, -1 - np.arange(len(links.tracklet)))
    members = [np.flatnonzero(tracklet == each) for each in np.unique(tracklet)]

    stature = np.full(len(tracklet), scale.stature_m)
    for rows in members:
        stature[rows] = _stature(figures, height, rows[figures.whole[rows]], scale.stature_m, level_spread)
    guesses = _by_feet_and_head(figures, height, stature, level_spread)
    width, rough = np.full(len(tracklet), USUAL_WIDTH_M), _fuse(guesses)[0]
    for rows in members:
        if len(whole := rows[figures.whole[rows]]) >= 3:
            width[rows] = np.median(figures.breadth[whole] * rough[whole])
    by_width = figures.breadth / width
    guesses.append(
        (by_width, np.where(figures.cut_side, np.inf, np.where(figures.whole, 2, 1) * WIDTH_SPREAD * by_width))
    )
    range_m, range_spread = _fuse(guesses)

    # Feet below the picture are nearer than the ground at its lower edge.
    limit = np.where(figures.feet_cut, height / np.maximum(figures.foot_dip, 1e-3) + TOE_M, np.inf)
    range_m = np.clip(np.minimum(range_m, limit), NEAREST_M, None)
    hidden_breadth = np.maximum(width / range_m - figures.breadth, 0) * figures.cut_side
    bearing = figures.bearing + hidden_breadth / 2
    sideways_spread = np.hypot(SIDEWAYS_SPREAD_M, range_m * np.hypot(0.002, hidden_breadth / 3))
    axes = turn_about_z(bearing)[:, :2, :2]
    spreads = np.stack([np.minimum(range_spread, range_m), sideways_spread], -1)
    xy = camera[:, :2] + range_m[:, None] * axes[:, :, 0]
    return Sightings(xy, axes * spreads[:, None] ** 2 @ axes.transpose(0, 2, 1))


def _stature(
    figures: Figures, camera_height: np.ndarray, whole: np.ndarray, usual_m: float, level_spread: float
) -> float:
    """One person's stature: what the feet say, drawn towards the usual as far as they are unsure. NaN if impossible."""
    if not len(whole):
        return usual_m
    # The camera's height over the stature is what errors of the horizon move evenly.
    nearest = whole[figures.span[whole] >= np.median(figures.span[whole])]
    span, height = np.median(figures.span[nearest]), np.median(camera_height[nearest])
    dip = figures.foot_dip[nearest]
    seen = np.median(
        dip / figures.span[nearest] / (1 - TOE_M * dip * figures.head_dip[nearest] / height / figures.span[nearest])
    )
    noise = np.hypot(level_spread / span, EDGE_SPREAD / np.sqrt(len(nearest)))
    if not height / POSSIBLE_STATURE_M[1] - 4 * noise < seen < height / POSSIBLE_STATURE_M[0] + 4 * noise:
        return np.nan
    stature = np.linspace(*POSSIBLE_STATURE_M, 161)
    adult = np.exp(-((np.log(stature / usual_m) / STATURE_SPREAD) ** 2) / 2)
    prior = (1 - SHORT_SHARE) * adult / adult.sum() + SHORT_SHARE * (stature < usual_m) / (stature < usual_m).sum()
    return float(np.average(stature, weights=prior * (1 + ((height / stature - seen) / noise) ** 2 / 4) ** -2.5))


def _by_feet_and_head(
    figures: Figures, height: np.ndarray, stature: np.ndarray, level_spread: float
) -> list[tuple[np.ndarray, np.ndarray]]:
    """Guesses at one over the range, each with its spread. An infinite spread says nothing."""
    dip_spread = np.hypot(level_spread, EDGE_SPREAD * figures.span)
    feet = figures.foot_dip / (height + TOE_M * figures.foot_dip)
    feet_spread = np.where(figures.feet_show, dip_spread / height, np.inf)
    span = figures.span / (stature + TOE_M * figures.foot_dip.clip(0))
    span_spread = np.hypot(1.5 * EDGE_SPREAD * span, 0.001) * np.where(figures.feet_show, 1, DOUBTFUL_BOX)
    # A head well above or below the camera gives the range by itself.
    rise = np.where(np.abs(stature - height) > 0.05, stature - height, 0.05)
    head = -figures.head_dip / rise
    head_spread = np.hypot(dip_spread, 0.05 * head) / np.abs(rise)
    return [
        (feet, feet_spread * np.where(figures.cut_side, 2, 1)),
        (
            span,
            np.where(figures.head_shows & ~figures.feet_cut, span_spread * np.where(figures.cut_side, 3, 1), np.inf),
        ),
        (head, np.where(figures.head_shows & ~figures.feet_show, head_spread, np.inf)),
    ]


def _fuse(guesses: list[tuple[np.ndarray, np.ndarray]]) -> tuple[np.ndarray, np.ndarray]:
    """The range and its spread. With nothing to go by, somebody who fills the picture is about a metre away."""
    weights = [1.0] + [spread**-2.0 for _, spread in guesses]
    nearness = sum(
        weight * value for weight, value in zip(weights, [1.0] + [value for value, _ in guesses], strict=True)
    )
    range_m = sum(weights) / np.maximum(nearness, sum(weights) / 500)
    return range_m, range_m**2 / np.sqrt(sum(weights))
