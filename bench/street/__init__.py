"""A rendered walk down a seeded street, with exact truth for the camera, the people and the map."""

from .layout import Obstacle
from .street import Street, View
from .video import write_video

__all__ = ["Obstacle", "Street", "View", "write_video"]
