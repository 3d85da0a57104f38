"""The `latency` track: raw record in, score out, on one thread."""

import time
from collections.abc import Callable, Sequence

import numpy as np

from nidsbench.arrays import Floats
from nidsbench.data.flows import Flows
from nidsbench.protocol.measurement import Measurement
from nidsbench.protocol.model import Trained
from nidsbench.protocol.rules import LATENCY_BUDGET_MS
from nidsbench.protocol.split import Split

_WARM_UP, _FEWEST, _MOST, _SECONDS = 10, 100, 1000, 0.15
_BATCH = 1024


def latency(split: Split, model: Trained) -> Measurement:
    test = split.test.unlabelled()
    records = [test[row : row + 1] for row in range(min(len(test), _MOST))]
    seconds = service_times(model.detector.score, records)
    p50, p99 = np.percentile(seconds * 1000, [50, 99])
    batch = test[:_BATCH]
    return Measurement(
        {
            "p50_ms": float(p50),
            "p99_ms": float(p99),
            "within_budget": float(p99 <= LATENCY_BUDGET_MS),
            "flows_per_second": len(batch)
            / min(_time(model.detector.score, batch) for _ in range(2)),
        }
    )


def service_times(score: Callable[[Flows], object], records: Sequence[Flows]) -> Floats:
    """Seconds for each record, scored alone. A slow detector is timed on fewer."""
    for record in records[:_WARM_UP]:
        score(record)
    seconds: list[float] = []
    deadline = time.perf_counter() + _SECONDS
    for record in records:
        seconds.append(_time(score, record))
        if len(seconds) >= _FEWEST and time.perf_counter() > deadline:
            break
    return np.array(seconds)


def _time(score: Callable[[Flows], object], flows: Flows) -> float:
    start = time.perf_counter()
    score(flows)
    return time.perf_counter() - start
