"""Articulated people. A figure is built 1.70 m tall, facing +x, and then scaled to its stature."""

import math
from dataclasses import dataclass

import numpy as np

from footfall.pipeline.rendered.street.materials import CLOTH, SKIN
from footfall.pipeline.rendered.street.solids import BALL, CONE, Part, Vector, ball, pack, rod

STATURE_M, STATURE_SD_M = 1.70, 0.07
STRIDE_M = 1.4  # Two steps.
SKINS = [(226, 176, 146), (208, 154, 120), (176, 122, 88), (124, 84, 60)]
HAIRS = [(34, 28, 26), (66, 44, 30), (108, 72, 42), (170, 136, 84), (140, 138, 134)]
TOPS = [(170, 48, 46), (44, 72, 126), (226, 224, 216), (52, 54, 60), (70, 112, 86), (208, 156, 56), (116, 152, 192)]
TROUSERS = [(50, 66, 100), (40, 40, 46), (150, 132, 102), (76, 98, 132), (82, 82, 86)]
SHOES = [(30, 28, 28), (220, 218, 212), (84, 54, 36)]


@dataclass(frozen=True)
class Figure:
    stature_m: float
    skin: Vector
    hair: Vector
    top: Vector
    trousers: Vector
    shoes: Vector
    long_hair: bool
    long_sleeves: bool
    backpack: bool

    @classmethod
    def random(cls, rng: np.random.Generator, person: int) -> Figure:
        skin, hair, trousers, shoes = (rng.choice(np.array(palette)) for palette in (SKINS, HAIRS, TROUSERS, SHOES))
        top = TOPS[person % len(TOPS)]  # In turn, so that companions never match.
        return cls(
            rng.normal(STATURE_M, STATURE_SD_M), skin, hair, top, trousers, shoes, *rng.random(3) < [0.4, 0.5, 0.3]
        )

    def solids(self, person: int, xy: np.ndarray, heading_rad: float, walked_m: float, walking: bool) -> np.ndarray:
        scale = self.stature_m / STATURE_M
        phase, swing = 2 * math.pi * walked_m / (STRIDE_M * scale), float(walking)
        left, left_sole_m = self._leg(1, phase, swing)
        right, right_sole_m = self._leg(-1, phase + math.pi, swing)
        arms = self._arm(1, phase + math.pi, swing) + self._arm(-1, phase, swing)
        cos, sin = scale * math.cos(heading_rad), scale * math.sin(heading_rad)
        drop_m = scale * min(left_sole_m, right_sole_m)  # Standing on the lower foot gives the walk its bob.
        pose = np.array([[cos, -sin, 0, xy[0]], [sin, cos, 0, xy[1]], [0, 0, scale, -drop_m], [0, 0, 0, 1]])
        return pack(self._head() + self._trunk() + arms + left + right, person, pose)

    def _head(self) -> list[Part]:
        parts = [
            rod((0, 0, 1.41), (0.012, 0, 1.54), 0.052, self.skin, SKIN, 0.9),
            ball((0.018, 0, 1.59), (0.092, 0.074, 0.1), self.skin, SKIN),
            ball((0.04, 0, 1.54), (0.064, 0.058, 0.068), self.skin, SKIN),
            ball((0.107, 0, 1.568), (0.018, 0.014, 0.024), self.skin, SKIN),
            ball((0.096, 0, 1.524), (0.01, 0.023, 0.006), (140, 72, 68), SKIN),
            ball((0.002, 0, 1.622), (0.102, 0.083, 0.078), self.hair, CLOTH),
            ball((-0.035, 0, 1.53), (0.08, 0.095, 0.15), self.hair, CLOTH)
            if self.long_hair
            else ball((-0.025, 0, 1.585), (0.07, 0.072, 0.07), self.hair, CLOTH),
        ]
        for side in (1, -1):
            parts += [
                ball((0.098, side * 0.03, 1.594), (0.007, 0.012, 0.007), (36, 30, 28), SKIN),
                ball((0.098, side * 0.031, 1.612), (0.007, 0.019, 0.004), self.hair, SKIN),
                ball((0.01, side * 0.074, 1.578), (0.014, 0.009, 0.025), self.skin, SKIN),
            ]
        return parts

    def _trunk(self) -> list[Part]:
        parts = [
            ball((-0.005, 0, 0.92), (0.112, 0.168, 0.125), self.trousers, CLOTH),
            Part(CONE, (0, 0, 0.92), (0, 0, 1.13), (0.12, 0.176), self.top, CLOTH, 0.87),
            Part(CONE, (0.005, 0, 1.33), (0, 0, 1.08), (0.118, 0.175), self.top, CLOTH, 0.87),
            ball((0.005, 0, 1.33), (0.118, 0.175, 0.12), self.top, CLOTH),
            ball((-0.005, 0, 1.385), (0.075, 0.205, 0.065), self.top, CLOTH),
        ]
        if self.backpack:
            parts.append(ball((-0.14, 0, 1.2), (0.1, 0.145, 0.21), self.shoes, CLOTH))
            parts += [ball((0, y, 1.3), (0.112, 0.025, 0.158), self.shoes, CLOTH) for y in (-0.1, 0.1)]
        return parts

    def _arm(self, side: int, phase: float, swing: float) -> list[Part]:
        angle_rad = swing * 0.35 * math.sin(phase) - 0.08
        shoulder = (0, side * 0.178, 1.37)
        elbow = _joint(shoulder, 0.285, angle_rad, side * 0.225)
        wrist = _joint(elbow, 0.245, 1.4 * angle_rad + 0.42, side * 0.23)
        fingers = _joint(elbow, 0.39, 1.4 * angle_rad + 0.46, side * 0.22)
        forearm = (self.top, CLOTH) if self.long_sleeves else (self.skin, SKIN)
        return [
            ball(shoulder, (0.055,) * 3, self.top, CLOTH),
            rod(shoulder, elbow, 0.055, self.top, CLOTH, 0.8),
            ball(elbow, (0.042,) * 3, *forearm),
            rod(elbow, wrist, 0.042, *forearm, 0.66),
            Part(BALL, _joint(wrist, -0.03, angle_rad, wrist[1]), fingers, (0.038, 0.024), self.skin, SKIN),
        ]

    def _leg(self, side: int, phase: float, swing: float) -> tuple[list[Part], float]:
        """A leg, and the height of its sole. The knee bends most early in the forward swing."""
        thigh_rad = swing * (0.37 * math.sin(phase) + 0.05)
        shin_rad = thigh_rad - swing * (0.08 + 0.95 * max(0.0, math.cos(phase + 0.45)) ** 2)
        foot_rad = math.pi / 2 + 0.7 * shin_rad
        hip = (0, side * 0.082, 0.91)
        knee = _joint(hip, 0.42, thigh_rad, side * 0.088)
        ankle = _joint(knee, 0.44, shin_rad, side * 0.085)
        heel, toe = _joint(ankle, -0.075, foot_rad, ankle[1]), _joint(ankle, 0.195, foot_rad, side * 0.1)
        parts = [
            rod(hip, knee, 0.088, self.trousers, CLOTH, 0.7),
            ball(knee, (0.062,) * 3, self.trousers, CLOTH),
            rod(knee, ankle, 0.062, self.trousers, CLOTH, 0.7),
            Part(BALL, heel, toe, (0.05, 0.05), self.shoes),
        ]
        return parts, (heel[2] + toe[2]) / 2 - math.hypot(0.135 * math.cos(foot_rad), 0.05 * math.sin(foot_rad))


def _joint(start: Vector, length_m: float, forward_rad: float, y: float) -> Vector:
    """The far end of a bone that is swung forward from hanging straight down."""
    return start[0] + length_m * math.sin(forward_rad), y, start[2] - length_m * math.cos(forward_rad)
