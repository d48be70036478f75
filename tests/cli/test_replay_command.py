import json
import os
import shutil
import subprocess
import sys

import av
import numpy as np
import pandas as pd
import pytest

from footfall.cli import main
from footfall.robot import video

from ..robot.bags import WALL_M, colour, depth, drive, in_odom, info, laser, odometry, person, write_bag
from ..robot.onnx_models import small_model, written
from .test_extras import link_install


def replay_on_robot(folder, policy, out, prefix=()):
    command = [*prefix, sys.executable, "-S", "-m", "footfall.cli", "replay", policy, "drive.bag", "--out", out]
    environment = {"PATH": os.environ["PATH"], "PYTHONPATH": str(folder / "packages"), "HOME": str(folder / "home")}
    return subprocess.run(command, cwd=folder, env=environment, capture_output=True, text=True, timeout=600)


@pytest.fixture(scope="module")
def folder(tmp_path_factory):
    """With a bag, a policy, and their replay by an install that has only the extra `robot`."""
    folder = tmp_path_factory.mktemp("replay")
    write_bag(folder / "drive.bag", drive(odometry, laser, depth, info, colour, seconds=3), "ros1")
    written(small_model(), folder / "policy.onnx")
    link_install(folder / "packages", "robot")
    (folder / "home").mkdir()
    trace = ["strace", "-f", "--seccomp-bpf", "-e", "trace=socket", "-o", "trace"] * bool(shutil.which("strace"))
    done = replay_on_robot(folder, "policy.onnx", "out", trace)
    assert (done.returncode, done.stderr) == (0, "")
    return folder


def replay(folder, bag, out, *flags):
    return main(["replay", str(folder / "policy.onnx"), str(bag), "--out", str(out), "--no-video", *flags])


def test_the_table_follows_the_robot_to_where_it_really_went(folder):
    table = pd.read_csv(folder / "out/commands.csv")
    driving = table[table.stop.isna()]
    np.testing.assert_allclose(driving[["goal_x", "goal_y"]], [in_odom(1.5, 0)] * len(driving), atol=1e-3)
    ahead_m = np.hypot(driving.goal_x - driving.x, driving.goal_y - driving.y)
    np.testing.assert_allclose(driving.wanted_v, np.tanh(ahead_m).clip(upper=0.5), atol=1e-3)
    assert set(table.stop[-6:]) == {"arrived"} and 22 <= len(driving) <= 24
    topics = json.loads((folder / "out/replay.json").read_text())["topics"]
    assert (topics["scan"], topics["depth_info"]) == ("/front/scan", "/camera/depth/camera_info")


def test_the_video_shows_the_wall_on_the_left_the_person_on_the_right_and_the_cameras_picture(folder):
    with av.open(folder / "out/replay.mp4") as file:
        frames = [frame.to_ndarray(format="rgb24") for frame in file.decode(video=0)]
    assert len(frames) == len(pd.read_csv(folder / "out/commands.csv"))

    def shown(ahead_m, left_m):
        return frames[20][tuple(round(video.SIDE / 2 - video.PIXELS_PER_M * each) for each in (ahead_m, left_m))]

    found = [shown(2, WALL_M + 0.2), shown(person(2)[0] - 1 + 0.1, person(2)[1]), shown(-2, -3), frames[20][99, 900]]
    np.testing.assert_allclose(found, [video.INK, video.PERSON, video.PAPER, (200, 40, 40)], atol=25)


def test_it_opens_no_socket_and_leaves_home_alone(folder):
    assert not list((folder / "home").iterdir())
    if not (folder / "trace").exists():
        pytest.skip("strace is not installed")
    assert "AF_INET" not in (folder / "trace").read_text()


def test_without_torch_a_trained_policy_must_be_exported_first(folder):
    done = replay_on_robot(folder, "pretrained", "other")
    assert done.returncode == 2 and "footfall export pretrained" in done.stderr


def test_a_cut_bag_gives_the_same_commands_as_far_as_it_goes_and_fails(folder, tmp_path, capsys):
    content = (folder / "drive.bag").read_bytes()
    (tmp_path / "cut.bag").write_bytes(content[: len(content) // 2])
    assert replay(folder, tmp_path / "cut.bag", tmp_path / "out", "--go-to", *map(str, in_odom(1.5, 0))) == 1
    assert "cut.bag: is cut short" in capsys.readouterr().err
    part, whole = (pd.read_csv(each / "out/commands.csv")[["v", "omega", "x"]] for each in (tmp_path, folder))
    assert len(part) > 10
    np.testing.assert_allclose(part, whole[: len(part)], atol=2e-4)


def test_a_refused_replay_leaves_nothing_and_overwrites_nothing(folder, tmp_path, capsys):
    assert replay(folder, folder / "drive.bag", tmp_path / "out", "--base-frame", "chassis") == 2
    assert "'chassis'" in capsys.readouterr().err and not list(tmp_path.iterdir())
    assert replay(folder, folder / "drive.bag", folder / "out") == 2
    assert (folder / "out/replay.mp4").exists()
