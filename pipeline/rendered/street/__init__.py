"""A rendered walk down a seeded street, with exact truth for the camera, the people and the map."""

from footfall.pipeline.rendered.street.layout import Obstacle
from footfall.pipeline.rendered.street.street import Street, View
from footfall.pipeline.rendered.street.video import write_video

__all__ = ["Obstacle", "Street", "View", "write_video"]
