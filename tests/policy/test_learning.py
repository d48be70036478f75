import numpy as np
import pytest
import torch
from scipy import stats

from footfall.errors import SetupError
from footfall.policy.module import PolicyModule
from footfall.policy.networks.base import each_part
from footfall.policy.recipe import Recipe, recipe_of
from footfall.policy.trained import TrainedPolicy
from footfall.policy.training.curriculum import Curriculum
from footfall.policy.training.engine import PlainEngine
from footfall.policy.training.learning import loss_of
from footfall.policy.training.loop import pooled, validate
from footfall.policy.training.muon import Muon
from footfall.policy.training.sampling import Round, advantages, arcs_between
from footfall.sim.core.world import Outcome
from footfall.sim.env import ReplayVectorEnv
from footfall.sim.source import Source
from footfall.state.arcs import along_arc

from ..sim.made_up import episode, write


@pytest.mark.parametrize("seed", range(5))
def test_advantages_are_the_discounted_sums_that_stop_at_an_end_and_look_past_a_timeout(seed):
    random, recipe = np.random.default_rng(seed), Recipe(discount=0.9, gae_lambda=0.8)
    rewards, values = random.normal(size=(30, 1)), random.normal(size=(31, 1))
    outcomes = random.choice(5, (30, 1), p=[0.8, 0.05, 0.05, 0.05, 0.05])
    expected = np.zeros((30, 1))
    for start in range(30):
        for step in range(start, 30):
            goes_on = outcomes[step, 0] in (Outcome.RUNNING, Outcome.TIMEOUT)
            expected[start] += 0.72 ** (step - start) * (
                rewards[step] + 0.9 * goes_on * values[step + 1] - values[step]
            )
            if outcomes[step, 0]:
                break
    found = advantages(*map(torch.tensor, (rewards, values, outcomes)), recipe)
    assert found.numpy() == pytest.approx(expected, abs=1e-5)


def test_inverting_the_arc_gives_the_command_back():
    random = np.random.default_rng(0)
    before, commands = random.uniform(-4, 4, (200, 3)), random.uniform([-1.3, -2], [1.3, 2], (200, 2))
    commands[0, 1] = 0
    after = np.array([along_arc(*pose, *command, 0.1) for pose, command in zip(before, commands, strict=True)])
    after[:, 2] %= 2 * np.pi
    assert arcs_between(before, after) == pytest.approx(commands)


def test_the_loss_is_ppos_and_ignores_steps_that_only_start_a_rollout():
    random = np.random.default_rng(0)
    concentrations, action = random.uniform(1, 9, (40, 2, 2)), random.uniform(0.1, 0.9, (40, 2))
    value, target, advantage, shift = random.normal(size=(4, 40))
    counts = np.arange(40) % 5 > 0
    log_density = stats.beta.logpdf(action, concentrations[..., 0], concentrations[..., 1]).sum(1)
    batch = {"action": action, "log_density": log_density - shift, "advantage": advantage, "return": target}
    batch = {name: torch.tensor(column) for name, column in (batch | {"counts": counts * 1.0}).items()}

    loss, _ = loss_of(torch.tensor(concentrations), torch.tensor(value), batch, Recipe())

    ratio, normal = np.exp(shift[counts]), stats.zscore(advantage[counts])
    surrogate = np.minimum(ratio * normal, ratio.clip(0.8, 1.2) * normal).mean()
    assert loss.item() == pytest.approx(0.5 * ((value - target)[counts] ** 2).mean() - surrogate, abs=1e-5)


def success_of(recipe, scenes, updates, imitate=False):
    """Before and after."""
    curriculum = Curriculum(scenes, recipe)
    curriculum.validation = {"same": Source(scenes)}
    engine = PlainEngine(curriculum, recipe)
    before = validate(TrainedPolicy(engine.network, recipe), curriculum)["same"]
    for _ in range(updates):
        engine.update(Round(0, imitate))
    return before, validate(TrainedPolicy(engine.network, recipe), curriculum)["same"]


BENDS = [episode(f"bend-{n}", turn=turn) for n, turn in enumerate(np.linspace(-0.12, 0.12, 10))]
SMALL = {"mix": "as-given", "envs": 128, "minibatch": 512, "learning_rate": 2e-3}


def test_ppo_learns_to_reach_goals():
    before, after = success_of(recipe_of("compact", **SMALL, goal_distance_m=5.0, max_steps=70), BENDS, 15)
    assert before < 0.5 and after >= 0.9


