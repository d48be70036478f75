"""The speed benchmark: whole commands by the clock, start-up included, and the peers in the same run."""

import shutil
from itertools import islice, pairwise
from pathlib import Path

import av
import cv2

from footfall.bench.ingest.command import OURS, Figures, run_ingest
from footfall.bench.ingest.peers import time_camera_solvers, time_networks
from footfall.pipeline.rendered.street import Street, write_video
from footfall.storage.dataset import open_dataset
from footfall.storage.films import filming

REJECTS = 8  # copies of each
CLIP_S, RATE_HZ = 20, 30
HD, UHD = (1280, 720), (3840, 2160)


def measure_speed(data: Path | None, work: Path, count: int, against: Path | None = None) -> Figures:
    """On videos of one 20 s clip each. against: the `footfall` command of another install, to do the same."""
    sparse = work / "rendered_0.mp4"
    if not sparse.exists():
        write_video(Street(), sparse)
    walk = _excerpt(data / "walks/mall.mp4", work / "crowded.mp4", HD, 1) if data else sparse
    jobs = {"one clip alone": [walk], "sparse": _copies(sparse, work, count)}
    jobs |= {"crowded": _copies(walk, work, count)} if data else {}
    jobs["4K at 60 fps"] = _copies(_excerpt(walk, work / "uhd.mp4", UHD, 2), work, max(2, count // 2))

    programs = [OURS, *([(str(against),)] if against else [])]
    for index, program in enumerate(programs):  # compiled code is cached from then on
        run_ingest([walk], work / f"warm_{index}", program=program)
    figures = {name: _compared(videos, work / name, programs) for name, videos in jobs.items()}
    figures["sparse"]["rerun_s"] = run_ingest(jobs["sparse"], work / "sparse/0").seconds
    for video in [data / f"rejects/{name}.mp4" for name in ("tripod", "drone_lake")] if data else []:
        cost = run_ingest(_copies(video, work, REJECTS), work / video.stem)
        figures[video.stem] = {"clip_s": cost.seconds / len(open_dataset(work / video.stem).clips)}
    return figures | {"camera path": {**time_camera_solvers(walk, work)}, "networks": {**time_networks(walk)}}


def _compared(videos: list[Path], work: Path, programs: list[tuple[str, ...]]) -> dict[str, float | str]:
    figures: dict[str, float] = {}
    for index, (who, program) in enumerate(zip(("", "other_"), programs, strict=False)):
        cost = run_ingest(videos, work / str(index), program=program)
        figures[f"{who}clip_s"] = cost.seconds / len(videos)
        figures[f"{who}kept"] = len(open_dataset(work / str(index)))
        figures[f"{who}worker_gb"] = cost.largest_process_bytes / 1e9
    return {**figures, "times_faster": figures["other_clip_s"] / figures["clip_s"]} if programs[1:] else {**figures}


def _excerpt(video: Path, path: Path, size: tuple[int, int], steps: int) -> Path:
    """The first clip at another size, with `steps` frames for each. The new ones are blends, so that none repeats."""
    if not path.exists():
        with av.open(video) as source, filming(path, steps * RATE_HZ, size) as add:
            pictures = (frame.to_ndarray(format="rgb24") for frame in source.decode(video=0))
            for before, after in islice(pairwise(pictures), CLIP_S * RATE_HZ):
                for step in range(steps):
                    add(cv2.resize(cv2.addWeighted(before, 1 - step / steps, after, step / steps, 0), size))
    return path


def _copies(video: Path, work: Path, count: int) -> list[Path]:
    """The same video as different sources: each ends in an empty MP4 box of another size."""
    copies = [work / f"{video.stem}_copy_{index}.mp4" for index in range(count)]
    for index, copy in enumerate(copies):
        shutil.copyfile(video, copy)
        with copy.open("ab") as file:
            file.write((8 + index).to_bytes(4) + b"free" + bytes(index))
    return copies
