"""What is kept of a file outside the stages' results, for whoever erases it."""

from collections.abc import Iterable, Iterator
from contextlib import suppress
from pathlib import Path
from typing import NamedTuple

from kesou.storage.pictures import FETCHED, picture_store
from kesou.storage.raw import body_digest, recognised_pictures
from kesou.storage.workspace import Workspace
from kesou.transforms.ocr.file_contents import content_names
from kesou.transforms.ocr.model import figure_key, listing_key, released_key, scan_key, verdict_key
from kesou.transforms.ocr.recognising import LIMITS
from kesou.transforms.ocr.results import load_results
from kesou.transforms.reading.archives import unpack
from kesou.transforms.reading.document import UnreadableError, picture_name
from kesou.transforms.reading.extract import read_document
from kesou.transforms.reading.formats import ARCHIVE_TYPES, sniff
from kesou.transforms.reading.isolation import run_isolated


class Traces(NamedTuple):
    keys: set[int]  # of rows of `recognised_pictures`
    files: list[Path]  # stored pictures


def traces(workspace: Workspace, bodies: Iterable[bytes], pictures: Iterable[str] = ()) -> Traces:
    """Of these files and those inside them. `pictures` adds the names that their stored documents give.

    A picture that another file shows too is among them. The next build reads it again from that file.
    """
    store, names, listings = recognised_pictures(workspace), set(pictures), set()
    for file in (file for body in bodies for file in _with_members(body)):
        listings.add(listing_key(body_digest(file)))
        names.add(picture_name(file))
        names.update(span.picture for span in read_document(file, "", "file:///").spans if span.picture)
        with suppress(UnreadableError):
            names.update(run_isolated(content_names, file, limits=LIMITS))
    names.update(name for listing in load_results(store, listings).values() for name in listing.pictures)
    figures = (picture_store(workspace).get(name, FETCHED) for name in names)
    names |= {picture_name(figure.body) for figure in figures if figure}
    keys = listings | {key(name) for name in names for key in (scan_key, released_key, figure_key, verdict_key)}
    files = [file for name, file in picture_store(workspace).files() if name in names]
    return Traces(keys.intersection(store.keys().tolist()), files)


def _with_members(body: bytes) -> Iterator[bytes]:
    yield body
    if sniff(body, "", "") in ARCHIVE_TYPES:
        with suppress(UnreadableError):
            yield from (member.body for member in unpack(body) if member.body)
