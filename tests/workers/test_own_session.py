"""Calls inside a Ray session that the user started."""

import os
import signal
import sys
from dataclasses import replace

import numpy as np
import pytest
import ray
from rich.console import Console

import footfall
from footfall.bench.ingest.scale import waiting_job
from footfall.errors import WorkerError
from footfall.workers.ingest import ingest
from footfall.workers.job import Placement

from ..pipeline import films
from ..sim.made_up import episode, write

ray.cloudpickle.register_pickle_by_value(sys.modules[__name__])


def unimportable(*_):
    import a_library_that_this_node_lacks  # noqa: F401


def test_calls_use_it_and_leave_it_running_even_when_a_worker_cannot_start(cluster, tmp_path):
    cluster.add_node(num_cpus=1)
    video = films.write(films.pan(0, list(range(40))), tmp_path / "pan.mp4", 10)
    walks = write(tmp_path / "walks", [episode()], "train")
    with ray.init(cluster.address):
        kept, job = ray.put(np.arange(3)), ray.get_runtime_context().get_job_id()
        environment, on_terminate = set(os.environ.items()), signal.getsignal(signal.SIGTERM)

        broken = replace(waiting_job(tmp_path, 1, 1, 0, Placement()), processor=unimportable)
        with pytest.raises(WorkerError, match=r"could not start.*No module named 'a_library_that_this_node_lacks'"):
            ingest(broken, Console(quiet=True))
        cut = footfall.ingest(video, out=tmp_path / "cut", clip_seconds=4, until="clips")
        run = footfall.train(walks, out=tmp_path / "run", mix="as-given", envs=4, horizon=4, steps=1, runners=0)

        assert len(cut.clips) == 1 and run.progress.steps > 0
        assert (set(os.environ.items()) ^ environment, signal.getsignal(signal.SIGTERM)) == (set(), on_terminate)
        assert ray.get_runtime_context().get_job_id() == job and ray.get(kept).tolist() == [0, 1, 2]
        assert ray.get(ray.remote(num_cpus=1)(lambda: "free").remote(), timeout=60) == "free"
