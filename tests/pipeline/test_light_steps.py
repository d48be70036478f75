"""The steps that follow detection, on the rendered street with boxes made from its truth."""

from dataclasses import replace

import numpy as np
import pytest
from scipy.spatial.transform import Rotation

from footfall.pipeline.gates.thresholds import Gates
from footfall.pipeline.gates.verdicts import failed_gates
from footfall.pipeline.rendered.measures import align
from footfall.pipeline.rendered.street import Street
from footfall.pipeline.settings import Settings
from footfall.pipeline.steps.camera.cameras import Geometry
from footfall.pipeline.steps.camera.stages import check_motion, solve_camera
from footfall.pipeline.steps.detection import Detections
from footfall.pipeline.steps.ground.link import Links, link_people
from footfall.pipeline.steps.ground.metres import believe_height
from footfall.pipeline.steps.ground.shot import Shot
from footfall.pipeline.steps.ground.stage import find_ground
from footfall.pipeline.steps.map.fusion import fuse_map
from footfall.pipeline.steps.map.lifting import Evidence, lift_masks
from footfall.pipeline.steps.people.pace import measure_pace
from footfall.pipeline.steps.people.place import place_people
from footfall.pipeline.steps.people.track import track_people
from footfall.pipeline.steps.walkability import Walkability
from footfall.pipeline.video.frames import Frames, Window

SETTINGS = Settings()
WINDOW = Window(0, 0, 1, 1)
TIME_S = np.arange(60) / 10


def detections(rows):
    frame, box = np.array([row[0] for row in rows], int), np.array([row[1] for row in rows], float).reshape(-1, 4)
    sure = np.full(len(frame), 0.99)
    return Detections(np.arange(0, 60, 2), frame, box, sure, sure < 0, np.full((len(frame), 4), 0.5), WINDOW)


def boxes_in(view):
    for person in np.unique(view.person[view.person >= 0]):
        y, x = np.nonzero(view.person == person)
        if len(y) > 150:
            yield x.min(), y.min() + 1, x.max() + 1, y.max() + 1


def box_at(ground, frame, xy, foot_m=0):
    (x, top), (_, bottom) = ground.pixels(frame, np.array([[*xy, foot_m + 1.7], [*xy, foot_m]]))
    return x - (bottom - top) / 6, top, x + (bottom - top) / 6, bottom


def map_of(frames, people, links, ground, masks):
    sightings = place_people(people, links, ground, SETTINGS.scale)
    evidence = lift_masks(frames, people, links, sightings, ground, masks, SETTINGS.lifting)
    return fuse_map(evidence, ground, SETTINGS.fusion)


@pytest.fixture(scope="module")
def views(street):
    return [street.view(time) for time in TIME_S]


@pytest.fixture(scope="module")
def solved(views):
    frames = Frames(np.stack([view.rgb for view in views]), TIME_S, WINDOW)
    people = detections([(frame, box) for frame in range(0, 60, 2) for box in boxes_in(views[frame])])
    geometry = solve_camera(frames, people, SETTINGS.optics)
    return frames, people, link_people(people, geometry), geometry


@pytest.fixture(scope="module")
def ground(solved, street):
    return find_ground(*solved, replace(SETTINGS.scale, camera_height_m=street.camera_height_m), Shot())


@pytest.fixture(scope="module")
def masks(views):
    return Walkability(np.arange(0, 60, 4), np.stack([np.uint8(255) * view.ground for view in views[::4]]))


@pytest.fixture(scope="module")
def ground_map(solved, ground, masks):
    return map_of(*solved[:3], ground, masks)


def test_a_given_camera_height_gives_true_metres_and_the_true_pose(ground, street):
    truth = np.array([street.world_from_camera(time) for time in TIME_S])

    assert ground.measurements["scale_source"] == "given"
    assert np.abs(ground.centre - truth[:, :3, 3]).max() < 0.1
    assert Rotation.from_matrix(ground.rotation @ truth[:, :3, :3].transpose(0, 2, 1)).magnitude().max() < np.radians(
        0.5
    )


def nobodys_ground(solved, geometry=None, shot=None):
    frames, nobody = solved[0], (detections([]), Links(np.empty(0, int)))
    return find_ground(frames, *nobody, geometry or solved[3], SETTINGS.scale, shot or Shot()).measurements


def test_with_nobody_in_view_the_scale_goes_by_steps_or_says_that_it_is_a_guess(solved):
    rolling = replace(solved[3], centre=np.linspace(*solved[3].centre[[0, -1]], 60))

    carried, rolled = nobodys_ground(solved), nobodys_ground(solved, rolling)

    assert (carried["scale_source"], rolled["scale_source"]) == ("steps", "prior")
    assert Gates.max_scale_spread < carried["scale_spread"] < 0.2 < rolled["scale_spread"]


