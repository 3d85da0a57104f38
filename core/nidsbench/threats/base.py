"""A threat model: the knobs that an attacker may turn on some flows, and how far."""

from abc import ABC, abstractmethod

import torch
from torch import Tensor

from nidsbench.data.flows import Flows, Input
from nidsbench.plugins.attack import Norm

Rows = Tensor | slice
"""Which flows some knob values belong to. Indices may repeat, to try several values at once."""

ALL = slice(None)


class Threat(ABC):
    """A perturbation is a float32 tensor (flows, knobs); zero changes nothing.

    It lies between `lower` and `upper`, both (flows, knobs), and under the `l2` and `l0` norms
    also within `radius`.
    """

    def __init__(
        self, flows: Flows, lower: Tensor, upper: Tensor, norm: Norm = "linf", radius: float = 1
    ) -> None:
        self.flows = flows.unlabelled()
        self.lower, self.upper, self.norm, self.radius = lower, upper, norm, radius

    @property
    def shape(self) -> torch.Size:
        return self.lower.shape

    @property
    @abstractmethod
    def knobs(self) -> tuple[str, ...]:
        """The knobs' names."""

    @abstractmethod
    def inputs(self, delta: Tensor, rows: Rows = ALL, kind: Input = "flows") -> Tensor:
        """`Flows.inputs` of the perturbed flows, differentiable in `delta`."""

    @abstractmethod
    def apply(self, delta: Tensor, rows: Rows = ALL) -> Flows:
        """The perturbed flows, unlabelled."""

    @abstractmethod
    def amounts(self, delta: Tensor) -> Tensor:
        """(flows, knobs): how far each knob was turned, in the unit that its name gives."""

    def project(self, delta: Tensor, rows: Rows = ALL) -> Tensor:
        """Bring a perturbation within the budget."""
        if self.norm == "l2":
            movable = self.upper[rows] > self.lower[rows]
            delta = (delta * movable).renorm(p=2, dim=0, maxnorm=self.radius)
        delta = delta.clamp(self.lower[rows], self.upper[rows])
        if self.norm == "l0":
            largest = delta.abs().topk(min(int(self.radius), delta.shape[1]), dim=1).indices
            delta = torch.zeros_like(delta).scatter(1, largest, delta.gather(1, largest))
        return delta

    def random(self, rows: Rows = ALL) -> Tensor:
        """A perturbation drawn uniformly between the bounds, then brought within the budget."""
        lower, upper = self.lower[rows], self.upper[rows]
        return self.project(lower + (upper - lower) * torch.rand_like(lower), rows)

    def _select(self, rows: Rows) -> Flows:
        return self.flows[rows if isinstance(rows, slice) else rows.numpy()]
