"""The `sites` view: how each site is doing and, if it is failing, why and what to do."""

from kesou.messages import Message
from kesou.storage.outcomes import IS_ALIVE, IS_EMPTY, IS_MISSING, OUTCOME, is_one_of
from kesou.storage.reasons import Reason, code_sql
from kesou.storage.sql import Row, literal
from kesou.storage.troubles import Troubles
from kesou.storage.wordings import WORDINGS, advice, worded

# A site needs a browser if this share of its pages do. One such page among thousands is only listed as unreached.
BROWSER_SHARE = 0.1

# A rule that the user wrote, or the topic, is no fault to report.
_CHOSEN = (Reason.PRUNED, Reason.NOT_ALLOWED, Reason.TOO_FAR)
# Failures that come with an ordinary status.
_OBSTACLES = (Reason.CHALLENGE, Reason.CAPTCHA)
_LOOPS = (Reason.REDIRECT_LOOP, Reason.TOO_MANY_REDIRECTS)

# `frontier.unreached` is a type, a colon and a reason.
UNREACHED_SQL = f"""
    WITH outcomes AS (
        SELECT url, arg_max({OUTCOME}, position) AS outcome
        FROM (SELECT *, row_number() OVER () AS position FROM _fetches) GROUP BY url
        HAVING count(key) = 0 AND arg_max(location IS NULL AND NOT coalesce({IS_ALIVE}, false), position)
    )
    SELECT split_part(coalesce(parent, url), '/', 3) AS site, url, 'attachment' AS type,
        coalesce(_frontier.reason, outcome) AS reason
    FROM _frontier LEFT JOIN outcomes USING (url)
    WHERE is_attachment AND NOT _denied(url) AND NOT _denied(coalesce(parent, url))
        AND NOT {is_one_of("coalesce(_frontier.reason, outcome)", *_CHOSEN)}
    UNION ALL
    SELECT site, url, split_part(unreached, ':', 1), unreached[strpos(unreached, ':') + 2:]
    FROM _frontier WHERE unreached IS NOT NULL AND NOT _denied(url)"""
FAILING_SITES = "SELECT site, last_success, problem, next_step FROM sites WHERE problem IS NOT NULL ORDER BY site"
_SUMMARY = """SELECT site, type, reason, count(*) AS count, min(url) AS example FROM {}
    GROUP BY ALL ORDER BY site, count DESC, type, reason"""
UNREACHED_SUMMARY, UNREACHED_CODES = _SUMMARY.format("unreached"), _SUMMARY.format("_unreached")


def next_step(problem: str, site: str) -> str:
    return advice(problem, site=site) or advice(Reason.REQUEST_FAILED)


def troubles_sql(troubles: Troubles) -> str:
    """The problems that only the shape of a site's answers shows, which SQL cannot work out."""
    rows = ", ".join(
        f"({literal(site)}, nullif({literal(troubles.sites.get(site, ''))}, ''), "
        f"[{', '.join(map(literal, troubles.junk_runs.get(site, ())))}]::TEXT[])"
        for site in sorted({*troubles.sites, *troubles.junk_runs})
    )
    return f"FROM (VALUES {rows or '(NULL::TEXT, NULL::TEXT, NULL::TEXT[])'}) AS troubles(site, trouble, junk_runs)"


def worded_site(row: Row) -> Row:
    """A row of `sites_view_sql("cause")` as the view has it, but with messages that can be translated."""
    cause = row["problem"]
    return row | {"problem": worded(cause), "next_step": next_step(cause, row["site"])} if cause else row


def site_fault(row: Row) -> str:
    return Message("{0}: {1}. {2}", row["site"], row["problem"], row["next_step"])


