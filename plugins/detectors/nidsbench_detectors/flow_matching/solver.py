"""Following a field, and what the way says about a flow."""

import math
from collections.abc import Callable
from dataclasses import dataclass

import torch
from torch import Tensor
from torchdiffeq import odeint

Velocity = Callable[[Tensor, Tensor], Tensor]
WithDivergence = Callable[[Tensor, Tensor], tuple[Tensor, Tensor]]


def follow(field: Velocity, x: Tensor, times: Tensor, method: str = "euler") -> Tensor:
    """The points (times, n, width) that `x` passes.

    Steps are fixed: an adaptive solver would make a flow's way depend on the rest of its batch.
    """
    points: Tensor = odeint(lambda t, y: field(y, t.reshape(1, 1)), x, times, method=method)
    return points


@dataclass(frozen=True)
class Trajectory:
    """points: (times, n, width). expansion: (n,) the integral of the divergence along the way."""

    times: Tensor
    points: Tensor
    expansion: Tensor

    @property
    def velocities(self) -> Tensor:
        """(steps, n, width)."""
        durations = self.times[1:] - self.times[:-1]
        return (self.points[1:] - self.points[:-1]) / durations[:, None, None]

    @property
    def bends(self) -> Tensor:
        """(n, (steps - 1) * width): the changes of velocity, all zero on a straight way."""
        velocities = self.velocities
        return (velocities[1:] - velocities[:-1]).transpose(0, 1).flatten(1)

    @property
    def log_likelihood(self) -> Tensor:
        """(n,) of the first point, if the last is standard normal."""
        end = self.points[-1]
        return self.expansion - (end.square() + math.log(2 * math.pi)).sum(dim=1) / 2


def trace(field: WithDivergence, x: Tensor, times: Tensor, method: str = "euler") -> Trajectory:
    """`follow`, with the divergence integrated as one more coordinate."""

    def extended(state: Tensor, t: Tensor) -> Tensor:
        velocity, divergence = field(state[:, :-1], t)
        return torch.cat([velocity, divergence[:, None]], dim=1)

    states = follow(extended, torch.cat([x, torch.zeros_like(x[:, :1])], dim=1), times, method)
    return Trajectory(times, states[..., :-1], states[-1, :, -1])
