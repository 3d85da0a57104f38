"""Running a plan: only what is missing, in dependency order, storing each result as it comes."""

import heapq
from collections import defaultdict
from collections.abc import Callable, Iterable
from concurrent.futures import FIRST_COMPLETED, Future, wait
from typing import Any, Protocol

from nidsbench.protocol.measurement import Measurement
from nidsbench.runner.cache import Artifact
from nidsbench.runner.tasks import Failure, Job, Outcome, Task
from nidsbench.store.result import Result
from nidsbench.store.store import Store


class Pool(Protocol):
    @property
    def size(self) -> int: ...

    def submit(self, job: Job) -> Future[Outcome]: ...

    def close(self) -> None: ...


def missing(wanted: Iterable[Task], finished: set[str]) -> list[Task]:
    """The tasks that must run to get the wanted ones, each after those that it needs."""
    seen: set[str] = set()
    todo: list[Task] = []

    def visit(task: Task) -> None:
        if task.key in seen:
            return
        seen.add(task.key)
        if task.key in finished if task.stored else Artifact.named(task.key).read() is not None:
            return
        for need in task.needs():
            visit(need)
        todo.append(task)

    for task in wanted:
        visit(task)
    return todo


class Execution:
    """Takes ready tasks in the plan's order, so that a model's tasks run while it is in memory."""

    def __init__(
        self, tasks: list[Task], store: Store, report: Callable[[Task, Failure | None], None]
    ) -> None:
        self._tasks = sorted(tasks, key=lambda task: task.alone)
        self._store, self._report = store, report
        self._failures: dict[str, Failure] = {}
        pending = {task.key for task in tasks}
        self._unmet = [{need.key for need in task.needs()} & pending for task in self._tasks]
        self._waiting: dict[str, list[int]] = defaultdict(list)
        for position, keys in enumerate(self._unmet):
            for key in keys:
                self._waiting[key].append(position)
        self._ready = [position for position, keys in enumerate(self._unmet) if not keys]

    def run(self, pool: Pool) -> None:
        running: dict[Future[Outcome], Task] = {}
        while self._ready or running:
            while self._ready and len(running) < pool.size:
                task = self._tasks[self._ready[0]]
                if running and any(other.alone for other in (task, *running.values())):
                    break
                heapq.heappop(self._ready)
                if cause := next(
                    filter(None, (self._failures.get(n.key) for n in task.needs())), None
                ):
                    self._finish(task, cause)
                else:
                    running[pool.submit(self._job(task))] = task
            for future in wait(running, return_when=FIRST_COMPLETED).done:
                self._finish(running.pop(future), future.result())

    def _job(self, task: Task) -> Job:
        keys = [need.key for need in task.needs() if need.stored]
        stored = self._store.get(keys) if keys else {}

        def filled(argument: Any) -> Any:
            if isinstance(argument, list):
                return [filled(part) for part in argument]
            if not isinstance(argument, Task):
                return argument
            if not argument.stored:
                return Artifact.named(argument.key)
            return Measurement(stored[argument.key].metrics, stored[argument.key].details)

        return Job(task.work, tuple(map(filled, task.arguments)), task.cell.seed or 0)

    def _finish(self, task: Task, outcome: Outcome) -> None:
        if isinstance(outcome, Measurement):
            self._store.save([Result(task.key, task.cell, "ok", None, **vars(outcome))])
        elif isinstance(outcome, bytes):
            Artifact.named(task.key).write(outcome)
        else:
            self._failures[task.key] = outcome
            if task.stored:
                details = {"traceback": outcome.trace}
                self._store.save(
                    [Result(task.key, task.cell, "failed", outcome.message, {}, details)]
                )
        self._report(task, outcome if isinstance(outcome, Failure) else None)
        for position in self._waiting.pop(task.key, ()):
            self._unmet[position].discard(task.key)
            if not self._unmet[position]:
                heapq.heappush(self._ready, position)
