"""Pages that one request does not give whole: those that a script draws, and lists whose pager has no addresses."""

import asyncio
import re
from collections import Counter
from collections.abc import AsyncGenerator, Iterable
from contextlib import aclosing
from dataclasses import dataclass, replace
from html import escape
from typing import Literal, Protocol

from kesou.crawl_policy.site_health import MAX_REDIRECTS
from kesou.programs import find_chromium
from kesou.spiders.browser import Browser, BrowserError, Tab
from kesou.spiders.fetch import Fetch
from kesou.spiders.focus import Focus
from kesou.spiders.frontier import FETCHED, REFUSED, Frontier, Unreached
from kesou.spiders.politeness import Host, Hosts
from kesou.spiders.postbacks import Postback, next_postback
from kesou.spiders.process import CrawlProgress
from kesou.spiders.ranking import LAST, REVISIT
from kesou.storage import schemas
from kesou.storage.raw import raw_pages
from kesou.storage.reasons import Reason, code_of
from kesou.storage.sql import new_connection, relation
from kesou.storage.wordings import worded
from kesou.storage.workspace import Workspace
from kesou.transforms.reading.document import Document, Link
from kesou.transforms.reading.html.pagination import page_number
from kesou.transforms.reading.html.parsing import parse_html
from kesou.transforms.urls import site_of

# The content types of stored pages that are not as the site sent them.
DRAWN = "text/html; charset=utf-8; drawn=browser"
PAGED = "text/html; charset=utf-8; pages=all"

_CUT_SHORT = (Reason.NO_BUDGET, Reason.PAGER_OUT_OF_BUDGET)


@dataclass(frozen=True)
class DrawingRules:
    """Which pages are drawn in the browser, and when a site has shown that drawing does not pay."""

    shell_characters: int = 80  # at most, in an empty shell
    shell_links: int = 3
    list_characters: int = 200  # at most, in a list without its entries
    # Drawing pays if it brings a link that is not known, or if this much of the text is new.
    min_gain_characters: int = 20
    min_gain_share: float = 1 / 3
    template_misses: int = 2  # pages of one template that may fail to pay
    site_misses: int = 6  # likewise of one kind on a site
    misses_a_gain: int = 3  # further misses that each page which pays allows
    second_chances: tuple[int, ...] = (32, 256, 2048)  # after that, only these of a template's pages are tried


DRAWING = DrawingRules()

MAX_TURNS = 1000
CACHE_BYTES = 64 << 20

# An empty element that is named as a list's or an app's would be, and the marks of a template that a script fills.
_PLACEHOLDER = re.compile(
    rb"<(div|ul|ol|dl|tbody|table|main|section)\s[^<>]{0,200}?\b(?:id|class)=[\"']?[\w -]{0,60}?"
    rb"(?:app\b|root\b|list|content|main|news|data|article|result|view)[^<>]{0,200}>[^<>]{0,60}</\1>"
    rb"|<(?:ul|tbody)\s+id=[^<>]{1,200}>\s*</|\s(?:v-for|ng-repeat|ng-view|ui-view)\b|<router-view",
    re.I,
)
_LOADING = re.compile(
    rb">\s*(?:<|loading|%b|%b)" % tuple("(?:正在|数据)?加载".encode(e) for e in ("utf-8", "gbk")), re.I
)
_DATA_CALLS = (b"$.ajax", b"$.get", b"$.post", b"fetch(", b"XMLHttpRequest", b"axios", b" v-for")
_SCRIPT_SOURCE = re.compile(rb"(?i)<script[^<>]{0,300}?src=([^\s<>?]*)")
_VALIDATORS = re.compile(rb"(?im)^(?:etag|last-modified|content-type|content-length):.*\n")
_ASSEMBLED = """SELECT url, arg_max(content_type, position) AS type
    FROM (SELECT url, key, content_type, row_number() OVER () AS position FROM {raw})
    WHERE key IS NOT NULL GROUP BY url"""

