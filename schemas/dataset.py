"""Reading a dataset."""

from collections.abc import Iterator, Mapping
from functools import cached_property
from itertools import groupby
from typing import TYPE_CHECKING, Any

from .clip import Clip
from .episode import Episode
from .folder import Location
from .manifest import CATALOGUE, SHARDS, read_checked
from .versions import open_folder

if TYPE_CHECKING:
    from .shard import Shard


def open_dataset(path: Location) -> Dataset:
    """Open the dataset at a path or fsspec URI, or its release N at `path@N`. No shard is read yet."""
    return Dataset(path)


class Dataset(Mapping[str, Episode]):
    """The accepted episodes by clip id, as they were when the dataset was opened.

    Indexing also gives a rejected clip's episode, if one was stored; `in`, `len` and iteration leave those out.

    path: absolute for a local folder, else the URI.
    manifest: the content of dataset.json.
    catalogue: clips.parquet as an Arrow table.
    clips: every clip by id, accepted or not, ordered by source and start.
    """

    def __init__(self, path: Location) -> None:
        from .rows import Rows
        from .snapshot import read_snapshot

        self._folder = open_folder(path)
        self.path = self._folder.path
        self.manifest, self.catalogue = read_snapshot(self._folder)
        self.clips: Mapping[str, Clip] = Rows(self.catalogue)
        self._last_shard: Shard | None = None

    def episodes(self, split: str | None = None) -> Iterator[Episode]:
        """The accepted episodes, of one split or of all, in an order that reads each shard once."""
        from .shard import PRELOAD_FROM

        splits = self._column("split")
        rows = [row for row in self._accepted.values() if split in (None, splits[row])]
        shards, clip_ids = self._column("shard"), self._column("clip_id")
        rows.sort(key=lambda row: (shards[row] or "", clip_ids[row]))
        for shard_id, group in groupby(rows, shards.__getitem__):
            if len(wanted := list(group)) >= PRELOAD_FROM:
                self.shard(shard_id).preload()
            yield from (self[clip_ids[row]] for row in wanted)

    def shard(self, shard_id: str) -> Shard:
        """One of the manifest's shards. The last one is kept."""
        from .shard import Shard

        shard = self._last_shard
        if shard_id not in self.manifest.shards:
            raise self._folder.error(CATALOGUE, f"names the unknown shard {shard_id}")
        if shard is None or shard.id != shard_id:
            shard = self._last_shard = Shard(self._folder, shard_id, self.manifest.shards[shard_id])
        return shard

    def shard_file(self, shard_id: str, name: str) -> bytes:
        """One file of a shard, checked but not decoded."""
        return read_checked(self._folder, f"{SHARDS}/{shard_id}/{name}", self.manifest.shards[shard_id].files[name])

    def __getitem__(self, clip_id: str) -> Episode:
        if (clip := self.clips.get(clip_id)) is None:
            raise KeyError(f"{self.path} has no clip {clip_id}")
        shard_id = clip.shard
        if shard_id is None and not clip.accepted:
            raise KeyError(f"clip {clip_id} was rejected ({', '.join(clip.reasons)}), and no episode was stored for it")
        if shard_id is None or shard_id not in self.manifest.shards:
            raise self._folder.error(CATALOGUE, f"puts clip {clip_id} in the unknown shard {shard_id}")

        shard = self.shard(shard_id)
        episode = shard.unpack(shard.packed(clip_id))
        if clip.accepted and episode.defect:
            raise self._folder.error(shard.path(), f"clip {clip_id} is accepted, but {episode.defect}")
        return episode

    def __contains__(self, clip_id: object) -> bool:
        return clip_id in self._accepted

    def __iter__(self) -> Iterator[str]:
        return iter(self._accepted)

    def __len__(self) -> int:
        return len(self._accepted)

    def __repr__(self) -> str:
        return f"<Dataset {self.path}: {len(self)} episodes of {self.catalogue.num_rows} clips>"

    def __getstate__(self) -> dict[str, Any]:
        """A dataset can be sent to another process, but an open shard cannot."""
        return self.__dict__ | {"_last_shard": None}

    @cached_property
    def _accepted(self) -> dict[str, int]:
        accepted = self._column("accepted")
        return {clip_id: row for row, clip_id in enumerate(self.clips) if accepted[row]}

    def _column(self, name: str) -> list[Any]:
        return self.catalogue[name].to_pylist()
