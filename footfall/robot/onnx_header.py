"""What an exported policy says about itself, as JSON in its file's metadata."""

from typing import Annotated, Any, Literal, Self

import msgspec
import numpy as np
from msgspec import Meta, Struct

from footfall.state.observation import BODY, MAP_CELLS, OWN, PAPER_PEOPLE, Sight, compact_layout

KEY, FORMAT_VERSION = "footfall", 1
VECTOR, ACTION = "observation", "action"
"""The names of the compact network's one input, and of every network's output."""

Amount = Annotated[float, Meta(ge=0, le=1e6)]


class Observed(Struct, forbid_unknown_fields=True):
    """The simulator's settings that shape an observation."""

    observation: Literal["paper", "compact"]
    rays: Annotated[int, Meta(ge=1, le=3600)]
    ray_range_m: Annotated[float, Meta(gt=0, le=1e6)]
    nearest_people: Annotated[int, Meta(ge=0, le=1000)]
    view_deg: Annotated[float, Meta(gt=0, le=360)]
    mark_unseen: bool
    guided: bool = False
    tell_body: bool = False

    def layout(self) -> dict[str, tuple[int, int]]:
        """Where each part of a compact observation starts and ends. The paper's has an input for each part."""
        if self.observation == "paper":
            return {}
        parts = compact_layout(Sight(*(getattr(self, name) for name in Sight._fields)))
        own = {name: (index, index + 1) for index, name in enumerate(OWN + BODY * self.tell_body)}
        return own | {name: (part.start, part.stop) for name, part in parts.items() if name not in ("own", "body")}

    def example(self, rows: int) -> dict[str, np.ndarray]:
        """A batch with the name, shape and type of each input."""
        if self.observation == "compact":
            return {VECTOR: np.ones((rows, self.layout()["people_mask"][1]), np.float32)}
        images = ("map", "unseen") if self.mark_unseen else ("map",)
        shapes = {"people": (PAPER_PEOPLE, 4), "people_mask": (PAPER_PEOPLE,), "goal": (2,), "last_action": (2,)}
        return {
            **{name: np.ones((rows, MAP_CELLS, MAP_CELLS), np.uint8) for name in images},
            **{name: np.ones((rows, *shape), np.float32) for name, shape in shapes.items()},
        }


class Header(Struct):
    """settings, limits and batch are the trained policy's. recipe: every setting of its training, for the record."""

    format_version: int
    settings: Observed
    layout: dict[str, tuple[int, int]]
    limits: dict[str, tuple[Amount, Amount]]
    batch: Annotated[int, Meta(ge=1, le=4096)]
    recipe: dict[str, Any]

    def __post_init__(self) -> None:
        if self.layout != self.settings.layout():
            raise ValueError("its observation is not laid out as this Footfall lays it out")
        for name in OWN[OWN.index("max_speed_mps") :]:
            if name not in self.limits or self.limits[name][0] > self.limits[name][1]:
                raise ValueError(f"it gives no least and most {name}")

    @classmethod
    def read(cls, metadata: dict[str, str]) -> Self:
        if KEY not in metadata:
            raise ValueError("is not a Footfall policy: `footfall export` writes those")
        try:
            if (version := msgspec.json.decode(metadata[KEY], type=_Version).format_version) > FORMAT_VERSION:
                raise ValueError(f"has format {version}, and this Footfall reads {FORMAT_VERSION}: upgrade")
            return msgspec.json.decode(metadata[KEY], type=cls)
        except msgspec.DecodeError as error:
            raise ValueError(f"has a header that cannot be used: {error}") from error


class _Version(Struct):
    format_version: int
