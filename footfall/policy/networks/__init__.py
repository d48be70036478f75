"""The two networks, in plain torch."""

from footfall.policy.networks.base import Features, Network
from footfall.policy.networks.compact import CompactNetwork
from footfall.policy.networks.transformer import PaperNetwork
from footfall.policy.recipe import Recipe

__all__ = ["Features", "Network", "network_for"]


def network_for(recipe: Recipe) -> Network:
    sight = recipe.simulator.sight
    return CompactNetwork(sight) if recipe.simulator.observation == "compact" else PaperNetwork(sight, recipe)
