"""`nidsbench results`."""

import sys
from typing import Annotated, Literal

import typer

from nidsbench import folders
from nidsbench.cli.options import Database, Profile


def results(
    db: Database = None,
    format: Annotated[
        Literal["table", "csv", "json", "markdown", "latex"],
        typer.Option(help="A table shows the rankings; the others list every figure."),
    ] = "table",
    profile: Profile = None,
    dataset: Annotated[str | None, typer.Option(help="Only this dataset.")] = None,
    show: Annotated[
        Literal["ranking", "figures", "failed", "skipped"] | None,
        typer.Option(help="What to list, in place of the format's default."),
    ] = None,
) -> None:
    """Print stored results."""
    from nidsbench.console import plain_console
    from nidsbench.errors import InputError
    from nidsbench.protocol.ranking import rank
    from nidsbench.reports.formats import FORMATS
    from nidsbench.reports.records import problems, records
    from nidsbench.reports.terminal import print_failures, print_rankings, terminal_table
    from nidsbench.store.selection import current
    from nidsbench.store.store import Store

    rows = current(Store(db or folders.database_file()).frame(), profile)
    if dataset:
        if dataset not in (held := sorted(rows["dataset"].unique())):
            raise InputError(f"no results for {dataset!r}. There are some for: {', '.join(held)}")
        rows = rows[rows["dataset"] == dataset]
    show = show or ("ranking" if format == "table" else "figures")
    output, messages = plain_console(), plain_console(stderr=True)
    if format == "table" and show == "ranking":
        print_rankings(output, rows)
        print_failures(output, rows)
    else:
        if show == "ranking":
            table = rank(rows, dataset)
        else:
            table = records(rows) if show == "figures" else problems(rows, show)
        if format == "table":
            output.print(terminal_table(table))
        else:
            sys.stdout.write(FORMATS[format](table))
        if show != "failed":
            print_failures(messages, rows)
    if rows.empty:
        messages.print("No results yet. Run `nidsbench run --all`.")
