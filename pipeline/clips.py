"""Cutting a video into clips, none of which spans an edit. Times here are ticks of 1 / FRAME_RATE_HZ."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from itertools import batched, pairwise
from typing import Any

import numpy as np
from scipy.ndimage import binary_erosion, find_objects, label

from footfall.pipeline.gates.verdicts import NEEDS_INGEST, TOO_SHORT
from footfall.pipeline.settings import Cutting
from footfall.pipeline.sources.videos import Video
from footfall.schemas import FRAME_RATE_HZ, Clip
from footfall.schemas.clip import EXCLUDED, Measurement, with_exclusion

SECTION_TICKS = 120 * FRAME_RATE_HZ  # a long video is searched for edits in sections, on all workers at once
SHORTEST_LISTED_TICKS = FRAME_RATE_HZ
SHORTEST_REST_TICKS = 3 * FRAME_RATE_HZ  # the stages, which a looser threshold would send it through, need so many
CLEARANCE_TICKS = 3
SHOT_START = "shot_start_s"  # the column by which the clips of one shot know each other


@dataclass(frozen=True)
class Edits:
    """For each tick of a section."""

    cut: np.ndarray  # it does not follow from the tick before
    blended: np.ndarray  # it is part of a fade or a dissolve


def sections(video: Video) -> list[range]:
    return [run[start : start + SECTION_TICKS] for run in video.wanted for start in range(0, len(run), SECTION_TICKS)]


def find_shots(video: Video, edits: Mapping[range, Edits]) -> list[range]:
    """From the edits in each of the video's sections."""
    cut, usable = np.zeros(video.ticks, bool), np.zeros(video.ticks, bool)
    for section, found in edits.items():
        cut[section], usable[section] = found.cut, ~found.blended
    cut[[run.start for run in video.wanted]] = True
    borders = [*np.flatnonzero(cut | np.diff(usable, prepend=False)).tolist(), video.ticks]
    return [range(start, stop) for start, stop in pairwise(borders) if usable[start]]


def spans_of(shot: range, cutting: Cutting) -> list[range]:
    """Clips that leave nothing of a shot out, or none if it is too short."""
    length = round(cutting.clip_seconds * FRAME_RATE_HZ)
    least_rest = round(length * cutting.shortest_share)
    if len(shot) < min(least_rest, round(cutting.shortest_seconds * FRAME_RATE_HZ)):
        return []
    return [shot[a:b] for a, b in pairwise([0, *range(length, len(shot) - least_rest + 1, length), len(shot)])]


def cut_clips(video: Video, shots: Sequence[range], cutting: Cutting, recipe: str) -> list[Clip]:
    """The catalogue's rows for a video. A shot that is too short for a clip is listed, so that nothing vanishes."""
    spans = [(shot, span) for shot in shots for span in spans_of(shot, cutting)]
    scraps = [shot for shot in shots if len(shot) >= SHORTEST_LISTED_TICKS and not spans_of(shot, cutting)]
    if not spans and not scraps:
        scraps = [max(shots, key=len, default=video.wanted[0])]
    rows = [_row(video, span, NEEDS_INGEST, recipe, shot.start / FRAME_RATE_HZ) for shot, span in spans]
    return rows + [_row(video, shot, TOO_SHORT, recipe, shot.start / FRAME_RATE_HZ) for shot in scraps]


def sound_spans(ticks: range, sound: np.ndarray, cutting: Cutting) -> list[range]:
    """The stretches of a clip that are long enough to be clips, and keep clear of the ticks that are not sound."""
    clear = binary_erosion(sound, iterations=CLEARANCE_TICKS, border_value=1)
    runs = [ticks[run] for (run,) in find_objects(label(clear)[0])]
    return [run for run in runs if spans_of(run, cutting)]


def split_clip(video: Video, clip: Clip, spans: Sequence[range]) -> list[Clip]:
    """New clips for these parts of a rejected one. What lies between them keeps its verdict and measurements."""
    ticks = ticks_of(clip)
    borders = [ticks.start, *(end for span in spans for end in (span.start, span.stop)), ticks.stop]
    rests = [range(a, b) for a, b in batched(borders, 2, strict=True) if b - a >= SHORTEST_REST_TICKS]
    parts = [_row(video, span, NEEDS_INGEST, clip.recipe, clip.measurements.get(SHOT_START)) for span in spans]
    parts += [replace(clip, **_place(video, rest)) for rest in rests]
    return [with_exclusion(part, EXCLUDED in clip.reasons) for part in parts]


def _row(video: Video, span: range, reason: str, recipe: str, shot_start_s: Measurement) -> Clip:
    measurements = {"last_stage": "clips", SHOT_START: shot_start_s}
    made: dict[str, Any] = {"origin": "video", "recipe": recipe, "measurements": measurements}
    return labelled(Clip(**_place(video, span), **made, accepted=False, reasons=(reason,)), video)


def _place(video: Video, span: range) -> dict[str, Any]:
    return {
        "clip_id": f"{video.source_id}-{span.start * 1000 // FRAME_RATE_HZ:08d}",
        "source_id": video.source_id,
        "start_s": span.start / FRAME_RATE_HZ,
        "end_s": span.stop / FRAME_RATE_HZ,
    }


def labelled(clip: Clip, video: Video) -> Clip:
    """With its video's name, city and licence, and the split that was given or that follows from them."""
    facts = video.facts_at(clip.start_s)
    return replace(clip, source=video.name, city=facts.city, licence=facts.licence, split=facts.split or "")


def ticks_of(clip: Clip) -> range:
    return range(round(clip.start_s * FRAME_RATE_HZ), round(clip.end_s * FRAME_RATE_HZ))
