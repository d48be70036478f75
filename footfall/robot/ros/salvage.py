"""Reading a bag's file from its start, as far as it goes. A recorder that is killed leaves no index."""

import sqlite3
from collections.abc import Iterator
from contextlib import closing
from io import BytesIO
from pathlib import Path
from typing import BinaryIO, NamedTuple

from rosbags.rosbag1.reader import Header, RecordType, decompressors, normalize, read_bytes, read_uint32
from rosbags.rosbag2.storage_mcap import McapReader
from rosbags.typesys.msg import normalize_msgtype

ROS1_MAGIC, MCAP_MAGIC, SQLITE_MAGIC = b"#ROSBAG V2.0\n", b"\x89MCAP0\r\n", b"SQLite format 3\0"


class Record(NamedTuple):
    received_ns: int
    topic: str
    kind: str  # such as sensor_msgs/msg/LaserScan
    content: bytes


def magic_of(path: Path) -> bytes | None:
    with path.open("rb") as file:
        start = file.read(16)
    return next((magic for magic in (ROS1_MAGIC, MCAP_MAGIC, SQLITE_MAGIC) if start.startswith(magic)), None)


def salvaged(path: Path, magic: bytes) -> Iterator[Record]:
    """In the order of the file. It raises where it meets damage."""
    return {ROS1_MAGIC: _ros1, MCAP_MAGIC: _mcap, SQLITE_MAGIC: _sqlite}[magic](path)


def _ros1(path: Path) -> Iterator[Record]:
    named: dict[int, tuple[str, str]] = {}
    with path.open("rb") as file:
        file.seek(len(ROS1_MAGIC))
        for header, content in _ros1_records(file, path.stat().st_size):
            if header.get_uint8("op") == RecordType.CONNECTION:
                kind = Header.read(BytesIO(len(content).to_bytes(4, "little") + content)).get_string("type")
                named[header.get_uint32("conn")] = normalize(header.get_string("topic")), normalize_msgtype(kind)
            elif header.get_uint8("op") == RecordType.MSGDATA:
                yield Record(header.get_time("time"), *named[header.get_uint32("conn")], content)


def _ros1_records(file: BinaryIO, end: int) -> Iterator[tuple[Header, bytes]]:
    """The records of a plain chunk simply follow its header, whose size is 0 until the chunk is closed."""
    while file.tell() < end:
        header, size = Header.read(file), read_uint32(file)
        if header.get_uint8("op") != RecordType.CHUNK:
            yield header, read_bytes(file, size)
        elif (compression := header.get_string("compression")) != "none":
            chunk = decompressors[compression](read_bytes(file, size))
            yield from _ros1_records(BytesIO(chunk), len(chunk))


def _mcap(path: Path) -> Iterator[Record]:
    reader, size = McapReader(path), path.stat().st_size
    with path.open("rb") as reader.bio:
        reader.data_start = reader.data_end = len(MCAP_MAGIC)
        # A record is a byte for its kind, eight for its length, and its content.
        while reader.bio.seek(reader.data_end + 1) + 8 <= size:
            if (end := reader.data_end + 9 + int.from_bytes(reader.bio.read(8), "little")) > size:
                break
            reader.data_end = end
        reader.meta_scan()
        for connection, received_ns, content in reader.messages_scan(reader.connections):
            yield Record(received_ns, connection.topic, connection.msgtype, content)
        reader.bio.seek(reader.data_end)
        if reader.bio.read(len(MCAP_MAGIC) + 1) != MCAP_MAGIC:
            raise EOFError("its end is missing")


def _sqlite(path: Path) -> Iterator[Record]:
    with closing(sqlite3.connect(f"{path.resolve().as_uri()}?immutable=1", uri=True)) as database:
        database.execute("PRAGMA writable_schema = ON")  # or a file that is shorter than it says is refused whole
        named = {key: (topic, kind) for key, topic, kind in database.execute("SELECT id, name, type FROM topics")}
        for key, received_ns, content in database.execute("SELECT topic_id, timestamp, data FROM messages"):
            yield Record(received_ns, *named[key], content)
