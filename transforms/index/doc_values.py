"""What filters, groups, ranks and sorts pages whatever the query. Each snapshot makes it anew, from its catalog."""

from collections.abc import Sequence
from datetime import date
from typing import NamedTuple

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
from numpy.typing import NDArray

from kesou.inputs.word_lists import Term
from kesou.storage.passage_ids import identity_digest
from kesou.storage.schemas import TEXT
from kesou.transforms.index.facets import FACETS
from kesou.transforms.index.layout import Column, DocValues, Rows, starts_of
from kesou.transforms.text.folding import fold_each

# A page with this many times the median PageRank is halfway to the most that links can give.
HALFWAY = 4
_SHOWN = ("course", "chapter")  # of a page, beside the facets' columns
_BETWEEN_ITEMS = "\x1f"


class _Items(NamedTuple):
    """The items of a column of lists."""

    rows: Rows  # of their lists
    places: Rows  # in their lists
    values: pa.Array

    @classmethod
    def of(cls, lists: pa.ListArray) -> "_Items":
        sizes = lists.value_lengths().fill_null(0).to_numpy()
        rows = np.arange(len(lists)).repeat(sizes)
        return cls(rows, np.arange(len(rows)) - starts_of(sizes)[rows], lists.flatten())


def doc_values(
    catalog: pa.Table,
    by_row: pa.Array,
    passage_counts: Rows,
    segments: list[str],
    synonyms: list[list[str]],
    terms: Sequence[Term],
) -> DocValues:
    """`by_row` has the row of the catalog for each row of the index, and null for a dead one."""
    pages = catalog.take(by_row).combine_chunks()
    urls, rows = pages["url"].combine_chunks(), np.arange(len(pages))
    originals = _rows_of(pages["duplicate_of"], urls)
    originals = np.where(originals < 0, rows, originals)
    pagerank = _numbers(pages["pagerank"])[originals]  # links to a copy count for its original
    priors = _priors(pagerank, _numbers(pages["relevance"]), np.asarray(urls.is_valid()))
    days = pc.add(pages["published"].cast(pa.int32()), date(1970, 1, 1).toordinal())
    identities = bytes.fromhex("".join(map(identity_digest, pages["identity"].fill_null("").to_pylist())))
    passages = _passage_columns(pages, passage_counts)
    answers, scores = passages.pop("answers", None), _numbers(passages.pop("score"))
    names = [name for name in (*_SHOWN, *(facet.column for facet in FACETS.values())) if name in pages.column_names]
    return DocValues(
        segments=segments,
        urls=urls.to_pylist(),
        titles=pages["title"].to_pylist(),
        places=by_row.fill_null(-1).to_numpy().astype(np.int32).tobytes(),
        identities=np.frombuffer(identities, ">u4").astype(np.uint32).tobytes(),
        originals=originals.astype(np.int32).tobytes(),
        copy_ranks=_numbers(pages["copy_rank"]).astype(np.int32).tobytes(),
        priors=priors.astype(np.float32).tobytes(),
        authorities=pagerank.astype(np.float32).tobytes(),
        days=_numbers(days).astype(np.int32).tobytes(),
        page_columns={name: _coded(pages[name].combine_chunks()) for name in names},
        passage_columns={name: _coded(column) for name, column in passages.items()},
        page_fits=_page_fits(pages),
        passage_fits=_passage_fits(passages["chapters"], scores),
        joined_answers=b"" if answers is None else _joined_answers(answers, urls).tobytes(),
        aliases=_aliases(catalog, urls),
        synonyms=synonyms,
        terms=_paths_of(terms),
    )


def _paths_of(terms: Sequence[Term]) -> dict[str, list[str]]:
    paths: dict[str, list[str]] = {}
    for word, term in zip(fold_each([term.word for term in terms]), terms, strict=True):
        if term.chapter:
            paths.setdefault(word, []).append("/".join(filter(None, (term.course, term.chapter, term.section))))
    return paths


def _passage_columns(pages: pa.Table, counts: Rows) -> dict[str, pa.Array]:
    """Each field of each catalog column `passage_*`, whose cells list a struct for each of the page's passages.

    Where a page has no such list, its passages take the page's own column of the field's name.
    """
    owners, columns = np.arange(len(pages)).repeat(counts), {}
    for source in (name for name in pages.column_names if name.startswith("passage_")):
        items = _Items.of(pages[source].combine_chunks())
        taken = len(items.rows) + owners
        taken[starts_of(counts)[items.rows] + items.places] = np.arange(len(items.rows))
        fields = dict(zip((field.name for field in items.values.type), items.values.flatten(), strict=True))
        if source == "passage_labels":
            fields["sections"] = _sections(fields)
        for name, own in fields.items():
            inherited = pages[name].combine_chunks() if name in pages.column_names else pa.nulls(len(pages))
            columns[name] = pa.concat_arrays([own, inherited.cast(own.type)]).take(taken)
    return columns


