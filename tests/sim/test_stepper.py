"""Social-WM's rules, and the first-person camera, against closed forms."""

import numpy as np
import pytest

from footfall.errors import ActionError
from footfall.sim.core.world import Outcome
from footfall.sim.first_person.canvas import Optics
from footfall.sim.first_person.scenery import INDOORS, WALL, scenery_of
from footfall.sim.scenes.enclosed import ENCLOSED
from footfall.sim.scenes.mix import Mix
from footfall.sim.scenes.scene import draw_scene
from footfall.sim.source import Source
from footfall.sim.stepper import Stepper, StepRules
from footfall.worldmodel.moves import step_between

from .made_up import episode

START_X = 2.4  # the walker's place at 2 s
WALL_AT_5_M = (150, 50, 58, -100, 100, 0)  # which only frame 150 sees
AHEAD, STILL = [[0.4, 0.0, 0.0]], [[0.0, 0.0, 0.0]]
OPTICS = Optics()
FOCAL_PX = OPTICS.pixels / 2 / np.tan(np.radians(OPTICS.view_deg / 2))


def begun(scene, seed=0, keep_out_m=0.0, envs=1, **rules):
    stepper = Stepper(Source(scene), envs, StepRules("replay", **rules), OPTICS, keep_out_m)
    return stepper, stepper.reset(seed).observation


def test_a_free_step_is_its_clipped_command_in_the_frame_where_it_began():
    stepper, seen = begun(episode())
    pose = seen["pose"][0]
    for command in np.random.default_rng(0).uniform(-0.6, 0.6, (20, 3)):
        forward, left, turn = command.clip([-0.4, -0.15, -0.5], [0.4, 0.15, 0.5])
        shift = complex(forward, left) * np.exp(1j * pose[2])
        pose = pose + np.array([shift.real, shift.imag, turn])
        np.testing.assert_allclose(stepper.step([command]).observation["pose"][0], pose, atol=1e-9)
        assert not stepper.blocked[0]
    with pytest.raises(ActionError, match="forward, left, turn"):
        stepper.step([[0.0, 0.0]])


def test_a_wall_stops_the_robot_but_not_its_turn_or_its_rollout():
    stepper, _ = begun(episode(boxes=[WALL_AT_5_M]))
    for _ in range(10):
        step = stepper.step(AHEAD)
    stopped = step.observation["pose"][0]
    assert stepper.blocked[0] and step.outcome[0] == Outcome.RUNNING and 4.75 < stopped[0] < 4.95
    np.testing.assert_allclose(stepper.step([[0.4, 0, 0.5]]).observation["pose"][0], [*stopped[:2], 0.5])
    stepper.step([[-0.4, 0, 0]])
    assert not stepper.blocked[0]


def test_the_keep_out_stops_an_approach_and_never_a_retreat():
    row = [(8, y, 0, 0) for y in np.arange(-4, 4, 0.2)]
    stepper, seen = begun(episode(people=row), keep_out_m=0.8, envs=16)
    before = seen["pose"][:, 0] < 7
    for _ in range(25):
        step = stepper.step(AHEAD * 16)
    gap_m = 8 - step.observation["pose"][before, 0]
    assert before.any() and stepper.blocked[before].all() and ((gap_m > 0.79) & (gap_m < 0.91)).all()
    assert (stepper.step([[-0.4, 0, 0]] * 16).outcome == Outcome.RUNNING).all() and not stepper.blocked[before].any()


def test_a_branch_comes_to_the_steps_that_driving_it_takes():
    scene = draw_scene(3, 0, Mix(("lobby",), ("dense",))).episode("lobby")
    stepper, seen = begun(scene, keep_out_m=0.8, envs=64)
    chunks = np.random.default_rng(0).uniform((0.1, -0.15, -0.5), (0.4, 0.15, 0.5), (64, 2, 12, 3))
    taken = stepper.taken(chunks)
    for step in range(12):
        before, seen = seen["pose"], stepper.step(chunks[:, 1, step]).observation
        np.testing.assert_allclose(step_between(before, seen["pose"]), taken[:, 1, step], atol=1e-6)
    assert 0.1 < (taken != chunks).any(-1).mean() < 0.7


def test_somebody_who_crosses_between_two_steps_ends_the_rollout():
    stepper, _ = begun(episode(people=[(START_X, -11, 0, 5)]))
    assert stepper.step(STILL).outcome[0] == Outcome.PERSON_COLLISION
    assert stepper.world.robots[0]["nearest_m"] == pytest.approx(1)


def test_a_rollout_ends_at_the_goal_or_after_its_steps_even_past_the_recording():
    stepper, seen = begun(episode())
    steps = next(step for step in range(1, 60) if stepper.step(AHEAD).outcome[0] == Outcome.SUCCESS)
    assert abs(START_X + 0.4 * steps - seen["goal"][0, 0]) <= 0.2
    stepper, _ = begun(episode(), max_steps=60)
    assert [stepper.step(STILL).outcome[0] for _ in range(60)] == [Outcome.RUNNING] * 59 + [Outcome.TIMEOUT]


def test_a_wall_and_a_person_show_where_a_pinhole_puts_them():
    empty = begun(episode())[1]["image"][0]
    for scene, depth_m, left_m, top_m, slack_px in (
        (episode(boxes=[WALL_AT_5_M]), 5 - START_X, 0, 2.5, 1),
        (episode(people=[(START_X + 3, 1.5, 0, 0)]), 3, 1.5, 1.72, 3.5),
    ):
        rows, columns = np.nonzero((begun(scene)[1]["image"][0] != empty).any(-1))
        expected = OPTICS.horizon * OPTICS.pixels + (OPTICS.height_m - np.array([top_m, 0])) * FOCAL_PX / depth_m
        np.testing.assert_allclose([rows.min(), rows.max() + 1], expected, atol=slack_px)
        assert columns.mean() + 0.5 == pytest.approx(OPTICS.pixels / 2 - left_m * FOCAL_PX / depth_m, abs=1)


def test_a_wall_hides_people_and_a_still_is_the_view_without_them():
    stepper, seen = begun(episode(people=[(7, 0, 0, 0)], boxes=[WALL_AT_5_M]))
    np.testing.assert_array_equal(seen["image"][0], stepper.still(0, seen["pose"][0]))


def test_pictures_show_a_persons_heading_and_vary_with_the_seed_alone():
    coming, going = (episode(people=[(START_X + 1.5 - 2 * speed, 0, speed, 0)]) for speed in (-1, 1))
    first, again, other, back = (
        begun(*each)[1]["image"] for each in ((coming, 0), (coming, 0), (coming, 1), (going, 0))
    )
    np.testing.assert_array_equal(first, again)
    assert (first != other).any(-1).mean() > 0.9 and (first != back).any(-1).sum() > 100


@pytest.mark.parametrize("layout", ENCLOSED)
def test_an_enclosed_scene_is_sealed_from_the_start_and_its_crowd_stays_on_the_floor(layout):
    scene = draw_scene(3, 0, Mix((layout,), ("sparse",), seconds=202)).episode("indoors")
    assert scene.frames > 2000 and not scene.map.frame.any()
    assert {INDOORS, WALL} <= set(np.unique(scenery_of(scene.map, 0).value))
    assert (scene.walkability(0, np.vstack([scene.people.xy, scene.walker.xy])) == 1).all()
    assert np.linalg.norm(scene.people.velocity[scene.people.frame > 1900], axis=1).mean() > 0.3
