from pydantic import NonNegativeFloat, PositiveInt
from torch import Tensor, nn
from torch.nn import functional

from nidsbench.toolkit import mlp
from nidsbench_detectors.supervised.cnn import CNN, Convolutions


class _Network(nn.Module):
    def __init__(self, width: int, settings: "CNNAutoencoder") -> None:
        super().__init__()
        convolutions = Convolutions(width, settings.channels)
        self.encoder = nn.Sequential(convolutions, nn.Linear(convolutions.width, settings.latent))
        self.decoder = mlp(settings.latent, [settings.hidden], width)
        self.head = mlp(settings.latent, [settings.hidden], 1, dropout=settings.dropout)

    def forward(self, x: Tensor) -> Tensor:
        logits: Tensor = self.head(self.encoder(x))
        return logits


class CNNAutoencoder(CNN):
    """Convolutions, an autoencoder block, then dense layers that classify its code.

    The paper names the three blocks but not their sizes or joint loss. Here the code must both
    classify the flow and reconstruct its scaled columns.
    """

    latent: PositiveInt = 32
    reconstruction_weight: NonNegativeFloat = 0.1

    def build(self, width: int) -> nn.Module:
        return _Network(width, self)

    def loss(self, network: nn.Module, x: Tensor, y: Tensor) -> Tensor:
        assert isinstance(network, _Network)
        code = network.encoder(x)
        reconstruction = functional.smooth_l1_loss(network.decoder(code), x)
        return super().loss(network.head, code, y) + self.reconstruction_weight * reconstruction
