import io
import random
import shutil
from pathlib import Path
from urllib.parse import quote

import docx
import pytest

import kesou
from kesou.exporting import export
from kesou.releasing import allow, releases, undo_allow
from kesou.search.originals import WithheldError
from kesou.storage.errors import KesouError
from kesou.storage.housekeeping import keep_house
from kesou.storage.views import open_views
from kesou.storage.workspace import Workspace
from kesou.transforms.extract import releases as rereading
from support.commands import kesou as run_command
from support.people import names, rows_of
from support.sample_archives import zip_file
from support.sample_files import saved
from support.workspaces import build, lesson, store

MARKS = Path(__file__).parents[1] / "transforms/ocr/marks.png"
ID = "110101200803150012"


def marks(seed):
    return "姓名\t成绩\n" + rows_of(names(random.Random(seed), 12), "{name}\t8{n}")


def withheld(root):
    rows = kesou.open(root).sql("SELECT url FROM pages WHERE redacted").fetchall()
    return sorted(url.rpartition("/")[2] for (url,) in rows)


def refresh(root, drive):
    kesou.import_paths(root, [drive])
    return build(root)


@pytest.fixture
def school(tmp_path):
    root, drive = tmp_path / "library", tmp_path / "共享盘"
    drive.mkdir(), root.mkdir()
    (drive / "a.txt").write_text(marks(1), "utf-8")
    (drive / "b.zip").write_bytes(zip_file({"c.txt": marks(2).encode(), "d.txt": marks(3).encode()}))
    store(root, {"http://a.example/e": lesson("编码", f"例如{ID}的第七位起是出生日期。")})
    store(root, {"http://a.example/e2": lesson("名单", marks(4))})
    refresh(root, drive)
    assert withheld(root) == ["a.txt", "c.txt", "d.txt", "e", "e2"]
    return root, drive, Workspace.open(root)


def test_a_file_a_member_and_a_page_are_released_and_nothing_else_is_read_again(school, monkeypatch):
    root, drive, workspace = school
    read, read_sources = [], rereading.read_sources
    monkeypatch.setattr(rereading, "read_sources", lambda sources: read.extend(sources) or read_sources(sources))
    link = f"http://localhost:8000/stored?url={quote('file:///共享盘/b.zip!/c.txt')}"
    allow(workspace, [str(drive / "a.txt"), link, "http://a.example/e"])
    assert len(withheld(root)) == 5
    assert build(root)["extract"].worked == 0
    library = kesou.open(root)
    assert withheld(root) == ["d.txt", "e2"]
    assert [library.search(f'"{text}"').total for text in (marks(1).split()[2], ID)] == [1, 1]
    assert library.original(f"{drive.as_uri()}/b.zip!/c.txt").body == marks(2).encode()

    keep_house(workspace, say=lambda _: None)
    assert build(root) == {}
    undo_allow(workspace, ["共享盘/b.zip"])
    build(root)
    assert (withheld(root), len(read)) == (["c.txt", "d.txt", "e2"], 3)


def test_an_archive_that_is_released_despite_its_name_gains_its_members_which_are_screened(school):
    root, drive, workspace = school
    archive = drive / "王伟 13800138000.zip"
    archive.write_bytes(zip_file({"棱台.txt": "棱台的体积".encode(), "f.txt": marks(5).encode()}))
    refresh(root, drive)
    assert kesou.open(root).search("棱台").total == 0
    allow(workspace, [str(archive)])
    build(root)
    assert kesou.open(root).search("棱台").total == 1
    assert "f.txt" in withheld(root)


def test_undoing_a_release_takes_the_file_and_its_archive_down_at_once(school):
    root, drive, workspace = school
    allow(workspace, [str(drive), "http://a.example/e"])
    build(root)
    library, exportable = kesou.open(root), "SELECT count(*) FROM _originals"

    def found():
        return [library.search(f'"{text}"').total for text in (marks(1).split()[2], marks(2).split()[2], ID)]

    assert found() == [1, 1, 1]
    assert library.sql(exportable).fetchall() == [(3,)]
    undo_allow(workspace, ["共享盘/b.zip/c.txt", "http://a.example/e"])
    assert found() == [1, 0, 0]
    assert library.sql("SELECT count(*) FROM pages WHERE contains(text, ?)", [ID]).fetchall() == [(0,)]
    assert library.sql(exportable).fetchall() == [(1,)]
    (root / "allowed.txt").write_text("damaged")
    assert found() == [0, 0, 0]


