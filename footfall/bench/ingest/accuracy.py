"""The accuracy benchmark: ingest with default settings, scored against labels and against the rendered street."""

from pathlib import Path

from footfall.bench.ingest.command import run_ingest
from footfall.bench.ingest.labelled import score_kitti, score_mot16, score_sunnyday
from footfall.pipeline.rendered.scoring import score_consistency, score_street
from footfall.pipeline.rendered.street import Street, write_video
from footfall.storage.dataset import open_dataset
from footfall.storage.summary import summarise

Figures = dict[str, dict[str, float | str]]
SHOWN = ("speed_m_s", "camera_height_m", "scale_spread", "blocked_m2")


def measure_accuracy(data: Path | None, seeds: tuple[int, ...], work: Path) -> Figures:
    """By clip. `data` holds the public sets; without it, only rendered streets are scored."""
    streets = {f"rendered_{seed}.mp4": Street(seed) for seed in seeds}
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
    return figures | (_odometry(data / "odometry", work) if data else {})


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
