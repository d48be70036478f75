"""The messages of a recording, in one or many files, whole or cut short."""

import math
import re
from collections.abc import Collection, Iterator, Sequence
from contextlib import ExitStack
from functools import cache
from heapq import merge
from pathlib import Path
from typing import Any, NamedTuple, Self

from rosbags import rosbag1, rosbag2
from rosbags.serde import SerdeError
from rosbags.typesys import Stores, get_types_from_msg, get_typestore
from rosbags.typesys.store import Typestore

from footfall.errors import DatasetError
from footfall.robot.ros.salvage import ROS1_MAGIC, Record, magic_of, salvaged

TRANSFORMS = ("tf2_msgs/msg/TFMessage", "tf/msg/tfMessage")
SUFFIXES = (".bag", ".active", ".mcap", ".db3")

_DAMAGE = Exception
"""The readers and their decompressors share no narrower base."""


class Entry(NamedTuple):
    received_s: float
    topic: str
    message: Any


class Bag:
    """topics: the type of each topic that has messages.

    damage: what could not be read so far, by the name of its file or topic.
    """

    def __init__(self, paths: Sequence[Path]) -> None:
        self.name = ", ".join(map(str, paths))
        self.damage: dict[str, str] = {}
        with ExitStack() as stack:
            self._parts = [part for path in paths for part in self._parts_of(path, stack)]
            self.topics = {topic: kind for part in self._parts for topic, kind in part.topics.items()}
            if not self.topics:
                raise DatasetError(f"{self.name}: " + "; ".join(["has no ROS messages", *self.damage.values()]))
            spans = [part.span_ns for part in self._parts if part.topics]
            self.duration_s = (max(end for _, end in spans) - min(start for start, _ in spans)) / 1e9
            self._stack = stack.pop_all()

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self._stack.close()

    def of_kind(self, *kinds: str) -> list[str]:
        return sorted(topic for topic, kind in self.topics.items() if kind in kinds)

    def read(self, topics: Collection[str]) -> Iterator[Entry]:
        """In the order in which they were recorded. Read one such stream at a time."""
        return merge(*(part.read(topics) for part in self._parts), key=lambda entry: entry.received_s)

    def first(self, topic: str) -> Entry:
        if (entry := next(self.read([topic]), None)) is None:
            raise DatasetError(f"{self.name}: no message of {topic} can be read")
        return entry

    def _parts_of(self, path: Path, stack: ExitStack) -> list[_Part]:
        if not path.exists():
            raise DatasetError(f"{path}: does not exist")
        if path.is_dir() and not _is_compressed(path):
            # rosbags would pass in silence over each topic whose QoS differs between metadata.yaml and the file.
            files = sorted((file for file in path.iterdir() if file.suffix in SUFFIXES), key=_numbered)
            # A recorder that dies just after it has split the bag leaves an empty file.
            self.damage |= {str(file): "is empty" for file in files if not file.stat().st_size}
            return [part for file in files if str(file) not in self.damage for part in self._parts_of(file, stack)]
        magic = magic_of(path) if path.is_file() else None
        if not magic and not path.is_dir():
            raise DatasetError(f"{path}: is not a ROS 1 bag, an MCAP file or an SQLite file")
        try:
            reader = stack.enter_context(rosbag1.Reader(path) if magic == ROS1_MAGIC else rosbag2.Reader(path))
        except _DAMAGE as error:
            if not magic:
                raise DatasetError(f"{path}: cannot be read: {error}") from error
            reader = None
        return [_Part(path, magic, reader, self.damage)]


class _Part:
    """A file, or a compressed bag's folder. Without a reader, which needs an index, it is salvaged."""

    def __init__(self, path: Path, magic: bytes | None, reader: Any, damage: dict[str, str]) -> None:
        self._path, self._magic, self._reader, self._damage = path, magic, reader, damage
        if reader:
            self.topics = {each.topic: each.msgtype for each in reader.connections if each.msgcount}
            self.span_ns = reader.start_time, reader.end_time
            return
        self.topics, self.span_ns = {}, (math.inf, 0)
        for record in self._records(()):
            self.topics[record.topic] = record.kind
            self.span_ns = min(self.span_ns[0], record.received_ns), record.received_ns

    def read(self, topics: Collection[str]) -> Iterator[Entry]:
        ros1 = self._magic == ROS1_MAGIC
        decode = _types(ros1).deserialize_ros1 if ros1 else _types(ros1).deserialize_cdr
        for record in self._records(topics) if self.topics.keys() & topics else ():
            if record.topic in topics:
                try:
                    yield Entry(record.received_ns / 1e9, record.topic, decode(record.content, record.kind))
                except SerdeError as error:
                    self._damage[record.topic] = f"has messages that cannot be read: {error}"

    def _records(self, topics: Collection[str]) -> Iterator[Record]:
        """Those of the topics, and perhaps others."""
        try:
            if self._reader:
                connections = [each for each in self._reader.connections if each.topic in topics]
                for connection, received_ns, content in self._reader.messages(connections):
                    yield Record(received_ns, connection.topic, connection.msgtype, content)
            elif self._magic:
                yield from salvaged(self._path, self._magic)
        except _DAMAGE as error:
            self._damage[str(self._path)] = f"is cut short or damaged, and was read only that far: {error}"


@cache
def _types(ros1: bool) -> Typestore:
    """Only standard types are read, so a bag's own definitions cannot get in the way."""
    types = get_typestore(Stores.ROS1_NOETIC if ros1 else Stores.LATEST)
    for kind in TRANSFORMS:
        types.register(get_types_from_msg("geometry_msgs/TransformStamped[] transforms", kind))
    return types


def _is_compressed(folder: Path) -> bool:
    metadata = folder / "metadata.yaml"
    return metadata.is_file() and bool(re.search(rb"(?i)compression_mode:\W*(file|message)", metadata.read_bytes()))


def _numbered(path: Path) -> list[int]:
    return [int(number) for number in re.findall(r"\d+", path.stem)]
