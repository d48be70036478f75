"""Linking detections from frame to frame with BoT-SORT."""

import logging
from dataclasses import dataclass

import numpy as np

from footfall.pipeline.steps.camera.cameras import Geometry
from footfall.pipeline.steps.detection import Detections
from footfall.pipeline.steps.results import Result
from footfall.schemas import FRAME_RATE_HZ

PATIENCE_S = 0.6  # longer gaps are bridged on the ground, where people move more predictably than in the picture


@dataclass(frozen=True)
class Links(Result):
    """Detections of the same person, as far as the image can tell."""

    tracklet: np.ndarray  # (N,) for each detection; -1 for one that joined nothing


def link_people(people: Detections, geometry: Geometry) -> Links:
    from boxmot import BotSort  # it imports torch, which a clip that is rejected early never needs

    logging.getLogger("boxmot").setLevel(logging.WARNING)
    step = int(np.diff(people.looked).max(initial=1))
    tracker = BotSort(
        use_embeddings=False,
        use_cmc=False,  # the camera's turns are already known, and are taken out below
        track_high_thresh=0.8,
        track_low_thresh=0.4,
        new_track_thresh=0.85,
        match_thresh=0.75,
        frame_rate=30,  # at which `track_buffer` counts updates
        track_buffer=max(1, round(PATIENCE_S * FRAME_RATE_HZ / step)),
    )
    tracklet, shift, previous = np.full(len(people.frame), -1), np.zeros(2), 0
    for frame in people.looked:
        axis = geometry.rotation[previous, :, 2] @ geometry.rotation[frame]
        shift += np.nan_to_num(geometry.lens.centre - geometry.lens.pixels(axis))
        rows, previous = np.flatnonzero(people.frame == frame), frame
        boxes = np.column_stack([people.box[rows] + np.tile(shift, 2), people.score[rows], np.zeros(len(rows))])
        *_, identity, _, _, index = tracker.update(boxes.astype(np.float32)).T
        tracklet[rows[index.astype(int)]] = identity
    return Links(tracklet)