def test_imitation_learns_the_walkers_pace_and_turns_also_through_the_mirror():
    recipe = recipe_of("compact", **SMALL, easy_share=1.0)
    engine = PlainEngine(Curriculum([episode(speed=0.9, turn=0.1)], recipe), recipe)
    for rate in np.linspace(2e-3, 0, 12):
        for optimiser in engine.optimisers.values():
            optimiser.param_groups[0]["lr"] = rate
        engine.update(Round(0, imitate=True))
    policy = TrainedPolicy(engine.network, recipe)
    observation = engine._sampler._now.observation.numpy()
    assert policy(observation[:2]) == pytest.approx(np.array([[0.9, 0.1], [0.9, -0.1]]), abs=0.06)


def test_test_episodes_are_neither_trained_nor_validated_on(tmp_path):
    for split in ("train", "val", "test"):
        write(tmp_path, [episode(f"{split}-{n}") for n in range(4)], split, "crowds")
    curriculum = Curriculum([tmp_path], recipe_of("compact"))

    def splits(source):
        return {entry.clip_id.partition("-")[0] for entry in source.clips}

    (crowds, share), (generated, _) = curriculum.training
    assert (splits(crowds), splits(curriculum.validation["crowds"])) == ({"train"}, {"val"})
    assert not splits(generated) & splits(curriculum.validation["generated"])
    assert share == pytest.approx(2 / 22) and not curriculum.notices

    [(half, _)], [(quarter, _)] = (Curriculum([tmp_path], Recipe(source_share=n)).training for n in (0.5, 0.25))
    assert len(half.clips) == 2 and quarter.clips[0].clip_id in [entry.clip_id for entry in half.clips]


def test_with_test_episodes_alone_compact_says_what_it_does_and_paper_refuses(tmp_path):
    write(tmp_path, [episode()], "test")
    curriculum = Curriculum([tmp_path], recipe_of("compact"))
    assert {entry.origin for source, _ in curriculum.training for entry in source.clips} == {"generated"}
    assert "generated scenes alone" in curriculum.notices[0]
    with pytest.raises(SetupError, match="never trained on"):
        Curriculum([tmp_path], recipe_of("paper"))


@pytest.mark.parametrize("shape", [(24, 40), (40, 24)])
def test_muon_steps_as_torchs_does(shape):
    torch.manual_seed(0)
    ours, theirs = (torch.zeros(shape, requires_grad=True) for _ in range(2))
    optimisers = Muon([ours], 0.1), torch.optim.Muon([theirs], 0.1, weight_decay=0, adjust_lr_fn="match_rms_adamw")
    for _ in range(4):
        ours.grad = theirs.grad = torch.randn(shape)
        for optimiser in optimisers:
            optimiser.step()
    assert (ours - theirs).norm() < 0.05 * theirs.norm()


@pytest.mark.parametrize("change", [{"discount": np.nan}, {"epochs": 0}, {"envs": 10**6}, {"source_share": 1.5}])
def test_an_impossible_setting_is_refused_by_name(change):
    with pytest.raises(SetupError, match=next(iter(change))):
        Recipe().changed(**change)


def test_luck_in_a_lone_video_does_not_choose_the_checkpoint(tmp_path):
    write(tmp_path, [episode("one")], "train", "video")
    curriculum = Curriculum([write(tmp_path, [episode("other")], "val", "video")], recipe_of("compact"))
    lucky, skilled = {"video": 1.0, "generated": 0.7}, {"video": 0.0, "generated": 0.9}
    assert pooled(skilled, curriculum) > pooled(lucky, curriculum)


@pytest.mark.parametrize("preset", ["compact", "paper"])
def test_rllibs_likeliest_action_is_the_policys_own_for_a_robot_of_any_speed(preset):
    recipe = recipe_of(preset, easy_share=0)
    envs = ReplayVectorEnv(6, dataset=episode(people=[(4, 1, 0, 0)]), **recipe.simulator.flat())
    observation, spaces = envs.reset(seed=0)[0], {"observation_space": envs.single_observation_space}
    module = PolicyModule(**spaces, action_space=envs.single_action_space, model_config={"recipe": recipe})
    torch.nn.init.normal_(module.network.actor.bias)

    inputs = module.forward_inference({"obs": each_part(torch.from_numpy, observation)})["action_dist_inputs"]

    choice = module.get_inference_action_dist_cls().from_logits(inputs)
    own = module.policy()(each_part(lambda part: part[:, 0] if part.ndim == 4 else part, observation))
    np.testing.assert_allclose(
        choice.to_deterministic().sample() * torch.tensor(envs.single_action_space.high), own, atol=0.02
    )
    assert choice.logp(choice.sample()).isfinite().all()
