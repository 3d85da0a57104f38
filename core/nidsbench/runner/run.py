"""One run, from start to finish."""

from contextlib import closing
from dataclasses import dataclass

import pandas as pd
import torch
from rich.console import Console

from nidsbench.errors import InputError
from nidsbench.protocol.rules import PROFILES, PROTOCOL, Profile, Protocol
from nidsbench.runner.config import Config
from nidsbench.runner.execution import Execution, missing
from nidsbench.runner.planning.plan import Plan
from nidsbench.runner.planning.planner import Planner
from nidsbench.runner.pool import LocalPool
from nidsbench.runner.progress import RunProgress
from nidsbench.runner.selection import select
from nidsbench.store.store import Store


@dataclass(frozen=True)
class Run:
    config: Config
    console: Console
    protocol: Protocol = PROTOCOL
    profile: Profile | None = None

    def plan(self) -> Plan:
        if self.config.device != "cpu" and not torch.cuda.is_available():
            raise InputError(f"--device {self.config.device}: torch finds no CUDA device here")
        with self.console.status("reading the data"):
            selection = select(self.config)
            profile = self.profile or PROFILES[self.config.profile]
            plan = Planner(self.config, selection, self.protocol, profile).plan()
        problems = {
            f"{result.status}: {result.cell}: {result.message}": None
            for result in plan.decided.values()
            if result.status == "failed" or result.cell.detector is None
        }
        for message in (*selection.warnings, *problems):
            self.console.print(message, style="yellow")
        if not plan.keys:
            raise InputError(
                "nothing to run: the cross-dataset track needs two datasets of one view"
            )
        return plan

    def execute(self) -> pd.DataFrame:
        """Run what is not yet stored, and return this run's rows of `Store.frame`."""
        config = self.config
        plan = self.plan()
        store = Store(config.db, create=True)
        finished = store.finished() & plan.tasks.keys()
        tasks = missing(plan.tasks.values(), finished)
        store.touch(finished)
        store.save(plan.decided.values(), plan.descriptions)
        self.console.print(
            f"{len(plan.tasks)} results: {len(finished)} already stored, "
            f"{len(plan.tasks) - len(finished)} to compute"
        )
        pool = LocalPool(config.jobs, config.device, config.time_limit)
        with closing(pool), RunProgress(tasks, self.console) as progress:
            Execution(tasks, store, progress.report).run(pool)
        frame = store.frame()
        return frame[frame["key"].isin(plan.keys)]
