"""`Layout`: how one meter's tables are written, and what must be mended in them."""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, field
from functools import cached_property

from nidsbench import Bools, Floats, Schema
from nidsbench_datasets.tables.names import key

Columns = dict[str, Floats]


@dataclass(frozen=True, eq=False)
class Layout:
    """A schema, and what it takes to read files into it.

    spellings: other names of each column, beyond what `names.key` evens out.
    unused: columns that the meter writes and that are not worth a remark when left out.
    words: the categories that are written as text.
    headerless: the column orders of files that come without a header.
    benign: the meter's own benign labels, as slugs.
    optional: columns in which an empty cell means 0.
    derived: columns that `repair` computes, from the columns listed, where a file lacks them.
    repair: mends a block's columns in place, and returns the rows that it mended, by reason.
    core: the columns of the `core` view, in order. It raises KeyError if it lacks a column.
    """

    name: str
    schema: Schema
    spellings: Mapping[str, Sequence[str]] = field(default_factory=dict)
    unused: Sequence[str] = ()
    words: Sequence[str] = ()
    headerless: Sequence[Sequence[str]] = ()
    benign: Sequence[str] = ()
    optional: Sequence[str] = ()
    derived: Mapping[str, Sequence[str]] = field(default_factory=dict)
    repair: Callable[[Columns], dict[str, Bools]] = lambda columns: {}
    core: Callable[[Columns], Sequence[Floats]] | None = None

    def column(self, spelling: str) -> str | None:
        """The schema's name for a column of a file."""
        return self._by_key.get(key(spelling))

    def header(self, width: int) -> list[str] | None:
        return next((list(names) for names in self.headerless if len(names) == width), None)

    @cached_property
    def _by_key(self) -> dict[str, str]:
        own = {key(c.name): c.name for c in self.schema.columns if c.role != "context"}
        return own | {key(s): name for name, others in self.spellings.items() for s in others}
