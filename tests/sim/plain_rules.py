"""The paper's rules, slowly and plainly. This shares no code with the simulator."""

from functools import lru_cache

import numpy as np


@lru_cache(maxsize=32)
def grid_of(episode, frame):
    return episode.map.grid(frame)


def lattice(along, across):
    return np.stack(np.meshgrid(along, across, indexing="ij"), -1).reshape(-1, 2)


class PlainRollout:
    def __init__(self, episode, task, settings):
        self.episode, self.task, self.settings = episode, task, settings
        self.xy, self.yaw = np.array([task["x"], task["y"]]), task["yaw"]
        self.goal = np.array([task["goal_x"], task["goal_y"]])
        self.frame, self.steps = int(task["first_frame"]), 0
        self.last_action, self.velocity = np.zeros(2), np.zeros(2)
        self.allowed = round(min(180, episode.frames - 1 - self.frame) * max(1.3 / task["max_speed_mps"], 1))
        self.queue = [np.zeros(2)] * int(task["delay_steps"])

    @property
    def rotation(self):
        return np.array([[np.cos(self.yaw), -np.sin(self.yaw)], [np.sin(self.yaw), np.cos(self.yaw)]])

    def ground(self, local, frame=None):
        """NaN where unseen."""
        grid = grid_of(self.episode, self.frame if frame is None else frame)
        return grid.walkability(self.xy + local @ self.rotation.T).astype(float)

    def underfoot(self, frame=None):
        sides = (self.task["length_m"], self.task["width_m"])
        axes = [np.linspace(-side / 2, side / 2, 2 * round(side * 10) + 1)[1::2] for side in sides]
        return self.ground(lattice(*axes), frame)

    def people(self):
        """In the robot's frame, nearest first."""
        beyond = self.frame - (last := self.episode.frames - 1)  # there, the recording plays backwards
        now = self.episode.people.at(last - abs(beyond))
        local = np.c_[(now.xy - self.xy) @ self.rotation, (-1 if beyond > 0 else 1) * now.velocity @ self.rotation]
        return local[np.argsort(np.linalg.norm(local[:, :2], axis=1))]

    def hits_person(self):
        half, xy = np.array([self.task["length_m"], self.task["width_m"]]) / 2, self.people()[:, :2]
        return (np.linalg.norm(xy - xy.clip(-half, half), axis=1) <= 0.25).any()

    def hits_map(self, frame=None):
        return np.percentile(np.nan_to_num(self.underfoot(frame), nan=1), 20) < 0.1

    def nearest_m(self):
        return np.linalg.norm(self.people()[:, :2], axis=1).min(initial=np.inf)

    def step(self, action):
        """The outcome's name and the reward."""
        limits = np.array([self.task["max_speed_mps"], self.task["max_turn_radps"]])
        change = np.array([self.task["max_acceleration_mps2"], self.task["max_turn_acceleration_radps2"]]) / 10
        action, before, distance_before = np.clip(action, -limits, limits), self.last_action, self.distance()
        self.last_action, self.queue = action, [*self.queue, action]
        v, omega = self.velocity = np.clip(self.queue.pop(0), self.velocity - change, self.velocity + change)
        yaw = self.yaw + omega / 10
        if abs(omega) < 1e-7:
            self.xy = self.xy + v / 10 * np.array([np.cos(yaw), np.sin(yaw)])
        else:
            self.xy = self.xy + v / omega * np.array([np.sin(yaw) - np.sin(self.yaw), np.cos(self.yaw) - np.cos(yaw)])
        self.yaw, self.frame, self.steps = yaw, self.frame + 1, self.steps + 1

        if self.hits_person():
            return "person_collision", -5
        if self.hits_map():
            return "static_collision", -5
        if self.distance() <= 0.3:
            return "success", 5
        reward = 0.5 * (distance_before - self.distance()) - 0.01 - 0.05 * max(0, -action[0])
        reward -= 0.005 * max(0, abs(action[1] - before[1]) - 0.7)
        reward -= np.interp(self.nearest_m(), [0.45, 1.2], [self.settings.proxemics_penalty, 0])
        reward -= self.settings.unseen_penalty * np.isnan(self.underfoot()).mean()
        return "timeout" if self.steps == self.allowed else "running", reward

    def distance(self):
        return np.linalg.norm(self.goal - self.xy)

    def in_view(self, local):
        return np.degrees(np.abs(np.arctan2(local[..., 1], local[..., 0]))) <= self.settings.view_deg / 2 + 1e-6

    def local_map(self):
        centres = lattice(*[np.linspace(-9.95, 9.95, 200)] * 2)
        return np.where(self.in_view(centres), self.ground(centres), np.nan).reshape(200, 200)

    def nearest_people(self, count):
        near = self.people()
        near = near[np.linalg.norm(near[:, :2], axis=1) <= 10][:count]
        return np.pad(near, [(0, count - len(near)), (0, 0)]), np.arange(count) < len(near)

    def paper(self):
        values, (people, mask) = self.local_map(), self.nearest_people(20)
        return {
            "map": np.rint(np.nan_to_num(values, nan=1) * 255),
            "people": people,
            "people_mask": mask,
            "goal": (self.goal - self.xy) @ self.rotation,
            "last_action": self.last_action,
        } | ({"unseen": 255 * np.isnan(values)} if self.settings.mark_unseen else {})

    def compact(self):
        angles = np.linspace(0, 2 * np.pi, self.settings.rays, endpoint=False)
        directions, reach = np.c_[np.cos(angles), np.sin(angles)], np.arange(round(self.settings.ray_range_m * 10)) / 10
        values = self.ground((directions[:, None] * reach[:, None]).reshape(-1, 2)).reshape(len(angles), -1)
        values[~self.in_view(directions)] = np.nan
        stops = [values < 0.1, ~(values >= 0.1)][: 1 + self.settings.mark_unseen]
        ranges = [np.where(stop.any(1), stop.argmax(1) / 10, self.settings.ray_range_m) for stop in stops]
        people, mask = self.nearest_people(self.settings.nearest_people)
        limits = [self.task[name] for name in ("max_speed_mps", "max_turn_radps", "length_m", "width_m", "delay_steps")]
        own = [(self.goal - self.xy) @ self.rotation, self.last_action, self.velocity, limits]
        return np.concatenate([*own, *ranges, people.ravel(), mask])
