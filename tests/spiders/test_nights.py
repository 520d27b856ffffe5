"""Run after run: revisits, outages, stops and kills."""

import itertools
import os
import signal
import subprocess
import sys
import threading
import zlib
from pathlib import Path

import psutil
import pytest

from kesou.spiders.feedback import rescore
from kesou.storage.errors import KesouError
from kesou.storage.repair import repair
from kesou.storage.snapshots import current_snapshot
from kesou.storage.workspace import Workspace
from support.commands import wait_for
from support.school import LESSON, NEWS, Reply, crawl, page, sql, states, teach
from support.workspaces import build, lessons


def tagged(html):
    tag = f'"{zlib.crc32(html.encode())}"'
    headers = (*Reply().headers, ("ETag", tag))
    return lambda asked: Reply(status=304) if asked.headers.get("If-None-Match") == tag else Reply(html, 200, headers)


@pytest.mark.slow
def test_a_refresh_stores_only_what_changed_and_rechecks_what_is_missing(serve, tmp_path):
    sessions, paths = itertools.count(), ["/tagged", "/plain", "/edited", "/removed", "/slip"]
    school = serve({path: page(path, LESSON) for path in paths} | {"/tagged": tagged(page("甲", LESSON))})
    school.pages["/"] = lambda _: page("首页", "", [f"{path};jsessionid=A{next(sessions)}" for path in paths])
    seeds = [f"{school.url}/"]
    assert crawl(tmp_path, seeds).stored == 6
    first_parts = list(tmp_path.glob("data/raw/*.parquet"))

    slips = iter([Reply(status=404)])
    school.pages |= {
        "/edited": page("新", NEWS),
        "/removed": None,
        "/slip": lambda _: next(slips, page("/slip", LESSON)),
    }
    school.log.clear()
    crawl(tmp_path, seeds)
    assert school.paths() == ["/"]

    progress = crawl(tmp_path, seeds, refresh=True)
    assert (progress.fetched, progress.stored, progress.unchanged, progress.failed) == (6, 2, 3, 1)
    assert sql(tmp_path, "SELECT url FROM fetches WHERE status = 304") == [(f"{school.url}/tagged",)]
    expected = {school.url + path: "gone" if path == "/removed" else "live" for path in ["/", *paths]}
    assert states(tmp_path) == expected
    assert len(list((tmp_path / "data" / "frontier").iterdir())) == 1

    # The pages of a damaged part are fetched again, though later rows say that they have not changed.
    for part in first_parts:
        os.truncate(part, 500)
    assert len(repair(Workspace.open(tmp_path))) == len(first_parts)
    crawl(tmp_path, seeds)
    assert states(tmp_path) == expected | {f"{school.url}/removed": "failed"}


@pytest.mark.slow
def test_pages_outlast_nights_of_errors_that_fail_the_run_and_then_only_the_410_goes(serve, tmp_path):
    pages = {"/": page("首页", NEWS, ["/a", "/b"]), "/a": page("甲", LESSON), "/b": page("乙", NEWS * 2)}
    school = serve(pages)
    seeds = [f"{school.url}/"]
    crawl(tmp_path, seeds)
    well = states(tmp_path)
    for status, robots in ((500, 404), (503, 503)):
        school.pages = {"*": Reply(status=status), "/robots.txt": Reply(status=robots)}
        with pytest.raises(KesouError, match=f"{school.site}/.*HTTP {status}"):
            crawl(tmp_path, seeds, refresh=True)
        assert states(tmp_path) == well
    school.pages = pages | {"/b": Reply(status=410)}
    crawl(tmp_path, seeds, refresh=True)
    assert states(tmp_path) == well | {f"{school.url}/b": "gone"}
    assert sql(tmp_path, "SELECT problem FROM sites") == [(None,)]


@pytest.mark.parametrize(
    ("victim", "blow"), [("all", signal.SIGKILL), ("parent", signal.SIGKILL), ("all", signal.SIGINT)]
)
@pytest.mark.slow
def test_after_a_kill_the_next_run_stores_every_page_once(serve, tmp_path, victim, blow):
    pages, gate = lessons(80, site=""), threading.Event()

    def answer(asked):
        if len(school.log) > 52:
            gate.wait()
        return pages.get(asked.path, Reply(status=404))

    school = serve({"/": page("目录", "", list(pages)), "*": answer})
    script = f"from support.school import crawl; crawl({str(tmp_path)!r}, ['{school.url}/'])"
    with subprocess.Popen(
        [sys.executable, "-c", script], cwd=Path(__file__).parents[1], stderr=subprocess.DEVNULL
    ) as run:
        try:
            wait_for(lambda: len(school.log) > 52 and any(tmp_path.glob("data/raw/*.parquet")))
            parent = psutil.Process(run.pid)
            family = parent.children(recursive=True)
            for process in [parent, *parent.children()] if victim == "all" else [parent]:
                process.send_signal(blow)
            wait_for(lambda: not any(map(is_alive, family)), 20)
        finally:
            gate.set()
    saved = set(states(tmp_path))
    school.log.clear()
    crawl(tmp_path, [f"{school.url}/"])
    assert sql(tmp_path, "SELECT count(*), count(DISTINCT url) FROM fetches WHERE key IS NOT NULL") == [(81, 81)]
    assert saved & {school.url + path for path in school.paths()} == {f"{school.url}/"}


def is_alive(process):
    try:
        return process.status() != psutil.STATUS_ZOMBIE
    except psutil.NoSuchProcess:
        return False


def test_a_build_raises_the_links_of_good_hubs(serve, tmp_path):
    teach(tmp_path)
    hub = page("目录", "", [("/a", "等差数列"), ("/b", "等差数列的公差"), ("/later", "其他")])
    school = serve({"/": hub, "/a": page("等差数列", LESSON), "/b": page("公差", "首项与公差决定等差数列的通项公式。")})
    crawl(tmp_path, [f"{school.url}/"], "crawl.max_pages=3")
    build(tmp_path)
    waiting = "SELECT url, priority FROM frontier WHERE state = 'waiting'"
    [(url, before)] = sql(tmp_path, waiting)
    workspace = Workspace.open(tmp_path)
    assert rescore(workspace, current_snapshot(workspace)) == 1
    assert url.endswith("/later")
    assert sql(tmp_path, waiting)[0][1] > before
