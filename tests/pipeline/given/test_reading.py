"""Each format gives the same path and lens. COLMAP's files are written, and its lenses checked, by COLMAP itself."""

import subprocess
import sys

import numpy as np
import pytest
from scipy.spatial.transform import Rotation

from footfall.errors import SourceError
from footfall.pipeline.given.lenses import COLMAP_MODELS, read_intrinsics
from footfall.pipeline.given.mot import read_boxes
from footfall.pipeline.given.poses import read_poses
from footfall.pipeline.given.records import Calibration
from footfall.pipeline.steps.given.lens import Calibrated, rectify_frames
from footfall.pipeline.video.frames import Decoded, Window

from . import files

SIZE = (640, 360)
FRAME_S = np.cumsum([0, *np.tile([0.03, 0.05], 6)])  # a rate that varies
POSES = np.tile(np.eye(4), (len(FRAME_S), 1, 1))
POSES[:, :3] = np.dstack([Rotation.random(13, rng=0).as_matrix(), np.random.default_rng(0).normal(size=(13, 3))])
LENS = Calibration((500 / 640, 510 / 360), (0.5, 0.5))

# In a process of its own, since it brings a second OpenMP.
COLMAP = """
import os, sys, numpy as np, pycolmap
poses, rays = np.load("poses.npy"), np.load("rays.npy")
for name in sys.argv[1:]:
    camera = pycolmap.Camera.create_from_model_id(1, getattr(pycolmap.CameraModelId, name), 1000, 1280, 720)
    params = camera.params.copy()
    params[camera.focal_length_idxs()[-1]] = 1020
    params[camera.extra_params_idxs()] = 0.05 / -np.arange(1, 1 + len(camera.extra_params_idxs())) ** 2
    camera.params = params
    model = pycolmap.Reconstruction()
    model.add_camera_with_trivial_rig(camera)
    for frame, pose in enumerate(poses):
        image = pycolmap.Image(f"cam2/{frame + 1}.jpg", np.ones((frame, 2)), 1, 99 - frame)
        model.add_image_with_trivial_frame(image, pycolmap.Rigid3d(pose[:3]).inverse())
    for kind, write in (("text", model.write_text), ("binary", model.write_binary)):
        os.makedirs(f"{name}/{kind}")
        write(f"{name}/{kind}")
    np.save(f"{name}/pixels.npy", camera.img_from_cam(rays))
"""
RAYS = np.array([[0.5, -0.3, 1], [-0.1, 0.2, 1]])


@pytest.fixture(scope="module")
def colmap(tmp_path_factory):
    folder = tmp_path_factory.mktemp("colmap")
    np.save(folder / "poses.npy", POSES)
    np.save(folder / "rays.npy", RAYS)
    subprocess.run([sys.executable, "-c", COLMAP, *COLMAP_MODELS], cwd=folder, check=True)
    return folder


def read(location, frame_s=FRAME_S):
    file = read_poses(str(location), SIZE)
    return file.timed(frame_s, 1.0, metric=False), file.intrinsics and file.intrinsics.of_picture(SIZE)


def assert_true(path, rows=slice(None)):
    np.testing.assert_allclose(path.time_s, FRAME_S[rows], atol=1e-5)
    np.testing.assert_allclose(np.dstack([path.rotation, path.centre]), POSES[rows, :3], atol=1e-4)


def test_text_is_read_by_time_or_by_frame(tmp_path):
    assert_true(read(files.kitti(tmp_path / "a.txt", POSES))[0])
    assert_true(read(files.tum(tmp_path / "a.txt", FRAME_S[2:], POSES[2:]))[0], slice(2, None))
    assert_true(read(files.tum(tmp_path / "a.txt", FRAME_S + 1305031102.1, POSES))[0])


