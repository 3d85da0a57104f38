"""Conditional probability paths, from a source at time 0 to the data at time 1."""

from dataclasses import dataclass

import torch
from torch import Tensor


@dataclass(frozen=True)
class LinearPath:
    """Straight lines, along which the source shrinks to `sigma` (Lipman et al., ICLR 2023)."""

    sigma: float = 0.0

    def spread(self, t: Tensor) -> Tensor:
        """The share of the source that is left at time t."""
        return 1 - (1 - self.sigma) * t

    def point(self, source: Tensor, target: Tensor, t: Tensor) -> Tensor:
        return self.spread(t) * source + t * target

    def velocity(self, source: Tensor, target: Tensor) -> Tensor:
        return target - (1 - self.sigma) * source

    def backward_times(self, steps: int) -> Tensor:
        """From 1 to 0, with the spread growing by one factor a step: the field is stiffest at 1."""
        spreads = self.sigma ** torch.linspace(1, 0, steps + 1)
        return ((1 - spreads) / (1 - self.sigma)).clamp(0, 1)


def mixture_point(tokens: Tensor, t: Tensor) -> Tensor:
    """Keep each one-hot token (..., columns, levels) with chance t (..., 1), or draw it uniformly.

    This is the path of Gat et al., Discrete Flow Matching, NeurIPS 2024.
    """
    levels = tokens.shape[-1]
    # One draw serves twice: past t, it is uniform again, and picks the level.
    position = (torch.rand_like(tokens[..., 0]) - t) / (1 - t)
    drawn = torch.eye(levels, device=tokens.device)[(position * levels).long().clamp(0, levels - 1)]
    return tokens.where(position[..., None] < 0, drawn)
