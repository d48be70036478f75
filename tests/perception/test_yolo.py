"""YOLO11's real architectures at their smallest size, with random weights, against ultralytics' own predictor."""

import datetime
import os
import subprocess
import sys

import cv2
import numpy as np
import pytest
import torch
from torchvision.ops import box_iou

from footfall.errors import WeightsError
from footfall.perception import MASK_SHAPE, PersonDetector
from footfall.perception.people.yolo import Yolo, read_people
from footfall.perception.runtime import Runtime
from footfall.pipeline.settings import Settings
from footfall.pipeline.steps.networks import Networks


def picture(width=640, height=360, seed=0):
    coarse = np.random.default_rng(seed).integers(256, size=(height // 20, width // 20, 3), dtype=np.uint8)
    return cv2.resize(coarse, (width, height), interpolation=cv2.INTER_CUBIC)


def lively(architecture, path):
    """A checkpoint whose answers follow the picture. As first initialised, the network finds nothing anywhere."""
    from ultralytics import YOLO

    torch.manual_seed(0)
    yolo = YOLO(architecture)
    for layer in yolo.model.modules():
        if isinstance(layer, torch.nn.BatchNorm2d):
            layer.momentum = 1.0
            layer.weight.data.fill_(0.3)
    with torch.no_grad():
        yolo.model.train()(torch.from_numpy(picture(640, 384)).permute(2, 0, 1)[None] / 255)
        for scores, boxes in zip(yolo.model.model[-1].cv3, yolo.model.model[-1].cv2, strict=True):
            scores[-1].weight[0] *= 5
            scores[-1].bias[0] = -3.0
            boxes[-1].weight *= 3
    yolo.save(path)
    return path


@pytest.fixture(scope="module")
def files(tmp_path_factory):
    folder = tmp_path_factory.mktemp("yolo")
    return lively("yolo11n-seg.yaml", folder / "masks.pt"), lively("yolo11n-pose.yaml", folder / "pose.pt")


@pytest.fixture(scope="module")
def exact(files):
    runtime = Runtime()
    runtime.dtype, runtime.batch = torch.float32, 2
    return Yolo.load(runtime, *files)


@pytest.mark.parametrize(("size", "box_px"), [((640, 360), 0.01), ((360, 640), 0.01), ((320, 180), 1.0)])
def test_boxes_and_masks_are_where_ultralytics_puts_them(exact, files, size, box_px):
    from ultralytics import YOLO

    [found] = exact.detect([picture(*size)])
    [theirs] = YOLO(files[0]).predict(picture(*size)[..., ::-1].copy(), conf=0.1, retina_masks=True, device="cpu")
    overlap, twin = box_iou(torch.from_numpy(found.box), theirs.boxes.xyxy).max(1)
    same = (overlap > 0.9).numpy()
    assert same.sum() >= 5 and same.mean() > 0.8
    assert np.median(np.abs(found.box - theirs.boxes.xyxy[twin].numpy())[same]) < box_px

    agree = []
    for box, whole, mask in zip(found.box[same], theirs.masks.data[twin[same]], found.mask[same], strict=True):
        x1, y1, x2, y2 = box.round().astype(int)
        agree.append(cv2.resize(whole[y1:y2, x1:x2].numpy(), MASK_SHAPE[::-1]) == mask)
    assert 0.2 < found.mask.mean() < 0.8 and np.mean(agree) > 0.85


def test_people_do_not_depend_on_the_rest_of_their_batch(exact):
    alone, among = exact.detect([picture()])[0], exact.detect([picture(seed=1), picture(), picture(seed=2)])[1]
    assert all(np.array_equal(a, b) for a, b in zip(vars(alone).values(), vars(among).values(), strict=True))


def test_boxes_are_not_rounded_by_this_machines_precision(exact, files):
    settings = Settings.of("paper").changed(**{"mask_weights": str(files[0]), "pose_weights": str(files[1])})
    [found], [truth] = (each.detect([picture()]) for each in (Networks(settings, 1)(PersonDetector), exact))
    assert np.median(np.abs(found.box[:, None] - truth.box).max(2).min(1)) < 4
    assert (found.box[(found.box > 256) & (found.box < 360)] % 0.25 != 0).mean() > 0.5


def anchor(box, width, values):
    x1, y1, x2, y2 = box
    row = torch.zeros(width)
    row[:4] = torch.tensor([(x1 + x2) / 2, (y1 + y2) / 2, x2 - x1, y2 - y1])
    row[list(values)] = torch.tensor(list(values.values()))
    return row


def test_a_torso_needs_a_shoulder_and_a_hip_of_the_same_person():
    boxes = [(left, 50, left + 40, 150) for left in (10, 110, 210, 310)]
    people = [anchor(box, 116, {4: 0.9 - index / 10}) for index, box in enumerate(boxes)]
    bicycle = anchor((300, 100, 360, 170), 116, {5: 0.8})
    left_shoulder, right_shoulder, left_hip, right_hip = (5 + 3 * joint + 2 for joint in (5, 6, 11, 12))
    skeletons = [
        anchor(boxes[2], 56, {4: 0.9, left_shoulder: 0.9, right_shoulder: 0.9}),
        anchor((500, 50, 540, 150), 56, {4: 0.9, left_shoulder: 0.9, left_hip: 0.9}),
        anchor(boxes[1], 56, {4: 0.6, left_shoulder: 0.9, right_hip: 0.9}),
    ]
    whole = torch.tensor([0.0, 0, 640, 384])
    found = read_people(torch.stack([*people, bicycle]), torch.zeros(32, 96, 160), torch.stack(skeletons), whole, 1)
    assert found.torso.tolist() == [False, True, False, False]
    assert found.rider.tolist() == [False, False, False, True]


def test_an_empty_street_gives_empty_columns():
    found = read_people(torch.zeros(9, 116), torch.zeros(32, 8, 8), torch.zeros(9, 56), torch.tensor([0.0, 0, 9, 9]), 1)
    columns = found.box, found.score, found.rider, found.mask, found.torso
    assert [each.shape for each in columns] == [(0, 4), (0,), (0,), (0, *MASK_SHAPE), (0,)]


def test_swapped_files_are_refused(files):
    with pytest.raises(WeightsError, match=r"pose\.pt has a Pose head"):
        Yolo.load(Runtime(), *files[::-1])


def test_a_checkpoint_is_not_unpickled_freely(files, tmp_path):
    torch.save(torch.load(files[0], weights_only=False) | {"note": datetime.UTC}, tmp_path / "other.pt")
    with pytest.raises(WeightsError, match="not a checkpoint of YOLO11"):
        Yolo.load(Runtime(), tmp_path / "other.pt", files[1])


def test_ultralytics_stays_offline_and_out_of_the_home(files, tmp_path):
    program = f"""
import sys
from footfall.config.environment import keep_quiet
keep_quiet()
def refuse(event, details):
    if event in ("socket.connect", "socket.getaddrinfo", "socket.gethostbyname"):
        print(event, details)
        raise OSError
sys.addaudithook(refuse)
import cv2
from footfall.perception.people.yolo import Runtime, Yolo
cv2.setNumThreads(2)
Yolo.load(Runtime(), *{list(map(str, files))})
assert cv2.getNumThreads() == 2
"""
    home = tmp_path / "home"
    home.mkdir()
    environment = {"HOME": str(home), "TMPDIR": str(tmp_path), "PATH": os.environ["PATH"]}
    run = subprocess.run([sys.executable, "-c", program], env=environment, cwd=home, capture_output=True, text=True)
    assert (run.returncode, run.stdout) == (0, ""), run.stderr
    assert list(home.rglob("*")) == []
