"""Frames with the steps between them, and their form as a Parquet file."""

from dataclasses import dataclass
from typing import NamedTuple, Self

import numpy as np
import pyarrow as pa
import pyarrow.parquet as pq

from .moves import LIMITS, step_between
from .settings import PATCH_WIDTH, PATCHES

_TRIPLES = ("pose", "nominal", "realised")
_FEATURES = pa.binary(PATCHES * PATCH_WIDTH * 2)


class Windows(NamedTuple):
    """N stretches of T frames, as networks take them: steps are divided by their limits."""

    features: np.ndarray  # (N, T, 16, 384) float16
    nominal: np.ndarray  # (N, T - 1, 3) float32
    realised: np.ndarray


@dataclass(frozen=True, eq=False)
class Transitions:
    """Rollouts end to end, with a row for each frame.

    step: (F,) counts from 0 in each rollout.
    features: (F, 16, 384) float16.
    pose: (F, 3).
    nominal, realised: (F, 3) the command at this frame, and the step that followed. NaN at a rollout's last frame.
    """

    clip_id: np.ndarray
    step: np.ndarray
    features: np.ndarray
    pose: np.ndarray
    nominal: np.ndarray
    realised: np.ndarray

    @classmethod
    def of(cls, clip_ids: list[str], features: np.ndarray, poses: np.ndarray, nominal: np.ndarray | None) -> Self:
        """From (N, T, ...) rollouts. With no (N, T - 1, 3) commands, each step is taken to be what was meant."""
        count, frames = poses.shape[:2]
        realised = step_between(poses[:, :-1], poses[:, 1:])
        steps = (
            np.pad(each, ((0, 0), (0, 1), (0, 0)), constant_values=np.nan)
            for each in (realised if nominal is None else nominal, realised)
        )
        triples = (each.reshape(-1, 3).astype(np.float32) for each in (poses, *steps))
        step = np.tile(np.arange(frames, dtype=np.int32), count)
        return cls(np.repeat(clip_ids, frames), step, features.reshape(-1, PATCHES, PATCH_WIDTH), *triples)

    def starts(self, frames: int) -> np.ndarray:
        """The rows from which so many frames lie in one rollout."""
        return np.flatnonzero(self.step >= frames - 1) - (frames - 1)

    def windows(self, starts: np.ndarray, frames: int) -> Windows:
        rows = starts[:, None] + np.arange(frames)
        nominal, realised = ((each[rows[:, :-1]] / LIMITS).astype(np.float32) for each in (self.nominal, self.realised))
        return Windows(self.features[rows], nominal, realised)

    def encode(self) -> bytes:
        features = pa.py_buffer(np.ascontiguousarray(self.features, "<f2"))
        columns = {name: pa.FixedSizeListArray.from_arrays(getattr(self, name).ravel(), 3) for name in _TRIPLES}
        columns["features"] = pa.Array.from_buffers(_FEATURES, len(self.step), [None, features])
        return encode_table({"clip_id": self.clip_id, "step": self.step, **columns})

    @classmethod
    def decode(cls, content: bytes) -> Self:
        table = decode_table(content)
        features = np.frombuffer(table["features"].combine_chunks().buffers()[1], "<f2")
        return cls(
            table["clip_id"].to_numpy(),
            table["step"].to_numpy(),
            features.reshape(len(table), PATCHES, PATCH_WIDTH),
            *(table[name].combine_chunks().flatten().to_numpy().reshape(-1, 3) for name in _TRIPLES),
        )


def encode_table(columns: dict[str, object]) -> bytes:
    """Features hardly compress, and training reads them many times."""
    sink = pa.BufferOutputStream()
    options = {"compression": "none", "use_dictionary": False, "write_statistics": False, "write_page_checksum": True}
    pq.write_table(pa.table(columns), sink, **options)
    return sink.getvalue().to_pybytes()


def decode_table(content: bytes) -> pa.Table:
    return pq.ParquetFile(pa.BufferReader(content), page_checksum_verification=True).read(use_threads=False)
