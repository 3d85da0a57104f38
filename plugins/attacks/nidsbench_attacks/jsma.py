from pydantic import NonNegativeFloat, PositiveFloat, PositiveInt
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

    theta: PositiveFloat | None = None
    """One move, in scaled units. By default a feature first goes to the end of its range."""
    confidence: NonNegativeFloat | None = None
    """How far past a surrogate's threshold to stop. By default the whole budget is used."""
    moves: PositiveInt = 3
    """For each feature that the budget allows."""

    def propose(self, target: Target) -> Tensor:
        threat = target.threat
        allowed = int(threat.radius) if threat.norm == "l0" else threat.shape[1]

        def move(walk: Walk) -> Tensor:
            (lower, upper), delta = threat.bounds(walk.rows), walk.delta
            # Once all features are chosen, further moves refine them, in shrinking steps.
            size = self.theta or (upper - lower) * (walk.decay if walk.step >= allowed else 1)
            moved = (delta - size * walk.gradient.sign()).clamp(lower, upper)
            saliency = (delta - moved) * walk.gradient
            if walk.step >= allowed:
                changed = delta != 0
                saliency *= changed | (changed.sum(dim=1, keepdim=True) < allowed)
            gain, chosen = saliency.max(dim=1, keepdim=True)
            return delta.scatter(
                1, chosen, moved.gather(1, chosen).where(gain > 0, delta.gather(1, chosen))
            )

        enough = None if target.exact or self.confidence is None else -self.confidence
        return descend(target, move, self.moves * allowed, enough=enough)
