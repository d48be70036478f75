"""The results of the stages, as an episode."""

import numpy as np

from footfall.pipeline.steps.detection import Detections
from footfall.pipeline.steps.ground.stage import Ground
from footfall.pipeline.steps.ground.ticks import poses_at
from footfall.pipeline.steps.map.fusion import Map
from footfall.pipeline.steps.people.track import Tracks
from footfall.schemas import FRAME_RATE_HZ, Episode, GroundMap, People, Walker
from footfall.state.poses import camera_yaw


def build_episode(clip_id: str, people: Detections, ground: Ground, ground_map: Map, tracks: Tracks) -> Episode:
    """Poses and people are at the ticks. Boxes, and `source_time_s`, are those of the nearest frames."""
    tick_s = ground.first_tick_s + np.arange(len(ground.time_s)) / FRAME_RATE_HZ
    rotation, centre = poses_at(tick_s, ground.time_s, ground.rotation, ground.centre)
    world_from_camera = np.tile(np.eye(4), (len(tick_s), 1, 1))
    world_from_camera[:, :3, :3], world_from_camera[:, :3, 3] = rotation, centre
    xy = tracks.state[:, :2] + tracks.state[:, 2:] * (tick_s - ground.time_s)[tracks.frame, None]
    observed = tracks.detection >= 0
    box = np.full((len(observed), 4), np.nan)
    box[observed] = people.window.source_boxes(people.box[tracks.detection[observed]])
    return Episode(
        clip_id,
        Walker(ground.time_s, centre[:, :2], camera_yaw(rotation), world_from_camera),
        People(tracks.frame, tracks.track, xy, tracks.state[:, 2:], observed, box, tracks.rider),
        GroundMap(ground_map.frame, ground_map.cell, ground_map.score),
    )
