"""Results kept under the dataset, by a key that follows from everything that made them."""

import hashlib
import zlib
from typing import Any, TypeVar

import fsspec
import msgspec
import numpy as np

T = TypeVar("T")


def key_of(*parts: object) -> str:
    return hashlib.sha256(msgspec.json.encode(parts, order="deterministic")).hexdigest()[:32]


class Cache:
    """Holds dataclasses of arrays and plain values. Reading an entry never runs code."""

    def __init__(self, dataset: str) -> None:
        self._files, root = fsspec.url_to_fs(dataset)
        self._root = f"{root}/cache"

    def get(self, shelf: str, key: str, kind: type[T]) -> T | None:
        """None if it is not there, or was cut short by a crash or a full disk."""
        try:
            packed = zlib.decompress(self._files.cat_file(f"{self._root}/{shelf}/{key}"))
            return msgspec.msgpack.decode(packed, type=kind, dec_hook=_unpack_array)
        except (FileNotFoundError, zlib.error, msgspec.DecodeError):
            return None

    def put(self, shelf: str, key: str, value: object) -> None:
        self._files.makedirs(f"{self._root}/{shelf}", exist_ok=True)
        packed = msgspec.msgpack.encode(value, enc_hook=_pack_array)
        self._files.pipe_file(f"{self._root}/{shelf}/{key}", zlib.compress(packed, 1))


def _pack_array(array: np.ndarray | np.generic) -> object:
    return array.item() if isinstance(array, np.generic) else (array.dtype.str, array.shape, array.tobytes())


def _unpack_array(_: type, packed: Any) -> np.ndarray:
    dtype, shape, content = packed
    return np.frombuffer(bytearray(content), dtype).reshape(shape)
