"""Lenses as COLMAP and KITTI write them."""

import re
from collections.abc import Sequence
from dataclasses import dataclass, replace
from typing import Any

import numpy as np

from footfall.errors import SourceError
from footfall.pipeline.given.records import Calibration
from footfall.pipeline.importers.tables import read_small_file

# COLMAP's name: its number in binary files, our model, how many focal lengths it has, and how many terms.
COLMAP_MODELS: dict[str, tuple[int, Any, int, int]] = {
    "SIMPLE_PINHOLE": (0, "pinhole", 1, 0),
    "PINHOLE": (1, "pinhole", 2, 0),
    "SIMPLE_RADIAL": (2, "pinhole", 1, 1),
    "RADIAL": (3, "pinhole", 1, 2),
    "OPENCV": (4, "pinhole", 2, 4),
    "OPENCV_FISHEYE": (5, "fisheye", 2, 4),
    "FULL_OPENCV": (6, "pinhole", 2, 8),
    "SIMPLE_RADIAL_FISHEYE": (8, "fisheye", 1, 1),
    "RADIAL_FISHEYE": (9, "fisheye", 1, 2),
    "SIMPLE_FISHEYE": (14, "fisheye", 1, 0),
    "FISHEYE": (15, "fisheye", 2, 0),
}
MOST_OFF_CENTRE = 0.15  # of the picture
FOCAL_IN_WIDTHS = (0.1, 10)


@dataclass(frozen=True)
class Intrinsics:
    """A calibration as a file has it: in the pixels of a picture of this size, or else in the video's."""

    location: str
    in_pixels: Calibration
    size: tuple[float, float] | None = None

    def of_picture(self, size: tuple[int, int]) -> Calibration:
        """For the video, which may be a larger or a smaller copy."""
        width, height = self.size or size
        if not abs(width * size[1] - height * size[0]) < 0.01 * height * size[0]:
            raise self._error(f"is for a picture of {width:g} x {height:g}, not one of {size[0]} x {size[1]}")
        (fx, fy), (cx, cy) = self.in_pixels.focal, self.in_pixels.principal
        lens = replace(self.in_pixels, focal=(fx / width, fy / height), principal=(cx / width, cy / height))
        if not all(abs(each - 0.5) < MOST_OFF_CENTRE for each in lens.principal):
            raise self._error(f"has its centre at ({cx:g}, {cy:g}), far from that of {width:g} x {height:g} pixels")
        if not (FOCAL_IN_WIDTHS[0] < lens.focal[0] < FOCAL_IN_WIDTHS[1] and fx / 4 < fy < 4 * fx):
            raise self._error(f"has focal lengths of {fx:g} and {fy:g}, which cannot be in pixels")
        if not np.isfinite(lens.terms).all():
            raise self._error("has a distortion that is not a number")
        return lens

    def _error(self, cause: str) -> SourceError:
        return SourceError(self.location, f"its lens {cause}")


def read_intrinsics(location: str) -> Intrinsics:
    """The first camera of COLMAP's cameras.txt, or the first projection matrix of KITTI's calib.txt."""
    lines = re.sub(r"#.*", "", read_small_file(location).decode("utf-8-sig", "replace")).strip().splitlines()
    cells = re.sub(r"^\w+:", "", lines[0] if lines else "").split()
    try:
        if cells[1][0].isalpha():
            return colmap_camera(location, cells[1], [float(cell) for cell in cells[2:]])
        (fx, _, cx, _), (_, fy, cy, _), _ = np.array(cells, float).reshape(3, 4).tolist()
    except ValueError, IndexError:
        raise SourceError(location, "it is neither COLMAP's cameras.txt nor KITTI's calib.txt") from None
    return Intrinsics(location, Calibration((fx, fy), (cx + 0.5, cy + 0.5)))  # KITTI's first pixel is centred on 0


def colmap_camera(location: str, name: str, numbers: Sequence[float]) -> Intrinsics:
    """numbers: the width, the height and the parameters."""
    if name not in COLMAP_MODELS:
        raise SourceError(location, f"its camera model is {name[:40]}, and not one of {', '.join(COLMAP_MODELS)}")
    _, model, focals, terms = COLMAP_MODELS[name]
    if len(numbers) != 4 + focals + terms:
        raise SourceError(location, f"{name} takes a width, a height and {2 + focals + terms} parameters")
    width, height, *rest = numbers
    lens = Calibration((rest[0], rest[focals - 1]), (rest[focals], rest[focals + 1]), model, tuple(rest[focals + 2 :]))
    return Intrinsics(location, lens, (width, height))
