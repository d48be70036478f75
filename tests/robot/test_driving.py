"""What the policy is shown, and what becomes of its action."""

import numpy as np
import pytest
import shapely
from shapely import affinity

from footfall.robot.command import Stop
from footfall.robot.messages import Odometry, OwnMap, OwnTracks
from footfall.schemas import Grid
from footfall.sim.baselines.straight import Straight
from footfall.sim.settings import Settings
from footfall.sim.simulator import Simulator
from footfall.sim.source import Source

from ..sim.made_up import episode
from .yard import ALL_ROUND, Yard, always, navigator_of


class Recording:
    def __init__(self, action=(0.4, 0.3), **attributes):
        self.__dict__.update(attributes, action=action, shown=[])

    def __call__(self, observation):
        self.shown.append(observation)
        return [self.action]


def footprint(pose):
    turned = affinity.rotate(shapely.box(-0.35, -0.25, 0.35, 0.25), pose[2], (0, 0), use_radians=True)
    return affinity.translate(turned, *pose[:2])


@pytest.mark.parametrize("form", ["compact", "paper"])
def test_with_the_simulators_map_and_people_the_policy_sees_what_the_simulator_shows(form):
    boxes = [(0, 0, 90, -40, 40, 255), (0, 50, 60, 12, 30, 0), (0, -20, 70, -25, -21, 0), (0, 30, 40, 5, 9, 200)]
    scene = episode(people=[(9, 2, -1, 0.1), (1, -1.5, 0.6, 0)], boxes=boxes)
    needs = {"observation": form, "mark_unseen": True}
    simulator = Simulator(Source([scene]), 1, Settings(starts="evaluation", max_speed_mps=0.5, **needs))
    step, policy = simulator.reset(0), Recording(settings=needs)
    navigator = navigator_of(policy, sensors=("map", "tracks"), wall_margin_m=0, delay_s=0)
    navigator.go_to(simulator.tasks[0]["goal_x"], simulator.tasks[0]["goal_y"])
    navigator.receive(OwnMap(2.0, scene.map.grid(0)))
    for frame in range(20, 35):
        robot, now = simulator.world.robots[0], scene.people.frame == frame
        navigator.receive(Odometry(frame / 10, *(robot[name] for name in ("x", "y", "yaw", "v", "omega"))))
        navigator.receive(OwnTracks(frame / 10, np.c_[scene.people.xy[now], scene.people.velocity[now]]))
        navigator.step(frame / 10)
        ours, theirs = ({"all": each} if form == "compact" else each for each in (policy.shown[-1], step.observation))
        assert ours.keys() == theirs.keys()
        for name, part in theirs.items():
            np.testing.assert_allclose(ours[name], part, atol=1e-5, err_msg=name)
        step = simulator.step(np.array([policy.action]))


def test_obstacles_grow_by_the_margin_and_the_policy_is_told_limits_that_it_knows():
    policy = Recording(
        settings={"observation": "compact"}, limits={"max_speed_mps": (0.4, 1.3), "length_m": (0.7, 0.7)}
    )
    Yard(wall_x=3.02).drive(navigator_of(policy, wall_margin_m=0.2, max_speed_mps=0.2, length_m=0.4), 1)
    assert policy.shown[-1][0, 6:12] == pytest.approx([0.4, 2, 0.7, 0.5, 1, 2.8])


def test_an_action_beyond_the_robots_limits_keeps_its_arc():
    policy = Recording((1.3, 1.0), limits={"max_speed_mps": (1.3, 1.3)})
    last = Yard().drive(navigator_of(policy, max_speed_mps=0.5), 6)[-1]
    assert last.wanted == (1.3, 1.0) and (last.v, last.omega) == pytest.approx((0.5, 0.5 / 1.3))


@pytest.mark.parametrize("seed", range(3))
def test_no_command_passes_the_limits_of_speed_or_acceleration(seed):
    random = np.random.default_rng(seed)
    navigator = navigator_of(lambda _: random.normal(0, 3, (1, 2)), max_turn_radps=1, max_acceleration_mps2=0.8)
    sent = np.array([(0, 0), *((command.v, command.omega) for command in Yard().drive(navigator, 60))])
    assert (np.abs(sent) <= [0.5, 1]).all() and np.abs(np.diff(sent, axis=0)).max(0) == pytest.approx([0.08, 0.6])