def test_the_rest_of_the_shot_settles_an_unsure_scale(solved, street):
    lender = {"camera_height_m": street.camera_height_m, "scale_spread": 0.04, "focal_px": 999, "focal_spread": 0.01}

    found = nobodys_ground(solved, shot=Shot.lent_by([lender]))

    assert found["scale_source"] == "shot"
    assert found["scale_spread"] < Gates.max_scale_spread
    assert found["camera_height_m"] == pytest.approx(street.camera_height_m, rel=0.04)
    assert found["focal_px"] == pytest.approx(street.focal_px, rel=0.05), "the lender had zoomed in"
    assert Shot.lent_by([lender | vars(Shot.lent_by([lender]))]) == Shot(), "a loan is not lent on"


def test_steps_mend_a_unit_that_leaps_where_no_corner_carries_it(solved, ground):
    geometry = solved[3]
    moves = np.diff(geometry.centre, axis=0, prepend=geometry.centre[:1]) * np.where(TIME_S < 3, 1, 1.7)[:, None]
    leaping = replace(geometry, centre=moves.cumsum(0), support=geometry.support * (abs(TIME_S - 3) > 0.3))
    scale = replace(SETTINGS.scale, camera_height_m=ground.measurements["camera_height_m"])

    mended = find_ground(*solved[:3], leaping, scale, Shot())

    assert mended.travelled[-1] == pytest.approx(ground.travelled[-1], rel=0.05)


def test_a_longer_lens_sees_a_longer_walk_in_the_same_pictures(ground):
    level = Geometry(ground.time_s, ground.lens, ground.rotation, ground.centre, ground.landmarks, np.ones(60))

    longer = level.refocused(1.2)

    frame = np.bincount(level.landmarks.frame).argmax()
    own = level.landmarks.frame == frame
    before, after = (each.pixels(frame - 3, each.landmark_points[own]) for each in (level, longer))
    assert np.median(np.linalg.norm(after - before, axis=1)) < 1
    assert longer.travelled[-1] == pytest.approx(1.2 * level.travelled[-1], rel=0.01)


def test_people_whose_feet_are_below_the_picture_give_the_cameras_height(ground, street):
    rows = []
    for frame in range(0, 60, 2):
        for aside_m in (-0.6, 0.1, 0.7):
            body = np.array([[2, aside_m + 0.28, 1.7], [2, aside_m - 0.28, 1.7]]) + ground.centre[frame] * [1, 1, 0]
            (left, top), (right, _) = ground.pixels(frame, body)
            rows.append((frame, (left, top, right, 360)))

    found = believe_height(detections(rows), Links(np.arange(90) % 3), ground, SETTINGS.scale, Shot()).metres

    assert (found.source, found.people) == ("stature", 3)
    assert found.camera_height_m == pytest.approx(street.camera_height_m, rel=0.02)
    assert found.spread < Gates.max_scale_spread


@pytest.mark.parametrize("boxed", [1, 0.6], ids=["all have boxes", "the detector misses many"])
def test_the_path_survives_a_crowd_that_hides_most_of_the_picture(boxed):
    crowd = Street(7, (640, 360), gap_m=0.6)
    views = [crowd.view(time) for time in TIME_S[:40]]
    rows = [(frame, box) for frame in range(0, 40, 2) for box in boxes_in(views[frame])]
    people = detections(
        [row for row, lot in zip(rows, np.random.default_rng(0).random(9999), strict=False) if lot < boxed]
    )

    geometry = solve_camera(
        Frames(np.stack([view.rgb for view in views]), TIME_S[:40], WINDOW), people, SETTINGS.optics
    )

    truth = np.array([crowd.world_from_camera(time)[:3, 3] for time in TIME_S[:40]])
    assert np.mean([view.person >= 0 for view in views]) > 0.55
    assert geometry.measurements["corners"] >= Gates.min_corners
    assert np.abs(align(geometry.centre, truth, scaling=True)[0] - truth).max() < 0.02 * np.ptp(truth[:, 0])


def test_a_known_focal_length_is_used_as_it_is(solved):
    geometry = solve_camera(*solved[:2], replace(SETTINGS.optics, focal_px=400))

    assert geometry.measurements["focal_px"] == pytest.approx(400, rel=1e-3)


