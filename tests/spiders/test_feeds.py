import random
from datetime import UTC, datetime
from html import escape

import pytest

from kesou.spiders.feeds import read_feed

HOME = "http://a.test/"


def urls(feed):
    return [entry.url.removeprefix(HOME) for entry in read_feed(feed, HOME)]


@pytest.mark.parametrize("encoding", ["gbk", "utf-8", "utf-16"])
@pytest.mark.parametrize("seed", range(5))
def test_a_sloppy_title_costs_no_entry(seed, encoding):
    rng, addresses = random.Random(seed), [f"show.asp?id={number}&copy=1" for number in range(20)]
    pieces = ["等差数列的通项公式", "&nbsp;", "镕", "A&B", "&unknown;", "\x0b", "<![CDATA[a&b]]>", "&#35838;"]
    items = "".join(
        f"<item><title>{''.join(rng.choices(pieces, k=4))}</title><link>{rng.choice([escape, str])(url)}</link></item>"
        for url in addresses
    )
    assert urls(f'<?xml version="1.0" encoding="gb2312"?><rss><channel>{items}</channel></rss>'.encode(encoding)) == (
        addresses
    )


def test_addresses_follow_xml_base_and_a_permanent_guid_will_do():
    entries = '<entry xml:base="math/"><link href="1.html"/></entry><entry><link href="2.html"/></entry>'
    assert urls(f'<feed xml:base="/lessons/">{entries}</feed>'.encode()) == ["lessons/math/1.html", "lessons/2.html"]
    assert urls(f"<rss><item><guid>{HOME}3</guid></item><item><guid>4</guid></item></rss>".encode()) == ["3"]


@pytest.mark.parametrize(("lastmod", "month"), [("2024", 1), ("2024-05", 5), ("2024-05-01T08:00+08:00", 5)])
def test_lastmod_has_any_precision(lastmod, month):
    [entry] = read_feed(f"<urlset><url><loc>/a</loc><lastmod>{lastmod}</lastmod></url></urlset>".encode(), HOME)
    assert entry.changed_at == datetime(2024, month, 1, tzinfo=UTC).timestamp()
