import numpy as np
import pyarrow as pa
import pyarrow.parquet as pq
import pytest

from footfall.schemas.parquet import read_parquet

ROWS = 100_000
REPEATED = pa.DictionaryArray.from_arrays(np.zeros(ROWS, np.int32), ["x" * 2**20])  # 100 GB of text


def written(table, **options):
    sink = pa.BufferOutputStream()
    options = {"store_schema": False, "dictionary_pagesize_limit": 2**30, "write_statistics": False} | options
    pq.write_table(table, sink, compression="zstd", **options)
    return sink.getvalue().to_pybytes()


@pytest.mark.parametrize("options", [{}, {"use_dictionary": False}, {"row_group_size": 2}, {"store_schema": True}])
@pytest.mark.parametrize("rows", [0, 3])
def test_an_honest_file_reads_as_arrow_reads_it(rows, options):
    columns = {
        "a": ["café", None, "café"],
        "a.b": [1.5, None, 2.0],
        "reasons": [["one", "two"], [], None],
        "blob": pa.array([b"ab", b"cd", b"ef"], pa.binary(2)),
    }
    content = written(pa.table(columns).slice(0, rows), **options)
    assert read_parquet(content).equals(pq.ParquetFile(pa.BufferReader(content)).read(), check_metadata=True)


@pytest.mark.parametrize(
    "column",
    [
        REPEATED,
        pa.ListArray.from_arrays([0, ROWS], REPEATED),
        pa.StructArray.from_arrays([REPEATED], ["text"]),
        pa.chunked_array([pa.nulls(1, pa.binary(2**20))] * 1000),
    ],
    ids=["text", "list", "struct", "wide nulls"],
)
def test_a_small_file_that_stands_for_gigabytes_is_refused(column):
    content = written(pa.table({"column": column}))
    assert len(content) < 100_000
    with pytest.raises(ValueError, match="would unpack to more than 1,000 times its size"):
        read_parquet(content)
