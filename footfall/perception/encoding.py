"""How pictures become features for the world model. Naming a way loads no network."""

from dataclasses import dataclass
from functools import cache
from typing import TYPE_CHECKING, Annotated, Literal

from footfall.config.settings import Config
from footfall.config.values import Within
from footfall.errors import SetupError

if TYPE_CHECKING:
    from footfall.perception.dinov2 import Dinov2

PATCH_PX, MOST_PIXELS, BLOCKS = 14, 518, 12


@dataclass(frozen=True)
class Encoding(Config):
    pixels: int = 112
    """The side of the picture that DINOv2 sees: a multiple of 14."""
    blocks: Annotated[int, Within(1, BLOCKS)] = 4
    """How many of DINOv2's blocks run."""
    grid: Literal[4, 8] = 8
    """Its patches are pooled to so many a side."""

    def check(self) -> None:
        if self.pixels not in range(least := PATCH_PX * self.grid, MOST_PIXELS + 1, PATCH_PX):
            raise SetupError(f"pixels must be a multiple of 14 from {least} to {MOST_PIXELS}, not {self.pixels}")


ENCODINGS = {"compact": Encoding(), "paper": Encoding(224, BLOCKS, 4)}


@cache
def encoder_for(encoding: Encoding) -> Dinov2:
    from footfall.perception.dinov2 import Dinov2
    from footfall.perception.runtime import Runtime

    return Dinov2(Runtime(), encoding.pixels, encoding.blocks, encoding.grid)
