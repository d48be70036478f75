"""Training as rounds of updates, each followed by a validation and a checkpoint."""

import math
import time
from collections import Counter
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field, replace

from footfall.errors import SetupError
from footfall.policy.recipe import Recipe
from footfall.policy.trained import TrainedPolicy
from footfall.policy.training.curriculum import Curriculum
from footfall.policy.training.engine import Engine
from footfall.policy.training.run import Progress, RunFolder
from footfall.policy.training.sampling import Round
from footfall.runs.checkpoints import Curves
from footfall.sim.core.rewards import term_names
from footfall.sim.evaluation.results import OUTCOMES
from footfall.sim.evaluation.rollouts import Evaluation
from footfall.sim.settings import EVALUATION
from footfall.state.robot import nearest_robot

LEAVING_S = 8  # for Ray to shut down


@dataclass(frozen=True)
class Budget:
    """Training ends at whichever comes first. Both count the run's earlier sittings."""

    steps: float = math.inf
    seconds: float = math.inf
    began: float = field(default_factory=time.monotonic)


def train(
    engine: Engine, curriculum: Curriculum, run: RunFolder, progress: Progress, budget: Budget
) -> Iterator[float]:
    """Yields the share of the budget that is spent, after every update. `progress` is kept up to date."""
    recipe, earlier_s, closing_s = run.recipe, progress.seconds, 0.0

    def spent() -> float:
        """Time is kept back for closing the last round, and for leaving."""
        progress.seconds = earlier_s + time.monotonic() - budget.began
        return max(progress.steps / budget.steps, (progress.seconds + closing_s + LEAVING_S) / budget.seconds)

    def close_round(curves: Curves) -> float:
        began = time.monotonic()
        progress.validation = validate(TrainedPolicy(engine.network, recipe), curriculum)
        if not progress.rounds:
            progress.first_validation = progress.validation
        latest, best = (pooled(each, curriculum) for each in (progress.validation, progress.best_validation))
        if latest >= best or not progress.best_steps:
            progress.best_steps, progress.best_validation = progress.steps, progress.validation
        progress.rounds += 1
        spent()
        validated = {f"validation/{origin}": success for origin, success in progress.validation.items()}
        run.save(engine, progress, [*curves, (progress.steps, validated)])
        return time.monotonic() - began

    run.restore(engine)
    if not progress.rounds:
        closing_s = close_round([])
    # However short the time, a run that was asked for learns something.
    while (share := spent()) < 1 or not progress.steps:
        current, curves = (
            Round(progress.rounds, share < recipe.imitation_share or recipe.imitation_share == 1),
            list[tuple[int, dict[str, float]]](),
        )
        for _ in range(recipe.round_updates):
            began, rate = time.monotonic(), _set_learning_rate(engine, recipe, min(share, 1))
            sums, losses = engine.update(current)
            took_s = time.monotonic() - began
            if not all(map(math.isfinite, losses.values())):
                raise SetupError(f"training diverged at step {progress.steps:,}: try a lower learning_rate")
            progress.steps, progress.training_s = progress.steps + sums["steps"], progress.training_s + took_s
            curves.append(
                (
                    progress.steps,
                    _figures(sums, losses, took_s, term_names(recipe.simulator)) | {"loss/learning_rate": rate},
                )
            )
            yield (share := spent())
            if share >= (recipe.imitation_share if current.imitate else 1):
                break
        closing_s = close_round(curves)
        yield spent()
        if share >= 1:
            break


def validate(policy: TrainedPolicy, curriculum: Curriculum) -> dict[str, float]:
    """Success for each origin, as `eval` would measure it among the people that the policy trains with."""
    trained = policy.recipe.simulator
    kept = ("people", "predictor", "goals", "goal_distance_m", "shortest_goal_m", "goal_radius_m", "max_steps")
    robot = nearest_robot(policy.limits, EVALUATION.flat())
    settings = EVALUATION.changed(
        **policy.settings, **{name: getattr(trained, name) for name in (*kept, "overtime")}, **robot
    )
    success = {}
    for origin, source in curriculum.validation.items():
        evaluation = Evaluation(policy, settings, envs=policy.batch)
        if (tasks := curriculum.validation_tasks(origin)) > 1:
            evaluation = replace(evaluation, settings=settings.changed(starts="anywhere"), tasks=tasks)
        outcomes = evaluation.run(source)["outcome"].drop_null().to_pylist()
        success[origin] = outcomes.count("success") / len(outcomes)
    return success


def pooled(validation: dict[str, float], curriculum: Curriculum) -> float:
    """Every rollout counts alike, so that luck in one lone video cannot outweigh hundreds of scenes.

    With nothing to validate on, every round ties, and the latest wins.
    """
    return sum(
        validation.get(origin, 0) * len(source.clips) * curriculum.validation_tasks(origin)
        for origin, source in curriculum.validation.items()
    )


def _set_learning_rate(engine: Engine, recipe: Recipe, share: float) -> float:
    rate = recipe.learning_rate + share * (recipe.last_learning_rate - recipe.learning_rate)
    for optimiser in engine.optimisers.values():
        optimiser.param_groups[0]["lr"] = rate
    return rate


def _figures(sums: Counter[str], losses: dict[str, float], took_s: float, terms: Sequence[str]) -> dict[str, float]:
    figures = {f"loss/{name}": value for name, value in losses.items()}
    figures |= {"speed/end_to_end": sums["steps"] / took_s, "speed/sampling": sums["steps"] / sums["sampling_s"]}
    figures |= {f"reward_per_step/{term}": sums[term] / max(sums["steps"], 1) for term in terms}
    if ended := sum(sums[outcome] for outcome in OUTCOMES):
        figures |= {f"outcome/{outcome}": sums[outcome] / ended for outcome in OUTCOMES}
    return figures
