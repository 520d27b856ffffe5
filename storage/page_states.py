"""What the record of requests says of each URL today.

A page leaves only on evidence: errors and temporary redirects never displace a stored body.
"""

import pyarrow as pa

from kesou.storage import schemas
from kesou.storage.raw import raw_pages
from kesou.storage.sql import new_connection, relation
from kesou.storage.workspace import Workspace

# What one request, a row of the raw pages, says of its page.
IS_ALIVE = "(error IS NULL AND (status BETWEEN 200 AND 299 OR status = 304))"
IS_MISSING = "status IN (404, 410)"

_QUERY = rf"""
WITH requests AS (
    SELECT url, fetched_at, status, location, error, key,
        max(fetched_at) FILTER ({IS_ALIVE}) OVER (PARTITION BY url) AS last_alive
    FROM {{raw}}
), histories AS (
    SELECT url,
        arg_max(key, (fetched_at, key)) FILTER (key IS NOT NULL) AS stored,
        arg_min(key, (fetched_at, key)) FILTER (key IS NOT NULL) AS first_key,
        min(fetched_at) FILTER (key IS NOT NULL) AS first_stored,
        max(fetched_at) FILTER (key IS NOT NULL) AS changed_at,
        count(*) FILTER ({IS_MISSING} AND fetched_at > last_alive) AS misses,
        arg_max(status, fetched_at) FILTER ({IS_MISSING}) AS miss,
        arg_max_null(location, fetched_at) AS last_location,
        arg_max(location, fetched_at) FILTER (status IN (301, 308) AND fetched_at > last_alive) AS moved_to,
        arg_max(coalesce(error, 'HTTP ' || status), fetched_at) AS problem,
        max(last_alive) IS NOT NULL AS answered
    FROM requests GROUP BY url
), verdicts AS (
    SELECT page.*, coalesce(page.moved_to, page.last_location) AS target,
        CASE
            WHEN page.stored IS NULL THEN if(page.last_location IS NULL, 'failed', 'redirect')
            WHEN page.moved_to != page.url AND (heir.stored IS NOT NULL OR heir.last_location IS NOT NULL)
                THEN 'redirect'
            WHEN page.misses >= 2 THEN 'gone'
        END AS state
    FROM histories AS page LEFT JOIN histories AS heir ON heir.url = page.moved_to
    -- robots.txt, sitemaps and feeds are requests, but not pages.
    WHERE page.stored IS NOT NULL
        OR NOT (page.answered OR regexp_matches(page.url, '/(robots\.txt|sitemap[^/]*\.xml(\.gz)?)$'))
)
SELECT url, if(state IS NULL, stored, NULL) AS key, state,
    CASE state
        WHEN 'failed' THEN problem WHEN 'gone' THEN 'HTTP ' || miss WHEN 'redirect' THEN 'redirects to ' || target
    END AS reason,
    if(state = 'redirect', target, NULL) AS redirects_to, first_stored, changed_at, first_key
FROM verdicts ORDER BY url
"""


def page_states(workspace: Workspace) -> pa.Table:
    """One row a URL, sorted. A live page has its current `key` and no `state`; `first_key` is its first version."""
    with new_connection() as connection:
        raw = relation(raw_pages(workspace).files(), schemas.RAW)
        return connection.sql(_QUERY.replace("{raw}", raw)).to_arrow_table()
