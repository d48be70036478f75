"""The cameras and images of a COLMAP model, as text or binary. Its points, which are most of it, are never read."""

import re
import struct
from collections.abc import Iterator
from pathlib import Path, PurePosixPath
from typing import IO, Any

import numpy as np
from scipy.spatial.transform import Rotation

from footfall.errors import SourceError
from footfall.pipeline.given.lenses import COLMAP_MODELS, Intrinsics, colmap_camera
from footfall.pipeline.given.paths import PoseFile

POINT_BYTES = 24

type Image = tuple[str, int, list[float]]
"""Its name, its camera, and the camera from the world as qw, qx, qy, qz, tx, ty, tz."""


def read_colmap(path: Path) -> PoseFile:
    """From the model's folder, the one above `0` or `sparse/0`, or its file of images."""
    places = (path / folder / name for folder in ("", "0", "sparse/0") for name in ("images.bin", "images.txt"))
    if not (file := next((each for each in (path, *places) if each.is_file()), None)):
        raise SourceError(str(path), "there is no COLMAP model there: no images.bin or images.txt")
    binary = file.suffix == ".bin"
    images = _read(file, _binary_images if binary else _text_images)
    cameras = dict(_read(file.with_stem("cameras"), _binary_cameras if binary else _text_cameras))
    if not images:
        raise SourceError(str(file), "it has no images")
    images.sort(key=lambda image: _number(file, image[0]))
    frame = np.array([_number(file, name) for name, _, _ in images])
    if len(set(frame)) < len(frame):
        raise SourceError(str(file), "two of its images have one number, so they are not the frames of one video")
    used = {cameras.get(camera) for _, camera, _ in images}
    poses = np.array([pose for _, _, pose in images])
    if None in used or not np.allclose(np.linalg.norm(poses[:, :4], axis=1), 1, atol=0.01):
        raise SourceError(str(file), "an image has an unknown camera, or no unit quaternion")
    rotation = Rotation.from_quat(poses[:, :4], scalar_first=True).inv()
    world_from_camera = np.dstack([rotation.as_matrix(), -rotation.apply(poses[:, 4:])])
    # With a camera for each image, as COLMAP may make, the focal length is their median.
    lens = sorted(filter(None, used), key=lambda each: each.in_pixels.focal)[len(used) // 2]
    return PoseFile(str(file), "some frames", frame - min(frame[0], 1), world_from_camera, lens)


def _number(file: Path, name: str) -> int:
    if not (digits := re.findall(r"[0-9]+", PurePosixPath(name).stem)) or len(digits[-1]) > 9:
        raise SourceError(str(file), f"the name of the image {name[:80]!r} does not end in the number of its frame")
    return int(digits[-1])


def _read(path: Path, parse: Any) -> list[Any]:
    try:
        with path.open("rb") as file:
            return list(parse(file))
    except OSError as error:
        raise SourceError(str(path), error.strerror or str(error)) from error
    except ValueError, OverflowError, struct.error:
        raise SourceError(str(path), "it is truncated, or not as COLMAP writes it") from None


def _text_images(file: IO[bytes]) -> Iterator[Image]:
    for line in file:
        if line.strip() and not line.startswith(b"#"):
            _, *pose, camera, name = line.decode(errors="replace").split(maxsplit=9)
            yield name.strip(), int(camera), np.array(pose, float).reshape(7).tolist()
            if len(next(file, b"").split()) % 3:  # its points, of which there may be none
                raise ValueError


def _text_cameras(file: IO[bytes]) -> Iterator[tuple[int, Intrinsics]]:
    for line in file:
        if line.strip() and not line.startswith(b"#"):
            camera, model, *numbers = line.decode().split()
            yield int(camera), colmap_camera(file.name, model, list(map(float, numbers)))


def _binary_images(file: IO[bytes]) -> Iterator[Image]:
    for _ in range(*_unpack(file, "Q")):
        _, *pose, camera = _unpack(file, "I7dI")
        name = bytes(iter(lambda: _unpack(file, "B")[0], 0))
        file.seek(POINT_BYTES * _unpack(file, "Q")[0], 1)
        yield name.decode(errors="replace"), camera, pose


def _binary_cameras(file: IO[bytes]) -> Iterator[tuple[int, Intrinsics]]:
    known = {number: (name, 2 + focals + terms) for name, (number, _, focals, terms) in COLMAP_MODELS.items()}
    for _ in range(*_unpack(file, "Q")):
        camera, model, *size = _unpack(file, "IiQQ")
        name, parameters = known.get(model, (f"number {model}", 0))
        yield camera, colmap_camera(file.name, name, [*size, *_unpack(file, f"{parameters}d")])


def _unpack(file: IO[bytes], layout: str) -> tuple[Any, ...]:
    return struct.unpack(f"<{layout}", file.read(struct.calcsize(f"<{layout}")))
