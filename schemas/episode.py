"""What happened in one clip, in metres, seconds and radians.

Each clip has its own right-handed world: z is up, the ground is at z = 0, and the walker's first pose is at the
origin, facing +x. Frames count from 0 at FRAME_RATE_HZ.
"""

from dataclasses import dataclass, field, fields
from typing import TYPE_CHECKING, Any, Self

import numpy as np
from numpy.typing import ArrayLike

from footfall.schemas.arrays import freeze_field
from footfall.schemas.ground_map import GroundMap

if TYPE_CHECKING:
    import pandas as pd
    from matplotlib.axes import Axes

FRAME_RATE_HZ = 10
MAX_FRAMES = 1_000_000
MAX_PEOPLE_ROWS = 10_000_000
START_TOLERANCE = 0.05
"""How far the walker's first pose may be from the origin, in metres and in radians."""

_OMITTED: Any = None
"""The default of a field that construction fills in, so that readers see an array and never None."""


@dataclass(frozen=True, eq=False)
class Walker:
    """The person who carried the camera, at each of T frames.

    source_time_s: (T,) float64, non-decreasing; the shown frame's time from the first frame of the video.
    xy: (T, 2) float64.
    yaw: (T,) float64, anticlockwise from +x.
    world_from_camera: (T, 4, 4) float64 rigid transforms, or None. Camera axes: x right, y down, z forward.
    """

    source_time_s: np.ndarray
    xy: np.ndarray
    yaw: np.ndarray
    world_from_camera: np.ndarray | None = None

    def __post_init__(self) -> None:
        times = freeze_field(self, "source_time_s", np.float64, (None,))
        freeze_field(self, "xy", np.float64, (len(times), 2))
        freeze_field(self, "yaw", np.float64, (len(times),))
        if len(times) > MAX_FRAMES:
            raise ValueError(f"Walker has {len(times):,} frames; the limit is {MAX_FRAMES:,}")
        if (np.diff(times) < 0).any():
            raise ValueError("Walker.source_time_s must not decrease")
        if self.world_from_camera is not None:
            poses = freeze_field(self, "world_from_camera", np.float64, (len(times), 4, 4))
            if not _are_rigid(poses):
                raise ValueError("Walker.world_from_camera must be rigid: a rotation and a shift, with no scale")

    def __len__(self) -> int:
        return len(self.source_time_s)

    def to_pandas(self) -> pd.DataFrame:
        """A row for each frame."""
        import pandas as pd

        columns = {"source_time_s": self.source_time_s, "x": self.xy[:, 0], "y": self.xy[:, 1], "yaw": self.yaw}
        return pd.DataFrame(columns).rename_axis("frame")

    @classmethod
    def empty(cls) -> Self:
        """The walker of a clip whose geometry failed."""
        return cls(np.empty(0), np.empty((0, 2)), np.empty(0))


