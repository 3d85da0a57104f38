"""Rankings and failures as terminal tables."""

from collections.abc import Collection, Iterator

import pandas as pd
from rich import box
from rich.console import Console
from rich.table import Column, Table

from nidsbench.protocol.ranking import headline_datasets, rank, ranked_threat
from nidsbench.protocol.rules import HEADLINE_BUDGET
from nidsbench.reports.formats import cell_text
from nidsbench.reports.records import problems

_FIGURES = {
    "robust": ("robust", "{:.1%}"),
    "edited_fpr": ("edited\nFPR", "{:.1%}"),
    "detection_rate": ("clean", "{:.1%}"),
    "fpr": ("FPR", "{:.1%}"),
    "auroc": ("AUROC", "{:.3f}"),
    "cross_auroc": ("cross\nAUROC", "{:.3f}"),
    "p99_ms": ("p99\nms", "{:.2f}"),
}


def terminal_table(table: pd.DataFrame, title: str | None = None, figures: int = 0) -> Table:
    """The last `figures` columns are set to the right and never folded."""
    first_figure = len(table.columns) - figures
    columns = [
        Column(str(name), justify="right", no_wrap=True)
        if position >= first_figure
        else Column(str(name), overflow="fold")
        for position, name in enumerate(table.columns)
    ]
    result = Table(
        *columns,
        title=title and cell_text(title),
        title_justify="left",
        title_style="bold",
        box=box.SIMPLE_HEAD,
        collapse_padding=True,
        pad_edge=False,
    )
    for row in table.itertuples(index=False):
        result.add_row(*map(cell_text, row))
    return result


def print_rankings(
    console: Console, results: pd.DataFrame, datasets: Collection[str] | None = None
) -> None:
    """The overall ranking, and a table for each of these datasets that it does not stand for."""
    for title, table in _rankings(results, datasets):
        entries = table["detector"] + ("+" + table["defense"].astype("str")).fillna("")
        marks = table["suspect"].map(lambda reason: " (suspect)" if reason else "")
        shown = pd.DataFrame({"#": table["rank"], "detector": entries + marks})
        for name, (heading, form) in _FIGURES.items():
            if table[name].notna().any():
                shown[heading] = table[name].map(form.format, na_action="ignore")
        console.print(cell_text(title), style="bold", soft_wrap=True)
        console.print(terminal_table(shown, figures=len(shown.columns) - 2))
        for column, heading in (("note", "not ranked"), ("suspect", "suspect")):
            for reason, names in entries.groupby(table[column]):
                if reason:
                    console.print(cell_text(f" {heading}, {reason}: {', '.join(names)}"))


def _rankings(
    results: pd.DataFrame, datasets: Collection[str] | None
) -> Iterator[tuple[str, pd.DataFrame]]:
    rows = results if datasets is None else results[results["dataset"].isin(datasets)]
    rows = rows[(rows["status"] == "ok") & (rows["track"] != "cross-dataset")]
    for view in rows["view"].unique():
        here = rows[rows["view"] == view].groupby("dataset")["synthetic"].first()
        headline = headline_datasets(results, view)
        shown = [str(name) for name in here.index if name not in headline]
        covered = [name for name in headline if name in here.index]
        overall = len(covered) == len(headline) > 1
        for dataset in [*shown, *([None] if overall else covered)]:
            name = dataset or f"Overall ({', '.join(headline)})"
            name += " (synthetic)" if dataset and here[dataset] else ""
            threat = ranked_threat(results, dataset)
            title = f"{name}: {view} view; robust = worst case at {threat}, {HEADLINE_BUDGET}"
            yield title, rank(results, dataset, view)


def print_failures(console: Console, results: pd.DataFrame) -> None:
    if len(failed := problems(results, "failed")):
        console.print(terminal_table(failed, "Failed", figures=1))
