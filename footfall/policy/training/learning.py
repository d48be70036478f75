"""The losses and the optimisers, in plain torch. RLlib's learner and the plain loop both use these."""

from collections.abc import Iterable

import torch
from torch import Tensor

from footfall.policy.networks import Network
from footfall.policy.networks.base import betas
from footfall.policy.recipe import Recipe
from footfall.policy.training.muon import Muon
from footfall.policy.training.sampling import Batch

Optimisers = dict[str, torch.optim.Optimizer]


def loss_of(concentrations: Tensor, value: Tensor, batch: Batch, recipe: Recipe) -> tuple[Tensor, dict[str, Tensor]]:
    """PPO's loss, or imitation's for a batch that has no advantages; and figures to watch."""
    weights = batch["counts"] / batch["counts"].sum().clamp(min=1)
    choice = betas(concentrations)
    log_density = choice.log_prob(batch["action"]).sum(1)
    if "advantage" not in batch:
        loss = -weights @ log_density
        return loss, {"imitation": loss.detach()}

    advantage = batch["advantage"] - weights @ batch["advantage"]
    advantage = advantage / ((weights @ advantage.square()).sqrt() + 1e-6)
    log_ratio = log_density - batch["log_density"]
    ratio = log_ratio.clamp(max=10).exp()
    terms = {
        "policy": -torch.minimum(ratio * advantage, ratio.clamp(1 - recipe.clip, 1 + recipe.clip) * advantage),
        "value": (value - batch["return"]).square(),
        "entropy": choice.entropy().sum(1) if recipe.entropy_weight else -log_density.detach(),
        "kl": (ratio - 1 - log_ratio).detach(),
    }
    means = {name: weights @ term for name, term in terms.items()}
    loss = means["policy"] + recipe.value_weight * means["value"] - recipe.entropy_weight * means["entropy"]
    return loss, {name: mean.detach() for name, mean in means.items()}


def clip_gradients(gradients: Iterable[Tensor], recipe: Recipe) -> None:
    """All together, in place."""
    gradients = list(gradients)
    share = (recipe.max_gradient_norm / (torch.nn.utils.get_total_norm(gradients) + 1e-6)).clamp(max=1)
    for gradient in gradients:
        gradient.mul_(share)


def optimisers_for(network: Network, recipe: Recipe) -> Optimisers:
    matrices = network.hidden_matrices() if recipe.optimiser == "muon" else []
    rest = [weight for weight in network.parameters() if not any(weight is matrix for matrix in matrices)]
    optimisers: Optimisers = {"adam": torch.optim.Adam(rest, recipe.learning_rate, eps=1e-5, fused=True)}
    if matrices:
        optimisers["muon"] = Muon(matrices, recipe.learning_rate)
    return optimisers
