"""Night after night on loopback sites and a drive, by a clock that is moved, with a check of the library after each."""

import os
import random
import subprocess
import sys
import time
import zlib
from collections import Counter
from contextlib import ExitStack, suppress
from dataclasses import dataclass, field
from pathlib import Path
from unittest.mock import patch

import psutil
import time_machine

import kesou
from kesou.importing.importer import Importer
from kesou.storage.errors import KesouError
from kesou.storage.housekeeping import keep_house
from kesou.storage.workspace import Workspace
from support.drive_simulation import SimulatedDrive
from support.outages import JUNK_WORD, OUTAGES
from support.prose import pack_texts
from support.school import Reply, School, crawl, moved, page
from support.workspaces import build

DAY = 86_400
# Every process of a run reads this as it starts.
CLOCK = """import os, time, time_machine
time_machine.travel(time.time() + float(os.environ["CLOCK_OFFSET"])).start()
"""
# The times that docs/bad-nights.md states, in days.
LONGEST_REVISIT, STALE_VALIDATOR, BELIEVED_AFTER = 30, 30, 14


@dataclass
class Lesson:
    name: str  # a word that all its versions hold
    word: str  # one that only this version holds
    text: str
    born: int
    is_listed: bool = False  # whether search has ever given it
    removal: Reply | None = None
    is_denied: bool = False
    changed: int | None = None  # the day of an addition, edit or removal that has not shown yet
    allowance: int = 0  # days beyond the revisit


@dataclass
class Site:
    has_stale_tags: bool
    lessons: dict[str, Lesson] = field(default_factory=dict)
    outage: object = None
    nights_left: int = 0
    notice_at: str | None = None
    server: School | None = None

    def answer(self, asked):
        if self.outage:
            return self.outage(asked)
        if asked.path == "/":
            return page("教案目录", "", [(path, f"第{path[1:]}课") for path in self.standing()])
        if asked.path == self.notice_at:
            return page("提示", f"内容审核中，请稍后再来。{JUNK_WORD}")
        if not (lesson := self.lessons.get(asked.path)) or lesson.removal:
            return lesson.removal if lesson else Reply(status=404)
        html = page(f"第{asked.path[1:]}课 {lesson.name}", f"{lesson.text}。{lesson.word}。", [("/", "首页")])
        tag = '"1"' if self.has_stale_tags else f'"{zlib.crc32(html.encode())}"'
        is_same = asked.headers.get("If-None-Match") == tag
        return Reply(status=304) if is_same else Reply(html, 200, (*Reply().headers, ("ETag", tag)))

    def standing(self):
        return [path for path, lesson in self.lessons.items() if not lesson.removal]


def run_night(root, seeds):
    """What `kesou run` does, without Prefect."""
    workspace = Workspace.open(root)
    Importer(workspace, lambda _: None).add(workspace.folders)
    try:
        crawl(Path(root), seeds)
    except KesouError as error:
        if "Nothing could be fetched" not in str(error):
            raise
    build(Path(root))
    with workspace.writing():
        keep_house(workspace)


