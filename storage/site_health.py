"""Judging one site's answers in one run as a whole, so that a site's trouble is not taken for its pages' death.

The judgement goes by the shape of the change and knows no words. Many known pages that turn at once into one text,
into 404 or into redirects to one place mean trouble, and so do many new addresses that all give one short page.
"""

import re
from collections import Counter, defaultdict
from collections.abc import Callable, Iterable, Mapping
from dataclasses import dataclass, field
from typing import NamedTuple

from kesou.storage.sketches import RELATED, VERY_SHORT, Sketch, last_name
from kesou.storage.url_patterns import site_of

DAY = 86_400
# A doubtful state is believed once it has lasted so long. A nightly run may start a little early.
BELIEVED_AFTER_SECONDS = 13.8 * DAY
BELIEVED_AFTER_RUNS = 3
LONGEST_GAP_SECONDS = 90 * DAY  # between runs; a longer one is more likely a wrong clock
# Pages that answer as before, which a loss on the same site needs as proof that the site is well.
WITNESSES = 2
# Known pages that never turn into one text by chance, however well the rest are.
MANY_ALIKE = 3
# New addresses with one short page: aliases of a real page rarely pass this number.
MANY_NEW_ALIKE = 5
MANY_LONG_ALIKE = 8  # the same for a long page, for each other page that the site gave
MANY_MENUS = 16  # short lists of links under one title, on a site that gives nothing else
# Losses that mean trouble even beside more healthy pages. The share is just under the shrink guard's default.
MANY_LOST, MANY_LOST_SHARE = 10, 0.25
MAX_REDIRECTS = 10
MAX_COMPARED = 16  # groups that a text is compared with, which keeps grouping linear

# robots.txt, sitemaps and feeds are requests, but not pages.
NOT_A_PAGE = re.compile(r"/(robots\.txt|sitemap[^/]*\.xml(\.gz)?)$")

SAME_TEXT = "the same text as other addresses"
SHORT_NOTICE = "a short notice"
OTHER_TEXT = "another text altogether"


class Version(NamedTuple):
    key: int | None  # None for an answer that is no page and was not stored
    sketch: Sketch | None = None  # None for imports, and from Kesou 0.1.0
    size: int = 0
    is_html: bool = True


class Answer(NamedTuple):
    """What a site said of an address: a version, a redirect or, with neither, that there is no such page."""

    status: int
    version: Version | None = None
    location: str | None = None

    @property
    def target(self) -> str | None:
        return self.location or (self.version.sketch.forwards_to if self.version and self.version.sketch else None)

    @property
    def is_temporary(self) -> bool:
        return self.location is not None and self.status not in (301, 308)


@dataclass(slots=True)
class Streak:
    """How long a state has lasted."""

    runs: int = 0
    seconds: float = 0
    last: float = 0

    def extend(self, moment: float) -> None:
        if self.runs:
            gap = moment - self.last
            self.seconds += gap if 0 <= gap <= LONGEST_GAP_SECONDS else DAY
        self.runs, self.last = self.runs + 1, moment

    @property
    def has_lasted(self) -> bool:
        return self.runs >= BELIEVED_AFTER_RUNS and self.seconds >= BELIEVED_AFTER_SECONDS


@dataclass(slots=True)
class SiteHealth:
    """What earlier runs found."""

    pages: int = 0  # live ones
    problem: str | None = None
    trouble: Streak = field(default_factory=Streak)
    junk: list[Sketch] = field(default_factory=list)  # texts that it has served in place of pages


@dataclass
class Verdict:
    problem: str | None = None
    is_in_trouble: bool = False  # as a whole
    is_well: bool = False  # so that a single loss can be believed
    healthy: int = 0
    # By URL, what a live page answers in place of itself.
    losses: dict[str, str] = field(default_factory=dict)
    # Those losses that only time can confirm, and the new pages that are junk.
    junk: set[str] = field(default_factory=set)
    texts: list[Sketch] = field(default_factory=list)  # of that junk


