"""Small episodes for the simulator's tests."""

import numpy as np

from footfall.schemas import Clip, DatasetWriter, Episode, GroundMap, People, Walker


def walk(speed=1.2, frames=200, turn=0.0):
    time = np.arange(frames) / 10
    yaw = turn * time
    steps = speed / 10 * np.c_[np.cos(yaw), np.sin(yaw)]
    return Walker(time, steps.cumsum(0) - steps[0], yaw)


def tracks(*people, frames=200):
    """Each is (x, y, vx, vy) at time 0, and may add its first frame and the frame after its last."""
    rows = [
        (frame, track, x + vx * frame / 10, y + vy * frame / 10, vx, vy)
        for track, (x, y, vx, vy, *span) in enumerate(people)
        for frame in range(*span or (frames,))
    ]
    table = np.reshape(rows, (-1, 6))
    return People(table[:, 0], table[:, 1], table[:, 2:4], table[:, 4:])


def patches(*boxes):
    """Each is (frame, x from, x to, y from, y to, value), in cells."""
    rows = [
        (frame, x, y, value)
        for frame, x_from, x_to, y_from, y_to, value in sorted(boxes, key=lambda box: box[0])
        for x in range(x_from, x_to)
        for y in range(y_from, y_to)
    ]
    table = np.reshape(rows, (-1, 4))
    return GroundMap(table[:, 0], table[:, 1:3], table[:, 3])


def episode(name="walk", people=(), boxes=(), **walking):
    walker = walk(**walking)
    return Episode(name, walker, tracks(*people, frames=len(walker)), patches(*boxes))


def random_episode(seed, people=None):
    """A bending walk, people who come and go, and a map that grows and changes its mind, with values on both sides of
    the threshold."""
    random = np.random.default_rng(seed)
    frames = int(random.integers(150, 220))
    walker = walk(random.uniform(0.7, 1.4), frames, random.uniform(-0.08, 0.08))
    count = random.choice([0, 3, 12, 45]) if people is None else people
    crowd = [
        (*random.uniform([0, -7], [18, 7]), *random.normal(0, 0.4, 2), first, random.integers(first + 1, frames + 1))
        for first in random.integers(-100, frames, count).clip(0)
    ]
    changes = []
    for frame in np.sort(random.integers(0, frames, 40)):
        corner = np.floor(walker.xy[min(frame + 30, frames - 1)] * 10) + random.integers(-45, 25, 2)
        cells = corner + np.argwhere(np.ones(random.integers(2, 25, 2)))
        values = random.choice([[0, 10, 25, 26, 40], [0, 3, 255, 255, 255], [255, 200, 128, 254, 30]])
        changes.append(np.c_[np.full(len(cells), frame), cells, random.choice(values, len(cells))])
    log = np.vstack(changes)
    return Episode(f"random-{seed}", walker, tracks(*crowd), GroundMap(log[:, 0], log[:, 1:3], log[:, 3]))


def write(path, episodes, split="test", origin="custom"):
    with DatasetWriter(path) as writer:
        for each in episodes:
            writer.add(Clip(each.clip_id, split=split, origin=origin), each)
    return str(path)


def seek(goal, random, unsteadiness=1.0):
    """Actions that head for (N, 2) goals, and often exceed the limits."""
    actions = np.c_[np.full(len(goal), 1.1), 2 * np.arctan2(goal[:, 1], goal[:, 0])]
    return actions + unsteadiness * random.normal(0, [0.6, 1.0], actions.shape)
