"""A plain world for the Navigator's tests: discs and one wall, sensed by closed forms."""

from dataclasses import dataclass, field

import numpy as np

from footfall.robot.messages import Odometry, RgbdFrame, Scan, camera_mounting
from footfall.robot.navigator import Navigator
from footfall.robot.settings import NavigatorSettings

ALL_ROUND = np.linspace(-np.pi, np.pi, 720, endpoint=False)
INTRINSICS = np.array([[80.0, 0, 79.5], [0, 80, 59.5], [0, 0, 1]])
CAMERA_HEIGHT_M = 0.6


@dataclass
class Yard:
    """discs: rows of x, y, vx, vy and radius at time 0. wall_x: of a wall along y, beyond the robot."""

    discs: list = field(default_factory=list)
    wall_x: float = np.inf
    angles: np.ndarray = field(default_factory=ALL_ROUND.copy)
    pose: np.ndarray = field(default_factory=lambda: np.zeros(3))
    moving: tuple = (0.0, 0.0)
    time_s: float = 0.0

    def centres(self):
        discs = np.reshape(self.discs, (-1, 5))
        return discs[:, :2] + self.time_s * discs[:, 2:4]

    def ranges(self, bearings, origin):
        unit = np.stack([np.cos(bearings), np.sin(bearings)], -1)
        with np.errstate(all="ignore"):
            ranges = np.where(unit[..., 0] > 0, (self.wall_x - origin[0]) / unit[..., 0], np.inf)
            for centre, (*_, radius) in zip(self.centres() - origin, self.discs, strict=True):
                near = unit @ centre - np.sqrt(radius**2 - centre @ centre + (unit @ centre) ** 2)
                ranges = np.where((near > 0) & (near < ranges), near, ranges)
        return ranges

    def odometry(self):
        return Odometry(self.time_s, *self.pose, *self.moving)

    def scan(self):
        return Scan(self.time_s, self.angles, self.ranges(self.angles + self.pose[2], self.pose[:2]))

    def frame(self, height_m=np.inf):
        """A level camera. Everything stands so high."""
        right, down = np.meshgrid((np.arange(160) - 79.5) / 80, (np.arange(120) - 59.5) / 80)
        side = self.ranges(self.pose[2] - np.arctan(right), self.pose[:2]) / np.hypot(1, right)
        side[CAMERA_HEIGHT_M - down * side > height_m] = np.inf
        depth = np.minimum(side, np.where(down > 0, CAMERA_HEIGHT_M / down, np.inf))
        rgb = np.zeros((120, 160, 3), np.uint8)
        return RgbdFrame(self.time_s, depth, INTRINSICS, camera_mounting(0, 0, CAMERA_HEIGHT_M), rgb)

    def advance(self, v=0.0, omega=0.0):
        for _ in range(20):
            self.pose = self.pose + 0.005 * np.array([v * np.cos(self.pose[2]), v * np.sin(self.pose[2]), omega])
        self.moving, self.time_s = (v, omega), round(self.time_s + 0.1, 6)

    def drive(self, navigator, steps, more=lambda yard: [yard.scan()]):
        commands = []
        for _ in range(steps):
            for message in (self.odometry(), *more(self)):
                navigator.receive(message)
            commands.append(navigator.step(self.time_s))
            self.advance(commands[-1].v, commands[-1].omega)
        return commands


def always(v, omega=0.0):
    return lambda observation: [[v, omega]]


def navigator_of(policy, detector=None, scorer=None, **settings):
    """It has a goal far ahead."""
    navigator = Navigator(
        policy, NavigatorSettings(**{"background": False} | settings), detector=detector, scorer=scorer
    )
    navigator.go_to(1000, 0)
    return navigator
