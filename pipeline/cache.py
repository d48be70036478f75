"""Results kept under the dataset, by a key that follows from everything that made them."""

import hashlib
import zlib
from typing import Any
from urllib.parse import quote, unquote

import msgspec
import numpy as np

from footfall.errors import DatasetError
from footfall.pipeline.sources.videos import locate


class CacheError(DatasetError):
    """The dataset's storage is full or out of reach, which is no fault of the clip in hand."""


def key_of(*parts: object) -> str:
    return hashlib.sha256(msgspec.json.encode(parts, order="deterministic")).hexdigest()[:32]


def digest_of(value: object) -> str:
    """Of anything that a cache can hold."""
    return key_of(msgspec.msgpack.encode(value, enc_hook=_pack_array))


class Cache:
    """Holds dataclasses of arrays and plain values. Reading an entry never runs code."""

    def __init__(self, dataset: str) -> None:
        self._files, root = locate(dataset)
        self._root, self._name = f"{root.rstrip('/')}/cache", unquote(dataset)

    def get[T](self, folder: str, key: str, kind: type[T]) -> T | None:
        """None if it is not there, or was cut short by a crash or a full disk."""
        try:
            packed = zlib.decompress(self._files.cat_file(self._path(folder, key)))
            return msgspec.msgpack.decode(packed, type=kind, dec_hook=_unpack_array)
        except FileNotFoundError, zlib.error, msgspec.DecodeError:
            return None
        except Exception as error:  # file systems share no narrower base
            raise CacheError(f"{self._name} cannot be read: {error}") from error

    def put(self, folder: str, key: str, value: object) -> None:
        packed = zlib.compress(msgspec.msgpack.encode(value, enc_hook=_pack_array), 1)
        try:
            self._files.makedirs(f"{self._root}/{folder}", exist_ok=True)
            self._files.pipe_file(self._path(folder, key), packed)
        except Exception as error:
            raise CacheError(f"{self._name} cannot be written: {error}") from error

    def _path(self, folder: str, key: str) -> str:
        """A key may be a clip's id, which in somebody else's dataset may be any text."""
        return f"{self._root}/{folder}/{quote(key, safe='')}"


def _pack_array(array: np.ndarray | np.generic) -> object:
    return array.item() if isinstance(array, np.generic) else (array.dtype.str, array.shape, array.tobytes())


def _unpack_array(_: type, packed: Any) -> np.ndarray:
    dtype, shape, content = packed
    return np.frombuffer(bytearray(content), dtype).reshape(shape)
