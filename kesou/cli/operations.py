"""Commands that keep a library running."""

import sys
from typing import Annotated

import typer

from kesou.cli.options import HERE, Folder, Overrides, open_workspace
from kesou.cli.output import print_table
from kesou.cli.pipeline import run_flow

app = typer.Typer()


@app.command()
def schedule(
    port: Annotated[int, typer.Option(help="The Prefect UI's port, unless PREFECT_API_URL is set.")] = 4200,
    folder: Folder = HERE,
    overrides: Overrides = None,
) -> None:
    """Run every night, with the Prefect UI to watch it in."""
    from kesou.flows.schedule import serve_deployments
    from kesou.processes import give_way

    give_way()
    serve_deployments(open_workspace(folder, overrides), port)


@app.command()
def housekeep(folder: Folder = HERE, overrides: Overrides = None) -> None:
    """Merge small files and delete old snapshots."""
    run_flow("housekeep", open_workspace(folder, overrides))


@app.command()
def rollback(
    snapshot: Annotated[str | None, typer.Argument(help="A snapshot's id.", show_default="the one before")] = None,
    list_only: Annotated[bool, typer.Option("--list", help="List the snapshots and change nothing.")] = False,
    folder: Folder = HERE,
    overrides: Overrides = None,
) -> None:
    """Put an earlier snapshot back in service."""
    from kesou.storage.snapshots import all_snapshots, open_snapshot, roll_back
    from kesou.storage.views import write_views_file

    workspace = open_workspace(folder, overrides)
    current = open_snapshot(workspace)
    if list_only:
        rows = [
            (kept.id, kept.manifest().states.get("indexed", 0), "in service" * (kept == current))
            for kept in all_snapshots(workspace)
        ]
        print_table(("snapshot", "indexed", ""), rows)
        return
    with workspace.writing():
        restored = roll_back(workspace, snapshot)
        write_views_file(workspace)
    print(f"Snapshot {restored.id} is in service until the next build publishes.", file=sys.stderr)
