"""The papers' threat model: a norm bound on the scaled continuous features."""

from dataclasses import replace

import torch
from torch import Tensor

from nidsbench.data.flows import Flows, Input
from nidsbench.errors import NotApplicable
from nidsbench.plugins.attack import Norm
from nidsbench.threats.base import ALL, Rows, Threat
from nidsbench.toolkit.scaling import ColumnScaler, Scaling, tensor


class FeatureSpace:
    """The harness's own scaling of the features, fitted on training flows, and their range."""

    def __init__(self, train: Flows, scaling: Scaling = "log") -> None:
        self.scaler = ColumnScaler(train, scaling)
        self.low, self.high = self.scaler(tensor(train.x)).aminmax(dim=0)


class FeatureThreat(Threat):
    """One knob a feature, in scaled units. Flags, categories and constant columns are held fixed.

    Under `l0` the radius counts features, and each may go anywhere in its training range.
    """

    def __init__(self, flows: Flows, space: FeatureSpace, norm: Norm, radius: float) -> None:
        self._scaler = space.scaler
        self._x = torch.from_numpy(flows.x)
        self._scaled = self._scaler(self._x)
        self._round_trip = self._scaler.invert(self._scaled)
        if norm == "l0":
            lower = (space.low - self._scaled).clamp_max(0).float()
            upper = (space.high - self._scaled).clamp_min(0).float()
        else:
            upper = torch.full(self._x.shape, float(radius))
            lower = -upper
        movable = self._scaler.continuous
        super().__init__(flows, lower * movable, upper * movable, norm, radius)

    @property
    def knobs(self) -> tuple[str, ...]:
        return tuple(column.name for column in self.flows.schema.features)

    def inputs(self, delta: Tensor, rows: Rows = ALL, kind: Input = "flows") -> Tensor:
        if kind == "packets":
            raise NotApplicable("the feature threat model does not change packets")
        # Adding the change, rather than inverting outright, keeps untouched values bit for bit.
        moved = self._scaler.invert(self._scaled[rows] + delta)
        return self._x[rows] + (moved - self._round_trip[rows])

    def apply(self, delta: Tensor, rows: Rows = ALL) -> Flows:
        flows = replace(self._select(rows), packets=None)
        return flows.with_x(self.inputs(delta.detach(), rows).numpy())

    def amounts(self, delta: Tensor) -> Tensor:
        return delta.abs()
