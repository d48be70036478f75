"""Telling the street's corners from those on people, whose boxes hold much of the street and miss some of them."""

import numpy as np

from footfall.pipeline.steps.camera.features import Features, follow_corners
from footfall.pipeline.steps.detection import BODY, TRUNK, Detections
from footfall.pipeline.video.frames import Frames

CORNERS = 600
OFTEN = 3  # sightings: a hand sticks out of its box for a moment, and a box is misplaced for one
ENOUGH = 60  # corners in a frame


def background_corners(frames: Frames, people: Detections) -> Features:
    """Those that are sometimes outside all boxes, and that no trunk passes without hiding them."""
    every = range(len(frames))
    features = follow_corners(frames.grey, [people.beside(BODY, frame, frames.size) for frame in every], CORNERS)
    outside = features.times_on([people.clear(frame, frames.size) for frame in every])
    on_trunk = features.times_on([~people.beside(TRUNK, frame, frames.size) for frame in every])
    return features[(outside >= OFTEN) & (on_trunk < OFTEN)]


def mostly_overhead(features: Features, people: Detections) -> Features:
    """Those above the crowd's heads, and others only where those are few: the detector may have missed somebody."""
    if not len(people.box) or not len(features.corner):
        return features
    first, lengths = features.starts[:-1], np.diff(features.starts)
    high = np.repeat(features.pixel[first, 1] < np.median(people.box[:, 1]), lengths)
    above, below = (np.bincount(features.frame, rows) for rows in (high, ~high))
    share = (ENOUGH - above) / np.maximum(below, 1)
    lot = np.random.default_rng(0).random(len(first))
    return features[high | np.repeat(lot < share[features.frame[first]], lengths)]
