"""The time that the paper's networks take for one clip: the real architectures, with random weights.

It needs no Ray, zarr or weights, so it also runs by itself on a bare GPU machine:

    python -m footfall.bench.paper_networks
"""

import json
from collections.abc import Callable
from time import perf_counter

import numpy as np
import torch
from transformers import Sam2Config, Sam2Model

from footfall.config.environment import keep_quiet
from footfall.perception.ground.sam_tp import Prompt, SamTp
from footfall.perception.people.yolo import Yolo
from footfall.perception.runtime import Runtime
from footfall.pipeline.steps.dense.windows import split_into_windows

SIZE, DEPTH_PX = (640, 360), 504


def time_networks(frames: int = 200) -> dict[str, float]:
    """Seconds from frames in the host's memory to answers. Random weights find nobody, so no masks are cut out."""
    keep_quiet()
    from ultralytics.nn.tasks import PoseModel, SegmentationModel

    from footfall.perception.depth_anything import build_apache, build_nested

    runtime = Runtime()
    images = list(np.random.default_rng(0).integers(256, size=(frames, *SIZE[::-1], 3), dtype=np.uint8))
    masks = SegmentationModel("yolo11m-seg.yaml", verbose=False)
    pose = PoseModel("yolo11m-pose.yaml", nc=1, verbose=False)
    prompt = Prompt(torch.randn(4, 256), torch.randn(1, 256, 64, 64), torch.randn(1, 256, 64, 64))
    return {
        "yolo11": _second_run_s(Yolo(runtime, masks, pose).detect, images),
        "sam-tp": _second_run_s(SamTp(runtime, Sam2Model(Sam2Config()), prompt).score, images),
        "da3-nested": _time_depth(runtime, build_nested, images),
        "da3-apache": _time_depth(runtime, build_apache, images),
    }


def _time_depth(runtime: Runtime, build: Callable[[], tuple[torch.nn.Module, ...]], images: list[np.ndarray]) -> float:
    from footfall.perception.depth_anything import DepthAnything

    with runtime.device:
        estimator = DepthAnything(runtime, *build())
    spans = split_into_windows(len(images), estimator.frames_that_fit(SIZE, DEPTH_PX))
    return _second_run_s(
        lambda clip: [estimator.reconstruct(clip[span.start : span.stop], DEPTH_PX) for span in spans], images
    )


def _second_run_s(network: Callable[[list[np.ndarray]], object], images: list[np.ndarray]) -> float:
    """The first run chooses kernels. Every answer is read by the host, which waits for the device to finish."""
    network(images)
    start = perf_counter()
    network(images)
    return perf_counter() - start


if __name__ == "__main__":
    print(json.dumps(time_networks()))