@pytest.mark.parametrize(
    ("climb", "measurement", "limit"),
    [
        (lambda t: 0.17 * t, "slope_deg", Gates.max_slope_deg),
        (lambda t: np.clip(t - 2.5, 0, 1), "unevenness_m", Gates.max_unevenness_m),
    ],
    ids=["a ramp", "stairs"],
)
def test_a_path_that_climbs_is_not_taken_for_flat(solved, ground, climb, measurement, limit):
    frames, people, links, geometry = solved
    up = geometry.rotation[0] @ ground.rotation[0, 2]
    climbing = replace(geometry, centre=geometry.centre + np.outer(climb(TIME_S), up))
    scale = replace(SETTINGS.scale, camera_height_m=1.5)

    found = find_ground(frames, people, links, climbing, scale, Shot())

    assert ground.measurements[measurement] < limit < found.measurements[measurement]
    assert found.grade_deg[30] > Gates.max_slope_deg
    assert (found.grade_deg[5] > Gates.max_slope_deg) == (climb(1) > 0), "where a clip would be cut"


def test_the_map_at_a_frame_owes_nothing_to_later_frames(solved, ground, masks, ground_map):
    frames, people = solved[:2]
    spoilt_frames = replace(frames, rgb=np.concatenate([frames.rgb[:30], frames.rgb[:30]]))
    spoilt_masks = replace(masks, score=np.where(masks.frame[:, None, None] < 30, masks.score, 255 - masks.score))

    spoilt = map_of(spoilt_frames, people, solved[2], ground, spoilt_masks)

    early = (ground_map.frame < 30).sum()
    assert early > 3000
    assert np.array_equal(spoilt.cell[:early], ground_map.cell[:early])
    assert np.array_equal(spoilt.score[:early], ground_map.score[:early])
    assert not np.array_equal(spoilt.score[early:], ground_map.score[early:])


def test_something_that_rolls_ahead_leaves_no_smear_and_is_seldom_taken_for_ground(solved, ground, masks, street):
    """It has no box, like a pram. One mask leaves it out, and the other takes it for ground."""
    frames, pram = solved[0], np.s_[250:340, 270:370]
    rgb, without = frames.rgb.copy(), masks.score.copy()
    rgb[:, *pram], without[:, *pram] = frames.rgb[0, 20:110, 500:600], 0
    only = np.zeros_like(without)
    only[:, *pram] = 255
    nobody = replace(frames, rgb=rgb), detections([]), Links(np.empty(0, int)), ground

    around, onto = (map_of(*nobody, replace(masks, frame=masks.frame[1:], score=each[1:])) for each in (without, only))

    xy = (around.cell + 0.5) / 10
    ahead = abs(xy[:, 1]) < 0.6
    assert (around.score[ahead] > 200).sum() > 200
    assert (around.score[ahead] < 25).sum() < 10
    real = map_of(frames, *nobody[1:], replace(masks, frame=masks.frame[1:], score=only[1:]))
    assert (onto.score > 127).sum() < 0.33 * (real.score > 127).sum()


def test_a_vehicle_in_the_mask_is_not_free_ground(solved, ground, masks):
    frames, people, links, _ = solved
    things = np.array([[frame, 0, 0, 320, 360] for frame in people.looked], float)

    found = map_of(frames, replace(people, things=things), Links(0 * links.tracklet - 1), ground, masks)

    free_y = found.cell[found.score > 200, 1] / 10
    assert (free_y < -1).sum() > 300
    assert not (free_y > 1.2).any()


@pytest.mark.parametrize("speed_m_s", [1.0, 0.0], ids=["somebody ahead", "a dummy"])
def test_where_others_walk_is_free_though_no_mask_shows_it(solved, ground, masks, speed_m_s):
    rows = [(frame, box_at(ground, frame, (5 + speed_m_s * frame / 10, 0.5))) for frame in range(0, 20, 2)]
    unseen = replace(masks, frame=masks.frame[:0], score=masks.score[:0])

    found = map_of(solved[0], detections(rows), Links(np.zeros(10, int)), ground, unseen)

    x, y = (found.cell.T + 0.5) / 10
    assert (len(x) > 80) if speed_m_s else not len(x)
    assert (found.score > 127).all()
    assert (abs(y - 0.5) < 0.45).all()
    assert (x < 5.7 + found.frame / 10).all(), "not before they get there"


def test_a_cell_is_a_running_average_of_what_was_seen(ground):
    scores = np.array([255, 0, 0, 255, 0], np.uint8)
    evidence = Evidence(np.arange(5), np.tile([7, -3], (5, 1)), scores)

    fused = fuse_map(evidence, ground, replace(SETTINGS.fusion, fusion_rate=0.3))

    assert fused.score == pytest.approx([255, 178.5, 124.95, 163.97, 114.78], abs=2.5)


