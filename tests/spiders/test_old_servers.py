"""One crawl of sites that answer as old school servers do; each test looks at one of their ways."""

import gzip
import shutil
import ssl
from datetime import UTC, datetime
from types import SimpleNamespace
from urllib.parse import parse_qs

import pytest
import trustme
from typer.testing import CliRunner

from kesou.cli import app
from kesou.storage.errors import KesouError
from kesou.storage.runs import StageRecord
from kesou.storage.workspace import Workspace
from support.sample_files import doc_file
from support.school import LESSON, NEWS, Reply, crawl, moved, page, sql, states

HTML = Reply().headers
SESSION = "/(S(abcdefghijklmnopqrstuvwx))"
TOKEN = ";jsessionid=0A1B2C3D4E5F60718293A4B5C6D7E8F9"
WALL = "<script>document.cookie='pass='+(6*7);location.reload()</script>"
CODE_FORM = '<title>附件下载</title><p>请输入验证码下载附件</p><input name="code"><img src="/code.jpg">'
JPEG = Reply(b"\xff\xd8\xff\xe0" + bytes(999), headers=(("Content-Type", "image/jpeg"),))
GRID_PAGES = 12


def raw(title, *lines, after=b""):
    body = page(title, LESSON).encode()
    length = b"Content-Length: %d" % len(body)
    head = [b"HTTP/1.1 200 OK", b"Content-Type: text/html", length, *(line or length for line in lines)]
    return b"\r\n".join([*head, b"", body + after])


def grid(asked):
    """An ASP.NET GridView of 60 lessons. Its pager has only numbers, and the page's state comes back with the form."""
    form = {name: values[0] for name, values in parse_qs(asked.body.decode(), encoding="gbk").items()}
    number = int(form.get("__EVENTARGUMENT", "Page$1").removeprefix("Page$"))
    if number > 1 and (form["__VIEWSTATE"], form["subject"]) != (f"state{number - 1}", "数学"):
        return Reply(status=500)
    rows = "".join(f'<tr><td><a href="show.aspx?id={n}">第{n}课教案</a>' for n in range(5 * number - 5, 5 * number))
    pager = "".join(
        f"<a href=\"javascript:__doPostBack('gv','Page${n}')\">{n}</a> "
        for n in range(1, GRID_PAGES + 1)
        if n != number
    )
    html = (
        f'<meta charset="gb2312"><title>教案列表</title><form method="post" action="./list.aspx">'
        f'<input type="hidden" name="__VIEWSTATE" value="state{number}"><select name="subject"><option>数学</select>'
        "<a href=\"javascript:__doPostBack('delete','')\">删除</a><input type=submit name=send value=提交>"
        f"<table>{rows}</table>{pager}</form>"
    )
    return Reply(html.encode("gbk"), headers=(("Content-Type", "text/html"),))


def gbk_gate(asked):
    cookie = "name=" + "访客".encode("gbk").decode("latin-1")
    if asked.headers.get("Cookie") == cookie:
        return page("门", LESSON)
    return Reply(status=302, headers=(("Location", "/"), ("Set-Cookie", cookie)))


def cookieless(asked):
    if not asked.path.startswith(f"/app{SESSION}/"):
        return moved(asked.path.replace("/app", f"/app{SESSION}", 1), 302)
    return page(asked.path[-6:], LESSON, ["a.aspx", "b.aspx"])


def own_pages_only(asked):
    is_own = asked.headers.get("Referer") == f"http://{asked.headers['Host']}/offer"
    return Reply(doc_file(LESSON), headers=()) if is_own else Reply("禁止盗链", 403)


def rsa_only():
    context = ssl.SSLContext(ssl.PROTOCOL_TLS_SERVER)
    context.maximum_version = ssl.TLSVersion.TLSv1_2
    context.set_ciphers("AES128-GCM-SHA256")
    trustme.CA().issue_cert("127.0.0.1", key_type=trustme.KeyType.RSA).configure_cert(context)
    return context


