"""Shards that hold exactly the chosen episodes. At most one is undersized, and as few as can be are packed anew."""

from collections import defaultdict
from collections.abc import Callable, Iterator, Mapping, Sequence
from concurrent.futures import ThreadPoolExecutor
from dataclasses import replace
from functools import partial
from typing import Protocol

import pyarrow as pa

from footfall.errors import DatasetError
from footfall.publish.map_table import encode_map_table
from footfall.schemas.manifest import CATALOGUE, SHARDS, Checksum, ShardRecord
from footfall.schemas.packing import PackedEpisode
from footfall.schemas.tables import MAP_TABLE
from footfall.schemas.texts import translated
from footfall.storage.dataset import Dataset
from footfall.storage.shard import encode_shard, id_of
from footfall.storage.writing.repacking import is_full, shard_groups

THREADS = 8  # most of their time goes on waiting for a disk or a server

type Stored = tuple[str, str]
"""An episode's clip id and digest."""

type Progress = Callable[[int], None]
"""Is told how many more episodes are in place."""


class Receiver(Protocol):
    def holds(self, name: str, checksum: Checksum) -> bool:
        """Whether this file of a shard is there already."""

    def send(self, files: Mapping[str, bytes]) -> None:
        """Take files of one shard. Several threads call this at once."""


def send_episodes(
    catalogue: pa.Table,
    datasets: Sequence[Dataset],
    receiver: Receiver,
    earlier: Dataset | None = None,
    progress: Progress = lambda episodes: None,
    map_tables: bool = False,
) -> tuple[pa.Table, dict[str, ShardRecord]]:
    """Send the catalogue's episodes from the datasets. Returns it with their new shards, and those shards' records.

    earlier: a dataset that the receiver has. Its shards are preferred, since they need not be sent.
    map_tables: whether each shard is to have its maps as a table too.
    """
    offers = [offer for dataset in datasets for offer in _offers(dataset)]
    held = [offer for offer in _offers(earlier) if not offer.missing_at(receiver)] if earlier is not None else []
    whole, loose = _choose(held + offers, {(clip_id, digest) for clip_id, digest in _stored(catalogue) if digest})

    records: dict[str, ShardRecord] = {}
    homes: dict[str, str] = {}

    def deliver(record: ShardRecord, read: Callable[[str], bytes], clip_ids: list[str], table: bytes | None) -> int:
        if table is not None:
            record = replace(record, files=record.files | {MAP_TABLE: Checksum.of(table)})
        records[shard_id := id_of(record.files)] = record
        homes.update(dict.fromkeys(clip_ids, shard_id))
        missing = _missing(receiver, shard_id, record).items()
        receiver.send({path: table if table and name == MAP_TABLE else read(name) for name, path in missing})
        return record.episodes

    def copy(offer: _Offer) -> int:
        table = offer.map_table() if map_tables and MAP_TABLE not in offer.record.files else None
        return deliver(offer.record, partial(offer.dataset.shard_file, offer.id), offer.clip_ids, table)

    with ThreadPoolExecutor(THREADS) as pool:
        for episodes in pool.map(copy, whole):
            progress(episodes)
    for group in shard_groups(_unpacked(offers, loose)):
        record, files = encode_shard(group)
        maps = sorted((episode.clip_id, episode.runs, episode.values) for episode in group)
        table = encode_map_table(maps) if map_tables else None
        progress(deliver(record, files.__getitem__, [episode.clip_id for episode in group], table))

    shards = translated(catalogue["clip_id"], homes)
    return catalogue.set_column(catalogue.column_names.index("shard"), "shard", shards), dict(sorted(records.items()))


class _Offer:
    """A shard of some dataset."""

    def __init__(self, dataset: Dataset, shard_id: str, members: set[Stored]) -> None:
        self.dataset, self.id, self.members = dataset, shard_id, members
        self.record = dataset.manifest.shards[shard_id]
        self.is_full = is_full(self.record.episodes, self.record.memory_bytes)
        # Files that do not give the shard's id were changed by another tool, and may hold more than the episodes.
        self.is_copyable = len(members) == self.record.episodes and id_of(self.record.files) == shard_id

    def missing_at(self, receiver: Receiver) -> dict[str, str]:
        return _missing(receiver, self.id, self.record)

    @property
    def clip_ids(self) -> list[str]:
        return sorted(clip_id for clip_id, _ in self.members)

    def map_table(self) -> bytes:
        shard = self.dataset.shard(self.id)
        shard.preload()
        return encode_map_table((clip_id, *shard.packed_map(clip_id)) for clip_id in self.clip_ids)


def _offers(dataset: Dataset) -> list[_Offer]:
    members: dict[str, set[Stored]] = defaultdict(set)
    for shard_id, row in zip(dataset.catalogue["shard"].to_pylist(), _stored(dataset.catalogue), strict=True):
        members[shard_id].add(row)
    return [_Offer(dataset, shard_id, members[shard_id]) for shard_id in sorted(dataset.manifest.shards)]


def _choose(offers: list[_Offer], wanted: set[Stored]) -> tuple[list[_Offer], set[Stored]]:
    """The shards to take as they are, and the episodes that are left to pack."""
    whole = []
    for offer in sorted(offers, key=lambda offer: not offer.is_full):
        if offer.is_copyable and (offer.members <= wanted if offer.is_full else offer.members == wanted):
            whole.append(offer)
            wanted -= offer.members
    return whole, wanted


def _unpacked(offers: list[_Offer], wanted: set[Stored]) -> Iterator[PackedEpisode]:
    for offer in offers:
        for clip_id, digest in sorted(offer.members & wanted):
            wanted.remove((clip_id, digest))
            yield offer.dataset.shard(offer.id).packed(clip_id)
    if wanted:
        raise DatasetError(f"{CATALOGUE}: puts clip {min(wanted)[0]} in an unknown shard; run `footfall verify`")


def _missing(receiver: Receiver, shard_id: str, record: ShardRecord) -> dict[str, str]:
    """The paths of the files to send, by their names inside the shard."""
    paths = {name: f"{SHARDS}/{shard_id}/{name}" for name in record.files}
    return {name: path for name, path in paths.items() if not receiver.holds(path, record.files[name])}


def _stored(catalogue: pa.Table) -> list[Stored]:
    return list(zip(catalogue["clip_id"].to_pylist(), catalogue["digest"].to_pylist(), strict=True))
