"""Checking every byte and every episode of a dataset."""

from collections import defaultdict
from collections.abc import Iterable, Iterator
from dataclasses import replace
from itertools import chain

from .catalogue import episode_columns
from .clip import Clip
from .errors import DatasetError
from .folder import Folder, Location
from .manifest import CATALOGUE, MANIFEST, Manifest, ShardRecord, altered_manifest, damaged_files, read_manifest
from .release_checks import release_problems
from .rows import Rows
from .shard import Shard
from .snapshot import read_catalogue
from .versions import open_folder


def verify(path: Location) -> list[str]:
    """What is wrong with a dataset, each problem naming its file. What a killed writer leaves is not a problem."""
    try:
        folder = open_folder(path)
        manifest = read_manifest(folder)
        problems = chain(_problems(folder, manifest), release_problems(folder, manifest))
        return list(dict.fromkeys(map(str, problems)))
    except DatasetError as error:
        return [str(error)]


def _problems(folder: Folder, manifest: Manifest) -> Iterator[DatasetError]:
    yield from altered_manifest(folder, manifest)

    members: dict[str | None, list[Clip]] | None = None
    try:
        with folder.blaming(CATALOGUE, ValueError, TypeError):
            members = _by_shard(Rows(read_catalogue(folder, manifest)).values())
    except DatasetError as error:
        yield error
    for shard_id, clips in (members or {}).items():
        for clip in clips:
            if shard_id is None and (clip.accepted or clip.digest):
                yield folder.error(CATALOGUE, f"gives clip {clip.clip_id} no shard, though it should have an episode")
            elif shard_id is not None and shard_id not in manifest.shards:
                yield folder.error(CATALOGUE, f"puts clip {clip.clip_id} in the unknown shard {shard_id}")

    for shard_id, record in manifest.shards.items():
        try:
            shard = Shard(folder, shard_id, record)
            shard.preload()
        except DatasetError as error:
            yield from damaged_files(folder, shard_id, record) or [error]
            continue
        if members is not None:
            yield from _shard_problems(folder, shard, record, members.get(shard_id, []))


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
