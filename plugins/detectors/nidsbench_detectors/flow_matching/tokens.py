"""Flow columns as categorical tokens."""

import torch
from torch import Tensor, nn

from nidsbench import Flows
from nidsbench.toolkit import ColumnScaler, signed_log, straight_through, tensor


class Tokenizer(nn.Module):
    """(n, features) to one-hot (n, features * levels).

    A category's levels are its commonest codes, and a number's are bins of one width on a log
    scale, across its training range. The last level is for everything else. The gradient is that
    of soft bins (BPDA).
    """

    low: Tensor
    high: Tensor

    def __init__(self, flows: Flows, levels: int) -> None:
        super().__init__()
        x, scaler = tensor(flows.x), ColumnScaler(flows)
        (least, most), shares = x.aminmax(dim=0), torch.linspace(0, 1, levels)[:, None]
        edges = scaler.invert(scaler(least).lerp(scaler(most), shares)).clamp(least, most)
        edges[0], edges[-1] = least, _just_above(most)
        low, high = edges[:-1].T.clone(), edges[1:].T.clone()
        for index, column in enumerate(flows.schema.features):
            if column.kind == "category":
                codes, counts = x[:, index].unique(return_counts=True)
                codes = codes[counts.argsort(descending=True, stable=True)[: levels - 1]]
                low[index], high[index] = 0, 0
                low[index, : len(codes)], high[index, : len(codes)] = codes, _just_above(codes)
        self.register_buffer("low", low)
        self.register_buffer("high", high)

    def forward(self, x: Tensor) -> Tensor:
        x = x[..., None]
        inside = ((x >= self.low) & (x < self.high)).float()
        if x.requires_grad:
            above = [(signed_log(x) - signed_log(edge)).sigmoid() for edge in (self.low, self.high)]
            inside = straight_through(inside, above[0] - above[1])
        return torch.cat([inside, 1 - inside.sum(dim=2, keepdim=True)], dim=2).flatten(1)


def _just_above(x: Tensor) -> Tensor:
    return x + (1e-6 * x.abs()).clamp_min(1e-12)
