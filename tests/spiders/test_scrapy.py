"""The crawl as Scrapy runs it: the user's own components, the guard on connections, and what a run reports."""

import re
import shutil
from pathlib import Path

import pytest

from kesou.storage.errors import KesouError
from kesou.storage.raw import raw_pages
from kesou.storage.reasons import Reason
from kesou.storage.wordings import worded
from kesou.storage.workspace import Workspace
from support.sample_files import pptx_file
from support.school import LESSON, NEWS, Reply, crawl, page, sql, states, teach
from support.workspaces import build

MANUAL = (Path(__file__).parents[2] / "docs" / "crawling.md").read_text("utf-8").partition("## Your own Scrapy")[2]


def test_the_manuals_middleware_works(serve, tmp_path):
    def members_only(asked):
        return page("教案", LESSON) if asked.headers.get("X-Library-Key") == "our key" else Reply(status=403)

    school = serve({"/": page("首页", NEWS, ["/a", "/a?print=1"]), "/a": members_only})
    code, settings = (re.search(f"```{kind}\n(.*?)```", MANUAL, re.S)[1] for kind in ("python", "toml"))
    (tmp_path / "library_key.py").write_text(code.replace("lessons.school.example", school.site))
    (tmp_path / "kesou.toml").write_text(settings)
    assert crawl(tmp_path, [f"{school.url}/"]).stored == 2
    assert school.paths() == ["/", "/a"]
    assert sql(tmp_path, "SELECT reason FROM frontier WHERE state = 'refused'") == [
        ("dropped by a middleware: a print view",)
    ]


def test_a_component_that_cannot_be_loaded_is_named(serve, tmp_path):
    with pytest.raises(KesouError, match=r"nowhere.*\[crawl.scrapy\]"):
        crawl(tmp_path, [f"{serve({}).url}/"], 'crawl.scrapy={ITEM_PIPELINES={"nowhere.Pipeline"=1}}')


RESOLVER = """
import socket

class Intranet:
    '''Stands in for a name server that gives a public name a private address.'''

    def __init__(self):
        lookup = socket.getaddrinfo
        socket.getaddrinfo = lambda host, *rest, **options: lookup("127.0.0.1", *rest, **options)

    def process_request(self, request):
        if request.url.endswith("/old"):
            return request.replace(url=request.url.replace("/old", "/new"))
"""


def test_the_guard_judges_the_address_that_a_name_resolves_to(serve, tmp_path):
    inner = serve({"/": page("内网", LESSON)})
    disguised = f"http://intranet.test:{inner.server_port}/"
    school = serve({"/": page("首页", NEWS, [disguised, "/old"]), "/new": page("教案", LESSON)})
    (tmp_path / "names.py").write_text(RESOLVER)
    settings = "crawl.scope=web", 'crawl.scrapy={DOWNLOADER_MIDDLEWARES={"names.Intranet"=1}}'
    assert crawl(tmp_path, [f"{school.url}/"], *settings).stored == 2
    assert inner.log == []
    assert sql(tmp_path, "SELECT reason FROM frontier WHERE url = ?", disguised) == [(worded(Reason.PRIVATE_ADDRESS),)]
    crawl(tmp_path, [f"{school.url}/"], *settings, "crawl.allow_private=true")
    assert inner.paths() == ["/"]


@pytest.mark.slow
def test_an_interrupted_crawl_reports_what_it_stored(serve, tmp_path):
    cookie = (*Reply().headers, ("Set-Cookie", "session=secret"))
    school = serve({"/": page("目录", "", [f"/{n}" for n in range(60)]), "*": Reply(page("教案", LESSON), 200, cookie)})
    reports = []

    def interrupt(progress):
        reports.append(progress)
        if progress.stored > 3 and not progress.stopped_by:
            raise KeyboardInterrupt

    with pytest.raises(KeyboardInterrupt):
        crawl(tmp_path, [f"{school.url}/"], "crawl.delay=0.1", on_progress=interrupt)
    assert (reports[-1].stopped_by, reports[-1].expected) == ("an interruption", 61)
    assert reports[-1].stored == len(states(tmp_path))
    headers = b"".join(raw_pages(Workspace.open(tmp_path)).read(["headers"])["headers"].to_pylist())
    assert b"Content-Type" in headers
    assert b"secret" not in headers


def test_the_spider_and_the_build_agree_on_what_is_on_the_topic(serve, tmp_path):
    teach(tmp_path)
    texts = [
        LESSON,
        "等比数列的前n项和公式由首项与公比决定，求和时常用错位相减。",
        NEWS,
        "食堂供应红烧肉。",
    ]
    school = serve({f"/{number}": page(text[:4], text) for number, text in enumerate(texts)})
    progress = crawl(tmp_path, [f"{school.url}/{number}" for number in range(len(texts))])
    build(tmp_path)
    rows = sql(tmp_path, "SELECT pages.state FROM pages JOIN frontier USING (url) ORDER BY frontier.relevance DESC")
    assert rows == [("indexed",)] * 2 + [("off_topic",)] * 2
    assert progress.on_topic == 2


@pytest.mark.slow
def test_what_a_lost_part_held_is_fetched_again(serve, tmp_path):
    def tagged(asked):
        html = page("首页", NEWS, ["/a", "/b"]) if asked.path == "/" else page(asked.path, LESSON)
        return (
            Reply(status=304)
            if "If-None-Match" in asked.headers
            else Reply(html, 200, (*Reply().headers, ("ETag", "1")))
        )

    school = serve(dict.fromkeys(["/", "/a", "/b"], tagged))
    seeds, data = [f"{school.url}/"], tmp_path / "data"
    crawl(tmp_path, seeds, "crawl.max_pages=2")
    first_parts = list((data / "raw").iterdir())
    shutil.rmtree(data / "frontier")
    (data / "link_scorer.npz").write_bytes((data / "link_scorer.npz").read_bytes()[:999])
    assert crawl(tmp_path, seeds).stored == 1
    assert crawl(tmp_path, seeds, refresh=True).unchanged == 3
    for part in first_parts:
        part.unlink()
    assert crawl(tmp_path, seeds).stored == 2


def test_the_build_does_not_read_again_what_the_spider_has_read(serve, tmp_path):
    slides = Reply(pptx_file("椭圆", "椭圆的离心率小于一。"), headers=())
    school = serve({"/": page("首页", NEWS, ["/a", "/b.pptx"]), "/a": page("教案", LESSON), "/b.pptx": slides})
    crawl(tmp_path, [f"{school.url}/"])
    assert build(tmp_path)["extract"].worked == 1
    query = "SELECT * EXCLUDE (reader) FROM _documents ORDER BY url"
    from_the_crawl = sql(tmp_path, query)
    assert build(tmp_path, fresh=True)["extract"].worked == 3
    assert sql(tmp_path, query) == from_the_crawl
