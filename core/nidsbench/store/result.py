"""One row of the results table."""

from dataclasses import dataclass, field
from typing import Any, Literal

Status = Literal["ok", "failed", "skipped"]


@dataclass(frozen=True)
class Cell:
    """Where a result stands in the benchmark. None marks what does not apply.

    fingerprint: identifies the dataset's rows, so that other files are never ranked with them.
    entry: identifies the code and parameters of the detector and its defenses.
    target: the other dataset: the one scored on, or the one that a surrogate was trained on.
    """

    protocol: str
    profile: str
    dataset: str
    synthetic: bool = False
    fingerprint: str | None = None
    detector: str | None = None
    defense: str | None = None
    entry: str | None = None
    supervised: bool | None = None
    view: str | None = None
    track: str | None = None
    attack: str | None = None
    threat: str | None = None
    budget: str | None = None
    goal: str | None = None
    target: str | None = None
    target_fingerprint: str | None = None
    seed: int | None = None
    hardware: str | None = None

    def __str__(self) -> str:
        entry = "+".join(filter(None, (self.detector, self.defense)))
        dataset = f"{self.dataset} (synthetic)" if self.synthetic else self.dataset
        parts = (dataset, entry, self.track, self.attack, self.threat, self.budget, self.target)
        return " / ".join(filter(None, parts))


@dataclass(frozen=True)
class Result:
    key: str
    cell: Cell
    status: Status
    message: str | None = None
    metrics: dict[str, float] = field(default_factory=dict)
    details: dict[str, Any] = field(default_factory=dict)
    origin: str | None = None
