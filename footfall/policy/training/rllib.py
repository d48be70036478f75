"""RLlib's PPO, tuned. The simulator is already batched, so its runners hand over tensors, not episodes."""

import logging
import time
from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import Any, cast

import numpy as np
import ray
import torch
from ray.rllib.algorithms.algorithm_config import AlgorithmConfig
from ray.rllib.algorithms.ppo import PPO, PPOConfig
from ray.rllib.algorithms.ppo.torch.ppo_torch_learner import PPOTorchLearner
from ray.rllib.core import DEFAULT_MODULE_ID
from ray.rllib.core.rl_module.rl_module import RLModuleSpec
from ray.rllib.env.env_runner import EnvRunner
from ray.rllib.policy.sample_batch import MultiAgentBatch, SampleBatch

from footfall.policy.module import PolicyModule
from footfall.policy.networks import Network, network_for
from footfall.policy.recipe import Recipe
from footfall.policy.training.curriculum import Curriculum
from footfall.policy.training.learning import clip_gradients, loss_of, optimisers_for
from footfall.policy.training.sampling import Batch, Round, Sampler
from footfall.sim.env import action_space, observation_space
from footfall.sim.simulator import Device

MOST_DEFAULT_RUNNERS, LEAST_RUNNER_ENVS = 8, 256
PATIENCE_S = 600  # for a lost runner to come back, when no other is left


@dataclass(frozen=True)
class Job:
    """runners: actors that sample while the learner learns. With none, the two take turns in this process.

    restart: a runner that is lost, as a cluster's may be. Otherwise the loss is an error.
    """

    datasets: Sequence[str]
    recipe: Recipe
    device: Device = "cpu"
    runners: int = 0
    restart: bool = False


