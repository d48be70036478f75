"""What a user may have to say about a bag."""

from dataclasses import dataclass, field
from typing import Annotated

from footfall.config.settings import Config
from footfall.config.values import Within

NONE, TF = "none", "tf"
OPENING_S = 10.0  # within which each transform should have come, and each sensor given something of use


@dataclass(frozen=True)
class Topics(Config):
    """Each is found by its type, unless it is given here. With `none` it is left out."""

    odometry: str | None = None
    """Odometry. With `tf` it follows from the transforms, and with `none` the robot stands still."""
    scan: str | None = None
    """LaserScan or PointCloud2."""
    depth: str | None = None
    """Image or CompressedImage."""
    depth_info: str | None = None
    """CameraInfo."""
    colour: str | None = None
    """Image or CompressedImage, for the video and the detector."""
    colour_info: str | None = None
    """CameraInfo, for the detector."""
    goals: str | None = None
    """PoseStamped or Path. Without any, the waypoints are where the robot really went."""


@dataclass(frozen=True)
class Reading(Config):
    """How to read a bag."""

    topics: Topics = field(default_factory=Topics)
    base_frame: str | None = None
    """The middle of the footprint. By default base_footprint, or else base_link, or else the odometry's child."""
    base_height_m: Annotated[float, Within(-10, 10)] = 0.0
    """Of that frame above the ground."""
    odom_frame: str = "odom"
    """The world, if odometry follows from the transforms."""
    transforms: tuple[str, ...] = ()
    """Mountings that the bag lacks or has wrong, each as "PARENT CHILD X Y Z YAW PITCH ROLL"."""
    blank_is_clear: bool = False
    """For a LiDAR that writes 0 or NaN where it met nothing. Without this, those beams are lost."""
