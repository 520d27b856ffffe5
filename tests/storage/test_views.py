from datetime import UTC, datetime

import pyarrow as pa
import pytest

import kesou
from kesou.storage.inlinks import parts_linking_to
from kesou.storage.raw import raw_pages
from kesou.storage.troubles import Troubles, known_troubles, save_troubles
from kesou.storage.views import Views
from kesou.storage.workspace import Workspace
from support.school import sql
from support.workspaces import build, lesson, lessons, store

TARGET = "http://a.example/1.html"


@pytest.fixture(scope="module")
def root(tmp_path_factory):
    """More than two blocks of 64 pages, in the parts of two builds, with a replaced version and a denied page."""
    root = tmp_path_factory.mktemp("views")
    store(root, lessons(150) | {"http://b.example/edited": lesson("旧", "椭圆的焦点。", [(TARGET, "旧链接")])})
    build(root)
    linking = {
        "edited": [("http://a.example/2.html", "新链接")],
        "direct": [(TARGET, "直接"), (f"{TARGET}?more", "别处")],
        "indirect": [("http://a.example/moved", "经过跳转")],
        "denied": [(TARGET, "已下架")],
    }
    store(
        root, {f"http://b.example/{name}": lesson(name, f"{name} 的双曲线。", links) for name, links in linking.items()}
    )
    moved = {"url": "http://a.example/moved", "status": 301, "location": TARGET, "fetched_at": datetime.now(UTC)}
    parts = raw_pages(Workspace.open(root))
    parts.append(pa.Table.from_pylist([moved | {"origin": "crawl"}], parts.schema))
    build(root)
    kesou.open(root).deny("b.example/denied")
    return root


def test_terms_are_the_sums_of_the_postings(root):
    library = kesou.open(root)
    summed = library.sql("SELECT term, count(DISTINCT url), sum(count) FROM postings GROUP BY term ORDER BY term")
    assert library.sql("FROM terms ORDER BY term").fetchall() == summed.fetchall()
    assert library.sql("SELECT max(document_frequency) FROM terms").fetchall()[0][0] > 64


@pytest.mark.parametrize(
    ("url", "anchors"), [(TARGET, ["直接", "经过跳转"]), ("http://a.example/moved", []), ("x", [])]
)
def test_the_links_to_an_address_are_those_of_the_view(root, url, anchors):
    with Views(Workspace.open(root)) as views:
        found = [tuple(link.values()) for link in views.links_to(url)]
        assert found == views.sql("FROM links WHERE target = ? ORDER BY source", [url]).fetchall()
    assert [anchor for _, _, anchor in found] == anchors


def test_only_the_parts_that_link_to_an_address_are_read(root):
    with Views(Workspace.open(root)) as views:
        parts = views.snapshot.parts("extract")
        found = [parts_linking_to(views.connection, parts, [url]) for url in ("http://a.example/moved", "x")]
    assert (len(parts), found) == (2, [parts[1:], []])


def test_asking_why_leaves_the_other_sites_in_the_views(root):
    library = kesou.open(root)
    assert len(library.why(TARGET).story["Linked from"]) == 2
    assert [site["site"] for site in library.status().sites] == ["a.example", "b.example"]


def test_saved_troubles_serve_until_a_build_judges_anew_or_their_file_is_damaged(tmp_path):
    store(tmp_path, lessons(1))
    workspace, file = Workspace.open(tmp_path), tmp_path / "data" / "troubles.json"
    save_troubles(workspace, Troubles({"a.example": "closed"}))
    assert sql(tmp_path, "SELECT problem FROM sites") == [("closed",)]
    build(tmp_path)
    assert sql(tmp_path, "SELECT problem FROM sites") == [(None,)]
    file.write_bytes(b"\0\xff")
    assert known_troubles(workspace) == Troubles()
