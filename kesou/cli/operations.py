"""Commands that keep a library running."""

from typing import Annotated

import typer

from kesou.cli.options import HERE, Folder, Overrides, open_workspace
from kesou.cli.pipeline import run_flow
from kesou.messages import Message, inform

app = typer.Typer()


@app.command()
def schedule(
    port: Annotated[int, typer.Option(help="The Prefect UI's port, unless PREFECT_API_URL is set.")] = 4200,
    folder: Folder = HERE,
    overrides: Overrides = None,
) -> None:
    """Run every night, with the Prefect UI to watch it in."""
    from kesou.processes import give_way, stopped_by_signal, trim_startup

    with stopped_by_signal():
        from kesou.flows.connection import configure_prefect

        trim_startup()
        give_way()
        configure_prefect()
        from kesou.flows.schedule import serve_deployments

        serve_deployments(folder, overrides or (), port)


@app.command()
def notify(folder: Folder = HERE, overrides: Overrides = None) -> None:
    """Send a test notice to schedule.notify."""
    from kesou.flows.notify import Notifier

    workspace = open_workspace(folder, overrides)
    notifier = Notifier(workspace.root, workspace.settings.schedule.notify)
    notifier.send(
        Message("a test"), Message("Failed, missed and skipped runs and failing sites will be reported here.")
    )
    inform(Message("The test notice was delivered."))


@app.command()
def housekeep(folder: Folder = HERE, overrides: Overrides = None) -> None:
    """Merge small files and delete old snapshots."""
    run_flow("housekeep", folder, overrides)
