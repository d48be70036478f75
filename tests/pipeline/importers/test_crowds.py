from itertools import pairwise

import numpy as np
import pytest
from PIL import Image

from footfall.api.making import import_crowds
from footfall.errors import IncompleteError, SourceError
from footfall.pipeline.importers.crowds import Options, import_recording
from footfall.schemas import DatasetWriter, open_dataset


def stroll(person, start, velocity, seconds, first_frame=0):
    """Rows 0.4 s apart at 25 frames a second."""
    places = [(10 * row, start + velocity * 0.4 * row) for row in range(round(seconds / 0.4) + 1)]
    return [(first_frame + frame, person, place.real, place.imag) for frame, place in places]


@pytest.fixture
def imported(tmp_path):
    def run(rows, **options):
        np.savetxt(tmp_path / "crowd.txt", rows)
        with DatasetWriter(tmp_path / "dataset") as writer:
            import_recording(writer, str(tmp_path / "crowd.txt"), Options(**options))
        dataset = open_dataset(tmp_path / "dataset")
        return {int(clip.measurements["walker_id"]): dataset[clip_id] for clip_id, clip in dataset.clips.items()}

    return run


def test_others_are_seen_in_the_walkers_world_at_the_right_time(imported):
    rng = np.random.default_rng(0)
    starts, velocities = rng.uniform(-9, 9, (6, 2)) @ [1, 1j], 1.2 * np.exp(1j * rng.uniform(0, 7, 6))
    episodes = imported([row for n in range(6) for row in stroll(n, starts[n], velocities[n], 12, 50 * n)])
    for walker, episode in episodes.items():
        back = 1.2 / velocities[walker]
        np.testing.assert_allclose(episode.walker.xy[100], (12, 0), atol=1e-6)
        for frame in (0, 33, 115, 199):
            aged_s = frame / 10 + 2 * (walker - np.arange(6))
            there = (aged_s >= 0) & (aged_s <= 12) & (np.arange(6) != walker)
            people = episode.people.at(frame)
            expected = (starts + velocities * aged_s - starts[walker]) * back
            np.testing.assert_allclose(people.xy @ [1, 1j], expected[there], atol=1e-4)
            np.testing.assert_allclose(people.velocity @ [1, 1j], (velocities * back)[there], atol=1e-4)
    assert len(episodes) == 6


def test_five_metres_count_from_the_pose_at_two_seconds(imported):
    rows = stroll(1, 0j, 1, 7.2) + stroll(2, 3j, 1, 6.8) + stroll(3, 6j, 0, 30) + stroll(4, 9j, 1, 1.6)
    assert list(imported(rows)) == [1]


def test_an_episode_goes_on_after_its_walker_has_left(imported):
    episode = imported(stroll(1, 0j, 1j, 8) + stroll(2, 3 + 0j, 0, 30))[1]
    assert episode.frames == 200
    np.testing.assert_allclose(episode.walker.xy[80:], [(8, 0)] * 120, atol=1e-9)
    np.testing.assert_allclose(episode.walker.yaw, 0, atol=1e-9)
    np.testing.assert_allclose(episode.people.at(199).xy, [(0, -3)], atol=1e-6)


def test_the_jitter_of_somebody_who_waits_gives_no_heading(imported):
    jitter = np.random.default_rng(0).normal(0, 0.02, (10, 2))
    rows = [(10 * row, 1, *xy) for row, xy in enumerate(jitter)] + stroll(1, 0j, -1.2j, 10, first_frame=100)
    assert abs(imported(rows)[1].walker.yaw).max() < 0.2


def test_an_id_that_is_used_again_neither_flies_nor_glides(imported):
    jumper = stroll(2, 5j, 1, 2) + stroll(2, 40j, 1, 2, first_frame=60) + stroll(2, 45j, 1, 2, first_frame=300)
    people = imported(stroll(1, 0j, 1, 20) + jumper)[1].people
    assert len(set(people.track_id)) == 3
    assert np.linalg.norm(people.velocity, axis=1).max() < 1.01
    assert not len(people.at(80))


