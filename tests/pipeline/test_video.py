import os
import shutil
from dataclasses import astuple

import av
import fsspec
import numpy as np
import pytest

from footfall.errors import SourceError
from footfall.pipeline.video.hdr import PQ as PQ_TRANSFER
from footfall.pipeline.video.hdr import tone_map

from .films import AV1, H264, HLG, PQ, VP9, X265, ffmpeg, pan, sampler_of, write

FPS, SECONDS, SIZE = 30, 3, (256, 144)
PIXELS, TICKS = SIZE[0] * SIZE[1], range(30)
SOUND = "-f lavfi -i sine=d=9"
NOISE = 3.5  # grey levels; the frame before or after differs by three times as much

KINDS = {
    "copy.mov": "-c copy",
    "copy.mkv": "-c copy",
    "copy.ts": "-c copy",
    "copy.m2ts": "-c copy",
    "copy.flv": "-c copy",
    "mpeg4.avi": "-c:v mpeg4 -q:v 2",
    "reordered.avi": H264,
    "fragmented.mp4": "-c copy -movflags frag_keyframe+empty_moov",
    "open_gop.mp4": f"{H264} -x264-params open-gop=1:b-adapt=0",
    "open_gop.ts": f"{H264} -x264-params open-gop=1:b-adapt=0",
    "one_key_frame.ts": f"{H264} -g 999",
    "hevc.mov": X265,
    "hevc.mkv": X265,
    "hevc.ts": X265,
    "hevc_layers.mp4": f"{X265}:temporal-layers=1",
    "vp9.webm": VP9,
    "vp9.mp4": VP9,
    "av1.mp4": AV1,
    "av1.webm": AV1,
    "ten_bits.mp4": f"{H264} -pix_fmt yuv422p10le",
    "full_range.mp4": f"{H264} -vf scale=out_range=pc -color_range pc",
    "bt709.mp4": f"{H264} -vf zscale=min=170m:m=709 -colorspace bt709",
    "hlg.mov": f"{X265} -vf {HLG}",
    "pq.webm": f"{VP9} -vf {PQ}",
    "late.mp4": "-c copy -output_ts_offset 1000",
    "late.mkv": "-c copy -output_ts_offset 200000",
    "wrapping.ts": "-c copy -output_ts_offset 95441",
    "long_sound.mp4": f"{SOUND} -c:v copy",
    "long_sound.mkv": f"{SOUND} -c:v copy -c:a aac",
    "long_sound.ts": f"{SOUND} -c:v copy",
    "live.mkv": "-c copy -live 1",
    "latin_1_title.mkv": "-c copy -metadata title=caf\udce9",
}


@pytest.fixture(scope="module")
def truth():
    return pan(0, range(0, 3 * FPS * SECONDS, 3))


@pytest.fixture(scope="module")
def clean(truth, tmp_path_factory):
    return write(truth, tmp_path_factory.mktemp("clean") / "clean.mp4", FPS)


def difference(one, other):
    return np.abs(one.astype(float) - other).mean(axis=tuple(range(1, one.ndim))).max()


def read_all(path):
    sampler = sampler_of(path)
    return sampler.frames(range(sampler.video.ticks), PIXELS)


@pytest.mark.parametrize("name", KINDS)
def test_codec_and_container_change_no_frame_or_time_wherever_a_clip_starts(truth, clean, tmp_path, name):
    sampler = sampler_of(ffmpeg(clean, KINDS[name], tmp_path / name))
    assert sampler.video.ticks == len(TICKS)
    whole = sampler.frames(TICKS, PIXELS)
    assert difference(whole.rgb, truth[::3]) < NOISE
    assert whole.time_s == pytest.approx(np.array(TICKS) / 10, abs=1e-3)
    assert astuple(whole.window)[:4] == (0, 0, 1, 1)
    for start in (1, 8, 9, 16, 25, 29):
        assert np.array_equal(sampler.frames(TICKS[start : start + 2], PIXELS).rgb, whole.rgb[start : start + 2])
    greys = [
        np.array([grey for _, grey in each.pictures(TICKS[:2], (96, 54), "gray")])
        for each in (sampler, sampler_of(clean))
    ]
    assert difference(*greys) < NOISE


