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
HEADROOM = 0.08  # of the picture's height above the horizon is shown to the network; the rest holds no ground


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
    # Only frames that were searched for people will do: there it is known exactly where they are.
    wanted = frames.every(settings.walkability_rate_hz)
    candidates = np.unique(people.looked[np.abs(people.looked - wanted[:, None]).argmin(1)])
    stood, footprints = _footprints(people, ground)
    prompts = {frame: _prompts(frames, people, ground, footprints[stood <= frame], frame) for frame in candidates}
    chosen = np.array([frame for frame in candidates if len(prompts[frame]) >= 2], int)

    forward = ground.rotation[:, :, 2] * [1, 1, 0]
    horizon = ground.lens.pixels(np.einsum("tji,tj->ti", ground.rotation, forward))[:, 1]
    top = int(np.clip(np.percentile(np.nan_to_num(horizon), 10) - HEADROOM * height, 0, 0.65 * height))
    top = max(height - 32 * -((top - height) // 32), 0)  # networks see whole cells of 32 pixels
    scores = segmenter.segment(
        [frames.rgb[frame, top:] for frame in chosen], [prompts[frame] - [0, top] for frame in chosen]
    )
    score = np.zeros((len(chosen), height, width), np.uint8)
    for index, each in enumerate(scores):
        score[index, top:] = 17 * np.round(15 * each)  # sixteen levels are plenty, and they pack well
    return Walkability(chosen, score)


def _prompts(frames: Frames, people: Detections, ground: Ground, footprints: np.ndarray, frame: int) -> np.ndarray:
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
        pixels = pixels[ground.lens.shows(pixels, CLEARANCE_PX)]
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
