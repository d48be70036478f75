"""Image, CompressedImage and CameraInfo as arrays."""

import re
import struct
from typing import Any, NamedTuple, Self

import cv2
import numpy as np

from footfall.robot.ros.frames import UnusableError

DEPTHS = {"16UC1": "u2", "mono16": "u2", "32FC1": "f4"}
COLOURS = {
    "rgb8": (3, None),
    "bgr8": (3, cv2.COLOR_BGR2RGB),
    "8UC3": (3, cv2.COLOR_BGR2RGB),
    "rgba8": (4, cv2.COLOR_RGBA2RGB),
    "bgra8": (4, cv2.COLOR_BGRA2RGB),
    "mono8": (1, cv2.COLOR_GRAY2RGB),
    "yuv422": (2, cv2.COLOR_YUV2RGB_UYVY),
    "yuv422_yuy2": (2, cv2.COLOR_YUV2RGB_YUY2),
}
QUANTISATION = struct.Struct("<4xff")  # what compressedDepth puts before its PNG


def encoding_of(image: Any) -> str:
    """A compressed image's format is such as `16UC1; compressedDepth png`, or only `jpeg`."""
    return image.encoding if hasattr(image, "encoding") else re.split("[; ]", image.format)[0]


def depth_of(image: Any) -> np.ndarray:
    """(H, W) metres, and 0 or NaN where there is none."""
    if hasattr(image, "encoding"):
        pixels = _raw(image, _known(image, DEPTHS), 1)[..., 0]
    elif "rvl" in image.format:
        raise UnusableError("RVL is not read: record depth raw, or as PNG")
    else:
        pixels = _decoded(image.data[QUANTISATION.size * ("compressedDepth" in image.format) :], cv2.IMREAD_ANYDEPTH)
        if pixels.dtype == np.uint8:
            raise UnusableError(f"{image.format!r} has 8 bits a pixel, which is too few for depth")
        if "compressedDepth" in image.format and encoding_of(image) == "32FC1":
            scale, offset = QUANTISATION.unpack_from(image.data)
            return np.divide(scale, pixels - np.float32(offset), out=np.zeros(pixels.shape), where=pixels > 0)
    return pixels if pixels.dtype.kind == "f" else pixels / np.float32(1000)


def colour_of(image: Any) -> np.ndarray:
    """(H, W, 3) RGB."""
    if not hasattr(image, "encoding"):
        return _decoded(image.data, cv2.IMREAD_COLOR_RGB)
    channels, conversion = _known(image, COLOURS)
    pixels = _raw(image, "u1", channels)
    try:
        return pixels if conversion is None else cv2.cvtColor(pixels, conversion)
    except cv2.error as error:
        raise UnusableError(f"the image is not sound {image.encoding}") from error


class Pinhole(NamedTuple):
    """An image without distortion, and its (3, 3) intrinsics."""

    pixels: np.ndarray
    intrinsics: np.ndarray

    @classmethod
    def of(cls, pixels: np.ndarray, info: Any, rectified: bool) -> Self:
        """The image may have been scaled since the camera was calibrated."""
        k, p, d = (np.array(getattr(info, name if hasattr(info, name) else name.upper())) for name in "kpd")
        intrinsics, size = p.reshape(3, 4)[:, :3] if rectified and p[0] else k.reshape(3, 3), pixels.shape[1::-1]
        if not (intrinsics[0, 0] > 0 and info.width and info.height):
            raise UnusableError("its CameraInfo is not calibrated")
        scale = np.divide(size, (info.width, info.height))[:, None]
        intrinsics[:2] = intrinsics[:2] * scale + (scale - 1) / 2 * [0, 0, 1]
        if rectified or not d.any():
            return cls(pixels, intrinsics)
        model = cv2.fisheye if info.distortion_model == "equidistant" else cv2
        try:
            maps = model.initUndistortRectifyMap(intrinsics, d, np.eye(3), intrinsics, size, cv2.CV_32FC1)
        except cv2.error as error:
            raise UnusableError(f"{len(d)} numbers are no {info.distortion_model} distortion") from error
        return cls(cv2.remap(pixels.astype(pixels.dtype.type), *maps, cv2.INTER_NEAREST), intrinsics)


def registered(colour: Pinhole, depth: Pinhole, colour_from_depth: np.ndarray) -> np.ndarray:
    """The colour of each pixel of the depth image. One that has no depth is taken to be far off."""
    rows, columns = np.indices(depth.pixels.shape, np.float32)
    turn = colour.intrinsics @ colour_from_depth[:3, :3] @ np.linalg.inv(depth.intrinsics)
    nearness = np.divide(1, depth.pixels, out=np.zeros_like(rows), where=depth.pixels > 0)
    projection = np.column_stack([turn, colour.intrinsics @ colour_from_depth[:3, 3]]).astype(np.float32)
    shown = np.dstack([columns, rows, np.ones_like(rows), nearness]) @ projection.T
    return cv2.remap(colour.pixels, shown[..., :2] / shown[..., 2:].clip(1e-6), None, cv2.INTER_LINEAR)


def _known(image: Any, encodings: dict[str, Any]) -> Any:
    if image.encoding not in encodings:
        raise UnusableError(f"the encoding {image.encoding!r} is none of {', '.join(encodings)}")
    return encodings[image.encoding]


def _raw(image: Any, kind: str, channels: int) -> np.ndarray:
    dtype = np.dtype((">" if image.is_bigendian else "<") + kind)
    row_bytes = image.width * channels * dtype.itemsize
    if not (0 < row_bytes <= image.step and 0 < image.height * image.step == len(image.data)):
        raise UnusableError(f"{len(image.data):,} bytes are no {image.width} x {image.height} {image.encoding} image")
    return image.data.reshape(image.height, -1)[:, :row_bytes].copy().view(dtype).reshape(image.height, -1, channels)


def _decoded(content: np.ndarray, flags: int) -> np.ndarray:
    try:
        if (pixels := cv2.imdecode(content, flags)) is not None:
            return pixels
    except cv2.error:  # it is empty, or claims an absurd size
        pass
    raise UnusableError("the image is not a sound PNG or JPEG")
