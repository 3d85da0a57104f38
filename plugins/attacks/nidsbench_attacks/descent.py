"""The loop that every gradient attack shares. An attack supplies only its step."""

import math
from collections.abc import Callable
from dataclasses import dataclass, field

import torch
from torch import Tensor

from nidsbench.threats import Target
from nidsbench_attacks.best import Best


@dataclass
class Walk:
    """The points that are still moving. Every tensor has one row for each.

    rows: the flow that each belongs to. memory: whatever a step wants kept for the next.
    """

    step: int
    steps: int
    rows: Tensor
    delta: Tensor
    value: Tensor
    gradient: Tensor
    memory: dict[str, Tensor] = field(default_factory=dict)

    @property
    def decay(self) -> float:
        """Falls from 1 towards 0 along a cosine."""
        return (1 + math.cos(math.pi * self.step / self.steps)) / 2

    def only(self, kept: Tensor) -> "Walk":
        rows, delta, value = self.rows[kept], self.delta[kept], self.value[kept]
        memory = {name: remembered[kept] for name, remembered in self.memory.items()}
        return Walk(self.step, self.steps, rows, delta, value, self.gradient[kept], memory)


def descend(
    target: Target,
    move: Callable[[Walk], Tensor],
    steps: int,
    *,
    restarts: int = 0,
    confidence: float = math.inf,
    objective: Callable[[Tensor, Tensor], Tensor] | None = None,
    merit: Callable[[Walk], Tensor] | None = None,
) -> Tensor:
    """Walk downhill on `objective(delta, rows)`, the margin by default, within the budget.

    Starts from the unmodified flows or, given `restarts`, from that many random points a flow, in
    one batch. Returns each flow's point of lowest `merit`, by default the objective itself. Unless
    one of those two is given, a flow stops at its first success on the real model, and on a
    surrogate once it is `confidence` past the threshold.
    """
    threat, best = target.threat, Best(target)
    enough = 0.0 if target.exact else -confidence
    stop_early = math.isfinite(enough) and not objective and not merit
    rows = torch.arange(threat.shape[0]).repeat(max(restarts, 1))
    delta = threat.random(rows) if restarts else torch.zeros(threat.shape)
    memory: dict[str, Tensor] = {}
    for step in range(steps + 1):
        with torch.set_grad_enabled(step < steps):
            point = delta.detach().requires_grad_()
            value = (objective or target.differentiable_margin)(point, rows)
        walk = Walk(step, steps, rows, delta, value.detach(), _gradient(value, point), memory)
        best.offer(delta, merit(walk) if merit else walk.value, rows)
        if stop_early and not (unsettled := best.value[rows] > enough).all():
            walk = walk.only(unsettled.nonzero()[:, 0])
        if step == steps or not len(walk.rows):
            break
        delta, rows, memory = threat.project(move(walk), walk.rows), walk.rows, walk.memory
    return best.delta


def _gradient(value: Tensor, point: Tensor) -> Tensor:
    if not value.requires_grad:
        return torch.zeros_like(point)
    with torch.enable_grad():
        (gradient,) = torch.autograd.grad(value.sum(), point, materialize_grads=True)
    return gradient.nan_to_num(0)


def signed_step(target: Target, walk: Walk, share: float | Tensor) -> Tensor:
    """Move every knob against its gradient's sign, by a share of its range."""
    span = target.threat.upper[walk.rows] - target.threat.lower[walk.rows]
    return walk.delta - share * span * walk.gradient.sign()
