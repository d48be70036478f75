"""Clips at the command line: naming them, and telling what the stages and the gates made of them."""

from collections import Counter, defaultdict
from collections.abc import Sequence
from pathlib import PurePath
from statistics import median
from typing import get_args

import pyarrow as pa

from ..pipeline.cache import Cache
from ..pipeline.gates import NEEDS_INGEST, ROUNDS, explain, is_gated
from ..pipeline.ledger import recorded_gates, recorded_seconds
from ..pipeline.settings import Stage
from ..pipeline.thresholds import Gates, meanings
from ..report.index import GateReadings, StageCost
from ..schemas import Clip, Dataset
from ..schemas.rows import Rows
from .terminal import UsageError, print_table

MOST_LISTED = 40  # clips; past this only their numbers are given, and `ls` lists them
MOST_TIMED = 40  # clips whose times are read from the cache, which may be far away


def named_clips(catalogue: pa.Table, names: Sequence[str], dataset: str) -> list[str]:
    """The ids of the clips that these ids, or names of sources, stand for."""
    clip_ids, by_name = catalogue["clip_id"].to_pylist(), defaultdict(list)
    for clip_id, source in zip(clip_ids, catalogue["source"].to_pylist(), strict=True):
        for name in {source, PurePath(source).name} - {""}:
            by_name[name].append(clip_id)
    by_name.update({clip_id: [clip_id] for clip_id in clip_ids})
    if unknown := [name for name in names if name not in by_name]:
        raise UsageError(f"{dataset} has no clip or source called {unknown[0]}")
    return list(dict.fromkeys(clip_id for name in names for clip_id in by_name[name]))


def print_verdicts(rows: pa.Table, gates: Gates, failed: int) -> None:
    counts = Counter(", ".join(reasons) or "kept" for reasons in rows["reasons"].to_pylist())
    if len(rows) > MOST_LISTED:
        print_table(("verdict", "clips"), counts.most_common())
    elif len(rows):
        lines = [
            (PurePath(c.source).name, f"{c.start_s:g}-{c.end_s:g}", _verdict(c, gates)) for c in Rows(rows).values()
        ]
        print_table(("source", "seconds", "verdict"), lines)
    kept, waiting = counts["kept"], counts[NEEDS_INGEST]
    print(
        f"\n{kept} kept, {len(rows) - kept - waiting} rejected, {failed} failed"
        + f", {waiting} to finish" * bool(waiting)
    )


def read_gates(dataset: Dataset, gated: Sequence[Clip]) -> list[GateReadings]:
    limits, texts = vars(recorded_gates(dataset.manifest)), meanings()
    return [
        GateReadings(
            number,
            gate.reason,
            gate.threshold,
            limits[gate.threshold],
            texts[gate.threshold],
            [gate.reading(clip.measurements) for clip in gated],
        )
        for number, gates_of_round in enumerate(ROUNDS)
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
