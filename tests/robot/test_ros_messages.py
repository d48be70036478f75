"""Single ROS messages, against their specifications."""

import struct
from io import BytesIO

import cv2
import numpy as np
import pytest
from PIL import Image
from scipy.spatial.transform import Rotation

from footfall.robot.ros.body import Body
from footfall.robot.ros.frames import Frames, UnusableError, link_from_text
from footfall.robot.ros.images import Pinhole, colour_of, depth_of, registered
from footfall.robot.ros.scans import scan_of_cloud, scan_of_laser
from footfall.robot.settings import NavigatorSettings

from .bags import INTRINSICS, SIZE, built, cloud, header, image, xyzw

DEPTH_M = np.linspace(0.5, 8, 48).reshape(6, 8) * (np.arange(8) != 3)
MILLIMETRES = np.rint(DEPTH_M * 1000).astype(np.uint16)
RGB = np.full((16, 16, 3), (200, 90, 30), np.uint8)


def raw(pixels, encoding, **changes):
    return built("sensor_msgs/msg/Image", image(0, "", pixels, encoding).fields | changes)


def compressed(pixels, form, before=b"", kind="png"):
    Image.fromarray(pixels).save(file := BytesIO(), kind)
    return built("sensor_msgs/msg/CompressedImage", {"format": form, "data": bytearray(before + file.getvalue())})


def inverse_depth():
    """As compressed_depth_image_transport quantises floats, with its defaults."""
    a = 100 * 101
    b = 1 - a / 10
    pixels = np.where(DEPTH_M > 0, a / DEPTH_M.clip(0.1) + b, 0).astype(np.uint16)
    return compressed(pixels, "32FC1; compressedDepth png", struct.pack("<iff", 0, a, b))


@pytest.mark.parametrize(
    "message",
    [
        raw(MILLIMETRES, "16UC1"),
        raw(MILLIMETRES.astype(">u2"), "16UC1", is_bigendian=1),
        raw(np.pad(MILLIMETRES, ((0, 0), (0, 3))), "mono16", width=8),
        raw(DEPTH_M.astype("<f4"), "32FC1"),
        compressed(MILLIMETRES, "16UC1; png compressed"),
        compressed(MILLIMETRES, "16UC1; compressedDepth", bytes(12)),
        inverse_depth(),
    ],
)
def test_depth_is_metres_in_every_form(message):
    np.testing.assert_allclose(depth_of(message), DEPTH_M, atol=0.01)


@pytest.mark.parametrize(
    "message",
    [
        raw(RGB, "rgb8"),
        raw(RGB[..., ::-1].copy(), "bgr8"),
        raw(RGB[..., [2, 1, 0, 0]].copy(), "bgra8"),
        raw(cv2.cvtColor(RGB, cv2.COLOR_RGB2YUV_UYVY), "yuv422"),
        compressed(RGB, "rgb8; jpeg compressed bgr8", kind="jpeg"),
    ],
)
def test_colour_is_rgb_in_every_form(message):
    np.testing.assert_allclose(colour_of(message), RGB, atol=3)


@pytest.mark.parametrize(
    ("message", "cause"),
    [
        (raw(MILLIMETRES, "16UC1", height=60_000), "are no 8 x 60000"),
        (raw(RGB, "rgb8"), "'rgb8' is none of"),
        (compressed(MILLIMETRES, "16UC1; compressedDepth rvl"), "RVL"),
        (compressed(MILLIMETRES, "16UC1; compressedDepth png"), "not a sound PNG"),
        (compressed(RGB, "16UC1; jpeg compressed", kind="jpeg"), "8 bits"),
    ],
)
def test_what_is_no_depth_says_why(message, cause):
    with pytest.raises(UnusableError, match=cause):
        depth_of(message)


