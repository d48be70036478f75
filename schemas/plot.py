"""An episode from above: its map, the walker and the tracks."""

from typing import TYPE_CHECKING

import numpy as np
from matplotlib import colormaps
from matplotlib.axes import Axes
from matplotlib.colors import LinearSegmentedColormap
from matplotlib.patches import Patch

if TYPE_CHECKING:
    from footfall.schemas.episode import Episode

UNSEEN, BLOCKED, WALKABLE, WALKER = "#c9d1d9", "#2b2f3a", "#ffffff", "#e4572e"
MAP_COLOURS = LinearSegmentedColormap.from_list("map", [BLOCKED, WALKABLE]).with_extremes(bad=UNSEEN)


MARGIN_M = 3.0


def colour_of(track_id: int) -> tuple[float, ...]:
    return colormaps["tab10"]([0, 2, 4, 6, 8, 9, 5, 1][track_id % 8])


def draw_map(axes: Axes, episode: Episode, frame: int) -> None:
    """The whole clip's map and paths, with a mark where everybody is at `frame`."""
    grid, walker, people = episode.map.grid(max(episode.frames - 1, 0)), episode.walker, episode.people
    axes.set(facecolor=UNSEEN, xlabel="x (m)", ylabel="y (m)")
    if grid.values.size:
        axes.imshow(
            grid.values.T, MAP_COLOURS, origin="lower", extent=grid.extent, vmin=0, vmax=1, interpolation="nearest"
        )
    for track_id in np.unique(people.track_id):
        rows = np.flatnonzero(people.track_id == track_id)
        axes.plot(*people.xy[rows[np.argsort(people.frame[rows])]].T, color=colour_of(track_id), linewidth=1, alpha=0.7)
    now = people.at(frame)
    axes.scatter(
        now.xy[:, 0], now.xy[:, 1], c=[colour_of(each) for each in now.track_id], s=45, edgecolors="white", zorder=3
    )
    [path] = axes.plot(*walker.xy.T, color=WALKER, linewidth=2.2, label="walker")
    if episode.frames:
        axes.plot(*walker.xy[frame], marker=(3, 0, np.degrees(walker.yaw[frame]) - 90), color=WALKER, markersize=13)

    corners = np.vstack([walker.xy, np.reshape(grid.extent, (2, 2)).T])
    low, high = corners.min(0) - MARGIN_M, corners.max(0) + MARGIN_M
    middle, half = (low + high) / 2, np.maximum((high - low) / 2, (high - low)[::-1] / 2 * [1.75, 1 / 1.75])
    axes.set(xlim=middle[0] + half[0] * np.array([-1, 1]), ylim=middle[1] + half[1] * np.array([-1, 1]), aspect="equal")
    shades = {"walkable": WALKABLE, "blocked": BLOCKED, "unseen": UNSEEN}
    keys = [Patch(facecolor=colour, edgecolor="grey", label=name) for name, colour in shades.items()]
    axes.legend(handles=[path, *keys], ncols=4, loc="lower left", fontsize=9)
