"""Answers from other files. A problem holds only their places, so an answer stays its own file's."""

from collections import Counter, defaultdict
from collections.abc import Iterator, Sequence
from typing import Any

import msgspec
import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from kesou.transforms.catalog import Rows, assign, keys_of
from kesou.transforms.describe.alignment import JOINING, Answer, Answers, Document, align
from kesou.transforms.describe.companions import Pair, companions, name_of
from kesou.transforms.describe.problem_types import MULTIPLE, SINGLE
from kesou.transforms.stage import Corpus

# Files that have so many problems in common are compared as a paper and its teacher's edition are.
LEAST_COMMON = 3

_PAIRS_AT_ONCE = 200
_ALIGNED = "alignments.msgpack"
_Aligned = dict[tuple[int, int, bool], Answers]  # by the two documents' keys, and whether their names are alike
_Found = dict[tuple[int, int], Answers]  # by the rows of the paper and of the source


def with_joined_answers(corpus: Corpus, rows: Rows, described: pa.Table) -> pa.Table:
    """`described` has the stage's results for these rows of the catalog, which has their facts already."""
    catalog = corpus.catalog
    problems = _problems(rows, described["problems"].combine_chunks())
    is_answered = pc.greater(pc.list_value_length(problems["answer"]), 0)
    unanswered, answered = problems.filter(pc.invert(is_answered)), problems.filter(is_answered)
    keyed = rows[np.asarray(described["is_key"].fill_null(False))]
    papers, sources = _files(catalog, unanswered["row"]), _files(catalog, [*answered["row"].to_pylist(), *keyed])

    same = _same_problems(unanswered, answered)
    named = list(companions(papers, sources))
    lacking = Counter(unanswered["row"].to_pylist())
    alike = [Pair(*rows, True) for rows, own in same.items() if LEAST_COMMON <= len(own) < lacking[rows[0]]]
    aligned = _aligned(corpus, [*named, *alike])
    found = {pair[:2]: own for pair, own in _unambiguous(named, aligned, papers)}
    for pair in sorted(same, key=lambda pair: (-len(same[pair]), pair)):
        found[pair] = aligned.get(Pair(*pair, True), {}) | same[pair] | found.get(pair, {})

    counts = dict(zip(rows.tolist(), described["passage_count"].to_pylist(), strict=True))
    cells: dict[int, list[list[list[dict[str, Any]]]]] = {}
    several: defaultdict[int, list[int]] = defaultdict(list)  # by row, the problems whose key has several letters
    for (paper, source), own in found.items():
        for number, (places, letters) in own.items():
            files = cells.setdefault(paper, [[] for _ in range(counts[paper])])[number - 1]
            if not files and len(letters or "") > 1:
                several[paper].append(number)
            files.append([{"url": sources[source]["url"], "start": start, "end": end} for start, end in places])
    column = [
        [{"answers": [part for file in files[: JOINING.files] for part in file] or None} for files in cell]
        for cell in cells.values()
    ]
    return assign(_with_multiple_choices(catalog, several), np.array(list(cells), np.intp), passage_answers=column)


def _with_multiple_choices(catalog: pa.Table, numbers: dict[int, list[int]]) -> pa.Table:
    """A choice is taken for a single one until a key shows otherwise."""
    rows = np.array(list(numbers), np.intp)
    cells = catalog["passage_facts"].take(rows).to_pylist()
    for facts in (cell[number - 1] for cell, own in zip(cells, numbers.values(), strict=True) for number in own):
        if facts["problem_type"] == SINGLE:
            facts["problem_type"] = MULTIPLE
    return assign(catalog, rows, passage_facts=cells)


def _problems(rows: Rows, lists: pa.ListArray) -> pa.Table:
    problems = pa.Table.from_struct_array(lists.flatten())
    return problems.append_column("row", pa.array(rows[np.asarray(pc.list_parent_indices(lists))], pa.int64()))


