"""The results of the stages, as an episode."""

import numpy as np

from footfall.pipeline.steps.detection import Detections
from footfall.pipeline.steps.ground.stage import Ground
from footfall.pipeline.steps.map.fusion import Map
from footfall.pipeline.steps.people.track import Tracks
from footfall.schemas import Episode, GroundMap, People, Walker
from footfall.state.poses import camera_yaw


def build_episode(clip_id: str, people: Detections, ground: Ground, ground_map: Map, tracks: Tracks) -> Episode:
    world_from_camera = np.tile(np.eye(4), (len(ground.time_s), 1, 1))
    world_from_camera[:, :3, :3], world_from_camera[:, :3, 3] = ground.rotation, ground.centre
    observed = tracks.detection >= 0
    box = np.full((len(observed), 4), np.nan)
    box[observed] = people.window.source_boxes(people.box[tracks.detection[observed]])
    return Episode(
        clip_id,
        Walker(ground.time_s, ground.centre[:, :2], camera_yaw(ground.rotation), world_from_camera),
        People(tracks.frame, tracks.track, tracks.state[:, :2], tracks.state[:, 2:], observed, box, tracks.rider),
        GroundMap(ground_map.frame, ground_map.cell, ground_map.score),
    )
