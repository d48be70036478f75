"""Either network as an RLlib module, for a stock `PPOConfig` as well as for `footfall train`."""

from typing import Any

import torch
from ray.rllib.core.columns import Columns
from ray.rllib.core.distribution.torch.torch_distribution import TorchDeterministic, TorchDistribution
from ray.rllib.core.rl_module.apis import ValueFunctionAPI
from ray.rllib.core.rl_module.torch import TorchRLModule
from torch import Tensor
from torch.distributions import Beta, kl_divergence

from footfall.policy.networks import network_for
from footfall.policy.networks.base import EDGE, betas, each_part
from footfall.policy.trained import TrainedPolicy


class PolicyModule(TorchRLModule, ValueFunctionAPI):
    """Its `model_config` has a `recipe` for new weights, or `from`: `pretrained`, a run or a policy's file.

    The environment needs the settings that shape that policy's observation, and `normalize_actions` must stay on.
    """

    def setup(self) -> None:
        config: Any = self.model_config
        start = TrainedPolicy.load(config["from"]) if "from" in config else None
        self.recipe = start.recipe if start else config["recipe"]
        self.network = start.network.float() if start else network_for(self.recipe)
        self.action_dist_cls = Betas

    def policy(self) -> TrainedPolicy:
        """With the weights as they now are, for `footfall.evaluate` or a Navigator."""
        return TrainedPolicy(self.network, self.recipe)

    def compute_values(self, batch: dict[str, Any], embeddings: Any = None) -> Tensor:
        return (self._forward(batch)[Columns.EMBEDDINGS] if embeddings is None else embeddings)[:, 0]

    def _forward(self, batch: Any, **_: Any) -> dict[str, Any]:
        if Columns.OBS not in batch:  # Footfall's own runners hand over features
            return dict(zip(("concentrations", "value"), self.network(batch), strict=True))
        # The environment gives each image a channel axis.
        observation = each_part(lambda part: part[:, 0] if part.ndim == 4 else part, batch[Columns.OBS])
        concentrations, value = self.network(self.network.features(observation))
        space: Any = self.action_space
        reach = (self.network.limits(observation) / value.new_tensor(space.high)).expand(len(value), 2)
        inputs = torch.cat([concentrations.flatten(1), reach], 1)
        return {Columns.ACTION_DIST_INPUTS: inputs, Columns.EMBEDDINGS: value[:, None]}


class Betas(TorchDistribution):
    """Over actions from -1 to 1, of which each robot reaches the share that its own limits allow."""

    _dist: Beta

    def _get_torch_distribution(self, logits: Tensor) -> Beta:
        self._reach = logits[:, 4:]
        return betas(logits[:, :4].unflatten(1, (2, 2)))

    def sample(self, **_: Any) -> Tensor:
        return (2 * self._dist.sample() - 1) * self._reach

    def logp(self, value: Any, **_: Any) -> Tensor:
        return self._dist.log_prob(((value / self._reach + 1) / 2).clamp(EDGE, 1 - EDGE)).sum(1)

    def entropy(self, **_: Any) -> Tensor:
        return self._dist.entropy().sum(1)

    def kl(self, other: Any, **_: Any) -> Tensor:
        return kl_divergence(self._dist, other._dist).sum(1)

    def to_deterministic(self) -> TorchDeterministic:
        return TorchDeterministic((2 * self._dist.mode - 1) * self._reach)

    @staticmethod
    def required_input_dim(space: Any, **_: Any) -> int:
        return 6
