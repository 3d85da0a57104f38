import torch
from pydantic import Field, PositiveInt
from torch import Tensor

from nidsbench import Attack
from nidsbench.threats import Target
from nidsbench_attacks.descent import Walk, descend


class JSMA(Attack):
    """Moves the most salient feature, up or down, until few enough have changed.

    With one score, the paper's saliency map is the gradient. Here it is weighed by how far each
    feature can still move, and one feature is taken at a time rather than a pair.
    """

    citation = (
        "Papernot et al., The Limitations of Deep Learning in Adversarial Settings. EuroS&P 2016"
    )
    norm = "l0"

    theta: float = Field(1.0, gt=0, le=1)
    """One move, as a share of the feature's range."""
    moves: PositiveInt = 3
    """For each feature that the budget allows."""

    def propose(self, target: Target) -> Tensor:
        threat = target.threat
        allowed = int(threat.radius) if threat.norm == "l0" else threat.shape[1]

        def move(walk: Walk) -> Tensor:
            lower, upper, delta = threat.lower[walk.rows], threat.upper[walk.rows], walk.delta
            # Once all features are chosen, further moves refine them, in shrinking steps.
            share = self.theta * (walk.decay if walk.step >= allowed else 1)
            moved = (delta - share * (upper - lower) * walk.gradient.sign()).clamp(lower, upper)
            changed = delta != 0
            usable = changed | (changed.sum(dim=1, keepdim=True) < allowed)
            saliency = torch.where(usable, (delta - moved) * walk.gradient, -1)
            chosen = saliency.argmax(dim=1, keepdim=True)
            return delta.scatter(1, chosen, moved.gather(1, chosen))

        return descend(target, move, self.moves * allowed)
