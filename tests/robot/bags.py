"""Bags of a made-up drive, whose every reading has a closed form.

The robot drives straight at 0.5 m/s. There is a wall 2 m to its left, and somebody comes the other way on its right.
"""

from dataclasses import dataclass
from functools import cache

import numpy as np
from rosbags import rosbag1, rosbag2
from rosbags.interfaces import Nodetype
from rosbags.typesys import Stores, get_types_from_msg, get_typestore
from scipy.spatial.transform import Rotation

EPOCH_S, SPEED_MPS, WALL_M = 1_700_000_000.0, 0.5, 2.0
START, YAW = np.array([3.0, -1.0]), 0.5
LASER, CAMERA = np.array([0.2, 0.1, 0.3]), np.array([0.3, 0.0, 0.6])
UPSIDE_DOWN, OPTICAL = Rotation.from_euler("ZX", [0.4, np.pi]), Rotation.from_euler("ZX", [-np.pi / 2, -np.pi / 2])
INTRINSICS, SIZE = np.array([[40.0, 0, 39.5], [0, 40, 29.5], [0, 0, 1]]), {"width": 80, "height": 60}


@dataclass
class Sent:
    time_s: float
    topic: str
    kind: str
    fields: dict


def in_odom(ahead, left):
    """From the frame of the robot's start."""
    return START + Rotation.from_euler("Z", YAW).apply([ahead, left, 0])[:2]


def person(time_s):
    return 5 - time_s, -1.2


def header(time_s, frame):
    seconds, nanoseconds = divmod(round((EPOCH_S + time_s) * 1e6) * 1000, 10**9)
    return {"header": {"stamp": {"sec": seconds, "nanosec": nanoseconds}, "frame_id": frame}}


def xyzw(values):
    return dict(zip("xyzw", values, strict=False))


def transform(time_s, parent, child, shift, turn=None, topic="/tf_static"):
    placed = {"translation": xyzw(shift), "rotation": xyzw((turn or Rotation.identity()).as_quat())}
    link = header(time_s, parent) | {"child_frame_id": child, "transform": placed}
    return Sent(time_s, topic, "tf2_msgs/msg/TFMessage", {"transforms": [link]})


def mountings(time_s=0.25):
    """Heard after the first readings, as they often are."""
    return [
        transform(time_s, "base_footprint", "base_link", (0, 0, 0.1)),
        transform(time_s, "/base_link", "laser", LASER - (0, 0, 0.1), UPSIDE_DOWN),
        transform(time_s, "base_link", "camera", CAMERA - (0, 0, 0.1), OPTICAL),
    ]


def odometry(time_s):
    turn = xyzw(Rotation.from_euler("Z", YAW).as_quat())
    pose = {"position": xyzw(in_odom(SPEED_MPS * time_s, 0)), "orientation": turn}
    moving = {"child_frame_id": "base_link", "pose": {"pose": pose}, "twist": {"twist": {"linear": {"x": SPEED_MPS}}}}
    return Sent(time_s, "/wheels/odom", "nav_msgs/msg/Odometry", header(time_s, "odom") | moving)


def odometry_link(time_s):
    place = (*in_odom(SPEED_MPS * time_s, 0), 0)
    return transform(time_s, "odom", "base_footprint", place, Rotation.from_euler("Z", YAW), "/tf")


def reach(time_s, origin, rays):
    """How many times each of (N, 3) rays of the robot's frame goes before it meets the ground, wall or person."""
    x, y = np.subtract(person(time_s), (SPEED_MPS * time_s, 0)) - origin[:2]
    flat, along = (rays[:, :2] ** 2).sum(1), rays[:, :2] @ (x, y)
    with np.errstate(all="ignore"):
        to_person = (along - np.sqrt(along**2 - flat * (x * x + y * y - 0.2**2))) / flat
        ways = np.stack([-origin[2] / rays[:, 2], (WALL_M - origin[1]) / rays[:, 1], to_person])
    return np.where((ways > 0) & (ways < 15), ways, np.inf).min(0)


def laser(time_s):
    angles = np.radians(np.arange(-180, 180, 0.5))
    ranges = reach(time_s, LASER, UPSIDE_DOWN.apply(np.c_[np.cos(angles), np.sin(angles), 0 * angles]))
    ranges[::40], ranges[1::40] = np.nan, 0
    beams = {"angle_min": -np.pi, "angle_increment": np.radians(0.5), "range_min": 0.1, "range_max": 15.0}
    return Sent(
        time_s, "/front/scan", "sensor_msgs/msg/LaserScan", header(time_s, "laser") | beams | {"ranges": ranges}
    )


