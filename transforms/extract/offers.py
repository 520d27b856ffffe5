"""The page that offers each attachment."""

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from kesou.storage.parts import Parts
from kesou.transforms.catalog import assign
from kesou.transforms.page_links import is_telling, page_links
from kesou.transforms.reading.titles import link_title

_INHERITED = ("title", "published", "offered_by", "offered_as")


def adopt_attachments(catalog: pa.Table, documents: Parts) -> pa.Table:
    """Tie each attachment to the page that offers it, and take from there the title and date that it lacks."""
    offers = _offers(catalog, documents)
    rows, sources = np.array(list(offers), np.intp), np.array([source for _, source, _ in offers.values()], np.intp)
    described = catalog.select(["url", *_INHERITED])
    files, pages = described.take(rows).to_pylist(), described.take(sources).to_pylist()
    for file, page, (_, _, anchor) in zip(files, pages, offers.values(), strict=True):
        file["title"] = file["title"] or (name if is_telling(name := link_title(anchor)) else page["title"])
        file["published"] = file["published"] or page["published"]
        file["offered_by"], file["offered_as"] = page["url"], anchor
    return assign(catalog, rows, **{name: [file[name] for file in files] for name in _INHERITED})


def _offers(catalog: pa.Table, documents: Parts) -> dict[int, tuple[bool, int, str]]:
    """For each attachment's row, the link that says most of it: whether it is a list's, its page's row and its text."""
    # No link leads to a file in a folder.
    is_fetched_file = pc.and_not(pc.not_equal(catalog["filetype"], "html"), pc.starts_with(catalog["url"], "file:"))
    is_attachment = np.asarray(is_fetched_file.fill_null(False))
    # An article says more about its attachment than a list that also links to it.
    is_list = np.asarray(pc.equal(catalog["state"], "list_page").fill_null(False))
    offers: dict[int, tuple[bool, int, str]] = {}
    for batch in page_links(catalog, documents) if is_attachment.any() else ():
        links = batch.where(is_attachment[batch.targets])
        for source, target, anchor in zip(links.sources, links.targets, links.anchors.to_pylist(), strict=True):
            offer = (bool(is_list[source]), int(source), anchor)
            offers[target] = min(offers.get(target, offer), offer)
    return offers
