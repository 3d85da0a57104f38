"""The `clean` track: unmodified test flows."""

from nidsbench.protocol import metrics
from nidsbench.protocol.measurement import Measurement
from nidsbench.protocol.model import Trained
from nidsbench.protocol.split import Split


def clean(split: Split, model: Trained) -> Measurement:
    test, history = split.test, model.detector.history()
    return Measurement(
        metrics.classification(test.y, model.test_scores, model.flagged),
        {
            "threshold": model.threshold,
            "train_flows": len(split.train),
            "families": metrics.by_family(test.family, model.flagged),
            "curves": metrics.curves(test.y, model.test_scores),
            "history": {name: [round(v, 6) for v in values] for name, values in history.items()},
        },
    )
