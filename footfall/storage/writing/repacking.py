"""Which episodes share a shard. At most one shard of a dataset is less than full."""

from collections import Counter
from collections.abc import Collection, Iterable, Iterator, Mapping
from itertools import chain

import pyarrow as pa
import pyarrow.compute as pc

from footfall.errors import DatasetError
from footfall.schemas.manifest import Checksum, ShardRecord
from footfall.schemas.packing import PackedEpisode
from footfall.storage.checked import damaged_files
from footfall.storage.folder import Folder
from footfall.storage.shard import Shard, write_shard
from footfall.storage.writing.draft import Draft

DAMAGED = "damaged"
SHARD_EPISODES = 256
SHARD_MEMORY_BYTES = 128 * 2**20


class Packer:
    """Puts episodes into shards, and points their clips there.

    The draft alone says where an episode is, so packing can be interrupted anywhere and begun again.
    """

    def __init__(self, folder: Folder, shards: Mapping[str, ShardRecord], draft: Draft) -> None:
        self._folder, self._draft = folder, draft
        self._shards = dict(shards)
        self._waiting: dict[str, PackedEpisode] = {}
        self._intact: dict[str, bool] = {}

    def hold(self, episode: PackedEpisode) -> None:
        """Keep the episode of a clip that has no shard yet."""
        self._waiting[episode.clip_id] = episode

    def pack_if_full(self) -> bool:
        """Write the waiting episodes if they fill a shard, and say whether they did."""
        if full := is_full(len(self._waiting), sum(episode.memory_bytes for episode in self._waiting.values())):
            self._write(self._unplaced())
        return full

    def pack_all(self) -> dict[str, ShardRecord]:
        """Give every episode a shard, and return the live shards.

        A shard is dissolved if it holds an episode that no clip points to, or is undersized and has company.
        """
        table, unplaced = self._draft.snapshot().table, self._unplaced()
        members = _members(table)
        used = {shard_id: record for shard_id, record in self._shards.items() if members[shard_id]}
        dissolved = {shard_id for shard_id, record in used.items() if members[shard_id] != record.episodes}
        undersized = {
            shard_id for shard_id, record in used.items() if not is_full(record.episodes, record.memory_bytes)
        }
        if unplaced or dissolved or len(undersized) > 1:
            dissolved |= undersized
        survivors = chain.from_iterable(self._survivors(table, shard_id) for shard_id in sorted(dissolved))
        self._write(chain(survivors, unplaced))

        members = _members(self._draft.snapshot().table)
        self._shards = {shard_id: record for shard_id, record in self._shards.items() if members[shard_id]}
        self._intact = {}
        return dict(self._shards)

    def is_intact(self, shard_id: str) -> bool:
        """Whether a shard's files are as they were written."""
        if shard_id not in self._intact:
            self._intact[shard_id] = not damaged_files(self._folder, shard_id, self._shards[shard_id])
        return self._intact[shard_id]

    def set_aside_damaged(self, suspects: Collection[str] | None) -> list[str]:
        """Copy out what is left of each damaged shard, of those suspected or undersized, and return their ids.

        Storage that cannot be read raises an error, so that an outage is never taken for damage.
        """
        damaged = []
        for shard_id, record in self._shards.items():
            if suspects is None or shard_id in suspects or not is_full(record.episodes, record.memory_bytes):
                files = {name: self._folder.read(name) for name in record.paths(shard_id)}
                if {name: Checksum.of(content or b"") for name, content in files.items()} != record.paths(shard_id):
                    damaged.append(shard_id)
                    for name, content in files.items():
                        if content:
                            self._folder.write(f"{DAMAGED}/{name.partition('/')[2]}", content)
        return damaged

    def _unplaced(self) -> list[PackedEpisode]:
        clips = (self._draft.get(clip_id) for clip_id in sorted(self._waiting))
        return [self._waiting[clip.clip_id] for clip in clips if clip and clip.digest and not clip.shard]

    def _survivors(self, table: pa.Table, shard_id: str) -> Iterator[PackedEpisode]:
        clip_ids = table["clip_id"].filter(pc.equal(table["shard"], shard_id)).to_pylist()
        try:
            return map(Shard(self._folder, shard_id, self._shards[shard_id]).packed, sorted(clip_ids))
        except DatasetError as error:
            raise DatasetError(f"{error}. `footfall verify --repair` sets a damaged shard aside") from error

    def _write(self, episodes: Iterable[PackedEpisode]) -> None:
        for group in shard_groups(episodes):
            shard_id, record = write_shard(self._folder, group)
            self._shards[shard_id] = record
            self._draft.move((episode.clip_id for episode in group), shard_id)
        self._waiting = {}


def _members(table: pa.Table) -> Counter[str]:
    return Counter({row["values"]: row["counts"] for row in pc.value_counts(table["shard"]).to_pylist()})


def shard_groups(episodes: Iterable[PackedEpisode]) -> Iterator[list[PackedEpisode]]:
    """The episodes in turn, a full shard at a time."""
    group: list[PackedEpisode] = []
    memory_bytes = 0
    for episode in episodes:
        group.append(episode)
        memory_bytes += episode.memory_bytes
        if is_full(len(group), memory_bytes):
            yield group
            group, memory_bytes = [], 0
    if group:
        yield group


def is_full(episodes: int, memory_bytes: int) -> bool:
    return episodes >= SHARD_EPISODES or memory_bytes >= SHARD_MEMORY_BYTES
