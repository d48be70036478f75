"""dataset.json: the one record that says which files make up a dataset, and what they must contain."""

import hashlib
import json
import re
from dataclasses import asdict, dataclass, field, replace
from typing import Any, Self

FORMAT = "footfall"
FORMAT_VERSION = 1
MANIFEST = "dataset.json"
CATALOGUE = "clips.parquet"
SHARDS = "shards"
SHARD_ID = re.compile(r"[0-9a-f]{16}")
MOST_RELEASES = 10_000

_NAME_INSIDE = re.compile(r"\w[\w.]*(/\w[\w.]*)*")


@dataclass(frozen=True)
class Checksum:
    """What one file must contain."""

    size: int
    sha256: str

    def __post_init__(self) -> None:
        if not isinstance(self.size, int) or not isinstance(self.sha256, str):
            raise ValueError("has a checksum that is not a size and a hash")

    @classmethod
    def of(cls, content: bytes) -> Self:
        return cls(len(content), hashlib.sha256(content).hexdigest())


@dataclass(frozen=True)
class ShardRecord:
    """One shard: its number of episodes, their size in memory, and its files by their names inside it."""

    episodes: int
    memory_bytes: int
    files: dict[str, Checksum]

    def paths(self, shard_id: str) -> dict[str, Checksum]:
        """The files by their names inside the dataset."""
        return {f"{SHARDS}/{shard_id}/{name}": checksum for name, checksum in self.files.items()}


@dataclass(frozen=True)
class Release:
    """What a published dataset has besides.

    number: counts from 1 at each destination.
    date: the day on which it was published, as YYYY-MM-DD.
    licence: the publisher's, for the whole; None if unknown.
    withdrawn: marks of the sources that this release and later ones leave out.
    archived: whether `versions/` keeps this release and the earlier ones.
    documents: the data card and the Croissant file.
    """

    number: int
    date: str
    title: str
    description: str = ""
    licence: str | None = None
    withdrawn: list[str] = field(default_factory=list)
    archived: bool = True
    documents: dict[str, Checksum] = field(default_factory=dict)


@dataclass(frozen=True)
class Manifest:
    """The content of dataset.json. `catalogue` is None only until a new dataset's first commit."""

    format_version: int = FORMAT_VERSION
    settings: dict[str, Any] = field(default_factory=dict)
    models: dict[str, Any] = field(default_factory=dict)
    sources: dict[str, dict[str, Any]] = field(default_factory=dict)
    catalogue: Checksum | None = None
    shards: dict[str, ShardRecord] = field(default_factory=dict)
    release: Release | None = None

    def encode(self) -> bytes:
        """The file, which carries its own checksum because no other file vouches for it."""
        body = {"format": FORMAT, **asdict(self)}
        if self.release is None:
            del body["release"]
        return _serialise(body | {"sha256": _checksum(body)})


def parse_manifest(content: bytes) -> Manifest:
    """Raises ValueError with the cause, or whatever a wrong type or a missing entry leads to."""
    try:
        body = json.loads(content)
    except (ValueError, RecursionError) as error:
        raise ValueError(f"is damaged, or not a Footfall dataset's: {error}") from error
    if not isinstance(body, dict) or body.get("format") != FORMAT:
        raise ValueError("does not describe a Footfall dataset")
    # The version comes first: a newer format may differ in anything else, even in how it is checksummed.
    if body["format_version"] > FORMAT_VERSION:
        raise ValueError(
            f"has format version {body['format_version']}, newer than the version {FORMAT_VERSION} "
            "that this Footfall reads; upgrade Footfall"
        )
    shards = {shard_id: _shard_record(shard_id, entry) for shard_id, entry in body["shards"].items()}
    if body.pop("sha256") != _checksum(body):
        raise ValueError("is damaged or was edited: its content does not match its checksum")
    catalogue = None if body["catalogue"] is None else Checksum(**body["catalogue"])
    described = body["settings"], body["models"], body["sources"]
    if not all(isinstance(each, dict) for each in (*described, *body["sources"].values())):
        raise ValueError("has settings, models or sources that are not records")
    release = _release(body["release"]) if "release" in body else None
    return Manifest(body["format_version"], *described, catalogue, shards, release)


def _shard_record(shard_id: str, entry: dict[str, Any]) -> ShardRecord:
    if not SHARD_ID.fullmatch(shard_id):
        raise ValueError(f"names a shard outside the dataset's folder of shards: {shard_id!r}")
    for name in entry["files"]:
        if not _NAME_INSIDE.fullmatch(name):
            raise ValueError(f"names a file outside the folder of shard {shard_id}: {name!r}")
    files = {name: Checksum(**checksum) for name, checksum in entry["files"].items()}
    return ShardRecord(int(entry["episodes"]), int(entry["memory_bytes"]), files)


def _release(entry: dict[str, Any]) -> Release:
    if type(entry["number"]) is not int or not 1 <= entry["number"] <= MOST_RELEASES:
        raise ValueError(f"has the release number {entry['number']!r}, which is not from 1 to {MOST_RELEASES:,}")
    for name in entry["documents"]:
        if not _NAME_INSIDE.fullmatch(name):
            raise ValueError(f"names a document outside the dataset's folder: {name!r}")
    return replace(Release(**entry), documents={name: Checksum(**each) for name, each in entry["documents"].items()})


def _serialise(body: dict[str, Any]) -> bytes:
    return json.dumps(body, indent=1, sort_keys=True, allow_nan=False).encode() + b"\n"


def _checksum(body: dict[str, Any]) -> str:
    return Checksum.of(_serialise(body)).sha256
