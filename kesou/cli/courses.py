"""Commands that measure and correct the classifier."""

import sys
from collections.abc import Sequence
from pathlib import Path
from typing import TYPE_CHECKING, Annotated
from urllib.parse import unquote

import typer

from kesou.cli.options import HERE, AsJson, Folder, Overrides, open_workspace
from kesou.cli.output import print_json, print_table, printable
from kesou.messages import Message
from kesou.storage.errors import KesouError

if TYPE_CHECKING:
    from duckdb import DuckDBPyRelation

    from kesou.storage.workspace import Workspace
    from kesou.transforms.classify.evaluation import Evaluation

app = typer.Typer()

ROWS_SHOWN = 20
CHOICES_SHOWN = 3


@app.command()
def evaluate(
    table: Annotated[
        Path | None, typer.Argument(help="A test table with chapter and text. Without it, cross-validate the samples.")
    ] = None,
    compare: Annotated[bool, typer.Option("--compare", help="Try each classifier and selection method.")] = False,
    queries: Annotated[Path | None, typer.Option(help="Measure search instead, on a table of judged queries.")] = None,
    as_json: AsJson = False,
    folder: Folder = HERE,
    overrides: Overrides = None,
) -> None:
    """Measure how well pages are sorted into chapters."""
    workspace = open_workspace(folder, overrides)
    if queries:
        if table or compare:
            raise KesouError(
                Message("--queries measures search, and takes no test table or --compare. Run them one at a time.")
            )
        _evaluate_queries(workspace, queries, as_json)
        return

    from kesou.courses import evaluate_workspace

    results = evaluate_workspace(workspace, table, compare)
    for note in results[0].notes:
        print(printable(note), file=sys.stderr)
    if as_json:
        print_json(results if compare else results[0])
    elif compare:
        _print_comparison(results)
    else:
        _print_evaluation(results[0], f"the texts of {table}" if table else "cross-validation on the samples")


@app.command()
def label(
    url: Annotated[
        str | None,
        typer.Argument(help="A page, a folder or a pattern. Without it, list the pages whose label would teach most."),
    ] = None,
    chapters: Annotated[
        list[str] | None, typer.Argument(help="COURSE/CHAPTER, several, or none. Without it, show the page's labels.")
    ] = None,
    passage: Annotated[int | None, typer.Option(min=1, max=1_000_000, help="Only the passage of this number.")] = None,
    limit: Annotated[int, typer.Option(min=1, max=1_000_000, help="How many pages to list.")] = ROWS_SHOWN,
    as_json: AsJson = False,
    folder: Folder = HERE,
    overrides: Overrides = None,
) -> None:
    """Correct the chapter of a page, a passage or a folder. The correction wins, lasts and becomes a sample."""
    from kesou import courses
    from kesou.storage.snapshots import open_snapshot
    from kesou.storage.views import Views

    workspace = open_workspace(folder, overrides)
    with Views(workspace, open_snapshot(workspace)) as views:
        if url and chapters:
            target, given, pages = courses.correct(views, url, chapters, passage)
            extent = f", passage {passage}" if passage else f" ({pages:,} pages)" if pages > 1 else ""
            names = ", ".join(map("/".join, given)) or "no chapter"
            print(printable(f"{target}{extent}: {names}. Saved in corrections.csv; the next `kesou build` applies it."))
        elif not url:
            if passage:
                raise KesouError(Message("--passage needs the address of a page."))
            _print_rows(courses.doubtful_pages(views, limit), as_json)
        elif passage:
            _print_rows(courses.passage_labels(views, url, passage), as_json)
        else:
            _print_rows(courses.page_labels(views, url), as_json)
            passages = courses.passage_labels(views, url)
            if not as_json and len(rows := passages.fetchall()) > 1:
                print_table(passages.columns, rows, "Passages")


def _print_rows(result: "DuckDBPyRelation", as_json: bool) -> None:
    columns, rows = result.columns, result.fetchall()
    if as_json:
        print_json([dict(zip(columns, row, strict=True)) for row in rows])
    elif rows:
        print_table(columns, rows)
    else:
        print("Nothing to show: only indexed pages that resemble a course have labels.", file=sys.stderr)


def _evaluate_queries(workspace: "Workspace", file: Path, as_json: bool) -> None:
    from kesou.search.engine import Engine
    from kesou.search.judgments import score_judged_queries
    from kesou.storage.snapshots import open_snapshot

    scores = score_judged_queries(Engine(workspace, open_snapshot(workspace)), file)
    if as_json:
        print_json(scores)
        return
    print(f"nDCG@10 {scores.ndcg:.3f} over {scores.queries:,} queries.")
    if scores.worst:
        rows = ((score.query, score.ndcg, score.total, " ".join(score.missed[:3])) for score in scores.worst)
        print_table(("query", "nDCG@10", "results", "missed"), rows, "The worst")
    if scores.not_indexed:
        title = f"Judged relevant but not in the library ({len(scores.not_indexed):,})"
        print_table(["url"], ([url] for url in scores.not_indexed[:ROWS_SHOWN]), title)


def _print_evaluation(result: "Evaluation", source: str) -> None:
    from msgspec.structs import astuple

    print(printable(f"Macro-F1 {result.macro_f1:.3f}, accuracy {result.accuracy:.3f}: {source} ({result.texts:,})."))
    for course in result.self_labelled:
        print(
            printable(f"{course} chose its own samples, so its scores show consistency. A test table shows accuracy.")
        )
    scores = [
        (c.course, c.chapter, *(f"{x:.3f}" for x in (c.precision, c.recall, c.f1)), c.texts) for c in result.chapters
    ]
    for title, header, rows, shown in (
        ("Chapters", "course chapter precision recall F1 texts", scores, len(scores)),
        ("Confusions", "course chapter predicted texts", [*map(astuple, result.confusions)], ROWS_SHOWN),
        (
            "Look mislabelled",
            "sample course chapter predicted score text",
            [(unquote(name), *rest) for name, *rest in map(astuple, result.suspects)],
            ROWS_SHOWN,
        ),
    ):
        if rows:
            print_table(
                header.split(), (["none" if cell is None else cell for cell in row] for row in rows[:shown]), title
            )
        if len(rows) > shown:
            print(f"and {len(rows) - shown:,} more, which --json lists")
    _print_learned(result)


def _print_learned(result: "Evaluation") -> None:
    from itertools import groupby

    rows = []
    by_chapter = sorted(result.learned, key=lambda choice: (choice.course, choice.chapter))
    for (course, chapter), group in groupby(by_chapter, lambda choice: (choice.course, choice.chapter)):
        own = list(group)
        spread = own[:: -(-len(own) // CHOICES_SHOWN)]
        rows += [(course, chapter, len(own), c.excerpt, unquote(c.url), c.passage) for c in spread]
    if rows:
        title = "Samples learned from the library: a few of each chapter's, surest first (--json lists all)"
        print_table(("course", "chapter", "samples", "text", "url", "passage"), rows, title)
    if result.unsampled:
        print(printable(f"No samples yet, only headings or terms: {', '.join(result.unsampled)}"))


def _print_comparison(results: Sequence["Evaluation"]) -> None:
    table: dict[str, dict[str, str]] = {}
    for result in results:
        table.setdefault(result.classifier, {})[result.settings.selection] = f"{result.macro_f1:.3f}"
    header = ["classifier", *next(iter(table.values()))]
    print_table(header, ([name, *row.values()] for name, row in table.items()), "Macro-F1 by feature selection")
