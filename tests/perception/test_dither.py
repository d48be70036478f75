import cv2
import numpy as np

from footfall.perception import Found
from footfall.perception.people.dither import Dithered


class Outliner:
    """Finds the bright rectangle."""

    def detect(self, images):
        boxes = [cv2.boundingRect((image[..., 0] > 127).astype(np.uint8)) for image in images]
        return [Found(np.array([[x, y, x + w, y + h]], float), np.ones(1), np.zeros(1, bool)) for x, y, w, h in boxes]


def test_boxes_come_back_in_order_and_in_each_frames_own_pixels():
    boxes = [(20 + 9 * frame, 50, 80 + 9 * frame, 200) for frame in range(11)]
    images = [
        cv2.rectangle(np.zeros((360, 640, 3), np.uint8), (x1, y1, x2 - x1, y2 - y1), (255,) * 3, -1)
        for x1, y1, x2, y2 in boxes
    ]

    found = Dithered(Outliner()).detect(images)

    assert np.allclose([each.box[0] for each in found], boxes, atol=0.6)