# Why a page is drawn. A stored one has been drawn before.
Kind = Literal["stored", "route", "pager", "shell", "list", "always"]


class Unfinished(Exception):
    """The run has no budget or time left for a page, which stays in the frontier."""


class Crawl(Protocol):
    """What is needed of the spider."""

    workspace: Workspace
    frontier: Frontier
    focus: Focus
    hosts: Hosts
    progress: CrawlProgress

    @property
    def user_agent(self) -> str: ...

    def budget_left(self, host: Host) -> int: ...

    async def download(self, url: str, page: str, method: str, headers: dict[str, str], body: bytes) -> Fetch: ...

    async def document(self, fetch: Fetch) -> Document: ...


class DynamicPages:
    def __init__(self, spider: Crawl) -> None:
        self._spider, self._frontier = spider, spider.frontier
        program = find_chromium()
        self._browser = Browser(program) if program else None
        raw = relation(raw_pages(spider.workspace).files(), schemas.RAW)
        with new_connection() as connection:
            query = f"FROM ({_ASSEMBLED.format(raw=raw)}) WHERE type IN (?, ?)"
            self._stored: dict[str, str] = dict(connection.execute(query, [DRAWN, PAGED]).fetchall())
        # Whether drawing has paid, by `_groups`.
        self._gains: Counter[object] = Counter()
        self._misses: Counter[object] = Counter()
        self._seen: Counter[object] = Counter()
        self._scripts: dict[tuple[str, str], Fetch] = {}  # by the page's site, as a browser's cache is
        self._cut_short = {self._frontier.urls[number] for number in self._frontier.unreached}
        self._is_abandoned = False
        self._work: set[asyncio.Task[Document]] = set()
        for number, note in self._frontier.unreached.items():
            can_draw = self._can_draw(self._frontier.urls[number])
            if self._frontier["state"][number] == REFUSED:
                continue
            if code_of(note.reason) in _CUT_SHORT or (
                can_draw and note.reason in (Reason.NO_BROWSER, Reason.RENDER_NEVER)
            ):
                self._frontier.pin(number, REVISIT)
            elif can_draw and note.type == "browser" and self._frontier["state"][number] == FETCHED:
                self._frontier.pin(number, LAST)

    def _can_draw(self, url: str) -> bool:
        return self._browser is not None and self._mode(url) != "never"

    async def complete(self, request_id: int, number: int, fetch: Fetch, document: Document) -> Document:
        """Gives the page with what it lacked, and changes `fetch` to match. What stays out of reach is noted."""
        self._frontier.set_unreached(number, None)
        has_postback = b"__VIEWSTATE" in fetch.body and self._postback(fetch, 2) is not None
        kind = None if has_postback else self._why_draw(fetch, document)
        if not has_postback and not kind:
            return document
        if kind and not self._can_draw(fetch.url):
            if kind != "always":
                self._give_up(
                    number, fetch, kind, Reason.RENDER_NEVER if self._mode(fetch.url) == "never" else Reason.NO_BROWSER
                )
            return document
        if kind and not self._is_worth_trying(kind, fetch):
            # A list's later page was reached by a pager that worked.
            if kind == "pager" and page_number(fetch.url)[1] is None:
                self._frontier.set_unreached(number, Unreached("pager", Reason.PAGER_INERT))
            return self._as_sent(number, fetch, document)
        if self._is_abandoned:
            raise Unfinished
        # The requests that follow need the site's turn, and its other pages wait for them.
        host = self._spider.hosts[site_of(fetch.url)]
        self._spider.hosts.release(request_id)
        host.assembling += 1
        work = self._draw(number, fetch, document, kind) if kind else self._post_back(number, fetch, document)
        self._work.add(task := asyncio.create_task(work))
        try:
            return await task
        except (asyncio.CancelledError, Unfinished):
            self._frontier.set_unreached(number, Unreached("browser" if kind else "pager", Reason.NO_BUDGET))
            raise Unfinished from None
        finally:
            self._work.discard(task)
            host.assembling -= 1

    def abandon(self) -> None:
        self._is_abandoned = True
        for task in self._work:
            task.cancel()

    async def close(self) -> None:
        if self._browser:
            await self._browser.close()

    def _mode(self, url: str) -> str:
        return self._spider.hosts[site_of(url)].render

    def _why_draw(self, fetch: Fetch, document: Document) -> Kind | None:
        """None if the page is whole as it is."""
        if self._stored.get(fetch.url) == DRAWN:
            return "stored"
        if "#" in fetch.url:
            return "route"
        if document.state in ("error_page", "noindex") or not (b"<script" in fetch.body or b"<SCRIPT" in fetch.body):
            return None
        if document.script_pager and not document.pagers:
            return "pager"
        # A short notice with a visitor counter is no shell: it has no place for a script to fill.
        is_blank = len(document.text) < DRAWING.min_gain_characters
        if _is_shell(document) and (is_blank or b"<noscript" in fetch.body or _placeholders(fetch.body)):
            return "shell"
        if self._mode(fetch.url) == "always":
            return "always"
        is_short = len(document.text) <= DRAWING.list_characters
        if self._can_draw(fetch.url):
            is_suspect = is_short or document.state == "list_page"
        else:
            # With no browser to try, only a page that plainly asks for data is reported.
            is_suspect = is_short and any(call in fetch.body for call in _DATA_CALLS)
        return "list" if is_suspect and _placeholders(fetch.body) else None

    def _is_worth_trying(self, kind: Kind, fetch: Fetch) -> bool:
        if kind == "stored" or self._mode(fetch.url) == "always":
            return True
        group, template = _groups(kind, fetch)
        self._seen[template] += 1
        limits = (group, DRAWING.site_misses), (template, DRAWING.template_misses)
        has_credit = all(self._misses[key] < most + DRAWING.misses_a_gain * self._gains[key] for key, most in limits)
        return has_credit or self._seen[template] in DRAWING.second_chances

    def _as_sent(self, number: int, fetch: Fetch, document: Document) -> Document:
        if "#" in fetch.url and _is_shell(document):
            self._give_up(number, fetch, "route", Reason.NOTHING_DRAWN)
        elif "#" in fetch.url:
            # The route only moves about a page that is whole without it, as in a deck of slides.
            fetch.is_page = False
            fetch.location = document.forwards_to = fetch.url.partition("#")[0]
        return document

    def _give_up(self, number: int, fetch: Fetch, kind: Kind, cause: str) -> None:
        self._frontier.set_unreached(number, Unreached("pager" if kind == "pager" else "browser", cause))
        # The shell must not replace the page that was drawn, nor be stored for each route.
        if "#" in fetch.url or self._stored.get(fetch.url) == DRAWN:
            fetch.is_page, fetch.error = False, Reason.NOT_DRAWN.of(worded(cause))

    async def _draw(self, number: int, fetch: Fetch, sent: Document, kind: Kind) -> Document:
        assert self._browser
        self._spider.progress.drawn += 1
        page_url, is_bare = fetch.url, _is_shell(sent)
        # One shell serves all of an app's pages, so its title names the site.
        title = parse_html(fetch.body, fetch.url).title if is_bare or "#" in page_url else None
        site_name = " ".join(title.split()) if title else None

        async def download(url: str, method: str, headers: dict[str, str], body: bytes) -> Fetch:
            if method == "GET" and (script := self._scripts.get((site_of(page_url), url))):
                return script
            answer = await self._spider.download(url, page_url, method, headers, body)
            is_script = method == "GET" and answer.has_body and ("script" in answer.content_type or url.endswith(".js"))
            if is_script and len(answer.body) + sum(len(kept.body) for kept in self._scripts.values()) < CACHE_BYTES:
                self._scripts[site_of(page_url), url] = answer
            return answer

        try:
            async with self._browser.open(fetch, download, self._spider.user_agent) as tab:
                drawn = replace(fetch, content_type=DRAWN, body=await tab.html(site_name))
                document, failures = await self._spider.document(drawn), list(tab.network.failures)
                if any(failure.error == Reason.NO_BUDGET for failure in failures):
                    raise Unfinished
                later: list[Link] = []
                if document.state == "list_page" or len(document.links) > DRAWING.shell_links or await tab.has_pager(2):
                    later = await self._later_links(number, fetch, document, self._turn_pages(tab))
                later += [Link(url, "") for url in tab.network.leads_to if url != fetch.url]
        except BrowserError as error:
            self._misses.update(_groups(kind, fetch))
            self._give_up(number, fetch, kind, Reason.BROWSER_FAILED.of(error))
            return sent
        sent_links, scope = {link.target for link in sent.links}, self._spider.focus.scope
        brought = (link.target for link in [*document.links, *later] if link.target not in sent_links)
        # What was sent and is not shown, such as a plea to turn scripts on, must not count against the drawn text.
        gain = sum(len(line) for line in document.text.split("\n") if line not in sent.text)
        more_text = gain >= max(DRAWING.min_gain_characters, DRAWING.min_gain_share * len(document.text))
        pays = more_text or any(scope.covers(url) and (is_bare or url not in self._frontier.numbers) for url in brought)
        (self._gains if pays else self._misses).update(_groups(kind, fetch))
        failure = next(
            (f for f in failures if scope.covers(f.url)), failures[0] if failures and not more_text else None
        )
        if failure and ((kind in ("shell", "route") and not more_text) or (kind == "stored" and failure.is_transient)):
            self._give_up(number, fetch, "shell", Reason.SCRIPT_NEEDS.of(failure.url, worded(failure.problem)))
            if not fetch.is_page or not pays:
                return sent
        is_stuck = kind == "pager" and document.script_pager and not (later or document.pagers)
        if is_stuck and not self._frontier.unreached.get(number):
            self._frontier.set_unreached(number, Unreached("pager", Reason.PAGER_INERT))
        if not pays and kind != "stored" and self._mode(fetch.url) != "always":
            return self._as_sent(number, fetch, sent)
        # Addresses that only the page's scripts spell out would otherwise go with the scripts.
        shown = {link.target for link in document.links}
        return await self._assemble(
            fetch, DRAWN, drawn.body, [*later, *(x for x in sent.links if x.target not in shown)]
        )

    async def _turn_pages(self, tab: Tab) -> AsyncGenerator[Fetch, None]:
        for page in range(2, MAX_TURNS + 2):
            tab.network.failures.clear()
            if not await tab.turn_to(page):
                return
            failure = next((f for f in tab.network.failures if self._spider.focus.scope.covers(f.url)), None)
            yield Fetch(tab.url, 200, DRAWN, body=await tab.html(), error=failure.problem if failure else None)

    def _postback(self, fetch: Fetch, number: int) -> Postback | None:
        page = parse_html(fetch.body, fetch.url, fetch.headers)
        return None if page.nofollow else next_postback(page, number)

    async def _post_back(self, number: int, fetch: Fetch, document: Document) -> Document:
        async def pages(page: Fetch) -> AsyncGenerator[Fetch, None]:
            for turn in range(2, MAX_TURNS + 2):
                if not (postback := self._postback(page, turn)):
                    return
                yield (page := await self._submit(postback, fetch.url))

        if not (later := await self._later_links(number, fetch, document, pages(fetch))):
            return document
        first = parse_html(fetch.body, fetch.url).tree
        first.remove("meta[charset], meta[http-equiv=content-type i]")
        return await self._assemble(fetch, PAGED, first.html.encode(), later)

    async def _submit(self, postback: Postback, page: str) -> Fetch:
        url, method, body = postback.url, "POST", postback.body
        for _ in range(MAX_REDIRECTS):
            headers = {"Content-Type": "application/x-www-form-urlencoded"} if body else {}
            answer = await self._spider.download(url, page, method, headers, body)
            if not answer.location or site_of(url := answer.location) != site_of(page):
                break
            if answer.status not in (307, 308):
                method, body = "GET", b""
        return answer

    async def _later_links(
        self, number: int, fetch: Fetch, first: Document, pages: AsyncGenerator[Fetch, None]
    ) -> list[Link]:
        """The links that a list's later pages add."""
        frontier, links, turns = self._frontier, {link.target: link for link in first.links}, 1
        earlier = {frontier.urls[n]: frontier.anchors[n].decode() for n in frontier.links.get(number, ())}
        was_whole = fetch.url in self._stored and fetch.url not in self._cut_short
        # The entries need the other half of the budget.
        most = min(MAX_TURNS, 1 + self._spider.budget_left(self._spider.hosts[site_of(fetch.url)]) // 2)
        async with aclosing(pages):
            async for page in pages:
                turns += 1
                found = (await self._spider.document(page)).links if page.has_body else []
                new = {link.target: link for link in found if link.target not in links and link.target != fetch.url}
                links |= new
                problem = page.problem if not page.has_body or (page.error and not new) else None
                if problem or (new and turns > most):
                    cause = problem or (Reason.NO_BUDGET if most < MAX_TURNS else Reason.PAGER_TOO_LONG.of(MAX_TURNS))
                    code = Reason.PAGER_OUT_OF_BUDGET if cause == Reason.NO_BUDGET else Reason.PAGER_STOPPED
                    frontier.set_unreached(number, Unreached("pager", code.of(turns, worded(cause))))
                elif page.url != fetch.url and first.state != "list_page" and new.keys() <= frontier.numbers.keys():
                    # The control leads from lesson to lesson, and each lesson would walk through all the others.
                    break
                elif new and not (was_whole and new.keys() <= earlier.keys()):
                    continue
                if problem or new:
                    # The rest is taken to be as it was on the last visit.
                    links |= {url: Link(url, anchor) for url, anchor in earlier.items() if url not in links}
                break
        return list(links.values())[len(first.links) :]

    async def _assemble(self, fetch: Fetch, content_type: str, html: bytes, links: Iterable[Link]) -> Document:
        """Store the page with the links of its later pages, so that a build needs neither browser nor form."""
        items = "".join(f'<li><a href="{escape(link.target)}">{escape(link.anchor)}</a></li>' for link in links)
        fetch.body = html + f"<nav><ul>{items}</ul></nav>".encode(errors="replace") if items else html
        # The shell's ETag says nothing of what a script brings.
        fetch.content_type = content_type
        fetch.headers = _VALIDATORS.sub(b"", fetch.headers) + b"Content-Type: %b\r\n" % content_type.encode()
        return await self._spider.document(fetch)


def _is_shell(document: Document) -> bool:
    most = (
        DRAWING.list_characters
        if "javascript" in document.text[: DRAWING.list_characters].lower()
        else DRAWING.shell_characters
    )
    return len(document.text) <= most and len(document.links) <= DRAWING.shell_links and not document.attachments


def _placeholders(html: bytes) -> bytes:
    found = (match[0] for match in _PLACEHOLDER.finditer(html) if not match[1] or _LOADING.search(match[0]))
    return re.sub(rb"\d+", b"", b" ".join(found))


def _groups(kind: Kind, fetch: Fetch) -> list[object]:
    """The pages whose drawing says whether this one's will pay: its site's of that kind, and those of its template."""
    template = _placeholders(fetch.body) if kind == "list" else b" ".join(_SCRIPT_SOURCE.findall(fetch.body))
    return [(site_of(fetch.url), kind), (site_of(fetch.url), kind, hash(template))]
