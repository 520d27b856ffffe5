"""Commands that measure and correct the classifier."""

import sys
from collections.abc import Sequence
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer

from kesou.cli.options import HERE, AsJson, Folder, Overrides, open_workspace
from kesou.cli.output import print_table, printable
from kesou.storage.errors import KesouError

if TYPE_CHECKING:
    from kesou.storage.views import Views
    from kesou.storage.workspace import Workspace
    from kesou.transforms.classify.evaluation import Evaluation

app = typer.Typer()

ROWS_SHOWN = 20

# A label teaches most where the classifier is torn: between two chapters, or between a chapter and none. The
# chapters take turns, since twenty labels on one border teach little more than five.
MOST_DOUBTFUL = """
    WITH polls AS (
        SELECT url, course, list(chapter ORDER BY rank) AS chapters, list(score ORDER BY rank) AS scores FROM labels
        WHERE url NOT IN (SELECT unnest($labelled::VARCHAR[])) AND NOT corrected GROUP BY url, course
    ), doubts AS (
        SELECT *, (scores[1] - coalesce(scores[2], 0)) / 2 AS lead, abs(scores[1] - $threshold) AS clearance,
            if(scores[1] < $threshold, clearance, least(lead, clearance)) AS margin
        FROM polls QUALIFY row_number() OVER (PARTITION BY url ORDER BY margin, course) = 1
    )
    SELECT title, doubts.course, doubts.chapters[1] AS chapter, round(scores[1]::DOUBLE, 4) AS score,
        coalesce(if(margin < clearance, doubts.chapters[2], NULL), 'none') AS "or", url
    FROM doubts JOIN pages USING (url)
    ORDER BY margin + 0.02 * row_number() OVER (PARTITION BY doubts.course, doubts.chapters[1] ORDER BY margin, url),
        url
    LIMIT $limit"""
LABELS_OF_PAGE = """
    SELECT course, chapter, round(score::DOUBLE, 4) AS score, accepted, corrected,
        array_to_string([voter.sample FOR voter IN nearest], ', ') AS nearest
    FROM labels WHERE url = $url ORDER BY rank"""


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
            raise KesouError("--queries measures search, and takes no test table or --compare. Run them one at a time.")
        _evaluate_queries(workspace, queries, as_json)
        return

    from kesou.inputs.word_lists import read_lexicon
    from kesou.samples import read_training_set
    from kesou.transforms.classify import evaluation
    from kesou.transforms.text.analyser import load_analyser

    training_set, settings = read_training_set(workspace), workspace.settings.classify
    for note in training_set.skipped:
        print(printable(note), file=sys.stderr)
    tests = evaluation.read_tests(table, training_set) if table else None
    variants = evaluation.every_variant(settings) if compare else [settings]
    results = evaluation.evaluate(training_set, load_analyser(read_lexicon(workspace)), variants, tests)
    if as_json:
        _print_json(results if compare else results[0])
    elif compare:
        _print_comparison(results)
    else:
        _print_evaluation(results[0], f"the texts of {table}" if table else "cross-validation on the samples")


@app.command()
def label(
    url: Annotated[str | None, typer.Argument(help="Without it, list the pages whose label would teach most.")] = None,
    chapters: Annotated[
        list[str] | None, typer.Argument(help="COURSE/CHAPTER, several, or none. Without it, show the page's labels.")
    ] = None,
    limit: Annotated[int, typer.Option(min=1, max=1_000_000, help="How many pages to list.")] = ROWS_SHOWN,
    as_json: AsJson = False,
    folder: Folder = HERE,
    overrides: Overrides = None,
) -> None:
    """Correct a page's chapter. The correction wins, survives every build and becomes a sample."""
    from kesou.samples import corrected_chapters
    from kesou.storage.snapshots import open_snapshot
    from kesou.storage.views import Views

    workspace = open_workspace(folder, overrides)
    with Views(workspace, open_snapshot(workspace)) as views:
        if url and chapters:
            _correct(workspace, _stored_url(views, url), chapters)
            return
        if url:
            result = views.sql(LABELS_OF_PAGE, {"url": _stored_url(views, url)})
        else:
            labelled, threshold = list(corrected_chapters(workspace)), workspace.settings.classify.threshold
            result = views.sql(MOST_DOUBTFUL, {"labelled": labelled, "threshold": threshold, "limit": limit})
        columns, rows = result.columns, result.fetchall()
    if as_json:
        _print_json([dict(zip(columns, row, strict=True)) for row in rows])
    elif rows:
        print_table(columns, rows)
    else:
        print("Nothing to show: only indexed pages that resemble a course have labels.", file=sys.stderr)


