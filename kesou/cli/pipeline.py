"""Commands that make a workspace and fill it."""

import shlex
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any

import typer

from kesou.cli.options import HERE, Folder, Overrides, open_workspace
from kesou.cli.output import headings, print_table, printable
from kesou.messages import Message, counted, inform

if TYPE_CHECKING:
    from kesou.flows.launch import FlowName

app = typer.Typer()

Urls = Annotated[list[str] | None, typer.Argument(help="Addresses to add to seeds.txt.", show_default=False)]
Refresh = Annotated[bool, typer.Option("--refresh", help="Revisit every stored page now.")]


@app.command()
def demo(
    serve: Annotated[bool, typer.Option(help="Serve the search page afterwards.")] = True,
    port: Annotated[int, typer.Option(help="The search page's port.")] = 8000,
    folder: Annotated[Path, typer.Option("--workspace", "-w", help="The demo's folder.")] = Path("kesou-demo"),
    overrides: Overrides = None,
) -> None:
    """Build a library of bundled papers and sites, and serve its search page."""
    from kesou.demo import demo_workspace

    with demo_workspace(folder) as home_pages:
        workspace = open_workspace(folder, ["crawl.delay=0", *(overrides or ())])
        run_flow("run", folder, list(workspace.overrides), in_background=False, urls=home_pages)
        inform(Message("\nTry: kesou search 等差数列 -w {0}", shlex.quote(str(folder))))
        if serve:
            from kesou.web.server import serve as serve_page

            serve_page(workspace, "127.0.0.1", port)


@app.command()
def init(
    folder: Annotated[Path, typer.Argument(help="The folder to make, or to add to.")] = HERE,
    courses: Annotated[
        list[str] | None,
        typer.Option("--course", metavar="NAME", help="senior, junior, or one pack, such as senior-physics."),
    ] = None,
) -> None:
    """Make a workspace."""
    from kesou.scaffold import create_workspace

    create_workspace(folder, courses or ())
    inform(
        Message(
            "Next, in {0}: `kesou import FOLDER` and `kesou build` for files, `kesou run URL` for a site.",
            folder.resolve(),
        )
    )


@app.command()
def run(urls: Urls = None, refresh: Refresh = False, folder: Folder = HERE, overrides: Overrides = None) -> None:
    """Crawl, then build."""
    run_flow("run", folder, overrides, urls=urls, refresh=refresh)


@app.command()
def crawl(urls: Urls = None, refresh: Refresh = False, folder: Folder = HERE, overrides: Overrides = None) -> None:
    """Fetch pages, the most promising first."""
    run_flow("crawl", folder, overrides, urls=urls, refresh=refresh)


@app.command()
def build(
    fresh: Annotated[bool, typer.Option("--fresh", help="Make everything again from the raw pages.")] = False,
    folder: Folder = HERE,
    overrides: Overrides = None,
) -> None:
    """Bring the library up to date with the stored pages."""
    run_flow("build", folder, overrides, fresh=fresh)


@app.command("import")
def import_pages(
    paths: Annotated[
        list[Path] | None,
        typer.Argument(
            help="Folders, documents, WARC or Parquet (url, content_type, body).", show_default="import.folders"
        ),
    ] = None,
    prune: Annotated[bool, typer.Option("--prune", help="Believe that a folder has lost most of its files.")] = False,
    folder: Folder = HERE,
    overrides: Overrides = None,
) -> None:
    """Add pages without crawling. A folder is mirrored: its additions, edits, renames and deletions."""
    from kesou.importing.importer import import_paths

    workspace = open_workspace(folder, overrides)
    counts = import_paths(workspace, paths or (), lambda note: inform(printable(note)), prune)
    inform(Message("import: {0}. `kesou build` makes them searchable.", counted(counts)))


def run_flow(
    name: "FlowName", folder: Path, overrides: list[str] | None, in_background: bool = True, **parameters: Any
) -> None:
    from kesou.flows.launch import launch
    from kesou.processes import give_way, spare_pandas, trim_startup

    trim_startup()
    spare_pandas()
    if in_background:
        give_way()
    if records := launch(name, folder, overrides or (), **parameters):
        rows = [(Message(r.stage), f"{r.seconds:.1f}", r.worked, r.kept, r.losses()) for r in records]
        print_table(headings("stage", "seconds", "worked on", "kept", "dropped"), rows)
