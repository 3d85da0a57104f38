import numpy as np
from pydantic import Field

from nidsbench import Detector


class HBOS(Detector):
    """Scores a flow by how rare each of its values is among benign flows."""

    citation = "Goldstein and Dengel, Histogram-based Outlier Score. KI 2012"
    supervised = False

    bins: int = Field(20, ge=2)

    def fit(self, train, validation):
        x = np.arcsinh(train.x)  # sizes and times span many orders of magnitude
        self._low = x.min(axis=0)
        self._width = np.maximum(np.ptp(x, axis=0), 1e-6) * 1.0001 / self.bins
        counts = [np.bincount(column, minlength=self.bins + 2) for column in self._bins(train).T]
        self._surprise = -np.log((np.array(counts) + 1) / len(train))

    def _bins(self, flows):
        """(n, features) bin numbers. The first and the last bin lie outside the benign range."""
        position = np.floor((np.arcsinh(flows.x) - self._low) / self._width)
        return position.clip(-1, self.bins).astype(int) + 1

    def score(self, flows):
        return np.take_along_axis(self._surprise.T, self._bins(flows), axis=0).sum(axis=1)

    def calibrate(self, benign):
        """On another network, count the histograms again."""
        copy = self.model_copy()
        copy.fit(benign, benign)
        return copy
