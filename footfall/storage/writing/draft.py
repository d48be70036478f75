"""The catalogue that a writer is working on: an Arrow table, and a bounded number of changes to it."""

from collections.abc import ItemsView, Iterable, Iterator, Mapping, ValuesView

import pyarrow as pa

from footfall.schemas.catalogue import measurement_kinds, with_changes
from footfall.schemas.clip import Clip, unchecked_clip
from footfall.schemas.rows import Rows

MAX_CHANGES = 4096


class Draft(Mapping[str, Clip]):
    """Clips by id, with every change so far. Iterating goes over a snapshot, which later changes leave alone."""

    def __init__(self, table: pa.Table) -> None:
        self._rows = Rows(table)
        self._changes: dict[str, Clip | None] = {}
        self._length = table.num_rows
        self._kinds = measurement_kinds(table)

    def snapshot(self) -> Rows:
        """All clips as they are now. Taking in the changes copies the table, so it is put off until here."""
        if self._changes:
            self._rows = Rows(with_changes(self._rows.table, self._changes))
            self._changes = {}
        return self._rows

    def check(self, clip: Clip) -> None:
        """A column has one type. Refusing a clash here keeps it from failing a commit of many clips."""
        kinds = {name: type(value) for name, value in clip.measurements.items() if value is not None}
        for name, kind in kinds.items():
            if self._kinds.get(name, kind) is not kind:
                raise ValueError(
                    f"Clip {clip.clip_id!r}: measurement {name} is a {self._kinds[name].__name__} elsewhere"
                )
        self._kinds |= kinds

    def put(self, clip: Clip) -> None:
        """Add a clip that has passed `check`, or replace the one with its id."""
        self._length += clip.clip_id not in self
        self._change({clip.clip_id: clip})

    def remove(self, clip_id: str) -> None:
        if clip_id not in self:
            raise KeyError(clip_id)
        self._length -= 1
        self._change({clip_id: None})

    def move(self, clip_ids: Iterable[str], shard_id: str) -> None:
        """Point these clips to a shard: all of them, or none if this is interrupted."""
        self._change({clip_id: unchecked_clip(vars(self[clip_id]) | {"shard": shard_id}) for clip_id in clip_ids})

    def __getitem__(self, clip_id: str) -> Clip:
        clip = self._changes[clip_id] if clip_id in self._changes else self._rows[clip_id]
        if clip is None:
            raise KeyError(clip_id)
        return clip

    def __contains__(self, clip_id: object) -> bool:
        return self._changes[clip_id] is not None if clip_id in self._changes else clip_id in self._rows

    def __iter__(self) -> Iterator[str]:
        return iter(self.snapshot())

    def __len__(self) -> int:
        return self._length

    def values(self) -> ValuesView[Clip]:
        return self.snapshot().values()

    def items(self) -> ItemsView[str, Clip]:
        return self.snapshot().items()

    def _change(self, changes: Mapping[str, Clip | None]) -> None:
        self._changes |= changes
        if len(self._changes) >= MAX_CHANGES:
            self.snapshot()
