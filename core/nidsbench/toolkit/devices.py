"""Where networks run. Data and results stay on the CPU; only a network's own work moves."""

import copy
import os
from weakref import WeakKeyDictionary

import torch
from torch import nn

_copies: WeakKeyDictionary[nn.Module, nn.Module] = WeakKeyDictionary()


def device() -> torch.device:
    """The run's `--device`, which reaches each worker through the environment."""
    return torch.device(os.environ.get("NIDSBENCH_DEVICE", "cpu"))


def on_device(fitted: nn.Module) -> nn.Module:
    """The module, or a copy on the GPU, so that what is cached or timed never needs one."""
    if device().type == "cpu":
        return fitted
    if fitted not in _copies:
        _copies[fitted] = copy.deepcopy(fitted).to(device())
    return _copies[fitted]
