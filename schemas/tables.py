"""walker.parquet and people.parquet. Each episode is one row group, so that it can be decoded alone."""

from collections.abc import Mapping
from pathlib import Path

import numpy as np
import pyarrow as pa
import pyarrow.parquet as pq

from footfall.schemas.episode import MAX_FRAMES, MAX_PEOPLE_ROWS
from footfall.schemas.packing import CAMERA_COLUMNS, Columns

WALKER = "walker.parquet"
PEOPLE = "people.parquet"
MAP_TABLE = "maps.parquet"  # only releases have it, and only other tools read it

MAX_ROWS = {WALKER: MAX_FRAMES, PEOPLE: MAX_PEOPLE_ROWS}

SCHEMAS = {
    WALKER: pa.schema(
        {
            "clip_id": pa.string(),
            "frame": pa.int32(),
            **dict.fromkeys(("source_time_s", "x", "y", "yaw", *CAMERA_COLUMNS), pa.float64()),
        }
    ),
    PEOPLE: pa.schema(
        {
            "clip_id": pa.string(),
            "frame": pa.int32(),
            "track_id": pa.int32(),
            **dict.fromkeys(("x", "y", "vx", "vy"), pa.float32()),
            "observed": pa.bool_(),
            "box": pa.list_(pa.float32()),
            "rider": pa.bool_(),
        }
    ),
}


def encode_table(name: str, episodes: Mapping[str, Columns]) -> bytes:
    """The file `name`, from each clip's columns."""
    schema, sink = SCHEMAS[name], pa.BufferOutputStream()
    repetitive = ["clip_id", "frame", "track_id"]
    with pq.ParquetWriter(
        sink, schema, compression="zstd", use_dictionary=repetitive, write_statistics=["clip_id"]
    ) as writer:
        for clip_id, columns in episodes.items():
            if rows := len(columns["frame"]):
                arrays = {column: _to_arrow(values) for column, values in columns.items()}
                table = pa.table({"clip_id": pa.repeat(clip_id, rows), **arrays}, schema=schema)
                writer.write_table(table, row_group_size=rows)
    return sink.getvalue().to_pybytes()


class TableReader:
    """One of a shard's two tables, still compressed."""

    def __init__(self, name: str, content: bytes | Path) -> None:
        """A file that is given by its path is opened anew for each read."""
        self._schema, self._most_rows = SCHEMAS[name], MAX_ROWS[name]
        self._source = content if isinstance(content, Path) else pa.BufferReader(content)
        with pq.ParquetFile(self._source) as file:
            self._metadata = file.metadata
            if not file.schema_arrow.equals(self._schema):
                raise ValueError(f"does not have the columns {', '.join(self._schema.names)} with their types")
        self.row_groups: dict[str, int] = {}
        for index in range(self._metadata.num_row_groups):
            ids = self._metadata.row_group(index).column(0).statistics
            if ids is None or ids.min != ids.max or ids.min in self.row_groups:
                raise ValueError("does not hold each clip in a row group of its own")
            self.row_groups[ids.min] = index

    def columns(self, clip_id: str) -> Columns:
        """One clip's rows. A clip with no rows has no row group."""
        names = self._schema.names[1:]
        if clip_id in self.row_groups:
            # A few bytes can stand for any number of equal rows, or for one box of any length.
            group = self._metadata.row_group(self.row_groups[clip_id])
            values = max(group.column(column).num_values for column in range(group.num_columns))
            if max(group.num_rows, values // 4) > self._most_rows:
                raise ValueError(f"gives clip {clip_id} more than the limit of {self._most_rows:,} rows")
            with pq.ParquetFile(self._source, metadata=self._metadata) as file:
                table = file.read_row_group(self.row_groups[clip_id], columns=names, use_threads=False)
        else:
            table = self._schema.empty_table()
        return {name: _to_numpy(table[name].combine_chunks()) for name in names}


def _to_arrow(values: np.ndarray) -> pa.Array:
    """NaN becomes null, which SQL aggregates skip."""
    if values.ndim == 1:
        return pa.array(values, from_pandas=True)
    present = ~np.isnan(values[:, 0])
    offsets = np.append(0, 4 * present.cumsum()).astype(np.int32)
    return pa.ListArray.from_arrays(offsets, values[present].ravel(), mask=pa.array(~present))


def _to_numpy(array: pa.Array) -> np.ndarray:
    if not pa.types.is_list(array.type):
        return array.to_numpy(zero_copy_only=False)
    boxes = np.full((len(array), 4), np.nan, np.float32)
    boxes[_to_numpy(array.is_valid())] = _to_numpy(array.flatten()).reshape(-1, 4)
    return boxes