def _sections(labels: dict[str, pa.Array]) -> pa.ListArray:
    """As the catalog lists a page's."""
    paths = pc.binary_join_element_wise(labels["course"], labels["chapter"], labels["section"], pa.scalar("/", TEXT))
    return pa.ListArray.from_arrays(starts_of(np.asarray(paths.is_valid())), paths.drop_null())


def _coded(column: pa.Array) -> Column:
    is_list = pa.types.is_list(column.type)
    flat = pc.binary_join(column, pa.scalar(_BETWEEN_ITEMS, column.type.value_type)) if is_list else column
    coded = flat.dictionary_encode(null_encoding="encode")
    cells = coded.dictionary.to_pylist()
    cells = [cell.split(_BETWEEN_ITEMS) if cell else None for cell in cells] if is_list else cells
    return Column(cells, coded.indices.to_numpy().astype(np.int32).tobytes())


def _priors(
    pagerank: NDArray[np.float64], relevance: NDArray[np.float64], is_alive: NDArray[np.bool]
) -> NDArray[np.float64]:
    """From 0 to 1: half for PageRank above the median, which saturates, and half for topic relevance."""
    median = float(np.median(pagerank[is_alive])) if is_alive.any() else 0
    excess = np.maximum(pagerank / (median or 1) - 1, 0)
    return np.asarray((excess / (excess + HALFWAY - 1) + relevance.clip(0, 1)) / 2)


def _page_fits(pages: pa.Table) -> dict[str, tuple[bytes, bytes]]:
    """A page fits its first chapter by 1 plus its score, and another by the share of its text that is filed there."""
    chapters, known = (_Items.of(pages[name].combine_chunks()) for name in ("chapters", "chapter_shares"))
    shares = np.ones(len(chapters.rows))
    shares[np.isin(chapters.rows, known.rows)] = _numbers(known.values)
    scores = _numbers(pages["chapter_score"])[chapters.rows]
    return _by_chapter(chapters, np.where(chapters.places, shares, 1 + shares * (1 + scores) / 2))


def _passage_fits(lists: pa.ListArray, scores: NDArray[np.float64]) -> dict[str, tuple[bytes, bytes]]:
    chapters = _Items.of(lists)
    return _by_chapter(chapters, scores[chapters.rows] + (chapters.places == 0))


def _by_chapter(chapters: _Items, fits: NDArray[np.float64]) -> dict[str, tuple[bytes, bytes]]:
    coded = chapters.values.dictionary_encode()
    chosen = {name: np.asarray(coded.indices) == code for code, name in enumerate(coded.dictionary.to_pylist())}
    return {
        name: (chapters.rows[own].tobytes(), fits[own].astype(np.float32).tobytes()) for name, own in chosen.items()
    }


def _joined_answers(lists: pa.ListArray, urls: pa.Array) -> NDArray[np.int64]:
    parts = _Items.of(lists)
    rows, (starts, ends) = _rows_of(parts.values.field("url"), urls), map(parts.values.field, ("start", "end"))
    return np.column_stack([parts.rows, rows, starts, ends]).astype(np.int64)[rows >= 0]


def _aliases(catalog: pa.Table, urls: pa.Array) -> dict[str, int]:
    is_alias = pc.and_(pc.equal(catalog["state"], "duplicate"), catalog["copy_rank"].is_null())
    aliases = catalog.select(["url", "duplicate_of"]).filter(is_alias)
    rows = _rows_of(aliases["duplicate_of"], urls).tolist()
    return {url: row for url, row in zip(aliases["url"].to_pylist(), rows, strict=True) if row >= 0}


def _rows_of(wanted: pa.Array | pa.ChunkedArray, urls: pa.Array) -> Rows:
    return np.asarray(pc.index_in(wanted.cast(TEXT), urls, skip_nulls=True).fill_null(-1), np.intp)


def _numbers(column: pa.Array | pa.ChunkedArray) -> NDArray[np.float64]:
    return np.asarray(column.fill_null(0), np.float64)
