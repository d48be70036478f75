"""Reading a dataset."""

import html
from collections import defaultdict, deque
from collections.abc import Iterator, Mapping, Sequence
from contextlib import suppress
from functools import cached_property
from itertools import groupby
from pathlib import Path
from typing import TYPE_CHECKING, Any, Self

from footfall.config.values import Location
from footfall.errors import DatasetError, GoneError, SetupError
from footfall.schemas import Manifest
from footfall.schemas.clip import Clip, splits_called
from footfall.schemas.episode import Episode
from footfall.schemas.manifest import CATALOGUE, MANIFEST, SHARDS
from footfall.schemas.names import moment_name
from footfall.storage.checked import read_checked, read_manifest
from footfall.storage.versions import open_folder

if TYPE_CHECKING:
    import pandas as pd
    import pyarrow as pa

    from footfall.schemas.packing import PackedEpisode
    from footfall.storage.shard import Shard

RUN_OF_READS = 4  # in one shard, after which all of it is read
OPEN_SHARDS = 32  # whose tables of contents are kept, at a few megabytes each


def open_dataset(path: Location) -> Dataset:
    """Open the dataset at a path or fsspec URI, or its release N at `path@N`. No shard is read yet."""
    return path if isinstance(path, Dataset) else Dataset(path)


