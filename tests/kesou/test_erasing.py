import shutil
import time

import pyarrow as pa
import pytest
import time_machine

from kesou import erasing
from kesou.inputs.corrections import write_correction
from kesou.inputs.training_set import Learned, LearnedSample, LearnedStore
from kesou.storage.errors import KesouError
from kesou.storage.housekeeping import keep_house
from kesou.storage.raw import raw_pages
from kesou.storage.retention import pending_erasure
from kesou.storage.runs import query_log
from kesou.storage.schemas import QUERIES
from support.drives import Drive, files_holding, prose
from support.sample_archives import zip_file
from support.workspaces import build, lesson, store

SECRET, OLDER, MARKS, PAGE = "zqsecretword", "zqolderword", "高二/分析.txt", "http://a.example/1"
TEXT = f"{prose(1)} {SECRET}"


@pytest.fixture(scope="module")
def built(tmp_path_factory):
    drive = Drive(tmp_path_factory.mktemp("erasing"), ["甲.txt", "乙.txt"])
    drive.write("分析.txt", f"{prose(1)} {OLDER}")
    store(drive.root, {PAGE: lesson("通报", TEXT[::-1] + SECRET), PAGE + "0": lesson("另一页", prose(2))})
    drive.night()
    drive.write("分析.txt", TEXT)
    drive.mirror()
    url = drive.move("分析.txt", MARKS).as_uri()
    drive.night()
    write_correction(drive.workspace, url, [], 1, f"「{SECRET}」")
    (drive.root / "courses" / "数学").mkdir(parents=True)
    LearnedStore(drive.root / "courses").write("数学", Learned("", 0, [LearnedSample("统计", url, 1, TEXT)]))
    events = [{"event": "search", "query": query} for query in (SECRET, prose("甲.txt")[:4])]
    query_log(drive.workspace).append(pa.Table.from_pylist(events, QUERIES))
    drive.saved = shutil.copytree(drive.root, drive.root.with_name("saved"))
    return drive


@pytest.fixture
def drive(built):
    shutil.rmtree(built.root)
    shutil.copytree(built.saved, built.root)
    for file in built.path.rglob("*"):
        if file.is_file() and file.name not in ("甲.txt", "乙.txt"):
            file.unlink()
    built.write(MARKS, TEXT)
    return built


def begin(drive, *patterns):
    erasing.begin_erasure(drive.workspace, erasing.find_erasure(drive.workspace, patterns))


def traces(drive):
    return files_holding(drive.root, SECRET) + files_holding(drive.root, OLDER)


def test_erase_asks_first_then_leaves_no_trace_and_the_file_never_comes_back(drive, prefect):
    before = traces(drive)
    assert {file.relative_to(drive.root).parts[1] for file in before if "data" in file.parts} >= {"raw", "derived"}
    for answer in ("n\n", ""):
        with pytest.raises(KesouError, match="Nothing was erased"):
            drive.command("erase", f"共享/{MARKS}", input=answer)
    assert traces(drive) == before and drive.library.search(SECRET).total

    pinned = drive.library
    shown = drive.command("erase", f"共享/{MARKS}", f"{PAGE}$", input="y\n").stdout
    assert MARKS in shown and "Backups" in shown
    assert not traces(drive)
    with pytest.raises(KesouError, match="no snapshot"):
        pinned.search(SECRET)
    assert drive.library.sql("SELECT count(*) FROM queries").fetchall() == [(1,)]

    drive.move(MARKS, "改名.txt")
    drive.mirror()
    drive.write("改名.txt", TEXT + "补充")
    drive.write("副本.txt", TEXT)
    drive.night()
    assert not traces(drive)
    assert drive.served() == {"甲.txt", "乙.txt", PAGE + "0"}
    drive.command("deny", "--undo", drive / "改名.txt")
    drive.night()
    assert "改名.txt" in drive.served()


@pytest.mark.parametrize("step", ["delete_rows", "drop_versions", "keep_only"])
def test_the_next_build_finishes_an_erasure_that_was_cut_short(drive, monkeypatch, step):
    begin(drive, str(drive / MARKS), f"{PAGE}$")
    assert not drive.library.search(SECRET).total
    with monkeypatch.context() as patch, pytest.raises(KeyboardInterrupt):
        patch.setattr(erasing, step, lambda *_: (_ for _ in ()).throw(KeyboardInterrupt))
        build(drive.root)
    assert traces(drive) and "erasure" in drive.command("status").stdout
    drive.night()
    assert not traces(drive) and not pending_erasure(drive.workspace)


def test_copies_and_archives_are_named_and_stay_whole(drive):
    copy, archive = drive.write("副本.txt", TEXT), drive.write("包.zip", zip_file({"里面.txt": TEXT.encode()}))
    drive.night()
    unbuilt = drive.write("新包.zip", zip_file({"另名.txt": TEXT.encode()}))
    drive.mirror()
    found = erasing.find_erasure(drive.workspace, [str(drive / MARKS)])
    assert (found.copies, found.archives) == ([copy.as_uri()], sorted([archive.as_uri(), unbuilt.as_uri()]))
    with pytest.raises(KesouError, match="inside an archive"):
        erasing.find_erasure(drive.workspace, ["共享/包.zip/里面.txt"])
    with pytest.raises(KesouError, match="Nothing that is stored matches"):
        erasing.find_erasure(drive.workspace, ["共享/没有.txt"])
    begin(drive, str(drive / MARKS))
    build(drive.root)
    assert drive.library.original(copy.as_uri()).body == TEXT.encode()
    begin(drive, str(copy), "*.zip", f"{PAGE}$")
    build(drive.root)
    assert not traces(drive)


def test_outdated_bytes_go_only_when_asked_and_old_enough(drive):
    def bodies():
        return set(raw_pages(drive.workspace).read(["body"])["body"].drop_null().to_pylist())

    deleted = drive.write("删掉.txt")
    drive.mirror()
    deleted.unlink()
    drive.mirror()
    keep_house(drive.workspace)
    before, outdated = bodies(), {prose("删掉.txt").encode(), f"{prose(1)} {OLDER}".encode()}
    drive.command("erase", "--older-than", 30, "--yes")
    assert bodies() == before >= outdated
    with time_machine.travel(time.time() + 31 * 86_400):
        assert drive.library.status().reclaimable[30] == sum(map(len, outdated))
        assert "--older-than 30" in drive.command("status").stdout
        drive.command("erase", "--older-than", 30, "--yes")
        assert bodies() == before - outdated and not drive.library.status().reclaimable[0]
    drive.write("删掉.txt")
    drive.mirror()
    build(drive.root, fresh=True)
    assert drive.served() >= {MARKS, "删掉.txt"}
    assert drive.library.original((drive / MARKS).as_uri()).body == TEXT.encode()
