import av
import cv2
import numpy as np
import pytest
from scipy.spatial.distance import pdist

from footfall.pipeline.rendered.street import Street, write_video
from footfall.pipeline.rendered.street.rays import hit
from footfall.pipeline.rendered.street.solids import BALL, BOX, CONE, Part, pack

SIZE = (320, 180)


@pytest.fixture(scope="module")
def street():
    return Street(size=SIZE)


def lift(street, view, time_s, pixels):
    """The world points behind a mask of pixels."""
    v, u = np.nonzero(pixels)
    width, height = street.size
    rays = np.c_[(u - (width - 1) / 2) / street.focal_px, (v - (height - 1) / 2) / street.focal_px, np.ones(len(u))]
    pose = street.world_from_camera(time_s)
    return (rays * view.depth_m[pixels, None]) @ pose[:3, :3].T + pose[:3, 3]


@pytest.mark.parametrize("shape", [BOX, CONE, BALL])
def test_rays_enter_a_solid_where_small_steps_do(shape):
    taper = 1.0 if shape == BALL else 0.3
    solid = pack([Part(shape, (0, 0, -1), (0, 0, 1), (0.5, 0.8), (0, 0, 0), taper=taper)])[0]
    rng, steps = np.random.default_rng(0), np.linspace(0, 2, 20001)
    for _ in range(200):
        origin = rng.normal(size=3)
        origin *= 3 / np.linalg.norm(origin)
        ray = rng.uniform(-0.7, 0.7, 3) - origin
        x, y, z = ((origin + steps[:, None] * ray) / [0.5, 0.8, 1]).T
        radius = {BOX: np.maximum(abs(x), abs(y)), CONE: np.hypot(x, y), BALL: np.sqrt(x**2 + y**2 + z**2)}[shape]
        inside = (abs(z) < 1) & (radius < np.interp(z, [-1, 1], [1, taper]))
        assert hit(solid, tuple(origin), tuple(ray)) == pytest.approx(steps[inside].min(initial=np.inf), abs=2e-4)


@pytest.mark.parametrize("time_s", [0, 7.3, 19.9])
def test_depth_lands_on_the_ground_the_footprints_and_the_people(street, time_s):
    view = street.view(time_s)
    assert view.ground.mean() > 0.15 and np.isinf(view.depth_m).any()
    assert np.abs(lift(street, view, time_s, view.ground)[:, 2]).max() < 1e-3

    fixed = lift(street, view, time_s, ~view.ground & (view.person < 0) & np.isfinite(view.depth_m))
    low = fixed[(fixed[:, 2] > 0.05) & (fixed[:, 2] < 1.5), :2]
    assert len(low) > 1000
    assert np.min([obstacle.distance_m(low) for obstacle in street.obstacles], axis=0).max() < 1e-3

    bodies = lift(street, view, time_s, view.person >= 0)
    assert np.linalg.norm(bodies[:, :2] - street.people(time_s)[view.person[view.person >= 0]], axis=1).max() < 0.65


def test_open_ground_is_not_blocked(street):
    view = street.view(3)
    xy = lift(street, view, 3, view.ground)[:, :2]
    on_legs = [obstacle.distance_m(xy) == 0 for obstacle in street.obstacles if obstacle.kind in ("car", "bench")]
    assert not street.blocked(xy[~np.any(on_legs, axis=0)]).any()
    assert street.blocked(np.array([[10, -4], [10, 0]])).tolist() == [True, False]
    assert {obstacle.kind for obstacle in street.obstacles} >= {"wall", "pole", "car", "planter", "bench", "tree"}


def test_people_stand_on_the_ground_and_are_as_tall_as_stated():
    street, errors_m = Street(size=(640, 360)), []
    for time_s in (2, 8, 14):
        view = street.view(time_s)
        for person, (x, y) in enumerate(street.people(time_s) - street.world_from_camera(time_s)[:2, 3]):
            if 4 < x < 8 and abs(y) < 2 and (view.person == person).any():
                z = lift(street, view, time_s, view.person == person)[:, 2]
                assert z.min() > -1e-3
                errors_m.append((z.min(), z.max() - street.statures_m[person]))
    assert np.abs(np.median(errors_m, axis=0)).max() < 0.03


