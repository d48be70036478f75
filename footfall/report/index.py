"""The site's index: the catalogue, and all else that the pages need before a clip is opened."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np

from footfall.report.episodes import add_up
from footfall.schemas import CELL_M, FRAME_RATE_HZ, Clip
from footfall.schemas.catalogue import measurement_kinds
from footfall.storage.dataset import Dataset
from footfall.storage.summary import summarise

MOST_CLIPS = 200_000  # the browser holds the whole catalogue

_SHOWN = ("clip_id", "source", "source_id", "start_s", "end_s", "reasons", "split", "origin", "city", "licence")
_COUNTED = ("frames", "tracks", "complete")
_FROM_EPISODES = ("walked_m", "pace_m_s", "mean_people")


@dataclass(frozen=True)
class GateReadings:
    """One gate, with all that a page needs to judge the clips under another threshold."""

    round: int
    reason: str
    threshold: str
    limit: float
    meaning: str
    readings: list[float | None]  # for each gated clip: None if not measured, and NaN if the gate is not for it


@dataclass(frozen=True)
class StageCost:
    stage: str
    clips: int  # how many went through it
    seconds: float | None  # for a usual clip; None if no time is on record


@dataclass(frozen=True)
class Link:
    """A source's own file, which a browser may be able to play."""

    url: str
    first_s: float
    size: tuple[int, int]  # upright


@dataclass(frozen=True)
class Ingested:
    """What is known only of clips that came from video."""

    gated: list[Clip]  # those that gates judge
    gates: list[GateReadings]
    stages: list[StageCost]
    titles: dict[str, str | None]  # by source
    links: dict[str, Link]  # by source
    films: dict[str, str | None]  # parts of the site, by clip


def build_index(
    dataset: Dataset, clips: Sequence[Clip], episodes: Mapping[str, tuple[str, np.void]], ingested: Ingested
) -> dict[str, Any]:
    """Users' names are never keys here: in a script, the key `__proto__` is not data."""
    catalogue, written = dataset.catalogue, [episodes.get(clip.clip_id) for clip in clips]
    columns = {name: catalogue[name].to_pylist() for name in (*_SHOWN, *_COUNTED)}
    columns["script"] = [each and each[0] for each in written]
    columns |= {name: [each and round(float(each[1][name]), 3) for each in written] for name in _FROM_EPISODES}
    columns["film"] = [ingested.films.get(clip.clip_id) for clip in clips]
    kept = [each[1] for clip, each in zip(clips, written, strict=True) if each and clip.accepted]
    return {
        "path": dataset.path,
        "state": dataset.manifest.catalogue and dataset.manifest.catalogue.sha256,
        "rate": FRAME_RATE_HZ,
        "cell": CELL_M,
        "stats": {name: value for name, value in summarise(dataset).items() if not isinstance(value, dict)},
        "histograms": add_up(kept),
        "columns": columns,
        "measurements": [(name, catalogue[name].to_pylist()) for name in measurement_kinds(catalogue)],
        "gated": [clip.clip_id for clip in ingested.gated],
        "gates": [vars(gate) for gate in ingested.gates],
        "stages": [vars(stage) for stage in ingested.stages],
        "titles": list(ingested.titles.items()),
        "links": [(source_id, vars(link)) for source_id, link in ingested.links.items()],
    }
