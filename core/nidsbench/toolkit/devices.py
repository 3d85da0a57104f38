"""Where networks run. Data and results stay on the CPU; only a network's own work moves."""

import os

import torch


def device() -> torch.device:
    """The run's `--device`, which reaches each worker through the environment."""
    return torch.device(os.environ.get("NIDSBENCH_DEVICE", "cpu"))
