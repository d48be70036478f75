"""Several simulators as one batch of torch tensors, with some of its rows mirrored."""

from collections.abc import Sequence
from functools import partial
from typing import Any, NamedTuple

import numpy as np
import torch
from torch import Tensor

from footfall.policy.networks import Network
from footfall.policy.networks.base import each_part
from footfall.sim.core.chance import key_of
from footfall.sim.holding import HoldingSimulator
from footfall.sim.settings import Settings
from footfall.sim.simulator import Device, Simulator, Step
from footfall.sim.source import Source


class Group(NamedTuple):
    source: Source
    settings: Settings
    share: float  # of the environments


class Moment(NamedTuple):
    """The (N,) outcome is in main memory, and the rest is on the device."""

    observation: Any
    reward_terms: Tensor
    outcome: np.ndarray


class Fleet:
    """signs: (N, 2), which turn an action as the policy sees it into the simulator's, and back."""

    def __init__(self, groups: Sequence[Group], envs: int, mirrored: float, hold_steps: int, device: Device) -> None:
        make = partial(HoldingSimulator, hold_steps) if hold_steps > 1 else Simulator
        ends = np.round(np.cumsum([0] + [group.share for group in groups]) * envs).astype(int)
        self.simulators = [
            make(source, int(count), settings, device=device, threads=torch.get_num_threads())
            for (source, settings, _), count in zip(groups, np.diff(ends), strict=True)
            if count
        ]
        self._device = device
        self._mirrored = torch.from_numpy(np.flatnonzero(np.diff(np.floor(np.arange(envs + 1) * mirrored)))).to(device)
        self.signs = torch.ones(envs, 2, device=device)
        self.signs[self._mirrored, 1] = -1

    def reset(self, seed: int, network: Network) -> Moment:
        return self._joined([each.reset(key_of(seed, index)) for index, each in enumerate(self.simulators)], network)

    def step(self, actions: Tensor, network: Network) -> Moment:
        parts = (actions * self.signs).cpu().split([each.envs for each in self.simulators])
        steps = [each.step(part.numpy()) for each, part in zip(self.simulators, parts, strict=True)]
        return self._joined(steps, network)

    def _joined(self, steps: list[Step], network: Network) -> Moment:
        def join(*arrays: Any) -> Tensor:
            return torch.cat([torch.as_tensor(array, device=self._device) for array in arrays])

        observation = each_part(join, *(step.observation for step in steps))
        terms = join(*(step.reward_terms for step in steps))
        if len(rows := self._mirrored):
            mirrored = network.mirrored(each_part(lambda part: part[rows], observation))
            each_part(lambda part, new: part.index_copy_(0, rows, new), observation, mirrored)
        return Moment(observation, terms, np.concatenate([step.outcome for step in steps]))
