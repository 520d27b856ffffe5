"""What a person types to name a page, file or folder: its address, its path, or what the search page shows of it."""

import os
import re
from collections.abc import Mapping
from functools import cached_property
from itertools import chain
from pathlib import Path
from typing import NamedTuple
from urllib.parse import parse_qs, quote, urlsplit

import pyarrow as pa

from kesou.messages import Message
from kesou.storage.errors import KesouError
from kesou.storage.files import File, imported_files
from kesou.storage.mirrors import Folder, load_mirrors
from kesou.storage.moves import folder_moves, folders_above
from kesou.storage.parts import read_part
from kesou.storage.public_addresses import public_history
from kesou.storage.raw import raw_pages
from kesou.storage.reasons import Reason
from kesou.storage.snapshot_files import stored_files
from kesou.storage.snapshots import current_snapshot
from kesou.storage.url_patterns import UrlPatterns, bare, pattern_regex, readable
from kesou.storage.wordings import Refusal
from kesou.storage.workspace import Workspace
from kesou.transforms.urls import MAX_URL_LENGTH, normalise_url, step_name, typed_addresses

Steps = tuple[str, ...]  # a path's names, as a person reads them

_OWN_LINK = re.compile(r"[^?#]*/(?:stored|file|picture|similar|click)\?(?:[^#]*&)?url=")
_HOST = re.compile(r"[\w-]+(?:\.[\w-]+)+(?::\d+)?(?:/|$)", re.ASCII)


class Coverage(NamedTuple):
    urls: list[str]  # of the snapshot in service, and of the files that were imported since
    unmatched: list[str]  # what was typed and covers nothing that is stored

    def insist(self) -> None:
        if self.unmatched:
            raise Refusal(Reason.NOTHING_MATCHES.of(", ".join(self.unmatched)))


def typed_urls(workspace: Workspace, typed: str) -> list[str]:
    return Addresses(workspace).urls(typed)


