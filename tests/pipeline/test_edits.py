from dataclasses import replace

import av
import cv2
import numpy as np
import pytest

from footfall.pipeline.clips import find_shots
from footfall.pipeline.video.edits import find_edits
from footfall.pipeline.video.reel import Reel

from .films import H264, ffmpeg, pan, sampler_of, wall, write

TICKS, MIDDLE = 60, 30
HERE, THERE = (pan(seed, range(0, 3 * TICKS, 3)).astype(float) for seed in (1, 2))


def blend(first, second, start, length):
    share = np.clip((np.arange(TICKS) - start + 0.5) / length, 0, 1)[:, None, None, None]
    return first * (1 - share) + second * share


def card():
    picture = np.full(HERE.shape[1:], 30, np.uint8)
    return cv2.putText(picture, "ROME", (85, 80), cv2.FONT_HERSHEY_SIMPLEX, 1.1, (240, 240, 240), 3)


def passer_by(ticks):
    """A dark coat, wider than the picture, that crosses it."""
    pictures, coat = HERE.copy(), 30 + cv2.GaussianBlur(wall(3, (340, 144)), (0, 0), 5) / 8
    for tick, left in enumerate(np.linspace(-300, 220, ticks).astype(int), start=MIDDLE - ticks // 2):
        pictures[tick, :, max(left, 0) : left + 340] = np.roll(coat, 7 * tick, 0)[:, max(-left, 0) : 256 - left]
    return pictures


def quick_turn():
    """By one and a half pictures in under a second."""
    progress = np.clip((np.arange(TICKS) - MIDDLE + 4) / 8, 0, 1)
    return pan(1, (np.arange(TICKS) + 192 * (1 - np.cos(np.pi * progress))).astype(int))


# The pictures, and the ticks at which the first shot should end and the last begin.
EDITS = {
    "cut": lambda: (blend(HERE, THERE, MIDDLE, 0.1), 30, 30),
    "jump cut": lambda: (pan(1, [3 * tick + 70 * (tick >= MIDDLE) for tick in range(TICKS)]), 30, 30),
    "fade through black": lambda: (blend(blend(HERE, 0, 24, 6), THERE, 30, 6), 24, 36),
    "fade through white": lambda: (blend(blend(HERE, 255, 26, 4), THERE, 30, 4), 26, 34),
    "fade and back": lambda: (blend(blend(HERE, 0, 24, 6), HERE, 30, 6), 24, 36),
    "short dissolve": lambda: (blend(HERE, THERE, 27, 6), 27, 33),
    "long dissolve": lambda: (blend(HERE, THERE, 22, 16), 22, 38),
    "title card": lambda: (blend(blend(HERE, card(), 20, 0.1), HERE, 40, 0.1), 20, 40),
    "title card faded in": lambda: (blend(blend(HERE, card(), 16, 6), THERE, 38, 6), 16, 44),
}
NO_EDITS = {
    "walk": lambda: HERE,
    "standing still": lambda: HERE[[0] * TICKS],
    "quick passer-by": lambda: passer_by(6),
    "slow passer-by": lambda: passer_by(14),
    "quick turn": quick_turn,
    "into the shade": lambda: blend(HERE, HERE / 2, 28, 4),
    "caption that appears": lambda: blend(HERE, np.maximum(HERE, card()), MIDDLE, 0.1),
}
DRESSINGS = {
    "plain": "null",
    "watermark": "drawbox=10:10:70:26:white:4,drawbox=190:110:50:20:black:fill",
    "black bars": "pad=400:144:72:0",
    "portrait": "transpose",
}


def shots_of(sampler, section_ticks=10_000):
    ticks = range(sampler.video.ticks)
    sections = [ticks[start : start + section_ticks] for start in ticks[::section_ticks]]
    return find_shots(sampler.video, {section: find_edits(sampler, section) for section in sections})


def film(pictures, folder, dressing="plain"):
    return sampler_of(write(pictures, folder / "a.mp4", 10, f"{H264} -vf {DRESSINGS[dressing]}"))


@pytest.mark.parametrize("dressing", DRESSINGS)
@pytest.mark.parametrize("edit", EDITS)
def test_no_shot_spans_an_edit(tmp_path, edit, dressing):
    pictures, end, start = EDITS[edit]()
    shots = shots_of(film(pictures, tmp_path, dressing))
    assert len(shots) > 1
    assert (shots[0].start, shots[-1].stop) == (0, TICKS)
    if edit in ("cut", "jump cut", "title card"):
        assert (shots[0].stop, shots[-1].start) == (end, start)
    else:
        assert end - 10 <= shots[0].stop <= end + 2
        assert start - 2 <= shots[-1].start <= start + 10


@pytest.mark.parametrize("dressing", DRESSINGS)
@pytest.mark.parametrize("event", NO_EDITS)
def test_what_happens_on_a_walk_ends_no_shot(tmp_path, event, dressing):
    assert shots_of(film(NO_EDITS[event](), tmp_path, dressing)) == [range(TICKS)]


def test_the_borders_of_sections_change_no_shot(tmp_path):
    pictures = np.concatenate([EDITS[edit]()[0][10:50] for edit in ("long dissolve", "fade and back", "jump cut")])
    sampler = film(pictures, tmp_path)
    whole = shots_of(sampler)
    assert len(whole) >= 5
    for section_ticks in (7, 20):
        assert shots_of(sampler, section_ticks) == whole


def test_seconds_without_a_frame_belong_to_no_shot(tmp_path):
    paused = f"{H264} -vf \"setpts='PTS+gte(N,30)*4/TB'\" -vsync passthrough"
    first, last = shots_of(sampler_of(ffmpeg(film(HERE, tmp_path).video.location, paused, tmp_path / "b.mkv")))
    assert (first.stop, last.start) == (35, 65)


def test_a_video_of_two_frames_is_one_shot(tmp_path):
    assert shots_of(film(HERE[:2], tmp_path)) == [range(2)]


@pytest.mark.slow
def test_real_footage_has_its_two_fades_and_no_other_edit(test_data):
    for path in test_data.glob("*/*.mp4"):
        sampler = sampler_of(path)
        borders = [tick for shot in shots_of(sampler) for tick in (shot.start, shot.stop)]
        fade = [142, 150] if path.stem in ("dusk", "drone_lake") else []
        assert borders == pytest.approx([0, *fade, sampler.video.ticks], abs=2), path.name


def test_a_picture_that_changes_shape_starts_a_shot_in_its_own_shape(tmp_path):
    parts = [write(part, tmp_path / f"{len(part)}.ts", 10) for part in (HERE[:20, :, :112], HERE[20:])]
    (tmp_path / "list.txt").write_text("".join(f"file {part.name}\n" for part in parts))
    sampler = sampler_of(ffmpeg(tmp_path / "list.txt", "-c copy", tmp_path / "a.ts", before="-f concat"))

    assert shots_of(sampler) == [range(20), range(20, TICKS)]
    assert sampler.frames(range(20, 25), 256 * 144).size == (256, 144)


@pytest.mark.parametrize("seconds", [3, 5])
def test_no_shot_spans_a_slow_dissolve_between_real_walks(test_data, tmp_path, seconds):
    first, second = (test_data / f"walks/{name}.mp4" for name in ("quiet_sidewalk", "arcade"))
    mixed = f"-i {second} -filter_complex xfade=duration={seconds}:offset=5 -t 15 {H264}"
    before, *_, after = shots_of(sampler_of(ffmpeg(first, mixed, tmp_path / "a.mp4")))

    assert 30 < before.stop < 50 + 2 * seconds
    assert 50 + 8 * seconds < after.start < 70 + 10 * seconds


@pytest.mark.parametrize("pixels", [64 * 48, 320 * 180], ids=["shrunk", "enlarged"])
def test_frames_kept_from_the_search_are_those_that_decoding_gives(tmp_path, pixels):
    pictures = np.random.default_rng(0).integers(256, size=(20, 96, 128, 3))
    plain = sampler_of(write(pictures, tmp_path / "noise.mp4", 10))
    decoded, keeping = plain.frames(range(5, 15), pixels), replace(plain, reel=Reel("id", range(20), pixels))
    find_edits(keeping, range(20))
    (tmp_path / "noise.mp4").unlink()

    kept = keeping.frames(range(5, 15), pixels)

    assert np.array_equal(kept.rgb, decoded.rgb) and np.array_equal(kept.time_s, decoded.time_s)


@pytest.mark.parametrize("matrix", ["ITU601", "ITU709"])
@pytest.mark.parametrize("levels", ["MPEG", "JPEG"])
def test_shrinking_keeps_colours(tmp_path, matrix, levels):
    colour = np.full((96, 128, 3), (40, 200, 90), np.uint8)
    frame = av.VideoFrame.from_ndarray(colour, "rgb24").reformat(
        format="yuv420p", dst_colorspace=matrix, dst_color_range=levels
    )
    with av.open(tmp_path / "green.mp4", "w") as file:
        stream = file.add_stream("libx264", 10, width=128, height=96)
        stream.codec_context.colorspace, stream.codec_context.color_range = frame.colorspace, frame.color_range
        for frame.pts in range(5):
            file.mux(stream.encode(frame))
        file.mux(stream.encode())

    shrunk = sampler_of(tmp_path / "green.mp4").frames(range(3), 64 * 48)

    np.testing.assert_allclose(shrunk.rgb.mean((0, 1, 2)), colour[0, 0], atol=4)