@pytest.mark.parametrize("threads", [1, 3])
@pytest.mark.parametrize("codec", [H264, X265], ids=["h264", "hevc"])
@pytest.mark.parametrize("clock", ["N/59.94", "N/14", "N/45+0.2*sin(N/11)+gt(N,50)*0.4"])
def test_each_tick_gets_its_nearest_frame_intact_though_others_are_skipped(clean, tmp_path, clock, codec, threads):
    retimed = f"-vf \"settb=1/9000,setpts='({clock})/TB'\" -vsync passthrough -enc_time_base 1/9000 {codec}"
    path = ffmpeg(clean, retimed, tmp_path / "a.mp4")
    with av.open(path) as container:
        every = [(frame.time, frame.to_ndarray(format="rgb24")) for frame in container.decode()]
    times_s = np.array([time_s for time_s, _ in every]) - every[0][0]
    sampler = sampler_of(path, threads)
    ticks = range(3, sampler.video.ticks)
    nearest = [np.abs(times_s - (tick / 10 - 1e-3)).argmin() for tick in ticks]
    frames = sampler.frames(ticks, PIXELS)
    assert frames.time_s == pytest.approx(times_s[nearest])
    assert np.array_equal(frames.rgb, [every[index][1] for index in nearest])


@pytest.mark.parametrize(("turn", "tag"), [("transpose=1", 90), ("hflip,vflip", 180), ("transpose=2", 270)])
def test_a_rotation_tag_stands_the_picture_up_as_a_player_does(truth, clean, tmp_path, turn, tag):
    turned = ffmpeg(clean, f"{H264} -vf scale=512:144,setsar=1/2,{turn}", tmp_path / "turned.mp4")
    path = ffmpeg(turned, f"-c copy -metadata:s:v rotate={tag}", tmp_path / "tagged.mov")
    frames, played = read_all(path), read_all(ffmpeg(path, H264, tmp_path / "played.mp4"))
    assert difference(frames.rgb, played.rgb) < NOISE
    assert difference(frames.rgb, truth[::3]) < NOISE
    assert astuple(frames.window)[:4] == (0, 0, 2, 1)


@pytest.mark.parametrize(
    ("name", "options", "source_box"),
    [
        ("wide_pixels.mp4", f"{H264} -vf scale=192:144,setsar=4/3", (0, 0, 192, 144)),
        ("wide_pixels.webm", f"{VP9} -vf scale=192:144,setsar=4/3", (0, 0, 192, 144)),
        ("odd.webm", f"{VP9} -vf scale=341:191,setsar=1", (0, 0, 341, 191)),
        ("4k.mp4", "-t 0.3 -r 60 -vf scale=3840:2160 -c:v libx264 -preset ultrafast", (0, 0, 3840, 2160)),
        ("letterbox.mp4", f"{H264} -vf pad=256:200:0:28", (0, 28, 256, 172)),
        ("pillarbox.mp4", f"{H264} -vf pad=800:144:272:0", (272, 0, 528, 144)),
        ("framed.mp4", f"{H264} -vf pad=320:240:32:48", (32, 48, 288, 192)),
        ("logo_in_bar.mp4", f"{H264} -vf pad=400:144:72:0,drawbox=8:8:40:16:white:fill", (72, 0, 328, 144)),
    ],
)
def test_the_window_says_where_a_stretched_or_barred_picture_lies(truth, clean, tmp_path, name, options, source_box):
    frames = read_all(ffmpeg(clean, options, tmp_path / name))
    assert frames.size == pytest.approx(SIZE, abs=3)
    box = frames.window.source_boxes(np.array([0, 0, *frames.size]))
    assert box == pytest.approx(source_box, abs=3.5)
    scale = np.subtract(source_box[2:], source_box[:2]) / SIZE
    x, y = (
        ((np.arange(count) + 0.5) * (box[axis + 2] - box[axis]) / count + box[axis] - source_box[axis]) / scale[axis]
        for axis, count in enumerate(frames.size)
    )
    assert difference(frames.rgb, truth[::3][: len(frames), y.astype(int)][:, :, x.astype(int)]) < 1.3 * NOISE


