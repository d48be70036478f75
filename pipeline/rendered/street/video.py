"""The walk as a video file."""

import os
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

from footfall.pipeline.rendered.street.street import Street
from footfall.pipeline.rendered.street.walks import DURATION_S
from footfall.storage.films import filming
from footfall.storage.outputs import whole

MAX_THREADS = 8  # More would only queue frames up before the encoder.


def write_video(street: Street, path: str | Path, seconds: float = 20.0, fps: int = 10) -> None:
    """Write an H.264 MP4 whose frame k shows time k / fps. It appears whole or not at all."""
    if fps <= 0 or not 1 / fps <= seconds <= DURATION_S:
        raise ValueError(f"a rendered walk lasts from one frame to {DURATION_S:g} s, not {seconds:g} s at {fps} fps")
    if street.size[0] % 2 or street.size[1] % 2:
        raise ValueError(f"H.264 needs an even width and height, not {street.size}")
    # On one thread, or the bytes, and so the clip's id, would follow the number of cores.
    with (
        whole(path) as draft,
        filming(
            draft, fps, street.size, title=f"Rendered street walk (Footfall, seed {street.seed})", crf=18, threads=1
        ) as add,
        ThreadPoolExecutor(min(os.cpu_count() or 1, MAX_THREADS)) as pool,
    ):
        for rgb in pool.map(
            lambda k: street.view(k / fps).rgb, range(round(seconds * fps)), buffersize=2 * MAX_THREADS
        ):
            add(rgb)
