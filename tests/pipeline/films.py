"""Small videos for tests, written by the ffmpeg program so that they owe nothing to the code that reads them."""

import shlex
import shutil
import subprocess

import cv2
import numpy as np
import pytest

from footfall.pipeline.video.probing import probe
from footfall.pipeline.video.sampling import Sampler

H264 = "-c:v libx264 -preset veryfast -crf 14 -g 25"
X265 = "-c:v libx265 -preset ultrafast -crf 12 -x265-params log-level=none:pools=none:frame-threads=1:keyint=25"
VP9 = "-c:v libvpx-vp9 -deadline realtime -cpu-used 8 -crf 12 -b:v 0 -g 25"
AV1 = "-c:v libaom-av1 -usage realtime -cpu-used 8 -crf 12 -g 25"


def hdr(transfer):
    """The filter that shows an ordinary picture in HDR, with its white at 203 nits."""
    source = "tin=bt709:pin=bt709:min=170m:rin=tv"
    return f"zscale={source}:t={transfer}:p=bt2020:m=bt2020nc:npl=203:agamma=0,format=yuv420p10le"


HLG, PQ = hdr("arib-std-b67"), hdr("smpte2084")


def ffmpeg(source, options, path, before="", data=None):
    if not shutil.which("ffmpeg"):
        pytest.skip("the ffmpeg program makes this test's videos")
    inputs = [*shlex.split(before), "-i", str(source)]
    command = ["ffmpeg", "-v", "error", "-y", "-filter_threads", "1", "-threads", "1", *inputs, *shlex.split(options)]
    subprocess.run([*command, "-threads", "1", str(path)], input=data or b"", check=True)
    return path


def write(pictures, path, fps, options=H264):
    """(T, H, W, 3) RGB."""
    raw = f"-f rawvideo -pix_fmt rgb24 -s {pictures.shape[2]}x{pictures.shape[1]} -r {fps}"
    return ffmpeg("-", f"-pix_fmt yuv420p {options}", path, raw, pictures.astype(np.uint8).tobytes())


def sampler_of(path, threads=1):
    return Sampler(probe(str(path), "id"), threads)


def wall(seed, size):
    """A picture of overlapping coloured blocks."""
    rng = np.random.default_rng(seed)
    picture = np.full((size[1], size[0], 3), 120, np.uint8)
    for _ in range(size[0] * size[1] // 150):
        corner = rng.integers(-20, size)
        colour = rng.integers(50, 190) + rng.integers(-25, 25, 3)
        cv2.rectangle(picture, corner.tolist(), (corner + rng.integers(5, 40, 2)).tolist(), colour.tolist(), -1)
    return cv2.GaussianBlur(picture, (0, 0), 1.2)


def pan(seed, lefts_px, size=(256, 144)):
    """The views of a camera that slides along a wall."""
    picture = wall(seed, (max(lefts_px) + size[0], size[1]))
    return np.array([picture[:, left : left + size[0]] for left in lefts_px])