@pytest.mark.parametrize(("fps", "cause"), [(50, "run: their median speed is 2.60"), (10, "crawl: .* 0.52 m/s")])
def test_a_wrong_frame_rate_is_refused_with_the_speed_that_it_gives(imported, fps, cause):
    rows = [row for person in range(8) for row in stroll(person, person * 1j, 1.3, 16)]
    with pytest.raises(SourceError, match=f"at {fps} frames a second its people {cause}.*--fps"):
        imported(rows, fps=fps)
    assert len(imported(rows, fps=fps, any_pace=True)) == 8


def test_people_who_stand_and_one_who_runs_do_not_condemn_a_right_frame_rate(imported):
    standing = [row for person in range(9) for row in stroll(person, person * 1j, 0.01, 16)]
    assert len(imported(standing + stroll(10, 0j, 1.2, 16) + stroll(11, 0j, 1.3, 16) + stroll(12, 0j, 4, 8))) == 3


@pytest.mark.parametrize(
    ("rows", "cause"),
    [(stroll(1, 0j, 1, 4), "nobody gets 5 m"), ([*stroll(1, 0j, 1, 9), (1e12, 2, 0, 0)], "the limit is 86,400 s")],
)
def test_a_recording_that_is_useless_or_endless_is_refused(imported, rows, cause):
    with pytest.raises(SourceError, match=cause):
        imported(rows)


def test_a_stated_rate_and_unit_give_the_same_episode_unless_another_rate_is_given(imported, tmp_path):
    rows = np.array(stroll(1, 0j, 1.2, 12) + stroll(2, 3j, 0, 12))
    header = "framerate: 20 fps\nPersID frame x/cm y/cm"
    np.savetxt(tmp_path / "stated.txt", (rows * [0.8, 1, 100, 100])[:, [1, 0, 2, 3]], header=header)
    [stated], plain = import_crowds([tmp_path / "stated.txt"], out=tmp_path / "stated").values(), imported(rows)[1]
    np.testing.assert_allclose(stated.walker.xy, plain.walker.xy, atol=1e-6)
    np.testing.assert_allclose(stated.people.xy, plain.people.xy, atol=1e-6)
    [given] = import_crowds([tmp_path / "stated.txt"], out=tmp_path / "given", fps=25).values()
    assert given.walker.xy[10] == pytest.approx([1.5, 0])


def test_a_folder_gives_its_recordings_and_the_splits_that_stay_empty_are_named(tmp_path, caplog):
    folder, out = tmp_path / "crowds", tmp_path / "out"
    for name in ("README.txt", "LICENSE", "eth/H.txt", "eth/groups.txt", "lone.H.txt", ".trash/old.txt", "._a.txt"):
        (folder / name).parent.mkdir(parents=True, exist_ok=True)
        (folder / name).write_text("1 2 3\n")
    with pytest.raises(IncompleteError, match="crowds: this folder holds no recordings"):
        import_crowds([folder], out=out)
    np.savetxt(folder / "a.txt", stroll(1, 0j, 1.1, 9))
    np.savetxt(folder / "eth/b.CSV", stroll(1, 0j, 1.2, 9), delimiter=",")
    assert len(import_crowds([folder], out=out, split="train")) == 2
    assert "has no episodes in val or test" in caplog.text
    for name, split in (("c.txt", "val"), ("d.txt", "test")):
        caplog.clear()
        np.savetxt(tmp_path / name, stroll(len(split), 0j, 1.3, 9))
        import_crowds([tmp_path / name], out=out, split=split)
    assert "no episodes" not in caplog.text


def draw_wall(folder, metres_per_pixel, light=255):
    """A picture of 24 m by 30 m, with a line one pixel wide along x = 12 m."""
    picture = np.full((round(24 / metres_per_pixel), round(30 / metres_per_pixel)), 255 - light, np.uint8)
    picture[round(12 / metres_per_pixel)] = light
    Image.fromarray(picture).save(folder / "crowd.map.png")
    np.savetxt(folder / "crowd.H.txt", np.diag([2 * metres_per_pixel, 2 * metres_per_pixel, 2]))


