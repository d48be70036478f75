"""The accuracy benchmark: ingest with default settings, scored against labels and against the rendered street."""

from pathlib import Path

import numpy as np

from footfall.bench.ingest.command import Figures, run_ingest
from footfall.bench.ingest.labelled import score_kitti, score_mot16, score_sunnyday
from footfall.bench.ingest.twins import measure_twins, score_yield
from footfall.pipeline.ledger import recorded_videos
from footfall.pipeline.processor import Processor
from footfall.pipeline.rendered.measures import align
from footfall.pipeline.rendered.scoring import score_consistency, score_street
from footfall.pipeline.rendered.street import Street, write_video
from footfall.pipeline.settings import Settings
from footfall.pipeline.steps.ground.stage import Ground
from footfall.schemas import Clip
from footfall.storage.dataset import Dataset, open_dataset
from footfall.storage.summary import summarise

GAPS_M = (4.0, 0.8, 0.05)  # at which people hide about a third, two thirds and three quarters of the picture
SHOWN = ("speed_m_s", "camera_height_m", "scale_spread", "blocked_m2")


def measure_accuracy(data: Path | None, seeds: tuple[int, ...], work: Path) -> Figures:
    """By clip. `data` holds the public sets; without it, only rendered streets are scored."""
    streets = {f"rendered_{seed}.mp4": Street(seed) for seed in seeds}
    streets |= {f"crowd_{seed}_{gap_m:g}.mp4": Street(seed, (640, 360), gap_m) for seed in seeds for gap_m in GAPS_M}
    for name, street in streets.items():
        if not (work / name).exists():
            write_video(street, work / name)
    public = [data / "walks", data / "rejects"] if data else []
    run_ingest([*public, *(work / name for name in streets)], work / "clips")
    dataset = open_dataset(work / "clips")

    figures: Figures = {}
    for clip in dataset.clips.values():
        name = Path(clip.source).name
        scores = figures[f"{name} {clip.start_s:g}-{clip.end_s:g} s"] = {"verdict": ", ".join(clip.reasons) or "kept"}
        if name in streets:
            scores |= _score_camera(dataset, clip, streets[name])
        if not clip.accepted:
            continue
        episode = dataset[clip.clip_id]
        scores |= {each: clip.measurements[each] or 0.0 for each in SHOWN} | score_consistency(episode)
        if name in streets:
            scores |= score_street(episode, streets[name])
        elif data and name == "sunny_street.mp4":
            scores |= score_sunnyday(episode, data / "truth/sunny_street.txt")
        elif data and name == "mall.mp4":
            scores |= score_mot16(episode, data / "truth/mall.txt")
    figures["dataset"] = {"bytes_per_episode": summarise(dataset)["bytes_per_episode"]}
    if data:
        figures["yield"] = {**score_yield(dataset, data / "walks")}
        figures |= measure_twins(dataset, data / "walks", work)
    return figures | (_odometry(data / "odometry", work) if data else {})


def _score_camera(dataset: Dataset, clip: Clip, street: Street) -> dict[str, float]:
    """Of a rejected clip too, if it got so far: that shows whether it was rejected rightly."""
    hidden = np.mean([(street.view(time_s).person >= 0).mean() for time_s in np.linspace(clip.start_s, clip.end_s, 10)])
    video = recorded_videos(dataset.manifest)[clip.source_id]
    ground = Processor(dataset.path, Settings()).open(video, clip).cached(Ground)
    if ground is None:
        return {"hidden": float(hidden)}
    truth = np.array([street.world_from_camera(time_s)[:2, 3] for time_s in ground.time_s])
    fitted, scale = align(ground.centre[:, :2], truth, scaling=True)
    path_error = np.sqrt(((fitted - truth) ** 2).sum(1).mean()) / np.linalg.norm(truth[-1] - truth[0])
    spread = float(ground.measurements["scale_spread"] or 0)
    return {"hidden": float(hidden), "path_error": float(path_error), "scale_error": scale - 1, "scale_spread": spread}


def _odometry(folder: Path, work: Path) -> Figures:
    run_ingest([folder], work / "odometry", "--clip-seconds", "5", "--keep-rejected")
    dataset, figures = open_dataset(work / "odometry"), Figures()
    for clip in dataset.clips.values():
        video, focal_px = Path(clip.source), float(clip.measurements["focal_px"] or 0)
        truth = video.with_suffix(".poses.txt"), video.with_suffix(".calib.txt")
        figures[f"{video.name} {clip.start_s:g}-{clip.end_s:g} s"] = {
            **score_kitti(dataset[clip.clip_id], focal_px, *truth)
        }
    return figures
