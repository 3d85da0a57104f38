"""Small building blocks."""

from collections.abc import Callable, Sequence

from torch import Tensor, nn


def mlp(
    inputs: int,
    hidden: Sequence[int],
    outputs: int,
    *,
    dropout: float = 0.0,
    activation: Callable[[], nn.Module] = nn.ReLU,
) -> nn.Sequential:
    """A dense network from (n, inputs) to (n, outputs), with a linear last layer."""
    layers: list[nn.Module] = []
    for width in hidden:
        layers += [nn.Linear(inputs, width), activation()]
        if dropout:
            layers.append(nn.Dropout(dropout))
        inputs = width
    return nn.Sequential(*layers, nn.Linear(inputs, outputs))


def straight_through(exact: Tensor, smooth: Tensor) -> Tensor:
    """The value of `exact` with the gradient of `smooth`: BPDA (Athalye et al., ICML 2018)."""
    if not smooth.requires_grad:
        return exact
    return exact.detach() + (smooth - smooth.detach())