@pytest.fixture(scope="module")
def web(serve, tmp_path_factory):
    files = [("/a.doc", "学案"), ("/lost.doc", "试卷"), ("/download.jsp?id=1", "课件.ppt"), ("/pack.zip", "全部资料")]
    twice = gzip.compress(gzip.compress(page("压", LESSON).encode()))
    main = {
        "/offer": page("资料", f'{LESSON}<img src="/banner.jpg">', [*files, ("/scan.jpg", "附件1.jpg")]),
        "/twice": Reply(twice, headers=(*HTML, ("Content-Encoding", "gzip, gzip"))),
        "/accepted": Reply(page("收", LESSON), 202),
        **{f"/lesson?session_id={number}": page(f"第{number}讲", LESSON) for number in (1, 2)},
        "/how": page("如何制作验证码", LESSON * 9 + "验证码<input>"),
        "/stuck": page("列表", NEWS) + '<a href="javascript:goPage(2)">下一页</a><script src="/p.js"></script>',
    }
    rules = "User-agent: Kesou/0.1.0\nDisallow: /内部\n\nUser-agent: *\nDisallow: /open"
    hidden = ["/内部/a", "/%C4%DA%B2%BF/a"]
    sites = {
        "main": serve(
            main
            | {"/": page("首页", "", list(main)), "/a.doc": own_pages_only, "/download.jsp?id=1": CODE_FORM}
            | {"/scan.jpg": JPEG, "/banner.jpg": JPEG}
        ),
        "trailing": serve({"/": raw("甲", after=b"\r\n<!-- 0.01 s -->")}),
        "repeated": serve({"/": raw("乙", b"")}),
        "cookie": serve({"/": gbk_gate}),
        "aspnet": serve({"/": moved("/app/a.aspx"), "/robots.txt": Reply(status=404), "*": cookieless}),
        "java": serve({"/": page("首页", NEWS, [f"/a{TOKEN}"]), "/a": Reply(status=403), f"/a{TOKEN}": LESSON}),
        "grid": serve({"/": moved("/list.aspx"), "/list.aspx": grid, "*": lambda asked: page(asked.path, LESSON)}),
        "robots": serve({"/robots.txt": Reply(rules.encode("gbk")), "/": page("首页", NEWS, [*hidden, "/open"])}),
        "slow": serve({"/robots.txt": "User-agent: *\nCrawl-delay: 600", "/": page("首页", NEWS, ["/a"])}),
        "rsa": serve({"/": page("旧", LESSON)}, rsa_only()),
        **{f"wall{status}": serve({"*": Reply(WALL, status)}) for status in (200, 412, 521)},
    }
    root = tmp_path_factory.mktemp("old")
    (root / "kesou.toml").write_text(
        f'[crawl]\nrender = "never"\n[crawl.sites."{sites["rsa"].site}"]\nverify_certificate = false\n'
    )
    crawl(root, [f"{site.url}/" for site in sites.values()])
    return SimpleNamespace(root=root, states=states(root), **sites)


def problem(web, site):
    return " ".join(sql(web.root, "SELECT problem, next_step FROM sites WHERE site = ?", site.site)[0])


@pytest.mark.parametrize(
    ("site", "path"),
    [
        *(("main", path) for path in ("/a.doc", "/twice", "/accepted", "/how")),
        *(("main", f"/lesson?session_id={number}") for number in (1, 2)),
        *((site, "/") for site in ("trailing", "repeated", "cookie", "rsa", "slow")),
        *[("aspnet", "/app/a.aspx"), ("aspnet", "/app/b.aspx"), ("java", "/a")],
    ],
)
def test_what_a_browser_gets_is_stored(web, site, path):
    assert web.states[getattr(web, site).url + path] == "live"


def test_a_session_is_taken_once_and_is_in_no_address(web):
    assert web.aspnet.paths() == ["/", "/app/a.aspx", f"/app{SESSION}/a.aspx", f"/app{SESSION}/b.aspx"]
    assert not [url for url in web.states if "(S(" in url or "jsessionid" in url]


