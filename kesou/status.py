"""How a library's sites and folders are doing, and why an address is or is not in it."""

import os
from datetime import datetime
from itertools import starmap
from typing import NamedTuple

from kesou.drive_status import folders, left_out, reclaimable_bytes
from kesou.lacks import lacks
from kesou.messages import Message, counted, joined
from kesou.storage.moves import folders_above
from kesou.storage.reasons import code_of
from kesou.storage.retention import pending_erasure
from kesou.storage.schemas import STATES
from kesou.storage.sites import UNREACHED_CODES, sites_view_sql, worded_site
from kesou.storage.sql import Row
from kesou.storage.troubles import known_troubles
from kesou.storage.url_patterns import readable, site_of
from kesou.storage.views import Views
from kesou.storage.wordings import advice, explained, worded

# To create the view first would bind its long statement twice.
_SITES = f"FROM ({sites_view_sql('cause')})"
MAX_LINES = 8  # under one heading of an explanation


class Status(NamedTuple):
    snapshot: str | None
    states: dict[str, int]  # the snapshot's pages by state, the commonest first
    sites: list[Row]  # the `sites` view, those with a problem first
    unreached: list[Row]  # for each site, type and reason: a count and an example
    folders: list[Row]  # the imported ones, each with its `troubles`
    left_out: list[Row]  # the files that are not searchable or not handed out, each with its reason and advice
    reclaimable: dict[int, int]  # the bytes that `kesou erase --older-than DAYS` would free, by the days
    is_erasing: bool  # whether the next build has an erasure to finish
    lacks: list[Row]  # what the installation lacks: a `code`, the `problem` and the `command` that mends it


class Explanation(NamedTuple):
    url: str  # as it is stored
    state: str | None  # in the snapshot
    story: dict[str, list[str]]  # lines under their headings

    def lines(self) -> list[str]:
        told = ((n, heading, line) for heading, lines in self.story.items() for n, line in enumerate(lines))
        lines = (Message("  {0} {1}", _padded("" if n else heading), line) for n, heading, line in told)
        return [readable(self.url) if self.url.startswith("file:") else self.url, *lines]

    def __str__(self) -> str:
        return "\n".join(self.lines())


def _padded(heading: str) -> str:
    """In Chinese every heading has two characters, each two columns wide."""
    return Message("{0}" + " " * (12 - len(heading)), heading, chinese="{0} " if heading else "{0}     ")


def status(views: Views) -> Status:
    sites = list(map(worded_site, views.records(f"{_SITES} ORDER BY problem IS NULL, indexed DESC, site")))
    has_missed = any(site["failed_attachments"] or site["need_browser"] or site["unfollowed_pagers"] for site in sites)
    return Status(
        views.snapshot.id if views.snapshot else None,
        _states(views),
        sites,
        [row | {"reason": row["reason"] and worded(row["reason"])} for row in views.records(UNREACHED_CODES)]
        if has_missed
        else [],
        [row | {"troubles": list(starmap(_told, row["troubles"].items()))} for row in folders(views)],
        [_told(file.url, file.reason) for file in left_out(views)],
        reclaimable_bytes(views),
        pending_erasure(views.workspace) is not None,
        [lack._asdict() for lack in lacks(views.workspace, sites)],
    )


def _told(url: str, reason: str) -> Row:
    return {"url": url, "code": code_of(reason), "reason": worded(reason), "advice": advice(reason)}


def explain(views: Views, typed: str) -> Explanation:
    """`typed` is an address as a person would give it, or an imported file's path."""
    from kesou.addresses import typed_urls

    spellings = typed_urls(views.workspace, typed)
    with views.narrowed(map(site_of, spellings)):
        return _explain(views, spellings)


