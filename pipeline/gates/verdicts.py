"""The gates. Each compares one stored measurement with one threshold, so judging needs no model and no video."""

import math
from collections.abc import Callable, Container, Mapping
from dataclasses import dataclass
from numbers import Real
from typing import Any

from footfall.pipeline.gates.thresholds import Gates
from footfall.schemas import Clip
from footfall.schemas.clip import EXCLUDED, with_reasons

NEEDS_INGEST = "needs_ingest"  # nothing has rejected the clip, but it has not been through every stage
TOO_SHORT = "too_short"
# These read a clip's worst moment, which says nothing against the rest.
MOMENTARY = ("max_zoom", "min_corners", "max_height_spread", "max_slope_deg", "max_unevenness_m")
STEADY_ADVANCE = 0.9


@dataclass(frozen=True)
class Gate:
    reason: str
    threshold: str  # a field of `Gates`: "min_" or "max_", and then the measurement's name
    applies: Callable[[Mapping[str, Any]], bool] = lambda _: True
    dense: bool | None = None  # True or False for a gate that judges only geometry with dense depth, or only without
    recent: bool = False  # it lets pass the clips that were measured before it existed

    @property
    def measurement(self) -> str:
        return self.threshold[4:]

    def reading(self, measurements: Mapping[str, Any]) -> float | None:
        """None if it is not yet measured. NaN, which passes any threshold, if this gate is not for such a clip."""
        if self.dense not in (None, measurements.get("depth_windows") is not None):
            return math.nan
        value = measurements.get(self.measurement)
        is_mapped = measurements.get("walker_mapped") is not None  # by when all that is recent has been measured
        if value is None and self.recent and (is_mapped or not _is_recent(measurements)):
            return math.nan
        if value is None or isinstance(value, str):
            return None
        return value if self.applies(measurements) else math.nan

    def fails(self, measurements: Mapping[str, Any], gates: Gates) -> bool:
        value, limit = self.reading(measurements), gates.limit(self.threshold)
        return value is not None and (value < limit if self.threshold.startswith("min_") else value > limit)

    def explain(self, measurements: Mapping[str, Any], gates: Gates) -> str:
        sign = "<" if self.threshold.startswith("min_") else ">"
        value, limit = measurements[self.measurement], gates.limit(self.threshold)
        texts = (f"{value:.{digits}g}" for digits in range(3, 18))  # as many as keep it on its side of the limit
        text = next((each for each in texts if (float(each) - limit) * (value - limit) > 0), str(value))
        return f"{self.measurement} {text} {sign} {limit:.15g}"


def _is_recent(measurements: Mapping[str, Any]) -> bool:
    return measurements.get("stretch") is not None


def _is_distant(measurements: Mapping[str, Any]) -> bool:
    """With somebody near, scenery that passes slowly means a slow walker or slow motion, which later gates tell."""
    glimpsed = measurements.get("people_glimpsed")
    return _advances(measurements) and (glimpsed == 0 or (glimpsed is None and not _is_recent(measurements)))


def _advances(measurements: Mapping[str, Any]) -> bool:
    advance = measurements.get("advance")
    return isinstance(advance, Real) and float(advance) >= STEADY_ADVANCE


# A clip is rejected by the first round that it fails. What later rounds measure may then be an effect of that fault:
# a tripod's path is nonsense, but that is not why it is of no use.
ROUNDS = (
    (Gate("featureless", "min_texture"),),
    (Gate("camera_fixed", "min_picture_motion_deg_s"),),
    (
        Gate("camera_does_not_travel", "min_passing_rate_hz", lambda found: not _advances(found)),
        Gate("aerial_or_distant", "min_passing_rate_hz", _is_distant),
    ),
    (Gate("no_people", "min_people_glimpsed"),),
    (Gate("lens_unexplained", "max_lens_mismatch", dense=False, recent=True),),
    (Gate("zoom", "max_zoom", dense=False, recent=True),),
    (
        Gate("unsound_geometry", "min_corners", dense=False),
        Gate("unsound_geometry", "max_reprojection_px", dense=False),
        Gate("unsound_geometry", "max_depth_reprojection_px", dense=True),
    ),
    (Gate("ground_not_seen", "min_ground_seen", dense=True),),
    (Gate("unsound_geometry", "max_height_spread"),),
    (Gate("ground_not_flat", "max_slope_deg"),),  # stairs make nonsense of the metres
    (Gate("scale_disagrees", "max_scale_disagreement", lambda found: bool(found.get("scale_people")), dense=True),),
    (Gate("camera_too_low", "min_camera_height_m"), Gate("camera_too_high", "max_camera_height_m")),
    (Gate("slow_motion", "min_playback_speed", recent=True), Gate("sped_up", "max_playback_speed", recent=True)),
    (Gate("too_fast", "max_top_speed_m_s"), Gate("camera_does_not_travel", "min_travel_m")),
    (Gate("ground_not_flat", "max_unevenness_m"),),
    (
        Gate("ground_not_seen", "max_false_ground", dense=False, recent=True),
        Gate("ground_not_seen", "min_ground_width_m", dense=False, recent=True),
    ),
    (Gate("ground_not_seen", "min_walker_mapped"), Gate("map_blocks_walker", "max_walker_blocked")),
    (Gate("nobody_near", "min_people_near"),),
    (Gate("scale_unsure", "max_scale_spread"),),
)


def rounds_of(gates: Gates) -> tuple[tuple[Gate, ...], ...]:
    return *ROUNDS, *((Gate(each.reason, each.threshold),) for each in gates.added_gates)


def failed_gates(measurements: Mapping[str, Any], gates: Gates) -> list[Gate] | None:
    """The gates that reject a clip: none if it passes them all, and None if the next round is not yet measured."""
    for gates_of_round in rounds_of(gates):
        if any(gate.reading(measurements) is None for gate in gates_of_round):
            return None
        if failed := [gate for gate in gates_of_round if gate.fails(measurements, gates)]:
            return failed
    return []


def failed_only(thresholds: Container[str], measurements: Mapping[str, Any], gates: Gates) -> bool:
    """Whether the clip is rejected, and by none but these."""
    failed = failed_gates(measurements, gates)
    return bool(failed) and all(gate.threshold in thresholds for gate in failed or [])


def is_gated(clip: Clip) -> bool:
    """Whether ingest made it. A user's own episodes from video have none of the measurements that gates read."""
    return clip.origin == "video" and TOO_SHORT not in clip.reasons and clip.measurements.get("last_stage") is not None


def judge(clip: Clip, gates: Gates, has_episode: bool) -> Clip:
    """The clip with its verdict. Only clips of video are judged, and one that is excluded stays so."""
    if not is_gated(clip):
        return clip
    failed = failed_gates(clip.measurements, gates)
    if failed:
        reasons = tuple(dict.fromkeys(gate.reason for gate in failed))
    else:
        reasons = () if failed is not None and has_episode else (NEEDS_INGEST,)
    return with_reasons(clip, reasons + (EXCLUDED,) * (EXCLUDED in clip.reasons))


def explain(clip: Clip, gates: Gates) -> str:
    """A rejection's reasons, and the values behind them."""
    if TOO_SHORT in clip.reasons:
        values = [f"a shot of {clip.end_s - clip.start_s:.1f} s"]
    else:
        failed = failed_gates(clip.measurements, gates) if is_gated(clip) else None
        values = [gate.explain(clip.measurements, gates) for gate in failed or []]
    return ", ".join(clip.reasons) + (f" ({', '.join(values)})" if values else "")