@pytest.mark.parametrize("seed", range(6))
def test_the_monitor_keeps_a_reckless_policy_off_everything_that_stands(seed):
    def least_gap(monitor):
        random = np.random.default_rng(seed)
        posts = [
            (*(2 * np.array([np.cos(at), np.sin(at)])), 0, 0, random.uniform(0.1, 0.3)) for at in np.arange(9) * 0.7
        ]
        actions = iter(np.repeat(random.uniform([-1, -1], [1.6, 1], (9, 2)) * [2, 1], 12, axis=0))
        navigator = navigator_of(lambda _: [next(actions)], max_speed_mps=1.3, monitor=monitor)
        yard = Yard([*posts, *((x * 1.3, y * 1.3, 0, 0, 0.9) for x, y, *_ in posts)])
        shapes = shapely.union_all([shapely.Point(x, y).buffer(radius) for x, y, *_, radius in yard.discs])
        return min(footprint(command.seen.pose).distance(shapes) for command in yard.drive(navigator, 90))

    assert least_gap(monitor=False) == 0 < least_gap(monitor=True)


def test_before_a_wall_it_stops_and_says_so_but_may_still_leave():
    yard, policy = Yard(wall_x=2), Recording((0.5, 0))
    navigator = navigator_of(policy)
    last = yard.drive(navigator, 45)[-1]
    assert (last.v, last.stop, last.wanted) == (0, Stop.OBSTACLE, (0.5, 0)) and 1.55 < yard.pose[0] < 1.65
    policy.action = (-0.5, 0)
    assert yard.drive(navigator, 4)[-1].v == -0.5


@pytest.mark.parametrize("v", [0.004, -0.004])
def test_it_cannot_creep_past_a_guard(v):
    yard = Yard(wall_x=0.41, angles=ALL_ROUND[180:541])
    assert yard.drive(navigator_of(always(v)), 100)[-1].stop and -0.001 < yard.pose[0] < 0.03


def test_with_no_room_to_turn_it_shuffles_until_there_is():
    yard = Yard(wall_x=0.42)
    poses = [command.seen.pose for command in yard.drive(navigator_of(always(0.3, 2)), 80)]
    assert yard.pose[2] > np.pi / 2 and max(footprint(pose).bounds[2] for pose in poses) < 0.42


@pytest.mark.parametrize("monitor", [True, False])
def test_it_backs_only_over_ground_that_it_has_seen(monitor):
    yard, policy = Yard(angles=ALL_ROUND[180:541]), Recording((-0.5, 0))
    navigator = navigator_of(policy, monitor=monitor)
    assert {(command.v, command.stop) for command in yard.drive(navigator, 3)} == {(0, Stop.UNSEEN_BEHIND)}
    policy.action = (0.5, 0)
    yard.drive(navigator, 30)
    policy.action = (-0.5, 0)
    assert yard.drive(navigator, 50)[-1].stop == Stop.UNSEEN_BEHIND
    assert 0.35 - 0.1 <= yard.pose[0] < 0.7  # its tail is at the edge of what it saw from the start


def test_it_visits_waypoints_in_turn_and_stays_at_the_goal():
    yard, navigator, route = Yard(), navigator_of(Straight(Settings()), max_speed_mps=1.3), [(3, 0), (3, 3), (0, 3)]
    navigator.follow(route)
    commands = yard.drive(navigator, 90)
    assert list(dict.fromkeys(command.seen.goal for command in commands)) == [*route, None]
    assert commands[-1].stop == Stop.ARRIVED and np.hypot(*(yard.pose[:2] - route[-1])) <= 0.3
    navigator.follow([])
    assert yard.drive(navigator, 1)[0].stop == Stop.NO_GOAL


def test_a_large_map_of_its_own_is_sent_once_and_followed_far():
    values = np.ones((700, 40), np.float32)
    values[400:405] = 0
    yard, navigator = Yard(), navigator_of(always(3), sensors=("map",), map_timeout_s=np.inf, max_speed_mps=3)
    navigator.receive(OwnMap(0, Grid(values, (-20, -20))))
    assert yard.drive(navigator, 160, lambda _: [])[-1].stop == Stop.OBSTACLE and 37.4 < yard.pose[0] < 38 - 0.35
