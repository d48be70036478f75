"""clips.parquet: clips to and from one flat table."""

from collections.abc import Iterable, Mapping
from typing import Any, get_args

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
import pyarrow.parquet as pq

from footfall.errors import DatasetError
from footfall.schemas.clip import COLUMNS, Clip, Origin
from footfall.schemas.episode import Episode
from footfall.schemas.parquet import read_parquet
from footfall.schemas.texts import among

SCHEMA = pa.schema(
    {
        "clip_id": pa.string(),
        "source": pa.string(),
        "source_id": pa.string(),
        "start_s": pa.float64(),
        "end_s": pa.float64(),
        "accepted": pa.bool_(),
        "reasons": pa.list_(pa.field("element", pa.string())),  # as Parquet names it, so that rewriting changes no byte
        "split": pa.string(),
        "origin": pa.string(),
        "city": pa.string(),
        "licence": pa.string(),
        "recipe": pa.string(),
        "shard": pa.string(),
        "frames": pa.int32(),
        "tracks": pa.int32(),
        "complete": pa.bool_(),
        "digest": pa.string(),
    }
)

MAX_CELLS = 250_000_000  # rows times columns: some twenty thousand hours of video
_OPTIONAL = ("city", "licence", "shard", "digest")
_ORDER = ["source", "start_s", "clip_id"]


def episode_columns(episode: Episode) -> dict[str, Any]:
    """What the catalogue says about a stored episode, so that counting and judging need not open its shard."""
    return {"frames": episode.frames, "tracks": len(np.unique(episode.people.track_id)), "complete": not episode.defect}


def measurement_kinds(table: pa.Table) -> dict[str, type]:
    """str or float, for each measurement that some clip has."""
    measured = (name for name in table.column_names if name not in COLUMNS and table[name].null_count < len(table))
    return {name: str if table[name].type == pa.string() else float for name in measured}


def with_changes(table: pa.Table, changes: Mapping[str, Clip | None]) -> pa.Table:
    """The table with these clips put in, or taken out for None, ordered by source and start.

    The fixed columns come first, then one for each measurement, in alphabetical order.
    """
    clips = [clip for clip in changes.values() if clip is not None]
    added = {name: pa.array([getattr(clip, name) for clip in clips], SCHEMA.field(name).type) for name in COLUMNS}
    for name in set().union(*(clip.measurements for clip in clips)):
        added[name] = pa.array([clip.measurements.get(name) for clip in clips])
    kept = pc.invert(pc.is_in(table["clip_id"], pa.array(list(changes), pa.string())))
    # A column with no values has no kind yet, so its type must not bind the new clips.
    typed = table.select([*COLUMNS, *measurement_kinds(table)])
    both = pa.concat_tables([typed, pa.table(added)], promote_options="default")

    rows = pc.indices_nonzero(pa.chunked_array([*kept.chunks, pa.repeat(True, len(clips))]))
    rows = rows.take(pc.sort_indices(both.select(_ORDER).take(rows), [(name, "ascending") for name in _ORDER]))
    merged = both.take(rows)
    kinds, names = measurement_kinds(merged), {*added, *(table.column_names if len(rows) > len(clips) else ())}
    unmeasured = pa.nulls(len(rows), pa.float64())
    measurements = {name: merged[name] if name in kinds else unmeasured for name in sorted(names - set(COLUMNS))}
    return pa.table({name: merged[name] for name in COLUMNS} | measurements)


def encode_catalogue(table: pa.Table) -> bytes:
    if len(table) * table.num_columns > MAX_CELLS:
        raise DatasetError(f"{len(table):,} clips are too many for one dataset, whose limit is {MAX_CELLS:,} values")
    sink = pa.BufferOutputStream()
    # Measured numbers seldom repeat, and looking for repeats would take most of the time.
    texts = [column.name for column in table.schema if column.type == pa.string()]
    pq.write_table(table, sink, compression="zstd", use_dictionary=texts)
    return sink.getvalue().to_pybytes()


def decode_catalogue(content: bytes) -> pa.Table:
    """The table, or a ValueError if it is not one that a writer could have made."""
    table = read_parquet(content, MAX_CELLS)
    table.validate(full=True)
    _check_columns(table)
    _check_rows(table)
    return table


def _check_columns(table: pa.Table) -> None:
    if len(set(table.column_names)) < table.num_columns:
        raise ValueError("has two columns of one name")
    for column in SCHEMA:
        if column.name not in table.column_names or table.schema.field(column.name).type != column.type:
            raise ValueError(f"has no column {column.name} of type {column.type}")
        if column.name not in _OPTIONAL and table[column.name].null_count:
            raise ValueError(f"has a null in the column {column.name}")
    for column in table.schema:
        if column.name not in COLUMNS and column.type not in (pa.float64(), pa.string()):
            raise ValueError(f"has the measurement {column.name} as {column.type}, not as double or string")


def _check_rows(table: pa.Table) -> None:
    ids, counts = pc.value_counts(table["clip_id"]).flatten()
    if len(ids) < len(table):
        raise ValueError(f"lists clip {ids[pc.index(counts, pc.max(counts)).as_py()]} twice")
    has_reasons = pc.cast(pc.list_value_length(table["reasons"]), pa.bool_())
    if pc.any(pc.equal(table["accepted"], has_reasons)).as_py() or pc.list_flatten(table["reasons"]).null_count:
        raise ValueError("has a clip whose verdict does not fit its reasons")
    start, end = table["start_s"], table["end_s"]
    spans = (pc.equal(pc.abs(start), start), pc.less_equal(start, end), pc.is_finite(end))
    if not all(pc.all(each, min_count=0).as_py() for each in spans):
        raise ValueError("has a clip whose start_s is not between 0 and a finite end_s")
    if unknown := set(pc.unique(table["origin"]).to_pylist()).difference(get_args(Origin)):
        raise ValueError(f"has the unknown origin {min(unknown)!r}")


def of_sources(catalogue: pa.Table, source_ids: Iterable[str]) -> pa.Table:
    return catalogue.filter(among(catalogue["source_id"], source_ids))
