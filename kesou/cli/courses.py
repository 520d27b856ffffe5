"""Commands that measure and correct the classifier."""

from collections.abc import Sequence
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer

from kesou.cli.options import HERE, AsJson, Folder, Overrides, open_workspace
from kesou.cli.output import headings, print_json, print_line, print_table, printable
from kesou.messages import Message, inform, joined
from kesou.storage.errors import KesouError
from kesou.storage.url_patterns import readable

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
        inform(printable(note))
    if as_json:
        print_json(results if compare else results[0])
    elif compare:
        _print_comparison(results)
    else:
        source = Message("the texts of {0}", table) if table else Message("cross-validation on the samples")
        _print_evaluation(results[0], source)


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
            place = Message("{0} ({1:,} pages)", readable(target), pages) if pages > 1 else readable(target)
            place = Message("{0}, passage {1}", place, passage) if passage else place
            names = joined(map("/".join, given)) or Message("no chapter")
            print_line(Message("{0}: {1}. Saved in corrections.csv; the next `kesou build` applies it.", place, names))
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
                print_table(headings(*passages.columns), rows, Message("Passages"))


def _print_rows(result: "DuckDBPyRelation", as_json: bool) -> None:
    columns, rows = result.columns, result.fetchall()
    if as_json:
        print_json([dict(zip(columns, row, strict=True)) for row in rows])
    elif rows:
        cells = ([readable(v) if name == "url" else v for name, v in zip(columns, row, strict=True)] for row in rows)
        print_table(headings(*columns), cells)
    else:
        inform(Message("Nothing to show: only indexed pages that resemble a course have labels."))


def _evaluate_queries(workspace: "Workspace", file: Path, as_json: bool) -> None:
    from kesou.search.engine import Engine
    from kesou.search.judgments import score_judged_queries
    from kesou.storage.snapshots import open_snapshot

    scores = score_judged_queries(Engine(workspace, open_snapshot(workspace)), file)
    if as_json:
        print_json(scores)
        return
    print_line(Message("nDCG@10 {0:.3f} over {1:,} queries.", scores.ndcg, scores.queries))
    if scores.worst:
        rows = ((score.query, score.ndcg, score.total, " ".join(score.missed[:3])) for score in scores.worst)
        print_table(headings("query", "nDCG@10", "results", "missed"), rows, Message("The worst"))
    if scores.not_indexed:
        title = Message("Judged relevant but not in the library ({0:,})", len(scores.not_indexed))
        print_table(headings("url"), ([url] for url in scores.not_indexed[:ROWS_SHOWN]), title)


def _print_evaluation(result: "Evaluation", source: str) -> None:
    from msgspec.structs import astuple

    print_line(
        Message(
            "Macro-F1 {0:.3f}, accuracy {1:.3f}: {2} ({3:,}).", result.macro_f1, result.accuracy, source, result.texts
        )
    )
    for course in result.self_labelled:
        print_line(
            Message("{0} chose its own samples, so its scores show consistency. A test table shows accuracy.", course)
        )
    scores = [
        (c.course, c.chapter, *(f"{x:.3f}" for x in (c.precision, c.recall, c.f1)), c.texts) for c in result.chapters
    ]
    _print_some(Message("Chapters"), headings("course", "chapter", "precision", "recall", "F1", "texts"), scores, None)
    confusions = list(map(astuple, result.confusions))
    _print_some(Message("Confusions"), headings("course", "chapter", "predicted", "texts"), confusions)
    header = headings("sample", "course", "chapter", "predicted", "score", "text")
    suspects = [(readable(name), *rest) for name, *rest in map(astuple, result.suspects)]
    _print_some(Message("Look mislabelled"), header, suspects)
    _print_learned(result)


def _print_some(title: str, header: list[str], rows: Sequence[Sequence[object]], most: int | None = ROWS_SHOWN) -> None:
    if shown := rows[:most]:
        print_table(header, ([Message("none") if cell is None else cell for cell in row] for row in shown), title)
    if rest := len(rows) - len(shown):
        print_line(Message("and {0:,} more, which --json lists", rest))


def _print_learned(result: "Evaluation") -> None:
    from itertools import groupby

    rows = []
    by_chapter = sorted(result.learned, key=lambda choice: (choice.course, choice.chapter))
    for (course, chapter), group in groupby(by_chapter, lambda choice: (choice.course, choice.chapter)):
        own = list(group)
        spread = own[:: -(-len(own) // CHOICES_SHOWN)]
        rows += [(course, chapter, len(own), c.excerpt, readable(c.url), c.passage) for c in spread]
    if rows:
        title = Message("Samples learned from the library: a few of each chapter's, surest first (--json lists all)")
        print_table(headings("course", "chapter", "samples", "text", "url", "passage"), rows, title)
    if result.unsampled:
        print_line(Message("No samples yet, only headings or terms: {0}", joined(result.unsampled)))


def _print_comparison(results: Sequence["Evaluation"]) -> None:
    table: dict[str, dict[str, str]] = {}
    for result in results:
        table.setdefault(result.classifier, {})[result.settings.selection] = f"{result.macro_f1:.3f}"
    header = [Message("classifier"), *next(iter(table.values()))]
    rows = ([name, *row.values()] for name, row in table.items())
    print_table(header, rows, Message("Macro-F1 by feature selection"))
