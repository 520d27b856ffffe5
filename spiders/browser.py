"""Drawing a page in Chromium. The browser has no network of its own: the crawl downloads all that it asks for."""

import asyncio
import os
import time
from collections import defaultdict
from collections.abc import AsyncIterator
from contextlib import asynccontextmanager, suppress
from dataclasses import dataclass
from typing import TYPE_CHECKING, Any

from kesou.spiders.fetch import Fetch
from kesou.spiders.interception import Download, Interceptor
from kesou.transforms.urls import normalise_url, site_of

if TYPE_CHECKING:
    from playwright.async_api import BrowserContext, Page, Playwright

MAX_TABS = 4


@dataclass(frozen=True)
class Settling:
    """When a page counts as drawn, after loading it or turning its pager."""

    quiet_seconds: float = 0.25  # without a change, once it has changed
    idle_seconds: float = 2.0  # if it has not changed at all
    max_changes: int = 40  # a clock or a carousel never stops changing
    max_seconds: float = 20  # of the browser's own time; waiting for a download does not count
    poll_seconds: float = 0.05


SETTLING = Settling()

_ARGUMENTS = [
    # What is not intercepted, such as a WebSocket or a prefetch, can reach no host, not even by its address.
    "--host-resolver-rules=MAP * ~NOTFOUND",
    "--no-proxy-server",
    "--force-webrtc-ip-handling-policy=disable_non_proxied_udp",
    "--js-flags=--max-old-space-size=512",
]
# Runs before a page's own scripts. The browser reports a request a little after it begins, and the page knows at once.
_SETUP = """
delete RTCPeerConnection; delete webkitRTCPeerConnection;
window.open = () => null;
{
    let busy = 0;
    const begin = () => { busy++; let ended = false; return () => { busy -= !ended; ended = true } };
    for (const [owner, name] of [[window, 'fetch'], [Response.prototype, 'json'], [Response.prototype, 'text']]) {
        const original = owner[name];
        owner[name] = function (...values) { return original.apply(this, values).finally(begin()) };
    }
    const send = XMLHttpRequest.prototype.send;
    XMLHttpRequest.prototype.send = function (x) { this.addEventListener('loadend', begin()); send.call(this, x) };
    window.kesouState = () => {
        const text = document.body?.innerText ?? '', links = [...document.links].map(a => a.href).join();
        return [busy > 0 || document.readyState !== 'complete', text.length < 40 && !links, text.slice(-1e5) + links];
    };
}"""
_STATE = "() => kesouState()"
_HTML = """siteName => {
    const copy = document.documentElement.cloneNode(true), title = document.title;
    // The reader then takes the page's title from its heading.
    if (title && title === siteName) {
        const label = Object.assign(document.createElement('meta'), {name: 'og:site_name', content: title});
        copy.querySelector('head')?.prepend(label);
    }
    const spent = 'script:not([type^="math/"], [type*="json"]), style, noscript, meta[charset], meta[http-equiv]';
    copy.querySelectorAll(spent).forEach(node => node.remove());
    // docsify names a heading as `#/page?id=heading`, where other apps name a record.
    if (window.$docsify)
        copy.querySelectorAll('a[href*="?id="]').forEach(a => a.search || (a.href = a.href.split('?')[0]));
    return '<!doctype html><meta charset="utf-8">' + copy.outerHTML;
}"""
# Finds the control that shows page `number` and has no address, and clicks it if `click`.
_PAGER = r"""([number, click]) => {
    const next = /^[\s>›»]*(下一?[页頁]|后一?页|後一?頁|(点击)?加载更多|next( page)?|load more)[\s>›»]*$/i;
    const names = node => `${node.id} ${node.getAttribute('class') ?? ''}`;
    const label = node => `${node.textContent.trim() || node.value || node.title || node.ariaLabel || node.alt || ''}`;
    const inPager = node => node.closest('[class*=pag i], [id*=pag i], [class*=fenye i]');
    const hasAddress = node => /^(?!javascript:|#$|#[^/!]|$)/i.test(node.closest('a')?.getAttribute('href') ?? '');
    // A button that would send what a person has to write or choose does more than turn a page.
    const sendsMore = node => node.closest('button, input')?.form?.querySelector(
        'textarea, [type=password], [type=file], [type=radio]');
    const usable = [...document.querySelectorAll('a, button, li, span, div, i, img, input')].reverse().filter(node =>
        node.childElementCount < 3 && !node.closest('[disabled], [class*=disabled], [aria-disabled=true]'));
    const control = [
        node => next.test(label(node)),
        node => inPager(node) && (/next/i.test(names(node)) || /^[>›]$/.test(label(node))) && label(node).length < 9,
        node => inPager(node) && label(node) === String(number),
    ].map(test => usable.find(test)).find(Boolean);
    if (!control || hasAddress(control) || control.querySelector('a[href]') && hasAddress(control.querySelector('a'))
        || sendsMore(control)) return false;
    if (click) (control.querySelector('a, button') ?? control).click();
    return true;
}"""


