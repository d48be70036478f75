"""`bench transfer`."""

import json
import math
from dataclasses import asdict, dataclass
from typing import Any

from tyro.conf import Positional

from ..robot.settings import NavigatorSettings
from .config import ConfigFile, parse_configured
from .evaluate import print_groups, print_metrics
from .extras import require
from .terminal import UsageError

IN_STEP = NavigatorSettings(background=False)  # so that a seed gives the same result every time


@dataclass(frozen=True)
class Arguments:
    """Drive a policy through streets with reactive people in ir-sim, with only a LiDAR and odometry."""

    policy: Positional[str]
    """pretrained, a run, an ONNX file, straight, orca, mppi, or your own module:callable."""
    seed: int = 0
    """Each seed has other scenarios."""
    scenarios: int = 160
    """Play only so many. Streets, encounters and crowds take turns."""
    careless_people: bool = False
    """A harder test, in which people dodge late and may walk into a robot that stands still."""
    ir_sim_lidar: bool = False
    """Let ir-sim cast the LiDAR's beams itself. It gives the same ranges, and the run takes three times as long."""
    json: bool = False
    """Print JSON, for programs. It has a row for each scenario."""
    config: ConfigFile = None
    robot: NavigatorSettings = IN_STEP


def main(arguments: list[str]) -> int:
    given: Arguments = parse_configured(Arguments, "bench transfer", arguments)
    if given.seed < 0 or given.scenarios < 1:
        raise UsageError("--seed must not be negative, and --scenarios must be 1 or more")
    if set(given.robot.sensors) - {"tracks"} != {"scan"}:
        raise UsageError("--sensors must be scan, or scan and tracks, which gives people's true tracks")
    if given.robot.background:
        raise UsageError("--background would tie the result to this machine's speed: `bench navigator` times it")
    require("irsim")
    report = _measure(given)
    if given.json:
        print(json.dumps(report))
    else:
        print(f"{report['episodes']} scenarios of seed {given.seed}, at up to {given.robot.max_speed_mps:g} m/s\n")
        print_metrics(report)
        print_groups(report, {"by_crowd": "people", "by_street": "street", "by_encounter": "encounter"})
    return 0


def _measure(given: Arguments) -> dict[str, Any]:
    from rich.console import Console
    from rich.progress import track

    from ..bench.transfer.trials import run_trials, summarise
    from ..bench.transfer.world import Options

    options = Options(given.careless_people, given.ir_sim_lidar)
    trials = run_trials(given.policy, given.robot, given.seed, given.scenarios, options)
    console = Console(stderr=True)
    rows = list(
        track(trials, "Driving", given.scenarios, console=console, transient=True, disable=not console.is_terminal)
    )
    # JSON has no infinity, so a limit that is not set is left out.
    settings = {name: value for name, value in asdict(given.robot).items() if value != math.inf}
    run = {"policy": given.policy, "seed": given.seed, "settings": settings | options._asdict()}
    return summarise(rows) | run | {"scenarios": rows}
