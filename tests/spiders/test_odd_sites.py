"""One crawl and one build of several odd sites; each test looks at one of their oddities."""

import gzip
import itertools
import ssl
import time
import warnings
from datetime import UTC, datetime
from types import SimpleNamespace

import pytest
import trustme
from typer.testing import CliRunner

from kesou.cli import app
from support.sample_files import doc_file
from support.school import LESSON, NEWS, Reply, crawl, moved, page, sql
from support.workspaces import build

XML = (("Content-Type", "application/xml"),)
HTML = Reply().headers


def article(title, **options):
    return page(title, f"{title}。{LESSON}", **options)


def calendar(asked):
    month = int(asked.path.rpartition("=")[2])
    return page(f"校历 {2020 + month // 12}年{month % 12 + 1}月", "", [(f"/cal?m={month + 1}", "下个月")])


def tls(not_after=None, version=None):
    context = ssl.SSLContext(ssl.PROTOCOL_TLS_SERVER)
    dates = {"not_before": datetime(2001, 1, 1, tzinfo=UTC), "not_after": not_after} if not_after else {}
    AUTHORITY.issue_cert("127.0.0.1", **dates).configure_cert(context)
    if version:
        with warnings.catch_warnings(action="ignore"):
            context.set_ciphers("ALL:@SECLEVEL=0")
            context.minimum_version = context.maximum_version = version
    return context


AUTHORITY = trustme.CA()


def main_pages(private):
    sessions, cookie = itertools.count(), (("Location", "/gate"), ("Set-Cookie", "seen=1"))
    word_headers = (
        *HTML,
        ("Content-Disposition", "attachment; filename=" + "教案.doc".encode("gbk").decode("latin-1")),
    )
    pages = {
        "/gbk": Reply(
            page("学科", "", [("list.asp?km=物理", "物理"), "kept.asp?km=%CA%FD%d1%A7"]).encode("gbk"),
            headers=(("Content-Type", "text/html; charset=gb2312"),),
        ),
        "/sessions": lambda _: page(
            "会话", "", [f"/one;jsessionid=AB{next(sessions)}.n2", "/one?PHPSESSID=a1", "/one?sid=12"]
        ),
        "/noscript": article("甲", head='<noscript><meta http-equiv="refresh" content="0;url=/nojs"></noscript>'),
        "/slow-refresh": article("乙", head='<meta http-equiv="refresh" content="60;url=/">'),
        "/offer": page("下载", NEWS, [("/download.jsp?id=3", "下载")]),
        "/meta-noindex": article("丙", head='<meta name="ROBOTS" content="NOINDEX">', links=["/after-noindex"]),
        "/meta-nofollow": article("丁", head='<meta name="robots" content="nofollow">', links=["/never"]),
        "/header-none": Reply(article("戊", links=["/never"]), headers=(*HTML, ("X-Robots-Tag", "noindex, nofollow"))),
        "/canonical": article("己", head='<link rel="canonical" href="http://localhost:1313/x">'),
        "/inward": page("内网", "", [f"{private.url}/linked", f"http://localhost:{private.server_port}/named"]),
        "/redirect-inward": moved(f"{private.url}/redirected"),
        "/old": moved("/new"),
        "/loop": moved("/loop", 302),
        "/gate": lambda asked: article("门") if "Cookie" in asked.headers else Reply(status=302, headers=cookie),
        "/huge": "长" * 400_000,
        "/bomb": Reply(gzip.compress(b" " * 5_000_000), headers=(*HTML, ("Content-Encoding", "gzip"))),
        "/zipped": Reply(gzip.compress(article("压").encode()), headers=(*HTML, ("Content-Encoding", "gzip"))),
        "/photo": Reply(b"\xff\xd8" * 999, headers=(("Content-Type", "image/jpeg"),)),
        "/secret/plan": article("密"),
        "/cal?m=0": calendar,
    }
    links = [*pages, "/film.mp4", "/denied/a"]
    feed = '<link rel="alternate" type="application/rss+xml" href="/rss">'
    found = ["/list.asp?km=%CE%EF%C0%ED", "/kept.asp?km=%CA%FD%d1%A7", "/one", "/one?sid=12", "/after-noindex", "/new"]
    return pages | {
        **{path: article(f"第{number}课") for number, path in enumerate([*found, "/mapped", "/fed"])},
        **{f"/cal?m={month}": calendar for month in range(500)},
        "/": page("首页", "", links, feed),
        "/download.jsp?id=3": Reply(doc_file(LESSON), headers=word_headers),
        "/robots.txt": lambda asked: f"User-agent: *\nDisallow: /secret\nSitemap: http://{asked.headers['Host']}/maps",
        "/maps": Reply("<sitemapindex><sitemap><loc>/map.gz</loc></sitemap></sitemapindex>", headers=XML),
        "/map.gz": Reply(gzip.compress(b"<urlset><url><loc>/mapped</loc></url></urlset>"), headers=()),
        "/rss": Reply("<rss><channel><item><title>新课</title><link>/fed</link></item></channel></rss>", headers=XML),
    }


