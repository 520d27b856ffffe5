"""Mirroring folders and files: what was added, edited, moved and deleted since they were last read, as `RAW` rows."""

import mimetypes
from collections import Counter, defaultdict
from collections.abc import Callable, Iterator, Sequence
from datetime import UTC, datetime
from functools import cache, cached_property, lru_cache
from importlib.metadata import version
from pathlib import Path
from typing import Any, cast

import numpy as np
import pyarrow as pa

from kesou.importing.listing import Entry, Listing, status_of
from kesou.importing.losses import find_remounts, unbelieved_losses
from kesou.importing.members import held_digests, names_archive
from kesou.importing.rules import carry_rules, guarded
from kesou.importing.tracking import Contents, Tracker, Tracks
from kesou.storage import schemas
from kesou.storage.deny import erased_files
from kesou.storage.errors import KesouError
from kesou.storage.files import File, Version, imported_files, new_identity
from kesou.storage.mirrors import ALONE, Mirror, Stamp, free_name, load_mirrors, save_mirror
from kesou.storage.moves import Move, name_of
from kesou.storage.raw import DROPPED, body_digest, page_key, page_row, raw_pages
from kesou.storage.reasons import Reason, code_of
from kesou.storage.workspace import Workspace
from kesou.transforms.extract.documents import extract
from kesou.transforms.reading.extract import MAX_FILE_BYTES, read_document
from kesou.transforms.reading.formats import BINARY_TYPES, has_known_ending, sniff

Row = dict[str, Any]

COLLECTIONS = (".parquet", ".warc", ".warc.gz")  # files of many pages
_DAMAGE = (Reason.CORRUPT, Reason.UNKNOWN_TYPE, Reason.READER_FAILED, Reason.MOJIBAKE)
# A stored file that is passed over for one of these reasons leaves the library. For any other it stays as it was.
_WITHDRAWING = (Reason.FORBIDDEN, Reason.SYSTEM_FILE, Reason.OUTSIDE_LINK, Reason.TOO_LARGE, Reason.UNKNOWN_TYPE)
_PDF_TRAILER_BYTES = 1024


