"""An episode's last map as the picture and the YAML file that ROS's map server loads."""

from pathlib import Path

import numpy as np
import yaml
from PIL import Image

from footfall.schemas import CELL_M, Episode

OCCUPIED, FREE, UNKNOWN = 0, 254, 205  # the greys that ROS's map saver writes


def write_ros_map(episode: Episode, stem: Path, blocked_below: float) -> None:
    """A map on which nothing was seen becomes one unknown cell, since a picture cannot be empty."""
    grid = episode.map.grid(episode.frames)
    values = grid.values if grid.values.size else np.full((1, 1), np.nan)
    grey = np.where(np.isnan(values), UNKNOWN, np.where(values < blocked_below, OCCUPIED, FREE))
    # A picture's first row is the map's greatest y.
    Image.fromarray(grey.T[::-1].astype(np.uint8)).save(picture := stem.with_suffix(".pgm"))
    description = {
        "image": picture.name,
        "mode": "trinary",
        "resolution": CELL_M,
        "origin": [*(round(metres, 6) for metres in grid.origin_xy), 0.0],
        "negate": 0,
        "occupied_thresh": 0.65,
        "free_thresh": 0.196,  # just under the 50 / 255 of UNKNOWN
    }
    stem.with_suffix(".yaml").write_text(yaml.safe_dump(description, sort_keys=False, default_flow_style=None))
