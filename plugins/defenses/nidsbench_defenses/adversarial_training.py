from typing import Literal

import torch
from pydantic import PositiveFloat, PositiveInt
from torch import Tensor

from nidsbench import Defense, Detector
from nidsbench.toolkit import Trainable
from nidsbench_defenses.requirements import require_flows, require_network, require_supervised


class AdversarialTraining(Defense):
    """Trains a network with half of each batch perturbed against it, by PGD or FGSM."""

    citation = (
        "Madry et al., Towards Deep Learning Models Resistant to Adversarial Attacks. ICLR 2018"
    )

    method: Literal["pgd", "fgsm"] = "pgd"
    epsilon: PositiveFloat = 0.3
    """The L-infinity bound, in the network's own scaling."""
    steps: PositiveInt = 4

    def defend(self, detector: Detector) -> Detector:
        require_supervised(detector)
        require_flows(detector)
        require_network(detector).augment(self._perturb_half)
        return detector

    def _perturb_half(self, model: Trainable, x: Tensor, y: Tensor) -> tuple[Tensor, Tensor]:
        half = len(x) // 2
        bound = self.epsilon * model.scaler.get_buffer("continuous")
        steps, size = (self.steps, 2 / self.steps) if self.method == "pgd" else (1, 1.25)
        towards_error = 1 - 2 * y[:half]
        # FGSM starts at random too, or the network learns to spoil that one gradient.
        delta = bound * (2 * torch.rand_like(x[:half]) - 1)
        training = model.training
        model.eval()
        for _ in range(steps):
            with torch.enable_grad():
                error = model.score_scaled(x[:half] + delta.requires_grad_()) @ towards_error
                (gradient,) = torch.autograd.grad(error, delta)
            delta = (delta.detach() + size * bound * gradient.sign()).clamp(-bound, bound)
        model.train(training)
        return torch.cat([x[:half] + delta, x[half:]]), y
