"""A small network that is handed the geometry of a collision, so that it need only learn what to do about it."""

import os

import torch
from torch import Tensor, nn

from ...state.observation import OWN, Sight, compact_layout
from .base import Features, Network

X = dict(kv.split("=") for kv in os.environ.get("X", "").split())
HEADINGS_DEG = (0, 10, 20, 33, 48, 65, 90, 125, -10, -20, -33, -48, -65, -90, -125, 180)
PACES = (1.0, 0.45)  # shares of the speed limit
LOOK_AHEAD_S = 3.0
PERSON_FEATURES = 14
FAR_M = 1000.0


class CompactNetwork(Network):
    """People pass one by one through a shared layer and are pooled, so that their order does not matter."""

    headings: Tensor
    mirror_order: Tensor
    mirror_signs: Tensor

    def __init__(self, sight: Sight) -> None:
        width, person_width = int(X.get("w", 192)), int(X.get("pw", 48))
        super().__init__(width)
        self._layout = compact_layout(sight)
        angles = torch.tensor(HEADINGS_DEG).deg2rad()
        unit = torch.stack([angles.cos(), angles.sin()])
        headings = torch.cat([torch.zeros(2, 1), *(pace * unit for pace in PACES)], 1)
        self.register_buffer("headings", headings, persistent=False)
        for name, tensor in zip(("mirror_order", "mirror_signs"), _mirror(sight), strict=True):
            self.register_buffer(name, tensor, persistent=False)

        scene = self.features(torch.ones(1, len(self.mirror_order)))["scene"].shape[1]
        self.person = nn.Sequential(
            nn.Linear(PERSON_FEATURES, person_width), nn.ReLU(inplace=True), nn.Linear(person_width, person_width)
        )
        self.scene = nn.Linear(scene, width)
        self.crowd = nn.Linear(person_width, width, bias=False)
        self.trunk = nn.Sequential(
            nn.SiLU(), *(m for _ in range(int(X.get("d", 2))) for m in (nn.Linear(width, width), nn.SiLU()))
        )

    def features(self, observation: Tensor) -> Features:
        part = {name: observation[:, where] for name, where in self._layout.items()}
        own = dict(zip(OWN, part["own"].split(1, dim=1), strict=True))
        x, y, vx, vy = part["people"].unflatten(1, (-1, 4)).unbind(2)
        present = part["people_mask"]
        ranges = torch.cat([part["ranges"], part["seen_ranges"]], 1)
        scene = [*_own_features(own), 3 / (1 + ranges) - 1]
        if X.get("vo", "1") == "1":
            scene.append(self._dangers(x + FAR_M * (1 - present), y, vx, vy, own["max_speed_mps"]))
        people, heed = _person_features(x, y, vx, vy, own)
        return {"scene": torch.cat(scene, 1), "people": people, "heed": heed * present}

    def _dangers(self, x: Tensor, y: Tensor, vx: Tensor, vy: Tensor, speed: Tensor) -> Tensor:
        """For each of a fan of velocities, how near and how soon anybody would come if all kept theirs."""
        speed = speed[..., None]
        closing_x, closing_y = speed * self.headings[0] - vx[..., None], speed * self.headings[1] - vy[..., None]
        time_s, miss_x, miss_y = _nearest_approach(x[..., None], y[..., None], closing_x, closing_y)
        return 3 / (1 + (miss_x.square() + miss_y.square() + 0.15 * time_s).amin(1) * 2) - 0.5

    def encode(self, features: Features) -> Tensor:
        if X.get("set", "1") == "0":
            return self.trunk(self.scene(features["scene"]))
        crowd = (self.person(features["people"]).relu_() * features["heed"][..., None]).sum(1)
        return self.trunk(self.scene(features["scene"]) + self.crowd(crowd))

    def hidden_matrices(self) -> list[nn.Parameter]:
        layers = [self.scene, self.person[2], self.crowd, *self.trunk]
        return [layer.weight for layer in layers if isinstance(layer, nn.Linear)]

    def mirrored(self, observation: Tensor) -> Tensor:
        return observation[:, self.mirror_order] * self.mirror_signs

    def limits(self, observation: Tensor) -> Tensor:
        first = OWN.index("max_speed_mps")
        return observation[:, first : first + 2]


def _own_features(own: dict[str, Tensor]) -> list[Tensor]:
    """A goal beyond 8 m looks like one at 8 m, so that no distance is new to the network."""
    goal = torch.cat([own["goal_x"], own["goal_y"]], 1)
    distance_m = goal.square().sum(1, keepdim=True).sqrt()
    speed, turn = own["max_speed_mps"], own["max_turn_radps"]
    return [
        2 * goal / (distance_m + 0.3),
        2 * goal / (distance_m.square() + 0.5) * (distance_m < 8),
        distance_m.clamp(max=8) / 4 - 1,
        *(own[name] / speed for name in ("v", "last_v")),
        *(own[name] / turn for name in ("omega", "last_omega")),
        2 * (speed - 1),
        own["delay_steps"] / 2,
        *(own[name] - usual for name, usual in (("max_turn_radps", 2), ("length_m", 0.7), ("width_m", 0.5))),
    ]


def _person_features(x: Tensor, y: Tensor, vx: Tensor, vy: Tensor, own: dict[str, Tensor]) -> tuple[Tensor, Tensor]:
    """(N, P, PERSON_FEATURES), and the (N, P) weight of each person in the pool."""
    distance_m = (x.square() + y.square()).sqrt() + 0.1
    gap_m = ((x.abs() - own["length_m"] / 2).relu().square() + (y.abs() - own["width_m"] / 2).relu().square()).sqrt()
    nearness = 1 / (gap_m + 0.25)
    closing_x = own["v"] - vx
    time_s, miss_x, miss_y = _nearest_approach(x, y, closing_x, -vy)
    miss_m = (miss_x.square() + miss_y.square()).sqrt()
    columns = [
        *(x / distance_m, y / distance_m, x / 2, y / 2, nearness, vx, vy, closing_x),
        (x * closing_x - y * vy) / distance_m,
        time_s - 1,
        2 * miss_x / (miss_m + 0.5),
        2 * miss_y / (miss_m + 0.5),
        2 / (1 + 2 * miss_m.square() + time_s),
        own["delay_steps"].expand_as(x) / 2,
    ]
    return torch.stack(columns, 2), 1 / (0.5 + 0.5 * gap_m.square())


def _nearest_approach(x: Tensor, y: Tensor, closing_x: Tensor, closing_y: Tensor) -> tuple[Tensor, Tensor, Tensor]:
    """When, within the look-ahead, a person is nearest, and where they are then."""
    time_s = (x * closing_x + y * closing_y) / (closing_x.square() + closing_y.square() + 0.01)
    time_s = time_s.clamp(0, LOOK_AHEAD_S)
    return time_s, x - closing_x * time_s, y - closing_y * time_s


def _mirror(sight: Sight) -> tuple[Tensor, Tensor]:
    layout = compact_layout(sight)
    order, signs = torch.arange(layout["people_mask"].stop), torch.ones(layout["people_mask"].stop)
    for name in ("ranges", "seen_ranges"):
        order[layout[name]] = order[layout[name]].flip(0).roll(1)
    signs[[OWN.index(name) for name in ("goal_y", "last_omega", "omega")]] = -1
    signs[layout["people"]][1::2] = -1
    return order, signs
