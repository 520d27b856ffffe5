"""Deny rules: which pages are taken down. They come from `deny.txt`, which `kesou deny` keeps, and `crawl.deny`.

A build leaves denied pages out. A rule that is newer than a snapshot is applied as the snapshot is read.
"""

import dataclasses
import re
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import NamedTuple

from msgspec.structs import replace

from kesou.storage.atomic import write_atomically
from kesou.storage.errors import KesouError, naming_a_full_disk
from kesou.storage.snapshots import Snapshot, switching
from kesou.storage.url_patterns import UrlPatterns
from kesou.storage.workspace import Workspace
from kesou.user_files import read_lines, read_text

DENIED_REASON = "matches a rule of `kesou deny` or crawl.deny"
KEPT_WHEN_DENIED = ("url", "site", "first_stored", "changed_at")  # of the catalog's columns

_HEADING = "# Pages that are taken down, a pattern a line. `kesou deny` adds to this file."
# What follows `deny =`, up to the next setting or heading.
_DENY_VALUE = re.compile(
    r"(?ims)^[^#\n]*?\bden\w*\W{0,2}?\s*[=＝:：](.*?)(?=^\s*\[+[a-z][^\n,]*\]\s*$|^\s*[a-z_.]+\s*=|\Z)"
)
# In quotes of any kind, or in none. A comment matches too, and gives nothing.
_PATTERN = re.compile(r"""["'“‘]([^\n"“”]+?)["'”’](?=[\s,，\]】}#]|$)|#.*|([^\s"'“”‘’,，\[\]【】]+)""")


class Takedown(NamedTuple):
    """What the rules that are newer than a snapshot take out of it, as sets of URLs."""

    denied: frozenset[str] = frozenset()
    anchors: frozenset[str] = frozenset()  # other pages, with anchor text from a denied page
    titles: frozenset[str] = frozenset()  # attachments whose title came from a denied page


def deny_file(workspace: Workspace) -> Path:
    return workspace.root / "deny.txt"


def listed_patterns(workspace: Workspace) -> list[str]:
    return [line for _, line in read_lines(deny_file(workspace))]


def deny_rules(workspace: Workspace) -> UrlPatterns:
    return UrlPatterns([*workspace.settings.crawl.deny, *listed_patterns(workspace)])


def newer_rules(rules: UrlPatterns, snapshot: Snapshot | None) -> UrlPatterns:
    return UrlPatterns(set(rules.patterns) - set(snapshot.manifest().deny) if snapshot else ())


def takedown(workspace: Workspace, snapshot: Snapshot) -> Takedown:
    if not newer_rules(deny_rules(workspace), snapshot):
        return Takedown()
    from kesou.storage.views import Views

    with Views(workspace, snapshot) as views:
        queries = (f"SELECT url FROM _denied_{part}" for part in ("pages", "anchors", "titles"))
        return Takedown(*(frozenset(url for (url,) in views.sql(query).fetchall()) for query in queries))


def add_rules(workspace: Workspace, patterns: Iterable[str]) -> None:
    with _editing(workspace) as lines:
        known = set(map(str.strip, lines))
        lines += [pattern for pattern in dict.fromkeys(patterns) if pattern not in known]


def remove_rules(workspace: Workspace, patterns: Iterable[str]) -> None:
    unwanted = set(patterns)
    with _editing(workspace) as lines:
        for pattern in sorted(unwanted):
            if pattern in workspace.settings.crawl.deny:
                raise KesouError(f"{pattern} is in crawl.deny. Remove it from {workspace.root / 'kesou.toml'}.")
            if pattern not in map(str.strip, lines):
                raise KesouError(f"There is no deny rule {pattern}. `kesou deny --list` shows them.")
        lines[:] = [line for line in lines if line.strip() not in unwanted]


def keeping_deny_rules(workspace: Workspace) -> Workspace:
    """The workspace's last good settings, with all that looks like a deny rule in a `kesou.toml` that does not load."""
    try:
        text = read_text(workspace.root / "kesou.toml")
    except KesouError:
        return workspace
    found = [quoted or bare for value in _DENY_VALUE.findall(text) for quoted, bare in _PATTERN.findall(value)]
    patterns = UrlPatterns([*workspace.settings.crawl.deny, *found]).patterns
    crawl = replace(workspace.settings.crawl, deny=tuple(patterns))
    return dataclasses.replace(workspace, settings=replace(workspace.settings, crawl=crawl))


