"""`bench navigator`."""

import json
from dataclasses import dataclass

from tyro.conf import Positional

from .extras import require
from .terminal import UsageError, parse, print_table

MOST_MINUTES = 10_000


@dataclass(frozen=True)
class Arguments:
    """Time the Navigator's control step, and watch its memory, on one long drive through ir-sim's streets."""

    policy: Positional[str] = "pretrained"
    """An ONNX file, as on a robot; or any policy that `bench transfer` takes."""
    minutes: float = 60.0
    """Of simulated time. An hour takes about three minutes."""
    seed: int = 0
    json: bool = False
    """Print JSON, for programs."""


def main(arguments: list[str]) -> int:
    given = parse(Arguments, "bench navigator", arguments)
    if not 0 < given.minutes <= MOST_MINUTES or given.seed < 0:
        raise UsageError(f"--minutes must be above 0, up to {MOST_MINUTES:,}, and --seed must not be negative")
    require("irsim")
    from ..bench.transfer.drive import measure_drive

    figures = measure_drive(given.policy, given.minutes, given.seed)
    if given.json:
        print(json.dumps(figures))
    else:
        print_table(("figure", "value"), [(name, f"{value:,.2f}") for name, value in figures.items()])
    return 0
