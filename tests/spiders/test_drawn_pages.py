"""Pages that a script draws, through the real crawl and the Chromium on PATH."""

import os
from types import SimpleNamespace

import pytest

from kesou.programs import find_chromium
from support.lesson_app import SHELL, lesson, lesson_app
from support.school import LESSON, NEWS, Reply, crawl, moved, page, sql, states
from support.workspaces import build

pytestmark = pytest.mark.slow

# Each lesson costs a second of the browser's time. The full size is 60.
LESSONS = int(os.environ.get("KESOU_TEST_LESSONS", "9"))
PLEA = "This site cannot be shown without JavaScript. Please turn it on in your browser, and load the page again."
needs_chromium = pytest.mark.skipif(not find_chromium(), reason="needs Chromium on PATH")


def scripted(code, body='<div id="app"></div>'):
    return f"<html><title>页面</title><body>{body}<script>{code}</script></body></html>"


def prying(private):
    """A page that tries each way out of the browser, and then draws a lesson."""
    return scripted(f"""
        new WebSocket('ws://{private.site}/socket');
        navigator.sendBeacon('{private.url}/beacon');
        new Worker(URL.createObjectURL(new Blob(["fetch('{private.url}/worker')"])));
        open('{private.url}/popup');
        document.body.insertAdjacentHTML('beforeend', `<iframe src="{private.url}/frame"></iframe>
            <img src="/photo.jpg"><video src="/film.mp4" autoplay></video><link rel="prefetch" href="{private.url}/pre">
            <form method="post" action="/guestbook"><textarea name="words"></textarea><button>下一页</button></form>`);
        document.cookie = 'made=1';
        const tries = ['{private.url}/data', '/inward', '/secret/data', '/denied/data', '/huge'].map(url => fetch(url));
        Promise.allSettled([...tries, fetch('/lesson', {{method: 'DELETE'}})]).then(results => {{
            app.innerHTML = `<h1>教案</h1><p>{LESSON}${{results.map(result => result.status)}}</p>`;
            document.forms[0].submit();
        }});""")


@pytest.fixture(scope="module")
def web(serve, tmp_path_factory):
    root, private = tmp_path_factory.mktemp("drawn"), serve({"*": NEWS})
    menu = "<ul>" + "".join(f'<li><a href="/about?{n}">栏目{n}</a></li>' for n in range(5)) + "</ul>"
    entries = """
        const show = n => fetch('/entries?' + n).then(r => r.text()).then(html => list.innerHTML = html); show(1)"""
    pager = '<ul id="list"></ul><div class="pages"><a href="javascript:show(1)">1</a><a href="javascript:show(2)">2</a>'
    idle = {f"/{n}": scripted("var visits = 1", f'<h1>通知{n}</h1><div id="news-list"></div>{menu}') for n in range(6)}
    written = scripted("Pager({size: 2})", menu).replace(
        "<body>",
        """<body><script>Pager = o => document.write(`<a href="list_${o.size}` + `.htm">下一页</a>`)</script>""",
    )
    sites = {
        "app": serve(lesson_app(LESSONS, 3)),
        "prying": serve(
            {
                "/": prying(private),
                "/robots.txt": "User-agent: *\nDisallow: /secret",
                "/inward": moved(f"{private.url}/redirected"),
                "/huge": "长" * 400_000,
            }
        ),
        "listing": serve(
            {"/": scripted(entries, menu + pager), "*": lambda asked: page(asked.path, LESSON)}
            | {f"/entries?{n}": f'<li><a href="/lesson/{n}">第{n}课</a></li>' for n in (1, 2)}
        ),
        "written": serve({"/": moved("/list.htm"), "/list.htm": written, "*": lambda asked: page(asked.path, LESSON)}),
        "idle": serve({"/": page("首页", NEWS, list(idle)), **idle}),
        "pleading": serve(
            {"/": scripted(f"app.innerHTML = '<p>{LESSON}'", f'<div id="app">{PLEA}</div><noscript></noscript>')}
        ),
        "notice": serve({"/": scripted("fetch('/counter')", f"<h1>通知</h1><p>{NEWS}</p>")}),
        "excluded": serve(lesson_app(1, 1)),
    }
    for name in idle:
        sites["idle"].pages[name] += "<script>fetch('/counter')</script>"
    (root / "kesou.toml").write_text(
        'dedup.enabled = false\n[crawl]\nmax_megabytes = 1\ndeny = ["*/denied/*"]\n'
        f'[crawl.sites."{sites["excluded"].site}"]\nrender = "never"\n'
    )
    crawl(root, [f"{site.url}/" for site in sites.values()])
    build(root)
    return SimpleNamespace(root=root, private=private, **sites)