def masking_sql(rules: UrlPatterns, catalog: str, documents: str, columns: Iterable[str]) -> dict[str, str]:
    """The statements that define `_catalog`: a snapshot's catalog without anything that a page under `rules` said.

    `catalog` and `documents` are what to write after FROM to read the snapshot's files.
    """
    if not rules:
        return {"_catalog": f"CREATE OR REPLACE VIEW _catalog AS FROM {catalog}"}
    when_denied = {"state": "'denied'", "reason": f"'{DENIED_REASON}'"}
    otherwise = {
        "title": "if(retitled.url IS NULL, page.title, retitled.title)",
        "anchors": "if(unlinked.url IS NULL, page.anchors, unlinked.anchors)",
        "offered_by": "if(page.offered_by IN (SELECT url FROM _denied_pages), NULL, page.offered_by)",
    }
    masked = [
        f"page.{name}"
        if name in KEPT_WHEN_DENIED
        else f"if(denied.url IS NULL, {otherwise.get(name, f'page.{name}')}, {when_denied.get(name, 'NULL')}) AS {name}"
        for name in columns
    ]
    # Tables, so that the patterns are compiled and matched once, and not for each use of the catalog in a query.
    tables = {
        "_denied_pages": f"""
            WITH named AS MATERIALIZED (SELECT url, reason, duplicate_of FROM {catalog} WHERE {rules.sql("url")})
            SELECT url, key, duplicate_of FROM {catalog}
            WHERE url IN (SELECT url FROM named) OR archive IN (SELECT url FROM named)
                -- An article's first page holds the text of its later ones.
                OR url IN (SELECT duplicate_of FROM named WHERE reason LIKE 'is a later page%')""",
        "_denied_anchors": f"""
            WITH RECURSIVE said(url, anchor) AS (
                SELECT link.target, link.anchor
                FROM (SELECT unnest(links) AS link FROM {documents} SEMI JOIN _denied_pages USING (key))
                UNION
                SELECT coalesce(redirects_to, duplicate_of), anchor FROM said JOIN {catalog} USING (url)
                WHERE coalesce(redirects_to, duplicate_of) IS NOT NULL
            )
            SELECT url, string_agg(anchor, chr(10) ORDER BY anchor) FILTER (said.url IS NULL) AS anchors
            FROM (
                SELECT url, unnest(string_split(anchors, chr(10))) AS anchor FROM {catalog} SEMI JOIN said USING (url)
            ) LEFT JOIN said USING (url, anchor)
            GROUP BY url HAVING count(said.url) > 0""",
        "_denied_titles": f"""
            SELECT page.url, own.title FROM {catalog} AS page JOIN {documents} AS own USING (key)
            WHERE page.title IS DISTINCT FROM own.title AND page.filetype != 'html' AND (
                offered_by IN (SELECT url FROM _denied_pages) OR page.url IN (SELECT duplicate_of FROM _denied_pages))
            GROUP BY ALL""",
    }
    return {name: f"CREATE OR REPLACE TABLE {name} AS {select}" for name, select in tables.items()} | {
        "_catalog": f"""CREATE OR REPLACE VIEW _catalog AS
            SELECT {", ".join(masked)} FROM {catalog} AS page
            LEFT JOIN _denied_pages AS denied ON denied.url = page.url
            LEFT JOIN _denied_anchors AS unlinked ON unlinked.url = page.url
            LEFT JOIN _denied_titles AS retitled ON retitled.url = page.url"""
    }


@contextmanager
def _editing(workspace: Workspace) -> Iterator[list[str]]:
    file = deny_file(workspace)
    with naming_a_full_disk(workspace.root), switching(workspace):
        lines = read_text(file).splitlines() if file.exists() else [_HEADING]
        yield lines
        write_atomically(file, "".join(f"{line}\n" for line in lines).encode())
