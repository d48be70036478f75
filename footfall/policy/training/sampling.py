"""Batches to learn from: the policy's own steps with their advantages, or the walker's."""

import time
from collections import Counter
from typing import NamedTuple

import numpy as np
import torch
from torch import Tensor

from footfall.policy.networks import Network
from footfall.policy.networks.base import EDGE, betas
from footfall.policy.recipe import Recipe
from footfall.policy.training.curriculum import Curriculum
from footfall.policy.training.fleet import Fleet, Group
from footfall.sim.core.chance import key_of
from footfall.sim.core.world import Outcome
from footfall.sim.evaluation.results import OUTCOMES
from footfall.sim.settings import STEP_S
from footfall.sim.simulator import Device

type Batch = dict[str, Tensor]
"""Shuffled rows: the network's features, `action`, `counts`, and for PPO `log_density`, `advantage` and `return`.

`counts` is 0 for a step that only started a rollout, and otherwise 1."""

REWARD_SCALE = 0.2  # brings returns near 1
OPENING = {"max_steps": 12, "start_jitter_m": 0.0}
WALKER = {"motion": "walker", "starts": "evaluation", "goals": "walker", "replays": 8}


class Round(NamedTuple):
    """Every round starts its rollouts and random numbers afresh. So a checkpoint need hold neither."""

    number: int
    imitate: bool


class Sampler:
    """One of `peers` that share the recipe's environments."""

    def __init__(self, curriculum: Curriculum, recipe: Recipe, device: Device, index: int = 0, peers: int = 1) -> None:
        self._curriculum, self._recipe, self._device, self._index = curriculum, recipe, device, index
        self._envs = len(range(index, recipe.envs, peers))
        self._current: Round | None = None

    @torch.no_grad()
    def sample(self, network: Network, current: Round) -> tuple[Batch, Counter[str]]:
        """A batch, and the sums of its steps, outcomes, reward terms and seconds."""
        began = time.perf_counter()
        if current != self._current:
            self._begin(network, current)
        rows, moments = [], [self._now]
        for _ in range(self._recipe.horizon):
            rows.append(self._follow_walker(network) if current.imitate else self._drive(network))
            moments.append(self._now._replace(observation=None))
        batch = {name: torch.stack([row[name] for row in rows]) for name in rows[0]}
        outcomes = np.stack([moment.outcome for moment in moments])
        terms = torch.stack([moment.reward_terms for moment in moments[1:]])
        on_device = torch.from_numpy(outcomes).to(self._device)
        batch["counts"] = (on_device[:-1] == Outcome.RUNNING).float()
        if not current.imitate:
            values = torch.cat([batch.pop("value"), network(network.features(self._now.observation))[1][None]])
            batch["advantage"] = advantages(REWARD_SCALE * terms.sum(2), values, on_device[1:], self._recipe)
            batch["return"] = batch["advantage"] + values[:-1]

        order = torch.randperm(self._recipe.horizon * self._envs, device=self._device)
        sums = {"steps": int((outcomes[:-1] == Outcome.RUNNING).sum())}
        whole = outcomes[1:, : round(self._envs * (1 - self._recipe.opening_share))]  # openings come last
        sums |= {name: int((whole == outcome).sum()) for name, outcome in OUTCOMES.items()}
        sums |= dict(zip(self._fleet.simulators[0].reward_names, terms.sum((0, 1)).tolist(), strict=True))
        batch = {name: column.flatten(0, 1).index_select(0, order) for name, column in batch.items()}
        return batch, Counter(sums | {"sampling_s": time.perf_counter() - began})

    def _begin(self, network: Network, current: Round) -> None:
        recipe, seed = self._recipe, key_of(self._recipe.seed, current.number, self._index)
        torch.manual_seed(seed)
        hold_steps = 1 if current.imitate else recipe.hold_steps
        self._fleet = Fleet(self._groups(current), self._envs, recipe.mirrored_share, hold_steps, self._device)
        self._now, self._current = self._fleet.reset(seed, network), current

    def _groups(self, current: Round) -> list[Group]:
        settings, sources = self._recipe.simulator, self._curriculum.training
        if current.imitate:
            return [Group(source, settings.changed(**WALKER), share) for source, share in sources]
        brief = self._recipe.opening_share
        # The first source is a real one, if any is.
        opening = Group(sources[0][0], settings.changed(**OPENING, replays=8 * settings.replays), brief)
        groups, roaming = [], self._recipe.anywhere_share
        for source, share in sources:
            if self._curriculum.roams(source):
                groups.append(Group(source, settings.changed(starts="anywhere"), share * (1 - brief) * roaming))
                groups.append(Group(source, settings.changed(walk_on=True), share * (1 - brief) * (1 - roaming)))
            else:
                groups.append(Group(source, settings, share * (1 - brief)))
        return [*groups, opening]

    def _drive(self, network: Network) -> Batch:
        observation = self._now.observation
        features = network.features(observation)
        concentrations, value = network(features)
        choice = betas(concentrations)
        action = choice.sample().clamp(EDGE, 1 - EDGE)
        self._now = self._fleet.step((2 * action - 1) * network.limits(observation), network)
        return features | {"action": action, "log_density": choice.log_prob(action).sum(1), "value": value}

    def _follow_walker(self, network: Network) -> Batch:
        observation, fleet, before = self._now.observation, self._fleet, self._poses()
        self._now = fleet.step(torch.zeros_like(fleet.signs), network)
        taken = torch.from_numpy(arcs_between(before, self._poses())).to(fleet.signs) * fleet.signs
        action = (taken / network.limits(observation) + 1) / 2
        # A walker is often faster than the robot, and a target on the very edge would pull without end.
        return network.features(observation) | {"action": action.clamp(0.01, 0.99)}

    def _poses(self) -> np.ndarray:
        robots = np.concatenate([each.backend.get(each.world.robots) for each in self._fleet.simulators])
        return np.stack([robots["x"], robots["y"], robots["yaw"]], 1)


def advantages(rewards: Tensor, values: Tensor, outcomes: Tensor, recipe: Recipe) -> Tensor:
    """Generalised advantages, from (T, N) rewards and outcomes and (T + 1, N) values. A timeout is no true end."""
    running = outcomes == Outcome.RUNNING
    deltas = rewards + recipe.discount * values[1:] * (running | (outcomes == Outcome.TIMEOUT)) - values[:-1]
    carried = recipe.discount * recipe.gae_lambda * running
    for step in reversed(range(len(rewards) - 1)):
        deltas[step] += carried[step] * deltas[step + 1]
    return deltas


def arcs_between(before: np.ndarray, after: np.ndarray) -> np.ndarray:
    """The (N, 2) commands whose arcs lead from one (N, 3) pose to the next, or as near as an arc can."""
    dx, dy, turn = (after - before).T
    turn = (turn + np.pi) % (2 * np.pi) - np.pi
    chord = dx * np.cos(before[:, 2] + turn / 2) + dy * np.sin(before[:, 2] + turn / 2)
    return np.stack([chord / np.sinc(turn / (2 * np.pi)), turn], 1) / STEP_S
