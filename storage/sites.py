"""The `sites` view: how each site is doing and, if it is failing, why and what to do."""

import re
from collections.abc import Mapping

from kesou.storage.page_states import IS_ALIVE, IS_MISSING
from kesou.storage.sql import literal

# By a pattern of the problem; the first that matches counts.
NEXT_STEPS = {
    "stored pages .* now give": "Open the site in a browser. Its pages stay as they were, and each run looks again. "
    "If it has moved, put its new address in seeds.txt. If this lasts for two weeks, the pages go.",
    "addresses give": "Open the site in a browser: it may be closed, or need a login. Each run looks again.",
    "certificate": 'If you trust the site, put verify_certificate = false under [crawl.sites."SITE"] in kesou.toml.',
    "TLS": "Use its http:// address as the seed, or ask the school to turn on TLS 1.2.",
    "private address": "Name that host and port in seeds.txt, or set crawl.allow_private = true.",
    "disallow": "Ask the site's owner to allow the robot Kesou in robots.txt.",
    "crawl.deny": "Remove the seed, or the rule: `kesou deny --list` shows them.",
    "host name": "Check the address, and this machine's network.",
    "proxy": "Check http_proxy and https_proxy.",
    "timed out": "Check that the site opens in a browser; if it is only slow, raise crawl.timeout.",
    "HTTP 429|Retry-After": 'It asks for fewer requests: raise delay under [crawl.sites."SITE"] in kesou.toml.',
    "HTTP 40[137]": "It refuses robots or needs a login: ask its owner for access, or for files to `kesou import`.",
    "HTTP 4": "Check the address in a browser, and mend it in seeds.txt.",
    "larger than": "Raise crawl.max_megabytes if you want such files.",
    "": "Check that the site opens in a browser. Its stored pages stay, and the next run tries again.",
}


def next_step(problem: str, site: str) -> str:
    return next(step for pattern, step in NEXT_STEPS.items() if re.search(pattern, problem)).replace("SITE", site)


def sites_view_sql(troubles: Mapping[str, str]) -> str:
    """`troubles` are the problems that only the shape of a site's answers shows, by site."""
    known = ", ".join(f"({literal(site)}, {literal(problem)})" for site, problem in troubles.items())
    steps = " ".join(
        f"WHEN regexp_matches(problem, {literal(pattern)}) THEN replace({literal(step)}, 'SITE', site)"
        for pattern, step in NEXT_STEPS.items()
    )
    return f"""
        WITH requests AS (
            SELECT split_part(url, '/', 3) AS site, url, run, fetched_at, position, key, status, origin,
                coalesce(error, 'HTTP ' || status) AS outcome,
                NOT (ends_with(url, '/robots.txt') OR ends_with(url, '/sitemap.xml')) AS is_page,
                is_page AND {IS_ALIVE} AS succeeded,
                status IS NULL OR status >= 429 OR (is_page AND status >= 400 AND NOT {IS_MISSING}) AS failed,
                run IS NOT DISTINCT FROM arg_max(run, position) OVER (PARTITION BY site) AS is_recent
            FROM (SELECT *, row_number() OVER () AS position FROM fetches)
        ), asked AS (
            SELECT site, count(DISTINCT url) FILTER (key IS NOT NULL) AS pages,
                count(*) FILTER (origin = 'crawl') AS requests, count(*) FILTER (failed) AS failures,
                arg_max(fetched_at, position) FILTER (succeeded) AS last_success,
                CASE
                    WHEN count(*) FILTER (is_recent AND failed) > count(*) FILTER (is_recent AND succeeded)
                        THEN arg_max(outcome, position) FILTER (failed)
                    WHEN last_success IS NULL THEN arg_max(outcome, position) FILTER (is_page AND status >= 400)
                END AS failure
            FROM requests GROUP BY site
        ), built AS (
            SELECT site, count(*) FILTER (state = 'indexed') AS indexed,
                avg((state IN ('indexed', 'duplicate'))::INT) FILTER (key IS NOT NULL) AS harvest_rate
            FROM pages GROUP BY site
        ), known AS (
            SELECT site, count(*) FILTER (state = 'waiting') AS waiting, count(*) FILTER (state = 'refused') AS refused,
                min(reason) FILTER (state = 'refused' AND depth = 0) AS refusal
            FROM frontier GROUP BY site
        )
        SELECT site, pages, coalesce(indexed, 0) AS indexed, harvest_rate, coalesce(waiting, 0) AS waiting,
            coalesce(refused, 0) AS refused, requests, failures, last_success,
            coalesce(failure, trouble, refusal) AS problem, CASE {steps} END AS next_step
        FROM asked LEFT JOIN built USING (site) LEFT JOIN known USING (site)
        LEFT JOIN (VALUES {known or "(NULL::TEXT, NULL::TEXT)"}) AS troubled(site, trouble) USING (site)"""