@pytest.mark.parametrize("seed", range(6))
def test_nobody_walks_through_anything(seed):
    street = Street(seed, SIZE)
    times_s = np.arange(0, 30, 0.07)
    everyone = np.array([[street.world_from_camera(t)[:2, 3], *street.people(t)] for t in times_s])
    assert 12 <= everyone.shape[1] - 1 <= 16
    assert min(pdist(xy).min() for xy in everyone) > 0.55
    for angle in np.arange(8) * np.pi / 4:
        assert not street.blocked(everyone.reshape(-1, 2) + 0.3 * np.array([np.cos(angle), np.sin(angle)])).any()
    speeds_m_s = np.linalg.norm(np.diff(everyone, axis=0), axis=2) / 0.07
    assert speeds_m_s.max() < 1.6 and 1.1 < speeds_m_s[:, 0].mean() < 1.4


@pytest.mark.parametrize("seed", range(3))
def test_the_first_pose_fixes_the_world(seed):
    street = Street(seed, SIZE)
    right, down, forward, position = street.world_from_camera(0)[:3].T
    assert position == pytest.approx([0, 0, street.camera_height_m])
    assert right == pytest.approx([0, -1, 0]) and np.cross(right, down) == pytest.approx(forward)
    assert forward[0] > 0.99 and forward[2] < 0


def test_tracked_corners_move_as_the_truth_says():
    street = Street(size=(640, 360))
    views = street.view(5.0), street.view(5.1)
    first, second = (cv2.cvtColor(view.rgb, cv2.COLOR_RGB2GRAY) for view in views)
    still = (views[0].person < 0) & np.isfinite(views[0].depth_m)
    u, v = cv2.goodFeaturesToTrack(first, 400, 0.005, 8, mask=still.astype(np.uint8))[:, 0].astype(int).T
    corners = np.zeros_like(still)
    corners[v, u] = True
    start = np.argwhere(corners)[:, ::-1].astype(np.float32, order="C")
    tracked = cv2.calcOpticalFlowPyrLK(first, second, start, None, winSize=(11, 11))[0]
    pose = street.world_from_camera(5.1)
    points = (lift(street, views[0], 5.0, corners) - pose[:3, 3]) @ pose[:3, :3]
    expected = points[:, :2] / points[:, 2:] * street.focal_px + (319.5, 179.5)
    assert np.median(np.linalg.norm(tracked - expected, axis=1)) < 0.3


def test_a_seed_reproduces_and_another_differs(street):
    assert np.array_equal(Street(0, SIZE).view(4).rgb, street.view(4).rgb)
    assert not np.array_equal(Street(1, SIZE).view(4).rgb, street.view(4).rgb)


def test_the_video_shows_each_frame_at_its_time_and_says_that_it_is_rendered(street, tmp_path):
    write_video(street, tmp_path / "walk.mp4", seconds=1, fps=5)
    with av.open(tmp_path / "walk.mp4") as container:
        assert "Rendered" in container.metadata["title"]
        frames = list(container.decode(video=0))
    assert [frame.time for frame in frames] == pytest.approx(np.arange(5) / 5)
    truths = np.array([street.view(k / 5).rgb for k in range(5)], float)
    for k, frame in enumerate(frames):
        assert np.abs(truths - frame.to_ndarray(format="rgb24")).mean(axis=(1, 2, 3)).argmin() == k


def test_a_failed_render_leaves_no_file(street, tmp_path, monkeypatch):
    view = street.view
    monkeypatch.setattr(street, "view", lambda time_s: view(time_s) if time_s < 0.3 else 1 / 0)
    with pytest.raises(ZeroDivisionError):
        write_video(street, tmp_path / "walk.mp4", seconds=1)
    with pytest.raises(ValueError, match="30 s"):
        write_video(street, tmp_path / "walk.mp4", seconds=31)
    assert not list(tmp_path.iterdir())
