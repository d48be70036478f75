"""Which episodes share a shard. At most one shard of a dataset is less than full."""

from collections import defaultdict
from collections.abc import Iterable, Iterator, Mapping
from dataclasses import replace
from itertools import chain

from .clip import Clip
from .folder import Folder
from .manifest import ShardRecord
from .packing import PackedEpisode
from .shard import Shard, write_shard

SHARD_EPISODES = 256
SHARD_MEMORY_BYTES = 128 * 2**20


def fills_a_shard(shards: Mapping[str, ShardRecord], waiting: Mapping[str, PackedEpisode]) -> bool:
    """Whether the waiting episodes and the undersized shard make a full one together."""
    undersized = [shards[shard_id] for shard_id in _undersized(shards)]
    return _is_full(
        len(waiting) + sum(record.episodes for record in undersized),
        sum(episode.memory_bytes for episode in waiting.values()) + sum(record.memory_bytes for record in undersized),
    )


def repack(
    folder: Folder, shards: Mapping[str, ShardRecord], clips: Mapping[str, Clip], waiting: Mapping[str, PackedEpisode]
) -> tuple[dict[str, ShardRecord], dict[str, Clip]]:
    """Write the shards that these clips need, and return the live shards and the clips that point into them.

    A shard is dissolved if it holds an episode that no clip points to, or is undersized and has company.
    """
    members = defaultdict(list)
    for clip in clips.values():
        members[clip.shard].append(clip.clip_id)
    dissolved = {shard_id for shard_id, record in shards.items() if len(members[shard_id]) != record.episodes}
    if waiting or any(members[shard_id] for shard_id in dissolved):
        dissolved.update(_undersized(shards))

    def survivors() -> Iterator[PackedEpisode]:
        for shard_id in sorted(dissolved):
            if members[shard_id]:
                yield from map(Shard(folder, shard_id, shards[shard_id]).packed, sorted(members[shard_id]))

    live = {shard_id: record for shard_id, record in shards.items() if shard_id not in dissolved}
    placed = dict(clips)
    for group in _groups(chain(survivors(), (waiting[clip_id] for clip_id in sorted(waiting)))):
        shard_id, record = write_shard(folder, group)
        live[shard_id] = record
        placed |= {episode.clip_id: replace(clips[episode.clip_id], shard=shard_id) for episode in group}
    return live, placed


def _groups(episodes: Iterable[PackedEpisode]) -> Iterator[list[PackedEpisode]]:
    group: list[PackedEpisode] = []
    memory_bytes = 0
    for episode in episodes:
        group.append(episode)
        memory_bytes += episode.memory_bytes
        if _is_full(len(group), memory_bytes):
            yield group
            group, memory_bytes = [], 0
    if group:
        yield group


def _undersized(shards: Mapping[str, ShardRecord]) -> list[str]:
    return [shard_id for shard_id, record in shards.items() if not _is_full(record.episodes, record.memory_bytes)]


def _is_full(episodes: int, memory_bytes: int) -> bool:
    return episodes >= SHARD_EPISODES or memory_bytes >= SHARD_MEMORY_BYTES
