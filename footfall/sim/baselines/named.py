"""The baselines by name."""

from collections.abc import Callable

from footfall.sim.baselines.mppi import Mppi
from footfall.sim.baselines.orca import Orca
from footfall.sim.baselines.straight import Straight
from footfall.sim.evaluation.rollouts import Policy
from footfall.sim.settings import Settings

BASELINES: dict[str, tuple[Callable[[Settings], Policy], dict[str, str]]] = {
    "straight": (Straight, {}),
    "orca": (Orca, {"observation": "paper"}),
    "mppi": (Mppi, {"observation": "paper"}),
    "walker": (Straight, {"motion": "walker"}),  # its actions are ignored
}
"""How each is made, and the settings that it needs."""
