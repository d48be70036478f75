"""Boxes between the detector's looks, against where two figures were really drawn."""

import cv2
import numpy as np
import pytest

from footfall.perception import Found
from footfall.pipeline.steps.carrying import carry_boxes
from footfall.state.boxes import iou

FRAMES = 13


def texture(seed, size):
    noise = np.random.default_rng(seed).integers(256, size=(size[1] // 6, size[0] // 6), dtype=np.uint8)
    return cv2.resize(noise, size, interpolation=cv2.INTER_CUBIC)


def swaying(frame):
    """It grows, and sways by more than a straight line between two looks could follow."""
    x, height = 150 + round(22 * np.sin(frame * np.pi / 6)), 120 + 2 * frame
    return np.array([x, 60, x + height * 2 // 5, 60 + height])


def crossing(frame):
    return np.array([300 + 9 * frame, 100, 350 + 9 * frame, 230])


@pytest.fixture(scope="module")
def greys():
    pictures = [texture(0, (640, 360)) // 2 for _ in range(FRAMES)]
    for frame, picture in enumerate(pictures):
        for seed, (x1, y1, x2, y2) in enumerate([swaying(frame), crossing(frame)], 1):
            picture[y1:y2, x1:x2] = cv2.resize(texture(seed, (48, 120)), (x2 - x1, y2 - y1))
    return pictures


def look(*boxes, score=0.9, things=None):
    box = np.array(boxes, np.float32).reshape(-1, 4)
    return Found(box, np.full(len(box), score), box[:, 0] > 250, things=things)


def test_boxes_follow_their_people_in_whatever_order_they_were_found(greys):
    looks = {0: look(swaying(0), crossing(0)), 6: look(crossing(6), swaying(6)), 12: look(swaying(12), crossing(12))}

    found = carry_boxes(greys, looks, None)

    assert sorted(found) == list(range(0, FRAMES, 2))
    for frame, each in found.items():
        order = np.argsort(each.box[:, 0])
        np.testing.assert_allclose(each.box[order], [swaying(frame), crossing(frame)], atol=2.5)
        assert each.rider[order].tolist() == [False, True]


def test_somebody_new_is_followed_back_and_a_lone_doubtful_box_is_not(greys):
    looks = {0: look(), 6: look(crossing(6), [500, 250, 540, 350]), 12: look(crossing(12))}

    found = carry_boxes(greys, looks, None)

    assert [len(found[frame].box) for frame in (2, 4, 8, 10)] == [1, 1, 1, 1]
    assert iou(found[2].box, crossing(2)[None]) > 0.9


def test_things_move_too(greys):
    looks = {frame: look(things=crossing(frame)[None].astype(np.float32)) for frame in (0, 6)}
    np.testing.assert_allclose(carry_boxes(greys, looks, None)[4].things, [crossing(4)], atol=2.5)


def test_frequent_looks_are_left_alone(greys):
    looks = {frame: look(swaying(frame)) for frame in range(0, FRAMES, 2)}
    assert carry_boxes(greys, looks, None).keys() == looks.keys()


def test_the_detector_looks_again_where_flow_loses_somebody_near(greys):
    near, asked = [420, 10, 630, 350], []
    passed = [each.copy() for each in greys]
    passed[0][10:350, 420:630] = texture(3, (210, 340))

    def look_at(frames):
        asked.extend(frames)
        return [look(swaying(frame)) for frame in frames]

    looks = {0: look(swaying(0), near, score=0.99), 6: look(swaying(6)), 12: look(swaying(12))}
    found = carry_boxes(passed, looks, look_at)

    assert asked == [2] and [len(found[frame].box) for frame in range(2, FRAMES, 2)] == [1] * 6
