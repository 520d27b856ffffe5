"""A workspace that 0.1.0 wrote: a crawl of school.test, an imported file, a correction, a search, and two snapshots."""

import tarfile
from pathlib import Path

import pytest

import kesou
from kesou.storage.errors import KesouError
from kesou.storage.housekeeping import keep_house
from kesou.storage.workspace import FORMAT_VERSION, Workspace
from support.commands import kesou as run_command
from support.workspaces import build

SITE = "http://school.test/"


@pytest.fixture
def root(tmp_path):
    with tarfile.open(Path(__file__).parents[1] / "fixtures" / "workspace-0.1.0.tar.xz") as archive:
        archive.extraction_filter = getattr(tarfile, "data_filter", None)  # Debian 12's Python has no filters
        archive.extractall(tmp_path)
    return tmp_path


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
