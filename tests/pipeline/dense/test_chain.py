"""Everything after the networks, on the rendered walk, against its truth."""

from dataclasses import replace

import numpy as np
import pytest
import torch
from scipy.spatial.transform import Rotation

from footfall.pipeline.gates.verdicts import failed_gates
from footfall.pipeline.rendered.sample import finish, score_sample
from footfall.pipeline.rendered.scoring import score_consistency
from footfall.pipeline.rendered.truth import REALISTIC, Truth
from footfall.pipeline.settings import Lifting, Optics, Reconstruction
from footfall.pipeline.steps.dense.depth import estimate_depth
from footfall.pipeline.steps.dense.lifting import lift_depth
from footfall.pipeline.steps.detection import Detections
from footfall.pipeline.steps.ground.stage import Ground
from footfall.pipeline.steps.map.lifting import Evidence
from footfall.pipeline.steps.walkability import Walkability


def scaled(by):
    return lambda views: replace(views, depth_m=by * views.depth_m, centre=by * views.centre)


def worst_pose_error(outcome, truth):
    return np.abs(outcome.episode.walker.world_from_camera - truth.poses).max()


def test_exact_depth_and_masks_give_positions_within_a_tenth_of_a_metre(ingest, sample, truth):
    outcome = ingest()
    scores = score_sample(outcome.episode, sample)
    assert outcome.reasons == []
    assert worst_pose_error(outcome, truth) < 0.02
    assert scores["people_p95_m"] < 0.1 and scores["people_found"] > 0.9
    assert scores["precision"] > 0.97 and scores["recall"] > 0.9
    assert scores["stops_wall"] > 0.9, "a wall that is one cell thick stops no robot"
    assert score_consistency(outcome.episode)["on_blocked"] < 0.01, "people were left in the map"
    assert outcome.measurements["camera_height_m"] == pytest.approx(sample.camera_height_m, abs=0.02)
    assert (outcome.measurements["scale_source"], outcome.measurements["depth_windows"]) == ("depth", 1)


def test_noise_in_every_network_and_several_windows_do_not_lose_the_clip(sample, tmp_path):
    noisy = Truth(sample, REALISTIC)
    settings = noisy.settings(tmp_path, depth_window_frames=32)
    episode, measurements = finish(sample.open(settings, noisy, tmp_path))
    scores = score_sample(episode, sample)
    assert failed_gates(measurements, settings.gates) == [] and measurements["depth_windows"] == 3
    assert abs(scores["scale_error"]) < 0.06 and scores["path_error_m"] < 0.1
    assert scores["people_error_m"] < 0.15 and scores["people_found"] > 0.8
    assert scores["precision"] > 0.9 and scores["recall"] > 0.85
    assert score_consistency(episode)["walker_collisions"] == 0


def test_windows_with_their_own_worlds_and_units_leave_no_seams(ingest, truth):
    units = iter([0.8, 1.0, 1.25])
    outcome = ingest(lambda views: scaled(next(units))(views), depth_window_frames=32)
    assert worst_pose_error(outcome, truth) < 0.02


def test_running_out_of_gpu_memory_shortens_the_windows(ingest, truth):
    def crowded(views):
        if len(views.centre) > 40:
            raise torch.OutOfMemoryError
        return views

    outcome = ingest(crowded)
    assert outcome.measurements["depth_windows"] == 3 and worst_pose_error(outcome, truth) < 0.02


def test_a_given_camera_height_overrules_the_networks_metre_everywhere(ingest, sample):
    outcome = ingest(scaled(1.6), camera_height_m=sample.camera_height_m)
    scores = score_sample(outcome.episode, sample)
    assert (outcome.reasons, outcome.measurements["scale_source"]) == ([], "given")
    assert scores["walker_worst_m"] < 0.1 and scores["people_median_m"] < 0.1 and scores["precision"] > 0.95


def test_a_given_focal_length_overrules_the_networks(ingest, sample):
    def too_wide(views):
        """A lens a fifth too short puts everything that much too near, along the street."""
        return replace(
            views, depth_m=0.8 * views.depth_m, focal_px=0.8 * views.focal_px, centre=views.centre * [1, 1, 0.8]
        )

    outcome = ingest(too_wide, focal_px=sample.focal_px)
    scores = score_sample(outcome.episode, sample)
    assert outcome.measurements["focal_px"] == pytest.approx(sample.focal_px)
    assert abs(scores["scale_error"]) < 0.01 and scores["people_median_m"] < 0.15


def jolted(views):
    turn = np.where(np.arange(len(views.centre))[:, None] < 30, 0, [0, 5, 0])
    return replace(views, rotation=Rotation.from_rotvec(turn, degrees=True).as_matrix() @ views.rotation)


def climbing(views):
    """After four metres the street rises by one in four, and the camera with it."""
    forward = (views.centre[-1] - views.centre[0]) / np.linalg.norm(views.centre[-1] - views.centre[0])
    up = np.cross([1, 0, 0], forward)
    rise = 0.25 * ((views.centre - views.centre[0]) @ forward - 4).clip(0)
    return replace(views, centre=views.centre + rise[:, None] * up)


def groundless(views):
    depth_m = views.depth_m.clone()
    depth_m[:, 140:] = torch.nan
    return replace(views, depth_m=depth_m)


def garbage(views):
    rng = np.random.default_rng(0)
    return replace(
        views,
        depth_m=torch.full_like(views.depth_m, torch.nan),
        focal_px=3e8,
        rotation=Rotation.random(len(views.centre), rng=rng).as_matrix(),
        centre=rng.normal(size=views.centre.shape),
    )


@pytest.mark.parametrize(
    ("distort", "reason"),
    [
        (scaled(0.65), "scale_disagrees"),
        (jolted, "unsound_geometry"),
        (climbing, "ground_not_flat"),
        (groundless, "ground_not_seen"),
        (garbage, "unsound_geometry"),
    ],
)
def test_bad_geometry_is_rejected_by_name(ingest, distort, reason):
    assert set(ingest(distort).reasons) == {reason}


def test_the_map_holds_nothing_from_a_later_frame(ingest, truth):
    run = ingest().run
    whole, walkability = run.result(Evidence), run.result(Walkability)
    depth = estimate_depth(run.frames, truth, Optics(), Reconstruction())
    depth.depth_m[25:] *= torch.linspace(0.5, 2, depth.depth_m.shape[2])
    score = np.where(walkability.frame[:, None, None] < 25, walkability.score, 0)
    other = lift_depth(run.result(Detections), run.result(Ground), depth, replace(walkability, score=score), Lifting())
    assert np.array_equal(whole.cell[whole.frame < 25], other.cell[other.frame < 25])
    assert np.array_equal(whole.score[whole.frame < 25], other.score[other.frame < 25])
    assert whole.score[whole.frame >= 25].any() and not other.score[other.frame >= 25].any()


def test_depth_made_again_in_another_unit_still_fits_the_cached_ground(ingest, sample, tmp_path):
    (tmp_path / "same").write_text("weights whose second run differs")
    units = iter([1.0, 1.3])
    for range_m in (8, 9):
        outcome = ingest(
            lambda views: scaled(next(units))(views), depth_weights=str(tmp_path / "same"), map_range_m=range_m
        )
    scores = score_sample(outcome.episode, sample)
    assert next(units, None) is None and abs(scores["scale_error"]) < 0.01
    assert scores["precision"] > 0.97 and scores["recall"] > 0.9
