"""Checking every byte and every episode of a dataset."""

from collections import defaultdict
from collections.abc import Callable, Iterable, Iterator
from dataclasses import replace
from functools import partial
from itertools import chain

import pyarrow as pa

from footfall.config.values import Location
from footfall.errors import DatasetError
from footfall.schemas.catalogue import episode_columns
from footfall.schemas.clip import Clip
from footfall.schemas.manifest import CATALOGUE, MANIFEST, Manifest, ShardRecord
from footfall.schemas.rows import Rows
from footfall.schemas.tables import MAP_TABLE
from footfall.storage.checked import altered_manifest, damaged_files, mismatches, read_manifest
from footfall.storage.folder import Folder
from footfall.storage.release_checks import release_problems
from footfall.storage.shard import Shard
from footfall.storage.snapshot import read_snapshot
from footfall.storage.versions import open_folder

FEW_SHARDS = 4  # fewer are checked before other processes could start


def problems_of(path: Location, spread: Callable[..., Iterable[list[str]]] = map) -> list[str]:
    """What is wrong with a dataset, each problem naming its file. What a killed writer leaves is not a problem.

    spread: as `map`, for the shards.
    """
    try:
        folder = open_folder(path)
        manifest, catalogue = _snapshot(folder)
        problems = chain(_problems(folder, manifest, catalogue, spread), release_problems(folder, manifest))
        return list(dict.fromkeys(map(str, problems)))
    except DatasetError as error:
        return [str(error)]


def _snapshot(folder: Folder) -> tuple[Manifest, pa.Table | DatasetError]:
    try:
        return read_snapshot(folder)
    except DatasetError as error:
        return read_manifest(folder), error


def _problems(
    folder: Folder, manifest: Manifest, catalogue: pa.Table | DatasetError, spread: Callable[..., Iterable[list[str]]]
) -> Iterator[DatasetError | str]:
    yield from altered_manifest(folder, manifest)

    members: dict[str | None, list[Clip]] | None = None
    try:
        if isinstance(catalogue, DatasetError):
            raise catalogue
        with folder.blaming(CATALOGUE, ValueError, TypeError):
            members = _by_shard(Rows(catalogue).values())
    except DatasetError as error:
        yield error
    for shard_id, clips in (members or {}).items():
        for clip in clips:
            if shard_id is None and (clip.accepted or clip.digest):
                yield folder.error(CATALOGUE, f"gives clip {clip.clip_id} no shard, though it should have an episode")
            elif shard_id is not None and shard_id not in manifest.shards:
                yield folder.error(CATALOGUE, f"puts clip {clip.clip_id} in the unknown shard {shard_id}")

    # The smallest first, since a writer that adds episodes dissolves that one.
    records = sorted(manifest.shards.items(), key=lambda item: item[1].episodes)
    shards = [
        (shard_id, record, None if members is None else members.get(shard_id, [])) for shard_id, record in records
    ]
    for problems in (map if len(shards) < FEW_SHARDS else spread)(partial(_check_shard, folder), shards):
        yield from problems


def _check_shard(folder: Folder, listed: tuple[str, ShardRecord, list[Clip] | None]) -> list[str]:
    """Its clips are None if the catalogue cannot be read."""
    shard_id, record, clips = listed
    try:
        shard = Shard(folder, shard_id, record)
        shard.preload()
    except DatasetError as error:
        still_listed = shard_id in read_manifest(folder).shards
        return list(map(str, damaged_files(folder, shard_id, record) or [error])) if still_listed else []
    table = {shard.path(MAP_TABLE): record.files[MAP_TABLE]} if MAP_TABLE in record.files else {}
    episodes = () if clips is None else _shard_problems(folder, shard, record, clips)
    return list(map(str, chain(mismatches(folder, table), episodes)))


def _by_shard(clips: Iterable[Clip]) -> dict[str | None, list[Clip]]:
    members = defaultdict(list)
    for clip in clips:
        replace(clip)  # runs the checks that reading skips
        members[clip.shard].append(replace(clip, measurements={}))
    return members


def _shard_problems(folder: Folder, shard: Shard, record: ShardRecord, clips: list[Clip]) -> Iterator[DatasetError]:
    stored = shard.clip_ids
    if len(stored) != record.episodes:
        yield folder.error(shard.path(), f"holds {len(stored)} episodes, but {MANIFEST} says {record.episodes}")
    for clip_id in sorted(stored - {clip.clip_id for clip in clips}):
        yield folder.error(shard.path(), f"holds clip {clip_id}, which {CATALOGUE} does not put there")
    for clip in clips:
        try:
            packed = shard.packed(clip.clip_id)
            episode = shard.unpack(packed)
        except DatasetError as error:
            yield error
            continue
        if clip.accepted and episode.defect:
            yield folder.error(shard.path(), f"clip {clip.clip_id} is accepted, but {episode.defect}")
        for name, value in (episode_columns(episode) | {"digest": packed.digest()}).items():
            if (listed := getattr(clip, name)) != value:
                yield folder.error(CATALOGUE, f"clip {clip.clip_id} has {name} {listed}, but {value} in {shard.path()}")
