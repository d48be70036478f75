"""Poses and boxes, written as their makers write them."""

import numpy as np
from scipy.spatial.transform import Rotation


def tum(path, time_s, poses):
    quaternions = Rotation.from_matrix(poses[:, :3, :3]).as_quat()
    np.savetxt(
        path, np.column_stack([time_s, poses[:, :3, 3], quaternions]), "%.6f", header="timestamp tx ty tz qx qy qz qw"
    )
    return str(path)


def kitti(path, poses):
    np.savetxt(path, poses[:, :3].reshape(-1, 12), "%e")
    return str(path)


def mot(path, street, frames, ids=True):
    """Everybody ahead of the camera, as a board that is as tall as they are."""
    rows = []
    for frame in range(frames):
        pose = street.world_from_camera(frame / 10)
        for person, (xy, stature_m) in enumerate(zip(street.people(frame / 10), street.statures_m, strict=True)):
            ends = (np.array([[*xy, stature_m], [*xy, 0]]) - pose[:3, 3]) @ pose[:3, :3]
            if ends[:, 2].min() > 2:
                (_, top), (x, bottom) = street.focal_px * ends[:, :2] / ends[:, 2:] + np.divide(street.size, 2)
                height = bottom - top
                if 0 < x < street.size[0]:
                    box = x - height / 6 + 1, top + 1, height / 3, height
                    rows.append((frame + 1, person + 1 if ids else -1, *box, 1, -1, -1, -1))
    np.savetxt(path, rows, "%g", ",")
    return str(path)
