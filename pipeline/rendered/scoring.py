"""An episode against the exact truth of the rendered street, and against itself."""

import numpy as np
from scipy.spatial import KDTree

from footfall.pipeline.rendered.measures import align
from footfall.pipeline.rendered.street import Street
from footfall.schemas import CELL_M, Episode
from footfall.state.footprint import BLOCKED, collides

TOLERANCE_M = 0.3
BESIDE_PATH_M = 3.5
UNDER_CAMERA_M = 3.0  # of the path, which lie below the first frame
FIRST_SEEN_M = 5.0  # a forward camera never sees what is beside the start


def score_consistency(episode: Episode) -> dict[str, float]:
    """Whether the map stands in the way of those who really walked there, at the time and at the clip's end."""
    walker, people = episode.walker, episode.people
    last = episode.map.grid(episode.frames - 1)
    on_blocked, frames = [], np.arange(episode.frames)
    for frame in range(episode.frames):
        grid = episode.map.grid(frame)
        on_blocked.append(grid.walkability(np.vstack([walker.xy[frame], people.xy[people.frame == frame]])) < BLOCKED)
    now, at_end = (collides(episode.map, at, walker.xy, walker.yaw) for at in (frames, frames[-1] + 0 * frames))
    steps_m = np.linalg.norm(np.diff(walker.xy, axis=0), axis=1)
    steps_m *= steps_m.cumsum() > UNDER_CAMERA_M
    return {
        "walker_on_free": float(steps_m @ (last.walkability(walker.xy[1:]) >= 0.5) / max(steps_m.sum(), 1e-9)),
        "on_blocked": float(np.concatenate(on_blocked).mean()),
        "on_blocked_at_end": float((last.walkability(np.vstack([walker.xy, people.xy])) < BLOCKED).mean()),
        "walker_collisions": float(np.sum(now | at_end)),
    }


def score_street(episode: Episode, street: Street) -> dict[str, float]:
    """Path and scale as they are. The map and the people are scored with the error of scale taken out."""
    times = episode.walker.source_time_s
    true_xy = np.array([street.world_from_camera(time)[:2, 3] for time in times])
    fitted, scale = align(episode.walker.xy, true_xy, scaling=True)
    people = episode.people
    near = np.linalg.norm(people.xy - episode.walker.xy[people.frame], axis=1) < 10
    truths = np.array([street.people(time) for time in times])[people.frame[near]]
    misses = np.linalg.norm(truths - people.xy[near, None] / scale, axis=2).min(1)
    return {
        "scale_error": scale - 1,
        "path_error_m": float(np.sqrt(((fitted - true_xy) ** 2).sum(1).mean())),
        "people_error_m": float(np.median(misses)),
        **_score_map(episode, street, true_xy, scale),
    }


def _score_map(episode: Episode, street: Street, path: np.ndarray, scale: float) -> dict[str, float]:
    """Recall is over the faces of obstacles that look on the path; `stops` over robots driven from it at them."""
    last = episode.frames - 1
    grid = episode.map.grid(last)
    blocked = (np.argwhere(grid.values < BLOCKED) + grid.origin_cell + 0.5) * CELL_M / scale
    if not len(blocked):
        return {"precision": np.nan, "recall": 0.0, "stops": 0.0}
    outside = np.min([obstacle.distance_m(blocked) for obstacle in street.obstacles], axis=0)

    starts = np.repeat(path[np.linalg.norm(path, axis=1) > FIRST_SEEN_M], 2, axis=0)
    sideways = np.tile([[0.0, 1.0], [0.0, -1.0]], (len(starts) // 2, 1))
    drives = starts[:, None] + np.arange(0, BESIDE_PATH_M, 0.05)[:, None] * sideways[:, None]
    solid = street.blocked(drives.reshape(-1, 2)).reshape(drives.shape[:2])
    faces, heading = drives[np.arange(len(drives)), solid.argmax(1)][solid.any(1)], sideways[solid.any(1)]
    found = KDTree(blocked).query(faces)[0] <= TOLERANCE_M
    poses = faces[:, None] + np.arange(-1.0, 0.5, 0.1)[:, None] * heading[:, None]
    yaw = np.repeat(np.arctan2(heading[:, 1], heading[:, 0]), poses.shape[1])
    hits = collides(episode.map, np.full(len(yaw), last), poses.reshape(-1, 2) * scale, yaw)
    stopped = hits.reshape(len(faces), -1).any(1)
    kind = np.array([o.kind for o in street.obstacles])[np.argmin([o.distance_m(faces) for o in street.obstacles], 0)]
    return {
        "precision": float((outside <= TOLERANCE_M).mean()),
        "precision_exact": float((outside == 0).mean()),
        "recall": float(found.mean()),
        "stops": float(stopped.mean()),
    } | {f"stops_{each}": float(np.mean(stopped, where=kind == each)) for each in np.unique(kind)}
