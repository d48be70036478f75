"""The per-episode results of an evaluation, and their Parquet file."""

import json
from pathlib import Path
from typing import Any

import pyarrow as pa
import pyarrow.compute as pc
import pyarrow.parquet as pq

from footfall.errors import SetupError
from footfall.schemas.parquet import read_parquet
from footfall.sim.core.world import Outcome
from footfall.sim.settings import PAPER_SPEED_MPS, Settings
from footfall.storage.outputs import mark_of

_TASK = ("people_near", "start_x", "start_y", "goal_x", "goal_y", "straight_m")
_ROLLOUT = ("time_s", "reward", "path_m", "personal_s", "intimate_s", "unseen_path_m", "measured_share")

MOVING_MPS = 0.1  # a robot that closes in on somebody more slowly than this has been walked into
NEWCOMER_STEPS = 5

OUTCOMES = {outcome.name.lower(): outcome for outcome in Outcome if outcome}
"""The ways in which a rollout ends, by their names in results."""

RESULTS = pa.schema(
    {
        **dict.fromkeys(("clip_id", "origin", "left_out", "outcome"), pa.string()),
        "task": pa.int64(),
        "short": pa.bool_(),
        **dict.fromkeys((*_TASK, *_ROLLOUT, "approach_mps"), pa.float64()),
        "newcomer": pa.bool_(),
    }
)
"""One row for each task. An episode that is left out has the cause in `left_out`, and nothing in the later columns.

approach_mps: the robot's own speed towards the person whom it touched.
newcomer: whether that person had appeared within the last half second.
"""
TRAJECTORY = pa.field("trajectory", pa.list_(pa.list_(pa.float64())))
"""The robot's x, y and yaw at the start, and after each step."""

KIND = "the results of an evaluation"
_OPTIONAL = pa.schema(
    [*map(RESULTS.field, ("task", "approach_mps", "newcomer")), ("policy", pa.string())]
)  # not in 0.2


def with_scores(results: pa.Table) -> pa.Table:
    """With the columns that follow from the others: `success`, `spl` and `towards_person`."""
    success, straight_m = pc.equal(results["outcome"], "success"), results["straight_m"]
    # The goal's radius lets a path be shorter than the straight line.
    efficiency = pc.divide(straight_m, pc.max_element_wise(results["path_m"], straight_m))
    scores = {
        "success": success,
        "spl": pc.if_else(success, efficiency, 0.0),
        "towards_person": pc.greater(results["approach_mps"], MOVING_MPS),
    }
    return pa.table(dict(zip(results.column_names, results.columns, strict=True)) | scores)


def labelled(results: pa.Table, **labels: str | int | list[str]) -> pa.Table:
    """With more columns, each given as one value or as one for each row."""
    for name, label in labels.items():
        results = results.append_column(name, [label if isinstance(label, list) else [label] * len(results)])
    return results


def write_results(path: Path, results: pa.Table, run: dict[str, Any]) -> None:
    """run: what was evaluated and under which settings, kept as JSON in the file's metadata."""
    with path.open("wb") as file:
        pq.write_table(results.replace_schema_metadata({"footfall": json.dumps(run), "kind": mark_of(KIND)}), file)


def read_results(path: Path) -> tuple[pa.Table, Settings, list[int]]:
    """The RESULTS and their `policy`, with the settings and the seeds under which they were made."""
    try:
        content = path.read_bytes()
        stored = read_parquet(content)
        for column in _OPTIONAL:
            if column.name not in stored.column_names:
                stored = stored.append_column(column, pa.nulls(len(stored), column.type))
        results = stored.select([*RESULTS.names, "policy"]).cast(RESULTS.append(_OPTIONAL.field("policy")))
        metadata = pq.read_schema(pa.BufferReader(content)).metadata or {}
        run = json.loads(metadata[b"footfall"])
        settings, seeds = Settings().changed(**run["settings"]), sorted(run.get("seeds") or [run["seed"]])
    except (OSError, KeyError, ValueError, TypeError, pa.ArrowException) as error:
        raise SetupError(f"{path} does not hold {KIND}: {error}") from error
    # Version 0.1 left no mark, and its rules differ in one case that the settings do not show.
    if b"kind" not in metadata and settings.bounds("max_speed_mps")[0] < PAPER_SPEED_MPS and not settings.overtime:
        raise SetupError(f"{path} was made by Footfall 0.1, which gave a slow robot no more time: evaluate it again")
    return results, settings, seeds
