"""`doctor`. Each check imports what it needs, since a library that fails to import is what it is there to report."""

import os
import shutil
import tempfile
from collections.abc import Callable
from dataclasses import asdict, dataclass, field
from functools import cached_property
from importlib import import_module
from importlib.metadata import version
from pathlib import Path
from typing import TYPE_CHECKING, Literal

from ..pipeline.recipe import fetch_weights, models_of
from ..pipeline.settings import BackEnds, Settings, WeightsFiles
from .extras import EXTRAS, advice, require
from .terminal import UsageError, parse, printable

if TYPE_CHECKING:
    from ..bench.paper_sample import Sample

LIBRARIES = ("av", "boxmot", "numba", "torch", "torchvision", "transformers")
LEAST_FREE_GB = 1.0


@dataclass(frozen=True)
class Arguments:
    """Check the install, then take eight seconds of a rendered walk through every stage and compare with its truth."""

    profile: Literal["light", "paper"] = "light"
    back_ends: BackEnds = field(default_factory=BackEnds)
    weights: WeightsFiles = field(default_factory=WeightsFiles)


def doctor(arguments: list[str]) -> int:
    given = parse(Arguments, "doctor", arguments)
    try:
        settings = Settings(given.profile).changed(asdict(given.back_ends) | asdict(given.weights)).resolved()
    except ValueError as error:
        raise UsageError(str(error)) from error

    with tempfile.TemporaryDirectory() as folder:
        checks = _Checks(settings, Path(folder))
        passed = [_report(check) for check in (checks.libraries, checks.device, checks.disk)]
        installed = all(passed)
        passed.append(_report(checks.weights))
        if installed and settings.back_ends.geometry_model != "corners":
            passed.append(_report(checks.after_networks))
        if all(passed):
            return int(not _report(checks.whole_chain))
    print("skipped whole chain     it needs the checks above to pass")
    return 1


def _report(check: Callable[[], str]) -> bool:
    try:
        passed, finding = True, check()
    except ModuleNotFoundError as error:
        passed, finding = False, advice(error, "doctor") or str(error)
    except Exception as error:
        passed, finding = False, str(error) or repr(error)
    print(f"{'ok' if passed else 'FAILED':8}{check.__name__.replace('_', ' '):16}{printable(finding)}", flush=True)
    return passed


class _Checks:
    """Each returns what it found, or raises."""

    def __init__(self, settings: Settings, folder: Path) -> None:
        self._settings, self._folder, self._threads = settings, folder, min(os.cpu_count() or 1, 8)

    def libraries(self) -> str:
        extras = [name for model in models_of(self._settings).values() for name in model.libraries]
        require(*EXTRAS["ingest"])
        for name in (*LIBRARIES, *extras):
            import_module(name)
        return ", ".join(f"{name} {version(name)}" for name in (*LIBRARIES, *extras, "ray"))

    def device(self) -> str:
        import torch

        from ..perception.runtime import Runtime

        runtime = Runtime()
        # torch can see a GPU that it was not built for, and then fails only when it computes.
        ones = torch.ones(64, 64, device=runtime.device, dtype=runtime.dtype)
        precision = str((ones @ ones).cpu().dtype).removeprefix("torch.")
        if runtime.device.type == "cuda":
            gpu = torch.cuda.get_device_properties(runtime.device)
            return f"{gpu.name}, {gpu.total_memory / 1e9:.0f} GB, {precision}"
        slow = self._settings.back_ends.geometry_model != "corners"
        return f"{os.cpu_count()} cores, {precision}, no GPU" + ": Depth Anything 3 will be very slow" * slow

    def disk(self) -> str:
        free_gb = {folder: shutil.disk_usage(folder).free / 1e9 for folder in (Path.cwd(), self._folder.parent)}
        finding = ", ".join(f"{gb:.1f} GB free in {folder}" for folder, gb in free_gb.items())
        if min(free_gb.values()) < LEAST_FREE_GB:
            raise RuntimeError(f"{finding}. Each needs {LEAST_FREE_GB:g} GB.")
        return finding

    def weights(self) -> str:
        fetch_weights(self._settings)
        return ", ".join(
            f"{model.name} ({' and '.join(dict.fromkeys(each.licence for each in model.weights))})"
            for model in models_of(self._settings).values()
        )

    def after_networks(self) -> str:
        """With the street's truth in the networks' place, so that a fault can be laid at their door or ours."""
        from ..bench.paper_proof import WITH_TRUTH, prove
        from ..bench.paper_truth import Truth

        truth = Truth(self._sample)
        return prove(self._sample, truth.settings(self._folder), truth, WITH_TRUTH, self._threads)

    def whole_chain(self) -> str:
        from ..bench.paper_proof import WITH_NETWORKS, prove
        from ..pipeline.networks import Networks

        networks = Networks(self._settings, self._threads)
        return prove(self._sample, self._settings, networks, WITH_NETWORKS, self._threads)

    @cached_property
    def _sample(self) -> Sample:
        from ..bench.paper_proof import SAMPLE_S
        from ..bench.paper_sample import Sample

        return Sample(self._folder, SAMPLE_S)
