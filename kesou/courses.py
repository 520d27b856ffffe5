"""Measuring and correcting a workspace's classifier: what `kesou evaluate` and `kesou label` do."""

import os
from collections.abc import Mapping, Sequence
from difflib import get_close_matches
from pathlib import Path
from typing import TYPE_CHECKING, NamedTuple

from msgspec.structs import replace

from kesou.addresses import Addresses, typed_urls
from kesou.inputs.corrections import NONE, Chapter, write_correction
from kesou.inputs.training_set import SAMPLE_COLUMNS, Learned, LearnedStore, Sample, TrainingSet
from kesou.inputs.word_lists import read_lexicon
from kesou.messages import Message, joined
from kesou.samples import corrected_chapters, read_training_set
from kesou.storage import schemas
from kesou.storage.errors import KesouError
from kesou.storage.parts import Parts
from kesou.storage.snapshots import current_snapshot
from kesou.storage.url_patterns import UrlPatterns
from kesou.storage.views import Views
from kesou.storage.workspace import Workspace
from kesou.user_files import read_table

if TYPE_CHECKING:
    from duckdb import DuckDBPyRelation

    from kesou.transforms.classify.evaluation import Evaluation

_TAKES_LABEL = "(state IN ('indexed', 'off_topic', 'duplicate') OR (state = 'empty' AND title != ''))"
# A label teaches most where the classifier is torn: between two chapters, or between a chapter and none. The
# chapters take turns, since twenty labels on one border teach little more than five. A paper on many has no one label.
_MOST_DOUBTFUL = """
    WITH polls AS (
        SELECT url, list(course ORDER BY score DESC, rank) AS courses, list(chapter ORDER BY score DESC, rank) AS names,
            list(score ORDER BY score DESC, rank) AS scores
        FROM labels GROUP BY url
    ), doubts AS (
        SELECT *, (scores[1] - coalesce(scores[2], 0)) / 2 AS lead, abs(scores[1] - $threshold) AS clearance,
            if(scores[1] < $threshold, clearance, least(lead, clearance)) AS margin
        FROM polls JOIN (SELECT url, title, chapters, corrected FROM pages) USING (url)
        WHERE len(chapters) < 3 AND NOT corrected AND url NOT IN (SELECT unnest($labelled::VARCHAR[]))
    )
    SELECT title, courses[1] AS course, names[1] AS chapter, round(scores[1]::DOUBLE, 4) AS score,
        coalesce(if(margin < clearance, if(courses[2] = courses[1], '', courses[2] || '/') || names[2], NULL), 'none')
            AS "or",
        url
    FROM doubts
    ORDER BY margin + 0.02 * row_number() OVER (PARTITION BY courses[1], names[1] ORDER BY margin, url), url
    LIMIT $limit"""
_LABELS_OF_PAGE = """
    SELECT course, chapter, round(score::DOUBLE, 4) AS score, accepted, corrected,
        array_to_string([voter.sample FOR voter IN nearest], ', ') AS nearest
    FROM labels WHERE url = $url ORDER BY rank"""
_LABELS_OF_PASSAGES = r"""
    SELECT number AS passage, type, label, course, chapter, section, regexp_replace(text[:40], '\s+', ' ', 'g') AS text
    FROM passages WHERE url = $url AND number = coalesce($passage, number) ORDER BY number"""
_TEXT_OF_PASSAGE = "SELECT text FROM passages WHERE url = ? AND number = ?"


class Correction(NamedTuple):
    target: str  # the page's stored address, or the pattern
    chapters: list[Chapter]
    pages: int  # how many it covers now


def full_training_set(workspace: Workspace) -> TrainingSet:
    """The training set with the corrected pages and the learned samples, as the classify stage has it."""
    from kesou.transforms.classify.learned import with_learned

    return with_learned(*_training_and_learned(workspace))


