from pydantic import NonNegativeInt, PositiveFloat, PositiveInt
from torch import Tensor

from nidsbench import Attack
from nidsbench.threats import Target
from nidsbench_attacks.descent import Walk, descend, signed_step


class PGD(Attack):
    """Projected signed-gradient steps of shrinking size, from a random start."""

    citation = (
        "Madry et al., Towards Deep Learning Models Resistant to Adversarial Attacks. ICLR 2018"
    )

    steps: PositiveInt = 40
    first_step: PositiveFloat = 0.5
    """As a share of each knob's range."""
    restarts: NonNegativeInt = 1
    """Random starts a flow. With none, it starts from the flow itself."""

    def propose(self, target: Target) -> Tensor:
        def move(walk: Walk) -> Tensor:
            return signed_step(target, walk, self.first_step * walk.decay)

        return descend(target, move, self.steps, restarts=self.restarts)
