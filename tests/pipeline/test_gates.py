from dataclasses import fields, replace

from footfall.pipeline.gates.thresholds import Gates
from footfall.pipeline.gates.verdicts import ROUNDS, explain, failed_gates, judge
from footfall.schemas import Clip

GATES = [gate for gates in ROUNDS for gate in gates]
PASSING = {gate.measurement: getattr(Gates(), gate.threshold) for gate in GATES if not gate.dense}
PASSING |= {"advance": 1.0, "camera_height_m": 1.5}


def judged(measurements, has_episode=True, gates=Gates()):  # noqa: B008
    return judge(Clip("clip", origin="video", measurements=measurements | {"last_stage": "tracks"}), gates, has_episode)


def test_no_threshold_is_left_unread():
    assert {gate.threshold for gate in GATES} == {field.name for field in fields(Gates)} - {"added_gates"}


def test_a_fault_is_not_reported_with_its_effects():
    tripod = judged(PASSING | {"picture_motion_deg_s": 0.02, "passing_rate_hz": 0, "corners": 0, "top_speed_m_s": 40})

    assert explain(tripod, Gates()) == "camera_fixed (picture_motion_deg_s 0.02 < 0.1)"


def test_a_clip_that_was_stopped_early_and_now_passes_needs_ingest():
    early = {"texture": 99, "picture_motion_deg_s": 0.02}

    assert judged(early, False, replace(Gates(), min_picture_motion_deg_s=0.01)).reasons == ("needs_ingest",)
    assert judged(PASSING, has_episode=False).reasons == ("needs_ingest",)
    assert judged(PASSING).accepted


def test_a_users_own_clip_is_not_judged():
    assert judge(Clip("mine"), Gates(), has_episode=True).accepted


def test_a_clip_from_before_a_gate_existed_keeps_its_verdict():
    old = {name: value for name, value in PASSING.items() if name not in ("zoom", "lens_mismatch", "playback_speed")}

    assert judged(old).accepted
    assert judged(old | {"stretch": 0, "walker_mapped": None}).reasons == ("needs_ingest",)


def test_scenery_that_passes_slowly_is_distant_only_if_nobody_is_near():
    slow = PASSING | {"stretch": 0, "passing_rate_hz": 0.04}

    assert judged(slow).accepted
    assert judged(slow | {"people_glimpsed": 0}).reasons == ("aerial_or_distant",)
    assert judged(slow | {"playback_speed": 0.12, "travel_m": 3}).reasons == ("slow_motion",)


def test_a_clip_that_was_mapped_before_a_gate_existed_passes_it():
    older = PASSING | {"stretch": 0.0, "ground_width_m": None, "false_ground": None}
    assert failed_gates(older, Gates()) == []
    assert failed_gates(older | {"walker_mapped": None}, Gates()) is None
