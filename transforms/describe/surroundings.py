"""What a document's surroundings say of it: its name, the link that offers it, its archive and its folders."""

from collections.abc import Iterator, Mapping
from typing import Any

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from kesou.transforms.catalog import assign, rows_of, rows_where
from kesou.transforms.text.school import Stated, stated_by
from kesou.transforms.urls import step_name

_READ = ["url", "title", "filetype", "folder", "offered_as", *Stated._fields]


def with_surroundings(catalog: pa.Table) -> pa.Table:
    """Each of the `Stated` fields is taken from the first source that states it."""
    is_file = pc.or_(pc.not_equal(catalog["filetype"], "html"), pc.starts_with(catalog["url"], "file:"))
    # A page that a stage has left out has only its title to go by.
    rows = rows_where(pc.and_(pc.or_(is_file, catalog["state"].is_valid()), catalog["title"].is_valid()))
    # A page is described before the archive that it offers, and that before its members.
    depths = sum(catalog[name].take(rows).is_valid().to_numpy() for name in ("offered_by", "archive"))
    for own in (rows[depths == depth] for depth in np.unique(depths)):
        holders = rows_of(catalog, pc.coalesce(catalog["archive"], catalog["offered_by"]).take(own))
        held_by = catalog.select(Stated._fields).take(pa.array(holders, mask=holders < 0)).to_pylist()
        sources = map(_sources, catalog.select([*_READ, "archive"]).take(own).to_pylist(), held_by)
        stated = [[next(filter(None, values), None) for values in zip(*each, strict=True)] for each in sources]
        catalog = assign(catalog, own, **dict(zip(Stated._fields, zip(*stated, strict=True), strict=True)))
    return catalog


def file_name(url: str) -> str:
    """Without its folders and its ending."""
    name = step_name(url.rpartition("/")[2])
    return name.rpartition(".")[0] or name


def _sources(page: Mapping[str, Any], holder: Mapping[str, Any]) -> Iterator[Stated]:
    yield stated_by(page["title"], page["filetype"])
    named = stated_by(file_name(page["url"])) if page["url"].startswith("file:") else Stated()
    # A lesson plan may be full of problems, so its name outranks its text.
    yield Stated(named.kind)
    yield Stated(*(page[name] for name in Stated._fields))
    yield named
    yield stated_by(page["offered_as"] or "")
    yield from map(stated_by, reversed((page["folder"] or "").split("/")))
    # A notice may offer a paper, but an archive of papers holds papers.
    yield Stated(**holder)._replace(kind=holder["kind"] if page["archive"] else None)
