"""Documents and passages as tantivy's entries."""

from collections.abc import Iterator, Mapping
from itertools import islice
from typing import Any
from urllib.parse import unquote

import msgspec
from tantivy import Document as Entry

from kesou.storage.passage_ids import short_digest
from kesou.transforms.index.facets import FACETS
from kesou.transforms.index.layout import CHUNK, FORMULA_EDGE, WORD_FIELDS
from kesou.transforms.index.ngrams import Normalised, Stream, ngrams, whole_title, without_chinese
from kesou.transforms.index.problems import problem_key
from kesou.transforms.segment.tokens import without_unread
from kesou.transforms.text.folding import fold_each

Row = dict[str, Any]

_SHOWN = tuple(dict.fromkeys(["url", "title", "published", "course", "chapter", *(f.column for f in FACETS.values())]))
FROM_CATALOG = (*_SHOWN, "anchors", "identity")
FROM_DOCUMENTS = ("text", "media", "spans", "shape", "unread")
FROM_TOKENS = (*WORD_FIELDS, "keywords", "folded_title", "passages")


def document_and_passage_entries(pages: list[Row]) -> tuple[list[Entry], list[Entry]]:
    """A page has the columns named above, an `id`, its `passage_labels` and its `copies` (url, title, text)."""
    for page in pages:
        page |= {name: page[name] or "" for name in ("title", "site", "text")}
        page["copy_texts"] = {copy["url"]: text for copy in page["copies"] if (text := _extra_lines(copy, page))}
        page["passage_labels"] = list(map(_filing, page["passage_labels"] or ())) or [{}] * len(page["passages"])
    # The bar keeps a run from spanning the end of the text and a caption.
    bodies = Normalised([without_unread(page["text"]) + "".join(f"¦{c}" for c in _captions(page)) for page in pages])
    titles = Normalised([_with_file_name(page["title"], page) for page in pages])
    formulas = bodies.formulas()
    return list(_documents(pages, titles, bodies, formulas)), list(_passages(pages, titles, bodies, formulas))


def _documents(pages: list[Row], titles: Normalised, bodies: Normalised, formulas: Stream) -> Iterator[Entry]:
    elsewhere = [without_unread("\n".join(_said_elsewhere(page))) for page in pages]
    # The segment stage never saw a file's name, nor a title that an attachment took from a link.
    shown = zip(pages, fold_each([page["title"] for page in pages]), strict=True)
    names = [_with_file_name("" if title == page["folded_title"] else title, page) for page, title in shown]
    fields = {
        "keywords": fold_each([" ".join(page["keywords"] or ()) for page in pages]),
        "anchor_words": fold_each([f"{one}\n{other}" for one, other in zip(elsewhere, names, strict=True)]),
        "body_words": without_chinese([page["body_words"] or "" for page in pages]),  # bigrams stand in for those
        "title_whole": [whole_title(title.partition("¦")[0]) for title in titles.loose.whole()],
        "body_formulas": _formula_bigrams(formulas.whole()),
    }
    for part, texts in (("title", titles), ("body", bodies), ("anchor", Normalised(elsewhere))):
        fields[f"{part}_bigrams"] = ngrams(texts.loose.whole(), 2)
        fields[f"{part}_characters"] = texts.chinese().whole()
    for row, page in enumerate(pages):
        texts_of = {name: page[name] for name in WORD_FIELDS} | {name: each[row] for name, each in fields.items()}
        entry = _entry(page, texts_of)
        entry.add_bytes("stored", msgspec.msgpack.encode(_stored(page)))
        yield entry


