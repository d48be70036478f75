"""A person's position and velocity on the ground, from noisy sightings: a Kalman filter with no acceleration term.

filterpy would bring SciPy, a third more to install on a robot.
"""

from functools import lru_cache

import numpy as np

WANDER = 0.08  # m^2/s^3: the variance that a second adds to a pedestrian's velocity
USUAL_SPEED_M_S = 1.1  # along each axis, of somebody who has only just been seen
POSITION = np.eye(2, 4)


def motion(elapsed_s: np.ndarray | float) -> tuple[np.ndarray, np.ndarray]:
    """The (..., 4, 4) transition of (x, y, vx, vy) over a time, and the noise that it adds."""
    dt = np.asarray(elapsed_s)[..., None, None]
    drift, speed = np.eye(4, k=2), np.diag([0.0, 0.0, 1.0, 1.0])
    noise = dt**3 / 3 * (np.eye(4) - speed) + dt**2 / 2 * (drift + drift.T) + dt * speed
    return np.eye(4) + dt * drift, WANDER * noise


_motion_over = lru_cache(maxsize=16)(motion)  # every track of a frame takes the same step


class TrackFilter:
    """One person, forward in time."""

    def __init__(self, xy: np.ndarray, covariance: np.ndarray) -> None:
        self.state = np.append(xy, [0.0, 0.0])
        self.covariance = np.diag([0.0, 0.0, USUAL_SPEED_M_S**2, USUAL_SPEED_M_S**2])
        self.covariance[:2, :2] = covariance

    def predict(self, elapsed_s: float) -> None:
        transition, noise = _motion_over(float(elapsed_s))
        self.state, self.covariance = transition @ self.state, transition @ self.covariance @ transition.T + noise

    def surprise(self, xy: np.ndarray, covariance: np.ndarray) -> float:
        """How many standard deviations a sighting is from where the person is expected."""
        miss = xy - self.state[:2]
        return float(np.sqrt(miss @ np.linalg.solve(self.covariance[:2, :2] + covariance, miss)))

    def update(self, xy: np.ndarray, covariance: np.ndarray) -> None:
        gain = np.linalg.solve(self.covariance[:2, :2] + covariance, self.covariance[:2]).T
        kept = np.eye(4) - gain @ POSITION
        self.state = self.state + gain @ (xy - self.state[:2])
        self.covariance = kept @ self.covariance @ kept.T + gain @ covariance @ gain.T  # Joseph's form stays positive


def smooth_track(time_s: np.ndarray, xy: np.ndarray, covariance: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """The (N, 4) states and their covariances, each from all N sightings. After the first, a sighting may be NaN."""
    elapsed = np.diff(time_s)
    track = TrackFilter(xy[0], covariance[0])
    states, covariances = [track.state], [track.covariance]
    for step in range(1, len(xy)):
        track.predict(elapsed[step - 1])
        if not np.isnan(xy[step, 0]):
            track.update(xy[step], covariance[step])
        states.append(track.state)
        covariances.append(track.covariance)
    # Rauch, Tung and Striebel's pass backwards.
    transition, noise = motion(elapsed)
    ahead = transition @ np.reshape(covariances[:-1], (-1, 4, 4))
    expected = ahead @ transition.mT + noise
    gains = np.linalg.solve(expected, ahead).mT
    for step, gain in reversed(list(enumerate(gains))):
        states[step] = states[step] + gain @ (states[step + 1] - transition[step] @ states[step])
        covariances[step] = covariances[step] + gain @ (covariances[step + 1] - expected[step]) @ gain.T
    return np.array(states), np.array(covariances)