class DriveImport:
    """Call `rows`, store them, and then `save`. With `prune`, losses are believed however many they are."""

    def __init__(self, workspace: Workspace, listings: Sequence[Listing], prune: bool) -> None:
        self.outcomes: Counter[str] = Counter()
        self.moves: list[Move] = []
        self.tracks = Tracks()
        self.records = {each.url: Mirror(each.url, release=version("kesou")) for each in listings}
        self._workspace, self._listings, self._prune = workspace, listings, prune
        self._files, self._earlier = imported_files(workspace), load_mirrors(workspace, Mirror)
        self._erased = erased_files(workspace)
        self._listing_of = {url: listing for listing in listings for url in listing.entries}
        self._changed = {url: self._listing_of[url].entries[url] for url in sorted(self._listing_of)}
        self._remounts = find_remounts(self._files, self._earlier, listings)
        self._digest, self._read = cache(self._digest_if_familiar), lru_cache(1)(self._read_whole)

    def rows(self, read_collection: Callable[[Path], Iterator[Row]]) -> Iterator[Row]:
        self._changed = {url: entry for url, entry in self._changed.items() if self._needs_reading(url, entry)}
        for url in [url for url in self._changed if url.lower().endswith(COLLECTIONS)]:
            yield from self._collection_rows(url, read_collection)
        arrivals = [url for url in self._changed if not self._is_only_touched(url)]
        missing, doubles = self._missing()
        tracker = Tracker(self._files, arrivals, list(missing), self._contents())
        empty = [url for url, listing in self._listing_of.items() if listing.skipped.get(url) == Reason.EMPTY_FILE]
        self.tracks = tracker.track(self._remounts, guarded(self._workspace), empty)
        # Before the new addresses are stored, so that no build can see one without its rule.
        carry_rules(self._workspace, self.tracks, doubles)
        self._erased = erased_files(self._workspace)

        stored, placed = set(), set(self.tracks.files.values())
        for url in arrivals:
            holder = self._files.live.get(url)
            if row := self._file_row(url, self.tracks.files.get(url) or (None if holder in placed else holder)):
                stored.add(url)
                self.outcomes["stored"] += 1
                yield row
        for url, file in self.tracks.files.items():
            if url not in stored and (row := self._last_whole_row(url, file)):
                stored.add(url)
                yield row
        live = self._files.live
        moves = [(file, url) for url, file in self.tracks.files.items() if url in stored and file.url != url]
        self.moves = [*((file.url, url) for file, url in moves if live.get(file.url, file) is file), *doubles]
        for old, new in self.moves:
            self.outcomes["renamed"] += 1
            if old not in stored:
                yield {"url": old, "status": 301, "location": new}
        for url, reason in self._departures({f: owner for f, owner in missing.items() if f not in placed}, placed):
            self.outcomes["deleted"] += 1
            yield {"url": url, "status": 410, "error": None if reason == Reason.DELETED else reason}

    def has_changes(self) -> bool:
        """In the place of `rows`. It reads no file."""
        if any(self._needs_reading(url, entry) for url, entry in self._changed.items()) or any(self._missing()):
            return True
        records = ((self._earlier.get(listing.url), listing) for listing in self._listings)
        return any(not record or record.troubles or record.skipped != listing.skipped for record, listing in records)

    def save(self) -> None:
        mirrors = dict(self._earlier)
        for old, new in self._remounts.items():
            mirrors[old] = Mirror(old, mirrors[old].names, moved_to=new)
        for listing in self._listings:
            record, earlier = self.records[listing.url], mirrors.get(listing.url, Mirror(listing.url))
            record.names, record.skipped = earlier.names, listing.skipped
            record.mounts = listing.mounts | (earlier.mounts if record.troubles else set())
            record.read_at = earlier.read_at if record.troubles else datetime.now(UTC)
            record.stamps = earlier.stamps | record.stamps if record.troubles else record.stamps
            inherited = [mirrors[old].names[-1] for old, new in self._remounts.items() if new == listing.url]
            if not listing.entries:
                record.moved_to = earlier.moved_to
            elif listing.url != ALONE and (inherited or earlier.moved_to or not record.names):
                record.names = [*record.names, *(inherited[:1] or [free_name(listing.url, mirrors.values())])]
            mirrors[listing.url] = record
        for url, mirror in mirrors.items():
            # Names that format 2 left to the order of the folders are stored before a new folder can change it.
            if url in self.records or url in self._remounts or mirrors.keys() != self._earlier.keys():
                save_mirror(self._workspace, mirror)

    def _needs_reading(self, url: str, entry: Entry) -> bool:
        listing, file = self._listing_of[url], self._files.live.get(url)
        earlier = self._earlier.get(listing.url, Mirror(listing.url))
        if not url.lower().endswith(COLLECTIONS) and not 0 < entry.status[0] <= MAX_FILE_BYTES:
            empty = Reason.HALF_WRITTEN if file else Reason.EMPTY_FILE
            listing.skipped[url] = Reason.TOO_LARGE.of(MAX_FILE_BYTES >> 20) if entry.status[0] else empty
            return False
        if not (stamp := earlier.stamps.get(url)) or stamp.status != entry.status:
            return True
        if file:
            is_current = stamp.key == file.latest.key and self._is_complete(file)
        else:
            is_current = stamp.key == 0 or (stamp.key is None and url in earlier.skipped)
            is_current &= earlier.release == self.records[listing.url].release
        if is_current and stamp.key is None:
            listing.skipped[url] = earlier.skipped[url]
        if is_current:
            self._stamp(url, stamp.key)
            self.outcomes["unchanged"] += stamp.key is not None
        return not is_current

    def _is_only_touched(self, url: str) -> bool:
        file = self._files.live.get(url)
        if not (file and self._is_complete(file) and (digest := self._digest(url))):
            return False
        if is_same := digest == self._stored_digest(file.latest):
            self._stamp(url, file.latest.key)
            self.outcomes["unchanged"] += 1
        return is_same

    def _is_complete(self, file: File) -> bool:
        """A file whose erasure was undone must be stored again."""
        return file.latest.body_key != DROPPED or self._erased.covers(file.url)

    def _missing(self) -> tuple[dict[File, Listing | None], list[Move]]:
        """The files that are not found, each with its listing, and those already stored under a new mount too."""
        missing: dict[File, Listing | None] = {}
        doubles = []
        for url, file in self._files.live.items():
            if old := next(filter(url.startswith, self._remounts), None):
                if (new := self._remounts[old] + url.removeprefix(old)) in self._files.live:
                    doubles.append((url, new))
                else:
                    missing[file] = None
            elif url not in self._listing_of and (listing := self._owner(url)) and not listing.reason_for(url):
                missing[file] = listing
        return missing, doubles

    def _owner(self, url: str) -> Listing | None:
        return next((listing for listing in self._listings if listing.covers(url)), None)

    def _departures(self, lost: dict[File, Listing | None], placed: set[File]) -> Iterator[tuple[str, str]]:
        yield from ((file.url, Reason.DELETED) for file, listing in lost.items() if not listing)
        held = defaultdict(list)
        for url, file in self._files.live.items():
            if file not in placed and (listing := self._owner(url)):
                held[listing.url].append(url)
        for listing in self._listings:
            gone: dict[str, str] = {file.url: Reason.DELETED for file, owner in lost.items() if owner is listing}
            own = held[listing.url]
            gone |= {url: reason for url in own if code_of(reason := listing.reason_for(url) or "") in _WITHDRAWING}
            if not self._prune and listing.url not in self._remounts:
                mounts = self._earlier.get(listing.url, Mirror(listing.url)).mounts
                self.records[listing.url].troubles, kept = unbelieved_losses(listing, own, gone, mounts)
                gone = {url: reason for url, reason in gone.items() if url not in kept}
            yield from sorted(gone.items())

    def _collection_rows(self, url: str, read: Callable[[Path], Iterator[Row]]) -> Iterator[Row]:
        path, listing = self._changed.pop(url).path, self._listing_of[url]
        try:
            yield from read(path)
            self._stamp(url, 0)
        except OSError as error:
            listing.fail(url, error)
        except KesouError as error:
            listing.skipped[url] = Reason.NO_PAGES.of(str(error).removeprefix(str(path)).strip(" ."))
            self._stamp(url, None)

    def _file_row(self, url: str, file: File | None) -> Row | None:
        entry, content_type, body = self._changed[url], _content_type(url), None
        if (digest := self._digest(url)) not in self._holders:
            if (body := self._read(url)) is None or not self._is_fit(url, body, file):
                return None
            digest = body_digest(body)
        body_key = DROPPED if self._erased.covers(url) else self._holders.get(digest)
        if body is None or body_key is not None:
            row = _sharing_row(url, digest, body_key, entry.status[0])
        else:
            row = page_row(url, content_type, body, origin="import")
            self._holders[digest] = row["key"]
        identity = file.identity if file else new_identity(url, row["key"])
        while not file and identity in self._files.by_identity:
            identity = new_identity(url, identity)
        self._stamp(url, row["key"])
        modified = datetime.fromtimestamp(min(max(entry.status[1] / 1e9, 0), 2**33), UTC)
        return row | {"fetched_at": None, "digest": digest, "identity": identity, "modified": modified}

    def _last_whole_row(self, url: str, file: File) -> Row | None:
        """A file that is being written in the night when its folder moves keeps its last version, at the new place."""
        skipped, digest = self._listing_of[url].skipped, self._stored_digest(file.latest)
        if file.gone or file.url == url or skipped.get(url) not in (Reason.HALF_WRITTEN, Reason.EMPTY_FILE):
            return None
        if self._erased.covers(url) or not digest or digest not in self._holders:
            return None
        skipped[url] = Reason.HALF_WRITTEN
        row = _sharing_row(url, digest, self._holders[digest], file.latest.size)
        return row | {"fetched_at": None, "digest": digest, "identity": file.identity, "modified": file.latest.modified}

    def _is_fit(self, url: str, body: bytes, file: File | None) -> bool:
        """A damaged file is stored, so that it has a row with its reason, but not in the place of a good version."""
        listing, filetype = self._listing_of[url], sniff(body, _content_type(url), url)
        if not (filetype or has_known_ending(url)):
            listing.skipped[url] = Reason.UNKNOWN_TYPE
            self._stamp(url, None)
        elif file and not file.gone and _is_damaged(url, body, filetype):
            listing.skipped[url] = Reason.HALF_WRITTEN
        return url not in listing.skipped

    def _read_whole(self, url: str) -> bytes | None:
        entry, listing = self._changed[url], self._listing_of[url]
        try:
            body = entry.path.read_bytes()
            if status_of(entry.path.stat())[:2] == entry.status[:2]:
                return body
            listing.skipped[url] = Reason.HALF_WRITTEN
        except OSError as error:
            listing.fail(url, error)
        return None

    def _stamp(self, url: str, key: int | None) -> None:
        listing = self._listing_of[url]
        self.records[listing.url].stamps[url] = Stamp(listing.entries[url].status, key)

    def _digest_if_familiar(self, url: str) -> str | None:
        """So a file that is plainly new is read only once, as it is stored."""
        body = self._read(url) if self._changed[url].status[0] in self._sizes else None
        return body_digest(body) if body else None

    def _contents(self) -> Contents:
        return Contents(
            digest=self._digest,
            text=lambda url: _text_of(url, self._read(url)),
            digests=lambda url: held_digests(self._read(url)),
            stored_digest=self._stored_digest,
            stored_text=lambda stored: _text_of(stored.url, self._stored_body(stored)),
            stored_digests=lambda stored: held_digests(self._stored_body(stored)) if names_archive(stored.url) else {},
        )

    def _stored_body(self, stored: Version) -> bytes | None:
        bodies = raw_pages(self._workspace).fetch(np.array([stored.key], np.uint64), ["body"])["body"]
        return cast("bytes | None", bodies[0].as_py())

    def _stored_digest(self, stored: Version) -> str | None:
        return stored.digest or self._computed_digests.get(stored.key)

    @cached_property
    def _versions(self) -> list[Version]:
        return [stored for file in self._files for stored in file.versions]

    @cached_property
    def _sizes(self) -> set[int]:
        return {stored.size for stored in self._versions}

    @cached_property
    def _computed_digests(self) -> dict[int, str]:
        """Of the versions that were stored without one, as far as a changed file could equal them."""
        sizes = {entry.status[0] for entry in self._changed.values()}
        return raw_pages(self._workspace).digests(v.key for v in self._versions if not v.digest and v.size in sizes)

    @cached_property
    def _holders(self) -> dict[str | None, int]:
        """By their digest, the version whose row holds some bytes."""
        stored = (each for each in self._versions if each.body_key != DROPPED)
        return {digest: each.body_key for each in stored if (digest := self._stored_digest(each))}


def _content_type(url: str) -> str:
    return mimetypes.guess_type(name_of(url).lower())[0] or ""


def _sharing_row(url: str, digest: str | None, body_key: int | None, size: int) -> Row:
    """Of a file whose bytes another row holds."""
    content_type = _content_type(url)
    key = page_key(url, content_type, f"{digest} {body_key}".encode())
    return page_row(url, content_type, b"", origin="import") | {
        "body": None,
        "body_key": body_key,
        "key": key,
        "size": size,
    }


def _text_of(url: str, body: bytes | None) -> str:
    return read_document(body, _content_type(url), url, origin="import").text if body else ""


def _is_damaged(url: str, body: bytes, filetype: str | None) -> bool:
    # PDFium reads the first pages of a file that is cut short.
    if filetype == "pdf" and b"%%EOF" not in body.rstrip(b"\0")[-_PDF_TRAILER_BYTES:]:
        return True
    if filetype and filetype not in BINARY_TYPES:
        return False
    row = pa.Table.from_pylist([page_row(url, _content_type(url), body, origin="import")], schemas.RAW)
    return code_of(extract(row)["reason"][0].as_py()) in _DAMAGE
