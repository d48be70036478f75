"""Frames with the steps between them, and their form as a Parquet file."""

from dataclasses import dataclass
from typing import NamedTuple, Self

import numpy as np
import pyarrow as pa
import pyarrow.parquet as pq

from footfall.schemas.parquet import read_parquet
from footfall.worldmodel.data.branching import BRANCH_STEPS, BRANCHES
from footfall.worldmodel.moves import LIMITS, step_between
from footfall.worldmodel.settings import PATCH_WIDTH

_TRIPLES = ("pose", "nominal", "realised")
_BRANCHES_SHAPE = (BRANCHES, 2, BRANCH_STEPS, 3)


class Windows(NamedTuple):
    """N stretches of T frames, as networks take them: steps are divided by their limits."""

    features: np.ndarray  # (N, T, patches, 384) int8
    nominal: np.ndarray  # (N, T - 1, 3) float32
    realised: np.ndarray
    branches: np.ndarray  # (N, T, K, 2, 8, 3) float32


@dataclass(frozen=True, eq=False)
class Transitions:
    """Rollouts end to end, with a row for each frame.

    step: (F,) counts from 0 in each rollout.
    features: (F, patches, 384) int8.
    pose: (F, 3).
    nominal, realised: (F, 3) the command at this frame, and the step that followed. NaN at a rollout's last frame.
    branches: (F, 16, 2, 8, 3) float16: other chunks, and the steps that they would have come to. NaN in real video.
    """

    clip_id: np.ndarray
    step: np.ndarray
    features: np.ndarray
    branches: np.ndarray
    pose: np.ndarray
    nominal: np.ndarray
    realised: np.ndarray

    @classmethod
    def of(
        cls,
        clip_ids: list[str],
        features: np.ndarray,
        poses: np.ndarray,
        nominal: np.ndarray | None = None,
        branches: np.ndarray | None = None,
    ) -> Self:
        """From (N, T, ...) rollouts. With no (N, T - 1, 3) commands, each step is taken to be what was meant."""
        count, frames = poses.shape[:2]
        realised = step_between(poses[:, :-1], poses[:, 1:])
        steps = (
            np.pad(each, ((0, 0), (0, 1), (0, 0)), constant_values=np.nan)
            for each in (realised if nominal is None else nominal, realised)
        )
        return cls(
            np.repeat(clip_ids, frames),
            np.tile(np.arange(frames, dtype=np.int32), count),
            features.reshape(count * frames, -1, PATCH_WIDTH),
            np.full((count, frames, *_BRANCHES_SHAPE), np.nan if branches is None else branches, "<f2").reshape(
                -1, *_BRANCHES_SHAPE
            ),
            *(each.reshape(-1, 3).astype(np.float32) for each in (poses, *steps)),
        )

    def starts(self, frames: int) -> np.ndarray:
        """The rows from which so many frames lie in one rollout."""
        return np.flatnonzero(self.step >= frames - 1) - (frames - 1)

    def windows(self, starts: np.ndarray, frames: int, branches: np.ndarray) -> Windows:
        """branches: (K,) which of each frame's."""
        rows = starts[:, None] + np.arange(frames)
        steps = self.nominal[rows[:, :-1]], self.realised[rows[:, :-1]], self.branches[rows[..., None], branches]
        return Windows(self.features[rows], *((each / LIMITS).astype(np.float32) for each in steps))

    def encode(self) -> bytes:
        triples = {name: pa.FixedSizeListArray.from_arrays(getattr(self, name).ravel(), 3) for name in _TRIPLES}
        blobs = {"features": _as_blobs(self.features), "branches": _as_blobs(self.branches)}
        return encode_table({"clip_id": self.clip_id, "step": self.step, **triples, **blobs})

    @classmethod
    def decode(cls, content: bytes) -> Self:
        table = read_parquet(content)
        return cls(
            table["clip_id"].to_numpy(),
            table["step"].to_numpy(),
            _from_blobs(table["features"], "i1", (-1, PATCH_WIDTH)),
            _from_blobs(table["branches"], "<f2", _BRANCHES_SHAPE),
            *(table[name].combine_chunks().flatten().to_numpy().reshape(-1, 3) for name in _TRIPLES),
        )


def encode_table(columns: dict[str, object]) -> bytes:
    """Features hardly compress, and training reads them many times."""
    sink = pa.BufferOutputStream()
    options = {"compression": "none", "use_dictionary": False, "write_statistics": False, "write_page_checksum": True}
    pq.write_table(pa.table(columns), sink, **options)
    return sink.getvalue().to_pybytes()


def _as_blobs(rows: np.ndarray) -> pa.Array:
    return pa.Array.from_buffers(pa.binary(rows[0].nbytes), len(rows), [None, pa.py_buffer(np.ascontiguousarray(rows))])


def _from_blobs(column: pa.ChunkedArray, dtype: str, shape: tuple[int, ...]) -> np.ndarray:
    whole = column.chunk(0) if column.num_chunks == 1 else column.combine_chunks()
    return np.frombuffer(whole.buffers()[1], dtype).reshape(len(column), *shape)