@pytest.mark.parametrize("ros1", [False, True])
def test_a_distorted_image_of_twice_the_calibrated_size_becomes_a_pinholes(ros1):
    distortion, point = np.array([-0.2, 0.03, 0, 0, 0]), np.array([0.7, -0.4, 1.0])
    doubled = np.array([[80, 0, 79.5], [0, 80, 59.5], [0, 0, 1]])
    column, row = cv2.projectPoints(point, np.zeros(3), np.zeros(3), doubled, distortion)[0].ravel().round().astype(int)
    pixels = np.zeros((120, 160), ">f4")
    pixels[row - 1 : row + 2, column - 1 : column + 2] = 2
    info = built("sensor_msgs/msg/CameraInfo", SIZE | {"k": INTRINSICS.ravel(), "d": distortion}, ros1)
    view = Pinhole.of(pixels, info, rectified=False)
    np.testing.assert_allclose(view.intrinsics, doubled)
    np.testing.assert_allclose(np.argwhere(view.pixels == 2).mean(0)[::-1], (doubled @ point)[:2], atol=1)


def test_colour_from_a_camera_to_one_side_is_laid_over_the_depth():
    columns = np.tile(np.arange(80, dtype=np.uint8)[:, None], (60, 1, 3))
    colour_from_depth = link_from_text("colour depth 0.25 0 0 0 0 0")[1].parent_from_child
    rgb = registered(Pinhole(columns, INTRINSICS), Pinhole(np.full((60, 80), 2.0), INTRINSICS), colour_from_depth)
    assert (rgb[:, :70] == columns[:, :70] + 40 * 0.25 / 2).all()


@pytest.mark.parametrize(("blank_is_clear", "blank"), [(False, np.nan), (True, np.inf)])
def test_ranges_mean_what_rep_117_says(blank_is_clear, blank):
    ranges = [3, np.inf, -np.inf, np.nan, 0, 0.1]
    laser = built("sensor_msgs/msg/LaserScan", {"range_min": 0.25, "range_max": 9, "ranges": ranges})
    np.testing.assert_equal(scan_of_laser(laser, np.eye(4), blank_is_clear).ranges, [3, np.inf, 0.25, *[blank] * 3])


def test_a_cloud_shows_neither_the_ground_nor_what_is_overhead_nor_the_robot_nor_where_it_did_not_look():
    points = [(3, 0, 0.5), (4, 0, 0.5), (1, 0, 0), (2, 0, 2), (0.2, 0, 0.5), (0, 2, 0), (np.nan, 0, 0), (0, 0, 0)]
    data = np.pad(points, ((0, 0), (1, 1))).astype(">f4").view(np.uint8).ravel()
    changes = {"data": data, "width": 4, "height": 2, "row_step": 80, "is_bigendian": True}
    message = built("sensor_msgs/msg/PointCloud2", cloud(0).fields | changes)
    scan = scan_of_cloud(message, np.eye(4), NavigatorSettings())
    np.testing.assert_allclose([scan.angles, scan.ranges], [[0, np.pi / 2], [3, np.inf]])
    message.row_step = 8000
    with pytest.raises(UnusableError, match="does not hold x, y and z"):
        scan_of_cloud(message, np.eye(4), NavigatorSettings())


@pytest.mark.parametrize("has_twist", [True, False])
def test_odometry_of_a_sensor_that_faces_left_is_moved_to_the_base(has_twist):
    """The robot goes round the origin at 2 m, at 1 m/s, with the sensor 0.5 m ahead of its middle."""
    body = Body(Frames({}, dict([link_from_text(f"base sensor 0.5 0 0 {np.pi / 2} 0 0")])), "base", "odom", 0.0)
    for time_s in (6.25, 6.3):  # its yaw passes pi
        turn = Rotation.from_euler("Z", time_s / 2)
        facing = turn * Rotation.from_euler("Z", np.pi / 2)
        pose = {"position": xyzw(turn.apply([0.5, -2, 0])), "orientation": xyzw(facing.as_quat())}
        twist = {"linear": {"x": 0.25, "y": -1.0}, "angular": {"z": 0.5}} if has_twist else {}
        fields = {"child_frame_id": "sensor", "pose": {"pose": pose}, "twist": {"twist": twist}}
        found = body.odometry_of(built("nav_msgs/msg/Odometry", header(time_s, "odom") | fields))
    expected = [*turn.apply([0, -2, 0])[:2], 3.15 - 2 * np.pi, 1, 0.5]
    np.testing.assert_allclose([found.x, found.y, found.yaw, found.v, found.omega], expected, atol=1e-3)
