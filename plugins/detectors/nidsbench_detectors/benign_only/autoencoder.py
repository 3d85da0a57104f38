from pydantic import PositiveInt
from torch import Tensor, nn

from nidsbench.toolkit import NeuralDetector, mlp


class _ReconstructionError(nn.Sequential):
    def forward(self, input: Tensor) -> Tensor:
        reconstruction: Tensor = super().forward(input)
        return (reconstruction - input).square().mean(dim=1)


class Autoencoder(NeuralDetector):
    """Scores a flow by the error of its reconstruction through a bottleneck."""

    citation = "Sakurada and Yairi, Anomaly Detection Using Autoencoders. MLSDA 2014"
    supervised = False

    hidden: tuple[PositiveInt, ...] = (64, 32)
    latent: PositiveInt = 8

    def build(self, width: int) -> nn.Module:
        # A bottleneck as wide as a narrow view would let every flow through unchanged.
        latent = min(self.latent, max(width // 2, 1))
        return _ReconstructionError(
            mlp(width, self.hidden, latent), mlp(latent, self.hidden[::-1], width)
        )
