from pydantic import Field
from torch import Tensor

from nidsbench import Defense, Detector
from nidsbench.toolkit import Scaling, straight_through
from nidsbench_defenses.filtering import Filtered
from nidsbench_defenses.requirements import require_flows


class _Squeezed(Filtered):
    bits: int

    def filter(self, scaled: Tensor) -> Tensor:
        low, high = self._space.low, self._space.high
        step = (high - low).clamp_min(1e-9) / (2**self.bits - 1)
        rounded = low + ((scaled.clamp(low, high) - low) / step).round() * step
        return straight_through(rounded, scaled)


class FeatureSqueezing(Defense):
    """Rounds each continuous feature to a few levels across its training range.

    This is the paper's bit-depth squeezer used as a filter, without its comparison of squeezed
    and unsqueezed outputs.
    """

    citation = "Xu, Evans and Qi, Feature Squeezing. NDSS 2018"

    bits: int = Field(5, ge=1, le=16)
    scaling: Scaling = "log"

    def defend(self, detector: Detector) -> Detector:
        require_flows(detector)
        return _Squeezed(inner=detector, bits=self.bits, scaling=self.scaling)
