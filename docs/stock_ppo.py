"""Footfall's environment and network in RLlib's own PPO, with a callback and Tune.

python docs/stock_ppo.py DATASET FOLDER [ITERATIONS]
"""

import sys
from pathlib import Path

from ray import tune
from ray.rllib.algorithms.ppo import PPOConfig
from ray.rllib.core.rl_module import RLModule, RLModuleSpec

import footfall
from footfall.policy.module import PolicyModule
from footfall.policy.trained import TrainedPolicy
from footfall.workers.launch import running_ray

dataset, folder = (str(Path(each).absolute()) for each in sys.argv[1:3])
iterations = int(sys.argv[3]) if sys.argv[3:] else 50


def count_success(*, episode, metrics_logger, **_):
    metrics_logger.log_value("success", float(episode.get_infos(-1)["is_success"]))


config = (
    PPOConfig()
    .environment(
        "footfall.sim:Footfall/Replay-v0",
        env_config={"dataset": dataset, "split": "train", **TrainedPolicy.load("pretrained").settings},
    )
    .env_runners(num_env_runners=0, num_envs_per_env_runner=8, gym_env_vectorize_mode="vector_entry_point")
    .rl_module(rl_module_spec=RLModuleSpec(PolicyModule, model_config={"from": "pretrained"}))
    .training(lr=tune.loguniform(1e-5, 1e-4), train_batch_size_per_learner=2000, minibatch_size=500, num_epochs=2)
    .callbacks(on_episode_end=count_success)
)

with running_ray(None):  # a Ray of its own, on loopback alone. `ray.init()` does too
    run = tune.RunConfig(storage_path=folder, stop={"training_iteration": iterations}, verbose=0)
    best = tune.Tuner("PPO", param_space=config, run_config=run).fit().get_best_result("env_runners/success", "max")

module = RLModule.from_checkpoint(Path(best.checkpoint.path, "learner_group/learner/rl_module/default_policy"))
print(f"In training: {best.metrics['env_runners']['success']:.0%}")
print(footfall.evaluate(module.policy(), dataset))
