"""Which scenes are drawn, and how often."""

from dataclasses import dataclass
from typing import Annotated, Literal

from footfall.config.settings import Config
from footfall.config.values import Share, Within
from footfall.errors import SetupError

Layout = Literal["street", "corridor", "plaza", "doorway", "clutter", "rooms", "passage", "lobby"]
Density = Literal["none", "sparse", "moderate", "dense"]

SHORTEST_S, LONGEST_S = 20, 600


@dataclass(frozen=True)
class Mix(Config):
    layouts: tuple[Layout, ...] = ("street", "street", "corridor", "plaza", "doorway", "clutter")
    """The layouts to draw from. Name one twice to draw it twice as often. Rooms, passage and lobby are enclosed."""
    crowds: tuple[Density, ...] = ("none", "sparse", "sparse", "sparse", "moderate", "moderate", "dense", "dense")
    """The crowds to draw from, likewise."""
    seconds: Annotated[int, Within(SHORTEST_S, LONGEST_S)] = SHORTEST_S
    """The length of an episode."""
    map_noise: Share = 1.0
    """From 0, for true maps, to 1, for maps that range from clean to as flawed as those from video."""

    def check(self) -> None:
        if not self.layouts or not self.crowds:
            raise SetupError("layouts and crowds must each name at least one kind")
