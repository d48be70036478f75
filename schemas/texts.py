"""Python's strings into Arrow, without `pa.array` or `pa.scalar`.

Those import pandas, which takes about as long as copying 10,000 episodes.
"""

from collections.abc import Iterable, Mapping

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc


def text_array(texts: Iterable[str]) -> pa.Array:
    encoded = [text.encode() for text in texts]
    offsets = np.cumsum([0, *map(len, encoded)], dtype=np.int32)
    return pa.StringArray.from_buffers(len(encoded), pa.py_buffer(offsets), pa.py_buffer(b"".join(encoded)))


def among(column: pa.ChunkedArray, texts: Iterable[str]) -> pa.ChunkedArray:
    return pc.is_in(column, text_array(texts))


def translated(column: pa.ChunkedArray, translations: Mapping[str, str]) -> pa.ChunkedArray:
    """Null where there is no translation."""
    return text_array(translations.values()).take(pc.index_in(column, text_array(translations)))
