"""A table in tiles of one column and a few thousand rows, so that a page loads only what it shows or searches."""

from typing import Any

import numpy as np
import pyarrow as pa

from footfall.report.packing import pack_bytes
from footfall.report.site import Site

TILE_ROWS = 8192
FEW_ROWS = 1024  # go in the index itself, which is quicker than a script for each column


def write_column(site: Site, name: str, column: pa.Array | pa.ChunkedArray) -> dict[str, Any]:
    """What web/app/catalogue.js needs to read it. Numbers stay exact, since verdicts are worked out from them."""
    whole = column.combine_chunks() if isinstance(column, pa.ChunkedArray) else column
    is_text = whole.type == pa.string()
    tiles = (whole.slice(first, TILE_ROWS) for first in range(0, len(whole), TILE_ROWS))
    packed = map(_texts if is_text else _numbers, tiles)
    held = list(packed) if len(whole) <= FEW_ROWS else list(map(site.script, packed))
    return {"name": name, "isText": is_text, "isEmpty": whole.null_count == len(whole), "tiles": held}


def _numbers(tile: pa.Array) -> dict[str, Any]:
    return {"bytes": pack_bytes(np.asarray(tile.cast(pa.float64()), "<f8").tobytes())}


def _texts(tile: pa.Array) -> dict[str, Any]:
    coded = tile.dictionary_encode(null_encoding="encode")
    return {"texts": coded.dictionary.to_pylist(), "bytes": pack_bytes(np.asarray(coded.indices, "<u2").tobytes())}
