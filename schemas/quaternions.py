"""Rotation matrices to and from unit quaternions (x, y, z, w), without the import time of scipy."""

import numpy as np


def quaternions_of(rotation: np.ndarray) -> np.ndarray:
    """(T, 3, 3) rotations as (T, 4) quaternions with w >= 0."""
    (xx, xy, xz), (yx, yy, yz), (zx, zy, zz) = rotation.transpose(1, 2, 0)
    # This matrix is 4 q qᵀ, so each row is a multiple of q. The row with the largest diagonal is never near zero.
    outer = np.array(
        [
            [1 + xx - yy - zz, xy + yx, xz + zx, zy - yz],
            [xy + yx, 1 - xx + yy - zz, yz + zy, xz - zx],
            [xz + zx, yz + zy, 1 - xx - yy + zz, yx - xy],
            [zy - yz, xz - zx, yx - xy, 1 + xx + yy + zz],
        ]
    ).transpose(2, 0, 1)
    best = outer[np.arange(len(outer)), outer.diagonal(axis1=1, axis2=2).argmax(axis=1)]
    return best / np.copysign(np.linalg.norm(best, axis=1), best[:, 3])[:, None]


def rotations_of(quaternion: np.ndarray) -> np.ndarray:
    """(T, 4) unit quaternions as (T, 3, 3) rotations."""
    x, y, z, w = quaternion.T
    return np.array(
        [
            [1 - 2 * (y * y + z * z), 2 * (x * y - z * w), 2 * (x * z + y * w)],
            [2 * (x * y + z * w), 1 - 2 * (x * x + z * z), 2 * (y * z - x * w)],
            [2 * (x * z - y * w), 2 * (y * z + x * w), 1 - 2 * (x * x + y * y)],
        ]
    ).transpose(2, 0, 1)