def _files(catalog: pa.Table, rows: Any) -> dict[int, dict[str, Any]]:
    distinct = np.unique(np.asarray(rows, np.intp))
    files = catalog.select(["url", "title", "archive", "offered_by"]).take(distinct).to_pylist()
    return dict(zip(distinct.tolist(), files, strict=True))


def _same_problems(unanswered: pa.Table, answered: pa.Table) -> _Found:
    """Problems with the same wording. Where the files that answer one disagree on its letters, none is believed."""
    wanted = pc.filter(unanswered["wording"], pc.not_equal(unanswered["wording"], pa.scalar(0, pa.uint64())))
    answered = answered.filter(pc.is_in(answered["wording"], wanted.combine_chunks()))
    unanswered = unanswered.filter(pc.is_in(unanswered["wording"], answered["wording"].combine_chunks()))
    by_wording: defaultdict[int, list[dict[str, Any]]] = defaultdict(list)
    for twin in answered.to_pylist():
        by_wording[twin["wording"]].append(twin)
    agreed = {
        wording: twins for wording, twins in by_wording.items() if len({t["letters"] for t in twins} - {None}) < 2
    }
    found: _Found = {}
    for problem in unanswered.to_pylist():
        twins = (
            twin for twin in agreed.get(problem["wording"], ())[: 2 * JOINING.files] if twin["row"] != problem["row"]
        )
        for twin in twins:
            places = [(part["start"], part["end"]) for part in twin["answer"]]
            found.setdefault((problem["row"], twin["row"]), {})[problem["number"]] = Answer(places, twin["letters"])
    return found


def _aligned(corpus: Corpus, pairs: Sequence[Pair]) -> dict[Pair, Answers]:
    """Two documents are compared once, and the snapshot keeps the outcome for the next build."""
    previous, known = corpus.previous, _Aligned()
    if previous and previous.manifest().versions["build"] == corpus.code:
        known = msgspec.msgpack.decode((previous.folder / _ALIGNED).read_bytes(), type=_Aligned)
    keys = keys_of(corpus.catalog, np.array([pair[:2] for pair in pairs], np.intp).ravel()).reshape(-1, 2).tolist()
    wanted = [(paper, source, pair.is_same_name) for (paper, source), pair in zip(keys, pairs, strict=True)]
    new = sorted(set(wanted) - set(known))
    for start in range(0, len(new), _PAIRS_AT_ONCE):
        batch = new[start : start + _PAIRS_AT_ONCE]
        documents = _documents(corpus, {key for each in batch for key in each[:2]})
        known |= {each: align(documents[each[0]], documents[each[1]], each[2]) for each in batch}
    (corpus.snapshot.folder / _ALIGNED).write_bytes(msgspec.msgpack.encode({each: known[each] for each in wanted}))
    return {pair: known[each] for pair, each in zip(pairs, wanted, strict=True)}


def _documents(corpus: Corpus, wanted: set[int]) -> dict[int, Document]:
    keys = np.array(sorted(wanted), np.uint64)
    texts = corpus.results["extract"].fetch(keys, ["text"])["text"].to_pylist()
    cuts = corpus.results["segment"].fetch(keys, ["passages", "keys"]).to_pylist()
    return {key: Document(text, **cut) for key, text, cut in zip(keys.tolist(), texts, cuts, strict=True)}


def _unambiguous(
    pairs: Sequence[Pair], aligned: dict[Pair, Answers], papers: dict[int, dict[str, Any]]
) -> Iterator[tuple[Pair, Answers]]:
    """A key with a vague name, such as 答案.docx, is joined only if it fits one paper alone."""
    fitted: defaultdict[int, set[str]] = defaultdict(set)
    for pair in (pair for pair in pairs if aligned[pair]):
        fitted[pair.source].add(name_of(papers[pair.paper]))
    for pair in sorted(pairs, key=lambda pair: (not pair.is_same_name, pair)):
        if aligned[pair] and len(fitted[pair.source]) == 1:
            yield pair, aligned[pair]
