"""Velocity fields: points (n, width) and times (n, 1) or (1, 1) to velocities (n, width)."""

import torch
from torch import Tensor, nn
from torch.nn.functional import silu

from nidsbench_detectors.flow_matching.path import LinearPath


class Field(nn.Module):
    """A network with two hidden layers, the most whose Jacobian trace costs one matrix product."""

    def __init__(self, width: int, hidden: int) -> None:
        super().__init__()
        self.first, self.second = nn.Linear(width, hidden), nn.Linear(hidden, hidden)
        self.last, self.clock = nn.Linear(hidden, width), nn.Linear(4, hidden, bias=False)
        # Steep first units learn fine structure within a short training.
        self.first.weight.data *= 4
        nn.init.zeros_(self.last.weight)
        nn.init.zeros_(self.last.bias)

    def forward(self, x: Tensor, t: Tensor) -> Tensor:
        velocity: Tensor = self.last(silu(self._layers(x, t)[1]))
        return velocity

    def with_divergence(
        self, x: Tensor, t: Tensor, weights: Tensor | float = 1.0
    ) -> tuple[Tensor, Tensor]:
        """The velocity, and (n,) the exact sum of the Jacobian's diagonal times `weights`."""
        first, second = self._layers(x, t)
        loops = self.second.weight * ((self.first.weight * weights) @ self.last.weight).T
        trace = ((_silu_slope(second) @ loops) * _silu_slope(first)).sum(dim=1)
        return self.last(silu(second)), trace

    def _layers(self, x: Tensor, t: Tensor) -> tuple[Tensor, Tensor]:
        clock = torch.cat([t, (1.02 - t).log() / 2, (3 * t).sin(), (3 * t).cos()], dim=1)
        first = self.first(x) + self.clock(clock)
        return first, self.second(silu(first))


def _silu_slope(x: Tensor) -> Tensor:
    gate = x.sigmoid()
    return gate * (1 + x * (1 - gate))


class GaussianField(nn.Module):
    """The path's exact field for centred Gaussian data, plus a learned correction.

    Inputs and outputs of the correction are scaled to unit variance in each direction, as Karras
    et al. (NeurIPS 2022) do for diffusion. Training then starts from a Mahalanobis detector.
    """

    variance: Tensor

    def __init__(self, width: int, hidden: int, path: LinearPath) -> None:
        super().__init__()
        self.correction, self.path = Field(width, hidden), path
        self.register_buffer("variance", torch.ones(width))

    def forward(self, x: Tensor, t: Tensor) -> Tensor:
        slope, inward, outward = self._scales(t)
        correction: Tensor = self.correction(x * inward, t)
        return slope * x + outward * correction

    def with_divergence(self, x: Tensor, t: Tensor) -> tuple[Tensor, Tensor]:
        """The velocity and its (n,) divergence, at one time (1, 1)."""
        slope, inward, outward = self._scales(t)
        correction, trace = self.correction.with_divergence(x * inward, t, inward * outward)
        return slope * x + outward * correction, slope.sum() + trace

    def _scales(self, t: Tensor) -> tuple[Tensor, Tensor, Tensor]:
        spread = self.path.spread(t)
        inward = (t**2 * self.variance + spread**2).rsqrt()
        slope = (t * self.variance - (1 - self.path.sigma) * spread) * inward**2
        return slope, inward, self.variance.sqrt() * inward
