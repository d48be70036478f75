"""`wm train`."""

from dataclasses import dataclass, field
from typing import Any

from tyro.conf import Positional

from ..workers.environment import keep_quiet
from ..worldmodel.settings import PAPER, Budget, Learning, Placement, Preset, Safety, Shape
from .config import ConfigFile, parse_preset
from .terminal import UsageError, complain

SHOWN = ("one_step", "open_loop", "inverse", "imagined", "branches")


@dataclass(frozen=True)
class Arguments:
    """Train the predictor, the inverse dynamics and the proposers, and calibrate tau. The same command resumes."""

    collection: Positional[str]
    """From `footfall wm collect`."""
    out: str
    """The run: a path, or any URI that fsspec opens."""
    preset: Preset = "compact"
    """Sets the defaults below. Those shown are compact's, for a CPU."""
    config: ConfigFile = None
    budget: Budget = field(default_factory=Budget)
    placement: Placement = field(default_factory=Placement)
    shape: Shape = field(default_factory=Shape)
    learning: Learning = field(default_factory=Learning)
    safety: Safety = field(default_factory=Safety)


def train(arguments: list[str]) -> int:
    presets = {"paper": PAPER[Shape] | PAPER[Learning] | PAPER[Safety]}
    given: Arguments = parse_preset(Arguments, "wm train", arguments, presets)
    keep_quiet(local=not given.placement.address)

    from ..worldmodel.collection import SIMULATED, Collection

    collection = Collection(given.collection)
    if not collection.shards("train", SIMULATED):
        raise UsageError(f"{given.collection} has no simulated transitions in the split train")
    if not collection.shards("val", SIMULATED):
        complain("the val split is empty, so validation and tau use train, which is not held out")

    from ..workers.job import ResourceError
    from ..workers.launch import running_ray
    from ..worldmodel import training
    from ..worldmodel.folders import claimed
    from ..worldmodel.model import MARKER, Recipe

    recipe, entry = Recipe(collection.settings.encoding, given.shape, given.learning, given.safety), None
    try:
        with claimed(given.out, MARKER, recipe) as run, running_ray(given.placement.address):
            for entry in training.train(collection, run, recipe, given.budget, given.placement):
                print(_line(entry), flush=True)
    except ResourceError as error:
        raise UsageError(str(error)) from error
    print(f"The model is in {given.out}" if entry else "This run has had its budget. Give it a larger one to go on.")
    return 0


def _line(entry: dict[str, Any]) -> str:
    losses = "  ".join(f"{name} {entry['train'][name]:.3f} (val {entry['val'][name]:.3f})" for name in SHOWN)
    return f"step {entry['step']:,}  {entry['seconds'] / 60:.1f} min  {losses}  tau {entry['tau']:.3f}"
