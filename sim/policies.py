"""Policies by name."""

import sys
from collections.abc import Callable
from functools import reduce
from importlib import import_module
from pathlib import Path

from .baselines.mppi import Mppi
from .baselines.orca import Orca
from .baselines.straight import Straight
from .errors import SetupError
from .evaluation import Policy
from .settings import Settings

BASELINES: dict[str, tuple[Callable[[Settings], Policy], dict[str, str]]] = {
    "straight": (Straight, {}),
    "orca": (Orca, {"observation": "paper"}),
    "mppi": (Mppi, {"observation": "paper"}),
    "walker": (Straight, {"motion": "walker"}),  # its actions are ignored
}
"""How each is made, and the settings that it needs."""


def load_policy(name: str, settings: Settings) -> tuple[Policy, Settings]:
    """A baseline or `module:callable`, with the settings under which it runs.

    A callable may have an attribute `settings`: a dict of those that it needs, such as its form of observation.
    """
    if name in BASELINES:
        make, needed = BASELINES[name]
        return make(settings), settings.changed(**needed)
    module, _, attribute = name.partition(":")
    if not all(part.isidentifier() for part in (*module.split("."), *attribute.split("."))):
        raise SetupError(f"unknown policy {name!r}: give a run, pretrained, {', '.join(BASELINES)} or module:callable")
    # A console script, unlike `python -m`, does not look in the current folder.
    if str(Path.cwd()) not in sys.path:
        sys.path.append(str(Path.cwd()))
    try:
        policy: object = reduce(getattr, attribute.split("."), import_module(module))
    except (ImportError, AttributeError) as error:
        raise SetupError(f"cannot load the policy {name}: {error}") from error
    if not callable(policy) or isinstance(policy, type):
        raise SetupError(f"the policy {name} must be a function or a callable object, not {policy!r}")
    needs = getattr(policy, "settings", None)
    return policy, settings.changed(**needs) if isinstance(needs, dict) else settings
