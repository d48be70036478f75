"""A trained network as a policy: numpy in, numpy out, and no Ray."""

import copy
from pathlib import Path
from typing import Any, Self

import numpy as np
import torch

from footfall.config.environment import torch_threads
from footfall.config.values import Location
from footfall.policy.networks import Network, network_for
from footfall.policy.networks.base import each_part
from footfall.policy.recipe import Recipe
from footfall.runs.tensors import read_tensors
from footfall.sim.core.senses import Observation
from footfall.storage.folder import Folder

POLICY = "policy.safetensors"
PRETRAINED = Path(__file__).with_name("pretrained.safetensors")
FEW_ROWS = 256  # compact ones gain nothing from more threads, which lose much when they wait for a busy core


def observed_by(recipe: Recipe) -> dict[str, Any]:
    return {"observation": recipe.simulator.observation, **recipe.simulator.sight._asdict()}


def weights_among(checkpoint: dict[str, torch.Tensor]) -> dict[str, torch.Tensor]:
    return {key.removeprefix("network/"): each for key, each in checkpoint.items() if key.startswith("network/")}


class TrainedPolicy:
    """settings: those of the simulator that shape the observations that it expects.

    limits: the least and the most that it was trained with, for each of the robot's limits, its size and its delay.
    batch: a number of observations that it takes efficiently.
    """

    def __init__(self, network: Network, recipe: Recipe) -> None:
        # In float32, sums are rounded differently for each size of batch, and a rollout can magnify that.
        self.network, self.recipe = copy.deepcopy(network).double(), recipe
        self.settings = observed_by(recipe)
        self.limits = recipe.simulator.limits
        self.batch = 512 if recipe.simulator.observation == "compact" else 32

    @classmethod
    def load(cls, location: Location = "pretrained") -> Self:
        """`pretrained`, a run's best policy, or the file of a policy or a checkpoint, at any URI that fsspec opens."""
        folder = Folder(PRETRAINED if location == "pretrained" else location)
        name = "" if folder.location.lower().endswith(".safetensors") else POLICY
        if (found := read_tensors(folder, name)) is None:
            raise folder.error(name, "does not exist")
        with folder.blaming(name, KeyError, ValueError, TypeError, RuntimeError):
            recipe = Recipe().changed(**found[1]["recipe"])
            network = network_for(recipe)
            network.load_state_dict(weights_among(found[0]) or found[0])
        return cls(network, recipe)

    @torch.no_grad()
    def __call__(self, observation: Observation) -> np.ndarray:
        """A batch of observations in, and (N, 2) actions out, in m/s and rad/s."""
        weight = self.network.actor.weight

        def tensor(array: np.ndarray) -> torch.Tensor:
            return torch.tensor(array, dtype=None if array.dtype == np.uint8 else weight.dtype, device=weight.device)

        with torch_threads():
            if isinstance(observation, np.ndarray) and len(observation) <= FEW_ROWS:
                torch.set_num_threads(1)
            return self.network.act(each_part(tensor, observation)).float().cpu().numpy()
