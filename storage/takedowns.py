"""What has left the library since a snapshot was built, which is taken out of it as it is read."""

from collections.abc import Iterable, Mapping
from functools import lru_cache
from pathlib import Path
from typing import NamedTuple

import pyarrow.compute as pc

from kesou.storage.deny import deny_rules, follow_moves
from kesou.storage.files import Files, imported_files
from kesou.storage.moves import folder_moves
from kesou.storage.parts import conform, read_part
from kesou.storage.reasons import Reason, code_sql
from kesou.storage.schemas import CATALOG, KEPT_WHEN_DENIED
from kesou.storage.snapshots import Snapshot
from kesou.storage.sql import literal
from kesou.storage.url_patterns import UrlPatterns
from kesou.storage.workspace import Workspace


class Withdrawals(NamedTuple):
    rules: UrlPatterns  # those that are newer than the snapshot
    files: Mapping[str, str]  # by their address in it, why files are out that no rule covers at that address

    def __bool__(self) -> bool:
        return bool(self.rules or self.files)


class Takedown(NamedTuple):
    """What the withdrawals take out of a snapshot, as sets of URLs."""

    denied: frozenset[str] = frozenset()
    anchors: frozenset[str] = frozenset()  # other pages, with anchor text from a denied page
    titles: frozenset[str] = frozenset()  # attachments whose title came from a denied page


def withdrawals(workspace: Workspace, snapshot: Snapshot | None, rules: UrlPatterns) -> Withdrawals:
    if not snapshot:
        return Withdrawals(UrlPatterns(), {})
    newer = UrlPatterns(set(rules.patterns) - set(snapshot.manifest().deny))
    if not stored_files(snapshot.catalog):
        return Withdrawals(newer, {})
    return Withdrawals(newer, _files_out(snapshot.catalog, imported_files(workspace), tuple(rules.patterns)))


def takedown(workspace: Workspace, snapshot: Snapshot) -> Takedown:
    if not withdrawals(workspace, snapshot, deny_rules(workspace)):
        return Takedown()
    from kesou.storage.views import Views

    with Views(workspace, snapshot) as views:
        queries = (f"SELECT url FROM _denied_{part}" for part in ("pages", "anchors", "titles"))
        return Takedown(*(frozenset(url for (url,) in views.sql(query).fetchall()) for query in queries))


def follow_moves_since(workspace: Workspace, snapshot: Snapshot) -> None:
    """A new rule names what the snapshot shows, which an import may have moved since."""
    if newer := withdrawals(workspace, snapshot, deny_rules(workspace)).rules:
        files, stored = imported_files(workspace), stored_files(snapshot.catalog)
        now = {url: file.url for url, key in stored.items() if (file := files.by_key.get(key))}
        moves = [(old, new) for old, new in now.items() if old != new]
        follow_moves(workspace, moves, folder_moves(moves, (url for url in now if now[url] == url)), newer.patterns)


def masking_sql(out: Withdrawals, catalog: str, documents: str, columns: Iterable[str]) -> dict[str, str]:
    """The statements that define `_catalog`: a snapshot's catalog without anything that a withdrawn page said.

    `catalog` and `documents` are what to write after FROM to read the snapshot's files.
    """
    if not out:
        return {"_catalog": f"CREATE OR REPLACE VIEW _catalog AS FROM {catalog}"}
    when_denied = {"state": f"if(denied.cause = '{Reason.DENIED}', 'denied', 'gone')", "reason": "denied.cause"}
    files, causes = (f"[{', '.join(map(literal, each))}]::TEXT[]" for each in (out.files, out.files.values()))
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
            WITH named AS MATERIALIZED (
                SELECT url, reason, duplicate_of, coalesce(cause, '{Reason.DENIED}') AS cause
                FROM {catalog} LEFT JOIN (SELECT unnest({files}) AS url, unnest({causes}) AS cause) USING (url)
                WHERE cause IS NOT NULL OR {out.rules.sql("url")}
            )
            SELECT page.url, key, page.duplicate_of, coalesce(named.cause, archive.cause, '{Reason.DENIED}') AS cause
            FROM {catalog} AS page LEFT JOIN named USING (url) LEFT JOIN named AS archive ON archive.url = page.archive
            WHERE coalesce(named.cause, archive.cause) IS NOT NULL
                -- An article's first page holds the text of its later ones.
                OR page.url IN (SELECT duplicate_of FROM named WHERE {code_sql("reason")} = '{Reason.LATER_PAGE}')""",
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


@lru_cache(8)
def stored_files(catalog: Path) -> dict[str, int]:
    """Each imported file's version, by its address. An archive stands for its members."""
    columns = ["url", "key", "raw_key", "archive"]
    rows = conform(read_part(catalog, columns), CATALOG, columns)
    keys = pc.coalesce(rows["raw_key"], rows["key"])
    is_file = pc.and_(pc.and_(pc.starts_with(rows["url"], "file:"), keys.is_valid()), rows["archive"].is_null())
    return dict(zip(rows["url"].filter(is_file).to_pylist(), keys.filter(is_file).to_pylist(), strict=True))


@lru_cache(8)
def _files_out(catalog: Path, files: Files, patterns: tuple[str, ...]) -> dict[str, str]:
    rules, reasons = UrlPatterns(patterns), dict[str, str]()
    for url, key in stored_files(catalog).items():
        if (file := files.by_key.get(key)) and (file.gone or file.url != url):
            if rules.covers(file.url):
                reasons[url] = Reason.DENIED
            elif file.gone:
                reasons[url] = file.gone
    return reasons
