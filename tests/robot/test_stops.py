"""Whatever goes wrong, the robot stops and says why; and it goes on when all is well again."""

import subprocess
import sys
from dataclasses import replace
from pathlib import Path
from threading import Event

import numpy as np
import pytest

from footfall.robot.command import Stop
from footfall.robot.messages import OwnMap, OwnTracks, Scan
from footfall.robot.navigator import Navigator
from footfall.robot.settings import NavigatorSettings
from footfall.schemas import Grid

from .yard import ALL_ROUND, Yard, always, navigator_of

ALL = ("scan", "rgbd", "map", "tracks")


def everything(yard):
    return [yard.scan(), yard.frame(), OwnMap(yard.time_s, Grid(np.ones((9, 9)), (0, 0))), OwnTracks(yard.time_s, [])]


def assert_stopped(command, stop, *words):
    assert (command.v, command.omega, command.stop) == (0, 0, stop)
    assert all(word in command.why for word in words), command.why


@pytest.mark.parametrize("sensor", ALL)
def test_a_sensor_that_never_came_or_has_fallen_silent_stops_the_robot(sensor):
    def others(yard):
        return [message for message in everything(yard) if message.sensor != sensor]

    yard, navigator = Yard(), navigator_of(always(0.4), sensors=ALL, **{f"{sensor}_timeout_s": 0.25})
    assert_stopped(navigator.step(0.0), Stop.MISSING, "odometry")
    assert_stopped(yard.drive(navigator, 1, others)[0], Stop.MISSING, sensor)
    yard.drive(navigator, 1, everything)
    *going, stale = yard.drive(navigator, 3, others)
    assert all(command.v > 0 for command in going)
    assert_stopped(stale, Stop.STALE, sensor, "0.30 s old")
    assert yard.drive(navigator, 1, everything)[0].v > 0
    assert_stopped(navigator.step(yard.time_s + 0.3), Stop.STALE, "odometry")


@pytest.mark.parametrize(
    ("index", "change", "stop"),
    [
        (0, {"x": np.nan}, Stop.INVALID),
        (0, {"omega": np.inf}, Stop.INVALID),
        (0, {"time_s": 0.05}, Stop.OUT_OF_ORDER),
        (0, {"time_s": 1e9}, Stop.OUT_OF_ORDER),
        (1, {"ranges": np.full(720, np.nan)}, Stop.INVALID),
        (1, {"ranges": np.zeros(720)}, Stop.INVALID),
        (1, {"ranges": np.full(720, 0.05)}, Stop.INVALID),
        (1, {"ranges": np.where(np.abs(ALL_ROUND - 0.2) < 0.2, np.nan, 5)}, Stop.INVALID),
        (1, {"ranges": np.where(np.abs(ALL_ROUND) < 0.2, 0.2, 5)}, Stop.INVALID),
        (1, {"time_s": np.nan}, Stop.INVALID),
        (1, {"time_s": 0.05}, Stop.OUT_OF_ORDER),
        (1, {"time_s": 1e9}, Stop.OUT_OF_ORDER),
        (1, {"robot_from_sensor": np.zeros((4, 4))}, Stop.INVALID),
        (2, {"depth_m": np.full((120, 160), np.nan)}, Stop.INVALID),
        (3, {"grid": Grid(np.full((9, 9), 100.0), (0, 0))}, Stop.INVALID),
        (4, {"people": [[1, np.nan, 0, 0]]}, Stop.INVALID),
    ],
)
def test_one_bad_message_stops_the_robot_until_a_good_one_follows(index, change, stop):
    yard, navigator = Yard(), navigator_of(always(0.4), sensors=ALL)
    yard.drive(navigator, 3, everything)
    bad = replace([yard.odometry(), *everything(yard)][index], **change)
    navigator.receive(bad)
    for _ in range(2):
        assert_stopped(navigator.step(yard.time_s), stop, bad.sensor)
    yard.advance()
    assert yard.drive(navigator, 1, everything)[0].v > 0


def test_a_fault_is_reported_even_if_a_good_message_comes_before_the_step():
    yard, navigator = Yard(), navigator_of(always(0.4))
    navigator.receive(replace(yard.odometry(), yaw=np.nan))
    assert [command.stop for command in yard.drive(navigator, 2)] == [Stop.INVALID, None]


def test_scattered_lost_beams_and_a_mast_behind_do_not_stop_it():
    def patchy(yard):
        lost = (np.arange(720) % 9 == 0) | (np.abs(ALL_ROUND) > 2.8)
        return [replace(yard.scan(), ranges=np.where(lost, np.nan, yard.scan().ranges))]

    assert Yard(wall_x=5).drive(navigator_of(always(0.4)), 2, patchy)[-1].v == 0.4


