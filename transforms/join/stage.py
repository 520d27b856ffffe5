"""Join: an article's later pages go into its first, and a page that only shows a file gives way to that file."""

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from kesou.storage import schemas
from kesou.storage.parts import Parts
from kesou.storage.reasons import Reason
from kesou.transforms.catalog import Rows, assign, keys_of, representatives, rows_of, rows_where
from kesou.transforms.documents import load_documents
from kesou.transforms.join.articles import Page, find_articles, joined
from kesou.transforms.reading.document import Document
from kesou.transforms.stage import SUPERSEDED, Corpus, Outcome, Stage

# Around a viewer stand a byline and a few labels. A page with a sentence of its own stays a result.
MAX_VIEWER_CHARACTERS = 150


def finish(corpus: Corpus) -> Outcome:
    catalog, documents = corpus.catalog, corpus.results["extract"]
    rows = rows_where(pc.and_(catalog["state"].is_null(), pc.equal(catalog["filetype"], "html")))
    found = documents.fetch(keys_of(catalog, rows), ["pagers", "embedded"])
    is_paged = pc.greater(pc.list_value_length(found["pagers"]), 0)
    is_viewer = pc.and_not(pc.equal(pc.list_value_length(found["embedded"]), 1), is_paged)
    catalog = _join_articles(corpus, rows[rows_where(is_paged)])
    return Outcome(_join_viewers(catalog, rows[rows_where(is_viewer)], documents))


def _join_articles(corpus: Corpus, rows: Rows) -> pa.Table:
    catalog, documents = corpus.catalog, corpus.results["extract"]
    urls, titles = (catalog[name].take(rows).to_pylist() for name in ("url", "title"))
    pagers = documents.fetch(keys_of(catalog, rows), ["pagers"])["pagers"].to_pylist()
    row_of = dict(zip(urls, rows.tolist(), strict=True))
    articles = sorted(find_articles(dict(zip(urls, map(Page, titles, pagers), strict=True))))
    keys = dict(zip(urls, keys_of(catalog, rows).tolist(), strict=True))
    sources = [[keys[url] for url in article] for article in articles]

    def revise(places: list[int]) -> list[Document]:
        parts = iter(load_documents(documents, np.array([key for at in places for key in sources[at]], np.uint64)))
        return [joined([next(parts) for _ in sources[at]]) for at in places]

    catalog = corpus.supersede("join", np.array([row_of[first] for first, *_ in articles], np.intp), sources, revise)
    later = {row_of[url]: first for first, *others in articles for url in others}
    return _replaced(catalog, later, Reason.LATER_PAGE)


def _join_viewers(catalog: pa.Table, rows: Rows, documents: Parts) -> pa.Table:
    if not len(rows):
        return catalog
    found = documents.fetch(keys_of(catalog, rows), ["embedded", "text"])
    stands_for = np.append(representatives(catalog), -1)  # row -1 is a file that was not fetched
    files = stands_for[rows_of(catalog, pc.list_flatten(found["embedded"]).cast(schemas.TEXT))]
    entries = catalog.select(["url", "state", "filetype", "title", "published"])
    viewers: dict[int, str] = {}
    described: dict[int, dict[str, object]] = {}
    for row, file_row, text in zip(rows.tolist(), files.tolist(), found["text"].to_pylist(), strict=True):
        if file_row < 0 or len(text) > MAX_VIEWER_CHARACTERS or "。" in text:
            continue
        page, file = entries.take([row, file_row]).to_pylist()
        # Of two pages that show one file, the second keeps its own title in the library.
        if file["state"] is None and file["filetype"] != "html" and file_row not in described:
            viewers[row] = file["url"]
            described[file_row] = {name: page[name] or file[name] for name in ("title", "published")}
    columns = {name: [each[name] for each in described.values()] for name in ("title", "published")}
    catalog = assign(catalog, np.array(list(described), np.intp), **columns)
    return _replaced(catalog, viewers, Reason.VIEWER)


def _replaced(catalog: pa.Table, originals: dict[int, str], reason: Reason) -> pa.Table:
    """Each of these rows becomes a duplicate of the page at its address."""
    rows, urls = np.array(list(originals), np.intp), list(originals.values())
    return assign(catalog, rows, state="duplicate", reason=list(map(reason.of, urls)), duplicate_of=urls)


STAGE = Stage(name="join", source="extract", finish=finish, writes=["duplicate_of", *SUPERSEDED], revises=True)