class Simulation:
    """`run` returns the faults found. `events` counts what happened, and `delays` the days until changes showed."""

    def __init__(self, folder, seed, sizes, days_apart=1):
        self.root, self.rng, self.days_apart = folder / "workspace", random.Random(seed), days_apart
        self.events, self.delays, self.faults = Counter(), [], []
        self.day = self._words = 0
        self._kill_in, self._victim, self._deck = None, None, []
        self.sites = [Site(has_stale_tags=number == 1) for number in range(len(sizes))]
        for site, size in zip(self.sites, sizes, strict=True):
            for _ in range(size):
                self._add(site)
        self.root.mkdir()
        self.drive = SimulatedDrive(self.root, random.Random(seed), self._word, self.events)
        (folder / "sitecustomize.py").write_text(CLOCK)
        self._path = os.pathsep.join([str(folder), *sys.path])

    def run(self, nights):
        with ExitStack() as stack:
            self.shop = School({"*": page("域名商城", f"好域名等你来买。{JUNK_WORD}", ["/buy", "/sell"])})
            for site in self.sites:
                routes = dict.fromkeys(["/robots.txt", "/sitemap.xml"], Reply(status=404))
                site.server = School(routes | {"*": lambda asked, site=site: self._serve(site, asked)})
            for server in (self.shop, *(site.server for site in self.sites)):
                stack.callback(server.server_close)
                stack.callback(server.shutdown)
            for night in range(nights):
                self.day = night * self.days_apart
                mishap = self._change_the_world(night, nights) if night else None
                # Loopback is private, and only the scope is to keep the shop out.
                (self.root / "kesou.toml").write_text(f"crawl.allow_private = true\n{self.drive.setting()}", "utf-8")
                is_complete = self._night(mishap)
                self._check(is_complete)
        return self.faults

    def _word(self):
        self._words += 1
        return "kq" + "".join("bcdfghjkmn"[int(digit)] for digit in f"{self._words:04}") + "x"

    def _text(self):
        return "".join(self.rng.choice(pack_texts())[start : start + 40] for start in range(0, 200, 40)).replace(
            "<", ""
        )

    def _add(self, site):
        lesson = Lesson(self._word(), self._word(), self._text(), self.day, changed=self.day)
        site.lessons[f"/{len(site.lessons)}"] = lesson

    def _next_outage(self):
        """Each kind comes once before any comes twice."""
        kinds = OUTAGES | {"shop": lambda _: moved(self.shop.url + "/", 302)}
        self._deck = self._deck or self.rng.sample(sorted(kinds), len(kinds))
        self.events[f"outage: {self._deck[-1]}"] += 1
        return kinds[self._deck.pop()]

    def _change_the_world(self, night, nights):
        rng, pace = self.rng, self.days_apart
        for site in self.sites:
            site.notice_at, site.nights_left = None, site.nights_left - 1
            if not (standing := site.standing()):
                continue
            if site.nights_left <= 0:
                # The last site is always well, and the others are for a night between two outages.
                is_hit = site is not self.sites[-1] and not site.outage and rng.random() < 0.15 * pace
                site.outage = self._next_outage() if is_hit else None
                site.nights_left = rng.randint(1, max(1, 5 // pace))
            lesson = site.lessons[path := rng.choice(standing)]
            event = rng.choices(["edit", "rewrite", "add", "remove", "notice", None], [2, 1, 2, 2, 1, 16 / pace**2])[0]
            if event == "add":
                self._add(site)
            elif event == "notice":
                site.notice_at = path
            elif not event or lesson.changed is not None or lesson.is_denied:
                continue
            elif event != "remove":
                lesson.word, lesson.text = self._word(), self._text() if event == "rewrite" else lesson.text
                lesson.changed, lesson.allowance = self.day, STALE_VALIDATOR * site.has_stale_tags
            elif len(standing) > 2:
                lesson.removal, lesson.changed = (
                    rng.choice([Reply(status=404), Reply(status=410), moved("/")]),
                    self.day,
                )
                lesson.allowance = 0
            else:
                continue
            self.events[event] += 1
        if night == nights // 3 and (nights - night) * pace > BELIEVED_AFTER:
            self._close(self.sites[0])
        self._edit_workspace()
        self.drive.change()
        return rng.choices(["kill", "wrong clock", None], [0.12, 0.04, 0.84])[0] if night != 2 else "kill"

    def _close(self, site):
        self.events["a site closes"] += 1
        site.outage = None
        for lesson in site.lessons.values():
            lesson.removal, lesson.changed, lesson.allowance = Reply(status=404), self.day, BELIEVED_AFTER

    def _edit_workspace(self):
        site, edit = self.sites[-1], self.rng.choice(["synonym", "deny", None, None, None, None])
        if edit == "synonym":
            with (self.root / "synonyms.txt").open("a", encoding="utf-8") as file:
                file.write(f"{self._word()} {self._word()}\n")
        elif edit == "deny":
            # The rule must not be the beginning of another lesson's address.
            path = self.rng.choice([path for path in site.lessons if len(path) > 2])
            kesou.open(self.root).deny(site.server.url + path)
            site.lessons[path].is_denied = True
        self.events.update([edit] if edit else [])

    def _serve(self, site, asked):
        if self._kill_in is not None:
            self._kill_in -= 1
            if not self._kill_in:
                self._kill()
        return site.answer(asked)

    def _kill(self):
        """All of the run, or only its parent, which lets the spider save half a night."""
        with suppress(psutil.NoSuchProcess):
            parent = psutil.Process(self._victim.pid)
            self._family = parent.children(recursive=True)
            for process in [parent, *self._family * self._kills_all]:
                with suppress(psutil.NoSuchProcess):
                    process.kill()

    def _night(self, mishap):
        self.events.update([mishap] if mishap else [])
        seeds = [f"{site.server.url}/" for site in self.sites]
        offset = (self.day + 365 * (mishap == "wrong clock")) * DAY
        environment = {"PYTHONPATH": self._path, "CLOCK_OFFSET": str(offset), "no_proxy": "127.0.0.1"}
        with patch.dict(os.environ, environment), time_machine.travel(time.time() + offset):
            if mishap != "kill":
                run_night(self.root, seeds)
                return True
            script = f"from support.simulation import run_night; run_night({str(self.root)!r}, {seeds!r})"
            snapshots, self._family = set(self.root.glob("data/snapshots/*")), []
            # By the number of a request or, if the crawl makes fewer, in the build.
            self._kill_in, self._kills_all = self.rng.randint(1, 16), self.rng.random() < 0.5
            with subprocess.Popen([sys.executable, "-c", script]) as self._victim:
                while self._victim.poll() is None:
                    if set(self.root.glob("data/snapshots/*")) - snapshots:
                        self._kill()
                    time.sleep(0.02)
            self._kill_in = None
            psutil.wait_procs(self._family, 20)
            return False

    def _check(self, is_complete):
        library = kesou.open(self.root)

        def finds(word, url):
            return url in [hit.url for hit in library.search(f'"{word}"').hits]

        def fault(text):
            self.faults.append(f"day {self.day}: {text}")

        lessons = {site.server.url + path: lesson for site in self.sites for path, lesson in site.lessons.items()}
        homes = {f"{site.server.url}/" for site in self.sites}
        for url, text in library.sql("SELECT url, text FROM pages WHERE state = 'indexed'").fetchall():
            if JUNK_WORD in text or not (url in lessons or url in homes or url.startswith("file:")):
                fault(f"junk is indexed at {url}")
        for text in self.drive.check(is_complete):
            fault(text)
        problems = dict(library.sql("SELECT site, problem FROM sites").fetchall())
        for site in self.sites:
            is_seen = is_complete and not site.outage
            if is_complete and site.standing() and bool(site.outage) != bool(problems[site.server.site]):
                fault(f"{site.server.url} has outage {site.outage} and problem {problems[site.server.site]}")
            for path, lesson in site.lessons.items():
                url = site.server.url + path
                is_found = finds(lesson.name, url)
                if lesson.is_denied:
                    if is_found:
                        fault(f"{url} is denied, and found")
                    continue
                if self.drive.is_rolled_back:
                    continue
                if lesson.is_listed and not lesson.removal and not is_found:
                    fault(f"{url} exists, and is not found")
                lesson.is_listed |= is_found
                if lesson.changed is None:
                    if lesson.removal and is_found:
                        fault(f"{url} is back after its removal")
                elif not is_found if lesson.removal else finds(lesson.word, url):
                    self.delays.append(self.day - lesson.changed)
                    lesson.changed = None
                elif is_seen and path != site.notice_at and self.day >= self._deadline(lesson):
                    fault(f"the change of {url} on day {lesson.changed} does not show")

    def _deadline(self, lesson):
        """The first run after it must show a change. A new lesson is on its home page, which every run reads."""
        if not lesson.is_listed:
            return lesson.changed + 2 * self.days_apart
        revisit = min((lesson.changed - lesson.born) / 2 + 3, LONGEST_REVISIT)
        return lesson.changed + revisit + lesson.allowance + self.days_apart * bool(lesson.allowance)
