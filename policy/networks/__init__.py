"""The two networks, in plain torch."""

from ..recipe import Recipe
from .base import Features, Network
from .compact import CompactNetwork
from .transformer import PaperNetwork

__all__ = ["Features", "Network", "network_for"]


def network_for(recipe: Recipe) -> Network:
    sight = recipe.simulator.sight
    return CompactNetwork(sight) if recipe.simulator.observation == "compact" else PaperNetwork(sight, recipe)
