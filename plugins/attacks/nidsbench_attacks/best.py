"""Each flow's best perturbation so far."""

import torch
from torch import Tensor

from nidsbench.threats import Target


class Best:
    """delta: (flows, knobs). value: (flows,), where lower is better."""

    def __init__(self, target: Target) -> None:
        self.delta = torch.zeros(target.threat.shape)
        self.value = torch.full((len(self.delta),), torch.inf, dtype=torch.float64)

    def offer(self, delta: Tensor, value: Tensor, rows: Tensor) -> None:
        """Keep candidates that are no worse. Taking ties lets a search drift across a plateau."""
        value = value.double().nan_to_num(nan=torch.inf, posinf=torch.inf)
        self.value.scatter_reduce_(0, rows, value, "amin")
        winners = (value == self.value.index_select(0, rows)).nonzero()[:, 0]
        self.delta.index_copy_(0, rows.index_select(0, winners), delta.index_select(0, winners))