@dataclass(frozen=True, eq=False)
class People:
    """Everybody else: one row for each track in each frame, in any order.

    frame, track_id: (N,) int32.
    xy, velocity: (N, 2) float32, in the world. NaN is allowed only in a rejected clip.
    observed: (N,) bool; detected or followed in this frame, not filled in. True if omitted.
    box: (N, 4) float32, (x1, y1, x2, y2) in the pixels of the upright source. NaN where not observed, or if omitted.
    rider: (N,) bool; on a bicycle or the like. False if omitted.
    """

    frame: np.ndarray
    track_id: np.ndarray
    xy: np.ndarray
    velocity: np.ndarray
    observed: np.ndarray = _OMITTED
    box: np.ndarray = _OMITTED
    rider: np.ndarray = _OMITTED

    def __post_init__(self) -> None:
        frame = freeze_field(self, "frame", np.int32, (None,))
        if (rows := len(frame)) > MAX_PEOPLE_ROWS:
            raise ValueError(f"People has {rows:,} rows; the limit is {MAX_PEOPLE_ROWS:,}")
        defaults = {"observed": np.ones(rows, bool), "box": np.full((rows, 4), np.nan), "rider": np.zeros(rows, bool)}
        for name, default in defaults.items():
            if getattr(self, name) is None:
                object.__setattr__(self, name, default)
        track_id = freeze_field(self, "track_id", np.int32, (rows,))
        freeze_field(self, "xy", np.float32, (rows, 2), allow_nan=True)
        freeze_field(self, "velocity", np.float32, (rows, 2), allow_nan=True)
        observed = freeze_field(self, "observed", bool, (rows,))
        box = freeze_field(self, "box", np.float32, (rows, 4), allow_nan=True)
        freeze_field(self, "rider", bool, (rows,))

        if (frame < 0).any():
            raise ValueError("People.frame must not be negative")
        order = np.lexsort((track_id, frame))
        repeats = order[1:][(np.diff(frame[order]) == 0) & (np.diff(track_id[order]) == 0)]
        if len(repeats):
            raise ValueError(f"People has track {track_id[repeats[0]]} twice in frame {frame[repeats[0]]}")
        has_box = ~np.isnan(box).all(axis=1)
        if (has_box & ~observed).any():
            raise ValueError("People.box must be NaN where a person is not observed")
        if not (box[has_box, :2] <= box[has_box, 2:]).all():
            raise ValueError("People.box must be all NaN, or (x1, y1, x2, y2) with x1 <= x2 and y1 <= y2")

    def __len__(self) -> int:
        return len(self.frame)

    @classmethod
    def empty(cls) -> Self:
        """Nobody."""
        return cls(np.empty(0), np.empty(0), np.empty((0, 2)), np.empty((0, 2)))

    def at(self, frame: int) -> Self:
        """The rows of one frame."""
        rows = self.frame == frame
        return type(self)(*(getattr(self, column.name)[rows] for column in fields(self)))

    def to_pandas(self) -> pd.DataFrame:
        """With the columns of people.parquet."""
        import pandas as pd

        (x, y), (vx, vy) = self.xy.T, self.velocity.T
        columns = {"frame": self.frame, "track_id": self.track_id, "x": x, "y": y, "vx": vx, "vy": vy}
        return pd.DataFrame(columns | {"observed": self.observed, "box": list(self.box), "rider": self.rider})


@dataclass(frozen=True, eq=False)
class Episode:
    """One clip's walker, people and map, on the same frames."""

    clip_id: str
    walker: Walker
    people: People = field(default_factory=People.empty)
    map: GroundMap = field(default_factory=GroundMap.empty)

    def __post_init__(self) -> None:
        for name, frame in (("people", self.people.frame), ("map", self.map.frame)):
            if self.frames and frame.max(initial=0) >= self.frames:
                raise ValueError(
                    f"Episode {self.clip_id}: frame {frame.max()} of the {name} is past the walker's last frame, "
                    f"{self.frames - 1}"
                )

    def __repr__(self) -> str:
        return f"<Episode {self.clip_id}: {self.frames} frames, {len(np.unique(self.people.track_id))} tracks>"

    @property
    def frames(self) -> int:
        """How many frames the walker has."""
        return len(self.walker)

    @property
    def defect(self) -> str | None:
        """Why only a rejected clip may hold this episode; None if it is complete."""
        if not self.frames:
            return "the walker has no frames"
        if max(*np.abs(self.walker.xy[0]), abs(np.angle(np.exp(1j * self.walker.yaw[0])))) > START_TOLERANCE:
            return "the walker does not start at the origin, facing +x"
        if np.isnan(self.people.xy).any() or np.isnan(self.people.velocity).any():
            return "a person's position or velocity is NaN"
        return None

    def walkability(self, frame: int, xy: ArrayLike) -> np.ndarray:
        """The (N,) values in [0, 1] at (N, 2) world points; NaN where nothing has been seen by `frame`."""
        return self.map.walkability(frame, xy)

    def plot(self, frame: int = 0, axes: Axes | None = None) -> Axes:
        """The whole map and everybody's path, with marks where they are at `frame`. By default in a new figure."""
        from footfall.schemas.plot import draw_map

        if axes is None:
            from matplotlib.pyplot import subplots

            axes = subplots(figsize=(9, 5), layout="constrained")[1]
        draw_map(axes, self, frame)
        return axes


def _are_rigid(poses: np.ndarray) -> bool:
    rotation = poses[:, :3, :3]
    return bool(
        np.allclose(rotation @ rotation.transpose(0, 2, 1), np.eye(3), atol=1e-3)
        and np.allclose(poses[:, 3], (0, 0, 0, 1), atol=1e-6)
        and (np.linalg.det(rotation) > 0).all()
    )
