"""What the stages hand to one another, whichever back end made it.

Pixels are those of `Frames`, with 0 in the middle of the first; a box's edges lie between pixels. T is the number of
frames. A result's measurements go into the catalogue, where the gates read them.
"""

from dataclasses import dataclass, field

type Measurements = dict[str, float | str | None]


@dataclass(frozen=True)
class Result:
    measurements: Measurements = field(default_factory=dict, kw_only=True)
