"""`export minari`."""

import re
from dataclasses import dataclass
from pathlib import Path

from tyro.conf import Positional

from ..publish.exports.outputs import whole
from ..sim.settings import Settings
from .config import ConfigFile, parse_configured
from .extras import require
from .progress import meter
from .terminal import UsageError, printable

COMPACT = Settings(starts="evaluation", observation="compact")


@dataclass(frozen=True)
class Arguments:
    """Play each episode once, and write every observation, action and reward as a Minari dataset."""

    dataset: Positional[str]
    """A path, or any URI that fsspec opens."""
    out: Path
    """A new folder whose name is the dataset's id, such as ~/.minari/datasets/walks-v0."""
    policy: str = "walker"
    """Any that `eval` takes. By default the recorded walker, as a demonstration."""
    split: str = "train"
    """A split's name, or all."""
    seed: int = 0
    config: ConfigFile = None
    settings: Settings = COMPACT


def main(arguments: list[str]) -> int:
    _export(parse_configured(Arguments, "export minari", arguments))
    return 0


def _export(given: Arguments) -> None:
    if not re.fullmatch(r"[-\w]+-v\d+", given.out.name):
        raise UsageError(f"Minari needs a name that ends in a version, such as walks-v0, and not {given.out.name}")
    require("minari", "h5py")
    from ..policy.loading import load_policy
    from ..publish.exports.minari_dataset import MinariWriter
    from ..publish.privacy import public_place
    from ..sim.evaluation import Evaluation
    from ..sim.source import Source
    from ..sim.transitions import Transitions, record, spaces_of
    from ..sim.world import Outcome

    source, evaluation = (
        Source(given.dataset, given.split),
        Evaluation(*load_policy(given.policy, given.settings), given.seed),
    )
    with whole(given.out) as folder, meter("Playing", len(source.clips)) as advance:
        names = {"dataset_id": given.out.name, "algorithm_name": public_place(given.policy)}
        writer = MinariWriter(folder, *spaces_of(evaluation.settings), names)

        def take(rollout: Transitions) -> None:
            labels = {"clip_id": rollout.clip_id, "outcome": rollout.outcome.name.lower()}
            truncated = rollout.outcome == Outcome.TIMEOUT
            writer.add(rollout.observations, rollout.actions, rollout.rewards, truncated, **labels)
            advance(1)

        record(evaluation, source, take)
    left_out = len(source.clips) - writer.episodes
    print(f"{printable(str(given.out))} has {writer.episodes:,} rollouts.", end="")
    print(f" {left_out:,} episodes have no valid start and goal." * bool(left_out))
