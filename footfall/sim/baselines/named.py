"""The baselines by name. The planners need OpenCV and SciPy, so each is imported only when it is made."""

from pkgutil import resolve_name

from footfall.sim.evaluation.rollouts import Policy
from footfall.sim.settings import Settings

BASELINES: dict[str, tuple[str, dict[str, str]]] = {
    "straight": ("straight:Straight", {}),
    "orca": ("orca:Orca", {"observation": "paper"}),
    "mppi": ("mppi:Mppi", {"observation": "paper"}),
    "walker": ("straight:Straight", {"motion": "walker"}),  # its actions are ignored
}
"""Each one's class, and the settings that it needs."""


def baseline(name: str, settings: Settings) -> tuple[Policy, Settings]:
    kind, needs = BASELINES[name]
    return resolve_name(f"{__package__}.{kind}")(settings), settings.changed(**needs)