@pytest.mark.parametrize(
    "filling",
    [
        "split[a][b];[a]scale=400:144,boxblur=8[c];[c][b]overlay=72",
        "pad=400:144:72:0:0x5080c0",
        "pad=400:144:72:0,fillborders=72:72:mode=mirror",
        "pad=400:144:72:0,fillborders=72:72:mode=smear",
    ],
)
def test_sides_that_an_editor_filled_in_are_cut_off(clean, tmp_path, filling):
    frames = read_all(ffmpeg(clean, f"{H264} -vf '{filling}'", tmp_path / "a.mp4"))
    assert frames.window.source_boxes(np.array([0, 0, *frames.size])) == pytest.approx((75, 0, 325, 144), abs=3.5)


@pytest.mark.parametrize(("played_fps", "captured_fps"), [(7.5, 30), (120, 30), (30, 30), (30, 36)])
def test_a_capture_rate_in_a_tag_gives_the_time_as_it_was_lived(truth, tmp_path, played_fps, captured_fps):
    tag = f"-movflags use_metadata_tags -metadata com.android.capture.fps={captured_fps}.000000"
    frames = read_all(write(truth, tmp_path / "a.mp4", played_fps, f"{H264} {tag}"))
    assert frames.time_s == pytest.approx(np.array(TICKS) / 10, abs=1e-3)
    assert difference(frames.rgb, truth[::3]) < NOISE


def test_a_black_sky_is_not_taken_for_a_bar(clean, tmp_path):
    assert read_all(ffmpeg(clean, f"{H264} -vf drawbox=0:0:256:40:black:fill", tmp_path / "a.mp4")).window.top_px == 0


def test_highlights_brighter_than_white_are_not_clipped():
    signal = np.array([0.58, 0.65, 0.75]) * 65535  # 200, 400 and 1,000 nits
    white, brighter, brightest = tone_map(np.tile(signal[:, None], (1, 1, 3)).astype(np.uint16), PQ_TRANSFER)[0, :, 1]
    assert 225 < white < brighter < brightest < 255


def test_a_trimmed_copy_starts_at_its_first_shown_frame(truth, clean, tmp_path):
    frames = read_all(ffmpeg(clean, "-c copy", tmp_path / "a.mp4", before="-ss 0.5"))
    assert difference(frames.rgb, truth[15::3]) < NOISE


def test_a_broadcast_that_starts_between_key_frames_starts_at_the_next(truth, clean, tmp_path):
    whole = ffmpeg(clean, "-c copy", tmp_path / "a.ts").read_bytes()
    (tmp_path / "b.ts").write_bytes(whole[188 * 30 :])
    assert difference(read_all(tmp_path / "b.ts").rgb, truth[25::3]) < NOISE


def test_cover_art_is_not_taken_for_the_video(clean, tmp_path):
    cover = ffmpeg(clean, "-frames:v 1 -s 300x300", tmp_path / "cover.jpg")
    art = "-map 0 -map 1 -c:v copy -disposition:v:0 attached_pic"
    assert np.array_equal(read_all(ffmpeg(cover, f"-i {clean} {art}", tmp_path / "a.mp4")).rgb, read_all(clean).rgb)
    with pytest.raises(SourceError, match="sound only"):
        sampler_of(ffmpeg(cover, f"{SOUND} {art}", tmp_path / "song.mp4"))


@pytest.mark.parametrize(
    "name", ["a [1] (b) 散歩 نزهة.MP4", "concat:a|b%03d*?.jpg", os.fsdecode(b"caf\xe9.mp4"), "a.m3u8"]
)
def test_a_files_name_does_not_matter(clean, tmp_path, name):
    assert np.array_equal(read_all(shutil.copy(clean, tmp_path / name)).rgb, read_all(clean).rgb)


