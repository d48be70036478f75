"""The paper's network takes minutes to learn even this, so it runs only on request."""

import pytest

from footfall.policy.recipe import recipe_of
from footfall.policy.trained import TrainedPolicy
from footfall.policy.training.curriculum import Curriculum
from footfall.policy.training.engine import PlainEngine
from footfall.policy.training.sampling import Round
from footfall.sim.evaluation.rollouts import Evaluation
from footfall.sim.source import Source

from ..sim.made_up import episode

# On open ground, come within 1 m of a goal that is 1.5 m off in any direction. Driving straight on reaches one in four.
TASK = {"goal_distance_m": 1.5, "shortest_goal_m": 1.5, "goal_radius_m": 1.0, "max_steps": 20, "start_turn_rad": 3.14}
EXACT = {"start_jitter_m": 0.0, "goal_jitter_m": 0.0, "progress_reward": 10.0}
BRIEF = {"horizon": 4, "epochs": 1, "minibatch": 32, "gae_lambda": 0.3, "learning_rate": 2e-4}


@pytest.mark.slow
def test_ppo_teaches_the_papers_network_to_make_for_its_goal():
    recipe, scenes = recipe_of("paper", **TASK | EXACT | BRIEF), [episode(f"open-{n}") for n in range(48)]
    engine = PlainEngine(Curriculum(scenes, recipe), recipe)

    for _ in range(50):
        engine.update(Round(0, imitate=False))

    evaluation = Evaluation(TrainedPolicy(engine.network, recipe), recipe.simulator, seed=1, envs=8)
    outcomes = evaluation.run(Source(scenes))["outcome"].to_pylist()
    print(f"{outcomes.count('success')} of {len(outcomes)} arrive")
    assert outcomes.count("success") >= 0.6 * len(outcomes)
