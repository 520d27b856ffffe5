"""Commands that keep a library running."""

from typing import Annotated

import typer

from kesou.cli.options import HERE, Folder, Overrides, open_workspace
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
