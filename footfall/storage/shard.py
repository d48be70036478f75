"""Writing a group of episodes as a shard, and reading them back from checked files."""

from collections.abc import Iterable, Mapping
from contextlib import AbstractContextManager
from typing import Any

import numpy as np

from footfall.schemas.episode import Episode
from footfall.schemas.manifest import SHARDS, Checksum, ShardRecord
from footfall.schemas.packing import PackedEpisode, check_map, unpack_map, unpack_people, unpack_walker
from footfall.schemas.tables import MAP_TABLE, PEOPLE, WALKER, TableReader, encode_table
from footfall.storage.checked import read_checked
from footfall.storage.folder import Folder

MAPS = "maps.zarr"
PRELOAD_FROM = 33  # reads of one shard: just more than a shuffled simulator makes before it opens another

_DECODING_ERROR = Exception  # zarr does not check its metadata, and fails wherever a wrong value is first used


def write_shard(folder: Folder, episodes: Iterable[PackedEpisode]) -> tuple[str, ShardRecord]:
    """Write the files, and return the id and record that make them a shard once the manifest holds them."""
    record, files = encode_shard(episodes)
    shard_id = id_of(record.files)
    for name, content in files.items():
        folder.write(f"{SHARDS}/{shard_id}/{name}", content)
    return shard_id, record


def encode_shard(episodes: Iterable[PackedEpisode]) -> tuple[ShardRecord, dict[str, bytes]]:
    """The record, and the files by their names inside the shard."""
    from footfall.schemas.maps import encode_maps  # zarr is slow to import, and the catalogue does not need it.

    ordered = sorted(episodes, key=lambda episode: episode.clip_id)
    files = {
        WALKER: encode_table(WALKER, {episode.clip_id: episode.walker for episode in ordered}),
        PEOPLE: encode_table(PEOPLE, {episode.clip_id: episode.people for episode in ordered}),
        **{f"{MAPS}/{name}": content for name, content in sorted(encode_maps(ordered).items())},
    }
    checksums = {name: Checksum.of(content) for name, content in files.items()}
    return ShardRecord(len(ordered), sum(episode.memory_bytes for episode in ordered), checksums), files


def id_of(files: Mapping[str, Checksum]) -> str:
    """A shard's id, which follows from its files."""
    names = sorted(files, key=lambda name: (name != WALKER, name != PEOPLE, name))
    return Checksum.of("".join(files[name].sha256 for name in names).encode()).sha256[:16]


class Shard:
    """A shard's files, checked and held in memory. An episode is decompressed only when it is asked for."""

    def __init__(self, folder: Folder, shard_id: str, record: ShardRecord, in_place: bool = False) -> None:
        """in_place: leave a local shard's files on the disk, unchecked. Each episode's digest must then be checked."""
        from footfall.schemas.maps import MapReader  # zarr is slow to import, and the catalogue does not need it.

        self.id = shard_id
        self._folder, self._reads = folder, 0
        self._preload_at = None if in_place else PRELOAD_FROM
        needed = {name: checksum for name, checksum in record.files.items() if name != MAP_TABLE}
        sources: dict[str, Any]
        if in_place and folder.local:
            root = folder.local / self.path()
            with self._blaming(""):
                found = {each: each.stat().st_size for each in root.rglob("*") if not each.is_dir()}
                if found != {root / name: checksum.size for name, checksum in record.files.items()}:
                    raise ValueError("has other files than those listed")  # a pipe, say, which may have no end
            sources = {name: root / name for name in (WALKER, PEOPLE, MAPS)}
        else:
            files = {name: read_checked(folder, self.path(name), checksum) for name, checksum in needed.items()}
            sources = files | {MAPS: {name.removeprefix(f"{MAPS}/"): content for name, content in files.items()}}
        with self._blaming(WALKER):
            self._walker = TableReader(WALKER, sources[WALKER])
        with self._blaming(PEOPLE):
            self._people = TableReader(PEOPLE, sources[PEOPLE])
        with self._blaming(MAPS):
            self._maps = MapReader(sources[MAPS])

    def path(self, name: str = "") -> str:
        """The name, within the dataset, of the shard or of one of its files."""
        return f"{SHARDS}/{self.id}/{name}".rstrip("/")

    @property
    def clip_ids(self) -> set[str]:
        """Every clip that any of the files mentions."""
        return {*self._walker.row_groups, *self._people.row_groups, *self._maps.spans}

    def preload(self) -> None:
        """Decompress all the maps at once, which is several times quicker than one by one."""
        with self._blaming(MAPS):
            self._maps.preload()

    def packed(self, clip_id: str) -> PackedEpisode:
        self._reads += 1
        if self._reads == self._preload_at:
            self.preload()
        with self._blaming(WALKER):
            walker = self._walker.columns(clip_id)
        with self._blaming(PEOPLE):
            people = self._people.columns(clip_id)
        return PackedEpisode(clip_id, walker, people, *self.packed_map(clip_id))

    def packed_map(self, clip_id: str) -> tuple[np.ndarray, np.ndarray]:
        with self._blaming(MAPS):
            runs, values = self._maps.read(clip_id, "runs"), self._maps.read(clip_id, "values")
            check_map(runs, values)
        return runs, values

    def unpack(self, packed: PackedEpisode) -> Episode:
        with self._blaming(WALKER):
            walker = unpack_walker(packed.walker)
        with self._blaming(PEOPLE):
            people = unpack_people(packed.people)
        with self._blaming(MAPS):
            ground = unpack_map(packed.runs, packed.values)
        with self._blaming(""):
            return Episode(packed.clip_id, walker, people, ground)

    def _blaming(self, name: str) -> AbstractContextManager[None]:
        return self._folder.blaming(self.path(name), _DECODING_ERROR)