class Run(NamedTuple):
    """One run's last answer for each address, with what was known before."""

    answers: Mapping[str, Answer]
    live: Callable[[str], Version | None]
    # Whether a live page's text has turned up at a new address since the page last answered.
    has_moved: Callable[[str], bool] = lambda _: False

    def follow(self, url: str) -> tuple[str, Version | None]:
        """Where an address leads, and what is there."""
        for _ in range(MAX_REDIRECTS):
            if (answer := self.answers.get(url)) is None:
                return url, self.live(url)
            if not answer.target or answer.target == url:
                return url, answer.version
            url = answer.target
        return url, None


def is_elsewhere(url: str, other: str) -> bool:
    return site_of(url).removeprefix("www.") != site_of(other).removeprefix("www.")


def is_unchanged(old: Version, answer: Answer) -> bool:
    """Whether a live page answers as itself, edited or not. A body with no sketch is taken at its word."""
    if not (new := answer.version):
        return False
    return new.key == old.key or not new.sketch or bool(old.sketch and new.sketch.is_edit_of(old.sketch))


def judge_site(health: SiteHealth, run: Run, urls: Iterable[str], unchanged: int = 0, added: int = 0) -> Verdict:
    """`unchanged` and `added` count the live and the new pages beside `urls` that answered and raise no question."""
    verdict = Verdict(healthy=unchanged)
    changed, new = {}, []
    for url in urls:
        if (old := run.live(url)) is None:
            new.append(url)
        elif is_unchanged(old, run.answers[url]):
            verdict.healthy += 1
        else:
            changed[url] = old
    _judge_changes(verdict, health, run, changed)

    lost = len(verdict.losses)
    is_alone = lost == 1 < health.pages
    verdict.is_in_trouble = (lost > verdict.healthy and not is_alone) or (
        lost >= max(MANY_LOST, MANY_LOST_SHARE * health.pages)
    )
    verdict.is_well = not verdict.is_in_trouble and verdict.healthy >= max(1, min(WITNESSES, health.pages - lost))
    if verdict.is_in_trouble or len(verdict.junk) >= MANY_ALIKE or any(map(_is_home, verdict.junk)):
        loss, count = Counter(verdict.losses.values()).most_common(1)[0]
        verdict.problem = f"{count} of {lost + verdict.healthy} stored pages that were asked for now give {loss}"
    _judge_new_pages(verdict, health, run, new, added)
    return verdict


