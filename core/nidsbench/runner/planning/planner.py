"""Laying out a whole run: every dataset, view, seed, entry and track."""

from dataclasses import replace
from functools import cache

from nidsbench.data.schema import TRANSFER_VIEWS
from nidsbench.data.sources import Source
from nidsbench.errors import InputError, NotApplicable
from nidsbench.hardware import describe_hardware
from nidsbench.plugins.detector import Traits
from nidsbench.plugins.identity import digest
from nidsbench.protocol.model import Entry
from nidsbench.protocol.rules import TRACKS, Profile, Protocol
from nidsbench.protocol.tracks.clean import clean
from nidsbench.protocol.tracks.cross_dataset import cross_dataset
from nidsbench.protocol.tracks.latency import compile_model, latency
from nidsbench.runner.config import Config
from nidsbench.runner.planning.attacks import AttackPlanner
from nidsbench.runner.planning.plan import Ground, Plan, Subject
from nidsbench.runner.selection import Selection
from nidsbench.runner.tasks import Task, failure
from nidsbench.store.result import Cell


class Planner:
    def __init__(
        self, plan: Plan, config: Config, selection: Selection, protocol: Protocol, profile: Profile
    ) -> None:
        self._config, self._selection = config, selection
        self._protocol, self._profile = protocol, profile
        self._plan = plan
        self._attacks = AttackPlanner(self._plan, config, selection)
        self._sources = {source.name: source for source in selection.sources}
        self._ground = cache(
            lambda name, view, seed: Ground(self._sources[name], view, seed, protocol, profile)
        )

    def add_tasks(self) -> None:
        config, plan = self._config, self._plan
        tracks = config.tracks or TRACKS
        for name, message in self._selection.unreadable.items():
            plan.decide(Cell(self._protocol.name, self._profile.name, name), "failed", message)
        for source in self._selection.sources:
            for seed in config.seeds or self._profile.seeds:
                if set(tracks) - {"cross-dataset"}:
                    for view in config.views or ["full"]:
                        self._within(self._ground(source.name, view, seed), tracks)
                if "cross-dataset" in tracks:
                    self._across(source, seed)
        if config.datasets and not plan.tasks:
            # Each dataset was asked for by name, so having nothing to run on is bad input.
            for result in plan.decided.values():
                if result.cell.detector is None:
                    raise InputError(f"{result.cell.dataset}: {result.message}")

    def _within(self, ground: Ground, tracks: list[str] | tuple[str, ...]) -> None:
        for subject in self._subjects(ground, "clean"):
            if "clean" in tracks:
                self._plan.want(subject.measure(clean, replace(subject.cell, track="clean")))
            if "transfer" in tracks:
                self._attacks.transfer(subject)
            if "adaptive" in tracks:
                self._attacks.adaptive(subject)
            if "latency" in tracks:
                self._latency(subject)

    def _latency(self, subject: Subject) -> None:
        cell = replace(subject.cell, track="latency", hardware=describe_hardware())
        fast = replace(subject.measure(compile_model, subject.cell), stored=False)
        self._plan.want(replace(subject.measure(latency, cell, fast), alone=True))

    def _across(self, source: Source, seed: int) -> None:
        views = [view for view in self._config.views or TRANSFER_VIEWS if view in TRANSFER_VIEWS]
        for view in views:
            partners = [other for other in self._selection.sources if _pair(source, other, view)]
            targets = [self._ground(other.name, view, seed) for other in partners]
            if not (targets := [target for target in targets if self._usable(target)]):
                continue
            for subject in self._subjects(self._ground(source.name, view, seed), "cross-dataset"):
                for target in targets:
                    self._cross(subject, target)

    def _cross(self, subject: Subject, target: Ground) -> None:
        cell = replace(
            subject.cell,
            track="cross-dataset",
            target=target.cell.dataset,
            target_fingerprint=target.cell.fingerprint,
        )
        if subject.traits.input == "packets" and target.source.reading.flows.packets is None:
            self._plan.decide(cell, "skipped", "the other dataset has no packets")
            return
        key = digest(subject.model.key, target.key)
        self._plan.want(Task(key, cell, cross_dataset, (target.split, subject.model)))

    def _usable(self, ground: Ground) -> bool:
        described = ("dataset", str(ground.cell.fingerprint))
        if described not in self._plan.descriptions:
            self._plan.descriptions[described] = ground.source.describe()
        if ground.obstacle:
            self._plan.decide(ground.cell, "skipped", ground.obstacle)
        return not ground.obstacle

    def _subjects(self, ground: Ground, track: str) -> list[Subject]:
        """The entries that can run on a ground. The others are recorded under `track`."""
        subjects = []
        for entry in self._selection.entries if self._usable(ground) else ():
            subject = Subject(ground, entry, Traits(), self._config.device)
            try:
                subject = replace(subject, traits=entry.detector.plugin.traits())
                detector = entry.build()
                subject = replace(subject, traits=detector.traits())
                detector.check(ground.schema)
                _check_input(subject, track)
            except NotApplicable as error:
                self._plan.decide(replace(subject.cell, track=track), "skipped", str(error))
            except Exception as error:
                self._plan.decide(
                    replace(subject.cell, track=track), "failed", failure(error).message
                )
            else:
                subjects.append(subject)
            if ("entry", entry.key) not in self._plan.descriptions:
                self._plan.descriptions["entry", entry.key] = _describe(entry, subject.traits)
        return subjects


def _check_input(subject: Subject, track: str) -> None:
    if subject.traits.input == "packets":
        if subject.ground.source.reading.flows.packets is None:
            raise NotApplicable("the detector reads packets, and the dataset has none")
        if subject.ground.view != ("cic" if track == "cross-dataset" else "full"):
            raise NotApplicable("the detector reads packets, which a view does not change")


def _pair(source: Source, other: Source, view: str) -> bool:
    """Whether two datasets are different traffic, of one sort, with the same columns in a view."""
    ours, theirs = source.dataset.plugin, other.dataset.plugin
    if source.name == other.name or source.fingerprint == other.fingerprint:
        return False
    if ours.synthetic != theirs.synthetic or set(ours.origins) & set(theirs.origins):
        return False
    schemas = [each.reading.flows.schema for each in (source, other)]
    if not all(view in schema.views for schema in schemas):
        return False
    first, second = ([(c.name, c.unit) for c in s.view(view).features] for s in schemas)
    return first == second


def _describe(entry: Entry, traits: Traits) -> dict[str, object]:
    defenses = [defense.describe() for defense in entry.defenses]
    return {"detector": entry.detector.describe(), "defenses": defenses, "traits": vars(traits)}
