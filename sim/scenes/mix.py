"""Which scenes are drawn, and how often."""

from dataclasses import dataclass
from typing import Literal

Layout = Literal["street", "corridor", "plaza", "doorway", "clutter", "rooms", "passage", "lobby"]
Density = Literal["none", "sparse", "moderate", "dense"]

SHORTEST_S, LONGEST_S = 20, 600


@dataclass(frozen=True)
class Mix:
    layouts: tuple[Layout, ...] = ("street", "street", "corridor", "plaza", "doorway", "clutter")
    """The layouts to draw from. Name one twice to draw it twice as often. Rooms, passage and lobby are enclosed."""
    crowds: tuple[Density, ...] = ("none", "sparse", "sparse", "sparse", "moderate", "moderate", "dense", "dense")
    """The crowds to draw from, likewise."""
    seconds: int = SHORTEST_S
    """The length of an episode."""
    map_noise: float = 1.0
    """From 0, for true maps, to 1, for maps that range from clean to as flawed as those from video."""

    def __post_init__(self) -> None:
        if not self.layouts or not self.crowds:
            raise ValueError("layouts and crowds must each name at least one kind")
        if not SHORTEST_S <= self.seconds <= LONGEST_S:
            raise ValueError(f"seconds must be from {SHORTEST_S} to {LONGEST_S}, not {self.seconds}")
        if not 0 <= self.map_noise <= 1:
            raise ValueError(f"map_noise must be from 0 to 1, not {self.map_noise}")
