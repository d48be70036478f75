"""The paper's network: a transformer over pieces of the map, people, the goal, the last action and a readout."""

import torch
from torch import Tensor, nn
from torch.nn.functional import pad, scaled_dot_product_attention

from footfall.policy.networks.base import Features, Network
from footfall.policy.networks.map_tokens import cones, patches
from footfall.policy.recipe import Recipe
from footfall.schemas.ground_map import WALKABLE
from footfall.state.observation import PEOPLE_RANGE_M, Sight

WIDTH, DEPTH, HEADS, MLP_WIDTH = 192, 4, 6, 768
HEAD_WIDTH = WIDTH // HEADS


class PaperNetwork(Network):
    """Only the map's tokens are rotated by their place, so that the order of people does not matter.

    They have no bias, and nor have the blocks. In a new network, 180 copies of one would drown the goal's token.
    """

    cells: Tensor
    angles: Tensor
    greatest: Tensor

    def __init__(self, sight: Sight, recipe: Recipe) -> None:
        super().__init__(WIDTH)
        cells, angles = (cones if recipe.tokens == "cones" else patches)(HEAD_WIDTH // 2)
        greatest = torch.tensor([recipe.simulator.bounds(name)[1] for name in ("max_speed_mps", "max_turn_radps")])
        for name, tensor in (("cells", cells), ("angles", angles), ("greatest", greatest)):
            self.register_buffer(name, tensor, persistent=False)
        self._images = ("map", "unseen") if sight.mark_unseen else ("map",)
        self.piece = nn.Linear(len(self._images) * cells.shape[1], WIDTH, bias=False)
        self.person, self.goal, self.last_action = nn.Linear(4, WIDTH), nn.Linear(2, WIDTH), nn.Linear(2, WIDTH)
        self.readout = nn.Parameter(torch.randn(1, 1, WIDTH) * 0.02)
        self.blocks = nn.ModuleList(Block() for _ in range(DEPTH))
        self.norm = nn.RMSNorm(WIDTH)

    def features(self, observation: Features) -> Features:
        """Free ground is 0, as is the padding of a short cone. The pieces stay uint8 until they are used."""
        images = [WALKABLE - observation[name] if name == "map" else observation[name] for name in self._images]
        pieces = torch.cat([pad(image.flatten(1), (0, 1))[:, self.cells] for image in images], 2)
        rest = {name: observation[name].clone() for name in ("people", "people_mask", "goal", "last_action")}
        return {"pieces": pieces, **rest}

    def encode(self, features: Features) -> Tensor:
        people, present = features["people"], features["people_mask"]
        people = torch.cat([people[..., :2] * (2 / PEOPLE_RANGE_M), people[..., 2:]], 2)
        tokens = [
            self.piece(features["pieces"].to(people.dtype) / WALKABLE),
            self.person(people),
            self.goal(features["goal"][:, None] * (2 / PEOPLE_RANGE_M)),
            self.last_action(features["last_action"][:, None]),
            self.readout.expand(present.shape[0], 1, WIDTH),
        ]
        stream = torch.cat(tokens, 1)
        attended = pad(present, (len(self.cells), 3), value=1.0)[:, None, None] > 0
        angles = pad(self.angles, (0, 0, 0, stream.shape[1] - len(self.cells)))
        for depth, block in enumerate(self.blocks, 1):
            # Nothing but the readout is used after the last block.
            stream = block(stream, attended, angles, -1 if depth == DEPTH else 0)
        return self.norm(stream[:, -1])

    def hidden_matrices(self) -> list[nn.Parameter]:
        return [weight for weight in self.blocks.parameters() if weight.ndim == 2]

    def mirrored(self, observation: Features) -> Features:
        signs = self.greatest.new_tensor([1, -1])
        return {
            **{name: observation[name].flip(2) for name in self._images},
            **{name: observation[name] * signs for name in ("goal", "last_action")},
            "people": observation["people"] * signs.repeat(2),
            "people_mask": observation["people_mask"],
        }

    def limits(self, observation: Features) -> Tensor:
        return self.greatest


class Block(nn.Module):
    """Multi-query attention: every head asks its own question of one key and one value."""

    def __init__(self) -> None:
        super().__init__()
        self.norm = nn.RMSNorm(WIDTH)
        self.query, self.out = nn.Linear(WIDTH, WIDTH, bias=False), nn.Linear(WIDTH, WIDTH, bias=False)
        self.key_value = nn.Linear(WIDTH, 2 * HEAD_WIDTH, bias=False)
        self.mlp = nn.Sequential(
            nn.RMSNorm(WIDTH),
            nn.Linear(WIDTH, MLP_WIDTH, bias=False),
            nn.SiLU(),
            nn.Linear(MLP_WIDTH, WIDTH, bias=False),
        )

    def forward(self, stream: Tensor, attended: Tensor, angles: Tensor, first: int) -> Tensor:
        """The tokens from `first` on, after this block."""
        normed = self.norm(stream)
        key, value = self.key_value(normed)[:, None].chunk(2, dim=3)
        query = self.query(normed[:, first:]).unflatten(2, (HEADS, HEAD_WIDTH)).transpose(1, 2)
        query, key = _rotated(query, angles[first:]), _rotated(key, angles)
        mixed = scaled_dot_product_attention(query, key, value, attended, enable_gqa=True)
        stream = stream[:, first:] + self.out(mixed.transpose(1, 2).flatten(2))
        return stream + self.mlp(stream)


def _rotated(vectors: Tensor, angles: Tensor) -> Tensor:
    (first, second), cos, sin = vectors.chunk(2, dim=3), angles.cos(), angles.sin()
    return torch.cat([first * cos - second * sin, first * sin + second * cos], 3)
