"""When each frame of a video was taken, for files that go by the numbers of frames."""

import numpy as np

from footfall.pipeline.sources.videos import Video
from footfall.pipeline.video.containers import packets_from, time_of


def frame_times(video: Video) -> np.ndarray:
    """In seconds from the first, as they were lived. The whole file is read, and nothing is decoded."""
    with packets_from(video.location, None) as (file, packets):
        shown = (time_of(packet) for packet in packets if packet.stream is file.stream and not packet.is_discard)
        stamps = np.sort([time_s for time_s in shown if time_s is not None])
    return (stamps[stamps >= video.first_s - 1e-6] - video.first_s) * video.time_scale
