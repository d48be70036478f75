"""The geometry of meeting people, worked out for the compact network. People are (N, P, 4): x, y, vx, vy."""

import torch
from torch import Tensor, nn

HEADINGS_DEG = (0, 10, 20, 33, 48, 65, 90, 125, -10, -20, -33, -48, -65, -90, -125, 180)
HEADING_PACES = (1.0, 0.45)  # shares of the speed limit
LOOK_AHEAD_S = 3.0

ARC_PACES, ARC_TURNS_RADPS, ARC_TIMES_S = (-1.0, 0.0, 1.0), (-2.0, -0.8, 0.0, 0.8, 2.0), (0.15, 0.4, 0.8)
CONTACT_M = 0.25  # from the footprint to a person's centre


class Fan(nn.Module):
    """For each of a fan of velocities, how near and how soon anybody would come if all kept theirs."""

    velocities: Tensor

    def __init__(self) -> None:
        super().__init__()
        angles = torch.tensor(HEADINGS_DEG).deg2rad()
        unit = torch.stack([angles.cos(), angles.sin()])
        velocities = torch.cat([torch.zeros(2, 1), *(pace * unit for pace in HEADING_PACES)], 1)
        self.register_buffer("velocities", velocities, persistent=False)

    def forward(self, people: Tensor, speed_mps: Tensor) -> Tensor:
        x, y, vx, vy = people[..., None].unbind(2)
        own_x, own_y = (speed_mps[..., None] * self.velocities).split(1, dim=1)
        time_s, miss_x, miss_y = nearest_approach(x, y, own_x - vx, own_y - vy)
        remoteness = torch.addcmul(torch.addcmul(0.15 * time_s, miss_x, miss_x), miss_y, miss_y)
        return 3 / (1 + 2 * remoteness.amin(1)) - 0.5


class Arcs(nn.Module):
    """For each of a few commands, the footprint's least gap to anybody at a few moments of the next second."""

    to_places: Tensor

    def __init__(self) -> None:
        super().__init__()
        pace, turn, time_s = torch.cartesian_prod(*map(torch.tensor, (ARC_PACES, ARC_TURNS_RADPS, ARC_TIMES_S))).T
        yaw = turn * time_s
        cos, sin, chord = yaw.cos(), yaw.sin(), pace * time_s * (yaw / 2 / torch.pi).sinc()
        # A person's place, as the moved robot sees it, is linear in their state and its speed limit.
        ahead = torch.stack([cos, sin, time_s * cos, time_s * sin, -chord * (yaw / 2).cos()])
        left = torch.stack([-sin, cos, -time_s * sin, time_s * cos, chord * (yaw / 2).sin()])
        self.register_buffer("to_places", torch.stack([ahead, left]), persistent=False)

    def forward(self, people: Tensor, speed_mps: Tensor, half_size_m: Tensor) -> Tensor:
        state = torch.cat([people, speed_mps[..., None].expand(-1, people.shape[1], 1)], 2)
        ahead, left = (((state @ self.to_places[n]).abs() - half_size_m[:, n, None, None]).relu() for n in range(2))
        return closeness(torch.addcmul(ahead * ahead, left, left).amin(1).sqrt())


def neighbours(people: Tensor, v: Tensor, half_size_m: Tensor) -> Tensor:
    """Each person in turn, fading with distance: where they are, and how their gap changes with time, v and omega."""
    x, y, vx, vy = people.permute(2, 0, 1).contiguous()
    edge_x, edge_y = (axis.clamp(-half, half) for axis, half in zip((x, y), half_size_m.split(1, dim=1), strict=True))
    gap_m = ((x - edge_x).square() + (y - edge_y).square()).sqrt() + 1e-3
    out_x, out_y = (x - edge_x) / gap_m, (y - edge_y) / gap_m
    time_s, miss_x, miss_y = nearest_approach(x, y, v - vx, -vy)
    near = closeness(gap_m)
    columns = [
        *(x, y, vx, vy, time_s - 1, 2 * miss_x.tanh(), 2 * miss_y.tanh(), near, out_x, out_y),
        *(near * out_x, 3 * near * (out_y * edge_x - out_x * edge_y), near * (out_x * vx + out_y * vy)),
    ]
    return (torch.stack(columns, 1) / (0.7 + 0.4 * gap_m.square())[:, None]).flatten(1)


def closeness(gap_m: Tensor) -> Tensor:
    """It changes fastest about contact, and is 0 far away."""
    return 2.5 / (1 + (gap_m / (CONTACT_M + 0.1)).square())


def nearest_approach(x: Tensor, y: Tensor, closing_x: Tensor, closing_y: Tensor) -> tuple[Tensor, Tensor, Tensor]:
    """When, within the look-ahead, a person is nearest, and where they are then."""
    squared = torch.addcmul(closing_x * closing_x, closing_y, closing_y).add_(0.01)
    time_s = torch.addcmul(x * closing_x, y, closing_y).div_(squared).clamp_(0.0, LOOK_AHEAD_S)
    return time_s, torch.addcmul(x, closing_x, time_s, value=-1), torch.addcmul(y, closing_y, time_s, value=-1)
