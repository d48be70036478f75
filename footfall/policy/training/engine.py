"""What training asks of an engine, and the plain one: a short loop on one device, without Ray."""

from collections import Counter
from typing import Protocol

import torch

from footfall.policy.networks import Network, network_for
from footfall.policy.recipe import Recipe
from footfall.policy.training.curriculum import Curriculum
from footfall.policy.training.learning import Optimisers, clip_gradients, loss_of, optimisers_for
from footfall.policy.training.sampling import Round, Sampler
from footfall.sim.simulator import Device


class Engine(Protocol):
    network: Network
    optimisers: Optimisers

    def update(self, current: Round) -> tuple[Counter[str], dict[str, float]]:
        """Sample a batch and learn from it. Gives the sampler's sums, and the loss's figures."""


class PlainEngine:
    def __init__(self, curriculum: Curriculum, recipe: Recipe, device: Device = "cpu") -> None:
        torch.manual_seed(recipe.seed)
        self.network = network_for(recipe).to(device)
        self.optimisers = optimisers_for(self.network, recipe)
        self._recipe, self._sampler = recipe, Sampler(curriculum, recipe, device)

    def update(self, current: Round) -> tuple[Counter[str], dict[str, float]]:
        recipe = self._recipe
        batch, sums = self._sampler.sample(self.network, current)
        for start in list(range(0, len(batch["counts"]), recipe.minibatch)) * recipe.epochs:
            rows = {name: column[start : start + recipe.minibatch] for name, column in batch.items()}
            concentrations, value = self.network(rows)
            loss, figures = loss_of(concentrations, value, rows, recipe)
            self.network.zero_grad()
            loss.backward()
            clip_gradients((each.grad for each in self.network.parameters() if each.grad is not None), recipe)
            for optimiser in self.optimisers.values():
                optimiser.step()
        return sums, {name: float(figure) for name, figure in figures.items()}
