"""What is known of any walk before a corner is seen: it is smooth, and it mostly keeps its pace.

A bundle has no metres. Its unit is the distance covered in a second, on average, and these priors are in that unit.
They carry the path across frames that show little, and say nothing about how long a metre is.
"""

import numpy as np

SHAKE = 4.0  # the acceleration that is usual from frame to frame, with every footstep
SWERVE = 0.5  # and from second to second
# How firmly those two hold across the path. A longer lens would draw the same walk longer and so straighter, and a firm
# hold would make the lens as long as the corners allow.
ACROSS = 0.2
PACE_CHANGE = 0.05  # of speed, in a second. Its tails are heavy, because people stop and start


class Gait:
    def __init__(self, time_s: np.ndarray, across: float = ACROSS) -> None:
        self.second = min(round(1 / np.diff(time_s).mean()), (len(time_s) - 1) // 2)
        self.velocity = _rate(time_s, self.second)
        # Windows of a second overlap many times, and together they must count once.
        self.change = _rate(time_s[self.second :], self.second) / np.sqrt(self.second)
        shake = _rate((time_s[1:] + time_s[:-1]) / 2, 1) @ _rate(time_s, 1) / SHAKE
        swerve = self.change @ self.velocity / SWERVE
        self.smoothness = across**2 * (shake.T @ shake + swerve.T @ swerve)
        self.shake = np.sqrt(1 - across**2) * shake  # the rest of it, along the path

    def cost(self, centre: np.ndarray) -> float:
        pace = self.change @ np.linalg.norm(self.velocity @ centre, axis=1) / PACE_CHANGE
        jolts = ((self.shake @ centre) * self._ahead(centre)).sum(1)
        uneven = np.log1p(self.second * pace**2 / 4).sum() * 4 / self.second
        return float((centre * (self.smoothness @ centre)).sum() + jolts @ jolts + uneven)

    def normal_equations(self, centre: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        """Half the cost's curvature (3T, 3T) and half its gradient (3T,) at (T, 3) camera centres."""
        velocity = self.velocity @ centre
        speed = np.linalg.norm(velocity, axis=1)
        speed_slope = _along(self.velocity, velocity / (speed[:, None] + 1e-9))
        pace, pace_slope = self.change @ speed / PACE_CHANGE, self.change @ speed_slope / PACE_CHANGE
        trust = (1 + self.second * pace**2 / 4) ** -0.5
        jolts, paces = _along(self.shake, self._ahead(centre)), trust[:, None] * pace_slope
        # Corners cannot tell a bundle from a smaller copy, which would be smoother: hold the length of the path.
        slopes = np.vstack([jolts, paces, np.sqrt(1e3) * speed_slope.sum(0)])
        normal = slopes.T @ slopes
        for axis in range(3):
            normal[axis::3, axis::3] += self.smoothness
        return normal, (self.smoothness @ centre).ravel() + jolts @ centre.ravel() @ jolts + trust * pace @ paces

    def _ahead(self, centre: np.ndarray) -> np.ndarray:
        """The direction of the walk at each frame but the first and the last."""
        frame, last = np.arange(1, len(centre) - 1), len(centre) - 1
        chord = centre[np.minimum(frame + self.second, last)] - centre[np.maximum(frame - self.second, 0)]
        return chord / (np.linalg.norm(chord, axis=1, keepdims=True) + 1e-9)


def _along(rates: np.ndarray, directions: np.ndarray) -> np.ndarray:
    """The (N, 3T) matrix that gives N rates of the centres, each along its own direction."""
    return (rates[:, :, None] * directions[:, None]).reshape(len(rates), -1)


def _rate(time_s: np.ndarray, gap: int) -> np.ndarray:
    """The matrix that turns values at these times into their rates of change over `gap` frames."""
    identity = np.eye(len(time_s))
    return (identity[gap:] - identity[:-gap]) / np.maximum(time_s[gap:] - time_s[:-gap], 0.02)[:, None]
