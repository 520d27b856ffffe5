"""Anchor text: what other pages call a page."""

import re
from collections import Counter, defaultdict
from collections.abc import Iterable

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from kesou.transforms.catalog import assign, rows_where
from kesou.transforms.links.graph import Links
from kesou.transforms.links.summaries import SUMMARY, summarise_links
from kesou.transforms.stage import Corpus

MAX_ANCHORS = 8
MAX_ANCHOR_LENGTH = 120

_INHERITED = ("title", "published", "offered_by", "offered_as")
_SAYS_NOTHING = re.compile(
    r"(?i)[\W\d_]*(?:(?:点击|点此|立即|免费|本地|附件|这里|此处|下载|查看|阅读|浏览|预览|全文|原文|更多|详情|详细|链接|地址|继续|进入"
    r"|返回|[上下前后]一?[页篇章节条]|[首尾末]页|download|read|more|click|here|next|prev|previous|link)[\W\d_]*)*"
)


def is_telling(anchor: str | None) -> bool:
    return anchor is not None and len(anchor) <= MAX_ANCHOR_LENGTH and not _SAYS_NOTHING.fullmatch(anchor)


class AnchorTexts:
    def __init__(self) -> None:
        self._counts: defaultdict[int, Counter[str]] = defaultdict(Counter)

    def add(self, links: Links) -> None:
        texts = links.anchors.dictionary.to_pylist()
        pairs = links.targets * len(texts) + np.asarray(links.anchors.indices)
        for pair, count in zip(*(part.tolist() for part in np.unique(pairs, return_counts=True)), strict=True):
            target, text = divmod(pair, len(texts))
            self._counts[target][texts[text]] += count

    def summary(self) -> pa.Table:
        """Each page's commonest texts, in an order that does not shift with their counts, which would reindex it."""
        rows = []
        for target, counts in self._counts.items():
            if commonest := sorted((-count, text) for text, count in counts.items() if is_telling(text))[:MAX_ANCHORS]:
                rows.append({"target": target, "anchor": "\n".join(sorted(text for _, text in commonest))})
        return pa.Table.from_pylist(rows, SUMMARY)


def adopt_attachments(corpus: Corpus) -> pa.Table:
    """Tie each attachment to the page that offers it, and take from there the title and date that it lacks."""
    catalog = corpus.catalog
    if not len(rows_where(pc.not_equal(catalog["filetype"], "html"))):
        return catalog
    from kesou.transforms.reading.titles import link_title

    offers = summarise_links(corpus, "offers", _offers)
    rows = np.asarray(offers["target"], np.intp)
    described = catalog.select(["url", "filetype", *_INHERITED])
    files, pages = described.take(rows).to_pylist(), described.take(offers["source"]).to_pylist()
    for file, page, anchor in zip(files, pages, offers["anchor"].to_pylist(), strict=True):
        file["title"] = file["title"] or (name if is_telling(name := link_title(anchor)) else page["title"])
        file["published"] = file["published"] or page["published"]
        file["offered_by"], file["offered_as"] = page["url"], anchor
    return assign(catalog, rows, **{name: [file[name] for file in files] for name in _INHERITED})


def _offers(catalog: pa.Table, batches: Iterable[Links]) -> pa.Table:
    """For each attachment that is linked to, the link that says most of it."""
    is_attachment = np.asarray(pc.not_equal(catalog["filetype"], "html").fill_null(False))
    # An article says more about its attachment than a list that also links to it.
    is_list = np.asarray(pc.equal(catalog["state"], "list_page").fill_null(False))
    offers: dict[int, tuple[bool, int, str]] = {}
    for batch in batches:
        links = batch.where(is_attachment[batch.targets])
        for source, target, anchor in zip(links.sources, links.targets, links.anchors.to_pylist(), strict=True):
            offer = (bool(is_list[source]), int(source), anchor)
            offers[target] = min(offers.get(target, offer), offer)
    rows = [{"source": source, "target": target, "anchor": anchor} for target, (_, source, anchor) in offers.items()]
    return pa.Table.from_pylist(rows, SUMMARY)
