"""`sample` and `bench`."""

import json
import os
from dataclasses import dataclass
from importlib import import_module
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Literal

from tyro.conf import Positional

from .terminal import UsageError, parse, print_table

OWN_COMMANDS = ("simulator", "paper", "training", "ablations", "publish", "transfer", "navigator")


@dataclass(frozen=True)
class Sample:
    """Render a walk down a generated street. It shows nobody real, and its geometry is known exactly."""

    out: Positional[Path]
    seed: int = 0


@dataclass(frozen=True)
class Bench:
    """Measure ingest.

    Each of `bench simulator`, `paper`, `training`, `ablations`, `publish`, `transfer` and `navigator` has a --help.
    """

    what: Positional[Literal["all", "accuracy", "speed", "scale"]] = "all"
    """all is accuracy and speed. scale runs the driver and Ray with stages that only wait."""
    data: Path | None = None
    """The folder of public videos and labels; by default FOOTFALL_TEST_DATA. Without it, rendered walks are used."""
    seeds: tuple[int, ...] = (0, 1, 2)
    """For accuracy: the streets to render."""
    copies: int = 4
    """For speed: how many clips one command is given."""
    clips: int = 100_000
    """For scale."""
    workers: int = 64
    """For scale."""
    wait_s: float = 1.0
    """For scale: how long a clip takes."""
    json: bool = False
    """Print JSON, for programs."""


def sample(arguments: list[str]) -> int:
    given = parse(Sample, "sample", arguments)
    from ..bench.street import Street, write_video

    if given.out.exists() or given.seed < 0:
        raise UsageError(f"{given.out} already exists" if given.out.exists() else "--seed must not be negative")
    given.out.parent.mkdir(parents=True, exist_ok=True)
    write_video(Street(given.seed), given.out)
    print(f"{given.out} is a rendered street, not real footage.")
    return 0


def bench(arguments: list[str]) -> int:
    if arguments and arguments[0] in OWN_COMMANDS:
        return import_module(f".bench_{arguments[0]}", __package__).main(arguments[1:])
    given = parse(Bench, "bench", arguments)
    if given.copies < 1:
        raise UsageError("--copies must be at least 1")
    named = given.data or os.environ.get("FOOTFALL_TEST_DATA")
    data = Path(named).absolute() if named else None
    if data and not (data / "walks").is_dir():
        raise UsageError(f"{data} has no folder called walks")

    from ..bench.accuracy import Figures, measure_accuracy

    figures = Figures()
    with TemporaryDirectory() as work:
        if given.what in ("all", "accuracy"):
            figures |= measure_accuracy(data, given.seeds, Path(work))
        if given.what in ("all", "speed"):
            from ..bench.speed import measure_speed

            figures |= measure_speed(data, Path(work), given.copies)
        if given.what == "scale":
            from ..bench.scale import measure_scale

            figures |= measure_scale(given.clips, given.workers, given.wait_s, Path(work))
    if given.json:
        print(json.dumps(figures))
    else:
        rows = [(subject, name, _shown(value)) for subject, each in figures.items() for name, value in each.items()]
        print_table(("subject", "figure", "value"), rows)
    return 0


def _shown(value: float | str) -> str:
    return value if isinstance(value, str) else f"{value:,.0f}" if value >= 1000 else f"{value:.3g}"
