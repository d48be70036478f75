"""The GPU back end. Without a GPU, numba's simulator checks its logic, and the CUDA toolkit that it compiles."""

import json
import os
import pickle
import subprocess
import sys
from types import SimpleNamespace

import numba
import pytest
from numba import cuda
from numba.cuda.cudadrv import nvvm

from footfall.bench.simulator import measure_agreement
from footfall.errors import SetupError
from footfall.sim.core.gpu import kernel_of
from footfall.sim.settings import Settings
from footfall.sim.simulator import Simulator
from footfall.sim.source import Source

from .made_up import episode, random_episode

COMMON = {"working_set": 2, "replays": 1, "position_noise_m": 0.1, "dropout": 0.1, "delay_steps": (0, 1)}
CASES = [
    (Settings(observation="compact", people="learned", max_steps=6, rays=8, **COMMON), 2, 16),
    (Settings(observation="compact", people="social-force", max_steps=9, mark_unseen=True, **COMMON), 3, 25),
    (Settings(observation="paper", starts="evaluation", motion="walker", **COMMON), 2, 1),
]
SIMULATED = """
import json, pickle, sys
sys.modules.update(dict.fromkeys(["ray", "zarr", "gymnasium"]))
import footfall.bench.calls
import numpy as np
from numba.cuda.simulator import kernel

def unwrapped(given):  # the simulator reads fields as attributes only in arrays that are not inside a tuple
    if isinstance(given, tuple):
        return getattr(given, "_make", tuple)(map(unwrapped, given))
    if isinstance(given, kernel.FakeCUDAArray):
        return given._ary.view(np.recarray if given.dtype.names else np.ndarray)
    return given

launch = kernel.FakeCUDAKernel.__call__
kernel.FakeCUDAKernel.__call__ = lambda self, *given: launch(self, *unwrapped(given))

from footfall.bench.simulator import Source, measure_agreement
episodes, cases = pickle.load(sys.stdin.buffer)
print(json.dumps([measure_agreement(Source(episodes), settings, "cuda", *size) for settings, *size in cases]))
"""


def episodes():
    return [random_episode(seed, people=3 * seed) for seed in range(5)]


def assert_agrees(figures):
    assert figures["outcomes_differing"] == 0 and figures["reward_error"] < 1e-5 and figures["values_differing"] < 1e-6


def test_simulated_kernels_do_not_differ_from_the_cpu_nor_need_ray_zarr_or_gymnasium():
    environment = os.environ | {"NUMBA_ENABLE_CUDASIM": "1"}
    given = pickle.dumps((episodes(), CASES))
    done = subprocess.run([sys.executable, "-c", SIMULATED], input=given, env=environment, stdout=-1, check=True)
    for figures in json.loads(done.stdout):
        assert_agrees(figures)


def test_no_rule_uses_what_cuda_cannot_compile(monkeypatch):
    if not nvvm.is_available():
        pytest.skip("the CUDA toolkit is not installed")
    device = SimpleNamespace(compute_capability=(8, 0))
    monkeypatch.setattr("numba.cuda.dispatcher.get_current_device", lambda: device)
    launched = {}
    for settings, *_ in CASES:
        simulator = Simulator(Source(episode()), 1, settings)
        simulator.backend.run = lambda launches, _, world: launched.update(
            {each.rule: (each, world) for each in launches}
        )
        simulator.reset()
    assert len(launched) == 9
    for (rule, arguments, in_lanes), world in launched.values():
        signature = (numba.int64, numba.typeof((world, *arguments)))
        assert ".entry" in cuda.compile_ptx(kernel_of(rule, in_lanes).py_func, signature, cc=(8, 0))[0]


@pytest.mark.needs("gpu")
@pytest.mark.parametrize("settings", [case[0] for case in CASES])
def test_a_real_gpu_does_not_differ_from_the_cpu(settings):
    assert_agrees(measure_agreement(Source(episodes()), settings, "cuda", 70, 50))


def test_a_missing_gpu_is_not_replaced_in_silence(monkeypatch):
    monkeypatch.setattr(cuda, "is_available", lambda: False)
    with pytest.raises(SetupError, match="no CUDA device"):
        Simulator(Source(episode()), 1, device="cuda")
