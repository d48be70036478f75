"""The frozen encoder."""

from functools import cache

import numpy as np
import torch

from ..perception.dinov2 import Dinov2
from ..perception.runtime import Runtime
from .settings import Encoding


@cache
def encoder_for(encoding: Encoding) -> Dinov2:
    # A Runtime leaves torch one thread, to spread images over its own. Here a planner's single image needs them all.
    threads, runtime = torch.get_num_threads(), Runtime()
    torch.set_num_threads(threads)
    return Dinov2(runtime, encoding.pixels, encoding.blocks, encoding.grid)


def middle_square(image: np.ndarray) -> np.ndarray:
    """Cropped, since squeezing would make the same turn look different through each camera."""
    side = min(image.shape[:2])
    top, left = (image.shape[0] - side) // 2, (image.shape[1] - side) // 2
    return image[top : top + side, left : left + side]
