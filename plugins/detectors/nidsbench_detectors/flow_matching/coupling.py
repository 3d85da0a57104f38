"""Which noise goes with which flow."""

import numpy as np
import torch
from torch import Tensor

_GROUP = 64
"""Flows paired at once: exact transport takes cubic time."""


def transport(noise: Tensor, x: Tensor, *, worst: bool = False) -> Tensor:
    """`noise` (n, width), reordered for the least total squared distance to `x`, or the most."""
    import ot  # slow to import, and scoring does without it

    paired = []
    for sources, targets in zip(noise.split(_GROUP), x.split(_GROUP), strict=True):
        # The squared norms add the same to every pairing.
        cost = (targets @ sources.T * (1 if worst else -1)).double().cpu().numpy()
        mass = np.ones(len(cost))
        plan = ot.emd(mass, mass, cost - cost.min(), center_dual=False, check_marginals=False)
        paired.append(sources[plan.argmax(axis=1)])
    return torch.cat(paired)