def sites_view_sql(problem: str = "_worded(cause)") -> str:
    steps = " ".join(f"WHEN '{code}' THEN {literal(advice(code))}" for code in WORDINGS if advice(code))
    return f"""
        WITH requests AS (
            SELECT site, url, run, fetched_at, position, key, status, origin,
                {OUTCOME} AS outcome,
                NOT (ends_with(url, '/robots.txt') OR ends_with(url, '/sitemap.xml')) AS is_page,
                is_page AND {IS_ALIVE} AS answered,
                answered AND NOT coalesce(run IN junk_runs, false) AS succeeded,
                status IS NULL OR status >= 429 OR (is_page AND status >= 400 AND NOT {IS_MISSING})
                    OR (is_page AND ({IS_EMPTY} OR {is_one_of("error", *_LOOPS)}))
                    OR (error IS NOT NULL AND count(key) OVER (PARTITION BY url) > 0)
                    OR {is_one_of("error", *_OBSTACLES)} AS failed,
                run IS NOT DISTINCT FROM arg_max(run, position) OVER (PARTITION BY site) AS is_recent
            FROM (SELECT *, split_part(url, '/', 3) AS site, row_number() OVER () AS position FROM _fetches)
            LEFT JOIN _troubles USING (site)
        ), asked AS (
            SELECT site, count(DISTINCT url) FILTER (key IS NOT NULL) AS pages,
                count(*) FILTER (origin = 'crawl') AS requests, count(*) FILTER (failed) AS failures,
                arg_max(fetched_at, position) FILTER (succeeded) AS last_success,
                CASE
                    WHEN count(*) FILTER (is_recent AND failed) > count(*) FILTER (is_recent AND answered)
                        THEN arg_max(outcome, position) FILTER (failed)
                    WHEN NOT bool_or(answered IS TRUE)
                        THEN arg_max(outcome, position) FILTER (is_page AND status >= 400)
                END AS failure,
                max(outcome) FILTER (is_recent AND {is_one_of("outcome", Reason.SEED_LEADS_AWAY)}) AS departure,
                max(outcome) FILTER (is_recent AND {is_one_of("outcome", Reason.CRAWL_DELAY)}) AS slowness
            FROM requests GROUP BY site
        ), built AS (
            SELECT site, count(*) FILTER (state = 'indexed') AS indexed,
                avg((state IN ('indexed', 'duplicate'))::INT) FILTER (key IS NOT NULL) AS harvest_rate
            FROM _catalog GROUP BY site
        ), known AS (
            SELECT site, count(*) FILTER (state = 'waiting') AS waiting, count(*) FILTER (state = 'refused') AS refused,
                min(reason) FILTER (state = 'refused' AND depth = 0) AS refusal
            FROM _frontier GROUP BY site
        ), missed AS (
            SELECT site, count(*) FILTER (type = 'attachment') AS files, count(*) FILTER (type = 'browser') AS undrawn,
                count(*) FILTER (type = 'pager') AS pagers, count(*) FILTER (reason = '{Reason.NO_BROWSER}') AS stuck
            FROM _unreached GROUP BY site
        ), judged AS (
            SELECT *, coalesce(failure, if(stuck > {BROWSER_SHARE} * pages, '{Reason.NO_BROWSER}', NULL), trouble,
                departure, refusal, slowness) AS cause
            FROM asked LEFT JOIN built USING (site) LEFT JOIN known USING (site) LEFT JOIN missed USING (site)
            LEFT JOIN _troubles USING (site)
        )
        SELECT site, pages, coalesce(indexed, 0) AS indexed, harvest_rate, coalesce(waiting, 0) AS waiting,
            coalesce(refused, 0) AS refused, requests, failures, coalesce(files, 0) AS failed_attachments,
            coalesce(undrawn, 0) AS need_browser, coalesce(pagers, 0) AS unfollowed_pagers, last_success,
            {problem} AS problem,
            replace(CASE {code_sql("cause")} {steps}
                ELSE if(cause IS NULL, NULL, {literal(advice(Reason.REQUEST_FAILED))}) END, 'SITE', site) AS next_step,
            {code_sql("cause")} AS problem_code
        FROM judged"""