def test_a_tum_quaternion_ends_in_w_and_turns_the_camera_into_the_world(tmp_path):
    (tmp_path / "a.txt").write_text("0 0 0 0 0 0 0 1\n0.1 1 2 3 0 0.7071 0 0.7071\n")
    path, _ = read(tmp_path / "a.txt")
    np.testing.assert_allclose(path.rotation[1] @ [0, 0, 1] + path.centre[1], [2, 2, 3], atol=1e-4)


@pytest.mark.parametrize("kind", ["text", "binary"])
def test_a_colmap_model_gives_colmaps_own_poses_and_pixels(colmap, kind):
    for name in COLMAP_MODELS:
        path, lens = read(colmap / name / kind)
        assert_true(path)
        np.testing.assert_allclose(2 * Calibrated(lens, SIZE).pixels(RAYS), np.load(colmap / name / "pixels.npy"))
        assert read_intrinsics(str(colmap / name / "text/cameras.txt")).of_picture(SIZE) == lens


def test_a_truncated_colmap_model_is_named(colmap, tmp_path):
    (colmap / "PINHOLE/binary").copy(model := tmp_path / "0")
    (model / "images.bin").write_bytes((model / "images.bin").read_bytes()[:300])
    with pytest.raises(SourceError, match=r"0/images\.bin: it is truncated"):
        read(tmp_path)


def test_vipe_finds_its_lens_beside_its_poses_whatever_the_size_of_the_video(tmp_path):
    for folder, data in (("pose", POSES[::2]), ("intrinsics", np.tile([1000, 1020, 640, 360, 0.5], (7, 1)))):
        (tmp_path / folder).mkdir()
        np.savez(tmp_path / folder / "a.npz", data=data.astype(np.float32), inds=np.arange(0, 13, 2))
    (tmp_path / "intrinsics/a_camera.txt").write_text("0: MEI\n2: MEI\n")

    path, lens = read(tmp_path / "pose/a.npz")

    assert_true(path, slice(None, None, 2))
    assert lens == Calibration(LENS.focal, LENS.principal, "unified", (0.5,))
    np.testing.assert_allclose(Calibrated(lens, SIZE).pixels(np.array([[0.75, 0, 1]])), [[320 + 375 / 1.625, 180]])


def test_sekais_lens_is_in_widths_and_heights(tmp_path):
    np.savez(tmp_path / "a.npz", extrinsic=POSES, intrinsic=[[500 / 640, 0, 0.5], [0, 510 / 360, 0.5], [0, 0, 1]])
    path, lens = read(tmp_path / "a.npz")
    assert_true(path)
    assert (*lens.focal, *lens.principal) == pytest.approx((*LENS.focal, *LENS.principal))


@pytest.mark.parametrize(
    ("write", "cause"),
    [
        (lambda path: files.kitti(path, POSES[:8]), "8 poses for 13 frames"),
        (lambda path: files.kitti(path, 2 * POSES), "not a rotation"),
        (lambda path: files.kitti(path, POSES * [1, 1, -1, 1]), "pose 1 is not a rotation"),
        (lambda path: files.tum(path, np.arange(13), POSES), "times run to 12.0 s, and the video's to 0.5 s"),
        (lambda path: files.tum(path, FRAME_S[::-1], POSES), "pose 2 is no later"),
        (lambda path: path.write_text("0 1 2 3 4 5 6 7\n"), "line 1: .* not a unit quaternion"),
        (lambda path: path.write_text("0 1 2\n"), "TUM has 8 and KITTI 12"),
        (lambda path: None, "No such file"),
    ],
)
def test_bad_poses_are_refused_by_name(tmp_path, write, cause):
    write(path := tmp_path / "a.txt")
    with pytest.raises(SourceError, match=rf"a\.txt: .*{cause}"):
        read(path)


def test_an_array_file_never_runs_code(tmp_path):
    np.savez(tmp_path / "a.npz", data=np.array([print]), inds=[0])
    with pytest.raises(SourceError, match=r"not an \.npz file of numbers"):
        read(tmp_path / "a.npz")


