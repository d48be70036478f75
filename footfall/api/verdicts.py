"""Telling what the stages and the gates made of clips."""

from collections import Counter
from collections.abc import Sequence
from itertools import compress
from math import isnan
from pathlib import PurePath
from statistics import median
from sys import intern
from typing import get_args

import pyarrow as pa

from footfall.config.display import table
from footfall.config.settings import meanings
from footfall.config.values import taken_apart
from footfall.pipeline.cache import Cache
from footfall.pipeline.gates.thresholds import AnyNumber, Gates, Threshold
from footfall.pipeline.gates.verdicts import NEEDS_INGEST, explain, is_gated, rounds_of
from footfall.pipeline.ledger import recorded_gates, recorded_seconds
from footfall.pipeline.settings import Stage
from footfall.report.index import GateRule, StageCost
from footfall.schemas import Clip
from footfall.schemas.rows import Rows
from footfall.storage.dataset import Dataset

MOST_LISTED = 40  # clips; past this only their numbers are given, and `ls` lists them
MOST_TIMED = 40  # clips whose times are read from the cache, which may be far away


def verdicts_of(rows: pa.Table, gates: Gates, failed: int) -> str:
    counts = Counter(", ".join(reasons) or "kept" for reasons in rows["reasons"].to_pylist())
    if len(rows) > MOST_LISTED:
        listed = table(("verdict", "clips"), counts.most_common())
    else:
        lines = [
            (PurePath(c.source).name, f"{c.start_s:g}-{c.end_s:g}", _verdict(c, gates)) for c in Rows(rows).values()
        ]
        listed = table(("source", "seconds", "verdict"), lines) if lines else ""
    kept, waiting = counts["kept"], counts[NEEDS_INGEST]
    total = f"{kept} kept, {len(rows) - kept - waiting} rejected, {failed} failed" + f", {waiting} to finish" * bool(
        waiting
    )
    return f"{listed}\n\n{total}".lstrip()


def read_gates(dataset: Dataset) -> tuple[list[GateRule], list[str | None]]:
    """The gates that are for any of the clips, and each clip's `Ingested.gating`."""
    recorded = recorded_gates(dataset.manifest)
    gates = [(number, gate) for number, its_gates in enumerate(rounds_of(recorded)) for gate in its_gates]
    gating = [
        intern("".join([_sign(gate.reading(clip.measurements)) for _, gate in gates])) if is_gated(clip) else None
        for clip in dataset.clips.values()
    ]
    patterns = set(filter(None, gating))
    used = [any(pattern[index] != "-" for pattern in patterns) for index in range(len(gates))]
    added = {each.threshold: each.meaning for each in recorded.added_gates}
    rules, texts = [], meanings(Gates) | added
    for number, gate in compress(gates, used):
        name = gate.threshold
        bounds = taken_apart(AnyNumber if name in added else Threshold)[2]
        rules.append(GateRule(number, gate.reason, name, recorded.limit(name), bounds.least, bounds.most, texts[name]))
    shortened = {pattern: "".join(compress(pattern, used)) for pattern in patterns}
    return rules, [pattern and shortened[pattern] for pattern in gating]


def _sign(reading: float | None) -> str:
    return "?" if reading is None else "-" if isnan(reading) else "+"


def read_stages(dataset: Dataset, gated: Sequence[Clip]) -> list[StageCost]:
    stages, ended = get_args(Stage), Counter(clip.measurements.get("last_stage") for clip in gated)
    sample = [] if dataset.manifest.release else gated[:: len(gated) // MOST_TIMED + 1]  # a release has no cache
    timed = [recorded_seconds(Cache(dataset.path), clip.clip_id) for clip in sample]
    costs = []
    for index in range(stages.index("motion"), stages.index("gates")):
        seconds = [each[stages[index]] for each in timed if stages[index] in each]
        reached = sum(ended[stage] for stage in stages[index:])
        costs.append(StageCost(stages[index], reached, median(seconds) if seconds else None))
    return costs


def _verdict(clip: Clip, gates: Gates) -> str:
    if clip.reasons == (NEEDS_INGEST,):
        return f"unfinished: as far as {clip.measurements['last_stage']}"
    if not clip.accepted:
        return f"rejected: {explain(clip, gates)}"
    if not is_gated(clip):
        return "kept"
    summary = (
        "kept: {path_m:.0f} m walked, {people_near:.0f} people near, scale from {scale_source} \xb1{scale_spread:.0%}"
    )
    return summary.format_map(clip.measurements)
