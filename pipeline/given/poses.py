"""Files of poses, told apart by what they hold. All but COLMAP's take the camera's axes to the world's."""

import zlib
from io import BytesIO
from pathlib import Path
from zipfile import BadZipFile

import numpy as np
from scipy.spatial.transform import Rotation

from footfall.errors import SourceError
from footfall.pipeline.given.colmap import read_colmap
from footfall.pipeline.given.lenses import Intrinsics
from footfall.pipeline.given.paths import PoseFile
from footfall.pipeline.given.records import Calibration
from footfall.pipeline.importers.tables import read_small_file, read_table

TUM_COLUMNS = ("timestamp", "tx", "ty", "tz", "qx", "qy", "qz", "qw")


def read_poses(location: str, size: tuple[int, int]) -> PoseFile:
    """size: the video's, upright."""
    path = Path(location)
    if path.is_dir() or path.name in ("images.txt", "images.bin"):
        return read_colmap(path)
    if path.suffix.lower() != ".npz":
        return _read_text(location)
    arrays = _arrays(location)
    if {"data", "inds"} <= arrays.keys():
        poses = _matrices(location, arrays["data"])
        if arrays["inds"].shape != (len(poses),):
            raise SourceError(location, "its inds do not number its poses")
        return PoseFile(location, "some frames", arrays["inds"].astype(int), poses, _vipe_lens(path))
    match sorted(arrays.values(), key=np.ndim):
        case [lens, poses] if lens.shape == (3, 3):
            poses = _matrices(location, poses)
            return PoseFile(location, "all frames", np.arange(len(poses)), poses, _sekai_lens(location, lens, size))
    raise SourceError(location, "it has neither ViPE's arrays (data, inds) nor Sekai's (one 3 x 3, and the poses)")


def _read_text(location: str) -> PoseFile:
    table = read_table(location)
    if table.width == 12:
        poses = table.numbers({f"value {at + 1}": at for at in range(12)}).reshape(-1, 3, 4)
        return PoseFile(location, "all frames", np.arange(len(poses)), poses)
    if table.width != len(TUM_COLUMNS):
        raise table.error(table.first_line, f"it has {table.width} values, where TUM has 8 and KITTI 12")
    rows = table.numbers({name: at for at, name in enumerate(TUM_COLUMNS)})
    if (wrong := abs(np.linalg.norm(rows[:, 4:], axis=1) - 1) > 0.01).any():
        raise table.error(list(table.rows)[wrong.argmax()], "its last four values are not a unit quaternion")
    return PoseFile(
        location, "seconds", rows[:, 0], np.dstack([Rotation.from_quat(rows[:, 4:]).as_matrix(), rows[:, 1:4]])
    )


def _arrays(location: str) -> dict[str, np.ndarray]:
    try:
        return {name: each.astype(float) for name, each in np.load(BytesIO(read_small_file(location))).items()}
    except ValueError, TypeError, AttributeError, EOFError, OSError, MemoryError, BadZipFile, zlib.error:
        raise SourceError(location, "it is not an .npz file of numbers") from None


def _matrices(location: str, array: np.ndarray) -> np.ndarray:
    if array.shape[1:] not in ((3, 4), (4, 4)):
        raise SourceError(location, f"its poses have the shape {array.shape}, and not (N, 4, 4)")
    return array[:, :3]


def _vipe_lens(poses: Path) -> Intrinsics | None:
    """ViPE writes pose/NAME.npz, intrinsics/NAME.npz and intrinsics/NAME_camera.txt."""
    path = poses.parent.parent / "intrinsics" / poses.name
    if not path.exists():
        return None
    rows, kinds = _arrays(str(path)).get("data", np.empty(0)), path.with_name(f"{path.stem}_camera.txt")
    kind = b"".join(read_small_file(str(kinds)).split()[1:2]).decode(errors="replace") if kinds.exists() else "PINHOLE"
    if not rows.size or (kind, rows.shape[1:]) not in (("PINHOLE", (4,)), ("MEI", (5,))):
        raise SourceError(
            str(path), f"its camera is {kind[:40]} with data of shape {rows.shape}; PINHOLE and MEI are read"
        )
    fx, fy, cx, cy, *xi = np.median(rows, axis=0).tolist()
    # Unless it was told otherwise, it puts the centre at half the size of the picture that it saw.
    size = (2 * cx, 2 * cy) if (2 * cx).is_integer() and (2 * cy).is_integer() else None
    return Intrinsics(str(path), Calibration((fx, fy), (cx, cy), "unified" if xi else "pinhole", tuple(xi)), size)


def _sekai_lens(location: str, matrix: np.ndarray, size: tuple[int, int]) -> Intrinsics:
    """Its rows have been divided by the picture's width and height."""
    (fx, _, cx), (_, fy, cy) = (matrix[:2] * np.reshape(size, (2, 1))).tolist()
    return Intrinsics(location, Calibration((fx, fy), (cx, cy)))
