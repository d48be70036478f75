"""The reprojection errors of a bundle and their normal equations, compiled.

A corner is the ray of its first sighting and an inverse depth along it, which is well behaved all the way out to the
horizon. The unknowns are, for each frame, a turn about the world's axes and a shift, then the lens: the logarithm of
the focal length, and the distortion.
"""

import numpy as np

from footfall.state.compiled import kernel

POSE, LENS = 6, 2
DEPTH = 2 * POSE + LENS
SHARED = POSE + LENS + 1  # the unknowns that all of a corner's sightings have in common
BEHIND_PX = 50.0  # the error of a corner that comes out behind the camera


@kernel(fastmath=True, nogil=True, inline="always")
def _turn(matrix: np.ndarray, x: float, y: float, z: float) -> tuple[float, float, float]:
    return (
        matrix[0, 0] * x + matrix[0, 1] * y + matrix[0, 2] * z,
        matrix[1, 0] * x + matrix[1, 1] * y + matrix[1, 2] * z,
        matrix[2, 0] * x + matrix[2, 1] * y + matrix[2, 2] * z,
    )


@kernel(fastmath=True, nogil=True)
def reproject(
    starts: np.ndarray,
    frame: np.ndarray,
    offset: np.ndarray,
    rotation: np.ndarray,
    centre: np.ndarray,
    inverse_depth: np.ndarray,
    focal_px: float,
    distortion: float,
    half_diagonal_px: float,
) -> tuple[np.ndarray, np.ndarray]:
    """Each sighting's error (N, 2) in pixels, and its derivatives (N, 2, 15).

    They are by its frame's pose, the pose of the corner's first frame, the lens and the inverse depth.
    `offset` is a sighting's pixel from the middle of the image. The lens is that of `state.lens`.
    """
    error, slope = np.zeros((len(frame), 2)), np.zeros((len(frame), 2, DEPTH + 1))
    for corner, near in enumerate(inverse_depth):
        first = starts[corner]
        home, home_radius2 = frame[first], (offset[first, 0] ** 2 + offset[first, 1] ** 2) / half_diagonal_px**2
        home_stretch = 1 + distortion * home_radius2
        mx, my = offset[first, 0] / (focal_px * home_stretch), offset[first, 1] / (focal_px * home_stretch)
        ray, outward = _turn(rotation[home], mx, my, 1.0), _turn(rotation[home], mx, my, 0.0)
        for row in range(first + 1, starts[corner + 1]):
            here = frame[row]
            bx, by = centre[home, 0] - centre[here, 0], centre[home, 1] - centre[here, 1]
            bz = centre[home, 2] - centre[here, 2]
            wx, wy, wz = ray[0] + near * bx, ray[1] + near * by, ray[2] + near * bz
            point = _turn(rotation[here].T, wx, wy, wz)
            if point[2] < 0.05:
                error[row, 0] = BEHIND_PX
                continue
            pinhole = focal_px * point[0] / point[2], focal_px * point[1] / point[2]
            radius2 = (pinhole[0] ** 2 + pinhole[1] ** 2) / half_diagonal_px**2
            root = np.sqrt(max(1 - 4 * distortion * radius2, 0.01))
            stretch = 2 / (1 + root)
            for axis in range(2):
                error[row, axis] = stretch * pinhole[axis] - offset[row, axis]
                bulge = pinhole[axis] * stretch**2 / root
                du = stretch * (1 - axis) + 2 * bulge * distortion * pinhole[0] / half_diagonal_px**2
                dv = stretch * axis + 2 * bulge * distortion * pinhole[1] / half_diagonal_px**2
                zoom = du * pinhole[0] + dv * pinhole[1]
                gx, gy, gz = _turn(rotation[here], du * focal_px / point[2], dv * focal_px / point[2], -zoom / point[2])
                widening = gx * outward[0] + gy * outward[1] + gz * outward[2]
                out = slope[row, axis]
                out[0], out[1], out[2] = gy * wz - gz * wy, gz * wx - gx * wz, gx * wy - gy * wx
                out[3], out[4], out[5] = -near * gx, -near * gy, -near * gz
                out[6], out[7] = ray[1] * gz - ray[2] * gy, ray[2] * gx - ray[0] * gz
                out[8] = ray[0] * gy - ray[1] * gx
                out[9], out[10], out[11] = near * gx, near * gy, near * gz
                out[12] = zoom - widening
                out[13] = bulge * radius2 - widening * home_radius2 / home_stretch
                out[14] = gx * bx + gy * by + gz * bz
    return error, slope


@kernel(fastmath=True, nogil=True)
def eliminate_depths(
    starts: np.ndarray,
    frame: np.ndarray,
    error: np.ndarray,
    slope: np.ndarray,
    weight: np.ndarray,
    depth_damping: np.ndarray,
    frames: int,
) -> tuple[np.ndarray, np.ndarray]:
    """The normal equations in poses and lens alone (the Schur complement): a lower triangle and a gradient."""
    lens = POSE * frames
    normal, gradient = np.zeros((lens + LENS, lens + LENS)), np.zeros(lens + LENS)
    coupling, shared, pulls = np.zeros(lens + LENS), np.empty((SHARED, SHARED)), np.empty(SHARED)
    column = np.arange(SHARED) + lens - POSE
    for corner in range(len(starts) - 1):
        first, last = starts[corner], starts[corner + 1] - 1
        low, high = POSE * frame[first], POSE * (frame[last] + 1)
        shared[:] = pulls[:] = 0
        for row in range(first + 1, last + 1):
            at, u, v = POSE * frame[row], slope[row, 0], slope[row, 1]
            for i in range(POSE):
                wu, wv, line = weight[row] * u[i], weight[row] * v[i], normal[at + i]
                own, home = line[at : at + POSE], line[low : low + POSE]
                for j in range(POSE):
                    own[j] += wu * u[j] + wv * v[j]
                    home[j] += wu * u[POSE + j] + wv * v[POSE + j]
                for j in range(LENS):
                    normal[lens + j, at + i] += wu * u[2 * POSE + j] + wv * v[2 * POSE + j]
                coupling[at + i] = wu * u[DEPTH] + wv * v[DEPTH]
                gradient[at + i] += wu * error[row, 0] + wv * error[row, 1]
            for i in range(SHARED):
                wu, wv = weight[row] * u[POSE + i], weight[row] * v[POSE + i]
                for j in range(SHARED):
                    shared[i, j] += wu * u[POSE + j] + wv * v[POSE + j]
                pulls[i] += wu * error[row, 0] + wv * error[row, 1]
        for i in range(POSE):
            column[i] = low + i
        for i in range(SHARED - 1):
            coupling[column[i]] = shared[i, -1]
            gradient[column[i]] += pulls[i]
            for j in range(i + 1):
                normal[column[i], column[j]] += shared[i, j]
        curvature, pull = depth_damping[corner] + shared[-1, -1], pulls[-1]
        for begin, end in ((low, high), (lens, lens + LENS)):
            for i in range(begin, end):
                share = coupling[i] / curvature
                gradient[i] -= share * pull
                line, coupled = normal[i, low : min(i + 1, high)], coupling[low:]
                for j in range(len(line)):
                    line[j] -= share * coupled[j]
                for j in range(lens, i + 1):
                    normal[i, j] -= share * coupling[j]
        coupling[low:high] = coupling[lens:] = 0
    return normal, gradient
