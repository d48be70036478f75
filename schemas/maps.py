"""maps.zarr: the runs and values of a shard's maps, end to end in two arrays.

Each array is a single file of small chunks (Zarr's sharding), so a shard has few files and one map decodes alone.
"""

from collections.abc import Mapping, Sequence
from pathlib import Path

import numpy as np
import zarr
from zarr.codecs import BloscCodec
from zarr.core.buffer import Buffer, cpu
from zarr.storage import LocalStore, MemoryStore

from footfall.schemas.ground_map import CELL_M, MAX_CHANGES
from footfall.schemas.packing import PackedEpisode

_DTYPES = {"runs": "int32", "values": "uint8"}
_LONGEST = {"runs": 2**23 + MAX_CHANGES, "values": 2**27 + MAX_CHANGES}  # a shard all but full, and one episode more
_CHUNKS = {"runs": (4, 2**14), "values": (2**17,)}


def encode_maps(episodes: Sequence[PackedEpisode]) -> dict[str, bytes]:
    """The files of maps.zarr, by their names inside it."""
    files: dict[str, Buffer] = {}
    group = zarr.create_group(MemoryStore(files), zarr_format=3)
    spans: dict[str, dict[str, list[int]]] = {episode.clip_id: {} for episode in episodes}
    for name, chunks in _CHUNKS.items():
        parts = [getattr(episode, name) for episode in episodes]
        end = 0
        for episode, part in zip(episodes, parts, strict=True):
            start, end = end, end + part.shape[-1]
            spans[episode.clip_id][name] = [start, end]
        group.create_array(
            name,
            data=np.concatenate(parts, axis=-1),
            chunks=chunks,
            shards=(*chunks[:-1], (end // chunks[-1] + 1) * chunks[-1]),
            compressors=BloscCodec(cname="zstd", clevel=5, shuffle="shuffle"),
        )
    group.update_attributes({"cell_m": CELL_M, "episodes": spans})
    return {name: content.to_bytes() for name, content in files.items()}


class MapReader:
    """A shard's maps, still compressed."""

    def __init__(self, files: Mapping[str, bytes] | Path) -> None:
        store = LocalStore(files, read_only=True) if isinstance(files, Path) else _in_memory(files)
        # Format 2 would let a file name pickle as its codec.
        attributes: dict = zarr.open_group(store, mode="r", zarr_format=3).attrs.asdict()
        self.spans: dict[str, dict[str, list[int]]] = attributes["episodes"]
        arrays = {name: zarr.open_array(store, path=name, mode="r", zarr_format=3) for name in _CHUNKS}
        self._arrays: Mapping[str, zarr.Array | np.ndarray] = arrays
        for name, array in arrays.items():
            if (array.chunks, array.shape[:-1], array.dtype) != (_CHUNKS[name], _CHUNKS[name][:-1], _DTYPES[name]):
                raise ValueError(f"{name} is not {_DTYPES[name]} in chunks of {_CHUNKS[name]}")
            if array.shape[-1] > _LONGEST[name]:
                raise ValueError(f"{name} claims the impossible shape {array.shape}")

    def preload(self) -> None:
        self._arrays = {name: np.asarray(array[...]) for name, array in self._arrays.items()}

    def read(self, clip_id: str, name: str) -> np.ndarray:
        """One clip's part of "runs" or of "values"."""
        (start, end), array = self.spans[clip_id][name], self._arrays[name]
        if not 0 <= start <= end <= min(array.shape[-1], start + MAX_CHANGES):
            raise ValueError(f"the map of clip {clip_id} claims the impossible span {start:,} to {end:,} of {name}")
        return np.asarray(array[..., start:end])


def _in_memory(files: Mapping[str, bytes]) -> MemoryStore:
    buffers: dict[str, Buffer] = {name: cpu.Buffer.from_bytes(content) for name, content in files.items()}
    return MemoryStore(buffers, read_only=True)