def _judge_changes(verdict: Verdict, health: SiteHealth, run: Run, changed: dict[str, Version]) -> None:
    texts: dict[str, Sketch] = {}
    places: defaultdict[str, list[str]] = defaultdict(list)
    rewritten = set()
    for url, old in changed.items():
        answer, (end, version) = run.answers[url], run.follow(url)
        sketch = version.sketch if version else None
        if not (answer.version or answer.location):
            if not run.has_moved(url):
                verdict.losses[url] = f"HTTP {answer.status}"
            continue
        if end != url:
            if sketch and old.sketch and sketch.similarity(old.sketch) >= RELATED:
                continue
            # A login page's address often names the page that was asked for.
            place = end if version else end.partition("?")[0]
            places[place].append(url)
            is_astray = answer.is_temporary and is_elsewhere(url, end) and not run.live(end)
            if is_astray or (_is_home(end) and not _is_home(url)) or (old.sketch and run.live(end)):
                verdict.losses[url] = _redirect_to(place)
                verdict.junk.update([url] * is_astray)
            if run.live(end):
                continue
        if version and sketch:
            texts[url] = sketch
            if any(map(sketch.is_same_notice, health.junk)):
                verdict.losses[url] = SAME_TEXT
                verdict.junk.add(url)
            elif has_shrunk(old, version):
                verdict.losses.setdefault(url, SHORT_NOTICE)
            else:
                rewritten.add(url)

    alike = _groups(texts, Sketch.is_same_notice)
    groups = [(SAME_TEXT, group) for group in alike if not _is_template([(changed[url], texts[url]) for url in group])]
    for loss, group in [*groups, *((_redirect_to(place), group) for place, group in places.items())]:
        # Aliases of one page change together. Where no sketch says which are such, only a notice counts.
        before = {old.sketch.digest if (old := changed[url]).sketch else url for url in group}
        is_plain = loss != SAME_TEXT or texts[group[0]].is_short or len(group) >= MANY_NEW_ALIKE
        if len(before) > 1 and (is_plain or any(changed[url].sketch for url in group)):
            verdict.losses |= dict.fromkeys(group, loss)
            if len(before) >= MANY_ALIKE:
                verdict.junk.update(group)
                verdict.texts += [texts[group[0]]] if group[0] in texts else []
    # One page that is all new, on a site of which nothing else was seen, may be the first of many.
    if len(changed) == 1 < health.pages and not verdict.healthy:
        verdict.losses = dict.fromkeys(rewritten, OTHER_TEXT) | verdict.losses
    # Where most pages are lost, one that has become a short text of its own is one more notice.
    if len(verdict.losses) > max(1, verdict.healthy + len(changed) - len(verdict.losses)):
        notices = [url for url in rewritten if texts[url].is_short and not texts[url].is_list]
        verdict.losses = dict.fromkeys(sorted(notices), SHORT_NOTICE) | verdict.losses
    verdict.healthy += len(changed) - len(verdict.losses)


def _judge_new_pages(verdict: Verdict, health: SiteHealth, run: Run, urls: list[str], added: int) -> None:
    answers = {url: run.answers[url] for url in urls}
    pages = {url: v.sketch for url, answer in answers.items() if (v := answer.version) and v.key and v.sketch}
    pages = {url: sketch for url, sketch in pages.items() if not sketch.forwards_to}
    texts = _texts_asked_for(run, answers)
    by_title: defaultdict[int, dict[str, Sketch]] = defaultdict(dict)
    for url, sketch in texts.items():
        by_title[sketch.title][url] = sketch
    groups = [group for same in by_title.values() for group in _groups(same, Sketch.is_same_page) if len(group) > 1]
    # A wall's link to itself is no link, so on a site that is nothing else the links may differ a little.
    is_mostly_one = len(groups) == 1 == len(_groups(texts, Sketch.is_copy_of)) and 2 * len(groups[0]) > len(texts)
    # So may the titles, if even the sitemap's address gives that text.
    if is_mostly_one or (any(map(NOT_A_PAGE.search, texts)) and len(_groups(texts, Sketch.is_same_notice)) == 1):
        groups = [list(texts)]
    walled: set[str] = set()
    for group in groups:
        rest = verdict.healthy + added + len(pages) - len(pages.keys() & {run.follow(url)[0] for url in group})
        if _is_wall(group, texts[group[0]], rest, is_new_site=not health.pages):
            verdict.texts.append(texts[group[0]])
            walled.update(group)

    # When a notice has taken the place of every page, what it links to is part of it.
    is_replaced = verdict.is_in_trouble and not verdict.healthy and any(_is_notice(run, url) for url in verdict.losses)
    known = [*health.junk, *verdict.texts]
    is_parked = not verdict.healthy + added and _are_one_menu(list(pages.values()))
    junk = {url for url, sketch in pages.items() if is_replaced or is_parked or any(map(sketch.is_copy_of, known))}
    junk |= walled & pages.keys()
    verdict.junk |= junk
    verdict.healthy += added + len(pages) - len(junk)
    turned_away = sum(run.follow(url)[0] in junk for url in texts)
    # A site that has pages may well keep some for its members.
    if not verdict.problem and turned_away > verdict.healthy and turned_away >= health.pages:
        verdict.problem = f"{turned_away} of {turned_away + verdict.healthy} addresses give {SAME_TEXT}"