@needs_chromium
def test_an_app_is_found_whole_with_its_titles_and_dates(web):
    query = "SELECT url, title, published::TEXT FROM pages WHERE site = ? AND state = 'indexed'"
    expected = [(f"{web.app.url}/#/lesson/{n}", lesson(n)["title"], lesson(n)["date"]) for n in range(LESSONS)]
    expected += [
        (f"{web.app.url}/files/{n}.doc", f"{lesson(n)['title']}学案", lesson(n)["date"]) for n in range(LESSONS)
    ]
    assert sorted(sql(web.root, query, web.app.site)) == sorted(expected)
    assert web.app.paths().count("/app.js") == 1
    assert not {"/photo.jpg", "/app.css"} & set(web.app.paths())
    assert {asked.headers["User-Agent"].partition("/")[0] for asked in web.app.log} == {"Kesou"}


@needs_chromium
def test_the_browser_is_under_the_crawls_rules(web):
    [(text,)] = sql(web.root, "SELECT text FROM pages WHERE url = ?", f"{web.prying.url}/")
    assert ",".join(["rejected"] * 6) in text
    assert web.private.log == []
    assert sorted(web.prying.paths()) == ["/", "/huge", "/inward"]
    assert not any("made" in asked.headers.get("Cookie", "") for asked in web.prying.log)


@needs_chromium
def test_a_list_whose_entries_a_script_brings_is_paged(web):
    assert {"/lesson/1", "/lesson/2"} <= set(web.listing.paths())


@needs_chromium
def test_a_pager_that_an_unknown_script_writes_is_followed(web):
    assert "/list_2.htm" in web.written.paths()
    assert sql(web.root, "FROM unreached WHERE site = ?", web.written.site) == []


@needs_chromium
def test_drawing_stops_where_it_does_not_pay(web):
    assert 0 < web.idle.paths().count("/counter") <= 3
    assert sql(web.root, "FROM fetches WHERE content_type LIKE '%drawn%' AND url LIKE ?", f"{web.idle.url}/%") == []


@needs_chromium
def test_a_plea_for_scripts_is_a_shell_and_a_short_notice_with_a_counter_is_not(web):
    assert sql(web.root, "SELECT text FROM pages WHERE site = ?", web.pleading.site) == [(LESSON,)]
    assert web.notice.paths() == ["/"]


@needs_chromium
def test_a_site_can_be_excluded(web):
    assert web.excluded.paths() == ["/"]
    assert sql(web.root, "SELECT site, type FROM unreached") == [(web.excluded.site, "browser")]


@needs_chromium
def test_night_after_night_without_a_browser_without_a_budget_and_without_the_api(serve, tmp_path, monkeypatch):
    school = serve(lesson_app(1, 1) | {"/": Reply(SHELL, headers=(*Reply().headers, ("ETag", '"1"')))})
    seeds, route = [f"{school.url}/"], f"{school.url}/#/lesson/0"
    with monkeypatch.context() as patch:
        patch.setenv("PATH", os.devnull)
        crawl(tmp_path, seeds)
    [(problem, advice)] = sql(tmp_path, "SELECT problem, next_step FROM sites")
    assert ("needs a browser" in problem, "install chromium" in advice) == (True, True)

    school.log.clear()
    assert crawl(tmp_path, seeds, "crawl.max_pages=2").stored == 0
    assert school.paths() == ["/", "/app.js"]
    crawl(tmp_path, seeds)
    assert sql(tmp_path, "SELECT problem FROM sites") == [(None,)]

    school.pages["/api/lesson?id=0"] = Reply(status=500)
    assert crawl(tmp_path, seeds, refresh=True).stored == 0
    assert states(tmp_path)[route] == "live"
    assert not any("If-None-Match" in asked.headers for asked in school.log)
    assert "HTTP 500" in sql(tmp_path, "SELECT reason FROM unreached WHERE url = ?", route)[0][0]
