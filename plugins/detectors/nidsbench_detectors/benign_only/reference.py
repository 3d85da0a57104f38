"""Detectors that compare a flow with stored benign flows."""

import copy
from abc import abstractmethod
from typing import Self

import torch
from torch import Tensor, nn

from nidsbench import Detector, Floats, Flows
from nidsbench.toolkit import tensor
from nidsbench_detectors.novelty import Preprocessing

_BATCH = 128
"""Few enough that the distances to all stored flows stay in the processor's cache."""


class ReferenceDetector(Preprocessing, Detector):
    """Recalibrating keeps the scaling, and stores the other network's benign flows instead."""

    supervised = False
    gradients = True

    _scaler: nn.Module

    @abstractmethod
    def store(self, x: Tensor) -> None:
        """Replace the stored flows with these scaled ones, (n, width)."""

    @abstractmethod
    def compare(self, x: Tensor) -> Tensor:
        """Scaled flows (n, width) to (n,) scores."""

    def fit(self, train: Flows, validation: Flows) -> None:
        self._scaler = self.build_scaler(train)
        self.store(self._scaler(tensor(train.x)))

    def calibrate(self, benign: Flows) -> Self:
        detector = copy.copy(self)
        detector.store(self._scaler(tensor(benign.x)))
        return detector

    def forward(self, inputs: Tensor) -> Tensor:
        scaled = self._scaler(inputs.float())
        return torch.cat([self.compare(batch) for batch in scaled.split(_BATCH)])

    def score(self, flows: Flows) -> Floats:
        return self.forward(tensor(flows.x)).numpy()
