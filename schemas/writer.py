"""Creating a dataset, and adding to it."""

import json
from collections.abc import Mapping
from contextlib import ExitStack
from dataclasses import replace
from typing import Any, Self

from .catalogue import CATALOGUE, clips_of, encode_catalogue, episode_columns, in_order
from .claim import claim
from .clip import WRITER_COLUMNS, Clip
from .episode import FRAME_RATE_HZ, Episode
from .folder import Folder, Location
from .manifest import MANIFEST, Checksum, damaged_files, read_manifest
from .packing import PackedEpisode
from .repacking import fills_a_shard, repack
from .snapshot import read_snapshot, settle_catalogue, sweep_shards, switch_to


class DatasetWriter:
    """Creates a dataset, or reopens one to change it. Use it in a `with` block.

    Changes become visible at `commit`, which also runs whenever a shard fills and on leaving the block, even by an
    exception.

    clips: every clip, committed or not, ordered by source and start; new ones stand last until they are committed.
    manifest: the content of dataset.json, with any description that is not yet committed.
    """

    def __init__(self, path: Location) -> None:
        self._folder = Folder(path)
        with ExitStack() as stack:
            stack.enter_context(claim(self._folder))
            self.manifest, catalogue = read_snapshot(self._folder)
            with self._folder.blaming(CATALOGUE, ValueError, TypeError):
                self.clips = clips_of(catalogue)
            settle_catalogue(self._folder, self.manifest)
            sweep_shards(self._folder, self.manifest)
            self._claim: ExitStack | None = stack.pop_all()
        self._committed = self._attempted = self.manifest
        self._changed = self.manifest.catalogue is None
        self._waiting: dict[str, PackedEpisode] = {}
        self._intact: dict[str, bool] = {}
        self._kinds: dict[str, type] = {}
        for clip in self.clips.values():
            self._check_measurements(clip)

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
            self._put(replace(clip, shard=None, frames=0, tracks=0, complete=False, digest=None), None)
            return
        if episode.clip_id != clip.clip_id:
            raise ValueError(f"Clip {clip.clip_id!r} was given the episode of {episode.clip_id!r}")
        if clip.accepted and episode.defect:
            raise ValueError(f"Clip {clip.clip_id!r} cannot be accepted: {episode.defect}")
        packed = PackedEpisode.of(episode)
        clip = replace(clip, shard=None, digest=packed.digest(), **episode_columns(episode))
        if clip.end_s == clip.start_s:
            clip = replace(clip, end_s=clip.start_s + episode.frames / FRAME_RATE_HZ)

        old = self.clips.get(clip.clip_id)
        if old and old.digest == clip.digest and old.shard and self._is_intact(old.shard):
            self.update(clip)
            return
        self._put(clip, packed)
        if fills_a_shard(self.manifest.shards, self._waiting):
            self.commit()

    def update(self, clip: Clip) -> None:
        """Change a clip's row of the catalogue, and keep its episode."""
        old = self.clips[clip.clip_id]
        self._put(
            replace(clip, **{name: getattr(old, name) for name in WRITER_COLUMNS}), self._waiting.get(old.clip_id)
        )

    def remove(self, clip_id: str) -> None:
        """Remove a clip and its episode."""
        self._check_open()
        del self.clips[clip_id]
        self._changed = True
        self._waiting.pop(clip_id, None)

    def commit(self) -> None:
        """Make all changes visible at once. If this fails, they still wait, and it may be called again."""
        self._check_open()
        if self._changed:
            stored = read_manifest(self._folder)
            # An interrupted commit may have got further than this object knows.
            if stored not in (self._committed, self._attempted):
                raise self._folder.error(MANIFEST, "was changed by another writer; nothing more was committed")
            settle_catalogue(self._folder, stored)
            self._committed = stored

            shards, placed = repack(self._folder, self.manifest.shards, self.clips, self._waiting)
            clips = in_order(placed.values())
            catalogue = encode_catalogue(list(clips.values()))
            self._attempted = manifest = replace(self.manifest, catalogue=Checksum.of(catalogue), shards=shards)
            if manifest != stored:
                switch_to(self._folder, manifest, catalogue)
            self.manifest = self._committed = manifest
            self.clips, self._waiting, self._intact, self._changed = clips, {}, {}, False
        # Where there is no lock, files unknown to this writer may be live for another.
        if read_manifest(self._folder) == self._committed:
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

    def _put(self, clip: Clip, packed: PackedEpisode | None) -> None:
        self._check_open()
        if clip.accepted and not clip.complete:
            raise ValueError(f"Clip {clip.clip_id!r} cannot be accepted without a complete episode")
        self._check_measurements(clip)
        old = self.clips.get(clip.clip_id)
        if old == clip and (old.shard, old.digest) == (clip.shard, clip.digest):
            return
        self._changed = True
        self.clips[clip.clip_id] = clip
        if packed is None:
            self._waiting.pop(clip.clip_id, None)
        else:
            self._waiting[clip.clip_id] = packed

    def _check_measurements(self, clip: Clip) -> None:
        """A column has one type. Refusing a clash here keeps it from failing a commit of many clips."""
        kinds = {name: type(value) for name, value in clip.measurements.items() if value is not None}
        for name, kind in kinds.items():
            if self._kinds.get(name, kind) is not kind:
                raise ValueError(
                    f"Clip {clip.clip_id!r}: measurement {name} is a {self._kinds[name].__name__} elsewhere"
                )
        self._kinds |= kinds

    def _is_intact(self, shard_id: str) -> bool:
        """Adding an episode again is free, unless that is how a damaged shard is being repaired."""
        if shard_id not in self._intact:
            self._intact[shard_id] = not damaged_files(self._folder, shard_id, self.manifest.shards[shard_id])
        return self._intact[shard_id]

    def _check_open(self) -> None:
        if self._claim is None:
            raise self._folder.error("", "this writer is closed")


def _as_json(value: Mapping[str, Any]) -> dict[str, Any]:
    """The value as it will be read back, so that a tuple does not differ from its list."""
    return json.loads(json.dumps(dict(value), allow_nan=False))