def _passages(pages: list[Row], titles: Normalised, bodies: Normalised, formulas: Stream) -> Iterator[Entry]:
    passages = [(row, passage) for row, page in enumerate(pages) for passage in page["passages"]]
    ranges = [(row, part["start"], part["end"]) for row, passage in passages for part in passage["ranges"]]

    def joined(stream: Stream) -> list[str]:
        pieces = iter(stream.cut(ranges))
        return [FORMULA_EDGE.join(islice(pieces, len(passage["ranges"]))) for _, passage in passages]

    title_characters = ngrams(titles.loose.whole(), 1)
    texts = zip(ngrams(joined(bodies.loose), 1), _formula_bigrams(joined(formulas)), strict=True)
    for (row, passage), (characters, exact) in zip(passages, texts, strict=True):
        page = pages[row]
        fields = {"title_words": page["title_words"], "title_characters": title_characters[row]}
        fields |= {"body_words": passage["words"], "body_characters": characters, "body_formulas": exact}
        fields["label"] = passage["label"] if passage["type"] == "problem" else None
        entry = _entry(page | page["passage_labels"][passage["number"] - 1], fields)
        entry.add_integer("number", passage["number"])
        entry.add_integer("problem", problem_key(page, passage) if passage["type"] == "problem" else 0)
        yield entry


def _entry(columns: Row, texts: Mapping[str, str | None]) -> Entry:
    entry = Entry()
    entry.add_integer("id", columns["id"])
    entry.add_integer("day", columns["published"].toordinal() if columns["published"] else 0)
    for facet in FACETS.values():
        for value in facet.values(cell) if (cell := columns[facet.column]) else ():
            entry.add_text(facet.name, value)
    for field, text in texts.items():
        if text:
            entry.add_text(field, text)
    return entry


def _filing(label: Row | None) -> Row:
    """A passage's own values of the catalog's columns. If no passage has a label, all take their page's."""
    course, chapter, section, chapters = map((label or {}).get, ("course", "chapter", "section", "chapters"))
    sections = [f"{course}/{chapter}/{section}"] if section else None
    return {"course": course, "chapter": chapter, "chapters": chapters, "sections": sections}


def _stored(page: Row) -> Row:
    passages = [
        {name: passage[name] for name in ("number", "type", "label", "page", "ranges")}
        | {"id": short_digest(page["identity"]) + passage["digest"]}
        | {name: label.get(name, page[name]) for name in ("course", "chapter")}
        for passage, label in zip(page["passages"], page["passage_labels"], strict=True)
    ]
    contents = {"spans": page["spans"] or [], "unread": page["unread"] or 0, "passages": passages}
    contents["shape"] = page["shape"] or ""
    contents["chunks"] = [page["text"][start : start + CHUNK] for start in range(0, len(page["text"]), CHUNK)]
    return {name: page[name] for name in (*_SHOWN, "copy_texts")} | contents


def _formula_bigrams(formulas: list[str]) -> list[str]:
    return ngrams([f"{FORMULA_EDGE}{each}{FORMULA_EDGE}" if each else "" for each in formulas], 2)


def _captions(page: Row) -> list[str]:
    return [medium["caption"] for medium in page["media"] or () if medium["caption"]]


def _with_file_name(title: str, page: Row) -> str:
    """A web page's address says nothing that a reader would look for, but a file's name does."""
    is_file = page["url"].startswith("file:") or page["filetype"] != "html"
    name = unquote(page["url"].partition("?")[0].rpartition("/")[2]) if is_file else ""
    return "¦".join(filter(None, (title, name)))


def _said_elsewhere(page: Row) -> Iterator[str]:
    yield page["anchors"] or ""
    for each in (page, *page["copies"]):
        yield from (each[facet.column] or "" for facet in FACETS.values() if facet.searchable)
    for copy in page["copies"]:
        yield _with_file_name("" if copy["title"] == page["title"] else copy["title"] or "", copy)
    yield from page["copy_texts"].values()


def _extra_lines(copy: Row, original: Row) -> str:
    if copy["text"] in (None, original["text"]):
        return ""
    known = set(original["text"].split("\n"))
    return "\n".join(line for line in copy["text"].split("\n") if line not in known)
