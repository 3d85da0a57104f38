"""Matching dataset plugins with their files."""

import hashlib
from collections import Counter
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path
from typing import Any

from nidsbench.errors import InputError
from nidsbench.plugins.dataset import Dataset, Reading
from nidsbench.plugins.identity import digest
from nidsbench.plugins.named import Named, resolve
from nidsbench.plugins.registry import installed


@dataclass(frozen=True)
class Source:
    """A dataset plugin and the files that it reads."""

    dataset: Named[Dataset]
    files: tuple[Path, ...] = ()

    @property
    def name(self) -> str:
        """What results call it."""
        return self.dataset.label

    @cached_property
    def fingerprint(self) -> str:
        """Changes with the files' contents and the plugin that reads them."""
        contents = sorted(hashlib.sha256(path.read_bytes()).hexdigest() for path in self.files)
        return digest(self.dataset.key, contents)

    @cached_property
    def reading(self) -> Reading:
        return self.dataset.plugin.read(self.files)

    def describe(self) -> dict[str, Any]:
        """What `data info` prints and the leaderboard shows."""
        plugin, reading = self.dataset.plugin, self.reading
        return {
            "name": self.name,
            "summary": plugin.summary(),
            "synthetic": plugin.synthetic,
            "citation": plugin.citation,
            "terms": plugin.terms,
            "rows_read": reading.rows_read,
            "rows_kept": reading.rows_kept,
            "dropped": reading.dropped,
            "repaired": reading.repaired,
            "families": dict(Counter(reading.flows.family.tolist()).most_common()),
        }


def locate(choice: Any, data: Path) -> Source:
    """The source for a dataset's name, whose files lie under `data`."""
    dataset: Named[Dataset] = resolve("dataset", choice)
    if dataset.plugin.synthetic:
        return Source(dataset)
    folder = data / dataset.name
    if not (files := dataset.plugin.files(folder)):
        raise InputError(f"no files for {dataset.name} in {folder}")
    return Source(dataset, tuple(files))


def discover(data: Path) -> list[str]:
    """Every real dataset under `data`, each in a form that `locate` takes."""
    return [name for name in installed().names("dataset") if (data / name).is_dir()]
