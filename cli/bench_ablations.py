"""`bench ablations`."""

import sys
from dataclasses import dataclass
from itertools import product
from pathlib import Path
from typing import Literal

from tyro.conf import Positional

from .terminal import UsageError, parse


@dataclass(frozen=True)
class Arguments:
    """Train each of the paper's variants, score it on the test split, and write the tables to OUT/ablations.md."""

    datasets: Positional[tuple[str, ...]]
    out: Path
    """The folder for the runs. The same command carries on."""
    preset: Literal["compact", "paper"] = "compact"
    steps: int = 2_000_000
    """For each run. The paper's have 30 million."""
    seeds: tuple[int, ...] = (0,)
    variants: tuple[str, ...] = ()
    """By default all that apply to the preset."""


def main(arguments: list[str]) -> int:
    given = parse(Arguments, "bench ablations", arguments)
    if given.steps < 1 or not given.seeds:
        raise UsageError("--steps must be at least 1, and --seeds must name a seed")

    from ..bench.ablations import VARIANTS, Ablations
    from ..sim.source import Source

    ablations = Ablations(given.datasets, given.out, given.preset, given.steps, given.seeds)
    known = list(filter(ablations.applies, VARIANTS))
    if unknown := set(given.variants) - set(known):
        raise UsageError(f"the preset {given.preset} has no variant {min(unknown)}, only {', '.join(known)}")
    Source(given.datasets, "test")  # an empty split is better found now than after the training
    for variant, seed in product(given.variants or known, given.seeds):
        print(f"Training {variant} with seed {seed}", file=sys.stderr)
        ablations.train(variant, seed)
    tables = ablations.tables(given.variants or known)
    (given.out / "ablations.md").write_text(tables)
    print(tables, end="")
    return 0
