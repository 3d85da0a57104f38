"""Filters, each of which lives in the URL. Only select boxes are used: they show text as text."""

from collections.abc import Sequence
from dataclasses import dataclass

import pandas as pd
import streamlit as st

from nidsbench.reports.board import Board


def choose(
    label: str,
    options: Sequence[str],
    *,
    width: int = 160,
    hide_single: bool = False,
    kept: bool = False,
    help: str | None = None,
) -> str:
    """One of the options, by default the first. Its URL parameter is the label's first word.

    kept: whether the choice follows the visitor from page to page.
    """
    if hide_single and len(options) == 1:
        return options[0]
    key = label.split()[0].lower()
    return st.selectbox(
        label,
        options,
        key=key,
        bind="query-params",
        persist_state="session" if kept else None,
        width=width,
        help=help,
    )


@dataclass(frozen=True)
class Scope:
    """A dataset, or None for overall, in one view, and which kind of detector to show."""

    board: Board
    dataset: str | None
    view: str
    kind: str = "all"

    @property
    def ranking(self) -> pd.DataFrame:
        table = self.board.ranking(self.dataset, self.view)
        return table if self.kind == "all" else table[table["kind"] == self.kind]

    @property
    def rows(self) -> pd.DataFrame:
        return self.board.within(self.dataset, self.view)


def in_order(ranking: pd.DataFrame, table: pd.DataFrame) -> pd.DataFrame:
    """The table's rows for the entries of a ranking, best first."""
    return ranking[["name"]].merge(table.astype({"name": "str"}))


def choose_training() -> str:
    return choose("Training", ["all", "supervised", "benign-only"])


def choose_scope(board: Board, *, overall: bool = True, training: bool = True) -> Scope:
    """Ends the page if only cross-dataset results are stored."""
    if not board.views:
        st.info("Nothing has been measured within a dataset yet. Run `nidsbench run --all`.")
        st.stop()
    view = choose("View", list(board.views), hide_single=True, help="The set of columns used.")
    datasets = {board.label(name): name for name in board.scopes(view) if name or overall}
    dataset = datasets[choose("Dataset", list(datasets), width=260)]
    return Scope(board, dataset, view, choose_training() if training else "all")
