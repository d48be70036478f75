"""clips.parquet: clips to and from one flat table."""

from collections.abc import Iterable
from typing import Any

import numpy as np
import pyarrow as pa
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
        "reasons": pa.list_(pa.string()),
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


def episode_columns(episode: Episode) -> dict[str, Any]:
    """What the catalogue says about a stored episode, so that counting and judging need not open its shard."""
    return {"frames": episode.frames, "tracks": len(np.unique(episode.people.track_id)), "complete": not episode.defect}


def in_order(clips: Iterable[Clip]) -> dict[str, Clip]:
    """Clips by id, ordered by source and start."""
    return {clip.clip_id: clip for clip in sorted(clips, key=lambda clip: (clip.source, clip.start_s, clip.clip_id))}


def encode_catalogue(clips: list[Clip]) -> bytes:
    """The fixed columns, then one column for each measurement, in alphabetical order."""
    table = pa.table({name: [getattr(clip, name) for clip in clips] for name in COLUMNS}, schema=SCHEMA)
    for name in sorted(set().union(*(clip.measurements for clip in clips))):
        values = [clip.measurements.get(name) for clip in clips]
        is_text = any(isinstance(value, str) for value in values)
        table = table.append_column(name, pa.array(values, pa.string() if is_text else pa.float64()))
    sink = pa.BufferOutputStream()
    pq.write_table(table, sink, compression="zstd")
    return sink.getvalue().to_pybytes()


def decode_catalogue(content: bytes) -> pa.Table:
    """The table, checked to have the fixed columns."""
    # pq.read_table would import pandas, which takes longer than all the rest of `footfall ls`.
    # No threads: one that lets go of Python's bytes while the interpreter exits aborts the process.
    table = pq.ParquetFile(pa.BufferReader(content)).read(use_threads=False)
    for column in SCHEMA:
        if column.name not in table.column_names or table.schema.field(column.name).type != column.type:
            raise ValueError(f"has no column {column.name} of type {column.type}")
    return table


def clips_of(table: pa.Table) -> dict[str, Clip]:
    """The rows as clips. Each has every measurement of the table, with None for those that it lacks."""
    clips = {}
    for batch in table.to_batches(max_chunksize=4096):
        for row in batch.to_pylist():
            fixed = {name: row.pop(name) for name in COLUMNS}
            if fixed["clip_id"] in clips:
                raise ValueError(f"lists clip {fixed['clip_id']} twice")
            clips[fixed["clip_id"]] = Clip(**fixed, measurements=row)
    return clips
