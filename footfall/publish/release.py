"""From a dataset to its next release at a destination."""

import os
from collections.abc import Mapping
from contextlib import AbstractContextManager
from dataclasses import dataclass, replace
from datetime import UTC, datetime
from typing import Any, Protocol

import pyarrow as pa
import pyarrow.compute as pc

from footfall.config.values import Location
from footfall.errors import RefusedError
from footfall.publish.card import data_card
from footfall.publish.compaction import Progress, Receiver, send_episodes
from footfall.publish.croissant import croissant
from footfall.publish.options import Options
from footfall.publish.privacy import public_catalogue, public_place, public_record
from footfall.publish.selection import check_splits, find_source, source_keys, withdrawal_mark
from footfall.publish.store import open_store
from footfall.schemas import Manifest
from footfall.schemas.catalogue import encode_catalogue
from footfall.schemas.manifest import CATALOGUE, MANIFEST, MOST_RELEASES, Checksum, Release
from footfall.schemas.texts import among
from footfall.storage.dataset import Dataset
from footfall.storage.versions import CARD, CROISSANT, split_number


@dataclass(frozen=True)
class Published:
    number: int
    is_new: bool
    episodes: int
    withdrawn_episodes: int
    sent_bytes: int
    notice: str


class Destination(Receiver, Protocol):
    latest: Dataset | None
    archives: bool
    sent: list[int]
    notice: str

    def commit(self, number: int, front: Mapping[str, bytes], manifest: Manifest) -> None:
        """Make the latest release of the shards that were sent, and of these files."""


def publish(
    dataset: Dataset, destination: Location, options: Options | None = None, progress: Progress = lambda episodes: None
) -> Published:
    """Publish the accepted episodes. If the latest release there is the same, no new one is made."""
    location, options = os.fspath(destination), options or Options()
    withdrawing, restoring = (
        {withdrawal_mark(find_source(dataset.catalogue, name)) for name in names}
        for names in (options.withdraw, options.restore)
    )
    # Once before the destination is touched, so that a refusal leaves nothing there.
    rows = _shipped(dataset, withdrawing)
    with _open(location, options.public) as target:
        last = target.latest.manifest.release if target.latest is not None else None
        release = _described(last or Release(0, "", public_place(location), archived=target.archives), options)
        withdrawn = set(release.withdrawn) - restoring | withdrawing
        rows = rows if withdrawn == withdrawing else _shipped(dataset, withdrawn)
        check_splits(rows, "take one out with `footfall remove`, or with --withdraw")
        rows, shards = send_episodes(rows, [dataset], target, target.latest, progress, map_tables=True)

        catalogue = encode_catalogue(rows)
        manifest = replace(_public_manifest(dataset, rows), catalogue=Checksum.of(catalogue), shards=shards)
        release = replace(release, withdrawn=sorted(withdrawn))
        if is_new := target.latest is None or _sealed(manifest, release, rows)[0] != target.latest.manifest:
            if release.number == MOST_RELEASES:
                raise RefusedError(f"{location}: has {MOST_RELEASES:,} releases, which is the limit")
            release = replace(release, number=release.number + 1, date=datetime.now(UTC).date().isoformat())
        sealed, front = _sealed(manifest, release, rows)
        target.commit(release.number, {CATALOGUE: catalogue, **front}, sealed)
    return Published(release.number, is_new, len(rows), len(dataset) - len(rows), sum(target.sent), target.notice)


def _open(location: str, public: bool) -> AbstractContextManager[Destination]:
    if split_number(location)[1] is not None:
        raise RefusedError(f"{location}: a release never changes; leave out the number, and the next one is made")
    if location.startswith("hf://"):
        from footfall.publish.hub import open_hub  # huggingface_hub is slow to import

        return open_hub(location, public)
    if public:
        raise RefusedError(f"{location}: --public is for the Hub; who may read a folder or a bucket is set there")
    return open_store(location)


def _shipped(dataset: Dataset, withdrawn: set[str]) -> pa.Table:
    """The rows of a release. They keep their order, which is the order of an evaluation's results."""
    catalogue, keys = dataset.catalogue, source_keys(dataset.catalogue)
    allowed = [key for key in pc.unique(keys).to_pylist() if withdrawal_mark(key) not in withdrawn]
    rows = catalogue.filter(pc.and_(catalogue["accepted"], among(keys, allowed)))
    if not len(rows):
        raise RefusedError(f"{dataset.path}: has no accepted episode to publish")
    return public_catalogue(rows)


def _described(last: Release, options: Options) -> Release:
    given = {"title": options.title, "description": options.description, "licence": options.licence}
    texts: dict[str, Any] = {name: text for name, text in given.items() if text is not None}
    return replace(last, **texts)


def _public_manifest(dataset: Dataset, rows: pa.Table) -> Manifest:
    own, shipped = dataset.manifest, set(pc.unique(rows["source_id"]).to_pylist())
    sources = {key: public_record(source) for key, source in own.sources.items() if key in shipped}
    return Manifest(settings=public_record(own.settings), models=public_record(own.models), sources=sources)


def _sealed(manifest: Manifest, release: Release, rows: pa.Table) -> tuple[Manifest, dict[str, bytes]]:
    """The manifest with the checksums of its documents, and all of those as files."""
    documents = {CARD: data_card(manifest, release, rows), CROISSANT: croissant(manifest, release, rows)}
    checksums = {name: Checksum.of(content) for name, content in documents.items()}
    sealed = replace(manifest, release=replace(release, documents=checksums))
    return sealed, documents | {MANIFEST: sealed.encode()}
