"""Commands that serve the search page and report on its use."""

import sys
from typing import TYPE_CHECKING, Annotated

import typer

from kesou.cli.options import HERE, AsJson, Folder, Overrides, open_workspace
from kesou.cli.output import headings, print_json, print_line, print_paragraph, print_table
from kesou.messages import Message, inform, localised

if TYPE_CHECKING:
    from kesou.search.usage import Usage
    from kesou.storage.workspace import Workspace

app = typer.Typer()

QUERY_WIDTH = 40


@app.command()
def serve(
    port: Annotated[int, typer.Option(min=0, max=65535, help="0 takes any that is free.")] = 8000,
    host: Annotated[str, typer.Option(help="0.0.0.0 listens on the whole network.")] = "127.0.0.1",
    workers: Annotated[int, typer.Option(min=0, max=64, help="Processes that answer. 0: one a core, up to 4.")] = 0,
    schedule: Annotated[
        bool, typer.Option("--schedule", help="Run every night too, as `kesou schedule` does.")
    ] = False,
    prefect_port: Annotated[int, typer.Option(min=0, max=65535, help="The Prefect UI's port, with --schedule.")] = 4200,
    folder: Folder = HERE,
    overrides: Overrides = None,
) -> None:
    """Serve the search page and its JSON API."""
    from kesou.web import server

    if not schedule:
        server.serve(open_workspace(folder, overrides), host, port, workers)
        return
    from kesou.cli.nights import running_nights
    from kesou.flows.notify import Notifier, find_address

    root = folder.expanduser().resolve()
    with Notifier(root, find_address(root, overrides or ())).telling_of_refusal(Message("the service has stopped")):
        workspace = open_workspace(folder, overrides)
        with running_nights(workspace, prefect_port) as check:
            server.serve(workspace, host, port, workers, check)


@app.command()
def queries(
    days: Annotated[int, typer.Option(min=1, max=36500, help="How far back to look.")] = 30,
    limit: Annotated[int, typer.Option(min=1, max=10000, help="How many of each to show.")] = 20,
    add_terms: Annotated[
        bool, typer.Option("--add-terms", help="Add the guide words to terms.txt. On a terminal, asks about each.")
    ] = False,
    as_json: AsJson = False,
    folder: Folder = HERE,
    overrides: Overrides = None,
) -> None:
    """Report what people searched for and did not find, and guide words for the next crawl."""
    import msgspec

    from kesou.search.engine import Engine
    from kesou.search.guide_words import offer_guide_words
    from kesou.search.usage import read_usage
    from kesou.storage.snapshots import open_snapshot
    from kesou.storage.views import Views

    workspace = open_workspace(folder, overrides)
    snapshot = open_snapshot(workspace)
    with Views(workspace, snapshot) as views:
        usage = read_usage(views, days, limit)
    words = offer_guide_words(Engine(workspace, snapshot), [*usage.no_result, *usage.no_click])[:limit]
    if as_json:
        print_json(msgspec.structs.asdict(usage) | {"guide_words": words})
    elif usage.top:
        _print_report(usage, words)
    else:
        print_line(Message("No searches in the last {0} days. `kesou serve` logs them.", days))
    if add_terms:
        _add_terms(workspace, words)
    elif words:
        inform(Message("`kesou queries --add-terms` adds the guide words to terms.txt."))


def _print_report(usage: "Usage", words: list[str]) -> None:
    titles = headings("Top queries", "No result", "No click")
    for title, tallies in zip(titles, (usage.top, usage.no_result, usage.no_click), strict=True):
        if tallies:
            rows = ((each.searches, each.clicks, each.results, each.query[:QUERY_WIDTH]) for each in tallies)
            print_table(headings("searches", "clicks", "results", "query"), rows, title)
    if words:
        print_paragraph(Message("Guide words that the library lacks"))
        print_line(" ".join(words))


def _add_terms(workspace: "Workspace", words: list[str]) -> None:
    from kesou.search.guide_words import add_guide_words

    def is_wanted(word: str) -> bool:
        return not sys.stdin.isatty() or typer.confirm(localised(Message("Add {0}?", word)), err=True)

    chosen = list(filter(is_wanted, words))
    added = add_guide_words(workspace, chosen)
    inform(Message("Added to terms.txt: {0}.", " ".join(added) or Message("nothing")))
    if left := [word for word in chosen if word not in added]:
        inform(Message("Left out, since terms.txt would not read them as words: {0}.", " ".join(left)))
