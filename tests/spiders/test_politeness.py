"""Politeness, budgets and the proxy."""

import itertools
import os
import time
from unittest.mock import patch

import pytest

from kesou.storage.errors import KesouError
from kesou.storage.headers import retry_after
from kesou.storage.reasons import Reason
from kesou.storage.wordings import worded
from support.school import LESSON, NEWS, Reply, crawl, moved, page, sql, teach


def gaps(log):
    return [later - earlier for earlier, later in itertools.pairwise(sorted(asked.at for asked in log))]


@pytest.mark.slow
def test_crawl_delay_and_retry_after_are_kept(serve, tmp_path):
    spaced = serve({"/robots.txt": "User-agent: *\nCrawl-delay: 3", "/": page("甲", NEWS)})
    replies = iter([Reply(status=429, headers=(("Retry-After", "2"),))])
    busy = serve({"/": lambda _: next(replies, page("乙", NEWS))})
    progress = crawl(tmp_path, [f"{spaced.url}/", f"{busy.url}/"], "crawl.max_pages=2")
    assert (progress.fetched, progress.stored) == (2, 2)
    assert min(gaps(spaced.log)) >= 3
    assert busy.paths() == ["/", "/"]
    assert gaps(busy.log)[1] >= 2


def test_a_long_retry_after_ends_the_run_and_binds_the_next(serve, tmp_path):
    school = serve({"/": Reply(status=429, headers=(("Retry-After", "3600"),))})
    for cause in ("429", "Retry-After"):
        with pytest.raises(KesouError, match=cause):
            crawl(tmp_path, [f"{school.url}/"])
    assert len(school.log) == 2


@pytest.mark.parametrize(
    ("value", "seconds"),
    [(b"7", 7), (b"Thu, 01 Jan 1970 00:01:40 GMT", 60), (b"Thu Jan  1 00:01:40 1970", 60), (b"soon", 0)],
)
def test_retry_after_is_seconds_or_a_date_in_any_time_zone(value, seconds):
    try:
        with patch.dict(os.environ, TZ="CST-8"):
            time.tzset()
            assert retry_after(b"Retry-After: %b\r\n" % value, answered_at=40) == seconds
    finally:
        time.tzset()


def test_hosts_on_one_server_share_its_delay(serve, tmp_path):
    schools = [serve({"/": page("首页", NEWS, ["/a"]), "/a": NEWS}) for _ in range(2)]
    crawl(tmp_path, [f"{school.url}/" for school in schools], "crawl.delay=0.3", "crawl.max_pages=4")
    log = [asked for school in schools for asked in school.log]
    assert len(log) == 6
    assert sum(gaps(log)) > 4.5 * 0.3


def test_a_small_budget_goes_to_the_lesson_plan_and_is_not_overshot(serve, tmp_path):
    teach(tmp_path)
    links = [*((f"/news/{n}.html", f"学校新闻：第{n}届运动会") for n in range(200)), ("/p/9.html", "等差数列教案")]
    school = serve({"/": page("首页", "", links), "/p/9.html": page("教案", LESSON), "*": page("新闻", NEWS)})
    progress = crawl(tmp_path, [f"{school.url}/"], "crawl.max_pages=5")
    assert school.paths()[:2] == ["/", "/p/9.html"]
    assert (len(school.log), progress.fetched, progress.stopped_by) == (6, 5, "the page budget")


def test_the_time_budget_stops_a_run(serve, tmp_path):
    school = serve({"*": lambda asked: page(asked.path, NEWS, [f"/{len(school.log)}"])})
    assert crawl(tmp_path, [f"{school.url}/"], "crawl.max_minutes=0.02").stopped_by == "the time budget"


def test_behind_a_proxy_names_pass_and_private_literals_do_not(serve, tmp_path, monkeypatch):
    private = serve({})
    inward = [f"{private.url}/", f"http://localhost:{private.server_port}/"]
    proxy = serve(
        {
            "http://old.test/": moved("http://new.old.test/"),
            "http://new.old.test/": page("首页", NEWS, ["/a", "http://other.test/", *inward]),
            "http://new.old.test/a": NEWS,
        }
    )
    for name in ("http_proxy", "https_proxy"):
        monkeypatch.setenv(name, proxy.url)
    assert crawl(tmp_path, ["http://old.test/"]).stored == 2
    assert {asked.path.split("/")[2] for asked in proxy.log} == {"old.test", "new.old.test"}
    reasons = dict(sql(tmp_path, "SELECT url, reason FROM frontier WHERE state = 'refused'"))
    assert reasons == dict.fromkeys(inward, worded(Reason.PRIVATE_ADDRESS)) | {
        "http://other.test/": "outside the seeds' sites (crawl.scope)"
    }


def test_no_seeds_is_one_clear_line(tmp_path):
    with pytest.raises(KesouError, match="no seeds"):
        crawl(tmp_path, [])
