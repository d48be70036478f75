"""Reading a whole Parquet file that anybody may have made. A few bytes of one can stand for terabytes."""

import math

import pyarrow as pa
import pyarrow.compute as pc
import pyarrow.parquet as pq

FREE_BYTES, MOST_GROWTH = 2**28, 1000  # a file may unpack to the first, and the second times its own size


def read_parquet(content: bytes, most_values: float = math.inf) -> pa.Table:
    """Raises ValueError before it unpacks more than the limit, and OSError or an Arrow error for damage."""
    # pq.read_table would import pandas, which takes longer than all the rest of `footfall ls`.
    file = pq.ParquetFile(pa.BufferReader(content))
    room = FREE_BYTES + MOST_GROWTH * len(content)

    def spend(size: int) -> None:
        nonlocal room
        if (room := room - size) < 0:
            raise ValueError(f"would unpack to more than {MOST_GROWTH:,} times its size")

    leaves = [file.schema.column(at) for at in range(file.metadata.num_columns)]
    chunks = [
        (
            max(group.num_rows, group.column(at).num_values),
            max(leaf.length, 8),
            group.column(at).total_uncompressed_size,
        )
        for group in map(file.metadata.row_group, range(file.num_row_groups))
        for at, leaf in enumerate(leaves)
    ]
    if (claimed := sum(values for values, _, _ in chunks)) > most_values:
        raise ValueError(f"claims {claimed:,} values; the limit is {most_values:,}")
    spend(sum(max(values * width, size, 0) for values, width, size in chunks))

    # The header does not tell how often a long text is repeated, so texts are first read as dictionaries.
    texts = [leaf.path for leaf in leaves if leaf.physical_type == "BYTE_ARRAY"]
    packed = pq.ParquetFile(pa.BufferReader(content), read_dictionary=texts, page_checksum_verification=True)
    schema, columns = file.schema_arrow, []
    for field in schema:
        # No threads: one that lets go of Python's bytes while the interpreter exits aborts the process.
        column = packed.read([field.name], use_threads=False).column(0)
        spend(sum(map(_text_bytes, column.chunks)))
        columns.append(column.cast(field.type))
    return pa.Table.from_arrays(columns, schema=schema)


def _text_bytes(array: pa.Array) -> int:
    if pa.types.is_dictionary(array.type):
        return pc.sum(pc.binary_length(array.dictionary).take(array.indices), min_count=0).as_py()
    if pa.types.is_struct(array.type):
        return sum(map(_text_bytes, array.flatten()))
    return _text_bytes(array.values) if pa.types.is_nested(array.type) else 0
