"""What each document says of itself and of its passages."""

from collections.abc import Mapping
from typing import Any

import pyarrow as pa

from kesou.storage.schemas import DESCRIPTIONS
from kesou.transforms.describe.kinds import evident_kind, likely_kind
from kesou.transforms.describe.wording import Passage, folded_parts, group_ids, wording_hash
from kesou.transforms.text.problem_patterns import stated_key
from kesou.transforms.text.school import stated_by, stated_edition, stated_grade

READS = ["key", "folded_title", "filetype", "breadcrumb", "has_video", "passages", "keys"]
# In characters: the opening in which a document says whom it is for, and the longest line that is no sentence.
OPENING, LONGEST_LABEL = 200, 60


def describe(tokens: pa.Table) -> pa.Table:
    return pa.Table.from_pylist(list(map(_description, tokens.to_pylist())), DESCRIPTIONS)


def _description(page: Mapping[str, Any]) -> dict[str, Any]:
    text = "\n".join(passage["folded_text"] for passage in page["passages"])
    title, breadcrumb = stated_by(page["folded_title"], page["filetype"]), stated_by(page["breadcrumb"] or "")
    # A sentence that mentions a grade does not say whom the page is for.
    labels = "\n".join(line for line in text[:OPENING].split("\n") if len(line) <= LONGEST_LABEL and "。" not in line)
    kind = title.kind or evident_kind(text, page["has_video"]) or breadcrumb.kind
    groups = group_ids(page["passages"])
    return {
        "key": page["key"],
        "kind": kind,
        "likely_kind": kind or likely_kind(text, page["passages"]),
        "grade": title.grade or breadcrumb.grade or stated_grade(labels),
        "edition": title.edition or breadcrumb.edition or stated_edition(text[:OPENING]),
        "passage_count": len(page["passages"]),
        "passage_facts": [{"group_id": each} for each in groups] if any(groups) else None,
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
