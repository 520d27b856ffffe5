"""Erasing files for good. A rule takes them down at once, and a build removes them, or finishes that after a kill."""

import shutil
import uuid
from collections.abc import Iterable, Iterator
from typing import NamedTuple

import msgspec
import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from kesou.addresses import Addresses
from kesou.importing.members import held_digests, names_archive
from kesou.inputs.corrections import editing_corrections
from kesou.inputs.training_set import LearnedStore
from kesou.messages import Message
from kesou.storage.allowed import read_allowed, write_allowed
from kesou.storage.atomic import write_atomically
from kesou.storage.deny import Rule, add_rules, erased_files
from kesou.storage.errors import KesouError
from kesou.storage.files import File, Version, imported_files
from kesou.storage.frontier import frontier_parts
from kesou.storage.raw import raw_pages, recognised_pictures
from kesou.storage.retention import (
    delete_rows,
    drop_pages,
    drop_versions,
    erasure_mark,
    keep_only,
    pending_erasure,
    rewrite,
)
from kesou.storage.runs import query_log
from kesou.storage.snapshots import Snapshot, all_snapshots, current_snapshot, switching
from kesou.storage.url_patterns import UrlPatterns, exactly, readable
from kesou.storage.views import Views, write_views_file
from kesou.storage.workspace import Workspace
from kesou.transforms.ocr.traces import traces
from kesou.transforms.reading.extract import read_document

_SAME_BYTES = "SELECT url, archive FROM _catalog WHERE digest IN (SELECT unnest(?::TEXT[]))"
_FOUND_NOWHERE = """
    SELECT word FROM unnest(?::TEXT[]) AS typed(word)
    WHERE NOT EXISTS (FROM pages WHERE contains(lower(text), word) OR contains(lower(title), word))"""


class Erasure(NamedTuple):
    """What erasing some patterns would remove, and what it would leave."""

    urls: list[str]
    versions: int
    size: int  # in bytes
    snapshots: int  # that are deleted, once a new one is built
    copies: list[str]  # other files and pages that have, or had, the same bytes
    archives: list[str]  # that hold them


class _Stored(NamedTuple):
    files: list[File]
    pages: pa.Table  # the url, key and size of each stored version of a web page

    @property
    def versions(self) -> list[Version]:
        return [version for file in self.files for version in file.versions]

    @property
    def keys(self) -> list[int]:
        return [*(version.key for version in self.versions), *self.pages["key"].to_pylist()]


def find_erasure(workspace: Workspace, typed: Iterable[str]) -> Erasure:
    addresses, erased, patterns = Addresses(workspace), erased_files(workspace), []
    with workspace.reading():
        for text in typed:
            patterns += (own := addresses.patterns(text))
            if not (_stored_under(workspace, UrlPatterns(own)).keys or any(map(erased.covers, own))):
                archive, is_member, _ = own[0].partition("!/")
                raise KesouError(
                    Message("{0} is inside an archive, which holds its bytes. Erase {1}.", text, archive)
                    if is_member
                    else Message("Nothing that is stored matches {0}. Check it, or paste the search page's link.", text)
                )
        stored = _stored_under(workspace, UrlPatterns(patterns))
        urls = sorted({*(file.url for file in stored.files), *stored.pages["url"].to_pylist()})
        digests = {
            *raw_pages(workspace).digests(stored.keys).values(),
            *(v.digest for v in stored.versions if v.digest),
        }
        copies, archives = _other_holders(workspace, stored, digests)
    size = sum({v.body_key: v.size for v in stored.versions if v.body_key}.values())
    size += pc.sum(stored.pages["size"]).as_py() or 0
    others = (sorted(found.difference(urls)) for found in (copies, archives - copies))
    return Erasure(urls, len(stored.keys), size, len(all_snapshots(workspace)), *others)


def begin_erasure(workspace: Workspace, erasure: Erasure) -> None:
    """The mark comes first, so that no kill can leave a file called erased that no build will remove."""
    write_atomically(erasure_mark(workspace), uuid.uuid4().hex.encode())
    add_rules(workspace, (Rule(exactly(url), is_erased=True) for url in erasure.urls))
    # A build that began in between did not see the rules, and must not take the erasure for done.
    with switching(workspace):
        write_atomically(erasure_mark(workspace), uuid.uuid4().hex.encode())
    write_views_file(workspace)


def erase_records(workspace: Workspace) -> int:
    """All that a build from nothing would not make again. The bytes go last, since they tell what else must."""
    erased = erased_files(workspace)
    with workspace.importing():
        stored = _stored_under(workspace, erased)
        addresses = UrlPatterns([*erased.patterns, *(exactly(version.url) for version in stored.versions)])
        _erase_queries(workspace, stored, addresses)
        # A web page's figures are named by their addresses, which depend on the page's own.
        pages = (
            read_document(body, "", url) for url, body in _bodies(workspace, stored.keys) if url.startswith("http")
        )
        figures = [span.picture for page in pages for span in page.spans if span.picture]
        found = traces(workspace, (body for _, body in _bodies(workspace, stored.keys)), figures)
        delete_rows(recognised_pictures(workspace), "key", found.keys)
        for file in found.files:
            file.unlink(missing_ok=True)
        _erase_link_texts(workspace, addresses)
        _erase_excerpts(workspace, addresses)
        # What was set aside cannot be searched for them.
        shutil.rmtree(workspace.data / "damaged", ignore_errors=True)
        drop_pages(workspace, erased)
        drop_versions(workspace, stored.versions)
    return len(stored.keys)


