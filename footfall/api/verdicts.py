"""Telling what the stages and the gates made of clips."""

from collections import Counter
from collections.abc import Sequence
from pathlib import PurePath
from statistics import median
from typing import get_args

import pyarrow as pa

from footfall.config.display import table
from footfall.config.settings import meanings
from footfall.pipeline.cache import Cache
from footfall.pipeline.gates.thresholds import Gates
from footfall.pipeline.gates.verdicts import NEEDS_INGEST, explain, is_gated, rounds_of
from footfall.pipeline.ledger import recorded_gates, recorded_seconds
from footfall.pipeline.settings import Stage
from footfall.report.index import GateReadings, StageCost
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


def read_gates(dataset: Dataset, gated: Sequence[Clip]) -> list[GateReadings]:
    gates = recorded_gates(dataset.manifest)
    limits, texts = gates.limits, meanings(Gates) | {each.threshold: each.meaning for each in gates.added_gates}
    return [
        GateReadings(
            number,
            gate.reason,
            gate.threshold,
            limits[gate.threshold],
            texts[gate.threshold],
            [gate.reading(clip.measurements) for clip in gated],
        )
        for number, gates_of_round in enumerate(rounds_of(gates))
        for gate in gates_of_round
    ]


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
