"""Commands that query and export the tables."""

import os
import sys
from enum import StrEnum
from pathlib import Path
from typing import Annotated

import typer

from kesou.cli.options import HERE, Folder, Overrides, open_workspace
from kesou.cli.output import print_table, printable_lines
from kesou.messages import Message, inform
from kesou.storage.errors import KesouError

app = typer.Typer()

TABLE_ROWS = 1000
CELL_CHARACTERS = 100

Snapshot = Annotated[str | None, typer.Option(help="Read an earlier snapshot.", metavar="ID")]


class Format(StrEnum):
    table = "table"
    csv = "csv"
    json = "json"


@app.command()
def sql(
    query: Annotated[str, typer.Argument(help="A DuckDB query over the views; SHOW TABLES lists them.")],
    output: Annotated[Format, typer.Option("--format")] = Format.table,
    snapshot: Snapshot = None,
    folder: Folder = HERE,
    overrides: Overrides = None,
) -> None:
    """Query the library's tables."""
    from itertools import islice

    from kesou.exporting import json_records, rows, write_csv
    from kesou.storage.views import open_views

    with open_views(open_workspace(folder, overrides), snapshot) as views:
        result = views.sql(query)
        if result is None:
            return
        if output is Format.json:
            print("[" + b",\n".join(json_records(result)).decode() + "]")
        elif output is Format.csv:
            with printable_lines() as stream:
                write_csv(result, stream)
        else:
            shown = list(islice(rows(result), TABLE_ROWS + 1))
            print_table(result.columns, ([_clipped(value) for value in row] for row in shown[:TABLE_ROWS]))
            if len(shown) > TABLE_ROWS:
                inform(Message("The first {0:,} rows. --format csv or json prints them all.", TABLE_ROWS))


@app.command()
def export(
    file: Annotated[Path, typer.Argument(help="Ends in .parquet, .csv, .xlsx, .jsonl or, for raw pages, .warc[.gz].")],
    query: Annotated[
        str | None, typer.Option("--sql", help="Export this query's result; for WARC, the pages in its url column.")
    ] = None,
    snapshot: Snapshot = None,
    folder: Folder = HERE,
    overrides: Overrides = None,
) -> None:
    """Write pages, a query's result or raw pages to a file."""
    from kesou import exporting
    from kesou.storage.views import open_views

    with open_views(open_workspace(folder, overrides), snapshot) as views:
        inform(Message("Wrote {0:,} rows to {1}.", exporting.export(views, file, query), file))


@app.command()
def report(
    file: Annotated[Path, typer.Argument(help="The page to write.")] = Path("report.html"),
    month: Annotated[
        str | None, typer.Option(help="List this month's additions.", metavar="YYYY-MM", show_default="this month")
    ] = None,
    snapshot: Snapshot = None,
    folder: Folder = HERE,
    overrides: Overrides = None,
) -> None:
    """Write one HTML page, in Chinese, on what the library holds and lacks."""
    from kesou.library import Library

    inform(Message("Wrote {0}.", Library(folder, snapshot, overrides or ()).report(file, month)))


@app.command(context_settings={"allow_extra_args": True, "ignore_unknown_options": True})
def notebooks(context: typer.Context, folder: Folder = HERE) -> None:
    """Open the analysts' notebooks. JupyterLab takes any further options."""
    from importlib.util import find_spec

    from kesou.notebooks.installing import install_notebooks
    from kesou.storage.snapshots import open_snapshot

    if not (find_spec("jupyterlab") and find_spec("matplotlib")):
        raise KesouError(Message("The notebooks need Kesou's notebooks extra. Install it as '.[notebooks]'."))
    workspace = open_workspace(folder, None)
    open_snapshot(workspace)
    os.chdir(install_notebooks(workspace.root))
    os.execv(sys.executable, [sys.executable, "-m", "jupyterlab", *context.args])


def _clipped(value: object) -> object:
    if isinstance(value, str | list | dict) and len(text := str(value)) > CELL_CHARACTERS:
        return text[: CELL_CHARACTERS - 1] + "…"
    return value
