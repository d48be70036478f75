"""Users' own terms of the reward, compiled into the judge.

A term is a function `(settings, robot, contact) -> float`, paid for every step that neither arrives nor collides.
"""

import re
from collections.abc import Callable
from functools import cache

import numpy as np
from numba import njit

from footfall.errors import SetupError
from footfall.sim.core.judge import REWARD_TERMS, Contact, Verdicts, contact_of, judge
from footfall.sim.core.world import ROBOT, Outcome, World
from footfall.sim.settings import Reward, Settings
from footfall.state.compiled import rule


def term_names(settings: Settings) -> tuple[str, ...]:
    names = (*REWARD_TERMS, *(re.split(r"[:.]", reward.code.name)[-1] for reward in settings.rewards))
    if len(set(names)) < len(names):
        raise SetupError(f"two terms of the reward have one name: {', '.join(names)}")
    return names


@cache
def judge_paying(rewards: tuple[Reward, ...]) -> Callable[[int, World, Verdicts], None]:
    """Compiled code cannot loop over functions, so each term calls those before it."""
    if not rewards:
        return judge
    earlier, column, weight = judge_paying(rewards[:-1]), len(REWARD_TERMS) + len(rewards) - 1, rewards[-1].weight
    term = _compiled_term(rewards[-1])

    @rule
    def pay(env: int, world: World, out: Verdicts) -> None:
        earlier(env, world, out)
        goes_on = out.outcome[env] == Outcome.RUNNING.value or out.outcome[env] == Outcome.TIMEOUT.value
        value = 0.0
        if goes_on and world.robots[env].step > 0:
            value = weight * term(world.settings[0], world.robots[env], contact_of(env, world))
        out.reward_terms[env, column] = value
        out.reward[env] += value

    pay.runs_users_code = True  # type: ignore[attr-defined]
    return pay


def _compiled_term(reward: Reward) -> Callable[..., float]:
    term = reward.code.load()
    try:
        njit(term, error_model="numpy")(
            Settings().as_record()[0], np.zeros(1, ROBOT)[0], Contact(False, False, 1.0, 0.0)
        )
    except Exception as error:
        raise SetupError(
            f"numba cannot compile the reward {reward.code.name}: {' '.join(str(error).split())[:300]}"
        ) from error
    return rule(term)
