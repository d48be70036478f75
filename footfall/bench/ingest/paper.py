"""The paper profile on the rendered walk: how right and how quick everything outside its networks is."""

from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any

import cv2
import numpy as np
import torch
from threadpoolctl import threadpool_limits

from footfall.pipeline.gates.verdicts import failed_gates
from footfall.pipeline.rendered.sample import Sample, Stopwatch, finish, score_sample
from footfall.pipeline.rendered.truth import EXACT, REALISTIC, Truth
from footfall.pipeline.video.edits import find_edits
from footfall.pipeline.video.sampling import Sampler
from footfall.schemas import Clip
from footfall.storage.writing.writer import DatasetWriter

TIMED_RUNS = 3


def bench_chain(sample: Sample, threads: int) -> dict[str, Any]:
    """Scores with exact and with noisy answers, and the seconds of each part in the median noisy run.

    The exact run comes first, and pays for the imports and the compiling that a worker does only once.
    """
    cv2.setNumThreads(threads)
    torch.set_num_threads(1)  # as in a worker
    with threadpool_limits(1, "blas"):
        exact, _ = _run(sample, Truth(sample, EXACT), threads)
        noisy = Truth(sample, REALISTIC)
        scores, seconds = zip(*(_run(sample, noisy, threads) for _ in range(TIMED_RUNS)), strict=True)
    totals = [sum(each.values()) for each in seconds]
    median = np.argsort(totals)[TIMED_RUNS // 2]
    return {"exact": exact, "noisy": scores[0], "seconds": seconds[median] | {"total": totals[median]}}


def _run(sample: Sample, truth: Truth, threads: int) -> tuple[dict[str, float], dict[str, float]]:
    """From the video's file to a committed shard, with an empty cache."""
    timed = Stopwatch()
    with TemporaryDirectory() as name:
        settings = truth.settings(Path(name))
        with timed("cuts"):
            find_edits(Sampler(sample.video, threads), sample.ticks)
        with timed("decoding"):
            run = sample.open(settings, truth, Path(name), threads)
            _ = run.decoded
        episode, measurements = finish(run, timed)
        with timed("shards"), DatasetWriter(f"{name}/dataset") as writer:
            writer.add(Clip(episode.clip_id, measurements=measurements), episode)
    accepted = failed_gates(measurements, settings.gates) == []
    return score_sample(episode, sample) | {"accepted": accepted}, timed.seconds
