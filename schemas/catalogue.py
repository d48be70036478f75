"""clips.parquet: clips to and from one flat table."""

from collections.abc import Mapping
from typing import Any

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
import pyarrow.parquet as pq

from .clip import COLUMNS, Clip
from .episode import Episode

CATALOGUE = "clips.parquet"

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
    sink = pa.BufferOutputStream()
    # Measured numbers seldom repeat, and looking for repeats would take most of the time.
    texts = [column.name for column in table.schema if column.type == pa.string()]
    pq.write_table(table, sink, compression="zstd", use_dictionary=texts)
    return sink.getvalue().to_pybytes()


def decode_catalogue(content: bytes) -> pa.Table:
    """The table, checked to have the fixed columns and no clip twice."""
    # pq.read_table would import pandas, which takes longer than all the rest of `footfall ls`.
    # No threads: one that lets go of Python's bytes while the interpreter exits aborts the process.
    table = pq.ParquetFile(pa.BufferReader(content)).read(use_threads=False)
    for column in SCHEMA:
        if column.name not in table.column_names or table.schema.field(column.name).type != column.type:
            raise ValueError(f"has no column {column.name} of type {column.type}")
    ids, counts = pc.value_counts(table["clip_id"]).flatten()
    if len(ids) < len(table):
        raise ValueError(f"lists clip {ids[pc.index(counts, pc.max(counts)).as_py()]} twice")
    return table
