"""The gymnasium views."""

import copy
import pickle
import subprocess
import sys
from functools import partial

import gymnasium
import numpy as np
import pytest
from gymnasium.utils.env_checker import check_env, data_equivalence
from gymnasium.wrappers.vector import DictInfoToList, RecordEpisodeStatistics

from footfall.policy.loading import load_policy
from footfall.sim import top_view as drawing

from .made_up import episode, random_episode, write

ID = "footfall.sim:Footfall/Replay-v0"


@pytest.fixture(scope="module")
def dataset(tmp_path_factory):
    return write(tmp_path_factory.mktemp("walks"), map(random_episode, range(4)))


@pytest.mark.filterwarnings("ignore:.*symmetric and normalized")  # actions are in m/s and rad/s
@pytest.mark.filterwarnings("error::UserWarning")
@pytest.mark.parametrize("options", [{}, {"mark_unseen": True}, {"observation": "compact", "dropout": 0.2}])
def test_gymnasiums_checker_finds_no_fault(dataset, options):
    with pytest.warns(UserWarning, match="symmetric and normalized") as caught:
        check_env(gymnasium.make(ID, dataset=dataset, render_mode="rgb_array", **options).unwrapped)
    assert len(caught) == 1


@pytest.mark.parametrize("form", ["paper", "compact"])
def test_the_batch_does_not_differ_from_gymnasiums_own_vectoriser(dataset, form):
    native = gymnasium.make_vec(ID, num_envs=1, dataset=dataset, split="all", observation=form)
    plain = gymnasium.make_vec(ID, 1, "sync", dataset=dataset, observation=form)
    assert data_equivalence(native.reset(seed=4)[0], plain.reset(seed=4)[0], exact=True)
    native.action_space.seed(0)
    ends = 0
    for _ in range(400):
        actions = native.action_space.sample().clip([0.8, -0.5], [1.3, 0.5])
        (seen, *found, _), (wanted, *expected, _) = native.step(actions), plain.step(actions)
        assert seen in native.observation_space and data_equivalence(seen, wanted, exact=True)
        np.testing.assert_array_equal(found, expected)
        ends += found[1][0] or found[2][0]
    assert ends > 1


def test_vector_wrappers_can_read_the_info(dataset):
    env = DictInfoToList(RecordEpisodeStatistics(gymnasium.make_vec(ID, 3, dataset=dataset, max_steps=2)))
    env.reset(seed=0)
    infos = [env.step(np.zeros((3, 2)))[-1] for _ in range(2)][-1]
    assert [(info["episode"]["l"], info["clip_id"][:6], info["is_success"]) for info in infos] == [(2, "random", 0)] * 3


def test_a_later_step_does_not_overwrite_an_observation(dataset):
    env = gymnasium.make_vec(ID, 2, dataset=dataset)
    first, _ = env.reset(seed=0)
    kept = {name: part.copy() for name, part in first.items()}
    env.step(np.ones((2, 2)))
    assert data_equivalence(first, kept, exact=True)


def test_unseeded_environments_do_not_all_play_the_same_tasks(dataset):
    first, second = (gymnasium.make(ID, dataset=dataset).reset()[0]["goal"] for _ in range(2))
    assert (first != second).any()


def test_the_picture_is_not_mirrored():
    scene = episode(people=[(5.4, 4, 0, 0)], boxes=[(0, -30, -10, -70, -50, 0)])
    env = gymnasium.make(ID, dataset=scene, starts="evaluation", render_mode="rgb_array")
    env.reset()
    image = env.render()
    colours = [tuple(image[300 - 30 * y, 300 + 30 * x]) for x, y in ((3, 4), (-4, -6), (-4, 6))]
    assert colours == [drawing.PERSON, drawing.BLOCKED, drawing.UNSEEN]


def test_left_out_episodes_are_not_dropped_in_silence():
    env = gymnasium.make_vec(ID, 2, dataset=[episode(), episode("still", speed=0)])
    with pytest.warns(UserWarning, match="1 no_goal_far_enough"):
        env.reset(seed=0)
    assert env.left_out == {"still": "no_goal_far_enough"}


@pytest.mark.parametrize("people", ["replay", "social-force", "learned"])
@pytest.mark.parametrize("make", [gymnasium.make, partial(gymnasium.make_vec, num_envs=3)], ids=["single", "vector"])
def test_a_copy_takes_the_same_next_steps_and_leaves_the_original_alone(dataset, make, people):
    def play(env, steps):
        """Far enough to draw new tasks and read episodes anew."""
        played = []
        for _ in range(steps):
            played.append(env.step(env.action_space.sample()))
            if played[-1][2] is True or played[-1][3] is True:
                played.append(env.reset())
        return played

    env = make(ID, dataset=dataset, people=people, max_steps=4, working_set=1, replays=1, position_noise_m=0.1)
    env.reset(seed=1)
    play(env, 2)
    copies = copy.deepcopy(env), pickle.loads(pickle.dumps(env))
    expected = play(env, 25)
    assert len({str(each[-1]["clip_id"]) for each in expected}) > 2
    for each in copies:
        np.testing.assert_equal(play(each, 25), expected)


@pytest.mark.parametrize("name", ["orca", "mppi"])
def test_a_baseline_acts_alike_with_and_without_the_channel_axis(dataset, name):
    shown, plain = (gymnasium.make_vec(ID, 2, dataset=dataset, channel_axis=axis) for axis in (True, False))
    assert [env.single_observation_space["map"].shape for env in (shown, plain)] == [(1, 200, 200), (200, 200)]
    np.testing.assert_array_equal(*(load_policy(name)[0](env.reset(seed=0)[0]) for env in (shown, plain)))


def test_stable_baselines_takes_each_map_for_an_image(dataset):
    from stable_baselines3.common.torch_layers import CombinedExtractor, NatureCNN

    readers = CombinedExtractor(gymnasium.make(ID, dataset=dataset, mark_unseen=True).observation_space).extractors
    assert {name for name, reader in readers.items() if isinstance(reader, NatureCNN)} == {"map", "unseen"}


def test_the_id_needs_no_earlier_import(dataset):
    code = f"import gymnasium; gymnasium.make_vec({ID!r}, num_envs=2, dataset={dataset!r}, split='all').reset()"
    subprocess.run([sys.executable, "-c", code], check=True)


@pytest.mark.parametrize(("form", "network"), [("compact", "MlpPolicy"), ("paper", "MultiInputPolicy")])
def test_stable_baselines_trains_on_it_unwrapped(dataset, form, network):
    import stable_baselines3 as baselines

    env = gymnasium.make(ID, dataset=dataset, observation=form, max_steps=20)
    model = baselines.PPO(network, env, n_steps=32, batch_size=32, n_epochs=1, seed=0, device="cpu")
    before = model.policy.action_net.weight.detach().clone()
    model.learn(64)
    after = model.policy.action_net.weight
    assert after.isfinite().all() and (after != before).any() and len(model.ep_success_buffer) >= 3
