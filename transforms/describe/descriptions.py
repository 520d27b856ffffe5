"""What each document says of itself and of its passages."""

from collections.abc import Mapping
from typing import Any

import pyarrow as pa

from kesou.storage.schemas import DESCRIPTIONS
from kesou.transforms.describe.doubts import doubtful
from kesou.transforms.describe.facts import passage_facts
from kesou.transforms.describe.kinds import evident_kind, likely_kind
from kesou.transforms.describe.wording import Passage, folded_parts, wording_hash
from kesou.transforms.text.exams import NAMES_EXAM, stated_difficulty, stated_exam, stated_region, stated_year
from kesou.transforms.text.problem_patterns import stated_key
from kesou.transforms.text.school import LONGEST_LABEL, label_lines, stated_by, stated_edition, stated_grade

READS = ["key", "folded_title", "filetype", "breadcrumb", "has_video", "passages", "keys", "mismatches"]
OPENING = 200  # characters, in which a document says whom it is for
HEAD_LINES = 4  # in which a paper names its exam


def describe(tokens: pa.Table) -> pa.Table:
    return pa.Table.from_pylist(list(map(_description, tokens.to_pylist())), DESCRIPTIONS)


def _description(page: Mapping[str, Any]) -> dict[str, Any]:
    text = "\n".join(passage["folded_text"] for passage in page["passages"])
    title, breadcrumb = stated_by(page["folded_title"], page["filetype"]), stated_by(page["breadcrumb"] or "")
    kind = title.kind or evident_kind(text, page["has_video"]) or breadcrumb.kind
    first = page["passages"][0]
    head = first["folded_text"][:OPENING].split("\n")[:HEAD_LINES] if first["type"] != "problem" else []
    head_labels = [line for line in head if len(line) <= LONGEST_LABEL]
    exam = " ".join(filter(NAMES_EXAM.search, head_labels))
    school_year = " ".join(line for line in head_labels if "学年" in line)
    is_exam = bool(exam or NAMES_EXAM.search(page["folded_title"]))
    return {
        "key": page["key"],
        "kind": kind,
        "likely_kind": kind or likely_kind(text, page["passages"]),
        "grade": title.grade or breadcrumb.grade or stated_grade(label_lines(text[:OPENING])),
        "edition": title.edition or breadcrumb.edition or stated_edition(text[:OPENING]),
        "year": title.year or stated_year(exam) or stated_year(school_year),
        "region": title.region or stated_region(exam),
        "exam": title.exam or stated_exam(exam),
        "difficulty": title.difficulty or stated_difficulty("".join(head[:1])),
        "passage_count": len(page["passages"]),
        "passage_facts": passage_facts(page["passages"], is_exam, doubtful(page["passages"], page["mismatches"])),
        "problems": [_problem(passage) for passage in page["passages"] if passage["type"] == "problem"],
        "is_key": bool(page["keys"]),
    }


def _problem(passage: Passage) -> dict[str, Any]:
    return {
        "number": passage["number"],
        "wording": wording_hash(passage),
        "answer": [part for part in passage["ranges"] if part["role"] == "answer"],
        "letters": stated_key(next(folded_parts(passage, "answer"), "").upper()),
    }
