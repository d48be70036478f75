"""What the Navigator makes of bags, against the world that they were made from."""

from dataclasses import replace

import numpy as np
import pytest
from scipy.spatial.transform import Rotation

from footfall.errors import SetupError
from footfall.robot.navigator import Navigator
from footfall.robot.replay import replay
from footfall.robot.ros.bag import Bag
from footfall.robot.ros.reading import Reading, Topics
from footfall.robot.ros.recording import Recording
from footfall.robot.settings import NavigatorSettings

from . import bags
from .bags import EPOCH_S, WALL_M, cloud, colour, depth, drive, in_odom, info, laser, odometry, odometry_link


@pytest.fixture
def played(tmp_path):
    def play(messages, reading=None, **writing):
        with Bag([bags.write_bag(tmp_path / "drive.bag", messages, **writing)]) as bag:
            recording = Recording(bag, reading or Reading(), NavigatorSettings())
            with Navigator(lambda observation: [[0.4, 0.0]], recording.settings) as navigator:
                navigator.follow([] if recording.topics.goals else [in_odom(9, 0)])
                return list(replay(recording, navigator))

    return play


def stops(steps):
    return [step.command.stop for step in steps]


@pytest.mark.parametrize(
    ("form", "sensors"),
    [
        ("ros1", (odometry, laser)),
        ("sqlite3", (odometry_link, laser)),
        ("mcap", (odometry, cloud)),
        ("ros1-lz4", (odometry, depth, info, colour)),
        ("mcap", (odometry, odometry_link, laser, cloud, depth, info)),
    ],
)
def test_the_robot_the_wall_and_the_person_are_where_they_were(played, form, sensors):
    steps = played(drive(*sensors), form=form)
    assert len(steps) in (20, 21) and stops(steps[2:]) == [None] * len(steps[2:])
    time_s, seen = steps[-1].stamp_s - EPOCH_S, steps[-1].command.seen
    assert seen.pose == pytest.approx((*in_odom(0.5 * time_s, 0), bags.YAW), abs=1e-3)
    assert steps[-1].odometry.v == pytest.approx(0.5, abs=1e-3)
    free, wall = ([in_odom(ahead, left) for ahead in (3.5, 4)] for left in (WALL_M - 0.8, WALL_M + 0.15))
    assert np.nanmin(seen.grid.walkability(free)) > 0.9 and seen.grid.walkability(wall).max() < 0.1
    if laser in sensors or cloud in sensors:
        velocity = in_odom(-1, 0) - in_odom(0, 0)
        np.testing.assert_allclose(seen.people, [[*in_odom(*bags.person(time_s)), *velocity]], atol=0.15)


def test_a_simulators_clock_at_a_third_of_the_pace_is_followed(played):
    steps = played(drive(odometry, laser), received=lambda time_s: 5e8 + 3 * time_s)
    assert 20 <= len(steps) <= 23 and set(stops(steps[1:])) == {None}


def test_a_lidar_that_falls_silent_stops_the_robot_and_an_hours_pause_is_skipped(played):
    steps = played([*drive(odometry, laser, seconds=0.5), *map(odometry, (0.7, 0.9, 1.1, 1.3, 3600, 3600.2))])
    assert stops(steps)[9:14:3] == [None, "stale"] and "scan is" in steps[12].command.why
    assert len(steps) < 70 and steps[-1].stamp_s > EPOCH_S + 3600


def test_goals_and_paths_on_a_map_are_brought_into_the_odometrys_frame(played, tmp_path):
    localised = bags.transform(0.3, "map", "odom", (10, 0, 0), Rotation.from_euler("Z", np.pi / 2), "/tf")
    steps = played([*drive(odometry, laser, seconds=0.6), localised, bags.goal(0.25, 8, 9, "map")])
    assert stops(steps)[2:4] == ["no_goal", None] and steps[-1].command.seen.goal == pytest.approx((9, 2))

    (tmp_path / "drive.bag").rename(tmp_path / "first")
    poses = [bags.goal(0, 11, y).fields for y in np.arange(3, 12, 0.25)]
    path = bags.Sent(0.25, "/plan", "nav_msgs/msg/Path", bags.header(0.25, "map") | {"poses": poses})
    steps = played([*drive(odometry, laser, seconds=0.6), localised, path, replace(path, topic="/local_plan")])
    assert steps[-1].command.seen.goal == pytest.approx((7, -1), abs=0.26)


def test_a_lidar_alone_is_replayed_once_its_user_has_said_what_the_bag_does_not(played):
    reading = Reading(Topics(odometry="none"), base_frame="base", transforms=("base laser 0.2 0.1 0.3 0.4 0 3.14159",))
    seen = played([replace(laser(0), time_s=0), laser(0.05), laser(0.3)], reading)[-1].command.seen
    assert seen.grid.walkability([[1, WALL_M + 0.15], [1, -WALL_M - 0.15]]).tolist() == [0, 1]


def rear(time_s):
    return replace(laser(time_s), topic="/rear/scan")


@pytest.mark.parametrize(
    ("messages", "reading", "cause"),
    [
        (drive(odometry, laser, rear, seconds=0), {}, "choose --scan from /front/scan, /rear/scan and none"),
        (drive(odometry, laser, seconds=0), {"topics": Topics(scan="/scan")}, "--scan on /scan: /front/scan"),
        (drive(odometry, colour, seconds=0), {}, "no LiDAR and no depth camera"),
        (drive(laser, seconds=0), {}, "has no odometry.*--odometry none"),
        ([odometry(0), laser(0)], {}, "/front/scan cannot be used: no transform leads from the frame 'laser'"),
        ([*drive(odometry, depth, seconds=0), info(0, "/camera/color/camera_info")], {}, "no CameraInfo beside"),
        (drive(odometry, depth, info, seconds=0), {"transforms": ("base_link camera 0 0 1 0 0 0",)}, "not an optical"),
        (drive(odometry, laser, seconds=0), {"transforms": ("base_link laser 0 0 nan",)}, "PARENT CHILD X Y Z"),
    ],
)
def test_a_bag_that_cannot_be_replayed_says_what_to_give(played, messages, reading, cause):
    with pytest.raises(SetupError, match=cause):
        played(messages, Reading(**reading))


def test_a_detector_gets_the_colour_of_each_frames_own_moment_at_ten_hertz(tmp_path):
    times = np.arange(10) / 30
    pictures = [replace(colour(time_s), time_s=time_s + 0.001) for time_s in times[3:]]
    infos = [info(0), info(0, "/camera/color/camera_info")]
    messages = [*drive(odometry, laser, seconds=0.3), *map(depth, times[:1]), *map(depth, times[3:]), *pictures, *infos]
    with Bag([bags.write_bag(tmp_path / "drive", messages)]) as bag:
        frames = [told for _, told in Recording(bag, Reading(), NavigatorSettings(), True) if hasattr(told, "rgb")]
    assert [frame.time_s - EPOCH_S for frame in frames] == pytest.approx([0.1, 0.2, 0.3], abs=1e-5)
    assert frames[0].rgb[30, 40].tolist() == [200, 40, 40]
