"""A frame of a clip with its walkable mask, for somebody to look at."""

import numpy as np

from ..schemas import Clip, Dataset
from ..schemas.ground_map import WALKABLE
from .ledger import recorded_settings, recorded_videos
from .processor import Processor
from .results import Walkability
from .sources import SourceError, identify


def fetch_still(dataset: Dataset, clip: Clip, frame: int) -> tuple[int, np.ndarray, np.ndarray, np.ndarray | None]:
    """The segmented frame nearest to `frame`: its number, its picture, its box in the source, and its mask.

    No network runs. If the cache has no masks, it is `frame` itself with none.
    """
    video = recorded_videos(dataset.manifest)[clip.source_id]
    if identify(video.location) != clip.source_id:
        raise SourceError(video.location, "it is no longer the video that was ingested")
    run = Processor(dataset.path, recorded_settings(dataset.manifest)).open(video, clip)
    masks, mask = run.cached(Walkability), None
    if masks is not None and len(masks.frame):
        nearest = np.abs(masks.frame - frame).argmin()
        frame, mask = int(masks.frame[nearest]), masks.score[nearest] / WALKABLE
    return frame, run.frames.rgb[frame], run.frames.window.source_boxes(np.array([0, 0, *run.frames.size])), mask