def evaluate_workspace(
    workspace: Workspace, table: str | os.PathLike[str] | None = None, compare: bool = False
) -> "list[Evaluation]":
    """With the workspace's settings, or with `compare`, with each classifier and selection method."""
    from kesou.transforms.classify.evaluation import Choice, evaluate, every_variant, excerpt
    from kesou.transforms.classify.learned import with_learned
    from kesou.transforms.text.analyser import load_analyser

    (training_set, learned), settings = _training_and_learned(workspace), workspace.settings.classify
    tests = _read_tests(Path(table), training_set.courses()) if table else None
    # Learned samples were chosen with the help of all the others, and would give a held-out one away.
    sampled = {sample.course for sample in training_set.chapters if "://" not in sample.name}
    used = {course: own for course, own in learned.items() if tests or course not in sampled}
    variants, analyser = every_variant(settings) if compare else [settings], load_analyser(read_lexicon(workspace))
    choices = [
        Choice(course, sample.chapter, sample.url, sample.passage, excerpt(sample.text))
        for course, own in learned.items()
        for sample in own.samples
    ]
    covered = {(sample.course, sample.chapter) for sample in with_learned(training_set, learned).chapters}
    unsampled = [
        f"{c}/{name}" for c, names in training_set.courses().items() for name in names if (c, name) not in covered
    ]
    return [
        replace(
            result,
            learned=choices,
            unsampled=unsampled,
            self_labelled=[] if tests else list(used),
            notes=list(training_set.skipped),
        )
        for result in evaluate(with_learned(training_set, used), analyser, variants, tests)
    ]


def doubtful_pages(views: Views, limit: int) -> "DuckDBPyRelation":
    """The pages whose label would teach the most."""
    labelled, threshold = list(corrected_chapters(views.workspace)), views.workspace.settings.classify.threshold
    return views.sql(_MOST_DOUBTFUL, {"labelled": labelled, "threshold": threshold, "limit": limit})


def page_labels(views: Views, typed: str) -> "DuckDBPyRelation":
    return views.sql(_LABELS_OF_PAGE, {"url": _stored_url(views, typed)})


def passage_labels(views: Views, typed: str, passage: int | None = None) -> "DuckDBPyRelation":
    return views.sql(_LABELS_OF_PASSAGES, {"url": _stored_url(views, typed, passage), "passage": passage})


def correct(views: Views, typed: str, names: Sequence[str], passage: int | None = None, by: str = "") -> Correction:
    """Give chapters, or none, to a page, to one of its passages, or to all that a folder or a pattern covers."""
    from kesou.transforms.corrections import excerpt_of

    if pattern := _pattern(views, typed):
        if passage:
            raise KesouError(
                Message("{0} is a folder or a pattern, and a passage is part of one page. Name that page.", typed)
            )
        target, pages = pattern, _count_covered(views, pattern)
        if not pages:
            raise KesouError(
                Message("The library has no page {0}. Copy its address from `kesou search` or `kesou label`.", typed)
            )
    else:
        target, pages = _stored_url(views, typed, passage), 1
    courses = read_training_set(views.workspace).courses()
    for given in corrected_chapters(views.workspace).values():
        for course, chapter in given:
            courses[course] = list(dict.fromkeys([*courses.get(course, ()), chapter]))
    found = dict.fromkeys(find_chapter(courses, name) for name in names)
    if not found or (None in found and len(found) > 1):
        raise KesouError(Message("A page cannot have both a chapter and none. Give one or the other."))
    chapters = [chapter for chapter in found if chapter]
    excerpt = excerpt_of(views.sql(_TEXT_OF_PASSAGE, [target, passage]).fetchall()[0][0]) if passage else ""
    write_correction(views.workspace, target, chapters, passage, excerpt, by)
    return Correction(target, chapters, pages)


def find_chapter(courses: Mapping[str, Sequence[str]], name: str) -> Chapter | None:
    """`name` is COURSE/CHAPTER, a chapter that only one course has, or none."""
    if name.lower() in NONE:
        return None
    known = {f"{course}/{chapter}": (course, chapter) for course in courses for chapter in courses[course]}
    if not known:
        raise KesouError(
            Message("The workspace has no courses. Put a syllabus, or folders of samples, in courses/COURSE/.")
        )
    matches = [name] if name in known else [full for full, (_, chapter) in known.items() if chapter == name]
    if len(matches) == 1:
        return known[matches[0]]
    if matches:
        raise KesouError(Message("Several courses have a chapter {0}. Write {1}.", name, joined(matches, " or ")))
    raise KesouError(
        Message(
            "There is no chapter {0}. The nearest: {1}.", repr(name), ", ".join(get_close_matches(name, known, 5, 0))
        )
    )


