"""Pictures that were pulled wider, not at all in the middle and most at the sides, as action cameras fill 16:9.

`stretch` is the share of the width that the pulling added: 0.25 from 4:3 to 16:9. Places run from -1 to 1.
"""

import cv2
import numpy as np


def straight_places(stretched: np.ndarray, stretch: float) -> np.ndarray:
    return stretched * (1 - stretch * abs(stretched)) / (1 - stretch)


def stretched_places(straight: np.ndarray, stretch: float) -> np.ndarray:
    pulled = straight * (1 - stretch)
    return 2 * pulled / (1 + np.sqrt((1 - 4 * stretch * abs(pulled)).clip(0)))


def straighten(picture: np.ndarray, stretch: float, width: int) -> np.ndarray:
    return _resample(picture, stretched_places(_places(width), stretch))


def restretch(picture: np.ndarray, stretch: float, width: int) -> np.ndarray:
    return _resample(picture, straight_places(_places(width), stretch))


def _places(width: int) -> np.ndarray:
    return (2 * np.arange(width) + 1) / width - 1


def _resample(picture: np.ndarray, places: np.ndarray) -> np.ndarray:
    height, width = picture.shape[:2]
    across, down = np.meshgrid(np.float32((places + 1) * width / 2 - 0.5), np.arange(height, dtype=np.float32))
    return cv2.remap(picture, across, down, cv2.INTER_CUBIC, None, cv2.BORDER_REPLICATE)
