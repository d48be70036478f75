"""A simulator that holds each action for several steps, and observes only after the last."""

from collections.abc import Callable
from functools import cache
from typing import Any

import numpy as np

from footfall.sim.core.backend import Launch
from footfall.sim.core.judge import Verdicts
from footfall.sim.core.motion import drive
from footfall.sim.core.rewards import judge_paying
from footfall.sim.core.senses import Observation
from footfall.sim.core.world import Outcome, World
from footfall.sim.simulator import Simulator
from footfall.state.compiled import rule


class HoldingSimulator(Simulator):
    """Rewards are summed. A rollout that ends, or that has just begun, takes no more steps."""

    def __init__(self, hold_steps: int, *arguments: Any, **options: Any) -> None:
        super().__init__(*arguments, **options)
        self._hold_steps = hold_steps

    def _play(self, verdicts: Verdicts) -> Observation:
        observation, sensing = self._sensing()
        people, sums = self._people(), self.backend.output("sums", verdicts.reward_terms.shape, np.float32)
        holding = Launch(
            _holding(people.rule, judge_paying(self.settings.rewards)),
            (verdicts, sums, self._hold_steps, people.arguments),
        )
        self.backend.run([holding, *sensing], self.envs, self.world)
        return observation


@cache
def _holding(people: Callable[..., None], judge: Callable[..., None]) -> Callable[..., None]:
    def hold(env: int, world: World, out: Verdicts, sums: np.ndarray, steps: int, memory: tuple[Any, ...]) -> None:
        reward = 0.0
        for step in range(steps):
            drive(env, world)
            people(env, world, *memory)
            judge(env, world, out)
            reward += out.reward[env]
            for term in range(sums.shape[1]):
                sums[env, term] = out.reward_terms[env, term] + (sums[env, term] if step else 0.0)
                out.reward_terms[env, term] = sums[env, term]
            if world.starting[env] or out.outcome[env] != Outcome.RUNNING.value:
                break
        out.reward[env] = reward

    hold.__name__ = f"hold_{people.__name__}"
    vars(hold).update(vars(judge))
    return rule(hold)
