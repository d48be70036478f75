"""A catalogue's rows as clips, built only when they are asked for."""

from bisect import bisect_left
from collections.abc import ItemsView, Iterator, Mapping, Sequence, ValuesView
from functools import cached_property
from typing import Any

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from footfall.schemas.clip import COLUMNS, Clip, unchecked_clip

BATCH_ROWS = 1024


class Rows(Mapping[str, Clip]):
    """The clips of a table by id. Each has every measurement of the table, with None for those that it lacks."""

    def __init__(self, table: pa.Table) -> None:
        self.table = table
        self._measured = [name for name in table.column_names if name not in COLUMNS]
        self._columns = table.select([*COLUMNS, *self._measured]).columns
        self._ids = table["clip_id"]

    def __getitem__(self, clip_id: str) -> Clip:
        if (row := self._find(clip_id)) is None:
            raise KeyError(clip_id)
        return self._clip([column[row].as_py() for column in self._columns])

    def __contains__(self, clip_id: object) -> bool:
        return self._find(clip_id) is not None

    def __iter__(self) -> Iterator[str]:
        for start in range(0, len(self), BATCH_ROWS):
            yield from self._ids.slice(start, BATCH_ROWS).to_pylist()

    def __len__(self) -> int:
        return self.table.num_rows

    def values(self) -> ValuesView[Clip]:
        return _Values(self)

    def items(self) -> ItemsView[str, Clip]:
        return _Items(self)

    def stream(self) -> Iterator[Clip]:
        """Every clip, a batch at a time, which is much quicker than looking each one up."""
        for start in range(0, len(self), BATCH_ROWS):
            columns = (_to_list(column.slice(start, BATCH_ROWS)) for column in self._columns)
            yield from map(self._clip, zip(*columns, strict=True))

    @cached_property
    def _by_id(self) -> pa.Array:
        """Row numbers in the order of their ids: 8 bytes a clip, where a dict takes over 100."""
        return pc.sort_indices(self._ids)

    def _find(self, clip_id: object) -> int | None:
        if not isinstance(clip_id, str):
            return None
        place = bisect_left(self._by_id, clip_id, key=self._id_at)
        if place < len(self) and self._id_at(row := self._by_id[place]) == clip_id:
            return row.as_py()
        return None

    def _id_at(self, row: pa.Scalar) -> str:
        return self._ids[row.as_py()].as_py()

    def _clip(self, values: Sequence[Any]) -> Clip:
        fixed = dict(zip(COLUMNS, values, strict=False))
        measurements = dict(zip(self._measured, values[len(COLUMNS) :], strict=True))
        return unchecked_clip(fixed | {"reasons": tuple(fixed["reasons"] or ()), "measurements": measurements})


class _Values(ValuesView[Clip]):
    _mapping: Rows

    def __iter__(self) -> Iterator[Clip]:
        return self._mapping.stream()


class _Items(ItemsView[str, Clip]):
    _mapping: Rows

    def __iter__(self) -> Iterator[tuple[str, Clip]]:
        return ((clip.clip_id, clip) for clip in self._mapping.stream())


def _to_list(column: pa.ChunkedArray) -> list[Any]:
    """What `to_pylist` gives, without making an Arrow scalar of every number."""
    if column.type != pa.float64():
        return column.to_pylist()
    values = column.to_numpy()
    return np.where(np.isnan(values), np.array(None), values).tolist()
