from dataclasses import replace

import numpy as np
from hypothesis import given, settings
from hypothesis import strategies as st

from footfall.pipeline.clips import Edits, cut_clips, find_shots, sections, sound_spans, split_clip, ticks_of
from footfall.pipeline.settings import Cutting
from footfall.pipeline.sources.videos import Facts, Video


def clips_of(seconds, cuts=(), blends=(), spans=()):
    video = Video("/walk.mp4", "id", 640, 360, 1, 0, 0, seconds, facts=Facts(spans=spans))
    edits = {each: Edits(np.isin(each, list(cuts)), np.isin(each, list(blends))) for each in sections(video)}
    return cut_clips(video, find_shots(video, edits), Cutting(), "recipe")


def spans_of(clips):
    return [(clip.start_s, clip.end_s, *clip.reasons) for clip in clips]


@settings(derandomize=True, deadline=None)
@given(st.floats(0.1, 500), st.sets(st.integers(1, 5000), max_size=8), st.sets(st.integers(0, 5000), max_size=8))
def test_no_clip_spans_an_edit_or_another_clip_and_no_video_vanishes(seconds, cuts, blends):
    clips = clips_of(seconds, cuts, blends)

    ticks = [tick for clip in clips for tick in ticks_of(clip)]
    assert clips
    assert len(ticks) == len(set(ticks))
    for clip in (clip for clip in clips if clip.reasons == ("needs_ingest",)):
        assert 80 <= len(ticks_of(clip)) < 320
        assert not cuts & set(ticks_of(clip)[1:])
        assert not blends & set(ticks_of(clip))


def test_what_is_left_of_a_shot_is_a_clip_or_joins_the_last():
    assert spans_of(clips_of(77, cuts=[330, 380, 680])) == [
        (0, 20, "needs_ingest"),
        (20, 33, "needs_ingest"),
        (38, 68, "needs_ingest"),
        (68, 77, "needs_ingest"),
        (33, 38, "too_short"),
    ]


def test_overlapping_stretches_are_not_ingested_twice():
    clips = clips_of(300, spans=((100, 130), (10, 30), (120, 140), (280, None)))

    assert [clip.start_s for clip in clips] == [10, 100, 120, 280]


def test_a_clip_is_split_round_its_blind_moments():
    video = Video("/walk.mp4", "id", 640, 360, 1, 0, 0, 50)
    clip = replace(clips_of(50)[1], reasons=("unsound_geometry",))
    sound = ~np.isin(np.arange(300), [90, 130, 131, 295])

    parts = split_clip(video, clip, sound_spans(ticks_of(clip), sound, Cutting()))

    assert sorted(spans_of(parts)) == [
        (20, 28.7, "needs_ingest"),
        (28.7, 33.5, "unsound_geometry"),
        (33.5, 49.2, "needs_ingest"),
    ]
    assert len({part.clip_id for part in parts}) == 3
