"""The speed benchmark: whole commands by the clock, start-up included, and the peers in the same run."""

import shutil
from pathlib import Path

from footfall.bench.ingest.command import Figures, run_ingest
from footfall.bench.ingest.peers import time_camera_solvers, time_networks
from footfall.pipeline.rendered.street import Street, write_video
from footfall.storage.dataset import open_dataset

REJECTS = 8  # copies of each


def measure_speed(data: Path | None, work: Path, count: int) -> Figures:
    """On a 720p video with one 20 s clip in it: MOT16-11 if there is `data`, and else the rendered street."""
    walk = data / "walks/mall.mp4" if data else work / "rendered_0.mp4"
    if not walk.exists():
        write_video(Street(), walk)
    run_ingest([walk], work / "warm", "--until", "geometry")  # compiled code is cached from then on

    alone = run_ingest([walk], work / "alone")
    copies = _copies(walk, work, count)
    many = run_ingest(copies, work / "many")
    per_clip_s = many.seconds / len(open_dataset(work / "many"))
    figures: Figures = {
        "kept clip": {
            "alone_s": alone.seconds,
            "steady_s": per_clip_s,
            "rerun_s": run_ingest(copies, work / "many").seconds,
            "largest_worker_gb": max(alone.largest_process_bytes, many.largest_process_bytes) / 1e9,
        }
    }
    for video in [data / f"rejects/{name}.mp4" for name in ("tripod", "drone_lake")] if data else []:
        cost = run_ingest(_copies(video, work, REJECTS), work / video.stem)
        seconds = cost.seconds / len(open_dataset(work / video.stem).clips)
        figures[video.stem] = {"steady_s": seconds, "share_of_kept": seconds / per_clip_s}
    return figures | {"camera path": {**time_camera_solvers(walk, work)}, "networks": {**time_networks(walk)}}


def _copies(video: Path, work: Path, count: int) -> list[Path]:
    """The same video as different sources: each ends in an empty MP4 box of another size."""
    copies = [work / f"{video.stem}_copy_{index}.mp4" for index in range(count)]
    for index, copy in enumerate(copies):
        shutil.copyfile(video, copy)
        with copy.open("ab") as file:
            file.write((8 + index).to_bytes(4) + b"free" + bytes(index))
    return copies
