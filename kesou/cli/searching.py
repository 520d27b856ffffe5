"""Commands that search the library."""

import inspect
import sys
from collections.abc import Callable
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer

from kesou.cli.options import HERE, AsJson, Folder, Overrides, open_workspace
from kesou.cli.output import headings, print_json, print_line, print_table, printable
from kesou.messages import Message, inform, joined, localised, system_words
from kesou.storage.errors import KesouError
from kesou.storage.url_patterns import readable
from kesou.transforms.index.facets import FILTERS

if TYPE_CHECKING:
    from kesou.search.engine import Engine
    from kesou.search.results import Highlights, Hit

app = typer.Typer()

FACET_VALUES = 30  # that are printed

Words = Annotated[list[str] | None, typer.Argument(metavar="QUERY", help='Words, "phrases", -word, OR, site:, title:.')]
Limit = Annotated[int, typer.Option(min=0, help="How many to show.")]


def _with_filter_options(command: Callable[..., None]) -> Callable[..., None]:
    """Give a command that takes `**filters` an option for each. Typer reads them from its signature."""
    signature = inspect.signature(command)
    options = [
        inspect.Parameter(name, inspect.Parameter.KEYWORD_ONLY, default=None, annotation=annotation)
        for name, text in FILTERS.items()
        for annotation in [Annotated[str | None, typer.Option(f"--{name}", help=text)]]
    ]
    own = [parameter for parameter in signature.parameters.values() if parameter.name != "filters"]
    command.__signature__ = signature.replace(parameters=[*own, *options])  # type: ignore[attr-defined]
    return command


@app.command()
@_with_filter_options
def search(
    query: Words = None,
    image: Annotated[Path | None, typer.Option(metavar="FILE", help="Search for the text in this picture.")] = None,
    as_json: AsJson = False,
    limit: Limit = 10,
    page: Annotated[int, typer.Option(min=1, help="Which page of results to show.")] = 1,
    offset: Annotated[int, typer.Option(min=0, help="How many results to skip.")] = 0,
    sort: Annotated[str, typer.Option(help="relevance, date or authority.")] = "relevance",
    unit: Annotated[str, typer.Option(help="A hit for each document, passage or problem.")] = "document",
    explain: Annotated[bool, typer.Option("--explain", help="Show the parts of each score.")] = False,
    facets: Annotated[bool, typer.Option("--facets", help="Count the results by course, kind and so on.")] = False,
    workspace: Folder = HERE,
    overrides: Overrides = None,
    **filters: str | None,
) -> None:
    """Search the library. With no query, browse it."""
    offset += (page - 1) * limit
    engine = _open_engine(workspace, overrides)
    if image:
        query = [_picture_query(image), *(query or ())]
    results = engine.search(
        " ".join(query or ()),
        limit=limit,
        offset=offset,
        sort=sort,
        unit=unit,
        explain=explain,
        facets=facets,
        leaving_out=frozenset(),
        **filters,
    )
    if as_json:
        print_json(results)
        return
    remark = Message(" Few or none hold all the words, so the closest are included.") if results.partial else ""
    noun = ("page" if unit == "document" else unit) + "s" * (results.total != 1)
    print_line(Message("{0:,} " + noun + ".{1}", results.total, remark))
    if results.did_you_mean:
        print_line(Message("Did you mean: {0}", results.did_you_mean))
    for name, values in results.facets.items():
        if values:
            print_line(Message("{0}: {1}", name, joined(f"{v.value} ({v.count})" for v in values[:FACET_VALUES])))
    for rank, hit in enumerate(results.hits, offset + 1):
        _print_hit(rank, hit, with_id=unit != "document")


@app.command()
def hits(
    query: Words = None, as_json: AsJson = False, limit: Limit = 10, folder: Folder = HERE, overrides: Overrides = None
) -> None:
    """Show a query's authorities and hubs, by HITS."""
    analysis = _open_engine(folder, overrides).hits(" ".join(query or ()), limit)
    if as_json:
        print_json(analysis)
    elif not analysis.authorities:
        print_line(Message("No links lead to or from the pages that this query finds."))
    else:
        for title, pages in ((Message("Authorities"), analysis.authorities), (Message("Hubs"), analysis.hubs)):
            print_table(
                headings("score", "title", "url"), ((page.score, page.title, page.url) for page in pages), title
            )


def _picture_query(file: Path) -> str:
    from kesou.transforms.ocr.recognising import MAX_QUERY_BYTES, picture_query

    try:
        with file.open("rb") as stream:
            picture = stream.read(MAX_QUERY_BYTES + 1)
    except OSError as error:
        raise KesouError(Message("Cannot read {0}: {1}.", file, system_words(error))) from None
    inform(printable(Message("Read: {0}", query := picture_query(picture))))
    return query


def _open_engine(folder: Path, overrides: list[str] | None) -> "Engine":
    from kesou.search.engine import Engine
    from kesou.storage.snapshots import open_snapshot

    workspace = open_workspace(folder, overrides)
    return Engine(workspace, open_snapshot(workspace))


def _print_hit(rank: int, hit: "Hit", with_id: bool) -> None:
    facts = (_address(hit.url), _place(hit), hit.published, hit.kind, hit.chapter, with_id and f"id {hit.id}")
    lines = [_highlighted(hit.snippet, hit.snippet_marks), printable(joined(filter(None, facts), "  "))]
    lines += (printable(Message("also at {0}", _address(url))) for url in hit.duplicates)
    lines += (printable(Message("also in {0}, problem {1}", o.title or _address(o.url), o.label)) for o in hit.also_in)
    if hit.explanation:
        lines.append(f"{hit.score:.2f} = " + " + ".join(f"{part:.2f} {name}" for name, part in hit.explanation.items()))
    title = _highlighted(hit.title, hit.title_marks) or localised(Message("(no title)"))
    print(f"\n{rank}. {title}", *filter(None, lines), sep="\n   ")


def _address(url: str) -> str:
    return readable(url.removeprefix("file://"))


def _place(hit: "Hit") -> str:
    if hit.passage_label:
        return Message(hit.passage_type + " {0}", hit.passage_label)
    return Message("page {0}", hit.passage_page) if hit.passage_page else ""


def _highlighted(text: str, marks: "Highlights") -> str:
    from kesou.search.results import split_at_highlights

    return "".join(
        typer.style(printable(piece), fg="red", bold=True) if marked and sys.stdout.isatty() else printable(piece)
        for piece, marked in split_at_highlights(text, marks)
    )
