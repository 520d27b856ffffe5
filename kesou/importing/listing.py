"""What is on the drive now: the files below a folder, and what was passed over there."""

import os
from collections.abc import Iterable
from contextlib import suppress
from dataclasses import dataclass, field
from pathlib import Path
from typing import NamedTuple
from urllib.parse import quote, unquote_to_bytes

from kesou.storage.mirrors import ALONE
from kesou.storage.moves import folders_above
from kesou.storage.reasons import Reason
from kesou.storage.workspace import Workspace
from kesou.transforms.reading.formats import has_known_ending
from kesou.user_files import is_litter


class Entry(NamedTuple):
    path: Path
    status: tuple[int, int, int]  # as in a `Stamp`


@dataclass
class Listing:
    """Each member is by URL, and a folder's ends with a slash."""

    url: str
    entries: dict[str, Entry] = field(default_factory=dict)
    skipped: dict[str, str] = field(default_factory=dict)  # the reasons
    mounts: set[str] = field(default_factory=set)
    empty: set[str] = field(default_factory=set)  # the folders with nothing at all in them
    named: set[str] = field(default_factory=set)  # the files that were looked for, if it is not a folder's

    def covers(self, url: str) -> bool:
        return url in self.named if self.url == ALONE else url.startswith(self.url)

    def reason_for(self, url: str) -> str | None:
        """Why a file, or a folder above it, was passed over."""
        return next(filter(None, map(self.skipped.get, (url, *folders_above(url)))), None)

    def add(self, url: str, path: Path) -> None:
        try:
            # Only opening a file tells whether a share still lets us read it.
            handle = os.open(path, os.O_RDONLY | os.O_NONBLOCK)
            try:
                self.entries[url] = Entry(path, status_of(os.fstat(handle)))
            finally:
                os.close(handle)
        except OSError as error:
            self.fail(url, error)

    def fail(self, url: str, error: OSError) -> None:
        if isinstance(error, PermissionError):
            self.skipped[url] = Reason.FORBIDDEN
        elif not isinstance(error, FileNotFoundError | NotADirectoryError):
            self.skipped[url] = Reason.IO_ERROR.of(error.strerror)


def list_folder(workspace: Workspace, root: Path) -> Listing:
    listing = Listing(root.as_uri().rstrip("/") + "/")
    pending = [(root, listing.url)]
    while pending:
        folder, address = pending.pop()
        try:
            with os.scandir(folder) as scan:
                entries = list(scan)
        except OSError as error:
            listing.fail(address, error)
            continue
        if os.path.ismount(folder):
            listing.mounts.add(address)
        if not entries:
            listing.empty.add(address)
        for entry in entries:
            path, url = Path(entry.path), address + quote(os.fsencode(entry.name))
            try:
                # A workspace's own files are not teaching material, but documents kept in it are.
                if folder == workspace.root and workspace.owns(path):
                    continue
                if is_litter(entry.name):
                    if entry.is_dir() or _is_hidden_document(entry.name):
                        listing.skipped[url + "/" * entry.is_dir()] = Reason.SYSTEM_FILE
                elif entry.is_symlink() and not Path(os.path.realpath(path)).is_relative_to(root):
                    # Whoever can write to the drive could otherwise publish any file of the server.
                    listing.skipped[url + "/" * entry.is_dir()] = Reason.OUTSIDE_LINK
                elif entry.is_dir(follow_symlinks=False):
                    pending.append((path, f"{url}/"))
                elif entry.is_file():
                    listing.add(url, path)
            except OSError as error:
                listing.fail(url, error)
    return listing


def list_files(urls: Iterable[str]) -> Listing:
    listing = Listing(ALONE, named=set(urls))
    for url in listing.named:
        # Its address was resolved when it was first imported, so a link on the way is new.
        if Path(os.path.realpath(path := path_of(url))) == path:
            listing.add(url, path)
        else:
            listing.skipped[url] = Reason.OUTSIDE_LINK
        if os.path.ismount(path.parent):
            listing.mounts.update(list(folders_above(url))[:1])
    return listing


def path_of(url: str) -> Path:
    return Path(os.fsdecode(unquote_to_bytes(url.removeprefix("file://"))))


def status_of(status: os.stat_result) -> tuple[int, int, int]:
    return status.st_size, status.st_mtime_ns, status.st_ctime_ns


def is_missing(url: str) -> bool:
    """Not so if it only cannot be reached today."""
    try:
        path_of(url).lstat()
    except OSError as error:
        return isinstance(error, FileNotFoundError | NotADirectoryError)
    return False


def is_away(folder: str) -> bool:
    """Whether a folder is empty or cannot be listed."""
    with suppress(OSError), os.scandir(path_of(folder)) as entries:
        return all(is_litter(entry.name) for entry in entries)
    return True


def _is_hidden_document(name: str) -> bool:
    return name.startswith(".") and not name.startswith(("._", ".~")) and has_known_ending(name)
