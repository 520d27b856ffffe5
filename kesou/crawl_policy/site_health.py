"""Judging one site's answers in one run together, so that an outage is not taken for the removal of its pages.

Many known pages that turn at once into one text, into 404, into noindex or into redirects to one place mean trouble.
So does a catch-all page: one notice that many new addresses give. No notice is recognised by its words.
"""

from collections import Counter, defaultdict
from collections.abc import Callable, Iterable, Mapping
from dataclasses import dataclass, field
from typing import NamedTuple

from kesou.crawl_policy.sketches import LIKENESS, Sketch, last_name
from kesou.storage.outcomes import NOT_A_PAGE, status_reason
from kesou.storage.reasons import Reason
from kesou.storage.url_patterns import site_of
from kesou.storage.wordings import worded

DAY = 86_400
MAX_REDIRECTS = 10


@dataclass(frozen=True)
class HealthRules:
    """How much evidence makes trouble, and how long trouble must last to be believed."""

    believed_after_seconds: float = 13.8 * DAY  # two weeks, for a nightly run that may start a little early
    believed_after_runs: int = 3
    longest_gap_seconds: float = 90 * DAY  # between runs; a longer one is more likely a wrong clock
    misses: int = 2  # answers of 404 that remove a page; one may be a slip of the server's
    witnesses: int = 2  # pages that must answer as before for a loss on the same site to be believed
    many_alike: int = 3  # known pages that do not turn into one text by chance, however well the rest are
    many_new_alike: int = 5  # new addresses with one short page; aliases of a real page are rarely so many
    many_long_alike: int = 8  # the same for a long page, for each other page that the site gave
    many_menus: int = 16  # short lists of links under one title, on a site that gives nothing else
    # Losses that mean trouble even beside more healthy pages. The share is just under the shrink guard's default.
    many_lost: int = 10
    many_lost_share: float = 0.25
    max_compared: int = 16  # groups that a text is compared with, which keeps grouping linear


HEALTH = HealthRules()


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
            self.seconds += gap if 0 <= gap <= HEALTH.longest_gap_seconds else DAY
        self.runs, self.last = self.runs + 1, moment

    @property
    def has_lasted(self) -> bool:
        return self.runs >= HEALTH.believed_after_runs and self.seconds >= HEALTH.believed_after_seconds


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


def is_newly_noindex(old: Version, new: Version) -> bool:
    was_noindex = old.sketch and old.sketch.is_noindex
    return bool(new.key != old.key and new.sketch and new.sketch.is_noindex and not was_noindex)


def is_unchanged(old: Version, answer: Answer) -> bool:
    """Whether a live page answers as itself, edited or not. A body with no sketch is taken at its word."""
    if not (new := answer.version):
        return False
    if is_newly_noindex(old, new):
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
        lost >= max(HEALTH.many_lost, HEALTH.many_lost_share * health.pages)
    )
    verdict.is_well = not verdict.is_in_trouble and verdict.healthy >= max(
        1, min(HEALTH.witnesses, health.pages - lost)
    )
    if verdict.is_in_trouble or len(verdict.junk) >= HEALTH.many_alike or any(map(_is_home, verdict.junk)):
        loss, count = Counter(verdict.losses.values()).most_common(1)[0]
        problem = Reason.PAGES_NOINDEX if loss == Reason.NEWLY_NOINDEX else Reason.PAGES_REPLACED
        verdict.problem = problem.of(count, lost + verdict.healthy, worded(loss))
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
                verdict.losses[url] = status_reason(answer.status)
            continue
        if end != url:
            if sketch and old.sketch and sketch.similarity(old.sketch) >= LIKENESS.related:
                continue
            # A login page's address often names the page that was asked for.
            place = end if version else end.partition("?")[0]
            places[place].append(url)
            is_diverted = answer.is_temporary and is_elsewhere(url, end) and not run.live(end)
            if is_diverted or (_is_home(end) and not _is_home(url)) or (old.sketch and run.live(end)):
                verdict.losses[url] = _redirect_to(place)
            if is_diverted:
                verdict.junk.add(url)
            if run.live(end):
                continue
        if version and sketch:
            texts[url] = sketch
            if any(map(sketch.is_same_notice, health.junk)):
                verdict.losses[url] = Reason.SAME_TEXT
                verdict.junk.add(url)
            elif has_shrunk(old, version):
                verdict.losses.setdefault(url, Reason.SHORT_NOTICE)
            elif end == url and is_newly_noindex(old, version):
                verdict.losses[url] = Reason.NEWLY_NOINDEX
            else:
                rewritten.add(url)

    alike = _groups(texts, Sketch.is_same_notice)
    groups = [
        (Reason.SAME_TEXT, group) for group in alike if not _is_template([(changed[url], texts[url]) for url in group])
    ]
    for loss, group in [*groups, *((_redirect_to(place), group) for place, group in places.items())]:
        # Aliases of one page change together. Where no sketch says which are such, only a notice counts.
        before = {old.sketch.digest if (old := changed[url]).sketch else url for url in group}
        is_plain = loss != Reason.SAME_TEXT or texts[group[0]].is_short or len(group) >= HEALTH.many_new_alike
        if len(before) > 1 and (is_plain or any(changed[url].sketch for url in group)):
            verdict.losses |= dict.fromkeys(group, loss)
            if len(before) >= HEALTH.many_alike:
                verdict.junk.update(group)
                if group[0] in texts:
                    verdict.texts.append(texts[group[0]])
    # One page that is all new, on a site of which nothing else was seen, may be the first of many.
    if len(changed) == 1 < health.pages and not verdict.healthy:
        verdict.losses = dict.fromkeys(rewritten, Reason.OTHER_TEXT) | verdict.losses
    # Where most pages are lost, one that has become a short text of its own is one more notice.
    if len(verdict.losses) > max(1, verdict.healthy + len(changed) - len(verdict.losses)):
        notices = [url for url in rewritten if texts[url].is_short and not texts[url].is_list]
        verdict.losses = dict.fromkeys(sorted(notices), Reason.SHORT_NOTICE) | verdict.losses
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
    # A page's link to itself is not recorded, so a catch-all page's links differ at the addresses that it links to.
    is_mostly_one = len(groups) == 1 == len(_groups(texts, Sketch.is_copy_of)) and 2 * len(groups[0]) > len(texts)
    # Its title may differ too, if even the sitemap's address gives its text.
    if is_mostly_one or (any(map(NOT_A_PAGE.search, texts)) and len(_groups(texts, Sketch.is_same_notice)) == 1):
        groups = [list(texts)]
    caught: set[str] = set()
    for group in groups:
        rest = verdict.healthy + added + len(pages) - len(pages.keys() & {run.follow(url)[0] for url in group})
        if _is_catch_all(group, texts[group[0]], rest, is_new_site=not health.pages):
            verdict.texts.append(texts[group[0]])
            caught.update(group)

    # When a notice has taken the place of every page, what it links to is part of it.
    is_replaced = (
        verdict.is_in_trouble
        and not verdict.healthy
        and any(loss != Reason.NEWLY_NOINDEX and _is_notice(run, url) for url, loss in verdict.losses.items())
    )
    known = [*health.junk, *verdict.texts]
    is_parked = not verdict.healthy + added and _are_one_menu(list(pages.values()))
    copies = {url for url, sketch in pages.items() if not sketch.is_content and any(map(sketch.is_copy_of, known))}
    junk = set(pages) if is_replaced or is_parked else copies
    junk |= caught & pages.keys()
    verdict.junk |= junk
    verdict.healthy += added + len(pages) - len(junk)
    turned_away = sum(run.follow(url)[0] in junk for url in texts)
    # A site that has pages may well keep some for its members.
    if not verdict.problem and turned_away > verdict.healthy and turned_away >= health.pages:
        verdict.problem = Reason.CATCH_ALL_PAGE.of(turned_away, turned_away + verdict.healthy)