class Addresses:
    def __init__(self, workspace: Workspace) -> None:
        self._workspace, self._files = workspace, imported_files(workspace)

    def urls(self, typed: str) -> list[str]:
        """The stored addresses that may be meant, likeliest first. A moved file's is today's."""
        text = self._unlinked(typed.strip())
        # No host begins so, though `typed_addresses` would make one of the first folder's name.
        others = [_server_path(text).as_uri()] if text.startswith(("/", "~/", "./", "../")) else typed_addresses(text)
        return list(dict.fromkeys([*self._imported(text), *others]))

    def patterns(self, typed: str) -> list[str]:
        """What was typed, spelled as the pages are stored."""
        if len(typed) > MAX_URL_LENGTH or re.search(r"[\x00-\x1f\x85\u2028\u2029\ud800-\udfff]", typed.strip()):
            raise KesouError(
                Message("A pattern is one line of up to {0:,} characters. Give each on its own.", MAX_URL_LENGTH)
            )
        if not pattern_regex([text := self._unlinked(typed.strip())]):
            raise Refusal(Reason.NO_PATTERN.of(text))
        if "*" in text:
            folder = text.partition("*")[0].rpartition("/")[0]
            found = self._imported(folder) if folder else []
            return [readable(url.rstrip("/")) + text.removeprefix(folder) for url in found] or [text]
        if found := self._imported(text):
            return list(map(readable, found))
        if "://" in text:
            # A query in Chinese is left as it is, since it may be stored in either of two encodings.
            return [readable((text.partition("?")[2].isascii() and normalise_url(text)) or text)]
        path = _server_path(text)
        exists = os.path.isfile(path) or (os.path.isdir(path) and not _HOST.match(text))  # noqa: PTH112, PTH113
        return [readable(path.as_uri()) + "/" * path.is_dir() if exists else text]

    def covered(self, patterns: Mapping[str, list[str]]) -> Coverage:
        """`patterns` are those of each thing that was typed."""
        every, files, urls = UrlPatterns(chain(*patterns.values())), self._files, self.in_snapshot
        shown = stored_files(snapshot.catalog) if (snapshot := current_snapshot(self._workspace)) else {}
        # An address that a file has left counts only while the snapshot still shows the file there.
        left = {url for url, file in files.by_address.items() if file.url != url and url not in shown}
        moved = [url for url, key in shown.items() if key in files.by_key and every.covers(files.by_key[key].url)]
        built = {files.by_key[key].url for key in shown.values() if key in files.by_key}
        new = filter(every.covers, files.live.keys() - built)
        covered = sorted({*urls.filter(every.mask(urls)).to_pylist(), *moved, *new} - left)
        with self._workspace.reading():
            stored = raw_pages(self._workspace).read(["url"])["url"]
        matched = {*covered, *stored.filter(every.mask(stored)).to_pylist()} - left
        return Coverage(
            covered, [text for text, own in patterns.items() if not any(map(UrlPatterns(own).covers, matched))]
        )

    def is_same(self, earlier: str, pattern: str) -> bool:
        """Whether a pattern names what an earlier one did, under that name or under today's."""
        return bare(pattern) in map(bare, (earlier, *self.patterns(bare(earlier))))

    @cached_property
    def in_snapshot(self) -> pa.ChunkedArray:
        snapshot = current_snapshot(self._workspace)
        return read_part(snapshot.catalog, ["url"])["url"] if snapshot else pa.chunked_array([], pa.large_string())

    def _unlinked(self, text: str) -> str:
        """The document's address in one of the search page's own links. A site's page may look like one."""
        if not _OWN_LINK.match(text) or normalise_url(text) in self.in_snapshot.to_pylist():
            return text
        return parse_qs(urlsplit(text).query).get("url", [text])[0]

    def _imported(self, text: str) -> list[str]:
        """The file or the folders that a path names: the server's, or the one that the search page shows."""
        if re.match("https?:", text, re.I):
            return []
        if text.startswith("file:"):
            shown = on_server = _steps(text)
        else:
            shown = tuple(step.removesuffix("!") for step in re.split(r"[/\\]", text) if step)
            on_server = _steps(_server_path(text).as_uri())
        for steps, known in ((on_server, self._by_path), (shown, self._by_public_path)):
            for length in range(len(steps), 0, -1):
                if file := known.get(steps[:length]):
                    return [self._member(file, steps[length:]) if steps[length:] else file.url]
        # A folder that a site was saved into has the site's name, and the site is meant.
        if _HOST.match(text) or not shown:
            return []
        places = [on_server, *(root + shown[1:] for root in self._roots.get(shown[0], ()))]
        return sorted({self._today(self._folders[place]) for place in places if place in self._folders})

    def _member(self, archive: File, steps: Steps) -> str:
        """The snapshot knows which of the steps are archives within the archive."""
        for url in self.in_snapshot.to_pylist():
            outer, separator, member = url.partition("!/")
            if separator and self._files.by_address.get(outer) is archive and _steps(member) == steps:
                return f"{archive.url}!/{member}"
        return f"{archive.url}!/{quote('/'.join(steps))}"

    def _today(self, folder: str) -> str:
        """Where a folder is now, if it was renamed."""
        files = self._files
        left = [(url, file) for url, file in files.by_address.items() if url.startswith(folder) and not file.gone]
        if not left or any(url in files.live for url, _ in left):
            return folder
        moment = min(next(v.stored_at for v in file.versions if v.url == file.url) for _, file in left)
        staying = (
            url for url, file in files.live.items() if any(v.url == url and v.stored_at < moment for v in file.versions)
        )
        return folder_moves([(url, file.url) for url, file in left], staying).get(folder, folder)

    @cached_property
    def _by_path(self) -> dict[Steps, File]:
        return {_steps(url): file for url, file in self._files.by_address.items()}

    @cached_property
    def _by_public_path(self) -> dict[Steps, File]:
        """The page shows a file that was imported alone by its name."""
        history = public_history(self._workspace)
        by_name = {_steps(url)[1:]: file for url, file in history.items() if url.startswith("file:///~")}
        return by_name | {_steps(url): file for url, file in history.items()}

    @cached_property
    def _folders(self) -> dict[Steps, str]:
        return {_steps(folder): folder for folder in {f for url in self._files.by_address for f in folders_above(url)}}

    @cached_property
    def _roots(self) -> dict[str, list[Steps]]:
        folders = load_mirrors(self._workspace, Folder).values()
        return {name: [_steps(f.url) for f in folders if name in f.names] for each in folders for name in each.names}


def _server_path(text: str) -> Path:
    # pathlib raises for a name that is too long, and for the home of nobody.
    return Path(os.path.realpath(os.path.expanduser(text)))  # noqa: PTH111


def _steps(url: str) -> Steps:
    return tuple(step_name(step) for step in url.removeprefix("file:").split("/") if step)
