"""The walk as a video file."""

import os
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path
from tempfile import TemporaryDirectory

import av

from .street import Street
from .walks import DURATION_S

MAX_THREADS = 8  # More would only queue frames up before the encoder.


def write_video(street: Street, path: str | Path, seconds: float = 20.0, fps: int = 10) -> None:
    """Write an H.264 MP4 whose frame k shows time k / fps. It appears whole or not at all."""
    if fps <= 0 or not 1 / fps <= seconds <= DURATION_S:
        raise ValueError(f"a rendered walk lasts from one frame to {DURATION_S:g} s, not {seconds:g} s at {fps} fps")
    if street.size[0] % 2 or street.size[1] % 2:
        raise ValueError(f"H.264 needs an even width and height, not {street.size}")
    path = Path(path)
    path.parent.mkdir(parents=True, exist_ok=True)
    with TemporaryDirectory(prefix=f".{path.name}.", dir=path.parent) as folder:
        draft = Path(folder) / "draft"
        with av.open(str(draft), "w", format="mp4") as container:
            container.metadata["title"] = f"Rendered street walk (Footfall, seed {street.seed})"
            (width, height), quality = street.size, {"crf": "18", "preset": "veryfast"}
            # On one thread, or the bytes, and so the clip's id, would follow the number of cores.
            stream = container.add_stream("libx264", fps, quality, width=width, height=height, thread_count=1)
            with ThreadPoolExecutor(min(os.cpu_count() or 1, MAX_THREADS)) as pool:
                for rgb in pool.map(lambda k: street.view(k / fps).rgb, range(round(seconds * fps))):
                    container.mux(stream.encode(av.VideoFrame.from_ndarray(rgb, format="rgb24")))
            container.mux(stream.encode())
        draft.replace(path)