def _texts_asked_for(run: Run, answers: Mapping[str, Answer]) -> dict[str, Sketch]:
    """The new text that each address leads to, if it may be a notice. The later hops of redirects are left out."""
    hops = {answer.target for answer in answers.values()}
    # Permanent redirects are a real page's aliases, and dead links often lead home.
    real = {run.follow(url)[0] for url, answer in answers.items() if answer.location and not answer.is_temporary}
    ends = {
        url: run.follow(url) for url, answer in answers.items() if not (url in hops or _is_home(answer.target or ""))
    }
    return {
        url: version.sketch
        for url, (end, version) in ends.items()
        if version and version.sketch and not (version.sketch.is_content or end in real or run.live(end))
    }


def _is_catch_all(urls: list[str], text: Sketch, other_pages: int, is_new_site: bool) -> bool:
    """Whether new addresses that all give one page more likely get a notice than are aliases of a real page."""
    if is_new_site and not other_pages:
        # Here /sitemap.xml counts: it shows that the site's only page is what it gives for any address.
        return len(urls) >= (2 if text.is_short else HEALTH.many_alike)
    urls = [url for url in urls if not NOT_A_PAGE.search(url)]
    if text.is_short:
        return len(urls) >= (HEALTH.many_alike if len(urls) > other_pages else HEALTH.many_new_alike)
    names = set(map(last_name, urls))
    return len(names) >= HEALTH.many_long_alike * max(other_pages, 1) and not any(map(_is_home, urls))


def _are_one_menu(texts: list[Sketch]) -> bool:
    return len(texts) >= HEALTH.many_menus and all(map(texts[0].is_same_menu, texts))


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
        recent = range(len(groups) - 1, max(len(groups) - HEALTH.max_compared, 0) - 1, -1)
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
        bool(old.sketch and not old.sketch.is_list and old.sketch.words > 2 * LIKENESS.very_short) for old, _ in changes
    )
    is_prose = all(new.words > 2 * LIKENESS.very_short if old.sketch else not new.is_short for old, new in changes)
    return is_prose and not silenced and 2 * len(kept) > len(changes) and len({new.title for new in kept}) > 1


def has_shrunk(old: Version, new: Version) -> bool:
    """Whether a page has become a short notice, or an attachment a web page."""
    if not (sketch := new.sketch):
        return False
    if not old.is_html and new.is_html:
        return True
    if old.sketch:
        return sketch.is_short and 2 * sketch.words <= old.sketch.words > 0
    return sketch.words <= LIKENESS.very_short or (sketch.is_short and 4 * new.size <= 3 * old.size)


def _redirect_to(place: str) -> str:
    return Reason.REDIRECT_TO.of(place.partition("?")[0])


def _is_home(url: str) -> bool:
    return url.count("/") == 3 and url.endswith("/")
