"""Pictures as an MP4 file."""

from collections.abc import Callable, Iterator
from contextlib import contextmanager
from fractions import Fraction
from pathlib import Path
from typing import Any

import av
import numpy as np

from footfall.storage.outputs import mark_of

ROLLOUT = "a film of a rollout"


@contextmanager
def filming(
    path: Path, rate_hz: int | Fraction, size: tuple[int, int], kind: str = "", title: str = "", **options: Any
) -> Iterator[Callable[[np.ndarray], None]]:
    """A function that adds an RGB picture of this width and height. options: libx264's."""
    with path.open("wb") as file:
        with av.open(file, "w", "mp4") as video:
            if title:
                video.metadata["title"] = title
            chosen = {name: str(value) for name, value in ({"preset": "veryfast"} | options).items()}
            stream = video.add_stream("libx264", rate_hz, chosen, width=size[0], height=size[1])
            yield lambda picture: video.mux(stream.encode(av.VideoFrame.from_ndarray(picture, "rgb24")))
            video.mux(stream.encode())
        if kind:  # in a box that players skip, and that no editor copies
            mark = mark_of(kind).encode()
            file.seek(0, 2)
            file.write((8 + len(mark)).to_bytes(4) + b"free" + mark)
