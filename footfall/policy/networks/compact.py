"""A small network that is handed the geometry of a collision, so that it need only learn what to do about it."""

import torch
from torch import Tensor, nn

from footfall.policy.networks.base import Features, Network, fast_dtype
from footfall.policy.networks.hazards import Arcs, Fan, neighbours
from footfall.state.observation import OWN, Sight, compact_layout

WIDTH, DEPTH = 256, 3
NEIGHBOURS = 4  # the nearest people, who are described one by one
NOBODY_M = 1000.0  # where an empty place's person is put


class CompactNetwork(Network):
    mirror_order: Tensor
    mirror_signs: Tensor

    def __init__(self, sight: Sight) -> None:
        super().__init__(WIDTH)
        nn.init.constant_(self.actor.bias[:1], 1.5)  # a new robot tends forward, and so meets what it must learn about
        self._layout, self.fan, self.arcs = compact_layout(sight), Fan(), Arcs()
        for name, tensor in zip(("mirror_order", "mirror_signs"), _mirror(sight), strict=True):
            self.register_buffer(name, tensor, persistent=False)
        inputs = self.features(torch.ones(1, len(self.mirror_order)))["scene"].shape[1]
        self.layers = nn.ModuleList(nn.Linear(width, WIDTH) for width in (inputs, *[WIDTH] * (DEPTH - 1)))

    def features(self, observation: Tensor) -> Features:
        part = {name: observation[:, where] for name, where in self._layout.items()}
        own = dict(zip(OWN, part["own"].split(1, dim=1), strict=True))
        present, speed_mps = part["people_mask"][..., None], own["max_speed_mps"]
        people = part["people"].unflatten(1, (-1, 4)) * present
        people[..., :1] += NOBODY_M * (1 - present)
        half_size_m = torch.cat([own["length_m"], own["width_m"]], 1) / 2
        columns = [
            *_own_features(own),
            2 * part["body"] - 1,
            3 / (1 + torch.cat([part["ranges"], part["seen_ranges"]], 1)) - 3 / 7,
            self.fan(people, speed_mps),
            self.arcs(people[:, :NEIGHBOURS], speed_mps, half_size_m),
            neighbours(people[:, :NEIGHBOURS], own["v"], half_size_m),
        ]
        return {"scene": torch.cat(columns, 1).to(fast_dtype(observation))}

    def encode(self, features: Features) -> Tensor:
        hidden = features["scene"]
        for layer in self.layers:
            hidden = nn.functional.silu(layer(hidden))
        return hidden

    def hidden_matrices(self) -> list[nn.Parameter]:
        return [weight for weight in self.layers.parameters() if weight.ndim == 2]

    def mirrored(self, observation: Tensor) -> Tensor:
        return observation.gather(1, self.mirror_order.expand_as(observation)) * self.mirror_signs

    def limits(self, observation: Tensor) -> Tensor:
        first = OWN.index("max_speed_mps")
        return observation[:, first : first + 2]


def _own_features(own: dict[str, Tensor]) -> list[Tensor]:
    """A goal beyond 8 m looks like one at 8 m, so that no distance is new to the network."""
    goal = torch.cat([own["goal_x"], own["goal_y"]], 1)
    distance_m = goal.square().sum(1, keepdim=True).sqrt()
    direction, distance_m = goal / (distance_m + 0.01), distance_m.clamp(max=8)
    speed, turn = own["max_speed_mps"], own["max_turn_radps"]
    return [
        3 * direction,
        4 * direction / (distance_m + 0.5),
        distance_m / 2 - 2,
        4 / (1 + 2 * distance_m),
        *(own[name] / speed for name in ("v", "last_v")),
        *(own[name] / turn for name in ("omega", "last_omega")),
        3 * (speed - 1),
        own["delay_steps"],
        *(own[name] - usual for name, usual in (("max_turn_radps", 2), ("length_m", 0.7), ("width_m", 0.5))),
    ]


def _mirror(sight: Sight) -> tuple[Tensor, Tensor]:
    layout = compact_layout(sight)
    order, signs = torch.arange(layout["people_mask"].stop), torch.ones(layout["people_mask"].stop)
    for name in ("ranges", "seen_ranges"):
        order[layout[name]] = order[layout[name]].flip(0).roll(1)
    signs[[OWN.index(name) for name in ("goal_y", "last_omega", "omega")]] = -1
    signs[layout["people"]][1::2] = -1
    return order, signs
