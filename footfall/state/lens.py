"""The lens: between pixels and rays in the camera's axes (x right, y down, z forward)."""

from dataclasses import dataclass

import numpy as np


@dataclass(frozen=True)
class Lens:
    """Square pixels, the optical axis through the middle of the image, and one term of radial distortion.

    A pixel at distance r from the middle, in half diagonals, is `1 + distortion * r**2` times as far out as a pinhole
    would put it. Action cameras have a distortion well below zero.
    """

    width: int
    height: int
    focal_px: float
    distortion: float = 0.0

    @property
    def size(self) -> tuple[int, int]:
        return self.width, self.height

    @property
    def centre(self) -> np.ndarray:
        return (np.array(self.size) - 1) / 2

    @property
    def half_diagonal_px(self) -> float:
        return float(np.hypot(self.width, self.height)) / 2

    @property
    def field_of_view_deg(self) -> float:
        """From corner to corner."""
        return float(2 * np.degrees(np.arctan(self.half_diagonal_px / (1 + self.distortion) / self.focal_px)))

    def rays(self, pixels: np.ndarray) -> np.ndarray:
        """(..., 2) pixels as (..., 3) rays whose z is 1."""
        offset = pixels - self.centre
        stretch = 1 + self.distortion * (offset**2).sum(-1, keepdims=True) / self.half_diagonal_px**2
        return np.concatenate([offset / (stretch * self.focal_px), np.ones_like(stretch)], axis=-1)

    def pixels(self, points: np.ndarray) -> np.ndarray:
        """Where (..., 3) points show. NaN for those that are behind the camera or that the lens cannot image."""
        x, y, z = np.moveaxis(points, -1, 0)  # numpy is several times slower along so short an axis
        with np.errstate(invalid="ignore", divide="ignore"):
            scale = self.focal_px / np.where(z > 0, z, np.nan)
            bend = self.distortion * (x**2 + y**2) * (scale / self.half_diagonal_px) ** 2
            scale = scale * 2 / (1 + np.sqrt(1 - 4 * bend))
        return np.stack([self.centre[0] + scale * x, self.centre[1] + scale * y], -1)

    def shows(self, pixels: np.ndarray, margin_px: float = 0.0) -> np.ndarray:
        """Which of the (..., 2) pixels are inside the image."""
        across, down = (abs(pixels[..., axis] - half) <= half - margin_px for axis, half in enumerate(self.centre))
        return across & down
