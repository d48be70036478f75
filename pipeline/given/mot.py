"""Boxes in MOTChallenge's format: frame, id, left, top, width, height, and then what differs from file to file."""

from dataclasses import dataclass

import numpy as np

from footfall.errors import SourceError
from footfall.pipeline.given.paths import SPARE_FRAMES
from footfall.pipeline.importers.tables import read_table

COLUMNS = ("frame", "id", "left", "top", "width", "height", "confidence", "class", "visibility")
PEOPLE, RIDER = (1, 2, 7), 2  # MOT16's classes: pedestrian, person on a vehicle, static person
LEAST_VISIBILITY = 0.25
LEAST_CONFIDENCE = 0.5
# Every detector has its own measure of confidence. These are the scores of `Found` that its verdicts come to.
SURE, DOUBTFUL = 0.99, 0.7
MOST_OUTSIDE = 0.02  # of the boxes
LONGEST_STEP_S = 0.11


@dataclass(frozen=True)
class GivenBoxes:
    """N boxes of people, in order of time."""

    time_s: np.ndarray  # (N,)
    box: np.ndarray  # (N, 4) x1, y1, x2, y2 in the upright source's pixels
    score: np.ndarray  # (N,)
    rider: np.ndarray  # (N,)
    person: np.ndarray  # (N,) from 0; -1 in a file of detections
    step_s: float  # between the frames that were looked at
    location: str = ""  # for messages


def read_boxes(location: str, frame_s: np.ndarray, size: tuple[int, int], scale: float) -> GivenBoxes:
    """frame_s: when each of the video's frames was taken. size: its own. scale: its pixels to one of the file's."""
    table = read_table(location)
    if not 6 <= table.width <= 10:
        raise table.error(table.first_line, f"it has {table.width} values, where MOT has 6 to 10")
    rows = table.numbers({name: at for at, name in enumerate(COLUMNS[: table.width])})
    if (wrong := (rows[:, :2] % 1).any(1) | (rows[:, 0] < 0) | (rows[:, 4:6] < 0).any(1)).any():
        raise table.error(list(table.rows)[wrong.argmax()], f"it is not {', '.join(COLUMNS[:6])}")
    rows[:, 0] -= min(rows[:, 0].min(), 1)  # frames count from 1, but some trackers start at 0
    if (last := rows[:, 0].max()) >= len(frame_s) + SPARE_FRAMES:
        raise SourceError(location, f"it has boxes for {last + 1:,.0f} frames, and the video has {len(frame_s):,}")
    rows = rows[rows[:, 0] < len(frame_s)]
    rows = rows[rows[:, 0].argsort(kind="stable")]
    frame, person = rows[:, 0].astype(int), rows[:, 1]
    step_s = _step_s(location, np.unique(frame), frame_s)
    box = scale * np.hstack([rows[:, 2:4] - 1, rows[:, 2:4] - 1 + rows[:, 4:6]])  # pixels count from 1 too
    if (outside := (box[:, :2] >= size).any(1).mean()) > MOST_OUTSIDE:
        advice = "if they are for a larger copy, give boxes_scale"
        raise SourceError(location, f"{outside:.0%} of its boxes lie outside {size[0]} x {size[1]} pixels; {advice}")
    if (box[:, 3] - box[:, 1]).max() <= 1:
        raise SourceError(location, "its boxes are not in pixels")

    tracked = len(np.unique(rows[:, :2], axis=0)) == len(rows) and (person >= 0).all()
    person = np.unique(person, return_inverse=True)[1] if tracked else np.full(len(rows), -1)
    shown, rider, sure = np.ones(len(rows), bool), np.zeros(len(rows), bool), np.ones(len(rows), bool)
    if table.width == len(COLUMNS) and np.isin(rows[:, 6], (0, 1)).all() and (rows[:, 7:] >= (1, 0)).all():  # labels
        shown, rider = np.isin(rows[:, 7], PEOPLE) & (rows[:, 8] >= LEAST_VISIBILITY), rows[:, 7] == RIDER
    elif table.width > 6 and not tracked and np.ptp(rows[:, 6]):
        sure = rows[:, 6] >= LEAST_CONFIDENCE
    columns = frame_s[frame], box, np.where(sure, SURE, DOUBTFUL), rider, person
    time_s, box, score, rider, person = (each[shown] for each in columns)
    return GivenBoxes(time_s, box, score, rider, person, step_s)


def _step_s(location: str, frames: np.ndarray, frame_s: np.ndarray) -> float:
    if len(frames) < 2:
        raise SourceError(location, "it has boxes for fewer than two of the video's frames")
    step_s = float(np.median(np.diff(frame_s[frames])))
    if step_s > LONGEST_STEP_S and np.median(np.diff(frames)) > 1:
        raise SourceError(location, f"its frames are {step_s:.2g} s apart; give every frame, or ten a second")
    return step_s
