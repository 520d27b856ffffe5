"""Pages as tantivy documents."""

from collections.abc import Iterator
from typing import Any

import msgspec
import pyarrow as pa
import tantivy

from kesou.transforms.index.characters import spell_out
from kesou.transforms.index.layout import WORD_FIELDS
from kesou.transforms.text.folding import fold

SHOWN = ("url", "title", "site", "published", "kind", "grade", "edition", "filetype", "course", "chapter")
FROM_CATALOG = (*SHOWN, "chapters", "anchors")
FROM_DOCUMENTS = ("text", "media")
FROM_TOKENS = (*WORD_FIELDS, "keywords", "folded_title", "folded_text")


def entries(batch: pa.Table) -> Iterator[tantivy.Document]:
    """A document for each row, which has an `id` and the columns named above."""
    pages = batch.to_pylist()
    titles = _fold_each([page["title"] for page in pages])
    keywords = _fold_each([" ".join(page["keywords"] or ()) for page in pages])
    anchors = _fold_each([page["anchors"] for page in pages])
    captions = _fold_each(["\n".join(medium["caption"] or "" for medium in page["media"] or ()) for page in pages])
    # The bar keeps a run from spanning the end of the text and a caption.
    bodies = [
        f"{page['folded_text'] or ''}{'¦' if caption else ''}{caption}"
        for page, caption in zip(pages, captions, strict=True)
    ]
    spelled = {"title": spell_out(titles), "body": spell_out(bodies), "anchor": spell_out(anchors)}
    for row, page in enumerate(pages):
        entry = _described(page)
        for name in WORD_FIELDS:
            entry.add_text(name, page[name] or "")
        entry.add_text("keywords", keywords[row])
        entry.add_text("anchor_words", anchors[row])
        if titles[row] != page["folded_title"]:  # an attachment that took its title from a link
            entry.add_text("anchor_words", titles[row])
        for part, (pairs, characters) in spelled.items():
            entry.add_text(f"{part}_pairs", pairs[row])
            entry.add_text(f"{part}_characters", characters[row])
        yield entry


def _described(page: dict[str, Any]) -> tantivy.Document:
    entry = tantivy.Document()
    entry.add_integer("id", page["id"])
    entry.add_integer("day", page["published"].toordinal() if page["published"] else 0)
    shown = {name: page[name] for name in SHOWN} | {name: page[name] or "" for name in ("title", "site", "text")}
    entry.add_bytes("page", msgspec.msgpack.encode(shown))
    for name in ("kind", "grade", "edition", "site", "filetype"):
        if page[name]:
            entry.add_text(name, page[name])
    for chapter in page["chapters"] or ():
        entry.add_text("chapter", chapter)
    for course in sorted({chapter.partition("/")[0] for chapter in page["chapters"] or ()}):
        entry.add_text("course", course)
    return entry


def _fold_each(texts: list[str | None]) -> list[str]:
    # One call for all: a call costs more than a short text does.
    lines = iter(fold("\n".join(text or "" for text in texts)).split("\n"))
    return ["\n".join(next(lines) for _ in range((text or "").count("\n") + 1)) for text in texts]
