"""The site's index, which every page loads. It names the scripts that hold the catalogue, and so stays small."""

import json
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np
import pyarrow as pa

from footfall.report.columns import TILE_ROWS, write_column
from footfall.report.episodes import add_up
from footfall.report.history import note_build
from footfall.report.site import Site
from footfall.schemas import CELL_M, FRAME_RATE_HZ, Clip
from footfall.schemas.catalogue import measurement_kinds
from footfall.schemas.clip import EXCLUDED
from footfall.schemas.names import clip_names
from footfall.storage.dataset import Dataset
from footfall.storage.summary import summarise

MOST_CLIPS = 200_000  # the browser holds each column that is searched, sorted or judged

_SHOWN = ("clip_id", "source", "start_s", "end_s", "split", "origin", "city", "licence", "frames", "tracks", "complete")
_FROM_EPISODES = ("walked_m", "pace_m_s", "mean_people")


@dataclass(frozen=True)
class GateRule:
    """One gate, with all that a page needs to judge the clips under another threshold, from `least` to `most`."""

    round: int
    reason: str
    threshold: str
    limit: float
    least: float
    most: float
    meaning: str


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
    """What is known only of clips that came from video.

    gating: None for a clip that gates do not judge. Otherwise a sign for each gate: + if it reads its measurement,
        ? if that is not yet measured, and - if the gate is not for such a clip.
    """

    gates: list[GateRule]
    gating: list[str | None]
    stages: list[StageCost]
    titles: dict[str, str | None]  # by source
    links: dict[str, Link]  # by source
    films: dict[str, str | None]  # parts of the site, by clip


def build_index(
    site: Site, dataset: Dataset, clips: Sequence[Clip], episodes: Mapping[str, tuple[str, np.void]], ingested: Ingested
) -> dict[str, Any]:
    """Users' names are never keys here: in a script, the key `__proto__` is not data."""
    catalogue, written = dataset.catalogue, [episodes.get(clip.clip_id) for clip in clips]
    names, links = clip_names(catalogue), {key: json.dumps(vars(link)) for key, link in ingested.links.items()}
    texts: dict[str, Iterable[str | None]] = {
        "name": names,
        "title": (ingested.titles.get(clip.source_id) for clip in clips),
        "reasons": (json.dumps(clip.reasons) for clip in clips),
        "gating": ingested.gating,
        "script": (each and each[0] for each in written),
        "film": (ingested.films.get(clip.clip_id) for clip in clips),
        "link": (links.get(clip.source_id) for clip in clips),
    }
    own = {name: catalogue[name] for name in _SHOWN} | {name: pa.array(texts[name], pa.string()) for name in texts}
    for name in _FROM_EPISODES:
        own[name] = pa.array([each and round(float(each[1][name]), 3) for each in written], pa.float64())

    settings = {f"limit:{gate.threshold}": gate.limit for gate in ingested.gates}
    settings |= {f"clip:{clip.clip_id}": 1 for clip in clips if EXCLUDED in clip.reasons}
    history = note_build(site.history, dataset.path, settings)
    kept = [each[1] for clip, each in zip(clips, written, strict=True) if each and clip.accepted]
    return {
        "path": dataset.path,
        "isRelease": dataset.manifest.release is not None,
        "isMixed": len({clip.recipe for clip in clips if clip.origin == "video"}) > 1,
        "built": history.built,
        "changes": site.script({"times": list(history.changed.items())}),
        "rate": FRAME_RATE_HZ,
        "cell": CELL_M,
        "stats": {name: value for name, value in summarise(dataset).items() if not isinstance(value, dict)},
        "histograms": add_up(kept),
        "tileRows": TILE_ROWS,
        "longestName": max(map(len, names), default=0),
        "columns": [write_column(site, name, column) for name, column in own.items()],
        "measurements": [write_column(site, name, catalogue[name]) for name in measurement_kinds(catalogue)],
        "gates": [vars(gate) for gate in ingested.gates],
        "stages": [vars(stage) for stage in ingested.stages],
    }
