"""Segmenting the walkable ground: by a network that knows it, or by one prompted with where feet really went."""

from dataclasses import dataclass

import numpy as np
from scipy.spatial.distance import cdist

from footfall.perception import GroundScorer, GroundSegmenter
from footfall.pipeline.settings import Segmentation
from footfall.pipeline.steps.detection import BODY, Detections
from footfall.pipeline.steps.ground.figures import measure_figures
from footfall.pipeline.steps.ground.level import UP, headings
from footfall.pipeline.steps.ground.motion import measure_motion
from footfall.pipeline.steps.ground.stage import Ground
from footfall.pipeline.steps.results import Result
from footfall.pipeline.video.frames import Frames

OWN_PROMPTS, OTHERS_PROMPTS = 4, 4
PROMPT_RANGE_M = 14.0
BESIDE_PATH_M = 2.5  # feet farther out may be behind a shop window, or in its reflection
LEAST_SPACING_PX = 12
CLEARANCE_PX = 6
ASIDE_M = np.linspace(-1, 1, 11)
SHOWN_RANGE_M, NEAREST_SHOWN = 14.0, 4  # or so many times the range of the nearest ground, if the camera looks up
TRIED_FRAMES = 3


@dataclass(frozen=True)
class Walkability(Result):
    frame: np.ndarray  # (K,) the frames that were segmented
    score: np.ndarray  # (K, H, W) uint8, 255 where walkable


def score_ground(frames: Frames, scorer: GroundScorer, settings: Segmentation) -> Walkability:
    chosen = frames.every(settings.walkability_rate_hz)
    score = np.stack(scorer.score([frames.rgb[frame] for frame in chosen]))
    return Walkability(chosen, score // 16 * 17)  # sixteen levels, as below


def segment_ground(
    frames: Frames, people: Detections, ground: Ground, segmenter: GroundSegmenter, settings: Segmentation
) -> Walkability:
    width, height = frames.size
    top, (stood, footprints) = _highest_row(ground), _footprints(people, ground)
    prompts: dict[int, np.ndarray] = {}
    for wanted in frames.every(settings.walkability_rate_hz):
        # Only frames that have boxes will do: there it is known where people are. They may hide all that is known.
        for frame in people.looked[np.abs(people.looked - wanted).argsort(stable=True)[:TRIED_FRAMES]].tolist():
            if len(found := _prompts(frames, people, ground, footprints[stood <= frame], frame, top)) >= 2:
                prompts[frame] = found
                break
    chosen = np.array(sorted(prompts), int)
    scores = segmenter.segment(
        [frames.rgb[frame, top:] for frame in chosen], [prompts[frame] - [0, top] for frame in chosen]
    )
    score = np.zeros((len(chosen), height, width), np.uint8)
    for index, each in enumerate(scores):
        score[index, top:] = 17 * np.round(15 * each)  # sixteen levels are plenty, and they pack well
    return Walkability(chosen, score)


def _highest_row(ground: Ground) -> int:
    """Of those that the network is shown. What lies above is too far off to be mapped."""
    frame, height = np.arange(len(ground.time_s)), ground.lens.height
    nearest = ground.on_ground(frame, np.tile([ground.lens.centre[0], height - 1], (len(frame), 1)))
    reach_m = np.fmax(SHOWN_RANGE_M, NEAREST_SHOWN * np.linalg.norm((nearest - ground.centre)[:, :2], axis=1))
    forward = ground.rotation[:, :2, 2] / np.linalg.norm(ground.rotation[:, :2, 2], axis=1, keepdims=True)
    farthest = np.column_stack([reach_m[:, None] * forward, -ground.centre[:, 2]])
    rows = ground.lens.pixels(np.einsum("tji,tj->ti", ground.rotation, farthest))[:, 1]
    top = int(np.clip(np.percentile(np.nan_to_num(rows), 10), 0, 0.65 * height))
    return max(height - 32 * -((top - height) // 32), 0)  # networks see whole cells of 32 pixels


def _prompts(
    frames: Frames, people: Detections, ground: Ground, footprints: np.ndarray, frame: int, top: int
) -> np.ndarray:
    """Pixels far apart, on which the walker will stand or others have stood, and which nobody now hides."""
    clear, in_gap = people.clear(frame, frames.size, CLEARANCE_PX), people.beside(BODY, frame, frames.size)
    no_thing = people.beside_things(frame, frames.size)
    clear, in_gap = clear & no_thing, in_gap & no_thing
    path = ground.centre[frame::2] * [1, 1, 0]
    beside = (path[:, None] + np.cross(UP, headings(ground)[frame::2])[:, None] * ASIDE_M[:, None]).reshape(-1, 3)
    chosen = np.empty((0, 2))
    for places, count, trodden in ((path, OWN_PROMPTS, True), (footprints, OTHERS_PROMPTS, True), (beside, 0, False)):
        if (wanted := count or OWN_PROMPTS - len(chosen)) <= 0:
            continue
        near = np.linalg.norm(places[:, :2] - ground.centre[frame, :2], axis=1) < PROMPT_RANGE_M
        pixels = ground.pixels(frame, places[near])
        pixels = pixels[ground.lens.shows(pixels, CLEARANCE_PX) & (pixels[:, 1] > top + CLEARANCE_PX)]
        at = tuple(pixels.round().astype(int).T[::-1])
        motion = measure_motion(frames, ground, frame, pixels)
        pixels = pixels[in_gap[at] & motion.proven | clear[at] & (trodden and motion.fits(clear[at]))]
        for _ in range(wanted if len(pixels) else 0):
            room = cdist(pixels, chosen).min(1) if len(chosen) else pixels[:, 1]
            if room.max() > LEAST_SPACING_PX:
                chosen = np.vstack([chosen, pixels[room.argmax()]])
    return chosen


def _footprints(people: Detections, ground: Ground) -> tuple[np.ndarray, np.ndarray]:
    """The frames and (N, 3) places of feet that surely stand on the ground: their owners are of an adult's height."""
    figures = measure_figures(people, ground)
    stature = figures.stature(ground.centre[people.frame, 2])
    sure = figures.whole & (people.score > 0.95) & (figures.foot_dip > 0.08) & (stature > 1.5) & (stature < 1.95)
    x1, _, x2, y2 = people.box[sure].T
    places = ground.on_ground(people.frame[sure], np.column_stack([(x1 + x2) / 2, y2]))
    beside = cdist(places[:, :2], ground.centre[:, :2]).min(1) < BESIDE_PATH_M
    return people.frame[sure][beside], places[beside]
