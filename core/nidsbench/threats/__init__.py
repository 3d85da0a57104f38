"""Threat models, and the target through which an attack reaches a model."""

from nidsbench.protocol.model import Model
from nidsbench.protocol.rules import TRAFFIC_BUDGETS
from nidsbench.threats.base import Rows, Threat
from nidsbench.threats.feature import FeatureSpace, FeatureThreat
from nidsbench.threats.target import Target
from nidsbench.threats.traffic import TrafficThreat

__all__ = [
    "TRAFFIC_BUDGETS",
    "FeatureSpace",
    "FeatureThreat",
    "Model",
    "Rows",
    "Target",
    "Threat",
    "TrafficThreat",
]