def finish_erasure(workspace: Workspace, snapshot: Snapshot, token: str) -> None:
    """The snapshot was built from nothing, and all other snapshots and results go."""
    keep_only(workspace, snapshot)
    with switching(workspace):
        if pending_erasure(workspace) == token:
            erasure_mark(workspace).unlink()


def _stored_under(workspace: Workspace, rules: UrlPatterns) -> _Stored:
    rows = raw_pages(workspace).read(["url", "key", "size"]).drop_null()
    pages = rows.filter(pc.and_not(rules.mask(rows["url"]), pc.starts_with(rows["url"], "file:")))
    return _Stored([file for file in imported_files(workspace) if rules.covers(file.url)], pages)


def _bodies(workspace: Workspace, keys: Iterable[int]) -> Iterator[tuple[str, bytes]]:
    for rows in raw_pages(workspace).scan(np.fromiter(keys, np.uint64), ["url", "body"]):
        yield from ((row["url"], row["body"]) for row in rows.to_pylist() if row["body"])


def _other_holders(workspace: Workspace, stored: _Stored, digests: set[str]) -> tuple[set[str], set[str]]:
    """The copies and the archives. The snapshot knows its own pages and members, and the raw pages the other files."""
    others = [(file, v) for file in imported_files(workspace) if file not in stored.files for v in file.versions]
    sizes = {version.size for version in stored.versions}
    computed = raw_pages(workspace).digests(v.key for _, v in others if not v.digest and v.size in sizes)
    copies = {file.url for file, v in others if v.body_key and (v.digest or computed.get(v.key)) in digests}
    archives, unpacked = set[str](), set[int]()
    if (snapshot := current_snapshot(workspace)) and "digest" in snapshot.manifest().columns:
        with Views(workspace) as views:
            for row in views.records(_SAME_BYTES, sorted(digests)):
                (archives if row["archive"] else copies).add(row["archive"] or row["url"])
            unpacked = {row["raw_key"] for row in views.records("SELECT raw_key FROM _catalog WHERE state = 'archive'")}
    packed = {v.key: file for file, v in others if names_archive(v.url)}
    for key in packed.keys() - unpacked:
        if any(digests.intersection(held_digests(body).values()) for _, body in _bodies(workspace, [key])):
            archives.add(packed[key].url)
    return copies, archives


def _erase_queries(workspace: Workspace, stored: _Stored, addresses: UrlPatterns) -> None:
    """The searches that led to the files, and those with a word that only they hold."""
    log = query_log(workspace)
    if not len(events := log.read(["query", "url"])):
        return
    named = Addresses(workspace)
    clicked = [url for url in pc.unique(events["url"].drop_null()).to_pylist() if addresses.covers(named.urls(url)[0])]
    is_click = pc.is_in(events["url"], pa.array(clicked, events["url"].type))
    queries = set(pc.unique(events["query"].drop_null()).to_pylist())
    words = {query: set(query.lower().replace('"', " ").split()) for query in queries}
    held, typed = set[str](), set[str]().union(*words.values())
    for url, body in _bodies(workspace, stored.keys):
        document = read_document(body, "", url, origin="import")
        text = f"{readable(url)}\n{document.title}\n{document.text}".lower()
        held.update(word for word in typed if word in text)
    with Views(workspace) as views:
        telling = {row["word"] for row in views.records(_FOUND_NOWHERE, sorted(held))}
    doomed = {*events["query"].filter(is_click).to_pylist(), *(query for query in queries if words[query] & telling)}
    delete_rows(log, "query", doomed)


def _erase_link_texts(workspace: Workspace, addresses: UrlPatterns) -> None:
    def without_texts(rows: pa.Table) -> pa.Table:
        is_theirs = addresses.mask(rows["parent"].fill_null(""))
        return rows.set_column(
            rows.schema.get_field_index("anchor"), "anchor", pc.if_else(is_theirs, None, rows["anchor"])
        )

    rewrite(frontier_parts(workspace), "parent", lambda parents: addresses.mask(parents.fill_null("")), without_texts)


def _erase_excerpts(workspace: Workspace, addresses: UrlPatterns) -> None:
    named = Addresses(workspace)
    with editing_corrections(workspace) as records:
        for record in records:
            if record["excerpt"] and any(map(addresses.covers, named.urls(record["url"]))):
                record["excerpt"] = ""
    allowed = read_allowed(workspace)
    if (still := {digest: name for digest, name in allowed.items() if not addresses.covers(name)}) != allowed:
        write_allowed(workspace, still)
    store = LearnedStore(workspace.root / "courses")
    for course, learned in store.read().items():
        if (kept := [sample for sample in learned.samples if not addresses.covers(sample.url)]) != learned.samples:
            store.write(course, msgspec.structs.replace(learned, samples=kept))
