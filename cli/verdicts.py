"""The table of kept and rejected clips that closes a run."""

from collections import Counter
from pathlib import PurePath

import pyarrow as pa

from ..pipeline.gates import NEEDS_INGEST, explain
from ..pipeline.thresholds import Gates
from ..schemas import Clip
from ..schemas.rows import Rows
from .terminal import print_table

MOST_LISTED = 40  # clips; past this only their numbers are given, and `ls` lists them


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


def _verdict(clip: Clip, gates: Gates) -> str:
    if NEEDS_INGEST in clip.reasons:
        return f"unfinished: as far as {clip.measurements['last_stage']}"
    if not clip.accepted:
        return f"rejected: {explain(clip, gates)}"
    if clip.origin != "video":
        return "kept"
    summary = (
        "kept: {path_m:.0f} m walked, {people_near:.0f} people near, scale from {scale_source} \xb1{scale_spread:.0%}"
    )
    return summary.format_map(clip.measurements)
