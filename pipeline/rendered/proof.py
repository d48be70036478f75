"""Proving a chain of back ends on a few seconds of the rendered walk, for `doctor`."""

from collections.abc import Callable, Mapping
from pathlib import Path
from tempfile import TemporaryDirectory

from footfall.errors import FootfallError
from footfall.pipeline.gates.verdicts import failed_gates
from footfall.pipeline.rendered.sample import Sample, finish, score_sample
from footfall.pipeline.settings import Settings

SAMPLE_S = 8.0
# The least and the most that each score may be. Networks get room for honest error, and none for a swapped axis.
WITH_NETWORKS = {
    "scale_error": (-0.2, 0.2),
    "path_error_m": (0, 0.3),
    "people_error_m": (0, 0.5),
    "people_found": (0.5, 1),
    "boxes_right": (0.7, 1),
    "precision": (0.6, 1),
    "recall": (0.5, 1),
}
WITH_TRUTH = {
    "walker_worst_m": (0, 0.1),
    "people_p95_m": (0, 0.1),
    "people_found": (0.9, 1),
    "precision": (0.95, 1),
    "recall": (0.8, 1),
}


class ProofError(FootfallError):
    """The chain ran, and what it made is wrong."""


def prove(
    sample: Sample,
    settings: Settings,
    networks: Callable[[type], object],
    bounds: Mapping[str, tuple[float, float]],
    threads: int = 1,
) -> str:
    """The scores in words. Raises ProofError if a gate rejects the sample or a score is out of bounds."""
    with TemporaryDirectory() as cache:
        episode, measurements = finish(sample.open(settings, networks, Path(cache), threads))
    failed = failed_gates(measurements, settings.gates)
    if failed is None:
        raise ProofError("a gate has no measurement to read")
    if failed:
        causes = [f"{gate.reason} ({gate.explain(measurements, settings.gates)})" for gate in failed]
        raise ProofError(f"the sample was rejected: {', '.join(causes)}")
    scores = score_sample(episode, sample)
    if wrong := [
        f"{name} {scores[name]:.3g} is not between {least:g} and {most:g}"
        for name, (least, most) in bounds.items()
        if not least <= scores[name] <= most
    ]:
        raise ProofError(", ".join(wrong))
    return ", ".join(f"{name} {scores[name]:.2f}" for name in bounds)