def _texts_asked_for(run: Run, answers: Mapping[str, Answer]) -> dict[str, Sketch]:
    """The new text that each address leads to, without the later hops of redirects."""
    hops = {answer.target for answer in answers.values()}
    # Permanent redirects are a real page's aliases, and dead links often lead home.
    real = {run.follow(url)[0] for url, answer in answers.items() if answer.location and not answer.is_temporary}
    ends = {
        url: run.follow(url) for url, answer in answers.items() if not (url in hops or _is_home(answer.target or ""))
    }
    return {
        url: version.sketch
        for url, (end, version) in ends.items()
        if version and version.sketch and not (end in real or run.live(end))
    }


def _is_wall(urls: list[str], text: Sketch, other_pages: int, is_new_site: bool) -> bool:
    """Whether new addresses that all give one page are more likely turned away than aliases of it."""
    if is_new_site and not other_pages:
        # Here /sitemap.xml counts: it shows that the site's only page is what it gives for any address.
        return len(urls) >= (2 if text.is_short else MANY_ALIKE)
    urls = [url for url in urls if not NOT_A_PAGE.search(url)]
    if text.is_short:
        return len(urls) >= (MANY_ALIKE if len(urls) > other_pages else MANY_NEW_ALIKE)
    names = set(map(last_name, urls))
    return len(names) >= MANY_LONG_ALIKE * max(other_pages, 1) and not any(map(_is_home, urls))


def _are_one_menu(texts: list[Sketch]) -> bool:
    return len(texts) >= MANY_MENUS and all(map(texts[0].is_same_menu, texts))


def _is_notice(run: Run, url: str) -> bool:
    """Whether a lost page gives a text that is not a page of the site, old or rebuilt."""
    end, version = run.follow(url)
    if not (version and version.sketch):
        return False
    return end == url or (not run.live(end) and (version.sketch.is_short or run.answers[url].is_temporary))


def _groups(texts: Mapping[str, Sketch], are_alike: Callable[[Sketch, Sketch], bool]) -> list[list[str]]:
    """Leader clustering. A text is compared with the leaders of the groups that were last joined."""
    groups: list[list[str]] = []
    for url, sketch in texts.items():
        recent = range(len(groups) - 1, max(len(groups) - MAX_COMPARED, 0) - 1, -1)
        place = next((place for place in recent if are_alike(sketch, texts[groups[place][0]])), None)
        groups.append([] if place is None else groups.pop(place))
        groups[-1].append(url)
    return groups


def _is_template(changes: list[tuple[Version, Sketch]]) -> bool:
    """Whether the text that pages now share is a new template's prose, taken for the text of pages that have little.

    Such pages keep their own titles, and no page that had much to say is among them.
    """
    kept = [new for old, new in changes if not old.sketch or old.sketch.title == new.title]
    silenced = sum(
        bool(old.sketch and not old.sketch.is_list and old.sketch.words > 2 * VERY_SHORT) for old, _ in changes
    )
    is_prose = all(new.words > 2 * VERY_SHORT if old.sketch else not new.is_short for old, new in changes)
    return is_prose and not silenced and 2 * len(kept) > len(changes) and len({new.title for new in kept}) > 1


def has_shrunk(old: Version, new: Version) -> bool:
    """Whether a page has become a short notice, or an attachment a web page."""
    if not (sketch := new.sketch):
        return False
    if not old.is_html and new.is_html:
        return True
    if old.sketch:
        return sketch.is_short and 2 * sketch.words <= old.sketch.words > 0
    return sketch.words <= VERY_SHORT or (sketch.is_short and 4 * new.size <= 3 * old.size)


def _redirect_to(place: str) -> str:
    return f"a redirect to {place.partition('?')[0]}"


def _is_home(url: str) -> bool:
    return url.count("/") == 3 and url.endswith("/")
