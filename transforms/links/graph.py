"""The documents' links as pairs of catalog rows."""

from collections.abc import Iterable, Iterator
from typing import NamedTuple

import numpy as np
import pyarrow as pa

from kesou.transforms.catalog import Rows, representatives

INDEX_FILES = ("/index.html", "/index.htm")


class Links(NamedTuple):
    sources: Rows
    targets: Rows
    anchors: pa.DictionaryArray

    def where(self, mask: np.ndarray) -> "Links":
        return Links(self.sources[mask], self.targets[mask], self.anchors.filter(mask))


def resolve(catalog: pa.Table, documents: Iterable[pa.Table]) -> Iterator[Links]:
    """The links between different pages, a batch at a time, from documents' `url` and dictionary-coded `links`."""
    # The extra entry is where row -1, an unknown URL, lands.
    stands_for = np.append(representatives(catalog), -1)
    row_of = {url: row for row, url in enumerate(catalog["url"].to_pylist())}
    # A mirror that was imported holds a folder's page under its file name, while links name the folder.
    row_of = {url.rpartition("index.")[0]: row for url, row in row_of.items() if url.endswith(INDEX_FILES)} | row_of

    def rows(urls: pa.Array) -> Rows:
        return np.fromiter((row_of.get(url, -1) for url in urls.to_pylist()), np.intp, len(urls))

    for table in documents:
        for batch in table.to_batches():
            targets, anchors = batch["links"].flatten().flatten()
            sources = rows(batch["url"])[np.asarray(batch["links"].value_parent_indices())]
            links = Links(sources, stands_for[rows(targets.dictionary)][np.asarray(targets.indices)], anchors)
            yield links.where((links.targets >= 0) & (links.targets != stands_for[sources]))