def test_an_identity_switch_does_not_become_a_sprint(solved, ground, ground_map, street):
    people, links = solved[1:3]
    first, second = np.argsort(np.bincount(links.tracklet[links.tracklet >= 0]))[-2:]
    swapped = np.select([links.tracklet == first, links.tracklet == second], [second, first], links.tracklet)
    switched = Links(np.where(people.frame < 30, links.tracklet, swapped))

    sightings = place_people(people, switched, ground, SETTINGS.scale)
    tracks = track_people(people, switched, sightings, ground, ground_map, SETTINGS.tracking)

    near = np.linalg.norm(tracks.state[:, :2] - ground.centre[tracks.frame, :2], axis=1) < 10
    truth = np.array([street.people(time) for time in TIME_S])[tracks.frame[near]]
    assert np.linalg.norm(tracks.state[near, 2:], axis=1).max() < 2.2
    assert np.percentile(np.linalg.norm(truth - tracks.state[near, None, :2], axis=2).min(1), 90) < 0.3


@pytest.mark.parametrize(
    ("xy", "foot_m", "tracked"),
    [((12, 0), 0, 1), ((12, -5), 0, 0), ((12, 0), 2.5, 0)],
    ids=["a person", "a reflection", "a poster"],
)
def test_figures_in_a_wall_or_in_the_air_are_not_people(ground, ground_map, xy, foot_m, tracked):
    rows = [(frame, box_at(ground, frame, xy, foot_m)) for frame in range(0, 40, 2)]
    people, links = detections(rows), Links(np.zeros(len(rows), int))

    sightings = place_people(people, links, ground, SETTINGS.scale)

    assert len(set(track_people(people, links, sightings, ground, ground_map, SETTINGS.tracking).track)) == tracked


@pytest.mark.parametrize("speed", [0.25, 1, 1.6])
def test_peoples_pace_shows_how_fast_the_video_plays(solved, ground, speed):
    frames, people, links, _ = solved
    frames, ground = (replace(each, time_s=TIME_S / speed) for each in (frames, ground))

    pace = measure_pace(frames, people, links, place_people(people, links, ground, SETTINGS.scale), ground)

    assert pace.measurements["playback_speed"] == pytest.approx(speed, rel=0.2)


def reasons(result):
    return [gate.reason for gate in failed_gates(result.measurements, Gates()) or []]


def test_the_motion_check_tells_a_walk_from_a_tripod_a_pan_and_a_blank(solved):
    import cv2

    frames = solved[0]
    matrix = np.array([[450, 0, 320], [0, 450, 180], [0, 0, 1.0]])
    turns = Rotation.from_euler("y", 0.2 * np.sin(TIME_S)[:, None]).as_matrix()
    panned = [
        cv2.warpPerspective(frames.rgb[0], matrix @ np.diag([1.4, 1.4, 1]) @ turn @ np.linalg.inv(matrix), (640, 360))
        for turn in turns
    ]

    assert reasons(check_motion(frames)) == []
    assert reasons(check_motion(replace(frames, rgb=frames.rgb[[0] * 60]))) == ["camera_fixed"]
    assert reasons(check_motion(replace(frames, rgb=np.array(panned)))) == ["camera_does_not_travel"]
    assert reasons(check_motion(replace(frames, rgb=0 * frames.rgb))) == ["featureless"]


@pytest.mark.parametrize("kind", ["blank", "noise", "still"])
def test_every_step_gives_an_answer_for_a_clip_that_shows_no_walk(solved, kind):
    rgb = solved[0].rgb[[0] * 60]
    rgb = {"blank": 0 * rgb, "noise": np.random.default_rng(0).integers(0, 256, rgb.shape, np.uint8), "still": rgb}[
        kind
    ]
    frames, people = Frames(rgb, TIME_S, WINDOW), detections([])

    geometry = solve_camera(frames, people, SETTINGS.optics)
    links = link_people(people, geometry)
    ground = find_ground(frames, people, links, geometry, SETTINGS.scale, Shot())
    masks = Walkability(np.empty(0, int), np.empty((0, 360, 640), np.uint8))
    ground_map = map_of(frames, people, links, ground, masks)
    tracks = track_people(
        people, links, place_people(people, links, ground, SETTINGS.scale), ground, ground_map, SETTINGS.tracking
    )

    assert np.isfinite(ground.centre).all()
    found = ground.measurements
    assert found["height_spread"] > Gates.max_height_spread or found["travel_m"] < Gates.min_travel_m
    assert not len(tracks.frame)
