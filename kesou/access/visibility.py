"""What each viewer may not see of a snapshot."""

import dataclasses
from collections import defaultdict
from collections.abc import Iterable
from datetime import date, datetime
from typing import NamedTuple
from zoneinfo import ZoneInfo

import pyarrow as pa
from msgspec.structs import replace

from kesou.access.accounts import User
from kesou.access.restrictions import (
    BY_NAME,
    Restriction,
    declassified,
    has_secret_name,
    restrictions,
    says_secret,
    version_name,
)
from kesou.storage.database import connected
from kesou.storage.files import File, imported_files
from kesou.storage.parts import read_part
from kesou.storage.snapshots import Snapshot
from kesou.storage.takedowns import Takedown, takedown
from kesou.storage.url_patterns import UrlPatterns, exactly, readable
from kesou.storage.workspace import Workspace

Groups = frozenset[str]  # of which a viewer must be in one. Empty: she must be an administrator.


class Viewer(NamedTuple):
    user: User | None = None  # None: nobody has signed in
    sees_drive: bool = True

    @property
    def is_admin(self) -> bool:
        return self.user is not None and self.user.is_admin

    @property
    def name(self) -> str | None:
        return self.user and self.user.name


def today(workspace: Workspace) -> date:
    return datetime.now(ZoneInfo(workspace.settings.schedule.timezone)).date()


class Visibility:
    """It holds for one day and one state of the rules. Any thread may ask."""

    def __init__(self, workspace: Workspace, snapshot: Snapshot) -> None:
        self._workspace, self._snapshot = workspace, snapshot
        files, pages = imported_files(workspace), read_part(snapshot.catalog, ["url", "raw_key", "filetype"])
        urls, keys, filetypes = (column.to_pylist() for column in pages.filter(pages["raw_key"].is_valid()).columns)
        self._drive = frozenset(url for url in urls if url.startswith("file:"))
        self._without_links = self._drive - {url for url, kind in zip(urls, filetypes, strict=True) if kind == "html"}
        # By address, the groups of each rule that covers it. A viewer must satisfy them all.
        self.required = required_groups(workspace, dict(zip(urls, map(files.by_key.get, keys), strict=True)))
        self._hidden: dict[tuple[Groups, bool], Takedown] = {}

    def hidden_from(self, viewer: Viewer) -> Takedown:
        if viewer.is_admin:
            return Takedown()
        if (kind := (frozenset(viewer.user.groups if viewer.user else ()), viewer.sees_drive)) not in self._hidden:
            self._hidden[kind] = self._hide(*kind)
        return self._hidden[kind]

    def _hide(self, groups: Groups, sees_drive: bool) -> Takedown:
        urls = {url for url, rules in self.required.items() if any(map(groups.isdisjoint, rules))}
        urls.update(() if sees_drive else self._drive)
        # A web page, crawled or saved on the drive, lends its words to others: link texts, and attachments' titles.
        pages = urls - self._without_links
        lent = takedown(denying(self._workspace, pages), self._snapshot) if pages else Takedown()
        return lent._replace(denied=lent.denied | urls)


def required_groups(workspace: Workspace, pages: dict[str, File | None]) -> dict[str, set[Groups]]:
    """`pages` are addresses, each with the file that it is or is in. A rule covers a file there, or where it is now."""
    with connected(workspace) as connection:
        rules, released = restrictions(connection), declassified(connection)
    urls, day, zone = list(pages), today(workspace), ZoneInfo(workspace.settings.schedule.timezone)
    now = [file.url + "".join(url.partition("!/")[1:]) if file else url for url, file in pages.items()]
    addresses = pa.chunked_array([urls, now], pa.large_string())
    required: defaultdict[str, set[Groups]] = defaultdict(set)
    secret = {url for url, file in pages.items() if url.startswith("file:") and _is_secret(url, file, released)}
    named = set()
    for rule, patterns in _by_origin(rules).items():
        rows = UrlPatterns(patterns).mask(addresses).to_numpy().nonzero()[0] % max(len(urls), 1)
        for url in (urls[row] for row in set(rows.tolist())):
            if not rule.until or day <= rule.until:
                required[url].add(frozenset(rule.groups))
            if url in secret and (file := pages[url]) and _takes_over(rule, file, zone):
                named.add(url)
    for url in secret - named:
        required[url].add(frozenset())
    return dict(required)


def denying(workspace: Workspace, urls: Iterable[str]) -> Workspace:
    """The workspace as it would be with these addresses taken down too."""
    crawl = replace(workspace.settings.crawl, deny=(*workspace.settings.crawl.deny, *map(exactly, urls)))
    return dataclasses.replace(workspace, settings=replace(workspace.settings, crawl=crawl))


def _is_secret(url: str, file: File | None, released: set[str]) -> bool:
    return (says_secret(url) or bool(file and has_secret_name(file))) and not (file and version_name(file) in released)


def _takes_over(rule: Restriction, file: File, zone: ZoneInfo) -> bool:
    """A rule decides in the place of a secret name if it was given for that very folder or file, and those bytes."""
    addresses = {readable(version.url) for version in file.versions}
    is_for_it = rule.origin != BY_NAME and (says_secret(rule.origin) or rule.origin.removesuffix("$") in addresses)
    written = next(version.stored_at for version in file.versions if version.body_key == file.latest.body_key)
    return is_for_it and (not rule.until or written.astimezone(zone).date() <= rule.until)


def _by_origin(rules: Iterable[Restriction]) -> dict[Restriction, list[str]]:
    patterns = defaultdict(list)
    for rule in rules:
        patterns[rule._replace(pattern=rule.origin)].append(rule.pattern)
    return patterns
