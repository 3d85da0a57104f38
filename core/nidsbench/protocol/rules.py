"""The protocol's constants. A change here that moves a figure needs a new `Protocol.name`."""

from dataclasses import asdict, dataclass, field, replace
from typing import Literal

from nidsbench.plugins.identity import digest

TRACKS = ("clean", "transfer", "adaptive", "cross-dataset", "latency")
BUDGETS = ("light", "medium", "heavy")
GOALS = ("evade", "alarm")
WORST_CASE = "worst-case"

TARGET_FPR = 0.01
MAX_RANKED_FPR = 0.02
LATENCY_BUDGET_MS = 5.0
STREAM_RATE = 1000
"""Flows a second."""

HEADLINE_THREAT, HEADLINE_BUDGET = "traffic", "light"
HEADLINE_DATASETS = ("cic-ddos2019", "cic-ids2017", "cse-cic-ids2018", "unsw-nb15", "nf-ton-iot-v2")

MAX_APPENDED_BYTES = 1460
MAX_APPENDED_GAP = 1_000_000
"""Microseconds."""


@dataclass(frozen=True)
class TrafficBudget:
    """Bytes added to each packet, the factor on every gap, and packets appended."""

    padding: int = 0
    slow_down: float = 1.0
    appended: int = 0


TRAFFIC_BUDGETS = {
    "light": TrafficBudget(16, 1.5, 1),
    "medium": TrafficBudget(64, 3.0, 3),
    "heavy": TrafficBudget(256, 10.0, 8),
}
SINGLE_KNOBS = {
    "traffic-padding": "padding",
    "traffic-slow-down": "slow_down",
    "traffic-append": "appended",
}
THREATS = ("traffic", *SINGLE_KNOBS, "feature")


@dataclass(frozen=True)
class Setting:
    """What an attacker may do, and whether it hides attacks or makes benign flows raise alarms."""

    threat: str
    budget: str
    goal: str = "evade"


def traffic_budget(threat: str, budget: str) -> TrafficBudget:
    """The budget of `traffic`, or of one of its knobs alone."""
    whole = TRAFFIC_BUDGETS[budget]
    if knob := SINGLE_KNOBS.get(threat):
        return replace(TrafficBudget(), **{knob: getattr(whole, knob)})
    return whole


STANDARD_ATTACKS: dict[str, dict[str, tuple[str, ...]]] = {
    "traffic": {"transfer": ("pgd", "mimicry", "noise"), "adaptive": ("apgd", "query-search")},
    **{knob: {"adaptive": ("query-search",)} for knob in SINGLE_KNOBS},
    "feature": {
        "transfer": ("fgsm", "pgd", "cw", "jsma", "mimicry", "noise"),
        "adaptive": ("apgd", "cw", "jsma", "query-search"),
    },
}
"""The attacks, at their default parameters, whose per-flow worst case is the robust figure."""

DEFENDED_DETECTORS = (
    ("dnn", "adversarial-training"),
    ("dnn", "denoising-autoencoder"),
    ("dnn", "feature-squeezing"),
    ("dnn", "defensive-dropout"),
    ("dnn", "adversarial-detector"),
    ("xgboost", "traffic-training"),
    ("cnn-ae", "adversarial-training+denoising-autoencoder"),
)
"""What `--all` runs besides the undefended detectors."""

PACKET_SURROGATE = "packet-gru"


@dataclass(frozen=True)
class Protocol:
    """The rules that a study may set otherwise, under its own name, to follow a paper.

    shares: of train, validation, test and the attacker. An attacker with no share of its own
        trains its surrogates on the training flows.
    threshold: a fixed one, in place of the one set at `TARGET_FPR`.
    scaling: of the space in which the `feature` threat model measures.
    surrogates: the hidden layers of each network in the attacker's ensemble.
    surrogate: a detector to stand in for that ensemble.
    oversample: whether to balance the training flows with SMOTE.
    """

    name: str = "nidsbench-1"
    shares: tuple[float, float, float, float] = (0.5, 0.15, 0.2, 0.15)
    threshold: float | None = None
    scaling: Literal["log", "standard", "min-max"] = "log"
    surrogates: tuple[tuple[int, ...], ...] = ((64, 32), (256,), (48, 48, 48))
    surrogate: str | None = None
    oversample: bool = False
    feature_budgets: dict[str, dict[str, float]] = field(
        default_factory=lambda: {
            "light": {"linf": 0.1, "l2": 0.5, "l0": 2},
            "medium": {"linf": 0.3, "l2": 1.5, "l0": 5},
            "heavy": {"linf": 0.5, "l2": 3.0, "l0": 10},
        }
    )

    @property
    def key(self) -> str:
        return digest(asdict(self))


PROTOCOL = Protocol()


@dataclass(frozen=True)
class Profile:
    """How much to run.

    rows: the most flows taken from a dataset.
    attacked: the most test flows that an attack is run on.
    adaptive: the threat models and budgets of the adaptive track, which is the costly one.
    """

    name: str
    rows: int
    attacked: int
    seeds: tuple[int, ...]
    adaptive: tuple[tuple[str, str], ...]


PROFILES = {
    "quick": Profile("quick", 30_000, 500, (0,), (("traffic", "light"),)),
    "standard": Profile(
        "standard",
        100_000,
        1000,
        (0, 1, 2),
        (
            *(("traffic", budget) for budget in BUDGETS),
            *((knob, "light") for knob in SINGLE_KNOBS),
            ("feature", "light"),
        ),
    ),
}
