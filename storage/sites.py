"""The `sites` view: how each site is doing and, if it is failing, why and what to do."""

import re
from collections.abc import Mapping

from kesou.storage.page_states import IS_ALIVE, IS_MISSING
from kesou.storage.sql import literal

CHALLENGE = "a firewall's challenge"
CAPTCHA = "a captcha"
NO_BROWSER = "it needs a browser, and there is no Chromium on PATH"
CRAWL_DELAY = "its robots.txt asks for {:g} s between requests (Crawl-delay), so a run fetches few of its pages"
# A site needs a browser if this share of its pages do. One such page among thousands is only listed as unreached.
BROWSER_SHARE = 0.1

# By a pattern of the problem; the first that matches counts.
NEXT_STEPS = {
    "challenge|captcha": "Kesou does not answer these. Ask the site's owner to let the robot Kesou through, or for "
    "files to `kesou import`.",
    "no Chromium": "Install it, such as by `apt install chromium` or `dnf install chromium`, and run again.",
    "Crawl-delay": 'Ask its owner for a shorter one, or make runs wait: set that delay under [crawl.sites."SITE"].',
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

# A rule that the user wrote, or the topic, is no fault to report.
UNREACHED_SQL = f"""
    WITH outcomes AS (
        SELECT url, arg_max(coalesce(error, 'HTTP ' || status), position) AS outcome
        FROM (SELECT *, row_number() OVER () AS position FROM fetches) GROUP BY url
        HAVING count(key) = 0 AND arg_max(location IS NULL AND NOT coalesce({IS_ALIVE}, false), position)
    )
    SELECT split_part(coalesce(parent, url), '/', 3) AS site, url, 'attachment' AS type,
        coalesce(frontier.reason, outcome) AS reason
    FROM frontier LEFT JOIN outcomes USING (url)
    WHERE is_attachment AND NOT _denied(url) AND NOT _denied(coalesce(parent, url))
        AND NOT regexp_matches(coalesce(frontier.reason, outcome), 'crawl\\.(tunnel|allow|max_depth)')
    UNION ALL
    SELECT site, url, split_part(unreached, ':', 1), unreached[strpos(unreached, ':') + 2:]
    FROM frontier WHERE unreached IS NOT NULL AND NOT _denied(url)"""
FAILING_SITES = "SELECT site, last_success, problem, next_step FROM sites WHERE problem IS NOT NULL ORDER BY site"
UNREACHED_SUMMARY = """SELECT site, type, reason, count(*) AS count, min(url) AS example FROM unreached
    GROUP BY ALL ORDER BY site, count DESC, type, reason"""


def next_step(problem: str, site: str) -> str:
    return next(step for pattern, step in NEXT_STEPS.items() if re.search(pattern, problem)).replace("SITE", site)


def troubles_sql(troubles: Mapping[str, str]) -> str:
    """The problems that only the shape of a site's answers shows, which SQL cannot work out."""
    rows = ", ".join(f"({literal(site)}, {literal(problem)})" for site, problem in troubles.items())
    return f"FROM (VALUES {rows or '(NULL::TEXT, NULL::TEXT)'}) AS troubles(site, trouble)"


def sites_view_sql() -> str:
    steps = " ".join(
        f"WHEN regexp_matches(problem, {literal(pattern)}) THEN replace({literal(step)}, 'SITE', site)"
        for pattern, step in NEXT_STEPS.items()
    )
    return f"""
        WITH requests AS (
            SELECT split_part(url, '/', 3) AS site, url, run, fetched_at, position, key, status, origin,
                coalesce(error, 'HTTP ' || status) AS outcome,
                NOT (ends_with(url, '/robots.txt') OR ends_with(url, '/sitemap.xml')) AS is_page,
                is_page AND {IS_ALIVE} AND status != 204 AS succeeded,
                status IS NULL OR status >= 429 OR (is_page AND status >= 400 AND NOT {IS_MISSING})
                    OR (is_page AND regexp_matches(outcome, '^(HTTP 204|a redirect loop|over \\d+ redirects)'))
                    OR (error IS NOT NULL AND count(key) OVER (PARTITION BY url) > 0)
                    OR regexp_matches(outcome, '^a (firewall|captcha)') AS failed,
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
                END AS failure,
                max(outcome) FILTER (is_recent AND outcome LIKE '%(Crawl-delay)%') AS slowness
            FROM requests GROUP BY site
        ), built AS (
            SELECT site, count(*) FILTER (state = 'indexed') AS indexed,
                avg((state IN ('indexed', 'duplicate'))::INT) FILTER (key IS NOT NULL) AS harvest_rate
            FROM _catalog GROUP BY site
        ), known AS (
            SELECT site, count(*) FILTER (state = 'waiting') AS waiting, count(*) FILTER (state = 'refused') AS refused,
                min(reason) FILTER (state = 'refused' AND depth = 0) AS refusal
            FROM frontier GROUP BY site
        ), missed AS (
            SELECT site, count(*) FILTER (type = 'attachment') AS files, count(*) FILTER (type = 'browser') AS undrawn,
                count(*) FILTER (type = 'pager') AS pagers, count(*) FILTER (reason = {literal(NO_BROWSER)}) AS stuck
            FROM unreached GROUP BY site
        )
        SELECT site, pages, coalesce(indexed, 0) AS indexed, harvest_rate, coalesce(waiting, 0) AS waiting,
            coalesce(refused, 0) AS refused, requests, failures, coalesce(files, 0) AS failed_attachments,
            coalesce(undrawn, 0) AS need_browser, coalesce(pagers, 0) AS unfollowed_pagers, last_success,
            coalesce(failure, CASE WHEN stuck > {BROWSER_SHARE} * pages THEN {literal(NO_BROWSER)} END, trouble,
                refusal, slowness) AS problem, CASE {steps} END AS next_step
        FROM asked LEFT JOIN built USING (site) LEFT JOIN known USING (site) LEFT JOIN missed USING (site)
        LEFT JOIN _troubles USING (site)"""