class BrowserError(Exception):
    """The browser cannot start, or cannot draw a page."""


class Browser:
    """Starts when the first page needs it."""

    def __init__(self, program: str) -> None:
        self._program = program
        self._playwright: Playwright | None = None
        self._context: BrowserContext | None = None
        self._spare: list[Page] = []  # a new tab costs more than most pages do
        self._cookies: defaultdict[str, set[str]] = defaultdict(set)  # by the site of the page that was given them
        self._starting, self._tabs = asyncio.Lock(), asyncio.Semaphore(MAX_TABS)

    @asynccontextmanager
    async def open(self, fetch: Fetch, download: Download, user_agent: str) -> AsyncIterator["Tab"]:
        from playwright.async_api import Error

        async with self._tabs:
            page = None
            try:
                context = await self._started(user_agent)
                page = self._spare.pop() if self._spare else await context.new_page()
                session = await context.new_cdp_session(page)
                tab = Tab(page, Interceptor(session, fetch, download, self._cookies[site_of(fetch.url)]))
                await tab.load()
                yield tab
                with suppress(Error):
                    await session.detach()
                    await page.goto("about:blank", timeout=1000 * SETTLING.max_seconds)
                    self._spare.append(page)
                    page = None
            except (Error, TimeoutError) as error:
                cause = str(error).partition("\n")[0][:200] or f"its scripts ran for over {SETTLING.max_seconds} s"
                raise BrowserError(cause) from None
            finally:
                with suppress(Error):
                    if page:
                        await page.close()

    async def close(self) -> None:
        if self._playwright:
            await self._playwright.stop()

    async def _started(self, user_agent: str) -> "BrowserContext":
        from playwright.async_api import async_playwright

        async with self._starting:
            self._playwright = self._playwright or await async_playwright().start()
            if not (self._context and self._context.browser and self._context.browser.is_connected()):
                self._spare.clear()
                # Chromium refuses to run its sandbox as root.
                browser = await self._playwright.chromium.launch(
                    executable_path=self._program, args=_ARGUMENTS, chromium_sandbox=os.geteuid() != 0
                )
                self._context = await browser.new_context(
                    user_agent=user_agent, locale="zh-CN", service_workers="block", accept_downloads=False
                )
                await self._context.add_init_script(_SETUP)
            return self._context


class Tab:
    def __init__(self, page: "Page", network: Interceptor) -> None:
        self._page, self.network = page, network
        self._content: str | None = None

    @property
    def url(self) -> str:
        return normalise_url(self._page.url) or self.network.page.url

    async def load(self) -> None:
        await self.network.start()
        await self._page.goto(self.network.page.url, wait_until="commit")
        await self._settle()

    async def html(self, site_name: str | None = None) -> bytes:
        """Without its scripts, which have done their work."""
        return str(await self._evaluate(_HTML, site_name)).encode(errors="replace")

    async def has_pager(self, number: int) -> bool:
        return bool(await self._evaluate(_PAGER, [number, False]))

    async def turn_to(self, number: int) -> bool:
        """Click the pager or, with none, scroll to the end. Returns whether there is more to see."""
        before, self.network.requests, self.network.may_submit = self._content, 0, True
        if await self._evaluate(_PAGER, [number, True]):
            await self._settle()
            return True
        self.network.may_submit = False
        await self._evaluate("() => scrollTo(0, 1e9) ?? dispatchEvent(new Event('scroll'))")
        await self._settle(SETTLING.quiet_seconds)
        return self._content != before

    async def _evaluate(self, script: str, argument: object = None) -> Any:
        from playwright.async_api import Error

        async with asyncio.timeout(SETTLING.max_seconds):
            try:
                return await self._page.evaluate(script, argument)
            except Error:
                if not self.network.has_submitted:
                    raise
                # A pager that submits a form has replaced the document.
                return None

    async def _settle(self, idle_seconds: float = SETTLING.idle_seconds) -> None:
        """Wait until the downloads have ended and the page has stopped changing."""
        has_changed, changes, waits = False, 0, 0
        self.network.active_at = time.monotonic()
        while changes < SETTLING.max_changes and waits * SETTLING.poll_seconds < SETTLING.max_seconds:
            await asyncio.sleep(SETTLING.poll_seconds)
            if self.network.pending:
                continue
            is_busy, is_blank, content = await self._evaluate(_STATE) or (True, True, self._content)
            if content != self._content or is_busy:
                has_changed |= self._content not in (None, content)
                changes, waits = changes + (content != self._content), waits + 1
                self._content, self.network.active_at = content, time.monotonic()
            # Until something has been drawn, a timer may be about to draw it.
            wait = SETTLING.quiet_seconds if (has_changed or self.network.requests) and not is_blank else idle_seconds
            if not self.network.pending and time.monotonic() - self.network.active_at > wait:
                return
