"""One episode in 3-D, as a recording for the Rerun viewer."""

from pathlib import Path

import numpy as np
import rerun as rr
import rerun.blueprint as rrb

from footfall.schemas import CELL_M, FRAME_RATE_HZ, Episode, People

PERSON_SIZE_M = (0.5, 0.5, 1.7)
WALL_HEIGHT_M = 0.4
MAP_EVERY = 5  # frames
GROUND, WALL, WALKER = (96, 125, 110), (205, 95, 80), (255, 200, 60)


def write_rerun(episode: Episode, path: Path, blocked_below: float) -> None:
    """Only a file is written: no viewer starts, and no connection is made."""
    with rr.RecordingStream("footfall") as recording:
        view = rrb.Spatial3DView(origin="world", name=episode.clip_id)
        recording.save(path, default_blueprint=rrb.Blueprint(view, collapse_panels=False))
        recording.log("world", rr.ViewCoordinates.RIGHT_HAND_Z_UP, static=True)
        recording.log(
            "world/path", rr.LineStrips3D([_raised(episode.walker.xy, 0.05)], colors=WALKER, radii=0.03), static=True
        )
        mapped = -1
        for frame in range(episode.frames):
            recording.set_time("frame", sequence=frame)
            recording.set_time("time", duration=frame / FRAME_RATE_HZ)
            parts = {**_walker(episode, frame), **_people(episode.people.at(frame))}
            known = int(episode.map.frame.searchsorted(frame, side="right"))
            if known > mapped and (frame % MAP_EVERY == 0 or frame == episode.frames - 1):
                parts, mapped = parts | _map(episode, frame, blocked_below), known
            for name, part in parts.items():
                recording.log(f"world/{name}", part)


def _walker(episode: Episode, frame: int) -> dict[str, rr.AsComponents]:
    walker = episode.walker
    heading = [np.cos(walker.yaw[frame]), np.sin(walker.yaw[frame]), 0]
    origin = _raised(walker.xy[[frame]], 0.1)
    parts: dict[str, rr.AsComponents] = {
        "walker": rr.Arrows3D(origins=origin, vectors=[heading], colors=WALKER, radii=0.1)
    }
    if walker.world_from_camera is not None:
        pose = walker.world_from_camera[frame]
        axes = {"origins": np.tile(pose[:3, 3], (3, 1)), "vectors": 0.4 * pose[:3, :3].T}
        parts["camera"] = rr.Arrows3D(**axes, colors=255 * np.eye(3, dtype=np.uint8))
    return parts


def _people(people: People) -> dict[str, rr.AsComponents]:
    """Rerun gives each class its own colour, so a track's id serves as its class."""
    placed = ~np.isnan(people.xy).any(axis=1)
    centres, classes = _raised(people.xy[placed], PERSON_SIZE_M[2] / 2), people.track_id[placed].astype(np.uint16)
    velocities = _raised(np.nan_to_num(people.velocity[placed]), 0)
    return {
        "people": rr.Boxes3D(centers=centres, sizes=np.tile(PERSON_SIZE_M, (len(centres), 1)), class_ids=classes),
        "velocities": rr.Arrows3D(origins=centres, vectors=velocities, class_ids=classes, radii=0.03),
    }


def _map(episode: Episode, frame: int, blocked_below: float) -> dict[str, rr.AsComponents]:
    grid = episode.map.grid(frame)
    free, blocked = (
        (np.argwhere(cells) + 0.5) * CELL_M + grid.origin_xy
        for cells in (grid.values >= blocked_below, grid.values < blocked_below)
    )
    centres, sizes = _raised(blocked, WALL_HEIGHT_M / 2), np.tile([CELL_M, CELL_M, WALL_HEIGHT_M], (len(blocked), 1))
    return {
        "map/walkable": rr.Points3D(_raised(free, 0), colors=GROUND, radii=CELL_M / 2),
        "map/blocked": rr.Boxes3D(centers=centres, sizes=sizes, colors=WALL, fill_mode="solid"),
    }


def _raised(xy: np.ndarray, z_m: float) -> np.ndarray:
    return np.column_stack([xy, np.full(len(xy), z_m)])
