"""From the moments at which frames were taken to the episode's ticks, which seldom are the same."""

import numpy as np
from scipy.interpolate import make_interp_spline
from scipy.spatial.transform import Rotation

from footfall.state.poses import camera_yaw, turn_about_z


def poses_at(
    wanted_s: np.ndarray, time_s: np.ndarray, rotation: np.ndarray, centre: np.ndarray
) -> tuple[np.ndarray, np.ndarray]:
    """Evenly between the two frames round each time, and likewise a little beyond the ends."""
    time_s, rows = np.unique(time_s, return_index=True)  # a slow video shows one frame at several ticks
    if len(rows) < 2:
        return rotation[[0] * len(wanted_s)], centre[[0] * len(wanted_s)]
    turns, before = Rotation.from_matrix(rotation[rows]), (time_s.searchsorted(wanted_s) - 1).clip(0, len(rows) - 2)
    share = (wanted_s - time_s[before]) / np.diff(time_s)[before]
    between = Rotation.from_rotvec((turns[before].inv() * turns[before + 1]).as_rotvec() * share[:, None])
    return (turns[before] * between).as_matrix(), make_interp_spline(time_s, centre[rows], k=1)(wanted_s)


def from_first_tick(
    tick_s: float, time_s: np.ndarray, rotation: np.ndarray, centre: np.ndarray
) -> tuple[np.ndarray, np.ndarray]:
    """Level poses in the world whose origin is under the camera at the first tick, which then faces +x."""
    [turned], [place] = poses_at(np.array([tick_s]), time_s, rotation, centre)
    face_x = turn_about_z(-camera_yaw(turned))
    return face_x @ rotation, (centre - place * [1, 1, 0]) @ face_x.T
