"""The things of a person's size in a sweep."""

from typing import NamedTuple

import numpy as np

from footfall.robot.sensing.nearness import distances, pairs_within
from footfall.robot.sensing.sweep import BAND_M, Sweep
from footfall.robot.sensing.window import DOUBTFUL
from footfall.schemas.ground_map import Grid
from footfall.state.compiled import compiled, rule

PERSON_RADIUS_M = 0.25
EPS_M, LEAST_POINTS = 0.25, 3
WIDEST_M, LEG_M, STRIDE_M = 0.75, 0.3, 0.8
CLAIM_M = 0.4  # from where somebody is expected
NOISE = -1
OUTLINE = 5


class Clusters(NamedTuple):
    of_beam: np.ndarray  # (N,) each beam's cluster, or NOISE
    centre: np.ndarray  # (C, 2) where a person's middle would be
    outline: np.ndarray  # (C, OUTLINE, 2) some of its returns, spread evenly
    whole: np.ndarray  # (C,) whether nothing hides a part of it


def find_clusters(sweep: Sweep, expected: np.ndarray, known: Grid) -> Clusters:
    """expected: (P, 2) tracked people. Each takes their share of a cluster that is too wide for one person, but nothing
    that the `known` map has as solid, or a track would live on in the wall that it brushed."""
    beams = np.flatnonzero(sweep.hit)
    points = sweep.ends[beams]
    within = points + (points - sweep.origin) * (BAND_M / 2 / sweep.ranges[beams, None])
    solid = known.walkability(within) < DOUBTFUL
    labels = dbscan(points, EPS_M, LEAST_POINTS)
    wide = np.flatnonzero(_widths(points, labels)[labels] > WIDEST_M)
    labels[wide] = NOISE
    if len(expected):
        away_m = distances(points[wide], expected)
        near = away_m.min(1) < CLAIM_M
        wide, person = wide[near], away_m[near].argmin(1)
        labels[wide] = np.where(solid[wide], NOISE, len(points) + person)
    beams, points, labels, solid = (each[labels != NOISE] for each in (beams, points, labels, solid))
    labels = _with_legs_paired(points, np.unique(labels, return_inverse=True)[1], solid)
    _, labels, sizes = np.unique(labels, return_inverse=True, return_counts=True)
    of_beam = np.full(len(sweep.hit), NOISE)
    of_beam[beams] = labels

    # The returns lie on the near side of a body: on a disc, pi / 4 of its radius before the middle on average.
    offset = _means(points, labels) - sweep.origin
    centre = sweep.origin + offset * (1 + np.pi / 4 * PERSON_RADIUS_M / np.hypot(*offset.T))[:, None]
    ranks = (sizes.cumsum() - sizes)[:, None] + np.outer(sizes, np.arange(OUTLINE) + 0.5) // OUTLINE
    outline = points[labels.argsort(kind="stable")[ranks.astype(int)]]
    hidden = np.zeros(len(beams), bool)
    for beside in (beams - 1, (beams + 1) % len(of_beam)):
        hidden |= (of_beam[beside] != labels) & sweep.hit[beside] & (sweep.ranges[beside] < sweep.ranges[beams])
    return Clusters(of_beam, centre, outline, np.bincount(labels, hidden) == 0)


def dbscan(points: np.ndarray, eps: float, least: int) -> np.ndarray:
    """A label for each of (N, 2) points: the index of one point of its cluster, or NOISE."""
    pairs = pairs_within(points, eps)
    core = np.bincount(pairs.ravel(), minlength=len(points)) + 1 >= least
    labels = np.where(core, np.arange(len(points)), NOISE)
    compiled(_join)(pairs, core, labels)
    return labels


@rule
def _join(pairs: np.ndarray, core: np.ndarray, labels: np.ndarray) -> None:
    """Union and find over the core points. Then each other point takes the label of a core point beside it."""
    for pair in range(len(pairs)):
        if core[pairs[pair, 0]] and core[pairs[pair, 1]]:
            one, other = _root(labels, pairs[pair, 0]), _root(labels, pairs[pair, 1])
            labels[max(one, other)] = min(one, other)
    for point in range(len(labels)):
        if core[point]:
            labels[point] = _root(labels, point)
    for pair in range(len(pairs)):
        for side in range(2):
            if core[pairs[pair, side]] and not core[pairs[pair, 1 - side]]:
                labels[pairs[pair, 1 - side]] = labels[pairs[pair, side]]


@rule
def _root(labels: np.ndarray, point: int) -> int:
    while labels[point] != point:
        labels[point] = labels[labels[point]]
        point = labels[point]
    return point


def _with_legs_paired(points: np.ndarray, labels: np.ndarray, solid: np.ndarray) -> np.ndarray:
    """Two thin clusters that are each other's nearest, within a stride, become one. No label may be unused."""
    means = _means(points, labels)
    thin = (_widths(points, labels)[: len(means)] < LEG_M) & (_means(solid[:, None], labels)[:, 0] < 0.5)
    if len(legs := np.flatnonzero(thin)) < 2:
        return labels
    apart_m = distances(means[legs], means[legs]) + np.diag(np.full(len(legs), np.inf))
    nearest, renamed = apart_m.argmin(1), np.arange(len(means))
    paired = (nearest[nearest] == np.arange(len(legs))) & (apart_m.min(1) < STRIDE_M)
    renamed[legs[paired]] = np.minimum(legs, legs[nearest])[paired]
    return renamed[labels]


def _means(values: np.ndarray, labels: np.ndarray) -> np.ndarray:
    return np.stack([np.bincount(labels, column) for column in values.T], 1) / np.bincount(labels)[:, None]


def _widths(points: np.ndarray, labels: np.ndarray) -> np.ndarray:
    """The longer side of each label's box, indexed by label. That of NOISE comes last."""
    widths = np.zeros(len(points) + 1)
    for axis in points.T:
        low, high = np.full(len(widths), np.inf), np.full(len(widths), -np.inf)
        np.minimum.at(low, labels, axis)
        np.maximum.at(high, labels, axis)
        widths = np.maximum(widths, high - low)
    return widths