@pytest.mark.parametrize("silence_s", [0, 0.5])
def test_after_the_odometry_jumps_the_old_map_and_goal_are_not_used(silence_s):
    yard, navigator = Yard(wall_x=3), navigator_of(always(0.4))
    assert yard.drive(navigator, 2)[-1].seen.grid.walkability([[3.05, 0]]) == 0
    yard.pose, yard.wall_x, yard.time_s = np.array([-2.0, 0, 0]), 1.0, yard.time_s + silence_s
    jumped, after = yard.drive(navigator, 2)
    assert_stopped(jumped, Stop.INVALID, "jumped")
    assert_stopped(after, Stop.NO_GOAL)
    assert np.isnan(after.seen.grid.walkability([[3.05, 0]]))


def test_with_only_its_own_map_it_stops_at_the_edge_of_that():
    yard, navigator = Yard(), navigator_of(always(0.5), sensors=("map",))
    navigator.receive(OwnMap(0, Grid(np.ones((20, 20)), (-10, -10))))
    assert_stopped(yard.drive(navigator, 30, lambda _: [])[-1], Stop.MISSING, "outside its own map")
    assert 1 < yard.pose[0] <= 1.05


def test_it_goes_on_after_the_clock_is_set_back():
    yard, navigator = Yard(discs=[(3, 2, 0, 0, 0.25)], time_s=50.0), navigator_of(always(0.4))
    yard.drive(navigator, 3)
    yard.time_s = 0.0
    assert [command.stop for command in yard.drive(navigator, 2)] == [Stop.OUT_OF_ORDER, None]


@pytest.mark.parametrize("answer", [[[np.nan, 0]], [0.1, 0.2], "left", None])
def test_a_policy_that_fails_stops_the_robot_or_is_refused_at_once(answer):
    answers = iter([[[0.4, 0]], [[0.4, 0]], answer])
    assert_stopped(Yard().drive(navigator_of(lambda _: next(answers)), 2)[1], Stop.POLICY_FAILED)
    with pytest.raises(ValueError, match="the policy cannot be used"):
        navigator_of(lambda _: answer)


def test_a_camera_model_that_hangs_holds_up_neither_the_step_nor_the_lidar():
    class Hanging:
        def detect(self, images):
            released.wait(60)
            raise RuntimeError("out of memory")

    released, yard = Event(), Yard()
    with navigator_of(always(0.4), Hanging(), sensors=("scan", "rgbd"), background=True) as navigator:
        for _ in range(3000):
            (command,) = yard.drive(navigator, 1, lambda yard: [yard.scan(), yard.frame()])
            if "scan" not in command.why:
                break
        assert_stopped(command, Stop.MISSING, "rgbd")
        assert "scan" not in command.why
        released.set()
        navigator.catch_up()
        assert_stopped(navigator.step(yard.time_s), Stop.PERCEPTION_FAILED, "rgbd", "out of memory")


@pytest.mark.parametrize(
    ("misuse", "cause"),
    [
        (lambda: NavigatorSettings(sensors="sonar"), "sensors must be a list, each one of scan"),
        (lambda: NavigatorSettings(sensors=("tracks",)), "would know of no obstacle"),
        (lambda: NavigatorSettings(max_speed_mps=np.nan), "max_speed_mps must be"),
        (lambda: NavigatorSettings(scan_timeout_s=0), "scan_timeout_s must be"),
        (lambda: Navigator("pretrained"), "a policy must be"),
        (lambda: navigator_of(always(0), detector=object()), "need rgbd"),
        (lambda: navigator_of(always(0)).go_to(np.nan, 0), "two finite numbers"),
        (lambda: navigator_of(always(0)).follow([1, 2]), "two finite numbers"),
        (lambda: navigator_of(always(0)).receive(OwnTracks(0, [])), "not from any of the sensors"),
        (lambda: navigator_of(always(0)).step(np.nan), "time_s"),
        (lambda: Scan(0, [0, 1], [1, 2, 3]), r"Scan.ranges must have shape \(2,\)"),
    ],
)
def test_misuse_names_its_cause(misuse, cause):
    with pytest.raises(ValueError, match=cause):
        misuse()


def test_driving_loads_no_heavy_library():
    script = """
import sys
from tests.robot.yard import Yard, always, navigator_of
assert Yard().drive(navigator_of(always(0.4), sensors=("scan", "rgbd")), 2, lambda at: [at.scan(), at.frame()])[1].v
assert not {"torch", "pandas", "pyarrow", "ray", "zarr", "gymnasium", "cv2"} & sys.modules.keys()
"""
    subprocess.run([sys.executable, "-c", script], check=True, timeout=300, cwd=Path(__file__).parents[2])