class Dataset(Mapping[str, Episode]):
    """The accepted episodes by clip id, as they were when the dataset was opened.

    A source's name does for an id, if it gave one episode.
    Indexing also gives a rejected clip's episode, if one was stored; `in`, `len` and iteration leave those out.

    path: absolute for a local folder, else the URI.
    manifest: the content of dataset.json.
    catalogue: clips.parquet as an Arrow table.
    clips: every clip by id, accepted or not, ordered by source and start.
    summary: what the call that returned it did, which is also what it prints as.
    """

    def __init__(self, path: Location, summary: str = "", *, may_be_new: bool = False) -> None:
        from footfall.schemas.rows import Rows
        from footfall.storage.snapshot import read_catalogue, read_snapshot

        self._folder = open_folder(path)
        self.path = self._folder.path
        is_new = may_be_new and self._folder.read(MANIFEST) is None
        self.manifest, self.catalogue = (
            (Manifest(), read_catalogue(self._folder, Manifest())) if is_new else read_snapshot(self._folder)
        )
        self.clips: Mapping[str, Clip] = Rows(self.catalogue)
        self.summary = summary
        self._last_shard: Shard | None = None
        self._open: dict[str, Shard] = {}
        self._recent: deque[str] = deque(maxlen=RUN_OF_READS)
        self._later: Dataset | None = None

    @classmethod
    def pinned(cls, path: Location) -> Self:
        """As it is now, holding the one shard that a writer dissolves to add episodes. For reading shard by shard."""
        from footfall.storage.writing.repacking import is_full

        while True:
            dataset = cls(path)
            try:
                for shard_id, record in dataset.manifest.shards.items():
                    if not is_full(record.episodes, record.memory_bytes):
                        dataset._folder.held |= {
                            name: read_checked(dataset._folder, name, checksum)
                            for name, checksum in record.paths(shard_id).items()
                        }
                return dataset
            except DatasetError:
                if read_manifest(dataset._folder) == dataset.manifest:
                    return dataset  # it is damaged, as whoever reads that shard will be told

    def clip_ids(self, *names: str) -> list[str]:
        """The clips, accepted or not, that these stand for: ids, paths or file names of sources, or `FILE@START_S`."""
        return named_clips(self.catalogue, names, self.path)

    def to_pandas(self) -> pd.DataFrame:
        """The catalogue."""
        return self.catalogue.to_pandas()

    def episodes(self, split: str | None = None) -> Iterator[Episode]:
        """The accepted episodes, of one split or of all, in an order that reads each shard once."""
        from footfall.storage.shard import PRELOAD_FROM

        splits = self._column("split")
        chosen = splits_called(split or "all", splits)
        rows = [row for row in self._accepted.values() if splits[row] in chosen]
        shards, clip_ids = self._column("shard"), self._column("clip_id")
        rows.sort(key=lambda row: (shards[row] or "", clip_ids[row]))
        for shard_id, group in groupby(rows, shards.__getitem__):
            if len(wanted := list(group)) >= PRELOAD_FROM:
                with suppress(DatasetError):  # each episode is then looked for, or fails, by itself
                    self.shard(shard_id).preload()
            yield from (self[clip_ids[row]] for row in wanted)

    def shard(self, shard_id: str) -> Shard:
        """One of the manifest's shards. The last one is kept."""
        from footfall.storage.shard import Shard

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
        clip = self.clips.get(clip_id) or self._only_clip_of(clip_id)
        try:
            return self._read(clip)
        except DatasetError:
            # A writer may have moved the episode to another shard since.
            if self._later is None or clip.shard in self._later.manifest.shards:
                self._later = Dataset(self.path)
            if clip.shard in self._later.manifest.shards or clip.shard not in self.manifest.shards:
                raise
        if (moved := self._later.clips.get(clip.clip_id)) is None or moved.digest != clip.digest:
            raise GoneError(f"{self.path}: clip {clip.clip_id} has been removed or replaced; open the dataset again")
        episode, self._later = self._later[clip.clip_id], self._later._latest()
        return episode

    def _only_clip_of(self, name: str) -> Clip:
        try:
            named = self.clip_ids(name)
        except SetupError as error:
            raise KeyError(str(error)) from None
        if len(accepted := [each for each in named if each in self]) > 1:
            raise KeyError(f"{name} gave {len(accepted)} episodes; `clip_ids({name!r})` lists them")
        return self.clips[(accepted or named)[0]]

    def _read(self, clip: Clip) -> Episode:
        clip_id = clip.clip_id
        shard_id = clip.shard
        if shard_id is None and not clip.accepted:
            raise KeyError(f"clip {clip_id} was rejected ({', '.join(clip.reasons)}), and no episode was stored for it")
        if shard_id is None or shard_id not in self.manifest.shards:
            raise self._folder.error(CATALOGUE, f"puts clip {clip_id} in the unknown shard {shard_id}")

        shard, packed = self._picked_out(shard_id, clip) or (whole := self.shard(shard_id), whole.packed(clip_id))
        episode = shard.unpack(packed)
        if clip.accepted and episode.defect:
            raise self._folder.error(shard.path(), f"clip {clip_id} is accepted, but {episode.defect}")
        return episode

    def _picked_out(self, shard_id: str, clip: Clip) -> tuple[Shard, PackedEpisode] | None:
        """For reads that jump from shard to shard. None for others, and for damage, which a whole read will name."""
        from footfall.storage.shard import Shard

        self._recent.append(shard_id)
        staying = set(self._recent) == {shard_id} and len(self._recent) == RUN_OF_READS
        held = self._last_shard is not None and self._last_shard.id == shard_id
        if staying or held or self._folder.local is None or len(self.manifest.shards) == 1:
            return None
        with suppress(DatasetError):
            shard = self._open.pop(shard_id, None) or Shard(
                self._folder, shard_id, self.manifest.shards[shard_id], True
            )
            self._open = dict([*self._open.items(), (shard_id, shard)][-OPEN_SHARDS:])
            if (packed := shard.packed(clip.clip_id)).digest() == clip.digest:
                return shard, packed
        return None

    def __contains__(self, clip_id: object) -> bool:
        return clip_id in self._accepted

    def __iter__(self) -> Iterator[str]:
        return iter(self._accepted)

    def __len__(self) -> int:
        return len(self._accepted)

    def __repr__(self) -> str:
        return f"<Dataset {self.path}: {len(self)} episodes of {self.catalogue.num_rows} clips>"

    def __str__(self) -> str:
        return self.summary or repr(self)

    def __fspath__(self) -> str:
        return self.path

    def _repr_html_(self) -> str:
        shown = self.catalogue.select(["clip_id", "source", "start_s", "end_s", "split", "tracks", "reasons"])
        return f"<p>{html.escape(repr(self))}</p>{shown.to_pandas().to_html(max_rows=12)}"

    def _latest(self) -> Dataset:
        return self if self._later is None else self._later

    def __getstate__(self) -> dict[str, Any]:
        """A dataset can be sent to another process, but an open shard cannot."""
        return self.__dict__ | {"_last_shard": None, "_open": {}, "_later": None}

    @cached_property
    def _accepted(self) -> dict[str, int]:
        accepted = self._column("accepted")
        return {clip_id: row for row, clip_id in enumerate(self.clips) if accepted[row]}

    def _column(self, name: str) -> list[Any]:
        return self.catalogue[name].to_pylist()


def named_clips(catalogue: pa.Table, names: Sequence[str], dataset: str) -> list[str]:
    clip_ids, by_name = catalogue["clip_id"].to_pylist(), defaultdict(list)
    sources, starts_s = catalogue["source"].to_pylist(), catalogue["start_s"].to_pylist()
    for clip_id, source, start_s in zip(clip_ids, sources, starts_s, strict=True):
        for name in {source, source.rpartition("/")[2], moment_name(source, start_s)} - {""}:
            by_name[name].append(clip_id)
    by_name.update({clip_id: [clip_id] for clip_id in clip_ids})
    found = [by_name.get(name) or by_name.get(str(Path(name).absolute())) for name in names]
    if None in found:
        raise SetupError(f"{dataset} has no clip or source called {names[found.index(None)]}")
    return list(dict.fromkeys(clip_id for each in found for clip_id in each or ()))
