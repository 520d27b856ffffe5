"""Releasing files from the screen for personal data, from the next build. Undoing that takes them down at once."""

from collections.abc import Iterable
from typing import Any, NamedTuple

from kesou.addresses import Addresses
from kesou.importing.listing import path_of
from kesou.messages import Message
from kesou.storage.allowed import read_allowed, write_allowed
from kesou.storage.errors import KesouError, naming_a_full_disk
from kesou.storage.parts import conform, read_part
from kesou.storage.raw import body_digest
from kesou.storage.schemas import CATALOG
from kesou.storage.snapshots import open_snapshot, switching
from kesou.storage.url_patterns import readable
from kesou.storage.workspace import Workspace
from kesou.transforms.reading.archives import SEPARATOR

_COLUMNS = ["url", "digest", "state", "archive", "redacted", "encloses_personal_data"]

Entry = dict[str, Any]  # a row of the catalog


class Release(NamedTuple):
    digest: str
    name: str  # of the file, when it was released
    urls: list[str]  # where the library has these bytes now


def allow(workspace: Workspace, typed: Iterable[str]) -> list[Release]:
    """A file is named exactly. A folder or an archive stands for the files in it that the screen held back."""
    entries, addresses, added = _entries(workspace), Addresses(workspace), dict[str, str]()
    for text in typed:
        named = _named(addresses.urls(text), entries, "redacted", "encloses_personal_data")
        if not named:
            raise KesouError(
                Message(
                    "{0} is no file that the last build read, and no folder with a withheld one. `kesou status` names"
                    " the withheld files. One that is denied, or has an ID number in its name, cannot be released.",
                    text,
                )
            )
        for entry in named:
            _check_unchanged(entries[entry["archive"] or entry["url"]])
            added[entry["digest"]] = readable(entry["url"])
    with naming_a_full_disk(workspace.root), switching(workspace):
        write_allowed(workspace, read_allowed(workspace) | added)
    return _releases(added, entries)


def undo_allow(workspace: Workspace, typed: Iterable[str]) -> list[Release]:
    """A release is named by its file, by the name that the file had, or by its digest."""
    entries, addresses, removed = _entries(workspace), Addresses(workspace), dict[str, str]()
    with naming_a_full_disk(workspace.root), switching(workspace):
        allowed = read_allowed(workspace)
        for text in typed:
            urls = addresses.urls(text)
            meant = {text, *map(readable, urls), *(entry["digest"] for entry in _named(urls, entries, "digest"))}
            if not (found := {digest: name for digest, name in allowed.items() if meant & {digest, name}}):
                raise KesouError(Message("{0} has not been released. `kesou allow --list` shows what has.", text))
            removed |= found
        write_allowed(workspace, {digest: name for digest, name in allowed.items() if digest not in removed})
    return _releases(removed, entries)


def releases(workspace: Workspace) -> list[Release]:
    allowed = read_allowed(workspace)
    return _releases(allowed, _entries(workspace)) if allowed else []


def _entries(workspace: Workspace) -> dict[str, Entry]:
    catalog = conform(read_part(open_snapshot(workspace).catalog, _COLUMNS), CATALOG, _COLUMNS)
    return {entry["url"]: entry for entry in catalog.filter(catalog["digest"].is_valid()).to_pylist()}


def _named(urls: list[str], entries: dict[str, Entry], *flags: str) -> list[Entry]:
    """The file at one of the addresses; or else those with one of the flags, in such a folder or archive."""
    if file := next((entries[url] for url in urls if url in entries and entries[url]["state"] != "archive"), None):
        return [file]
    folders = (url for url in urls if url.startswith("file:") and url.endswith("/"))
    inside = (*folders, *(url + SEPARATOR for url in urls))
    return [entry for url, entry in entries.items() if url.startswith(inside) and any(map(entry.get, flags))]


def _check_unchanged(entry: Entry) -> None:
    """Whoever releases a file has looked at it on the drive, and the library may hold an earlier version."""
    path = path_of(entry["url"])
    if entry["url"].startswith("file:") and path.is_file() and body_digest(path.read_bytes()) != entry["digest"]:
        raise KesouError(
            Message("{0} has changed since the last build. Import it and build, then release it if need be.", path)
        )


def _releases(names: dict[str, str], entries: dict[str, Entry]) -> list[Release]:
    found = {digest: Release(digest, name, []) for digest, name in names.items()}
    for url, entry in entries.items():
        if entry["digest"] in found:
            found[entry["digest"]].urls.append(url)
    return list(found.values())
