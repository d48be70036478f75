"""The patch round each corner when it was first seen, and its alignment with later frames."""

from dataclasses import dataclass

import numpy as np
from numpy.lib.stride_tricks import sliding_window_view

from footfall.state.compiled import kernel

RADIUS_PX = 6
LEAST_CORRELATION = 0.8
LARGEST_CORRECTION_PX = 2.0
LARGEST_STRETCH = 2.2  # past this, the first patch is too coarse a picture of the corner
STIFFNESS = 0.05  # of the warp's shape against that of its shift: a small patch says little about shape

_V, _U = (axis.ravel().astype(np.float32) for axis in np.mgrid[-RADIUS_PX : RADIUS_PX + 1, -RADIUS_PX : RADIUS_PX + 1])


@dataclass(frozen=True)
class Patches:
    """N patches of P pixels, aligned by inverse-compositional Lucas-Kanade with an affine warp."""

    REACH_PX = RADIUS_PX + 2

    template: np.ndarray  # (N, P) with no mean and unit length, so that exposure does not matter
    solver: np.ndarray  # (N, 6, P) turns a difference from the template into a step of the warp
    shape: np.ndarray  # (N, 2, 2) the linear part of the warp in the latest frame

    @staticmethod
    def none() -> Patches:
        return Patches.cut(np.empty((2 * Patches.REACH_PX,) * 2, np.float32), np.empty((0, 2)))

    @staticmethod
    def cut(image: np.ndarray, pixel: np.ndarray) -> Patches:
        """The patches round (N, 2) whole pixels."""
        left, top = (pixel.astype(int) - RADIUS_PX - 1).T
        around = sliding_window_view(image, (2 * RADIUS_PX + 3,) * 2)[top, left]
        inner = around[:, 1:-1, 1:-1].reshape(-1, len(_U))
        template = inner - inner.mean(1, keepdims=True)
        length = np.linalg.norm(template, axis=1, keepdims=True) + 1e-6
        template /= length
        changes = around[:, 1:-1, 2:] - around[:, 1:-1, :-2], around[:, 2:, 1:-1] - around[:, :-2, 1:-1]
        dx, dy = (each.reshape(-1, len(_U)) / (2 * length) for each in changes)
        slope = np.stack([dx, dy, dx * _U, dx * _V, dy * _U, dy * _V], axis=1)
        slope -= slope.mean(2, keepdims=True) + (slope @ template[..., None]) * template[:, None]
        normal = slope @ slope.transpose(0, 2, 1)
        damping = STIFFNESS * (normal[:, 0, 0] + normal[:, 1, 1]) * RADIUS_PX**2 / 3
        normal += (
            damping[:, None, None] * np.diag(np.array([0, 0, 1, 1, 1, 1], np.float32))
            + np.eye(6, dtype=np.float32) * 1e-6
        )
        return Patches(template, np.linalg.inv(normal) @ slope, np.tile(np.eye(2), (len(pixel), 1, 1)))

    def __getitem__(self, rows: np.ndarray) -> Patches:
        return Patches(self.template[rows], self.solver[rows], self.shape[rows])

    def __add__(self, other: Patches) -> Patches:
        return Patches(*(np.concatenate([mine, vars(other)[name]]) for name, mine in vars(self).items()))

    def align(self, image: np.ndarray, guess: np.ndarray, wanted: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        """Where each wanted patch is near its guess, and whether it was found there. Updates `shape`."""
        pixel = guess.copy()
        correlation = _align(image, self.template, self.solver, self.shape, pixel, wanted)
        stretch = np.sqrt((self.shape**2).sum(1))
        return pixel, (
            (correlation > LEAST_CORRELATION)
            & (np.linalg.norm(pixel - guess, axis=1) < LARGEST_CORRECTION_PX)
            & ((stretch > 1 / LARGEST_STRETCH) & (stretch < LARGEST_STRETCH)).all(1)
        )


@kernel(fastmath=True, nogil=True)
def _align(
    image: np.ndarray,
    template: np.ndarray,
    solver: np.ndarray,
    shape: np.ndarray,
    pixel: np.ndarray,
    wanted: np.ndarray,
) -> np.ndarray:
    correlation = np.zeros(len(pixel))
    seen, step = np.empty(len(_U), np.float32), np.empty(6)
    for n in np.flatnonzero(wanted):
        for _ in range(8):
            if not _sample(image, shape[n], pixel[n], seen):
                correlation[n] = 0
                break
            correlation[n] = _dot(seen, template[n])
            seen -= template[n]
            for row in range(6):
                step[row] = _dot(solver[n, row], seen)
            for axis in range(2):  # the warp, composed with the inverse of the step to first order
                a, b = shape[n, axis]
                pixel[n, axis] -= a * step[0] + b * step[1]
                shape[n, axis, 0] -= a * step[2] + b * step[4]
                shape[n, axis, 1] -= a * step[3] + b * step[5]
            if abs(step[0]) + abs(step[1]) + RADIUS_PX * (abs(step[2]) + abs(step[5])) < 0.05:
                break
    return correlation


@kernel(fastmath=True, nogil=True)
def _sample(image: np.ndarray, shape: np.ndarray, centre: np.ndarray, patch: np.ndarray) -> bool:
    """Fill `patch` with the warped window, normalised like a template. False if the window leaves the image."""
    for axis in range(2):
        reach = RADIUS_PX * (abs(shape[axis, 0]) + abs(shape[axis, 1])) + 0.01  # so that rounding stays inside
        if not reach <= centre[axis] < image.shape[1 - axis] - 1 - reach:
            return False
    left, top = np.float32(centre[0]), np.float32(centre[1])
    xu, xv, yu, yv = np.float32(shape[0, 0]), np.float32(shape[0, 1]), np.float32(shape[1, 0]), np.float32(shape[1, 1])
    flat, width = image.ravel(), np.uint32(image.shape[1])
    total = np.float32(0)
    for p in range(len(patch)):
        x, y = left + xu * _U[p] + xv * _V[p], top + yu * _U[p] + yv * _V[p]
        patch[p] = between_pixels(flat, width, x, y)
        total += patch[p]
    patch -= total / np.float32(len(patch))
    patch *= np.float32(1 / (np.sqrt(_dot(patch, patch)) + 1e-6))
    return True


@kernel(fastmath=True, nogil=True, inline="always")
def between_pixels(flat: np.ndarray, width: np.uint32, x: np.float32, y: np.float32) -> np.float32:
    """In float32, and with unsigned indices, which cannot wrap round, the compiler does many places at once."""
    column, row, right = np.floor(x), np.floor(y), np.uint32(1)
    at = np.uint32(row) * width + np.uint32(column)
    above = flat[at] + (x - column) * (flat[at + right] - flat[at])
    below = flat[at + width] + (x - column) * (flat[at + width + right] - flat[at + width])
    return above + (y - row) * (below - above)


@kernel(fastmath=True, nogil=True, inline="always")
def _dot(first: np.ndarray, second: np.ndarray) -> np.float32:
    """For so few numbers, a call to BLAS costs more than the sum."""
    total = np.float32(0)
    for p in range(len(first)):
        total += first[p] * second[p]
    return total
