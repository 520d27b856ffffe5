"""The SQL that takes withdrawn pages, and all that they said, out of a snapshot's views."""

from collections.abc import Iterable

from kesou.storage.reasons import Reason, code_sql
from kesou.storage.schemas import KEPT_WHEN_DENIED
from kesou.storage.sql import literal
from kesou.storage.withdrawals import Withdrawals

_OFFER_IS_DENIED = "page.offered_by IN (SELECT url FROM _denied_pages)"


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
        **{name: f"if({_OFFER_IS_DENIED}, NULL, page.{name})" for name in ("offered_by", "offered_as")},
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
