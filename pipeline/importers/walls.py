"""A picture of a scene's walls and its homography, as a static map."""

import hashlib
from dataclasses import dataclass
from io import BytesIO

import numpy as np
from PIL import Image

from footfall.errors import SourceError
from footfall.pipeline.importers.tables import read_small_file, read_table
from footfall.schemas import CELL_M, Grid, GroundMap

MAX_PIXELS = 4096**2
MARGIN_M = 10.0  # mapped around the people: as far as a robot among them sees
EPISODE_REACH_M = 40.0  # from the walker's start: a robot's 20 s at full speed, and what it then sees
GROWTH_CELLS = 2  # a collision needs a fifth of the footprint, so a robot would drive through a thin line
MOST_MISPLACED = 0.2


@dataclass(frozen=True, eq=False)
class Walls:
    """The map in the recording's own coordinates."""

    grid: Grid

    @property
    def digest(self) -> str:
        return hashlib.sha256(np.nan_to_num(self.grid.values, nan=-1).tobytes()).hexdigest()[:16]

    def seen_from(self, origin_xy: np.ndarray, axes: np.ndarray) -> GroundMap:
        """The map in a world with this origin, whose axes are the columns of `axes`."""
        x_min, x_max, y_min, y_max = self.grid.extent
        corners = (np.array([(x, y) for x in (x_min, x_max) for y in (y_min, y_max)]) - origin_xy) @ axes
        corners = np.rint(corners.clip(-EPISODE_REACH_M, EPISODE_REACH_M) / CELL_M).astype(int)
        low, shape = corners.min(axis=0), np.ptp(corners, axis=0)
        values = self.grid.walkability(_centres(low, shape) @ axes.T + origin_xy)
        return GroundMap.from_grid(values.reshape(shape), low * CELL_M)


def read_walls(picture: str, homography: str, people_xy: np.ndarray) -> Walls:
    """Light pixels are walls, and metres = H (row, column, 1). Ground outside the picture is unseen."""
    from scipy import ndimage  # slow to import, and most recordings have no walls

    is_wall, metres_from_pixel = _read_picture(picture), _read_homography(homography)
    low = np.floor((people_xy.min(axis=0) - MARGIN_M) / CELL_M).astype(int)
    shape = np.ceil((people_xy.max(axis=0) + MARGIN_M) / CELL_M).astype(int) - low

    # Cells look up their pixels and pixels mark their cells, so that a line is unbroken whichever is the finer.
    pixel = np.rint(_project(np.linalg.inv(metres_from_pixel), _centres(low, shape)))
    shown = ((pixel >= 0) & (pixel < is_wall.shape)).all(axis=1)
    blocked = np.zeros(shape, bool)
    blocked.ravel()[shown] = is_wall[tuple(pixel[shown].astype(int).T)]
    cell = np.floor(_project(metres_from_pixel, np.argwhere(is_wall)) / CELL_M) - low
    blocked[tuple(cell[((cell >= 0) & (cell < shape)).all(axis=1)].astype(int).T)] = True

    values = np.where(shown.reshape(shape), 1, np.nan).astype(np.float32)
    values[ndimage.binary_dilation(blocked, iterations=GROWTH_CELLS)] = 0
    grid = Grid(values, (int(low[0]), int(low[1])))
    underfoot = grid.walkability(people_xy)
    for share, where in (((underfoot == 0).mean(), "inside its walls"), (np.isnan(underfoot).mean(), "outside it")):
        if share > MOST_MISPLACED:
            raise SourceError(
                picture,
                f"{share:.0%} of the people's positions are {where}. Walls must be white on black, and {homography} "
                "must take (row, column, 1) to metres",
            )
    return Walls(grid)


def _read_picture(location: str) -> np.ndarray:
    try:
        with Image.open(BytesIO(read_small_file(location))) as image:
            if image.width * image.height > MAX_PIXELS:
                raise SourceError(
                    location, f"it has {image.width} x {image.height} pixels; the limit is {MAX_PIXELS:,}"
                )
            grey = np.asarray(image.convert("F"))
    except (OSError, ValueError, SyntaxError, Image.DecompressionBombError) as error:
        cause = "its format is unknown" if isinstance(error, Image.UnidentifiedImageError) else error
        raise SourceError(location, f"it cannot be read as a picture: {cause}") from error
    return grey > grey.max() / 2


def _read_homography(location: str) -> np.ndarray:
    table = read_table(location)
    matrix = table.numbers({f"value {column + 1}": column for column in range(table.width)})
    if matrix.shape != (3, 3):
        raise SourceError(location, f"a homography has 3 rows of 3 numbers, not {len(matrix)} of {table.width}")
    if not np.isfinite(matrix).all() or np.linalg.matrix_rank(matrix) < 3:
        raise SourceError(location, "the homography cannot be inverted")
    return matrix


def _project(homography: np.ndarray, points: np.ndarray) -> np.ndarray:
    lifted = points @ homography[:, :2].T + homography[:, 2]
    with np.errstate(divide="ignore", invalid="ignore"):
        return lifted[:, :2] / lifted[:, 2:]


def _centres(low: np.ndarray, shape: np.ndarray) -> np.ndarray:
    """The (X * Y, 2) centres, in metres, of a block of cells."""
    return (np.indices(tuple(shape)).reshape(2, -1).T + low + 0.5) * CELL_M