@pytest.fixture(scope="module")
def web(serve, tmp_path_factory):
    root, private, expired = tmp_path_factory.mktemp("odd"), serve({}), datetime(2002, 1, 1, tzinfo=UTC)
    sites = {
        "main": serve(main_pages(private)),
        "stub": serve({"/": '<script>location.href="/web/index.jsp"</script>', "/web/index.jsp": article("庚")}),
        "frames": serve({"/": '<frameset><frame src="a"><frame src="b"></frameset>', "/a": article("辛"), "/b": NEWS}),
        "soft": serve({"/": page("首页", NEWS, ["x/"]), "*": page("提示", "页面不存在", [("more/", "返回")])}),
        "echo": serve({"*": page("欢迎", NEWS, [("a/", "甲"), ("b/", "乙")])}),
        "closed": serve({"/robots.txt": Reply(status=503), "/": article("壬")}),
        "hung": serve({"/": lambda _: time.sleep(20) or ""}),
        "secure": serve({"/": article("癸")}, tls()),
        "expired": serve({"/": article("子")}, tls(expired)),
        "excused": serve({"/": article("丑")}, tls(expired)),
        "ancient": serve({"/": article("寅")}, tls(version=ssl.TLSVersion.TLSv1)),
    }
    (root / "kesou.toml").write_text(
        f'dedup.enabled = false\n[crawl]\nmax_megabytes = 1\nmax_pages = 300\ndeny = ["*/denied/*"]\n'
        f'[crawl.sites."{sites["excused"].site}"]\nverify_certificate = false\n'
        f'[crawl.sites."{sites["hung"].site}"]\ntimeout = 2\n'
    )
    with AUTHORITY.cert_pem.tempfile() as trusted, pytest.MonkeyPatch.context() as patch:
        patch.setenv("SSL_CERT_FILE", trusted)
        progress = crawl(root, [f"{site.url}/" for site in sites.values()])
    build(root)
    return SimpleNamespace(root=root, private=private, progress=progress, **sites)


def column(web, name, path, site=None, view="pages"):
    rows = sql(web.root, f"SELECT {name} FROM {view} WHERE url = ?", (site or web.main).url + path)
    return rows[-1][0] if rows else None


def report(web, site):
    return " ".join(sql(web.root, "SELECT problem, next_step FROM sites WHERE site = ?", site.site)[0])


@pytest.mark.parametrize(
    "path",
    [
        *("/list.asp?km=%CE%EF%C0%ED", "/kept.asp?km=%CA%FD%d1%A7", "/noscript", "/slow-refresh", "/canonical"),
        *("/after-noindex", "/meta-nofollow", "/mapped", "/fed", "/gate", "/zipped", "/new"),
    ],
)
def test_pages_that_are_easily_missed_are_indexed(web, path):
    assert column(web, "state", path) == "indexed"


def test_session_ids_make_no_new_pages(web):
    assert sorted(path for path in web.main.paths() if path.startswith("/one")) == ["/one", "/one?sid=12"]


def test_a_script_stub_is_followed_and_not_indexed(web):
    assert [column(web, "state", path, web.stub) for path in ("/", "/web/index.jsp")] == ["redirect", "indexed"]


