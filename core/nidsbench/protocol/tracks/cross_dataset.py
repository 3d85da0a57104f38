"""The `cross-dataset` track: trained on one network, scored on another."""

from nidsbench.plugins.detector import Detector
from nidsbench.protocol import metrics
from nidsbench.protocol.measurement import Measurement
from nidsbench.protocol.model import Trained, checked_scores
from nidsbench.protocol.split import Split

_CALIBRATION_FLOWS = 2000


def calibrated(detector: Detector, target: Split) -> Detector:
    return detector.calibrate(target.train.benign[:_CALIBRATION_FLOWS])


def cross_dataset(target: Split, model: Trained) -> Measurement:
    """Zero-shot figures, and the same after recalibrating on the target's benign flows.

    The score is refitted on flows of the target's training split, and the new threshold is set on
    its validation split, so neither touches the test flows.
    """
    test = target.test
    scores = model.scores(test)
    zero_shot = metrics.separation(test.y, scores, scores > model.threshold)

    detector = calibrated(model.detector, target)
    if detector is not model.detector:
        scores = checked_scores(detector, test)
    threshold = metrics.threshold(checked_scores(detector, target.validation.benign))
    recalibrated = metrics.separation(test.y, scores, scores > threshold)
    return Measurement(zero_shot | {f"recalibrated_{k}": v for k, v in recalibrated.items()})
