"""What a run writes at the end of each round: all that resuming takes, and its curves."""

from collections import defaultdict
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any

from torch import Tensor
from torch.optim import Optimizer

from footfall.errors import DatasetError
from footfall.runs.tensors import read_tensors
from footfall.storage.folder import Folder

CHECKPOINT = "checkpoint.safetensors"

type Curves = list[tuple[int, dict[str, float]]]
"""Figures by name, each set with the number of steps at which it held."""


def read_checkpoint(folder: Folder, has_trained: bool, remedy: str) -> tuple[dict[str, Tensor], dict[str, Any]] | None:
    """None for a run that has yet to begin. One that has trained is never begun again over its weights."""
    try:
        if (found := read_tensors(folder, CHECKPOINT)) is None and has_trained:
            raise folder.error(CHECKPOINT, "is missing")
    except DatasetError as error:
        raise DatasetError(f"{error}. Put a copy of it back to resume, or {remedy}") from error
    return found


def moments_of(optimiser: Optimizer, pattern: str) -> dict[str, Tensor]:
    """An optimiser's state under flat names, which `pattern` makes of each weight's index and each moment's name."""
    state = optimiser.state_dict()["state"]
    return {pattern.format(index, name): value for index, each in state.items() for name, value in each.items()}


def restore_moments(optimiser: Optimizer, pattern: str, tensors: dict[str, Tensor]) -> None:
    prefix, separator, _ = pattern.split("{}")
    state: dict[int, dict[str, Tensor]] = defaultdict(dict)
    for key in filter(lambda key: key.startswith(prefix), tensors):
        index, name = key.removeprefix(prefix).split(separator)
        state[int(index)][name] = tensors[key]
    optimiser.load_state_dict(optimiser.state_dict() | {"state": state})


def write_curves(folder: Folder, number: int, curves: Curves) -> None:
    """For TensorBoard. A file for each round, since an object store cannot append."""
    from tensorboardX import SummaryWriter

    with TemporaryDirectory() as scratch:
        with SummaryWriter(scratch) as writer:
            for steps, figures in curves:
                for name, value in figures.items():
                    writer.add_scalar(name, value, steps)
        folder.write(f"tensorboard/events.out.tfevents.{number:06d}", next(Path(scratch).iterdir()).read_bytes())
