"""An episode in the form that a shard stores: flat columns, and the map as runs of cells.

Episodes wait for a shard and move between shards in this form, which is small and survives the move bit for bit.
"""

import hashlib
from dataclasses import dataclass
from functools import cached_property
from typing import Self

import numpy as np

from footfall.schemas.episode import Episode, People, Walker
from footfall.schemas.ground_map import MAX_SIDE_CELLS, GroundMap
from footfall.schemas.quaternions import quaternions_of, rotations_of

Columns = dict[str, np.ndarray]

CAMERA_COLUMNS = ("camera_x", "camera_y", "camera_z", "camera_qx", "camera_qy", "camera_qz", "camera_qw")


@dataclass(frozen=True, eq=False)
class PackedEpisode:
    """walker, people: the columns of the two tables, with NaN for null. runs, values: see `pack_map`."""

    clip_id: str
    walker: Columns
    people: Columns
    runs: np.ndarray
    values: np.ndarray

    @classmethod
    def of(cls, episode: Episode) -> Self:
        return cls(episode.clip_id, pack_walker(episode.walker), pack_people(episode.people), *pack_map(episode.map))

    @cached_property
    def memory_bytes(self) -> int:
        return sum(array.nbytes for array in self._arrays())

    def digest(self) -> str:
        """A hash of the content, which does not depend on compression or on the shard's other episodes."""
        digest = hashlib.sha256()
        for array in self._arrays():
            # NaN has many bit patterns, and a null keeps none of them.
            canonical = np.where(np.isnan(array), np.nan, array) if array.dtype.kind == "f" else array
            digest.update(str(array.shape).encode() + canonical.tobytes())
        return digest.hexdigest()[:32]

    def _arrays(self) -> list[np.ndarray]:
        tables = [table[name] for table in (self.walker, self.people) for name in sorted(table)]
        return [*tables, self.runs, self.values]


def pack_walker(walker: Walker) -> Columns:
    camera = np.full((len(walker), len(CAMERA_COLUMNS)), np.nan)
    if (poses := walker.world_from_camera) is not None:
        camera = np.hstack([poses[:, :3, 3], quaternions_of(poses[:, :3, :3])])
    return {
        "frame": np.arange(len(walker), dtype=np.int32),
        "source_time_s": walker.source_time_s,
        "x": walker.xy[:, 0],
        "y": walker.xy[:, 1],
        "yaw": walker.yaw,
        **dict(zip(CAMERA_COLUMNS, camera.T, strict=True)),
    }


def unpack_walker(columns: Columns) -> Walker:
    if not np.array_equal(columns["frame"], np.arange(len(columns["frame"]))):
        raise ValueError("the walker's frames do not count up from 0")
    camera, poses = _stack(columns, *CAMERA_COLUMNS), None
    if not np.isnan(camera).all():
        poses = np.tile(np.eye(4), (len(camera), 1, 1))
        poses[:, :3, 3], poses[:, :3, :3] = camera[:, :3], rotations_of(camera[:, 3:])
    return Walker(columns["source_time_s"], _stack(columns, "x", "y"), columns["yaw"], poses)


def pack_people(people: People) -> Columns:
    return {
        "frame": people.frame,
        "track_id": people.track_id,
        "x": people.xy[:, 0],
        "y": people.xy[:, 1],
        "vx": people.velocity[:, 0],
        "vy": people.velocity[:, 1],
        "observed": people.observed,
        "box": people.box,
        "rider": people.rider,
    }


def unpack_people(columns: Columns) -> People:
    xy, velocity = _stack(columns, "x", "y"), _stack(columns, "vx", "vy")
    return People(
        columns["frame"], columns["track_id"], xy, velocity, columns["observed"], columns["box"], columns["rider"]
    )


def pack_map(ground: GroundMap) -> tuple[np.ndarray, np.ndarray]:
    """The log as (4, R) int32 runs of cells along +y, and its (M,) uint8 values.

    The rows of `runs` are frame, first cell's x, first cell's y, and length. The first three hold the difference
    from the run before, since small numbers compress well.
    """
    changes = np.vstack([ground.frame, ground.cell.T])
    starts_run = np.ones(len(ground.frame), bool)
    starts_run[1:] = (np.diff(changes) != [[0], [0], [1]]).any(axis=0)
    first = np.flatnonzero(starts_run)
    runs = np.vstack([np.diff(changes[:, first], prepend=0), np.diff(first, append=len(starts_run))])
    return runs.astype(np.int32), ground.value


def check_map(runs: np.ndarray, values: np.ndarray) -> None:
    """Raise ValueError for runs that no map gives, before anything is sized by them."""
    length = runs[3].astype(np.int64)
    if (length < 1).any() or length.sum() != len(values):
        raise ValueError(f"the map's runs claim {length.sum():,} cells, but it has {len(values):,} values")
    x, y = runs[1:3].cumsum(axis=1, dtype=np.int64)
    if len(length) and (side := max(np.ptp(x) + 1, (y + length).max() - y.min())) > MAX_SIDE_CELLS:
        raise ValueError(f"the map has an extent of {side:,} cells; the limit is {MAX_SIDE_CELLS:,}")


def unpack_map(runs: np.ndarray, values: np.ndarray) -> GroundMap:
    length = runs[3].astype(np.int64)
    frame, x, y = np.repeat(runs[:3].cumsum(axis=1, dtype=np.int32), length, axis=1)
    along_run = np.arange(len(values)) - np.repeat(length.cumsum() - length, length)
    return GroundMap(frame, np.column_stack([x, y + along_run]), values)


def _stack(columns: Columns, *names: str) -> np.ndarray:
    return np.column_stack([columns[name] for name in names])
