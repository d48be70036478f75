"""How pictures become features for the world model. Naming a way loads no network."""

from dataclasses import dataclass
from functools import cache
from typing import TYPE_CHECKING, Literal

if TYPE_CHECKING:
    from .dinov2 import Dinov2

PATCH_PX, MOST_PIXELS, BLOCKS = 14, 518, 12


@dataclass(frozen=True)
class Encoding:
    pixels: int = 112
    """The side of the picture that DINOv2 sees: a multiple of 14."""
    blocks: int = 4
    """How many of DINOv2's blocks run."""
    grid: Literal[4, 8] = 8
    """Its patches are pooled to so many a side."""

    def __post_init__(self) -> None:
        if self.pixels not in range(least := PATCH_PX * self.grid, MOST_PIXELS + 1, PATCH_PX):
            raise ValueError(f"pixels must be a multiple of 14 from {least} to {MOST_PIXELS}, not {self.pixels}")
        if not 1 <= self.blocks <= BLOCKS:
            raise ValueError(f"blocks must be from 1 to {BLOCKS}, not {self.blocks}")


ENCODINGS = {"compact": Encoding(), "paper": Encoding(224, BLOCKS, 4)}


@cache
def encoder_for(encoding: Encoding) -> Dinov2:
    import torch

    from .dinov2 import Dinov2
    from .runtime import Runtime

    # A Runtime leaves torch one thread, to spread images over its own. Here a planner's single image needs them all.
    threads, runtime = torch.get_num_threads(), Runtime()
    torch.set_num_threads(threads)
    return Dinov2(runtime, encoding.pixels, encoding.blocks, encoding.grid)
