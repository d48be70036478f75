"""The ground that other people are seen to walk over. In a crowd, they hide it from the camera as they do."""

import numpy as np
from scipy.spatial import KDTree

from footfall.pipeline.steps.detection import SURE, Detections
from footfall.pipeline.steps.ground.figures import measure_figures
from footfall.pipeline.steps.ground.link import Links
from footfall.pipeline.steps.ground.stage import Ground
from footfall.pipeline.steps.people.place import Sightings
from footfall.pipeline.steps.walkability import BESIDE_PATH_M
from footfall.schemas import CELL_M
from footfall.state.track_filter import smooth_track

HALF_WIDTH_M = 0.3
LEAST_WALKED_M, LEAST_SIGHTINGS = 1.5, 5  # a dummy or a poster stays where it is
LONGEST_STRIDE_M = 1.0  # from one sighting to the next


def find_trails(
    people: Detections, links: Links, sightings: Sightings, ground: Ground, range_m: float
) -> tuple[np.ndarray, np.ndarray]:
    """(N,) frames and the (N, 2) cells that somebody crosses in them."""
    near = np.linalg.norm(sightings.xy - ground.centre[people.frame, :2], axis=1) < range_m
    figures = measure_figures(people, ground)
    near &= figures.feet_show | figures.feet_cut  # the box of somebody who is half hidden says little of their range
    usable = near & (links.tracklet >= 0) & (people.score > SURE) & (people.rider == 0)
    frames, places = [np.empty(0, int)], [np.empty((0, 2))]
    for tracklet in np.unique(links.tracklet[usable]):
        if len(rows := np.flatnonzero(usable & (links.tracklet == tracklet))) < LEAST_SIGHTINGS:
            continue
        xy = smooth_track(ground.time_s[people.frame[rows]], sightings.xy[rows], sightings.covariance[rows])[0][:, :2]
        if np.linalg.norm(xy[-1] - xy[0]) > LEAST_WALKED_M:
            steps = np.flatnonzero(np.linalg.norm(np.diff(xy, axis=0), axis=1) < LONGEST_STRIDE_M)
            between = np.linspace(xy[steps], xy[steps + 1], 8, axis=1)
            frames.append(np.repeat(people.frame[rows[steps + 1]], between.shape[1]))
            places.append(between.reshape(-1, 2))
    frame, place = np.concatenate(frames), np.concatenate(places)
    beside = KDTree(ground.centre[:, :2]).query(place)[0] < BESIDE_PATH_M
    reach = round(HALF_WIDTH_M / CELL_M)
    square = np.argwhere(np.ones((2 * reach + 1,) * 2)) - reach
    disc = square[np.linalg.norm(square, axis=1) <= reach]
    return np.repeat(frame[beside], len(disc)), (np.floor(place[beside, None] / CELL_M) + disc).reshape(-1, 2)
