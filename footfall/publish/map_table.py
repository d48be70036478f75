"""maps.parquet: what maps.zarr holds, again, for those who read a release with pandas alone."""

from collections.abc import Iterable

import numpy as np
import pyarrow as pa
import pyarrow.parquet as pq

from footfall.schemas.packing import unpack_map

MAP_SCHEMA = pa.schema(
    {
        "clip_id": pa.dictionary(pa.int32(), pa.string()),
        **dict.fromkeys(("frame", "cell_x", "cell_y"), pa.int32()),
        "walkable": pa.uint8(),
    }
)
"""A row for each cell that a frame changed, in the order of the frames."""


def encode_map_table(maps: Iterable[tuple[str, np.ndarray, np.ndarray]]) -> bytes:
    """From each clip's id, runs and values. A clip is one row group, so that a filter reads no other."""
    sink, counting = pa.BufferOutputStream(), dict.fromkeys(("frame", "cell_x", "cell_y"), "DELTA_BINARY_PACKED")
    options = {"use_dictionary": ["clip_id", "walkable"], "write_statistics": ["clip_id"], "column_encoding": counting}
    with pq.ParquetWriter(sink, MAP_SCHEMA, compression="zstd", **options) as writer:
        for clip_id, runs, values in maps:
            if rows := len(values):
                log = unpack_map(runs, values)
                ids = pa.DictionaryArray.from_arrays(np.zeros(rows, np.int32), [clip_id])
                writer.write_table(pa.table([ids, log.frame, *log.cell.T, log.value], schema=MAP_SCHEMA), rows)
    return sink.getvalue().to_pybytes()
