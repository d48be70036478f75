"""What the same work costs with the usual tools, used as their own documentation shows.

No other public tool does the whole job, so the two parts that take the time are compared one by one.
"""

import os
import time
from collections.abc import Callable
from functools import partial
from pathlib import Path

import cv2
import numpy as np

from footfall.perception import GroundSegmenter, PersonDetector
from footfall.perception.weights import DETR, SAM2
from footfall.pipeline.settings import Settings
from footfall.pipeline.steps.camera.stages import solve_camera
from footfall.pipeline.steps.detection import detect_people, glimpse_people
from footfall.pipeline.steps.networks import Networks
from footfall.pipeline.video.frames import Frames
from footfall.pipeline.video.probing import probe
from footfall.pipeline.video.sampling import Sampler

KEYFRAME_STEP = 4
TIMED_FRAMES = 8
THREADS = os.cpu_count() or 1


def _frames(video: Path, ticks: int, pixels: int) -> Frames:
    return Sampler(probe(str(video.absolute()), "peer")).frames(range(ticks), pixels)


def _seconds(work: Callable[[], object]) -> float:
    start = time.perf_counter()
    work()
    return time.perf_counter() - start


def time_camera_solvers(video: Path, work: Path) -> dict[str, float]:
    """Ours on all 200 frames, and COLMAP's SIFT, sequential matching and global mapper on every fourth."""
    import pycolmap

    settings = Settings()
    frames, detector = _frames(video, 200, settings.decoding.frame_pixels), Networks(settings, THREADS)(PersonDetector)
    people = detect_people(frames, glimpse_people(frames, detector), detector, settings.detection)  # type: ignore[arg-type]
    ours = _seconds(lambda: solve_camera(frames, people, settings.optics))

    images, database = work / "keyframes", work / "colmap.db"
    images.mkdir()
    for frame in range(0, len(frames), KEYFRAME_STEP):
        cv2.imwrite(str(images / f"{frame:04d}.png"), frames.grey[frame])
    pycolmap.logging.minloglevel = 2
    pairing = pycolmap.SequentialPairingOptions(overlap=4, quadratic_overlap=False)
    theirs = _seconds(lambda: pycolmap.extract_features(database, images, camera_mode=pycolmap.CameraMode.SINGLE))
    theirs += _seconds(lambda: pycolmap.match_sequential(database, pairing_options=pairing))
    theirs += _seconds(lambda: pycolmap.global_mapping(database, images, work / "colmap"))
    return {"footfall_s": ours, "colmap_s": theirs, "times_faster": theirs / ours}


def time_networks(video: Path) -> dict[str, float]:
    """Seconds a frame for DETR and SAM 2 together: ours, and transformers' own processors and float32."""
    import torch
    from transformers import AutoProcessor, DetrForObjectDetection, Sam2Model

    frames, networks = _frames(video, TIMED_FRAMES, 640 * 360), Networks(Settings(), THREADS)
    images, lower = list(frames.rgb), list(frames.rgb[:, frames.size[1] // 3 :])
    prompts = [np.array([[320.0, 200.0]])] * TIMED_FRAMES
    detector, segmenter = networks(PersonDetector), networks(GroundSegmenter)
    ours = min(_seconds(lambda: (detector.detect(images), segmenter.segment(lower, prompts))) for _ in range(2))  # type: ignore[attr-defined]

    torch.set_num_threads(THREADS)
    theirs = 0.0
    for architecture, weights, given in (
        (DetrForObjectDetection, DETR, {}),
        (Sam2Model, SAM2, {"input_points": [[[[320, 300]]]]}),
    ):
        model = architecture.from_pretrained(weights.repository, revision=weights.revision).eval()
        inputs = AutoProcessor.from_pretrained(weights.repository, revision=weights.revision)(
            images=images[0], return_tensors="pt", **given
        )
        with torch.inference_mode():
            theirs += min(_seconds(partial(model, **inputs)) for _ in range(2))
    return {"footfall_s": ours / TIMED_FRAMES, "transformers_s": theirs, "times_faster": theirs * TIMED_FRAMES / ours}
