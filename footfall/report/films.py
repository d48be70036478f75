"""Small copies of clips' videos with their walkable masks, in a form that every browser plays."""

import zlib
from collections import Counter
from collections.abc import Callable, Collection, Sequence
from dataclasses import dataclass
from pathlib import Path

import numpy as np

from footfall.report.packing import pack_bytes
from footfall.report.site import Site, filling, write_script
from footfall.schemas import FRAME_RATE_HZ, Clip
from footfall.schemas.ground_map import WALKABLE

KEPT_FOR_EACH_REASON = 4  # so many kept clips are copied for each one of a kind of rejection


@dataclass(frozen=True)
class Footage:
    """A clip's frames, as the stages saw them."""

    rgb: np.ndarray  # (T, H, W, 3)
    box: np.ndarray  # (4,) the part of the upright source that they show, in the source's pixels
    masked: np.ndarray  # (K,) the frames that have a mask
    masks: np.ndarray  # (K, H, W) uint8, 255 where walkable


def choose_films(clips: Sequence[Clip], most: int, named: Collection[str]) -> list[Clip]:
    """The clips that are named, and up to `most` others that show every kind of verdict."""
    seen, turns = Counter[tuple[str, ...]](), {}
    for clip in sorted(clips, key=lambda clip: zlib.crc32(clip.clip_id.encode())):
        turns[clip] = seen[clip.reasons] / (KEPT_FOR_EACH_REASON if clip.accepted else 1)
        seen[clip.reasons] += 1
    others = sorted((clip for clip in turns if clip.clip_id not in named), key=turns.__getitem__)
    return [clip for clip in clips if clip.clip_id in named] + others[:most]


def write_film(site: Site, clip: Clip, read: Callable[[Clip], Footage]) -> str:
    """The name of a part that holds film.mp4 and film.js."""
    part = site.part([clip.clip_id, clip.end_s, clip.recipe, clip.measurements.get("last_stage")])
    if not part.exists():
        footage = read(clip)
        masks = footage.masks[:, ::2, ::2] > WALKABLE // 2
        described = {"box": footage.box.tolist(), "masked": footage.masked.tolist(), "maskSize": masks.shape[:0:-1]}
        with filling(part) as folder:
            _encode(folder / "film.mp4", footage.rgb)
            write_script(folder / "film.js", described | {"masks": pack_bytes(masks.tobytes())})
    return part.name


def _encode(path: Path, rgb: np.ndarray) -> None:
    from footfall.storage.films import filming  # PyAV is slow to import, and many datasets have no video

    # A keyframe each second, so that the slider answers at once.
    with filming(path, FRAME_RATE_HZ, (rgb.shape[2], rgb.shape[1]), crf=25, g=FRAME_RATE_HZ, bf=0, threads=1) as add:
        for picture in rgb:
            add(picture)
