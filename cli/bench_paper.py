"""`bench paper`."""

import json
from dataclasses import dataclass
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any, Literal

from .terminal import UsageError, parse, print_table

CLIP_S = 20.0
SCORES = ("walker_worst_m", "people_median_m", "people_p95_m", "people_found", "precision", "recall", "accepted")


@dataclass(frozen=True)
class Arguments:
    """Time and score the paper profile on a rendered clip of 20 s. No weights are needed.

    The street's truth stands in for the networks. If there is a GPU, they are timed too, with random weights.
    """

    height_px: Literal[360, 720, 1080] = 720
    """Of the video. Rendering it takes most of this command's time."""
    fps: Literal[10, 30] = 30
    seed: int = 0
    """Which street."""
    threads: int = 2
    json: bool = False
    """Print JSON, for programs."""


def main(arguments: list[str]) -> int:
    given = parse(Arguments, "bench paper", arguments)
    if given.threads < 1 or given.seed < 0:
        raise UsageError("--threads must be at least 1, and --seed at least 0")
    import torch

    from ..bench.paper import bench_chain
    from ..bench.paper_sample import Sample

    with TemporaryDirectory() as folder:
        results = bench_chain(Sample(Path(folder), CLIP_S, given.seed, given.height_px, given.fps), given.threads)
    if torch.cuda.is_available():
        from ..bench.paper_networks import time_networks

        results |= {"gpu": torch.cuda.get_device_name(), "network_seconds": time_networks()}
    if given.json:
        print(json.dumps(results))
    else:
        _print(results, given)
    return 0


def _print(results: dict[str, Any], given: Arguments) -> None:
    rows = [(name, *(f"{results[answers][name]:.3g}" for answers in ("exact", "noisy"))) for name in SCORES]
    print_table(("score", "exact", "noisy"), rows)
    print(f"\nOutside the networks, for {given.height_px}p H.264 at {given.fps} fps on {given.threads} threads:")
    print_table(("part", "seconds"), [(part, f"{each:.2f}") for part, each in results["seconds"].items()])
    if "gpu" not in results:
        print("\nThere is no GPU, so the networks were not timed.")
        return
    print(f"\nThe networks, with random weights, on {results['gpu']}. A clip takes one of the two da3 routes:")
    print_table(("network", "seconds"), [(name, f"{each:.2f}") for name, each in results["network_seconds"].items()])
