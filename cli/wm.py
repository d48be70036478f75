"""`wm`, which hands over to one of its own commands."""

from collections.abc import Callable
from importlib import import_module

from ..perception import WeightsError
from .terminal import complain, list_choices

COMMANDS = {
    "collect": "Gather transitions from episodes, and from real clips.",
    "train": "Train a world model on a collection.",
    "eval": "Score a world model's safety signal and its planner.",
}


def wm(arguments: list[str]) -> int:
    name, *rest = arguments or [""]
    if name not in COMMANDS:
        return list_choices("wm COMMAND", COMMANDS, name)

    command: Callable[[list[str]], int] = getattr(import_module(f".wm_{name}", __package__), name)
    try:
        return command(rest)
    except WeightsError as error:
        complain(str(error))
        return 1
