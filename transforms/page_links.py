"""The documents' links as pairs of catalog rows, for the stages that follow them."""

import re
from collections.abc import Iterator
from typing import NamedTuple

import numpy as np
import pyarrow as pa

from kesou.storage.parts import Parts
from kesou.transforms.catalog import Rows, keys_of, linking_rows, representatives

MAX_ANCHOR_LENGTH = 120

_INDEX_FILES = ("/index.html", "/index.htm")
_SAYS_NOTHING = re.compile(
    r"(?i)[\W\d_]*(?:(?:点击|点此|立即|免费|本地|附件|这里|此处|下载|查看|阅读|浏览|预览|全文|原文|更多|详情|详细|链接|地址|继续|进入"
    r"|返回|[上下前后]一?[页篇章节条]|[首尾末]页|download|read|more|click|here|next|prev|previous|link)[\W\d_]*)*"
)


class Links(NamedTuple):
    sources: Rows
    targets: Rows
    anchors: pa.DictionaryArray

    def where(self, mask: np.ndarray) -> "Links":
        return Links(self.sources[mask], self.targets[mask], self.anchors.filter(mask))


def is_telling(anchor: str | None) -> bool:
    return anchor is not None and len(anchor) <= MAX_ANCHOR_LENGTH and not _SAYS_NOTHING.fullmatch(anchor)


def page_links(catalog: pa.Table, documents: Parts) -> Iterator[Links]:
    """The links between different pages, a batch at a time. Each batch's distinct targets are looked up once."""
    # The extra entry is where row -1, an unknown URL, lands.
    stands_for = np.append(representatives(catalog), -1)
    row_of = {url: row for row, url in enumerate(catalog["url"].to_pylist())}
    # A mirror that was imported holds a folder's page under its file name, while links name the folder.
    row_of = {url.rpartition("index.")[0]: row for url, row in row_of.items() if url.endswith(_INDEX_FILES)} | row_of

    def rows(urls: pa.Array) -> Rows:
        return np.array([row_of.get(url, -1) for url in urls.to_pylist()], np.intp)

    for piece in documents.locate(keys_of(catalog, linking_rows(catalog))):
        for batch in piece.read(["url", "links"], coded=True).to_batches():
            targets, anchors = batch["links"].flatten().flatten()
            sources = rows(batch["url"])[np.asarray(batch["links"].value_parent_indices())]
            links = Links(sources, stands_for[rows(targets.dictionary)][np.asarray(targets.indices)], anchors)
            yield links.where((links.targets >= 0) & (links.targets != stands_for[sources]))
