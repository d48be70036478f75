"""One picture of an episode: a frame with its boxes and walkable mask, beside the map, the walker and the tracks."""

from pathlib import Path

import numpy as np
from matplotlib.axes import Axes
from matplotlib.figure import Figure
from matplotlib.patches import Rectangle

from footfall.report.films import Footage
from footfall.schemas import Episode
from footfall.schemas.plot import colour_of
from footfall.storage.outputs import mark_of

PICTURE = "a picture of a clip"
MASK = (0.1, 0.85, 0.45)


def draw_picture(path: Path, title: str, episode: Episode | None, frame: int, footage: Footage | None) -> None:
    """A rejected clip may have no episode, and a dataset may have travelled without its videos."""
    figure = Figure(figsize=(14, 4.6), layout="constrained")
    figure.suptitle(title, parse_math=False, x=0.01, ha="left", fontsize=11)
    panels = iter(figure.subplots(1, max(1, (footage is not None) + (episode is not None)), squeeze=False)[0])
    if footage is not None:
        _draw_still(next(panels), footage, episode, frame)
    if episode is not None:
        episode.plot(frame, next(panels))
    figure.savefig(path, dpi=110, metadata={"Comment": mark_of(PICTURE)})


def _draw_still(axes: Axes, footage: Footage, episode: Episode | None, frame: int) -> None:
    left, top, right, bottom = footage.box
    axes.imshow(footage.rgb[frame], extent=(left, right, bottom, top))
    for mask in footage.masks[footage.masked == frame]:
        tint = np.dstack([np.broadcast_to(MASK, (*mask.shape, 3)), 0.35 * mask / 255])
        axes.imshow(tint, extent=(left, right, bottom, top))
    if episode is not None:
        people = episode.people.at(frame)
        for track_id, (x1, y1, x2, y2) in zip(
            people.track_id[people.observed], people.box[people.observed], strict=True
        ):
            axes.add_patch(
                Rectangle((x1, y1), x2 - x1, y2 - y1, fill=False, edgecolor=colour_of(track_id), linewidth=1.8)
            )
    axes.set_axis_off()
