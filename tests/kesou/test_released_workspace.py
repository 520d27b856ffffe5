"""Workspaces that the releases wrote.

That of 0.1.0 has a crawl of school.test, an imported file, a correction, a search, and two snapshots. That of 0.2.0 has
two mirrored folders of one name, with a scan, a renamed, a deleted and a denied file, and a course that has learned.
"""

import json
import tarfile
from pathlib import Path

import pytest

import kesou
from kesou.storage.errors import KesouError
from kesou.storage.housekeeping import keep_house
from kesou.storage.raw import raw_pages
from kesou.storage.workspace import FORMAT_VERSION, Workspace
from support.commands import kesou as run_command
from support.workspaces import build

SITE = "http://school.test/"


def unpack(release, folder):
    with tarfile.open(Path(__file__).parents[1] / "fixtures" / f"workspace-{release}.tar.xz") as archive:
        archive.extraction_filter = getattr(tarfile, "data_filter", None)  # Debian 12's Python has no filters
        archive.extractall(folder)
    return folder


@pytest.fixture
def root(tmp_path):
    return unpack("0.1.0", tmp_path)


def records(root):
    library = kesou.open(root)
    queries = ["FROM fetches", "SELECT url, state, depth FROM frontier", "FROM queries", "FROM runs"]
    return [library.sql(f"{query} ORDER BY ALL").fetchall() for query in queries]


def answers(library):
    imported = library.search("首项 公比 等比数列练习").hits[0]
    corrected = library.sql("SELECT chapter FROM pages WHERE corrected AND state = 'indexed'").fetchall()
    copies = [(hit.url, hit.duplicates) for hit in library.search('"数列第0课"').hits[:1]]
    return imported.title, imported.filetype, corrected, copies, library.search('"王梓涵"').total


ANSWERS = ("等比数列练习", "docx", [("统计",)], [(f"{SITE}0.html", (f"{SITE}copy.html",))], 0)


def test_it_asks_for_a_build_and_is_whole_after_it(root):
    before, library = records(root), kesou.open(root)
    assert all(before)
    with pytest.raises(KesouError, match=r"earlier release.*Run `kesou build`"):
        library.search("统计")
    for (view,) in library.sql("SHOW TABLES").fetchall():
        library.sql(f"FROM {view}").fetchall()
    assert (root / "data" / "FORMAT").read_text() == "1\n"

    assert build(root)["extract"].worked == 10
    assert (root / "data" / "FORMAT").read_text() == f"{FORMAT_VERSION}\n"
    keep_house(Workspace.open(root))
    assert (records(root), answers(library.latest())) == (before, ANSWERS)
    assert library.latest().hits("数列").hubs[0].url == SITE
    with pytest.raises(KesouError, match=r"earlier release.*restore the workspace"):
        library.latest().rollback()
    assert answers(library.latest()) == ANSWERS


def test_the_commands_read_it(root):
    assert "Run `kesou build`" in run_command("search", "公比", "-w", root, fails=True).stderr
    assert "school.test" in run_command("status", "-w", root).stdout
    assert "waiting" in run_command("why", f"{SITE}later.html", "-w", root).stdout


def test_that_of_the_second_release_keeps_its_ocr_samples_mirrors_and_rules_even_at_a_new_mount(tmp_path):
    root, drive = unpack("0.2.0", tmp_path) / "library", tmp_path / "share" / "共享"
    learned, before = (root / "courses" / "数学" / "learned.json").read_text(), records(root)
    states = kesou.open(root).status().states

    def assert_whole(library):
        assert library.search("圆锥的母线").hits[0].url.endswith(".png")
        assert [library.search(word).total for word in ("zqexam", "zqdeleted", "zqnotes")] == [0, 0, 1]
        assert library.search("zqnotes").hits[0].chapter == "统计"
        assert [library.search(word).hits[0].folder for word in ("zqnotes", "zqother")] == ["共享", "共享 (2)"]
        assert library.original(library.search("zqnotes").hits[0].url).name == "新名.txt"

    build(root, "ocr.max_minutes=0")
    assert_whole(kesou.open(root))
    assert (kesou.open(root).status().states, records(root)) == (states, before)
    assert json.loads(learned)["samples"] and (root / "courses" / "数学" / "learned.json").read_text() == learned

    (drive / "保密").rename(drive / "期中")
    stored = len(raw_pages(Workspace.open(root)).read(["body"]).drop_null())
    kesou.import_paths(root, [drive])
    build(root, "ocr.max_minutes=0")
    assert_whole(kesou.open(root))
    assert len(raw_pages(Workspace.open(root)).read(["body"]).drop_null()) == stored
    assert sorted(folder["files"] for folder in kesou.open(root).status().folders) == [1, 17]
