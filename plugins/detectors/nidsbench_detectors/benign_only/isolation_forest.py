from pydantic import PositiveInt
from sklearn import ensemble

from nidsbench import EstimatorDetector


class IsolationForest(EstimatorDetector):
    """Scores a flow by how few random splits set it apart from benign ones."""

    citation = "Liu, Ting and Zhou, Isolation Forest. ICDM 2008"
    supervised = False

    trees: PositiveInt = 100

    def build(self) -> ensemble.IsolationForest:
        return ensemble.IsolationForest(n_estimators=self.trees)