@pytest.mark.parametrize(
    ("line", "cause"),
    [
        ("1 PINHOLE 640 480 500 500 320 240", "is for a picture of 640 x 480"),
        ("1 PINHOLE 640 360 0.8 1.4 320 180", "cannot be in pixels"),
        ("1 FOV 640 360 500 500 320 180 0.9", "its camera model is FOV"),
        ("P0: 700 0 600 0 0 700 180 0 0 0 1 0", "far from that of 640 x 360"),
        ("500 500 320 180", "neither"),
    ],
)
def test_a_lens_of_another_picture_is_refused(tmp_path, line, cause):
    (tmp_path / "lens.txt").write_text(line)
    with pytest.raises(SourceError, match=cause):
        read_intrinsics(str(tmp_path / "lens.txt")).of_picture(SIZE)


@pytest.mark.parametrize("focal_px", [220, 330])  # 190 and 130 degrees
def test_an_off_centre_fisheye_is_redrawn_so_that_its_rays_and_boxes_are_true(focal_px):
    axis, angle, bearing = np.array([330.0, 172.0]), 0.8, 0.4
    place = axis + focal_px * angle * np.array([np.cos(bearing), np.sin(bearing)]) * [1, 1.02]
    squares = ((np.dstack(np.meshgrid(*map(np.arange, SIZE))) + 0.5 - place) ** 2).sum(-1)
    spot = np.uint8(255 * np.exp(-squares / 18))[None, ..., None].repeat(3, -1)
    fisheye = Calibration((focal_px / 640, 1.02 * focal_px / 360), tuple(axis / SIZE), "fisheye")

    frames = rectify_frames(Decoded(spot, np.zeros(1), Window(0, 0, 1, 1)), Calibrated(fisheye, SIZE))

    grid = np.dstack(np.meshgrid(*map(np.arange, frames.size))).reshape(-1, 2)
    found = np.average(grid, axis=0, weights=frames.grey[0].ravel())
    true = np.tan(angle) * np.array([np.cos(bearing), np.sin(bearing)])
    np.testing.assert_allclose(frames.lens.rays(found)[:2], true, atol=1e-3)
    np.testing.assert_allclose(frames.window.source_boxes(np.tile(found + 0.5, 2))[:2], place, atol=1.5)


def boxes(tmp_path, text, scale=1.0):
    (tmp_path / "a.txt").write_text(text)
    return read_boxes(str(tmp_path / "a.txt"), FRAME_S, SIZE, scale)


def test_labels_count_from_one_and_leave_out_cars_and_the_hidden(tmp_path):
    rows = [
        "2,7,11,21,30,60,1,1,1",
        "1,7,1,1,30,60,1,1,1",
        "2,8,1,1,9,9,0,3,1",
        "2,9,1,1,9,9,1,1,0",
        "3,4,1,1,9,9,0,2,1",
    ]
    found = boxes(tmp_path, "\n".join(rows), 0.5)
    assert found.time_s.tolist() == FRAME_S[:3].tolist()
    assert found.box[1].tolist() == [5, 10, 20, 40]
    assert (found.person.tolist(), found.rider.tolist()) == ([1, 1, 0], [False, False, True])


def test_detections_have_no_ids_and_may_be_doubtful(tmp_path):
    found = boxes(tmp_path, "1,-1,5,5,30,60,0.6,-1,-1,-1\n2,-1,5,5,30,60,0.3,-1,-1,-1")
    assert (found.person.tolist(), (found.score > 0.9).tolist()) == ([-1, -1], [True, False])


@pytest.mark.parametrize(
    ("row", "cause"),
    [
        ("90,1,5,5,30,60", "90 frames, and the video has 13"),
        ("2,1,900,5,30,60", "give boxes_scale"),
        ("9,1,5,5,30,60", "0.32 s apart"),
        ("2.5,1,5,5,30,60", "line 2"),
    ],
)
def test_boxes_of_another_video_are_refused(tmp_path, row, cause):
    with pytest.raises(SourceError, match=rf"a\.txt: .*{cause}"):
        boxes(tmp_path, f"1,1,5,5,30,60\n{row}")
