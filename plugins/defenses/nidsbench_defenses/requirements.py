"""What defenses ask of the detector that they are given."""

from nidsbench import Detector, NotApplicable, Wrapper
from nidsbench.toolkit import NeuralDetector


def require_flows(detector: Detector) -> None:
    if detector.traits().input != "flows":
        raise NotApplicable("the defense works on flow columns, and the detector reads packets")


def require_supervised(detector: Detector) -> None:
    if not detector.traits().supervised:
        raise NotApplicable(
            "the defense trains on attacks, which a benign-only detector never sees"
        )


def require_network(detector: Detector) -> NeuralDetector:
    """The neural detector under any other defenses."""
    while isinstance(detector, Wrapper):
        detector = detector.inner
    if not isinstance(detector, NeuralDetector):
        raise NotApplicable("the defense changes a neural network, and the detector has none")
    return detector
