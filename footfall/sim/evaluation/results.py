"""The per-episode results of an evaluation, and their Parquet file."""

import json
from pathlib import Path
from typing import Any

import pyarrow as pa
import pyarrow.parquet as pq

from footfall.errors import SetupError
from footfall.schemas.parquet import read_parquet
from footfall.sim.core.world import Outcome
from footfall.sim.settings import PAPER_SPEED_MPS, Settings
from footfall.storage.outputs import mark_of

_TASK = ("people_near", "start_x", "start_y", "goal_x", "goal_y", "straight_m")
_ROLLOUT = ("time_s", "reward", "path_m", "personal_s", "intimate_s", "unseen_path_m", "measured_share")

OUTCOMES = {outcome.name.lower(): outcome for outcome in Outcome if outcome}
"""The ways in which a rollout ends, by their names in results."""

RESULTS = pa.schema(
    {
        **dict.fromkeys(("clip_id", "origin", "left_out", "outcome"), pa.string()),
        "short": pa.bool_(),
        **dict.fromkeys((*_TASK, *_ROLLOUT), pa.float64()),
    }
)
"""One row for each episode. One that is left out has the cause in `left_out`, and nothing in the later columns."""


KIND = "the results of an evaluation"


def write_results(path: Path, results: pa.Table, run: dict[str, Any]) -> None:
    """run: what was evaluated and under which settings, kept as JSON in the file's metadata."""
    with path.open("wb") as file:
        pq.write_table(results.replace_schema_metadata({"footfall": json.dumps(run), "kind": mark_of(KIND)}), file)


def read_results(path: Path) -> tuple[pa.Table, Settings, int]:
    """With the settings and the seed under which they were made."""
    try:
        content = path.read_bytes()
        results = read_parquet(content).select(RESULTS.names).cast(RESULTS)
        metadata = pq.read_schema(pa.BufferReader(content)).metadata or {}
        run = json.loads(metadata[b"footfall"])
        settings, seed = Settings().changed(**run["settings"]), run["seed"]
    except (OSError, KeyError, ValueError, TypeError, pa.ArrowException) as error:
        raise SetupError(f"{path} does not hold {KIND}: {error}") from error
    # Version 0.1 left no mark, and its rules differ in one case that the settings do not show.
    if b"kind" not in metadata and settings.bounds("max_speed_mps")[0] < PAPER_SPEED_MPS and not settings.overtime:
        raise SetupError(f"{path} was made by Footfall 0.1, which gave a slow robot no more time: evaluate it again")
    return results, settings, seed
