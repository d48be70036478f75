from types import SimpleNamespace
from uuid import uuid4

import pytest

from footfall.perception import DepthEstimator
from footfall.pipeline.gates.verdicts import failed_gates
from footfall.pipeline.rendered.sample import Sample, finish
from footfall.pipeline.rendered.truth import Truth


@pytest.fixture(scope="package")
def sample(tmp_path_factory):
    return Sample(tmp_path_factory.mktemp("sample"), seconds=7, seed=1)


@pytest.fixture(scope="package")
def truth(sample):
    return Truth(sample)


@pytest.fixture(scope="package")
def ingest(sample, truth, tmp_path_factory):
    """The sample through every step. Runs share one cache, so each pays only for what it changes.

    `distort` changes the views of each pass on their way out of the depth network.
    """
    shared = tmp_path_factory.mktemp("shared")

    def run(distort=None, **changes):
        networks = {}
        if distort:
            networks[DepthEstimator] = SimpleNamespace(
                frames_that_fit=truth.frames_that_fit, reconstruct=lambda *given: distort(truth.reconstruct(*given))
            )
            weights = shared / str(uuid4())
            weights.write_text(weights.name)
            changes.setdefault("depth_weights", str(weights))
        settings = truth.settings(shared, **changes)
        clip = sample.open(settings, lambda kind: networks.get(kind, truth), shared)
        episode, measurements = finish(clip)
        reasons = [gate.reason for gate in failed_gates(measurements, settings.gates)]
        return SimpleNamespace(run=clip, episode=episode, measurements=measurements, reasons=reasons)

    return run