def _explain(views: Views, spellings: list[str]) -> Explanation:
    query = "FROM (SELECT url FROM frontier UNION ALL SELECT url FROM fetches) WHERE list_contains(?, url)"
    known = {row["url"] for row in views.records(query, spellings)}
    url = next(filter(known.__contains__, spellings), spellings[0])

    entry = next(iter(views.records("SELECT * FROM _frontier WHERE url = ?", url)), None)
    fetches = views.records("SELECT * FROM _fetches WHERE url = ?", url)
    columns = "state, reason, title, relevance, course, chapter, duplicate_of"
    page = next(iter(views.records(f"SELECT {columns} FROM _catalog WHERE url = ?", url)), None)
    links = views.links_to(url)
    failing = views.records(f"{_SITES} WHERE site = ? AND problem IS NOT NULL", site_of(url))
    doubt = known_troubles(views.workspace).doubts.get(url)
    places = {url, *folders_above(url)} if url.startswith("file:") else ()
    passed_over = [file.reason for file in left_out(views) if file.url in places] if places else []
    story: dict[str, list[str]] = {
        Message("Found"): _discovery(entry) if entry else [],
        Message("Linked from"): _few([f"{link['source']} “{link['anchor']}”" for link in links]),
        Message("Requests"): _few([_request(fetch) for fetch in reversed(fetches)]),
        Message("Crawler"): [_plan(entry)] if entry else [],
        Message("Library"): [
            _verdict(page) if page else _absence(views, url, fetches, bool(entry or links or passed_over))
        ],
        Message("Left out"): [explained(reason) for reason in passed_over],
        Message("In doubt"): [Message("it now gives {0}, which is not believed yet", worded(doubt))] if doubt else [],
        Message("Its site"): [
            Message("{0}. {1}", site["problem"], site["next_step"]) for site in map(worded_site, failing)
        ],
    }
    return Explanation(url, page["state"] if page else None, {name: lines for name, lines in story.items() if lines})


def local_time(moment: datetime | None) -> str:
    return f"{moment.astimezone():%Y-%m-%d %H:%M}" if moment else Message("never")


def _discovery(entry: Row) -> list[str]:
    if not entry["parent"]:
        return [
            Message("as a seed")
            if entry["depth"] == 0
            else Message("as a seed of an earlier run, or among the stored pages")
        ]
    anchor = Message(" as “{0}”", entry["anchor"]) if entry["anchor"] else ""
    return [Message("on {0}{1}, at depth {2}", entry["parent"], anchor, entry["depth"])]


def _request(fetch: Row) -> str:
    outcome = worded(fetch["error"]) if fetch["error"] else f"HTTP {fetch['status']}"
    if fetch["origin"] == "import":
        outcome = Message("imported")
    if fetch["location"]:
        outcome = Message("{0}, redirects to {1}", outcome, fetch["location"])
    elif fetch["key"] is not None:
        outcome = Message("{0}, stored {1:,} bytes", outcome, fetch["size"])
    elif fetch["status"] in (200, 304) and not fetch["error"]:
        outcome = Message("{0}, nothing new to store", outcome)
    return joined([local_time(fetch["fetched_at"]), outcome], "  ")


def _plan(entry: Row) -> str:
    if entry["state"] == "refused":
        return Message("refused: {0}", worded(entry["reason"]))
    if entry["state"] == "waiting":
        return Message("waiting for its turn, with priority {0:.2f}; the next run carries on", entry["priority"])
    return Message("fetched; it is revisited when due, or with --refresh")


def _absence(views: Views, url: str, fetches: list[Row], is_known: bool) -> str:
    """Why the snapshot has no row for an address."""
    if any(fetch["key"] is not None for fetch in fetches):
        return Message("not in the index: stored since the last build. Run `kesou build`.")
    if is_known or fetches:
        return Message("not in the index: no body has been stored")
    if not url.startswith("file:"):
        return Message("not in the index: no fetched page links to it. Add it to seeds.txt to have it fetched.")
    if states := _states(views, f"{url.rstrip('/')}/"):
        return Message("a folder, whose files are: {0}", counted(states))
    from kesou.importing.listing import path_of

    if os.path.exists(path_of(url)):  # noqa: PTH110 - pathlib raises for a name that is too long
        return Message("not in the index: not imported yet. Run `kesou import` on its folder, then `kesou build`.")
    return Message("not in the index: there is no such file")


def _states(views: Views, below: str = "") -> dict[str, int]:
    query = "SELECT state, count(*) AS pages FROM _catalog WHERE starts_with(url, ?) GROUP BY 1 ORDER BY 2 DESC, 1"
    return {row["state"]: row["pages"] for row in views.records(query, below)}


def _verdict(page: Row) -> str:
    facts = [
        page["title"] and Message("title “{0}”", page["title"]),
        None if page["relevance"] is None else Message("relevance {0:.3f}", page["relevance"]),
        page["chapter"] and Message("filed under {0}/{1}", page["course"], page["chapter"]),
        page["duplicate_of"] and Message("original {0}", page["duplicate_of"]),
    ]
    state = Message(page["state"])
    if state != "indexed":
        reason = worded(page["reason"] or STATES.get(state, "").rstrip("."))
        state = Message("{0}: {1}", state, reason)
    return joined(filter(None, [state, *facts]), "; ")


def _few(lines: list[str]) -> list[str]:
    return lines if len(lines) <= MAX_LINES else [*lines[:MAX_LINES], Message("and {0:,} more", len(lines) - MAX_LINES)]