def _training_and_learned(workspace: Workspace) -> tuple[TrainingSet, dict[str, Learned]]:
    from kesou.transforms.classify.corrected import with_corrected
    from kesou.transforms.classify.learned import still_valid, without_withdrawn
    from kesou.transforms.corrections import corrected_places

    training_set, corrections = read_training_set(workspace), corrected_chapters(workspace)
    stored = LearnedStore(workspace.root / "courses").read() if workspace.settings.classify.learn else {}
    learned = still_valid(stored, training_set)
    if not (corrections or training_set.corrected_passages or learned) or not current_snapshot(workspace):
        return training_set, learned
    with Views(workspace) as views:
        query = "SELECT url, key, state, redirects_to, duplicate_of, copy_rank FROM _catalog"
        catalog = views.sql(query).to_arrow_table()
        files = views.snapshot.parts("segment") if views.snapshot else []
        tokens = Parts(files[0].parent, schemas.TOKENS) if files else None
        places = corrected_places(catalog, corrections, training_set.corrected_passages, tokens)
        if tokens:
            training_set = with_corrected(training_set, catalog, places, tokens)
    return training_set, {course: without_withdrawn(own, catalog, places) for course, own in learned.items()}


def _read_tests(file: Path, courses: Mapping[str, Sequence[str]]) -> list[Sample]:
    """A table like samples.csv. Its chapters may also be COURSE/CHAPTER, or none."""
    tests = []
    for number, record in read_table(file, SAMPLE_COLUMNS, {"course": ("课程",), "title": ("标题",)}):
        course, name = record["course"], record["chapter"]
        try:
            found = find_chapter(courses, f"{course}/{name}" if course and name.lower() not in NONE else name)
        except KesouError as error:
            raise KesouError(Message("{0}, line {1}: {2}", file, number, error)) from None
        place = found or (course or None, None)
        tests.append(Sample(f"{file.name}:{number}", record["text"], record["title"], *place))
    if not tests:
        raise KesouError(
            Message("{0} has no rows. Give it the columns chapter and text, and a row for each text.", file)
        )
    return tests


def _pattern(views: Views, typed: str) -> str | None:
    """What was typed as a pattern that ends in *, unless it names one page."""
    query = f"SELECT {_TAKES_LABEL} OR state = 'redirect' FROM pages WHERE list_contains(?, url)"
    stored = views.sql(query, [typed_urls(views.workspace, typed)]).fetchall()
    if stored and (stored[0][0] or not typed.endswith("/")):
        return None
    pattern = Addresses(views.workspace).patterns(typed)[0]
    return pattern if "*" in pattern else f"{pattern.rstrip('/')}/*"


def _count_covered(views: Views, pattern: str) -> int:
    covered = UrlPatterns([pattern]).sql("url")
    return int(views.sql(f"SELECT count(*) FROM pages WHERE {_TAKES_LABEL} AND ({covered})").fetchall()[0][0])


def _stored_url(views: Views, typed: str, passage: int | None = None) -> str:
    query = f"""
        SELECT url, state, {_TAKES_LABEL} FROM pages
        WHERE url = (SELECT coalesce(redirects_to, url) FROM pages WHERE list_contains(?, url) LIMIT 1)"""
    pages = views.sql(query, [typed_urls(views.workspace, typed)]).fetchall()
    if not pages:
        raise KesouError(
            Message("The library has no page {0}. Copy its address from `kesou search` or `kesou label`.", typed)
        )
    url, state, takes_label = pages[0]
    if not takes_label or (passage and state != "indexed"):
        raise KesouError(
            Message("{0} takes no such label, as its state is {1}. `kesou why URL` tells why.", url, Message(state))
        )
    if passage and passage > (
        count := views.sql("SELECT count(*) FROM passages WHERE url = ?", [url]).fetchall()[0][0]
    ):
        raise KesouError(Message("{0} has {1} passages. `kesou label URL` lists them with their numbers.", url, count))
    return str(url)