def test_a_uri_is_read_like_a_file(clean):
    with fsspec.open("memory://films/a.mp4", "wb") as file:
        file.write(clean.read_bytes())
    assert np.array_equal(read_all("memory://films/a.mp4").rgb, read_all(clean).rgb)


@pytest.mark.parametrize(
    ("content", "cause"),
    [
        (None, "No such file"),
        (b"", "empty"),
        (b"A walk in Rome\n" * 500, "it is text"),
        (b"<!DOCTYPE html><html>Sign in</html>", "web page"),
        (b"#EXTM3U\n#EXT-X-TARGETDURATION:3\n#EXTINF:3,\nclean.mp4\n#EXT-X-ENDLIST\n", "playlist"),
        (b"ffconcat version 1.0\nfile clean.mp4\n", "playlist"),
        (np.random.default_rng(0).bytes(100_000), "not a video in a known container"),
    ],
    ids=lambda value: value if isinstance(value, str) else "",
)
def test_a_file_that_is_no_video_says_what_it_is(clean, tmp_path, content, cause):
    shutil.copy(clean, tmp_path)
    if content is not None:
        (tmp_path / "a.mp4").write_bytes(content)
    with pytest.raises(SourceError) as error:
        sampler_of(tmp_path / "a.mp4")
    assert cause in error.value.cause


@pytest.mark.parametrize(
    ("name", "options", "cause"),
    [
        ("a.png", "-frames:v 1", "picture"),
        ("a.jpg", "-frames:v 1", "picture"),
        ("a.mp4", "-frames:v 1", "single picture"),
        ("a.mp3", f"{SOUND} -vn", "sound only"),
        ("a.wav", f"{SOUND} -vn", "sound only"),
        ("a.m4a", f"{SOUND} -vn", "sound only"),
        ("a.mp4", "-frames:v 2 -s 32x18", "32 x 18 pixels"),
        ("a.mkv", "-frames:v 2 -s 20000x96 -c:v mjpeg", "20000 x 96 pixels"),
        ("a.mp4", "-frames:v 2 -vf setsar=50", "50 times as wide"),
        ("a.mkv", "-vf setpts=PTS*100000 -vsync passthrough", "82 hours"),
    ],
)
def test_media_that_cannot_be_a_walk_says_why(clean, tmp_path, name, options, cause):
    with pytest.raises(SourceError) as error:
        sampler_of(ffmpeg(clean, options, tmp_path / name))
    assert cause in error.value.cause


def test_a_terabyte_of_nothing_is_not_read_through(tmp_path):
    with (tmp_path / "a.mp4").open("wb") as file:
        file.truncate(1 << 40)
    with pytest.raises(SourceError, match="not a video"):
        sampler_of(tmp_path / "a.mp4")


BREAKABLE = {name: KINDS[name] for name in ("copy.mov", "fragmented.mp4", "copy.mkv", "copy.ts", "vp9.webm", "av1.mp4")}
BREAKABLE |= {"index_first.mp4": "-c copy -movflags faststart", "hevc.mp4": X265, "late.mkv": KINDS["late.mkv"]}


@pytest.mark.parametrize("name", BREAKABLE)
def test_a_truncated_file_is_not_taken_for_a_shorter_video(clean, tmp_path, name):
    whole = ffmpeg(clean, BREAKABLE[name], tmp_path / name).read_bytes()
    for length in (101, 1501, len(whole) // 2 | 1, len(whole) * 3 // 4 | 1):
        (tmp_path / name).write_bytes(whole[:length])
        with pytest.raises(SourceError) as error:
            sampler_of(tmp_path / name)
        assert "truncated" in error.value.cause


@pytest.mark.parametrize("name", BREAKABLE)
def test_damage_in_the_middle_is_an_error_and_not_a_smeared_picture(clean, tmp_path, name):
    content = bytearray(ffmpeg(clean, BREAKABLE[name], tmp_path / name).read_bytes())
    start, length = len(content) * 2 // 5, len(content) // 10
    content[start : start + length] = bytes(length)
    (tmp_path / name).write_bytes(content)
    with pytest.raises(SourceError) as error:
        read_all(tmp_path / name)
    assert "damaged" in error.value.cause