def cloud(time_s):
    """Rings that meet the ground, the wall and the sky, with padded points."""
    around, up = np.radians(np.mgrid[-180:180:0.5, -10:11:5]).reshape(2, -1)
    rays = np.c_[np.cos(around), np.sin(around), np.tan(up)]
    points = np.zeros((len(rays), 5), "<f4")
    with np.errstate(invalid="ignore"):
        points[:, 1:4] = UPSIDE_DOWN.inv().apply(rays) * reach(time_s, LASER, rays)[:, None]
    fields = [{"name": name, "offset": 4 * index, "datatype": 7} for index, name in enumerate("ixyz")]
    layout = {"height": 1, "width": len(rays), "fields": fields, "point_step": 20, "row_step": points.nbytes}
    content = header(time_s, "laser") | layout | {"data": points.view(np.uint8).ravel()}
    return Sent(time_s, "/points", "sensor_msgs/msg/PointCloud2", content)


def image(time_s, topic, pixels, encoding):
    rows = pixels.reshape(len(pixels), -1).view(np.uint8)
    layout = {"height": len(pixels), "width": pixels.shape[1], "encoding": encoding, "step": rows.shape[1]}
    return Sent(time_s, topic, "sensor_msgs/msg/Image", header(time_s, "camera") | layout | {"data": rows.ravel()})


def depth(time_s, topic="/camera/depth/image_raw"):
    rows, columns = np.indices((60, 80)).reshape(2, -1)
    depth_m = reach(time_s, CAMERA, OPTICAL.apply(np.c_[columns, rows, 1 + 0 * rows] @ np.linalg.inv(INTRINSICS).T))
    return image(time_s, topic, np.nan_to_num(depth_m * 1000, posinf=0).reshape(60, 80).astype("<u2"), "16UC1")


def colour(time_s):
    return image(time_s, "/camera/color/image_raw", np.full((60, 80, 3), (40, 40, 200), np.uint8), "bgr8")


def info(time_s, topic="/camera/depth/camera_info"):
    return Sent(
        time_s, topic, "sensor_msgs/msg/CameraInfo", header(time_s, "camera") | SIZE | {"k": INTRINSICS.ravel()}
    )


def goal(time_s, x, y, frame="odom"):
    content = header(time_s, frame) | {"pose": {"position": {"x": x, "y": y}}}
    return Sent(time_s, "/goal_pose", "geometry_msgs/msg/PoseStamped", content)


def drive(*sensors, seconds=2.0):
    """Each sensor ten times a second."""
    return [*mountings(), *(sensor(time_s) for time_s in np.arange(0, seconds + 0.05, 0.1) for sensor in sensors)]


@cache
def types(ros1):
    store = get_typestore(Stores.ROS1_NOETIC if ros1 else Stores.ROS2_HUMBLE)
    store.register(get_types_from_msg("geometry_msgs/TransformStamped[] transforms", "tf2_msgs/msg/TFMessage"))
    return store


def built(kind, fields, ros1=False):
    """A message, with zeros for what is not given."""

    def value(node, detail, given):
        if node == Nodetype.NAME:
            return built(detail, given or {}, ros1)
        if node == Nodetype.BASE:
            return ("" if detail[0] == "string" else 0) if given is None else given
        (inner, name), length = detail
        if inner == Nodetype.NAME:
            return [built(name, each, ros1) for each in given or []]
        return np.array(np.zeros(length) if given is None else given, name[0])

    store = types(ros1)
    return store.types[kind](*(value(*form, fields.get(name.lower())) for name, form in store.fielddefs[kind][1]))


def write_bag(path, messages, form="mcap", received=lambda time_s: EPOCH_S + time_s + 0.01):
    """form: ros1 for a file, or mcap or sqlite3 for a folder; then perhaps a hyphen and a kind of compression."""
    storage, _, compression = form.upper().partition("-")
    if ros1 := storage == "ROS1":
        writer = rosbag1.Writer(path)
        writer.chunk_threshold = 10_000
        if compression:
            writer.set_compression(writer.CompressionFormat[compression])
    else:
        writer = rosbag2.Writer(path, version=9, storage_plugin=rosbag2.StoragePlugin[storage])
        if compression:
            writer.set_compression(rosbag2.CompressionMode[compression], rosbag2.CompressionFormat.ZSTD)
    store, connections = types(ros1), {}
    with writer:
        for each in sorted(messages, key=lambda each: each.time_s):
            if each.topic not in connections:
                connections[each.topic] = writer.add_connection(each.topic, each.kind, typestore=store)
            content = (store.serialize_ros1 if ros1 else store.serialize_cdr)(
                built(each.kind, each.fields, ros1), each.kind
            )
            writer.write(connections[each.topic], round(received(each.time_s) * 1e9), content)
    return path
