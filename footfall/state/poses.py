"""Poses on the ground: (x, y, yaw), with yaw anticlockwise from +x."""

import numpy as np


def camera_yaw(rotation: np.ndarray) -> np.ndarray:
    """Where (..., 3, 3) world-from-camera rotations look: the optical axis, dropped on the ground."""
    return np.arctan2(rotation[..., 1, 2], rotation[..., 0, 2])


def turn_about_z(angle: np.ndarray | float) -> np.ndarray:
    """(..., 3, 3) rotations. The upper left 2 x 2 turns points of the ground."""
    cos, sin, zero = np.cos(angle), np.sin(angle), np.zeros_like(angle)
    return np.moveaxis(np.array([[cos, -sin, zero], [sin, cos, zero], [zero, zero, zero + 1]]), (0, 1), (-2, -1))
