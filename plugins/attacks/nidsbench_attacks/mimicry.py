import torch
from pydantic import PositiveInt
from torch import Tensor

from nidsbench import Attack
from nidsbench.threats import Target
from nidsbench.toolkit import Scaler, tensor
from nidsbench_attacks.descent import Walk, descend, signed_step


class Mimicry(Attack):
    """Edits each flow towards the nearest benign one. It needs no model.

    Distance is Euclidean between log-scaled features, and the nearest flow is found each step.
    """

    citation = (
        "Wagner and Soto, Mimicry Attacks on Host-Based Intrusion Detection Systems. CCS 2002"
    )
    needs = "nothing"

    steps: PositiveInt = 15
    restarts: PositiveInt = 2
    decoys: PositiveInt = 2000
    """The most benign flows to compare with."""

    def propose(self, target: Target) -> Tensor:
        flows = target.decoys[: self.decoys]
        scaler = Scaler(flows)
        decoys: Tensor = scaler(tensor(flows.x))

        def distance(delta: Tensor, rows: Tensor) -> Tensor:
            scaled: Tensor = scaler(target.threat.inputs(delta, rows).float())
            nearest = torch.cdist(scaled.detach(), decoys).min(dim=1).indices
            return (scaled - decoys[nearest]).square().sum(dim=1)

        def move(walk: Walk) -> Tensor:
            return signed_step(target, walk, 0.3 * walk.decay)

        return descend(
            target, move, self.steps, restarts=self.restarts, objective=distance, enough=0
        )