def default_runners(recipe: Recipe, device: Device) -> int:
    """The compact network spends most of its time sampling, in pieces too small for threads to share."""
    cores = min(torch.get_num_threads(), int(ray.cluster_resources().get("CPU", 0)))
    if device == "cuda" or recipe.simulator.observation == "paper" or cores < 2:
        return 0
    return min(max(2 * cores // 3, 2), MOST_DEFAULT_RUNNERS, recipe.envs // LEAST_RUNNER_ENVS)


class PolicyLearner(PPOTorchLearner):
    """It shares its loss, its optimisers and its clipping with the plain loop."""

    def configure_optimizers_for_module(self, module_id: str, config: Any = None) -> None:
        self.network: Network = cast(PolicyModule, self.module[module_id]).network
        self.optimisers = optimisers_for(self.network, config.env_config["job"].recipe)
        for name, each in self.optimisers.items():
            weights = each.param_groups[0]["params"]
            self.register_optimizer(module_id=module_id, optimizer_name=name, optimizer=each, params=weights)

    def compute_loss_for_module(self, *, module_id: str, config: Any, batch: Any, fwd_out: Any) -> Any:
        loss, self.figures = loss_of(**fwd_out, batch=batch, recipe=config.env_config["job"].recipe)
        return loss

    def postprocess_gradients(self, gradients_dict: Any) -> Any:
        """RLlib would clip them for each optimiser apart."""
        clip_gradients(gradients_dict.values(), self.config.env_config["job"].recipe)
        return gradients_dict


class BatchedRunner(EnvRunner):
    """Each request brings the round and the weights, so a runner that was restarted simply carries on."""

    def __init__(self, *, config: AlgorithmConfig, **kwargs: Any) -> None:
        super().__init__(config=config, **kwargs)
        self._job: Job = config.env_config["job"]

    @cached_property
    def sampler(self) -> Sampler:
        job, place = self._job, (max(self.worker_index - 1, 0), max(self.num_workers, 1))
        return Sampler(Curriculum(job.datasets, job.recipe), job.recipe, job.device, *place)

    @cached_property
    def _network(self) -> Any:
        return network_for(self._job.recipe).to(self._job.device)

    def sample(self, **request: Any) -> Any:
        """As arrays, which Ray's object store shares. RLlib would take a raised error for a crash, and hide it."""
        try:
            self._network.load_state_dict({name: torch.tensor(weight) for name, weight in request["weights"].items()})
            batch, sums = self.sampler.sample(self._network, request["current"])
            # numpy has no bfloat16, and the learner's processor may lack it too.
            batch = {name: each.float() if each.is_floating_point() else each for name, each in batch.items()}
            return {name: column.cpu().numpy() for name, column in batch.items()}, sums
        except Exception as error:
            return error

    def get_spaces(self) -> dict[str, Any]:
        return {DEFAULT_MODULE_ID: (self.config.observation_space, self.config.action_space)}

    def assert_healthy(self) -> None:
        assert self._network.training

    def get_state(self, **kwargs: Any) -> dict[str, Any]:
        return {}

    def set_state(self, state: dict[str, Any]) -> None:
        """There is none to hand on."""


class BatchedPPOConfig(PPOConfig):
    def get_default_rl_module_spec(self) -> RLModuleSpec:
        return RLModuleSpec(PolicyModule, model_config={"recipe": self.env_config["job"].recipe})

    def get_default_learner_class(self) -> type[PolicyLearner]:
        return PolicyLearner


class BatchedPPO(PPO):
    """Remote runners sample each batch during the update before its own. PPO's ratio allows for that."""

    config: Any
    env_runner_group: Any
    learner_group: Any
    current: Round
    sums: Counter[str]
    _requested: Round | None = None

    @classmethod
    def get_default_config(cls) -> BatchedPPOConfig:
        return BatchedPPOConfig(cls)

    @cached_property
    def learner(self) -> PolicyLearner:
        return next(iter(self.learner_group.foreach_learner(lambda learner: learner))).get()

    def training_step(self) -> None:
        job, here = self.config.env_config["job"], self.env_runner_group.local_env_runner
        batch, self.sums = (
            self._from_runners() if job.runners else here.sampler.sample(self.learner.network, self.current)
        )
        rows = MultiAgentBatch({DEFAULT_MODULE_ID: SampleBatch(batch)}, len(batch["counts"]))
        size = min(job.recipe.minibatch, rows.count)
        self.learner_group.update(batch=rows, num_epochs=job.recipe.epochs, minibatch_size=size)

    def _from_runners(self) -> tuple[Batch, Counter[str]]:
        samples, began = self._replies(), time.monotonic()
        while not samples or self._requested != self.current:
            if time.monotonic() - began > PATIENCE_S:
                raise ConnectionError(f"no runner has answered for {PATIENCE_S} s. The same command carries on")
            self.restore_env_runners(self.env_runner_group)
            self._request()
            samples = self._replies()
            time.sleep(not samples)
        self._request()
        sums = Counter[str]()
        for _, part in samples:
            sums.update(part)
        sums["sampling_s"] = max(part["sampling_s"] for _, part in samples)
        columns = {name: np.concatenate([part[name] for part, _ in samples]) for name in samples[0][0]}
        return {name: torch.from_numpy(column) for name, column in columns.items()}, sums

    def _request(self) -> None:
        weights = {name: weight.cpu().numpy() for name, weight in self.learner.network.state_dict().items()}
        self.env_runner_group.foreach_env_runner_async("sample", kwargs={"current": self.current, "weights": weights})
        self._requested = self.current

    def _replies(self) -> list[Any]:
        replies = dict(self.env_runner_group.fetch_ready_async_reqs(timeout_seconds=None))
        for reply in replies.values():
            if isinstance(reply, Exception):
                raise reply
        return [replies[runner] for runner in sorted(replies)]

    def _setup_logdir(self) -> None:
        """Tune would make a folder in the user's home."""


class RllibEngine:
    """Ray must be running."""

    def __init__(self, job: Job) -> None:
        logging.getLogger("ray.rllib").setLevel(logging.ERROR)
        logging.getLogger("ray.rllib.utils.actor_manager").setLevel(logging.CRITICAL)  # it logs the errors it raises
        recipe, gpus = job.recipe, int(job.device == "cuda")
        spaces: dict[str, Any] = {
            "observation_space": observation_space(recipe.simulator),
            "action_space": action_space(recipe.simulator),
        }
        config = (
            BatchedPPO.get_default_config()
            .environment(env_config={"job": job}, **spaces)
            .env_runners(env_runner_cls=BatchedRunner, num_env_runners=job.runners, num_gpus_per_env_runner=gpus)
            .env_runners(merge_env_runner_states=False, broadcast_env_runner_states=False)
            .fault_tolerance(restart_failed_env_runners=job.restart)
            .learners(num_gpus_per_learner=gpus)
            .training(use_kl_loss=False)
            .framework(torch_skip_nan_gradients=True)  # despite its name, this only spares the search for them
            .debugging(seed=recipe.seed, log_level="ERROR", log_sys_usage=False)
        )
        torch.set_num_threads(max(torch.get_num_threads() - job.runners, 1))
        self.algorithm = BatchedPPO(config)
        self.network, self.optimisers = self.algorithm.learner.network, self.algorithm.learner.optimisers

    def close(self) -> None:
        self.algorithm.stop()

    def update(self, current: Round) -> tuple[Counter[str], dict[str, float]]:
        self.algorithm.current = current
        self.algorithm.train()
        return self.algorithm.sums, {name: float(figure) for name, figure in self.algorithm.learner.figures.items()}
