import random

import pytest
from ada_url import join_url

from kesou.transforms.urls import Session, normalise_url, site_of

BASE = "http://a.test/dir/page.asp?x=1/2"


@pytest.mark.parametrize(
    ("href", "url"),
    [
        (" HTTP://A.test:80/x/../y#top ", "http://a.test/y"),
        ("?p=2", "http://a.test/dir/page.asp?p=2"),
        ("", BASE),
        ("//b.test", "http://b.test/"),
        ("http://me:secret@b.test/a@b", "http://b.test/a@b"),
        ("a.jsp;jsessionid=AB12.n2?id=1&PHPSESSID=f0&utm_source=x", "http://a.test/dir/a.jsp?id=1"),
        ("/(S(abcdefghij0123456789abcd))/a.aspx", "http://a.test/a.aspx"),
        ("/?sid=12", "http://a.test/?sid=12"),
        (f"/?sid={'a1' * 16}", "http://a.test/"),
        *((href, None) for href in ("mailto:a@b.test", "javascript:go()", "file:///a", "http://[", "x" * 5000)),
    ],
)
def test_an_address_has_one_spelling(href, url):
    assert normalise_url(href, BASE) == url


def test_a_query_is_escaped_in_the_pages_encoding_and_a_path_in_utf8():
    assert normalise_url("/物?km=物理&a=%e7", BASE, "gb18030") == "http://a.test/%E7%89%A9?km=%CE%EF%C0%ED&a=%e7"


def test_the_cache_resolves_as_a_browser_does_and_results_are_fixed_points():
    rng = random.Random(0)
    for _ in range(2000):
        base = normalise_url(rng.choice(["http://a/", "https://a.test:8/b/c", BASE]))
        href = "".join(rng.choices(["/", "../", "a", "课", "?q=1", "./"], k=rng.randrange(1, 5)))
        if url := normalise_url(href, base):
            assert url == join_url(base, href) == normalise_url(url)


def test_a_site_is_a_host_and_port():
    assert site_of("https://a.test:8443/x/y") == "a.test:8443"


@pytest.mark.parametrize(
    ("href", "url"),
    [("#/lesson/3", "/app/#/lesson/3"), ("#!/课", "/app/#!/%E8%AF%BE"), ("#/", "/app/"), ("a.pdf", "/app/a.pdf")],
)
def test_a_route_is_part_of_an_address(href, url):
    assert normalise_url(href, "http://a.test/app/#/list/1") == f"http://a.test{url}"


@pytest.mark.parametrize(
    "url",
    [
        "http://a.test/(S(abcdefghijklmnopqrstuvwx))/a.aspx?id=1",
        "http://a.test/jw/(X(1)S(abcdefghijklmnopqrstuvwx))/list/a.aspx",
        "http://a.test/a.jsp;jsessionid=AB12.n2?id=1",
        "http://a.test/a.php?id=1&PHPSESSID=f0",
        "http://a.test/a.php?session_id=0a1b2c3d4e5f60718293",
    ],
)
def test_a_session_is_dropped_and_can_be_put_back(url):
    assert normalise_url(url) != url
    assert Session.find(url).add_to(normalise_url(url)) == url