@pytest.mark.parametrize("metres_per_pixel", [0.015, 0.1, 0.4])
def test_a_robot_cannot_drive_through_a_wall_one_pixel_wide(imported, tmp_path, metres_per_pixel):
    draw_wall(tmp_path, metres_per_pixel)
    rng, start = np.random.default_rng(0), 6 + 15j
    headings = np.exp(1j * rng.uniform(1.3, 5, 5))
    footprint = np.array([complex(x, y) for x in np.linspace(-0.3, 0.3, 7) for y in np.linspace(-0.2, 0.2, 5)])
    episodes = imported([row for n in range(5) for row in stroll(n, start, headings[n], 7.6)])
    for walker, episode in episodes.items():
        grid = episode.map.grid(0)
        for way, y in zip(np.exp(1j * rng.uniform(-1, 1, 20)), rng.uniform(10, 20, 20), strict=True):
            drive = np.arange(-20, 20)[:, None] * 0.13 + rng.uniform(0, 0.13) + footprint
            under = ((12 + y * 1j + way * drive - start) / headings[walker]).ravel()
            values = grid.walkability(np.c_[under.real, under.imag]).reshape(drive.shape)
            assert (np.percentile(values, 20, axis=1) < 0.1).any()
            assert (values[[0, -1]] == 1).all()


@pytest.mark.parametrize(
    ("damage", "cause"),
    [
        (
            lambda folder: draw_wall(folder, 0.1, light=0),
            "map.png: 100% of the people's positions are inside its walls",
        ),
        (lambda folder: np.savetxt(folder / "crowd.H.txt", np.diag([-1, 1, 9])), "map.png: 100% .* outside it"),
        (lambda folder: np.savetxt(folder / "crowd.H.txt", np.ones((3, 3))), "H.txt: .* cannot be inverted"),
        (lambda folder: np.savetxt(folder / "crowd.H.txt", np.eye(4)), "H.txt: .* not 4 of 4"),
        (lambda folder: (folder / "crowd.H.txt").unlink(), "H.txt: No such file"),
        (lambda folder: (folder / "crowd.map.png").write_text("walls"), "map.png: it cannot be read as a picture"),
        (lambda folder: Image.new("1", (5000, 5000)).save(folder / "crowd.map.png"), "map.png: it has 5000 x 5000"),
    ],
)
def test_a_bad_wall_map_is_never_passed_over(imported, tmp_path, damage, cause):
    draw_wall(tmp_path, 0.1)
    damage(tmp_path)
    with pytest.raises(SourceError, match=cause):
        imported(stroll(1, 5 + 5j, 1j, 9))


def test_eth_is_refused_at_25_and_at_15_its_walkers_keep_their_pace_and_clear_its_walls(test_data, tmp_path):
    folder, path = test_data / "crowds", tmp_path / "first_minutes.txt"
    rows = np.loadtxt(folder / "biwi_eth.txt")[:800]
    np.savetxt(path, rows)
    options = Options(fps=15, map=str(folder / "biwi_eth.map.png"), homography=str(folder / "biwi_eth.H.txt"))
    with DatasetWriter(tmp_path / "dataset") as writer:
        with pytest.raises(SourceError, match="its people run"):
            import_recording(writer, str(path), Options())
        import_recording(writer, str(path), options)
    dataset, blocked = open_dataset(tmp_path / "dataset"), []
    for clip in list(dataset.clips.values())[::3]:
        episode, own = dataset[clip.clip_id], rows[rows[:, 1] == clip.measurements["walker_id"]]
        walked_m = np.linalg.norm(np.diff(episode.walker.xy, axis=0), axis=1).sum()
        assert walked_m == pytest.approx(sum(np.hypot(*(b - a)[2:]) for a, b in pairwise(own[:31])), abs=0.4)
        assert clip.measurements["walker_present_s"] == pytest.approx(min(np.ptp(own[:, 0]) / 15, 20), abs=0.15)
        assert (episode.map.value == 0).sum() * 0.1**2 > 40 * 0.3
        blocked.append((episode.walkability(0, episode.walker.xy[:60]) < 0.1).mean())
    assert np.mean(blocked) < 0.01
