import numpy as np
import pytest
from pyod.models.knn import KNN
from sklearn.naive_bayes import GaussianNB
from sklearn.neighbors import LocalOutlierFactor
from sklearn.svm import LinearSVC

from nidsbench import BENIGN, EstimatorDetector
from nidsbench.protocol.model import fit
from toys import table


@pytest.mark.parametrize(
    ("estimator", "labelled"),
    [
        (GaussianNB(), True),
        (LinearSVC(), True),
        (LocalOutlierFactor(novelty=True), False),
        (KNN(), False),
    ],
    ids=str,
)
def test_every_kind_of_estimator_scores_attacks_higher(estimator, labelled):
    class Wrapped(EstimatorDetector):
        supervised = labelled

        def build(self):
            return estimator

    rng = np.random.default_rng(0)
    y = rng.random(900) < 0.3
    flows = table(rng.normal(size=(900, 3)) + 50 * y[:, None], np.where(y, "flood", BENIGN))
    flagged = fit(Wrapped(), flows[:400], flows[400:700], None).flags(flows[700:])
    assert flagged[y[700:]].all() and flagged[~y[700:]].mean() < 0.05
