"""What a drawn page can get from another seed: what a plain browser would let it."""

import re
from types import SimpleNamespace

import pytest

from kesou.programs import find_chromium
from kesou.storage.raw import raw_pages
from kesou.storage.workspace import Workspace
from support.school import LESSON, NEWS, Reply, crawl, moved, page

pytestmark = pytest.mark.skipif(not find_chromium(), reason="needs Chromium on PATH")
JSON = "{method: 'POST', headers: {'Content-Type': 'application/json'}, body: '{\"章\":1}'}"
WITH_COOKIES = "{credentials: 'include'}"
PUBLIC = "http://public.example/"


def asking(requests):
    """A page that makes each request in turn, and shows what it could read."""
    calls = "".join(
        f"shown += `[{name}=${{await fetch('{url}', {options}).then(r => r.text(), () => 'blocked')}}]`;"
        for name, (url, options) in requests.items()
    )
    script = f"(async () => {{ let shown = ''; {calls} app.innerHTML = '<p>{LESSON}' + shown }})()"
    return f'<html><title>页面</title><body><div id="app"></div><script>{script}</script></body></html>'


def shared(asked, *headers):
    granted = {"Origin": asked.headers["Origin"], "Credentials": "true", "Headers": "content-type"}
    return Reply("open", 200, (*((f"Access-Control-Allow-{name}", value) for name, value in granted.items()), *headers))


@pytest.fixture(scope="module")
def web(serve, tmp_path_factory):
    root = tmp_path_factory.mktemp("origins")
    other = serve(
        {
            "/robots.txt": Reply(headers=(("Set-Cookie", "crawl=1"),)),
            "/": page("内网", NEWS),
            "/login": lambda asked: shared(asked, ("Set-Cookie", "visit=2")),
            **dict.fromkeys(["/open", "/open-post", "/account", "/anonymous", "/from-outside"], shared),
            "*": "secret",
        }
    )
    requests = {
        "read": (f"{other.url}/marks", "{}"),
        "opaque": (f"{other.url}/opaque", "{mode: 'no-cors'}"),
        "redirected": ("/away", "{}"),
        "json": (f"{other.url}/delete", JSON),
        "form": (f"{other.url}/form", "{method: 'POST', body: 'a=1', credentials: 'include'}"),
        "open": (f"{other.url}/open", "{}"),
        "post": (f"{other.url}/open-post", JSON),
        "login": (f"{other.url}/login", WITH_COOKIES),
        "account": (f"{other.url}/account", WITH_COOKIES),
        "anonymous": (f"{other.url}/anonymous", "{}"),
        "own": ("/moved", "{}"),
    }
    own = serve(
        {"/": asking(requests), "/away": moved(f"{other.url}/marks", 302), "/moved": moved("/own"), "/own": "mine"}
    )
    proxy = serve({PUBLIC: asking({"outside": (f"{other.url}/from-outside", "{}")})})
    with pytest.MonkeyPatch.context() as patch:
        patch.setenv("http_proxy", proxy.url)
        patch.setenv("no_proxy", "127.0.0.1")
        crawl(root, [f"{other.url}/", f"{own.url}/", PUBLIC])
    bodies = b"".join(raw_pages(Workspace.open(root)).read(["body"])["body"].drop_null().to_pylist())
    return SimpleNamespace(read=dict(re.findall(r"\[(\w+)=(\w*)\]", bodies.decode())), other=other, own=own)


def asked_for(site, path):
    return [asked for asked in site.log if asked.path == path]


def test_an_answer_without_cors_headers_cannot_be_read(web):
    shown = [web.read[name] for name in ("read", "opaque", "redirected", "json", "form")]
    assert shown == ["blocked", "", "blocked", "blocked", "blocked"]


def test_the_other_site_answers_the_preflight(web):
    assert [asked.method for asked in asked_for(web.other, "/delete")] == ["OPTIONS"]
    sent = [(asked.method, asked.body.decode()) for asked in asked_for(web.other, "/open-post")]
    assert sent == [("OPTIONS", ""), ("POST", '{"章":1}')]


def test_what_a_site_shares_and_what_is_the_page_s_own_is_read(web):
    assert [web.read[name] for name in ("open", "post", "account", "own")] == ["open", "open", "open", "mine"]


def test_the_other_site_gets_only_the_cookies_that_it_gave_the_page_and_only_on_request(web):
    sent = {asked.path: asked.headers["Cookie"] for asked in web.other.log if "Cookie" in asked.headers}
    assert sent == {"/": "crawl=1", "/sitemap.xml": "crawl=1", "/account": "visit=2"}


def test_a_public_page_cannot_reach_a_private_seed(web):
    assert (web.read["outside"], asked_for(web.other, "/from-outside")) == ("blocked", [])
