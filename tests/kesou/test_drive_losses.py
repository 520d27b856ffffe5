"""What leaves the library when the drive changes, what stays, and how each file that is left out is named."""

import errno
import json
import os
import random
import shutil
from collections import Counter
from itertools import product

import pyarrow as pa
import pytest

import kesou
from kesou.importing.importer import Importer
from kesou.storage.files import imported_files
from kesou.storage.raw import page_row, raw_pages
from kesou.storage.workspace import Workspace
from support.drive_simulation import SimulatedDrive
from support.drives import Drive, prose
from support.office_files import compound_file
from support.sample_files import docx_file, pdf_file, pptx_file
from support.workspaces import build, pack_samples, store, write_samples

FILES = [f"{folder}/{number}.txt" for folder in ("高一", "高二", "高三") for number in range(5)]


@pytest.fixture
def drive(tmp_path):
    drive = Drive(tmp_path, FILES)
    drive.mirror()
    return drive


def live(drive):
    names = {(drive / name).as_uri(): name for name in FILES}
    return {names.get(url, url) for url in imported_files(drive.workspace).live}


def fail_to_open(monkeypatch, number, is_hit):
    """The tests may run as root, whom no permission stops."""
    real = os.open

    def refuse(path, *rest, **options):
        if str(path).endswith(".txt") and is_hit(str(path)):
            raise OSError(number, os.strerror(number))
        return real(path, *rest, **options)

    monkeypatch.setattr(os, "open", refuse)


def test_snapshots_and_recycle_bins_are_passed_over_and_leave_if_they_were_stored(drive):
    bins = (
        "@Recently-Snapshot",
        "~snapshot",
        "#snapshot",
        "RECYCLER",
        "DfsrPrivate",
        ".zfs",
        "@GMT-2026.09.01-00.00.00",
    )
    copies = [drive.write(f"{folder}/{name}", prose(name)) for folder in bins for name in FILES]
    rows = [page_row(file.as_uri(), "text/plain", file.read_bytes(), origin="import") for file in copies[:30]]
    raw_pages(drive.workspace).append(pa.Table.from_pylist(rows, raw_pages(drive.workspace).schema))
    assert not drive.mirror().troubles
    assert live(drive) == set(FILES)


@pytest.mark.parametrize(
    ("number", "hit", "left"), [(errno.EACCES, "高一/0", 14), (errno.EACCES, "高", 15), (errno.EIO, "高一/0", 15)]
)
def test_only_a_refusal_among_readable_neighbours_withdraws_a_file(drive, monkeypatch, number, hit, left):
    build(drive.root)
    library, identity = drive.library, drive.identity(FILES[0])
    assert library.search("").total == len(FILES)
    with monkeypatch.context() as patch:
        fail_to_open(patch, number, lambda path: hit in path)
        assert bool(drive.mirror().troubles) == (hit == "高")
    assert library.search("").total == left
    assert (library.original((drive / FILES[0]).as_uri()) is None) == (left < len(FILES))
    assert FILES[0] in drive.command("status").stdout
    drive.mirror()
    assert drive.identity(FILES[0]) == identity


def test_a_deleted_file_is_gone_after_a_rollback_and_if_it_was_imported_alone(drive, tmp_path):
    (tmp_path / "桌面").mkdir()
    (alone := tmp_path / "桌面" / "单独.txt").write_text(prose("alone"))
    kesou.import_paths(drive.root, [alone])
    drive.night()
    alone.unlink()
    (drive / FILES[0]).unlink()
    drive.night()
    library = drive.library.rollback()
    assert library.search("").total == len(FILES) - 1
    assert library.original(alone.as_uri()) is None
    assert library.sql("SELECT count(*), count(text) FROM pages WHERE state = 'gone'").fetchall() == [(2, 0)]


def test_a_file_that_was_imported_alone_stays_while_its_folder_is_away_and_never_becomes_a_link(drive, tmp_path):
    (tmp_path / "U盘").mkdir()
    for file in (away := tmp_path / "U盘" / "单独.txt", linked := tmp_path / "链接.txt", tmp_path / "secret.txt"):
        file.write_text(prose(file.name))
    kesou.import_paths(drive.root, [away, linked])
    shutil.rmtree(away.parent)
    linked.unlink()
    linked.symlink_to(tmp_path / "secret.txt")
    drive.mirror()
    assert live(drive) == {*FILES, away.as_uri()}