def test_a_mislabelled_download_is_read_as_word_and_tied_to_its_page(web):
    found = column(web, "[filetype[:3], title, offered_by]", "/download.jsp?id=3")
    assert found == ["doc", "教案", f"{web.main.url}/offer"]


def test_frames_are_followed(web):
    assert sorted(web.frames.paths()) == ["/", "/a", "/b"]


def test_traps_are_not_indexed_and_do_not_eat_the_budget(web):
    assert web.progress.fetched < 80
    assert web.soft.paths() == ["/", "/x/"]
    assert column(web, "state", "/x/", web.soft) == "error_page"
    assert len([path for path in web.main.paths() if path.startswith("/cal")]) <= 2
    assert column(web, "state", "/cal?m=0") == "list_page"
    assert len(web.echo.paths()) < 16


def test_noindex_and_nofollow_are_obeyed(web):
    assert [column(web, "state", path) for path in ("/meta-noindex", "/header-none")] == ["noindex", "noindex"]
    assert not {"/never", "/nojs"} & set(web.main.paths())


def test_private_hosts_that_no_seed_names_are_not_asked(web):
    assert web.private.log == []
    for path in ("/linked", "/redirected"):
        assert "private" in column(web, "reason", path, web.private, "frontier")


@pytest.mark.parametrize(
    ("path", "reason"), [("/secret/plan", "robots.txt"), ("/film.mp4", "video"), ("/denied/a", "crawl.deny")]
)
def test_refusals_are_recorded_without_a_request(web, path, reason):
    assert path not in web.main.paths()
    assert reason in column(web, "reason", path, view="frontier")


@pytest.mark.parametrize(
    ("path", "reason"), [("/huge", "larger than 1 MB"), ("/bomb", "larger"), ("/loop", "loop"), ("/photo", "image")]
)
def test_a_page_past_a_limit_gets_a_reason(web, path, reason):
    assert column(web, "state", path) != "indexed"
    assert reason in column(web, "max(error)", path, view="fetches")


def test_links_to_an_old_address_count_for_the_new_one(web):
    assert sql(web.root, "SELECT source FROM links WHERE target = ?", f"{web.main.url}/new") == [(f"{web.main.url}/",)]


def test_a_site_whose_robots_file_fails_is_put_off(web):
    assert web.closed.paths() == []
    assert "503" in report(web, web.closed)


def test_a_hung_site_stalls_no_other(web):
    assert "timed out after 2 s" in report(web, web.hung)
    assert any(0 < asked.at - web.hung.log[1].at < 2 for asked in web.main.log)


def test_certificates_are_verified_unless_a_site_is_excused(web):
    assert [site.paths() for site in (web.secure, web.excused, web.expired, web.ancient)] == [["/"], ["/"], [], []]
    assert "expired" in report(web, web.expired)
    assert f'verify_certificate = false under [crawl.sites."{web.expired.site}"]' in report(web, web.expired)
    assert "TLS older than 1.2" in report(web, web.ancient)


def test_the_user_agent_is_honest(web):
    assert {asked.headers["User-Agent"].partition("/")[0] for asked in web.main.log} == {"Kesou"}


def say(web, *arguments):
    result = CliRunner().invoke(app, [*arguments, "-w", str(web.root)], catch_exceptions=False)
    return result.stdout


def test_status_shows_the_snapshot_and_each_failure_with_its_next_step(web):
    output = say(web, "status")
    assert all(words in output for words in ("Snapshot", " indexed", web.main.site, "verify_certificate"))
    assert f"{web.main.site}:" not in output


@pytest.mark.parametrize(
    ("path", "words"),
    [
        ("/list.asp?km=物理", ["/gbk as “物理”", "HTTP 200, stored", "indexed"]),
        ("/secret/plan", ["refused: disallowed by robots.txt", "not in the index"]),
        ("/old", ["HTTP 301, redirects to", "/new"]),
        ("/unheard-of", ["no fetched page links to it"]),
    ],
)
def test_why_tells_an_address_its_story(web, path, words):
    output = say(web, "why", web.main.url + path)
    assert [word for word in words if word not in output] == []
