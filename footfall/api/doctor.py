"""Checking an install. Each check imports what it needs, since a library that fails to import is to be reported."""

import os
import shutil
import tempfile
from collections.abc import Callable
from dataclasses import dataclass, field
from functools import cached_property
from importlib import import_module
from importlib.metadata import version
from pathlib import Path
from typing import TYPE_CHECKING, Any

from footfall.api.results import Shown, Written
from footfall.config.calls import call
from footfall.config.display import console, printable
from footfall.config.environment import torch_threads
from footfall.config.extras import EXTRAS, naming_extras, require
from footfall.config.settings import Config
from footfall.config.values import Location, Whole
from footfall.pipeline.recipe import fetch_weights, models_of
from footfall.pipeline.settings import PROFILES, BackEnds, Profile, Settings, WeightsFiles

if TYPE_CHECKING:
    from footfall.pipeline.rendered.sample import Sample

LIBRARIES = ("av", "boxmot", "numba", "torch", "torchvision", "transformers")
LEAST_FREE_GB = 1.0


@dataclass(frozen=True)
class Models(Config):
    back_ends: BackEnds = field(default_factory=BackEnds)
    weights: WeightsFiles = field(default_factory=WeightsFiles)


@dataclass(frozen=True, repr=False)
class Checkup(Shown):
    """The verdict and the finding of each check, by its name."""

    findings: dict[str, tuple[str, str]]

    @property
    def failures(self) -> list[str]:
        return [
            f"the check of the {name} failed" for name, (verdict, _) in self.findings.items() if verdict == "FAILED"
        ]

    def __str__(self) -> str:
        return "\n".join(f"{verdict:8}{name:16}{printable(text)}" for name, (verdict, text) in self.findings.items())


@call(Models(), presets=PROFILES, extra="ingest")
def doctor(*, profile: Profile = "light", **settings: Any) -> Checkup:
    """Check the install, then take eight seconds of a rendered walk through every stage and compare with its truth."""
    chosen, findings = Settings.of(profile, **settings), dict[str, tuple[str, str]]()

    def passes(check: Callable[[], str]) -> bool:
        name = check.__name__.replace("_", " ")
        try:
            with naming_extras("ingest"), console().status(f"Checking the {name}"):
                findings[name] = "ok", check()
        except Exception as error:
            findings[name] = "FAILED", str(error) or repr(error)
        return findings[name][0] == "ok"

    with tempfile.TemporaryDirectory() as folder:
        checks = _Checks(chosen, Path(folder))
        installed = all([passes(checks.libraries), passes(checks.device), passes(checks.disk)])
        ready = passes(checks.weights) and installed
        if installed and chosen.back_ends.geometry_model != "corners":
            ready &= passes(checks.after_networks)
        if ready:
            with torch_threads():
                passes(checks.whole_chain)
    findings.setdefault("whole chain", ("skipped", "it needs the checks above to pass"))
    return Checkup(findings)


@call(extra="video")
def sample(out: Location, *, seed: Whole = 0) -> Written:
    """Render a walk down a generated street. It shows nobody real, and its geometry is known exactly.

    out: A new MP4 file.
    seed: Which street.
    """
    from footfall.pipeline.rendered.street import Street, write_video

    write_video(Street(seed), Path(out))
    return Written(os.fspath(out), f"{out} is a rendered street, not real footage.")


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

        from footfall.perception.runtime import Runtime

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
        from footfall.pipeline.rendered.proof import WITH_TRUTH, prove
        from footfall.pipeline.rendered.truth import Truth

        truth = Truth(self._sample)
        return prove(self._sample, truth.settings(self._folder), truth, WITH_TRUTH, self._threads)

    def whole_chain(self) -> str:
        from footfall.pipeline.rendered.proof import WITH_NETWORKS, prove
        from footfall.pipeline.steps.networks import Networks

        networks = Networks(self._settings, self._threads)
        return prove(self._sample, self._settings, networks, WITH_NETWORKS, self._threads)

    @cached_property
    def _sample(self) -> Sample:
        from footfall.pipeline.rendered.proof import SAMPLE_S
        from footfall.pipeline.rendered.sample import Sample

        return Sample(self._folder, SAMPLE_S)
