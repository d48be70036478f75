"""Which topic of a bag is which sensor."""

from pathlib import PurePosixPath

from footfall.errors import SetupError
from footfall.robot.ros.bag import Bag
from footfall.robot.ros.images import COLOURS, DEPTHS, encoding_of
from footfall.robot.ros.reading import NONE, TF, Topics

ODOMETRY, PATH, POSE = "nav_msgs/msg/Odometry", "nav_msgs/msg/Path", "geometry_msgs/msg/PoseStamped"
LASER, CLOUD, INFO = (f"sensor_msgs/msg/{name}" for name in ("LaserScan", "PointCloud2", "CameraInfo"))
IMAGE, COMPRESSED = "sensor_msgs/msg/Image", "sensor_msgs/msg/CompressedImage"
USUAL = {"/odom", "/scan", "/goal_pose", "/move_base_simple/goal", "/plan"}
"""Among several topics of a type, one of these names settles it."""


def find_topics(bag: Bag, given: Topics, detecting: bool) -> Topics:
    """The answer has None for what is left out."""

    def choose(role: str, kinds: tuple[str, ...], likely: list[str]) -> str | None:
        flag, name, possible = "--" + role.replace("_", "-"), getattr(given, role), bag.of_kind(*kinds)
        if name is None:
            likely = [topic for topic in likely if topic in USUAL] or likely
            if len(likely) > 1:
                raise SetupError(f"{bag.name}: choose {flag} from {', '.join(likely)} and {NONE}")
            return next(iter(likely), None)
        if name != NONE and name not in possible:
            others = ", ".join(possible) or "it has no topic of that type"
            raise SetupError(f"{bag.name}: has no messages for {flag} on {name}: {others}")
        return None if name == NONE else name

    def info_of(role: str, image: str | None) -> str | None:
        if image is None:
            return None
        if (found := choose(role, (INFO,), _nearest(bag.of_kind(INFO), image, beside=True))) is None:
            raise SetupError(f"{bag.name}: has no CameraInfo beside {image}: give --{role.replace('_', '-')}")
        return found

    images = (IMAGE, COMPRESSED)
    depths, colours = _depths_and_colours(bag)
    depth = choose("depth", images, depths)
    # Colour is worth no question if it only adorns the video.
    colour = choose("colour", images, _nearest(colours, depth or "")[: None if detecting else 1])
    odometry = TF if given.odometry == TF else choose("odometry", (ODOMETRY,), bag.of_kind(ODOMETRY))
    # Poses and paths also tell where a robot is and has been, so these go by their names too.
    goals = [topic for topic in bag.of_kind(POSE) if "goal" in topic]
    plans = [topic for topic in bag.of_kind(PATH) if "plan" in topic and "local" not in topic.lower()]
    return Topics(
        odometry=odometry or (None if given.odometry == NONE else TF),
        scan=choose("scan", (LASER, CLOUD), bag.of_kind(LASER) or bag.of_kind(CLOUD)),
        depth=depth,
        depth_info=info_of("depth_info", depth),
        colour=colour,
        colour_info=info_of("colour_info", colour if detecting else None),
        goals=choose("goals", (POSE, PATH), goals or plans),
    )


def _depths_and_colours(bag: Bag) -> tuple[list[str], list[str]]:
    """`rosbag record --all` also holds compressed copies of each raw topic, which are left out."""
    depths, colours, raw = [], [], bag.of_kind(IMAGE)
    for topic in raw + [topic for topic in bag.of_kind(COMPRESSED) if topic.rpartition("/")[0] not in raw]:
        encoding = encoding_of(bag.first(topic).message)
        if encoding in DEPTHS and (encoding != "mono16" or "depth" in topic):  # infrared is mono16 too
            depths.append(topic)
        elif encoding in COLOURS or topic not in raw:
            colours.append((encoding == "mono8", topic))
    return depths, [topic for grey, topic in colours if grey == min(colours)[0]]


def _nearest(topics: list[str], image: str, beside: bool = False) -> list[str]:
    """Those that share the most of an image topic's namespace. If `beside`, that must be all of their own."""
    spaces = set(PurePosixPath(image).parents)
    topics = [topic for topic in topics if not beside or PurePosixPath(topic).parent in spaces]
    shared = {topic: len(spaces.intersection(PurePosixPath(topic).parents)) for topic in topics}
    return [topic for topic, count in shared.items() if count == max(shared.values())]
