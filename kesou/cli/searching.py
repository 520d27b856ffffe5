"""Commands that search the library."""

import os
import sys
from pathlib import Path
from typing import TYPE_CHECKING, Annotated
from urllib.parse import unquote

import typer

from kesou.cli.options import HERE, AsJson, Folder, Overrides, open_workspace
from kesou.cli.output import print_table, printable

if TYPE_CHECKING:
    from kesou.search.engine import Engine
    from kesou.search.results import Hit, Marks

app = typer.Typer()

Words = Annotated[list[str] | None, typer.Argument(metavar="QUERY", help='Words, "phrases", -word, OR, site:, title:.')]
Limit = Annotated[int, typer.Option(min=0, help="How many to show.")]


@app.command()
def search(
    query: Words = None,
    as_json: AsJson = False,
    limit: Limit = 10,
    page: Annotated[int, typer.Option(min=1, help="Which page of results to show.")] = 1,
    offset: Annotated[int, typer.Option(min=0, help="How many results to skip.")] = 0,
    sort: Annotated[str, typer.Option(help="relevance, date or authority.")] = "relevance",
    explain: Annotated[bool, typer.Option("--explain", help="Show the parts of each score.")] = False,
    facets: Annotated[bool, typer.Option("--facets", help="Count the results by course, kind and so on.")] = False,
    course: Annotated[str | None, typer.Option(help="Only this course.")] = None,
    chapter: Annotated[str | None, typer.Option(help="Only this CHAPTER or COURSE/CHAPTER.")] = None,
    kind: Annotated[str | None, typer.Option(help="Only this kind, such as 教案.")] = None,
    grade: Annotated[str | None, typer.Option(help="Only this grade, such as 高一.")] = None,
    edition: Annotated[str | None, typer.Option(help="Only this edition, such as 人教A版.")] = None,
    site: Annotated[str | None, typer.Option(help="Only this site.")] = None,
    filetype: Annotated[str | None, typer.Option(help="Only this type of file, such as pdf.")] = None,
    after: Annotated[str | None, typer.Option(metavar="DATE", help="Published on this day or later.")] = None,
    before: Annotated[str | None, typer.Option(metavar="DATE", help="Published before this day.")] = None,
    folder: Folder = HERE,
    overrides: Overrides = None,
) -> None:
    """Search the library. With no query, browse it."""
    offset += (page - 1) * limit
    results = _open_engine(folder, overrides).search(
        " ".join(query or ()),
        limit=limit,
        offset=offset,
        sort=sort,
        explain=explain,
        facets=facets,
        course=course,
        chapter=chapter,
        kind=kind,
        grade=grade,
        edition=edition,
        site=site,
        filetype=filetype,
        after=after,
        before=before,
    )
    if as_json:
        _print_json(results)
        return
    remark = " Few or none hold all the words, so the closest are included." if results.partial else ""
    print(f"{results.total:,} page{'' if results.total == 1 else 's'}.{remark}")
    if results.did_you_mean:
        print(f"Did you mean: {printable(results.did_you_mean)}")
    for name, values in results.facets.items():
        if values:
            print(printable(f"{name}: {', '.join(f'{each.value} ({each.count})' for each in values)}"))
    for rank, hit in enumerate(results.hits, offset + 1):
        _print_hit(rank, hit)


@app.command()
def hits(
    query: Words = None, as_json: AsJson = False, limit: Limit = 10, folder: Folder = HERE, overrides: Overrides = None
) -> None:
    """Show a query's authorities and hubs, by HITS."""
    analysis = _open_engine(folder, overrides).hits(" ".join(query or ()), limit)
    if as_json:
        _print_json(analysis)
    elif not analysis.authorities:
        print("No links lead to or from the pages that this query finds.")
    else:
        for title, pages in (("Authorities", analysis.authorities), ("Hubs", analysis.hubs)):
            print_table(("score", "title", "url"), ((page.score, page.title, page.url) for page in pages), title)


def _open_engine(folder: Path, overrides: list[str] | None) -> "Engine":
    # Search does no linear algebra, and starting the threads for it is a noticeable part of the command's time.
    os.environ.setdefault("OPENBLAS_NUM_THREADS", "1")
    from kesou.search.engine import Engine
    from kesou.storage.snapshots import open_snapshot

    workspace = open_workspace(folder, overrides)
    return Engine(workspace, open_snapshot(workspace))


def _print_json(value: object) -> None:
    import msgspec

    print(msgspec.json.encode(value).decode())


def _print_hit(rank: int, hit: "Hit") -> None:
    facts = (
        unquote(hit.url.removeprefix("file://")) if hit.url.startswith("file:") else hit.url,
        hit.published,
        hit.kind,
        hit.chapter,
    )
    lines = [_marked(hit.snippet, hit.snippet_marks), printable("  ".join(str(fact) for fact in facts if fact))]
    lines += (printable(f"also at {url}") for url in hit.duplicates)
    if hit.explanation:
        lines.append(f"{hit.score:.2f} = " + " + ".join(f"{part:.2f} {name}" for name, part in hit.explanation.items()))
    print(f"\n{rank}. {_marked(hit.title, hit.title_marks) or '(no title)'}", *filter(None, lines), sep="\n   ")


def _marked(text: str, marks: "Marks") -> str:
    from kesou.search.results import split_at_marks

    return "".join(
        typer.style(printable(piece), fg="red", bold=True) if marked and sys.stdout.isatty() else printable(piece)
        for piece, marked in split_at_marks(text, marks)
    )
