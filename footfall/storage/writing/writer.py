"""Creating a dataset, and adding to it."""

import json
from collections.abc import Iterable, Mapping
from contextlib import AbstractContextManager, ExitStack
from dataclasses import replace
from types import MappingProxyType
from typing import Any, Self

import pyarrow as pa

from footfall.config.display import notify
from footfall.config.values import Location
from footfall.schemas.catalogue import encode_catalogue, episode_columns, of_sources
from footfall.schemas.clip import EXCLUDED, LOST, WRITER_COLUMNS, Clip, unchecked_clip, with_exclusion, with_reasons
from footfall.schemas.episode import FRAME_RATE_HZ, Episode
from footfall.schemas.manifest import MANIFEST, Checksum
from footfall.schemas.packing import PackedEpisode
from footfall.storage.checked import read_manifest
from footfall.storage.folder import Folder
from footfall.storage.snapshot import read_snapshot, settle_catalogue, sweep_shards, switch_to
from footfall.storage.writing.draft import Draft
from footfall.storage.writing.pace import Pace
from footfall.storage.writing.repacking import Packer

_NO_EPISODE = {"shard": None, "frames": 0, "tracks": 0, "complete": False, "digest": None}


class DatasetWriter:
    """Creates a dataset, or reopens one to change it. Use it in a `with` block.

    Changes become visible at `commit`. It also runs on leaving the block, even by an exception, and after a change
    that fills a shard or comes 30 s after the last commit, unless commits would then take over a tenth of the time.

    path: absolute for a local folder, else the URI.
    clips: every clip by id, committed or not, ordered by source and start. Iterating goes over a snapshot.
    manifest: the content of dataset.json, with any description that is not yet committed.
    """

    def __init__(self, path: Location) -> None:
        from footfall.storage.locking.claim import claim  # filelock is slow to import, and readers do not need it.

        with ExitStack() as stack:
            self._folder = stack.enter_context(claim(Folder(path)))
            self.manifest, catalogue = read_snapshot(self._folder)
            settle_catalogue(self._folder, self.manifest)
            sweep_shards(self._folder, self.manifest)
            self._claim: ExitStack | None = stack.pop_all()
        self._draft = Draft(catalogue)
        self._packer = Packer(self._folder, self.manifest.shards, self._draft)
        self._pace = Pace()
        self._committed = self._attempted = self.manifest
        self._changed = self.manifest.catalogue is None
        self.path = self._folder.path
        self.clips: Mapping[str, Clip] = MappingProxyType(self._draft)

    @property
    def catalogue(self) -> pa.Table:
        """`clips` as an Arrow table. Asking for it after a change copies the table."""
        return self._draft.snapshot().table

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *exception: object) -> None:
        self.close()

    def describe(
        self,
        settings: Mapping[str, Any] | None = None,
        models: Mapping[str, Any] | None = None,
        sources: Mapping[str, Mapping[str, Any]] | None = None,
    ) -> None:
        """Replace the settings or the models, or add sources by their ids. Everything must be plain JSON."""
        self._check_open()
        described = replace(
            self.manifest,
            settings=self.manifest.settings if settings is None else _as_json(settings),
            models=self.manifest.models if models is None else _as_json(models),
            sources=self.manifest.sources | _as_json(sources or {}),
        )
        self._changed |= described != self.manifest
        self.manifest = described

    def add(self, clip: Clip, episode: Episode | None = None) -> None:
        """Add a clip, or replace the one with its id together with its episode. Only a rejected clip may have none."""
        if episode is None:
            self._put(unchecked_clip(vars(clip) | _NO_EPISODE), self.clips.get(clip.clip_id))
            return
        if episode.clip_id != clip.clip_id:
            raise ValueError(f"Clip {clip.clip_id!r} was given the episode of {episode.clip_id!r}")
        if clip.accepted and episode.defect:
            raise ValueError(f"Clip {clip.clip_id!r} cannot be accepted: {episode.defect}")
        packed = PackedEpisode.of(episode)
        clip = unchecked_clip(vars(clip) | episode_columns(episode) | {"shard": None, "digest": packed.digest()})
        if clip.end_s == clip.start_s:
            clip = replace(clip, end_s=clip.start_s + episode.frames / FRAME_RATE_HZ)

        old = self.clips.get(clip.clip_id)
        # Adding an episode again is free, unless that is how a damaged shard is being repaired.
        if old and old.digest == clip.digest and (old.shard is None or self._packer.is_intact(old.shard)):
            self.update(clip)
        else:
            self._put(clip, old, packed)

    def update(self, clip: Clip) -> None:
        """Change a clip's row of the catalogue, and keep its episode."""
        old = self.clips[clip.clip_id]
        self._put(unchecked_clip(vars(clip) | {name: getattr(old, name) for name in WRITER_COLUMNS}), old)

    def remove(self, clip_id: str) -> None:
        """Remove a clip and its episode."""
        self._check_open()
        self._draft.remove(clip_id)
        self._changed = True
        self._commit_if_due()

    def remove_source(self, source_id: str) -> None:
        """Remove a source's entry, and all of its clips."""
        with self.together():
            for clip_id in of_sources(self.catalogue, [source_id])["clip_id"].to_pylist():
                self.remove(clip_id)
            sources = {key: source for key, source in self.manifest.sources.items() if key != source_id}
            self.manifest, self._changed = replace(self.manifest, sources=sources), True

    def repair(self, source_ids: Iterable[str] | None = None) -> int:
        """Give up the episodes of damaged shards, and say how many. Their clips stay listed, as `lost`.

        What is left of such a shard goes to `damaged/`. With `source_ids`, other sources' full shards are not read.
        """
        suspects = (
            None if source_ids is None else set(of_sources(self.catalogue, source_ids)["shard"].unique().to_pylist())
        )
        if not (damaged := self._packer.set_aside_damaged(suspects)):
            return 0
        lost = [clip for clip in self.clips.values() if clip.shard in damaged]
        with self.together():
            for clip in lost:
                self.add(clip if set(clip.reasons) - {EXCLUDED} else with_reasons(clip, (LOST, *clip.reasons)))
        self.commit()
        notify(
            f"{self.path}: {len(lost):,} episodes were in damaged shards. The commands that made them make them again"
        )
        return len(lost)

    def lacks(self, clip_id: str) -> bool:
        """Whether a clip is new, or its episode was lost."""
        return clip_id not in self.clips or LOST in self.clips[clip_id].reasons

    def restore(self, clip: Clip, episode: Episode) -> None:
        """Add a clip that it lacks. One that was excluded stays so."""
        self.add(with_exclusion(clip, EXCLUDED in self.clips.get(clip.clip_id, clip).reasons), episode)

    def together(self) -> AbstractContextManager[None]:
        """A block with no automatic commit in it, so that a killed job leaves all of its changes or none."""
        return self._pace.paused()

    def commit(self) -> None:
        """Make all changes visible at once. If this fails, they still wait, and it may be called again."""
        self._check_open()
        with self._pace.committing():
            stored = read_manifest(self._folder)
            # An interrupted commit may have got further than this object knows.
            if stored not in (self._committed, self._attempted):
                raise self._folder.error(MANIFEST, "was changed by another writer; nothing more was committed")
            self._committed = stored
            if self._changed:
                settle_catalogue(self._folder, stored)
                shards = self._packer.pack_all()
                catalogue = encode_catalogue(self.catalogue)
                self._attempted = manifest = replace(self.manifest, catalogue=Checksum.of(catalogue), shards=shards)
                if manifest != stored:
                    switch_to(self._folder, manifest, catalogue)
                self.manifest = self._committed = manifest
                self._changed = False
            settle_catalogue(self._folder, self._committed)
            sweep_shards(self._folder, self._committed)

    def close(self) -> None:
        """Commit, and free the dataset for another writer."""
        if self._claim is not None:
            with self._claim:
                try:
                    self.commit()
                finally:
                    self._claim = None

    def _put(self, clip: Clip, old: Clip | None, episode: PackedEpisode | None = None) -> None:
        self._check_open()
        if clip.accepted and not clip.complete:
            raise ValueError(f"Clip {clip.clip_id!r} cannot be accepted without a complete episode")
        if old is None or (old.shard, old.digest) != (clip.shard, clip.digest) or old != clip:
            self._draft.check(clip)
            self._changed = True
            if episode is not None:
                self._packer.hold(episode)
            self._draft.put(clip)
        self._commit_if_due(new_shard=episode is not None and self._packer.pack_if_full())

    def _commit_if_due(self, *, new_shard: bool = False) -> None:
        if self._changed and self._pace.is_due(new_shard=new_shard):
            self.commit()

    def _check_open(self) -> None:
        if self._claim is None:
            raise self._folder.error("", "this writer is closed")


def _as_json(value: Mapping[str, Any]) -> dict[str, Any]:
    """The value as it will be read back, so that a tuple does not differ from its list."""
    return json.loads(json.dumps(dict(value), allow_nan=False))
