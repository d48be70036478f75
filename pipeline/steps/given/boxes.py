"""People from the user's boxes, in place of the detector, and from their ids, in place of the tracker."""

from dataclasses import dataclass

import numpy as np

from footfall.errors import SourceError
from footfall.pipeline.given.mot import GivenBoxes
from footfall.pipeline.settings import Detection
from footfall.pipeline.steps.camera.cameras import Geometry
from footfall.pipeline.steps.detection import (
    BOX_RATE_HZ,
    GLIMPSE_RATE_HZ,
    SMALLEST_GLIMPSED,
    SURE,
    Detections,
    Glimpse,
    colour_of,
)
from footfall.pipeline.steps.ground.link import Links, link_people
from footfall.pipeline.video.frames import Frames

SMALLEST_PX = 2
LONGEST_UNLABELLED_S = 1.0


@dataclass(frozen=True)
class _Placed:
    """The given boxes that show in some frames."""

    row: np.ndarray  # (N,) among those given
    frame: np.ndarray  # (N,)
    box: np.ndarray  # (N, 4) in the frames' pixels


def glimpse_boxes(frames: Frames, given: GivenBoxes) -> Glimpse:
    looked = frames.every(GLIMPSE_RATE_HZ)
    placed = _place(frames, given, looked)
    score = given.score[placed.row]
    tall = placed.box[:, 3] - placed.box[:, 1] > SMALLEST_GLIMPSED * np.hypot(*frames.size)
    measurements = {"people_glimpsed": (tall & (score > SURE)).sum()}
    return Glimpse(looked, placed.frame, placed.box, score, given.rider[placed.row], measurements=measurements)


def take_boxes(frames: Frames, given: GivenBoxes, settings: Detection) -> Detections:
    _check_covered(frames.time_s, given)
    looked = frames.every(max(settings.detection_rate_hz, BOX_RATE_HZ))
    placed = _place(frames, given, looked)
    colour = [colour_of(frames.rgb[frame], box) for frame, box in zip(placed.frame, placed.box, strict=True)]
    rows = placed.frame, placed.box, given.score[placed.row], given.rider[placed.row]
    return Detections(looked, *rows, colour=np.array(colour, np.float16), window=frames.window)


def take_links(frames: Frames, given: GivenBoxes, people: Detections, geometry: Geometry) -> Links:
    person = given.person[_place(frames, given, people.looked).row]
    return Links(person) if (person >= 0).all() else link_people(people, geometry)


def _check_covered(time_s: np.ndarray, given: GivenBoxes) -> None:
    """A street empties one person at a time. Where several come or go at once, it is the file that starts or ends."""
    for at in (0, -1) if len(given.time_s) else ():
        beyond_s = time_s[-1] - given.time_s[-1] if at else given.time_s[0] - time_s[0]
        if beyond_s > LONGEST_UNLABELLED_S and (given.time_s == given.time_s[at]).sum() > 1:
            cause = f"has boxes only from {given.time_s[0]:.1f} to {given.time_s[-1]:.1f} s"
            raise SourceError(given.location, f"{given.location} {cause}")


def _place(frames: Frames, given: GivenBoxes, looked: np.ndarray) -> _Placed:
    shown_s, rows = np.unique(given.time_s), []
    for time_s in frames.time_s[looked]:
        near_s = shown_s[abs(shown_s - time_s) < 0.51 * given.step_s]
        rows.append(np.flatnonzero(given.time_s == (near_s[abs(near_s - time_s).argmin()] if len(near_s) else np.nan)))
    row, frame = np.concatenate(rows), np.repeat(looked, list(map(len, rows)))
    box = given.box[row]
    for axis, length in enumerate(frames.size):  # the window's inverse, which also cuts boxes off at the border
        edges = np.arange(length + 1.0)
        in_source = frames.window.source_boxes(np.tile(edges[:, None], 4))[:, axis]
        box[:, axis::2] = np.interp(box[:, axis::2], in_source, edges)
    shows = (box[:, 2:] - box[:, :2] > SMALLEST_PX).all(1)
    return _Placed(row[shows], frame[shows], box[shows])