@pytest.mark.parametrize(("files", "is_mount", "is_trouble"), [(5, False, True), (2, True, True), (2, False, False)])
def test_an_empty_mount_point_is_trouble(drive, monkeypatch, files, is_mount, is_trouble):
    for name in FILES[files:5]:
        (drive / name).unlink()
    with monkeypatch.context() as patch:
        patch.setattr(os.path, "ismount", lambda path: is_mount and path == drive / "高一")
        drive.mirror()
    for name in FILES[:files]:
        (drive / name).unlink()
    for _ in range(2):
        assert list(drive.mirror().troubles) == [str(drive / "高一")] * is_trouble
    assert (FILES[0] in live(drive)) == is_trouble
    assert ("高一 is empty or missing" in drive.command("status").stdout) == is_trouble
    kesou.import_paths(drive.root, [drive.path], prune=True)
    assert FILES[0] not in live(drive)


@pytest.mark.parametrize("name", ["讲义.docx", "讲义.pdf"])
def test_a_half_written_file_keeps_its_good_version_until_it_is_whole(drive, name):
    make = docx_file if name.endswith("docx") else lambda text: pdf_file((text, 72, 700, 12))
    good, better = make("等差数列的通项公式"), make("等比数列的求和公式")
    file = drive.write(name, good)
    drive.mirror()
    for part in (b"", better[:2], better[: len(better) // 2], better[:-20], bytes(len(better))):
        drive.write(name, part)
        assert drive.mirror().outcomes["stored"] == 0
    build(drive.root)
    assert drive.library.original(file.as_uri()).body == good
    assert "half written" in drive.command("status").stdout
    drive.write(name, better)
    assert drive.mirror().outcomes["stored"] == 1


def test_no_filter_hides_a_file_and_each_that_is_left_out_is_named_with_what_to_do(tmp_path):
    drive = Drive(tmp_path)
    write_samples(drive.root, pack_samples()[::3])
    shown = {
        "工作计划.txt": "本学期语文组将开展读书月活动，并组织教师外出听课。" * 4,
        "答案.txt": "1-5 ABCDA 6-10 CBDAC",
        "听写.docx": docx_file("春天 夏天 秋天 冬天"),
        "卡片.pptx": pptx_file("apple", ""),
        "目录.html": "<title>目录</title>" + "".join(f'<p><a href="{n}.html">第{n}课</a>' for n in range(40)),
    }
    locked = compound_file({"EncryptionInfo": bytes(64), "EncryptedPackage": bytes(5000)})
    left = {
        "加密.docx": locked,
        "损坏.docx": bytes(range(256)),
        "录像.mp4": bytes(500),
        "空.txt": b"",
        "#recycle/旧.txt": "旧",
    }
    for name, content in (shown | left).items():
        drive.write(name, content)
    store(
        drive.root,
        {"http://a.example/plan": f"<title>计划</title><p>{'学校食堂下周的菜单已经公布，欢迎家长监督。' * 9}"},
    )
    drive.night()
    assert drive.served() == set(shown)
    rows = drive.library.sql("SELECT reason FROM pages WHERE state = 'unreadable' ORDER BY 1").fetchall()
    assert rows == [("corrupt",), ("encrypted",)]
    status, listed = drive.command("status").stdout, json.loads(drive.command("status", "--json").stdout)["left_out"]
    assert len(listed) == len(left) and all(row["advice"] for row in listed)
    drive.command("report", report := tmp_path / "报告.html")
    for name in (name.partition("/")[0] for name in left):
        assert name in status and name in report.read_text()
    assert "without its password" in status and "去掉密码" in report.read_text()
    shutil.rmtree(drive.path)
    drive.mirror()
    drive.command("report", report)
    assert "not mounted" in drive.command("status").stdout and "挂载" in report.read_text()


@pytest.mark.parametrize("share", [0, 0.5])
@pytest.mark.parametrize("move", ["rename a folder", "remount"])
def test_a_file_that_is_half_written_as_its_folder_moves_keeps_its_last_version(tmp_path, move, share):
    (root := tmp_path / "workspace").mkdir()
    words = ("kq" + "".join(letters) for letters in product("bcdfg", repeat=4))
    drive = SimulatedDrive(root, random.Random(1), lambda: next(words), Counter())

    def faults_of_a_night():
        (root / "kesou.toml").write_text(drive.setting(), "utf-8")
        workspace = Workspace.open(root)
        Importer(workspace, lambda _: None).add(workspace.folders)
        build(root)
        return list(drive.check(True))

    assert faults_of_a_night() == []
    drive.perform(move, file := drive.files[0])
    drive.path_of(file).write_bytes(file.body[: int(share * len(file.body))])
    assert faults_of_a_night() == []
    drive.perform("edit", file)
    assert faults_of_a_night() == []