def test_offered_pictures_and_archives_are_asked_for_and_decoration_is_not(web):
    assert {"/scan.jpg", "/pack.zip", "/banner.jpg"} & set(web.main.paths()) == {"/scan.jpg", "/pack.zip"}
    assert sql(web.root, "SELECT size FROM fetches WHERE url LIKE '%/scan.jpg'") == [(len(JPEG.body),)]


def test_a_grid_is_paged_by_its_form_and_by_no_other_control(web):
    lessons = [path for path in web.grid.paths() if path.startswith("/show")]
    assert sorted(lessons) == sorted(f"/show.aspx?id={number}" for number in range(60))
    posted = [parse_qs(asked.body.decode()) for asked in web.grid.log if asked.body]
    assert [form["__EVENTARGUMENT"] for form in posted] == [[f"Page${n}"] for n in range(2, GRID_PAGES + 1)]
    assert not any("send" in form for form in posted)


def test_a_small_budget_is_shared_between_a_grid_and_its_lessons(serve, tmp_path):
    school = serve({"/list.aspx": grid, "*": lambda asked: page(asked.path, LESSON)})
    crawl(tmp_path, [f"{school.url}/list.aspx"], "crawl.max_pages=10")
    assert (len(school.paths()), sum(bool(asked.body) for asked in school.log)) == (10, 5)
    assert "budget" in sql(tmp_path, "SELECT reason FROM unreached WHERE type = 'pager'")[0][0]
    crawl(tmp_path, [f"{school.url}/list.aspx"])
    assert (len(states(tmp_path)), sql(tmp_path, "FROM unreached")) == (61, [])


def test_robots_rules_hold_in_gbk_and_under_a_versioned_name(web):
    assert web.robots.paths() == ["/", "/open"]


def test_a_long_crawl_delay_is_obeyed_and_shown_and_binds_the_next_run(web, tmp_path):
    assert "600 s" in problem(web, web.slow)
    shutil.copytree(web.root / "data", tmp_path / "data")
    with pytest.raises(KesouError, match="Crawl-delay"):
        crawl(tmp_path, [f"{web.slow.url}/"])
    assert web.slow.paths() == ["/"]


@pytest.mark.parametrize("status", [200, 412, 521])
def test_a_challenge_is_reported_and_not_answered(web, status):
    site = getattr(web, f"wall{status}")
    assert f"a firewall's challenge (HTTP {status})" in problem(web, site)
    assert web.states.get(f"{site.url}/") != "live"
    assert not any("pass" in asked.headers.get("Cookie", "") for asked in site.log)


def test_status_says_what_was_not_reached_and_why(web):
    rows = sql(web.root, "SELECT url, type, reason FROM unreached WHERE site = ?", web.main.site)
    found = {url.removeprefix(web.main.url): rest for url, *rest in rows}
    assert found["/lost.doc"] == ["attachment", "HTTP 404"]
    assert found["/download.jsp?id=1"] == ["attachment", "a captcha (HTTP 200)"]
    assert found["/stuck"] == ["pager", 'crawl.render is "never"']
    assert "/a.doc" not in found
    output = CliRunner().invoke(app, ["status", "-w", str(web.root)]).stdout
    assert all(words in output for words in ("a captcha", "/lost.doc", "/stuck"))


def test_the_runs_artifact_says_so_too(web, monkeypatch):
    from kesou.flows import artifacts

    published = []
    monkeypatch.setattr(artifacts, "create_markdown_artifact", lambda text, **_: published.append(text))
    artifacts.publish_artifacts(Workspace.open(web.root), [StageRecord("1", "crawl", datetime.now(UTC))])
    [report] = [text.replace("\\", "") for text in published if text.startswith("## What was not reached")]
    assert all(words in report for words in ("a captcha", "/lost.doc", "/stuck"))
