"""The world model as RLlib trains it."""

import math
from collections.abc import Callable, Generator
from typing import Any, cast

import gymnasium
import numpy as np
import torch
from ray.rllib.algorithms.algorithm_config import AlgorithmConfig
from ray.rllib.core import DEFAULT_MODULE_ID
from ray.rllib.core.learner.learner_group import LearnerGroup
from ray.rllib.core.learner.torch.torch_learner import TorchLearner
from ray.rllib.core.rl_module.multi_rl_module import MultiRLModuleSpec
from ray.rllib.core.rl_module.rl_module import RLModuleSpec
from ray.rllib.core.rl_module.torch.torch_rl_module import TorchRLModule
from torch import Tensor

from footfall.perception.precision import has_fast_bfloat16
from footfall.runs.checkpoints import moments_of, restore_moments
from footfall.worldmodel.data.transitions import Windows
from footfall.worldmodel.networks.model import Recipe, WorldModel
from footfall.worldmodel.settings import PATCH_WIDTH
from footfall.worldmodel.training.losses import loss_terms, total_loss

WARM_UP = 0.03  # of the run
GRADIENT_CLIP = 1.0
MOMENTS = "optimiser."


class WorldModule(TorchRLModule):
    def setup(self) -> None:
        self.model = WorldModel(cast(dict[str, Any], self.model_config)["recipe"])

    def _forward_train(self, batch: dict[str, Any], **kwargs: Any) -> dict[str, Tensor]:
        features, *steps = (batch[name] for name in Windows._fields)
        fast = has_fast_bfloat16(features.device)
        with torch.autocast(features.device.type, torch.bfloat16, enabled=fast):
            return loss_terms(self.model, features.bfloat16() if fast else features, *steps)


class WorldLearner(TorchLearner):
    """Each update is told the share of the run that is done, as timesteps["progress"]."""

    @property
    def model(self) -> WorldModel:
        return cast(WorldModule, self.module[DEFAULT_MODULE_ID].unwrapped()).model

    def configure_optimizers_for_module(self, module_id: str, config: AlgorithmConfig | None = None) -> None:
        learning, parameters = self.model.recipe.learning, dict(self.model.named_parameters())
        groups = [
            {"params": [each for name, each in parameters.items() if name.startswith("inverse.") == inverse]}
            for inverse in (False, True)
        ]
        self._optimiser = torch.optim.AdamW(groups, weight_decay=learning.weight_decay, fused=True)
        self.register_optimizer(module_id=module_id, optimizer=self._optimiser, params=list(parameters.values()))

    def before_gradient_based_update(self, *, timesteps: dict[str, Any]) -> None:
        super().before_gradient_based_update(timesteps=timesteps)
        self._progress, learning = timesteps["progress"], self.model.recipe.learning
        share = min(0.1 + self._progress / WARM_UP, (1 + math.cos(math.pi * self._progress)) / 2)
        for group, factor in zip(self._optimiser.param_groups, (1, learning.inverse_rate_factor), strict=True):
            group["lr"] = learning.learning_rate * factor * share

    def compute_loss_for_module(self, *, module_id: str, config: Any, batch: Any, fwd_out: dict[str, Any]) -> Tensor:
        self.metrics.log_dict({name: term.item() for name, term in fwd_out.items()}, key=(module_id, "terms"))
        return total_loss(fwd_out, self.model.recipe.learning, self._progress)

    def apply_gradients(self, gradients_dict: Any) -> None:
        """RLlib would clip and check each tensor in Python, which takes longer than a small network's update."""
        if torch.nn.utils.clip_grad_norm_(self.model.parameters(), GRADIENT_CLIP, foreach=True).isfinite():
            self._optimiser.step()

    def close_feed(self) -> None:
        """While Ray still runs. Left to the garbage collector, the stream would start another Ray as it closes."""
        if self.iterator:
            cast(Generator[Any], self.iterator._epoch_iterator).close()

    def tensors(self) -> dict[str, Tensor]:
        """The weights and the optimiser's state, by flat names."""
        moments = moments_of(self._optimiser, MOMENTS + "{}.{}")
        return {name: value.detach().cpu().clone() for name, value in (self.model.state_dict() | moments).items()}

    def restore(self, tensors: dict[str, Tensor]) -> None:
        self.model.load_state_dict(weights_in(tensors))
        restore_moments(self._optimiser, MOMENTS + "{}.{}", tensors)


def weights_in(tensors: dict[str, Tensor]) -> dict[str, Tensor]:
    return {name: value for name, value in tensors.items() if not name.startswith(MOMENTS)}


def on_learners[T](
    learners: LearnerGroup, function: Callable[[WorldLearner], T], only: list[int] | None = None
) -> list[T]:
    """RLlib returns a remote learner's error as if it were a result."""
    results = list(learners.foreach_learner(function, remote_actor_ids=only))  # type: ignore[arg-type]
    for result in results:
        if not result.ok:
            raise result.get()
    return [result.get() for result in results]


def learner_group(recipe: Recipe, learners: int, gpus: int) -> LearnerGroup:
    """With no learners, one runs in this process."""
    config = (
        AlgorithmConfig()
        .learners(learner_class=WorldLearner, num_learners=learners, num_gpus_per_learner=gpus)
        .debugging(seed=recipe.learning.seed)
    )
    module = RLModuleSpec(
        WorldModule,
        gymnasium.spaces.Box(-np.inf, np.inf, (recipe.encoding.grid**2, PATCH_WIDTH)),
        gymnasium.spaces.Box(-1, 1, (3,)),
        model_config={"recipe": recipe},
    )
    return config.build_learner_group(rl_module_spec=MultiRLModuleSpec(rl_module_specs={DEFAULT_MODULE_ID: module}))