def test_a_release_follows_the_bytes_through_a_rename_and_not_through_an_edit(school):
    root, drive, workspace = school
    allow(workspace, [str(drive)])
    file = (drive / "a.txt").rename(drive / "z.txt")
    refresh(root, drive)
    assert withheld(root) == ["e", "e2"]
    file.write_text(marks(5), "utf-8")
    with pytest.raises(KesouError, match="has changed"):
        allow(workspace, [str(file)])
    refresh(root, drive)
    assert withheld(root) == ["e", "e2", "z.txt"]
    assert [len(release.urls) for release in releases(workspace)] == [0, 1, 1]


def test_the_command_lists_and_undoes_and_refuses_what_it_does_not_know(school):
    root, drive, workspace = school
    assert "a.txt" in run_command("allow", drive / "a.txt", "-w", root).stdout
    assert "共享盘/a.txt" in run_command("allow", "--list", "-w", root).stdout
    run_command("allow", "--undo", releases(workspace)[0].digest, "-w", root)
    assert releases(workspace) == []
    for typed in ("http://a.example/", "*", "", str(drive / "none.txt")):
        with pytest.raises(KesouError, match="is no file"):
            allow(workspace, [typed])
    with pytest.raises(KesouError, match="not been released"):
        undo_allow(workspace, [str(drive / "a.txt")])
    (root / "allowed.txt").write_text("a.txt\n")
    with pytest.raises(KesouError, match="line 1"):
        build(root)


@pytest.mark.slow
def test_a_scan_s_text_and_a_figure_s_file_are_released(tmp_path):
    root, drive, word = tmp_path / "library", tmp_path / "drive", docx.Document()
    drive.mkdir(), root.mkdir()
    shutil.copy(MARKS, drive)
    word.add_paragraph("这是一张用来练习的表格，请把它录入电脑。")
    word.add_picture(io.BytesIO(MARKS.read_bytes()))
    (drive / "f.docx").write_bytes(saved(word))
    refresh(root, drive)
    assert withheld(root) == ["marks.png"]
    with pytest.raises(WithheldError):
        kesou.open(root).original(f"{drive.as_uri()}/f.docx")

    allow(Workspace.open(root), [str(drive)])
    build(root)
    library = kesou.open(root)
    assert [hit.url for hit in library.search("姓名").hits] == [f"{drive.as_uri()}/marks.png"]
    assert all(library.original(file.as_uri()).body == file.read_bytes() for file in drive.iterdir())

    undo_allow(Workspace.open(root), [str(drive)])
    build(root)
    assert (withheld(root), kesou.open(root).search("姓名").total) == (["marks.png"], 0)


def test_a_page_whose_source_holds_an_id_number_leaves_only_once_it_is_released(tmp_path):
    url, workspace = "http://a.example/1", Workspace.open(tmp_path)
    store(tmp_path, {url: lesson("数列", "等差数列的每一项与前一项的差都相等。") + f"<!-- {ID} -->"})

    def exported():
        build(tmp_path)
        with open_views(workspace) as views:
            return export(views, tmp_path / "all.warc")

    assert exported() == 0
    with pytest.raises(WithheldError):
        kesou.open(tmp_path).original(url)
    allow(workspace, [url])
    assert exported() == 1
    assert ID.encode() in kesou.open(tmp_path).original(url).body


@pytest.mark.slow
def test_an_archive_leaves_once_each_member_with_a_withheld_figure_is_released(tmp_path):
    root, drive, members = tmp_path / "library", tmp_path / "drive", {}
    drive.mkdir(), root.mkdir()
    for name in "ab":
        word = docx.Document()
        word.add_paragraph(f"这是用来练习的表格{name}，请把它录入电脑。")
        word.add_picture(io.BytesIO(MARKS.read_bytes()))
        members[f"{name}.docx"] = saved(word)
    (drive / "f.zip").write_bytes(zip_file(members))
    refresh(root, drive)
    for name, count in zip(members, (0, 1), strict=True):
        allow(Workspace.open(root), [f"{drive.as_uri()}/f.zip!/{name}"])
        build(root)
        with open_views(Workspace.open(root)) as views:
            assert export(views, tmp_path / "all.warc") == count
