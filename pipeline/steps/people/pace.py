"""Whether a video plays at the speed at which it was lived: people walk at much the same pace and cadence everywhere.

The walker's own speed is no evidence, since a robot or somebody frail may be slow among people who are not.
"""

from dataclasses import dataclass

import cv2
import numpy as np
from scipy.ndimage import gaussian_filter1d
from scipy.stats import theilslopes

from footfall.pipeline.steps.detection import Detections
from footfall.pipeline.steps.ground.figures import measure_figures
from footfall.pipeline.steps.ground.footsteps import USUAL_CADENCE_HZ
from footfall.pipeline.steps.ground.link import Links
from footfall.pipeline.steps.ground.stage import Ground
from footfall.pipeline.steps.people.place import Sightings
from footfall.pipeline.steps.results import Result
from footfall.pipeline.video.frames import Frames

USUAL_PACE_M_S, PACE_SPREAD = 1.2, 0.13  # of a crowd; spreads are shares
CADENCE_SPREAD = 0.1
RATES_HZ = np.geomspace(0.15, 4.8, 120)
FARTHEST_M, LEAST_WATCHED_S = 15.0, 1.5
LEAST_WALKED = 0.15  # of the range: somebody who stands seems to move less than this
LEAST_WALKERS = 3
LEAST_STEPS = 4
STEP_M = (0.4, 1.3)  # whatever the speed of the video. Frames that repeat have a rate too
CLEAR_LEGS, CLEAR_BOB = 2.7, 5.0  # how far a rate must stand out from the others
LEAST_BOB_M = 0.004  # wheels shake a camera less


@dataclass(frozen=True)
class Pace(Result):
    """It has only measurements."""


def measure_pace(frames: Frames, people: Detections, links: Links, sightings: Sightings, ground: Ground) -> Pace:
    range_m = np.linalg.norm(sightings.xy - ground.centre[people.frame, :2], axis=1)
    usable = measure_figures(people, ground).whole & (range_m < FARTHEST_M) & (people.rider == 0)
    speeds, watched_s, cadences = [], [], []
    for each in np.unique(links.tracklet[usable & (links.tracklet >= 0)]):
        rows = np.flatnonzero(usable & (links.tracklet == each))
        time_s = ground.time_s[people.frame[rows]]
        if len(rows) < 5 or np.ptp(time_s) < LEAST_WATCHED_S:
            continue
        speed = np.hypot(*(theilslopes(axis, time_s).slope for axis in sightings.xy[rows].T))
        if speed * np.ptp(time_s) > LEAST_WALKED * np.median(range_m[rows]):
            speeds.append(speed)
            watched_s.append(np.ptp(time_s))
            cadences += _cadence_of_legs(frames, people.frame[rows], people.box[rows], speed)

    pace = _median(speeds, np.sqrt(watched_s)) if len(speeds) >= LEAST_WALKERS else None
    cadence = _median(found, np.ones(len(found))) if (found := cadences + _cadence_of_camera(ground)) else None
    speed = playback_speed(pace, cadence, steppers=len(found))
    return Pace(measurements={"people_pace_m_s": pace, "cadence_hz": cadence, "playback_speed": speed})


def playback_speed(pace_m_s: float | None, cadence_hz: float | None, steppers: int = 1) -> float:
    """Seconds lived in a second of video. Either sign of ordinary time speaks against the other's slow motion.

    steppers: how many gave the cadence. That of several is enough by itself, since a slow crowd may be sped up too.
    """
    signs = [(pace_m_s, USUAL_PACE_M_S, PACE_SPREAD), (cadence_hz, USUAL_CADENCE_HZ, CADENCE_SPREAD)]
    if not (found := [(np.log(value / usual), spread**-2) for value, usual, spread in signs if value]):
        return 1.0
    logs, weights = np.transpose(found)
    by_cadence = [logs[-1]] * (steppers > 1)
    return float(np.exp(max(np.average(logs, weights=weights), min(logs.max(), 0), *by_cadence)))


def _median(values: list[float], weights: np.ndarray) -> float:
    return float(np.quantile(values, 0.5, weights=weights, method="inverted_cdf"))


def _cadence_of_camera(ground: Ground) -> list[float]:
    """A camera that is carried rises and falls with each step."""
    rise = np.diff(ground.centre[:, 2])
    swing = np.sqrt(_power(rise[:, None], ground.time_s[1:], RATES_HZ) * rise.var() / len(rise))
    best = swing.argmax()
    bob_m = swing[best] / np.sin(np.pi * RATES_HZ[best] * np.diff(ground.time_s).mean())
    clear = swing[best] > CLEAR_BOB * np.median(swing) and bob_m > LEAST_BOB_M
    return (
        [RATES_HZ[best]]
        if clear and _possible(ground.travelled[-1] / np.ptp(ground.time_s), ground.time_s)[best]
        else []
    )


def _cadence_of_legs(frames: Frames, seen: np.ndarray, boxes: np.ndarray, speed_m_s: float) -> list[float]:
    """Legs look the same again after two steps, and like their mirror image after one."""
    span = np.arange(seen[0], seen[-1] + 1)
    boxes = np.column_stack([np.interp(span, seen, edge) for edge in boxes.T])
    legs = np.diff([_legs(frames.grey[frame], box) for frame, box in zip(span, boxes, strict=True)], axis=0)
    time_s, mirrored = frames.time_s[span[1:]], legs[..., ::-1]
    logs = np.log(_power(legs + mirrored, time_s, RATES_HZ) * _power(legs - mirrored, time_s, RATES_HZ / 2) + 1e-9) / 2
    standing_out = (logs - gaussian_filter1d(logs, 12, mode="nearest")) * _possible(speed_m_s, time_s)
    return [RATES_HZ[standing_out.argmax()]] if standing_out.max() > np.log(CLEAR_LEGS) else []


def _possible(speed_m_s: float, time_s: np.ndarray) -> np.ndarray:
    """Which rates can be those of steps."""
    step_m = speed_m_s / RATES_HZ
    return (STEP_M[0] < step_m) & (step_m < STEP_M[1]) & (RATES_HZ * np.ptp(time_s) > LEAST_STEPS)


def _legs(grey: np.ndarray, box: np.ndarray) -> np.ndarray:
    x1, y1, x2, y2 = box.tolist()
    height = y2 - y1
    cut = cv2.getRectSubPix(grey, (int(0.4 * height) + 1, int(0.45 * height) + 1), ((x1 + x2) / 2, y2 - 0.2 * height))
    small = cv2.resize(cut.astype(np.float32), (8, 8), interpolation=cv2.INTER_AREA)
    return (small - small.mean()) / (small.std() + 3)


def _power(signals: np.ndarray, time_s: np.ndarray, rates_hz: np.ndarray) -> np.ndarray:
    """Of (T, ...) signals together at each rate, where noise has 1."""
    signals = (signals - signals.mean(0)).reshape(len(signals), -1)
    waves = np.exp(2j * np.pi * rates_hz[:, None] * time_s)
    return (abs(waves @ signals) ** 2).sum(1) / ((signals**2).sum() + 1e-12)
