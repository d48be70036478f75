from itertools import product

import numpy as np
import pytest
import torch
from torch.utils._pytree import tree_map

from footfall.policy.networks import hazards, network_for
from footfall.policy.networks.map_tokens import cones, patches
from footfall.policy.recipe import recipe_of
from footfall.policy.trained import TrainedPolicy
from footfall.schemas import Episode, GroundMap, People, Walker
from footfall.sim.simulator import Simulator
from footfall.sim.source import Source
from footfall.state.arcs import along_arc
from footfall.state.footprint import gap_to, pose_of

from ..sim.made_up import episode, random_episode

PLAIN = {"starts": "evaluation", "easy_share": 1.0, "max_steps": 180, "mark_unseen": True}


def made(preset, **changes):
    """With an actor that is not near zero, as a new one is."""
    torch.manual_seed(0)
    recipe = recipe_of(preset, **PLAIN | changes)
    network = network_for(recipe)
    network.actor.reset_parameters()
    return network, recipe


def seen(recipe, scenes, turn=0.4, steps=12):
    simulator = Simulator(Source(scenes), len(scenes), recipe.simulator, once=True)
    simulator.reset(0)
    for _ in range(steps):
        step = simulator.step(np.tile([0.3, turn], (len(scenes), 1)))
    return tree_map(torch.tensor, step.observation)


def test_the_papers_network_has_its_size_and_its_203_tokens():
    network, recipe = made("paper", mark_unseen=False)
    shapes = []
    network.blocks[0].register_forward_hook(lambda _, given, __: shapes.append(given[0].shape))
    network.act(seen(recipe, [episode()]))
    assert round(sum(weight.numel() for weight in network.parameters()), -5) == 1_600_000
    assert shapes == [(1, 203, 192)]


def test_cones_hold_each_cell_within_ten_metres_once_from_near_to_far():
    cells = cones(16)[0].numpy()
    assert cells.shape == (180, 183)
    place = (np.indices((200, 200)).reshape(2, -1).T - 99.5) @ [0.1, 0.1j]
    assert sorted(cells[cells < 200**2]) == np.flatnonzero(abs(place) <= 10).tolist()
    for index, row in enumerate(cells):
        own = place[row[row < 200**2]]
        assert (np.diff(abs(own)) > -1e-9).all()
        assert (np.angle(own, deg=True) % 360 // 2 == index).all()


def test_patches_tile_the_map():
    cells = patches(16)[0].numpy()
    assert sorted(cells.ravel()) == list(range(200**2))
    assert (np.ptp(cells // 200, axis=1) == 19).all() and (np.ptp(cells % 200, axis=1) == 19).all()


def test_neither_the_order_of_people_nor_an_empty_place_matters_to_the_papers_network():
    network, recipe = made("paper")
    network.double()
    observation = seen(recipe, [episode(people=[(3 + n, (-1) ** n * 1.2, -0.1 * n, 0) for n in range(5)])])
    observation = tree_map(lambda part: part.double() if part.is_floating_point() else part, observation)
    people, mask, before = observation["people"], observation["people_mask"], network.act(observation)

    order = torch.randperm(mask.shape[1])
    people[:], mask[:] = people[:, order], mask[:, order]
    people[mask == 0] = 0.3
    assert torch.allclose(network.act(observation), before, atol=1e-6)
    people[mask == 1] += 0.5
    assert not torch.allclose(network.act(observation), before, atol=1e-5)


@pytest.mark.parametrize("tokens", ["cones", "patches"])
def test_the_papers_network_tells_a_wall_on_the_left_from_one_on_the_right(tokens):
    network, recipe = made("paper", tokens=tokens, mark_unseen=False)
    observation = seen(recipe, [episode(boxes=[(0, 0, 90, 10, 60, 0)])])
    turned = observation | {"map": observation["map"].flip(1, 2)}  # every cone reappears as another
    policy = TrainedPolicy(network, recipe)
    assert (
        abs(policy(tree_map(torch.Tensor.numpy, observation)) - policy(tree_map(torch.Tensor.numpy, turned))).max()
        > 1e-5
    )


@pytest.mark.parametrize("preset", ["paper", "compact"])
def test_a_mirrored_observation_is_that_of_the_mirrored_world(preset):
    network, recipe = made(preset)
    people, boxes = [(3, 1, 0.2, -0.1), (5, -2, -1, 0.3)], [(0, 10, 60, 12, 18, 0), (0, 30, 45, -30, -9, 200)]
    scene, flip = episode(people=people, boxes=boxes, turn=0.03), np.array([1, -1])
    walker, people, log = scene.walker, scene.people, scene.map
    twin = Episode(
        "twin",
        Walker(walker.source_time_s, walker.xy * flip, -walker.yaw),
        People(people.frame, people.track_id, people.xy * flip, people.velocity * flip),
        GroundMap(log.frame, log.cell * flip - [0, 1], log.value),
    )
    original, expected = seen(recipe, [scene]), seen(recipe, [twin], turn=-0.4)
    torch.testing.assert_close(network.mirrored(original), expected, atol=1e-5, rtol=0)
    with pytest.raises(AssertionError):
        torch.testing.assert_close(original, expected, atol=1e-2, rtol=0)


def test_actions_keep_within_the_limit_that_the_robot_is_told_and_do_not_depend_on_the_batch():
    network, recipe = made("compact", max_speed_mps=0.5)
    with torch.no_grad():
        network.actor.bias[[0, 2]] = 4
    policy, observations = TrainedPolicy(network, recipe), seen(recipe, [random_episode(n) for n in range(9)]).numpy()
    actions = policy(observations)
    assert (abs(actions) <= [0.5, 2]).all() and abs(actions[:, 0]).max() > 0.45
    assert (actions == np.vstack([policy(row[None]) for row in observations])).all()


def test_the_arcs_gaps_are_those_that_the_simulator_would_come_to():
    people = np.random.default_rng(0).uniform(-1.5, 1.5, (4, 4))
    expected = []
    for pace, turn, time_s in product(hazards.ARC_PACES, hazards.ARC_TURNS_RADPS, hazards.ARC_TIMES_S):
        pose = pose_of(*along_arc(0, 0, 0, 0.9 * pace, turn, time_s))
        expected.append(min(gap_to(pose, 0.7, 0.5, *(person[:2] + time_s * person[2:])) for person in people))
    found = hazards.Arcs()(torch.tensor(people[None]).float(), torch.tensor([[0.9]]), torch.tensor([[0.35, 0.25]]))
    torch.testing.assert_close(found[0], hazards.closeness(torch.tensor(expected).float()), atol=1e-4, rtol=0)
