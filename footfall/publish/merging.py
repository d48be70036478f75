"""Joining and filtering datasets into a new one. Every clip keeps its id, its episode and its split."""

from collections import defaultdict
from collections.abc import Sequence
from dataclasses import replace
from typing import Any

import pyarrow as pa
import pyarrow.compute as pc

from footfall.config.values import Location
from footfall.errors import RefusedError
from footfall.publish.compaction import Progress, send_episodes
from footfall.publish.options import Filter
from footfall.publish.selection import check_splits, find_source, source_keys, where
from footfall.publish.store import FolderReceiver
from footfall.schemas import Manifest
from footfall.schemas.catalogue import encode_catalogue, measurement_kinds, with_changes
from footfall.schemas.clip import COLUMNS, splits_called
from footfall.schemas.manifest import Checksum
from footfall.schemas.texts import among
from footfall.storage.dataset import Dataset
from footfall.storage.folder import Folder
from footfall.storage.locking.claim import claim
from footfall.storage.snapshot import read_snapshot, settle_catalogue, sweep_shards, switch_to

MIXED = "mixed"
"""The setting that lists the values of those on which the datasets differed."""


def merge(
    datasets: Sequence[Dataset], out: Location, chosen: Filter | None = None, progress: Progress = lambda episodes: None
) -> pa.Table:
    """Write the new dataset in one commit, and return its catalogue."""
    rows = _joined(datasets, chosen or Filter())
    with claim(Folder(out)) as folder:
        manifest, present = read_snapshot(folder)
        if not len(present):
            rows, shards = send_episodes(rows, datasets, FolderReceiver(folder), progress=progress)
            catalogue = encode_catalogue(rows)
            manifest = replace(_described(datasets, rows), catalogue=Checksum.of(catalogue), shards=shards)
            switch_to(folder, manifest, catalogue)
        elif not present.drop_columns("shard").equals(rows.drop_columns("shard")):
            raise folder.error("", "holds another dataset; merge into a new folder", RefusedError)
        settle_catalogue(folder, manifest)
        sweep_shards(folder, manifest)
    return rows


def _joined(datasets: Sequence[Dataset], chosen: Filter) -> pa.Table:
    # A column with no values has no kind yet, so its type must not clash with another dataset's.
    tables = [each.catalogue.select([*COLUMNS, *measurement_kinds(each.catalogue)]) for each in datasets]
    try:
        rows = pa.concat_tables(tables, promote_options="default")
    except pa.ArrowException as error:
        raise RefusedError(f"a measurement is text in one dataset and a number in another: {error}") from error

    unwanted = [find_source(rows, name) for name in chosen.without]
    rows = rows.filter(pc.invert(among(source_keys(rows), unwanted)))
    for condition in chosen.where:
        rows = where(rows, condition)
    if chosen.split:
        present = {split for table in tables for split in pc.unique(table["split"]).to_pylist()}
        wanted = {name: splits_called(name, present) for name in chosen.split}
        if empty := [name for name in wanted if not wanted[name]]:
            raise RefusedError(f"no clip is in the split {empty[0]}, only in {', '.join(sorted(present))}")
        rows = rows.filter(among(rows["split"], set().union(*wanted.values())))
    check_splits(rows, "leave one out with --without")
    rows = _without_repeats(rows)
    if not len(rows):
        raise RefusedError("no clip is left, so nothing was written")
    if len(pc.unique(rows["recipe"].filter(pc.equal(rows["origin"], "video")))) > 1 and not chosen.mix_settings:
        differing = ", ".join(_settings(datasets).get(MIXED, ["their models or Footfall's version"]))
        raise RefusedError(f"the videos were ingested with different settings ({differing}); pass --mix-settings")
    return with_changes(rows, {})


def _without_repeats(rows: pa.Table) -> pa.Table:
    names = ("digest", "split", "accepted")
    first: dict[str, tuple[int, list[Any]]] = {}
    columns = (rows[name].to_pylist() for name in ("clip_id", *names))
    for row, (clip_id, *values) in enumerate(zip(*columns, strict=True)):
        for name, one, other in zip(names, first.setdefault(clip_id, (row, values))[1], values, strict=True):
            if one != other:
                cause = f"its {name} is {one} in one dataset and {other} in another"
                raise RefusedError(f"clip {clip_id}: {cause}; drop one with --where or --without")
    return rows.take(pa.array([row for row, _ in first.values()], pa.int64()))


def _described(datasets: Sequence[Dataset], rows: pa.Table) -> Manifest:
    kept = set(pc.unique(rows["source_id"]).to_pylist())
    sources = {key: each for dataset in datasets[::-1] for key, each in dataset.manifest.sources.items() if key in kept}
    models = {
        stage: values[0] if len(values) == 1 else _distinct([each for value in values for each in _listed(value)])
        for stage, values in _gathered([dataset.manifest.models for dataset in datasets]).items()
    }
    return Manifest(settings=_settings(datasets), models=models, sources=sources)


def _settings(datasets: Sequence[Dataset]) -> dict[str, Any]:
    """The first dataset that has a setting gives its value."""
    gathered = _gathered([dataset.manifest.settings for dataset in datasets])
    mixed = {name: values for earlier in gathered.pop(MIXED, []) for name, values in earlier.items()}
    for name, values in gathered.items():
        if len(values) > 1:
            mixed[name] = _distinct([*mixed.get(name, []), *values])
    return {name: values[0] for name, values in gathered.items()} | ({MIXED: mixed} if mixed else {})


def _gathered(records: Sequence[dict[str, Any]]) -> dict[str, list[Any]]:
    """The distinct values of each key."""
    values = defaultdict(list)
    for record in records:
        for name, value in record.items():
            values[name].append(value)
    return {name: _distinct(each) for name, each in values.items()}


def _distinct(values: list[Any]) -> list[Any]:
    return [value for index, value in enumerate(values) if value not in values[:index]]


def _listed(value: Any) -> list[Any]:
    return value if isinstance(value, list) else [value]
