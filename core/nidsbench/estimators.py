"""Any scikit-learn or PyOD estimator as a detector."""

from abc import abstractmethod
from typing import Any, ClassVar

import numpy as np
import torch

from nidsbench.arrays import Floats
from nidsbench.data.flows import Flows
from nidsbench.plugins.detector import Detector
from nidsbench.toolkit.scaling import Scaler, tensor


class EstimatorDetector(Detector):
    """Implement `build`. Set `supervised = False` for an outlier detector.

    An estimator without a `random_state` of its own draws from NumPy's global generator, which
    the harness seeds.
    """

    scaled: ClassVar[bool] = True
    """Whether the estimator gets log-scaled, one-hot inputs. Trees do as well on raw units."""

    _scaler: torch.nn.Module
    _estimator: Any

    @abstractmethod
    def build(self) -> Any:
        """A new, unfitted estimator."""

    @property
    def estimator(self) -> Any:
        """The fitted estimator."""
        return self._estimator

    @property
    def scaler(self) -> torch.nn.Module:
        """From raw features to the estimator's input."""
        return self._scaler

    def prepare(self, flows: Flows) -> Floats:
        """The estimator's (n, width) float32 input."""
        prepared: Floats = self._scaler(tensor(flows.x)).numpy()
        return prepared

    def fit(self, train: Flows, validation: Flows) -> None:
        self._scaler = Scaler(train) if self.scaled else torch.nn.Identity()
        self._estimator = self.build()
        labels = [train.y.astype(int)] if self.supervised else []
        self._estimator.fit(self.prepare(train), *labels)

    def score(self, flows: Flows) -> Floats:
        estimator, x = self._estimator, self.prepare(flows)
        if self.supervised:
            # A margin keeps the order among flows whose probabilities round to 1.
            if hasattr(estimator, "decision_function"):
                return np.asarray(estimator.decision_function(x))
            return np.asarray(estimator.predict_proba(x)[:, 1])
        # PyOD scores outliers high, and is known by this attribute; scikit-learn scores them low.
        if hasattr(estimator, "decision_scores_"):
            return np.asarray(estimator.decision_function(x))
        return -np.asarray(estimator.score_samples(x))