def _stored_url(views: "Views", typed: str) -> str:
    from kesou.transforms.urls import typed_addresses

    query = """
        SELECT url, state FROM pages
        WHERE url = (SELECT coalesce(redirects_to, url) FROM pages WHERE list_contains(?, url) LIMIT 1)"""
    pages = views.sql(query, [typed_addresses(typed)]).fetchall()
    if not pages:
        raise KesouError(f"The library has no page {typed}. Copy its address from `kesou search` or `kesou label`.")
    url, state = pages[0]
    if state not in ("indexed", "off_topic", "duplicate"):
        raise KesouError(f"{url} takes no label, as its state is {state}. `kesou why URL` tells why.")
    return str(url)


def _correct(workspace: "Workspace", url: str, names: Sequence[str]) -> None:
    from kesou.inputs.corrections import write_correction
    from kesou.samples import read_training_set
    from kesou.transforms.classify.chapters import course_chapters, find_chapter

    courses = course_chapters(read_training_set(workspace))
    found = dict.fromkeys(find_chapter(courses, name) for name in names)
    if None in found and len(found) > 1:
        raise KesouError("A page cannot have both a chapter and none. Give one or the other.")
    chapters = [chapter for chapter in found if chapter]
    write_correction(workspace, url, chapters)
    given = ", ".join("/".join(chapter) for chapter in chapters) or "no chapter"
    print(printable(f"{url}: {given}. Saved in corrections.csv; the next `kesou build` applies it."))


def _evaluate_queries(workspace: "Workspace", file: Path, as_json: bool) -> None:
    from kesou.search.engine import Engine
    from kesou.search.judgments import score_judged_queries
    from kesou.storage.snapshots import open_snapshot

    scores = score_judged_queries(Engine(workspace, open_snapshot(workspace)), file)
    if as_json:
        _print_json(scores)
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
    scores = [
        (c.course, c.chapter, *(f"{x:.3f}" for x in (c.precision, c.recall, c.f1)), c.texts) for c in result.chapters
    ]
    for title, header, rows, shown in (
        ("Chapters", "course chapter precision recall F1 texts", scores, len(scores)),
        ("Confusions", "course chapter predicted texts", [*map(astuple, result.confusions)], ROWS_SHOWN),
        (
            "Look mislabelled",
            "sample course chapter predicted score text",
            [*map(astuple, result.suspects)],
            ROWS_SHOWN,
        ),
    ):
        if rows:
            print_table(
                header.split(), (["none" if cell is None else cell for cell in row] for row in rows[:shown]), title
            )
        if len(rows) > shown:
            print(f"and {len(rows) - shown:,} more, which --json lists")


def _print_comparison(results: Sequence["Evaluation"]) -> None:
    table: dict[str, dict[str, str]] = {}
    for result in results:
        table.setdefault(result.classifier, {})[result.settings.selection] = f"{result.macro_f1:.3f}"
    header = ["classifier", *next(iter(table.values()))]
    print_table(header, ([name, *row.values()] for name, row in table.items()), "Macro-F1 by feature selection")


def _print_json(value: object) -> None:
    import msgspec

    print(msgspec.json.encode(value).decode())
