from torch import Tensor

from nidsbench import Attack
from nidsbench.threats import Target
from nidsbench_attacks.descent import descend, signed_step


class FGSM(Attack):
    """One step to the edge of the budget, against the sign of the gradient."""

    citation = "Goodfellow et al., Explaining and Harnessing Adversarial Examples. ICLR 2015"

    def propose(self, target: Target) -> Tensor:
        return descend(target, lambda walk: signed_step(target, walk, 1.0), steps=1)
