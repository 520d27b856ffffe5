import os
import random
import shutil
import zipfile
from pathlib import Path
from urllib.parse import quote

import pyarrow as pa
import pyarrow.parquet as pq
import pytest

import kesou
from kesou.inputs.corrections import write_correction
from kesou.search.originals import WithheldError
from kesou.storage.errors import KesouError
from kesou.storage.housekeeping import sweep_litter
from kesou.storage.workspace import Workspace
from support.workspaces import build, lesson, pack_samples, store, write_samples

TEXTS = [text for _, text in pack_samples()]


@pytest.fixture
def root(tmp_path):
    (tmp_path / "library").mkdir()
    return tmp_path / "library"


@pytest.fixture
def drive(tmp_path):
    for number in range(8):
        write(tmp_path / "共享" / "高二" / ("教案" if number % 2 else "其他资料") / f"第{number}份.txt", TEXTS[number])
    return tmp_path / "共享"


def write(file, text):
    file.parent.mkdir(parents=True, exist_ok=True)
    file.write_text(text)


def indexed(root):
    build(root, "build.max_shrink=1")
    return dict(kesou.open(root).sql("SELECT url, text FROM pages WHERE state = 'indexed'").fetchall())


@pytest.mark.parametrize("seed", range(2))
def test_after_any_changes_the_library_is_the_folder(root, drive, seed):
    rng, unused = random.Random(seed), iter(TEXTS[8:])
    for night in range(5):
        for step in range(3):
            file, place = rng.choice(sorted(drive.rglob("*.txt"))), drive / rng.choice("甲乙") / f"{night}{step}.txt"
            place.parent.mkdir(exist_ok=True)
            match rng.choice(["delete", "rename", "write"]):
                case "delete":
                    file.unlink()
                case "rename":
                    file.rename(place)
                case "write":
                    write(rng.choice([file, place]), next(unused))
        kesou.import_paths(root, [drive])
        assert {url: "".join(text.split())[:20] for url, text in indexed(root).items()} == {
            file.as_uri(): "".join(file.read_text().split())[:20] for file in drive.rglob("*.txt")
        }


def test_an_unchanged_file_is_not_read_again_but_an_edit_that_hides_its_time_is(root, drive, monkeypatch):
    (drive / "录像.mp4").write_bytes(bytes(500))
    assert kesou.import_paths(root, [drive]) == {"stored": 8, "skipped": 1}
    edited = next(drive.rglob("第1份.txt"))
    before = edited.stat()
    edited.write_bytes(edited.read_bytes()[:-3] + "改".encode())
    os.utime(edited, ns=(before.st_atime_ns, before.st_mtime_ns))
    read, read_bytes = [], Path.read_bytes
    monkeypatch.setattr(Path, "read_bytes", lambda file: read.append(file) or read_bytes(file))
    assert kesou.import_paths(root, [drive]) == {"stored": 1, "unchanged": 7, "skipped": 1}
    assert [file for file in read if file.is_relative_to(drive)] == [edited]


def test_a_renamed_file_keeps_its_correction_even_when_its_whole_folder_moves(root, drive):
    write_samples(root, pack_samples()[::5])
    kesou.import_paths(root, [drive])
    old = next(drive.rglob("第1份.txt"))
    write_correction(Workspace.open(root), old.as_uri(), [("数学", "统计")])
    old.rename(old.with_name("新名字.txt"))
    (drive / "高二").rename(drive / "高三")
    assert kesou.import_paths(root, [drive]) == {"stored": 8, "renamed": 8}
    assert all("%E9%AB%98%E4%B8%89" in url for url in indexed(root))
    corrected = kesou.open(root).sql("SELECT title, chapter FROM pages WHERE corrected").fetchall()
    assert corrected == [("新名字", "统计")]


@pytest.mark.parametrize("mishap", ["unmounted", "missing", "most"])
def test_a_folder_that_loses_its_files_is_trouble_until_it_is_pruned(root, drive, mishap):
    kesou.import_paths(root, [drive])
    for file in sorted(drive.rglob("*.txt"))[2 * (mishap == "most") :]:
        file.unlink()
    if mishap == "missing":
        shutil.rmtree(drive)
    with pytest.raises(KesouError, match="not mounted"):
        kesou.import_paths(root, [drive])
    assert len(indexed(root)) == 8
    kesou.import_paths(root, [drive], prune=True)
    assert len(indexed(root)) == 2 * (mishap == "most")


def test_every_run_mirrors_the_folders_and_says_why_one_is_in_trouble(root, drive, prefect):
    (root / "kesou.toml").write_text('[import]\nfolders = ["../共享"]')
    assert (kesou.run(root)[0].stage, kesou.open(root).search("").total) == ("import", 8)
    shutil.rmtree(drive / "高二")
    assert "not mounted" in kesou.run(root)[0].error
    assert kesou.open(root).search("").total == 8


def test_importing_works_beside_the_writer(root, drive):
    workspace = Workspace.open(root)
    with workspace.writing():
        assert kesou.import_paths(root, [drive]) == {"stored": 8}
        with workspace.importing():
            (draft := root / "data" / "raw" / "import.draft").touch()
            sweep_litter(workspace)
            assert draft.exists()
    assert len(indexed(root)) == 8


def test_names_are_searched_describe_the_file_and_are_a_facet(root, drive, tmp_path):
    gbk = drive / os.fsdecode("人教A版备课资料".encode("gbk")) / "杨辉专题.txt"
    write(gbk, "# 讲一讲\n" + TEXTS[20])
    write(tmp_path / "secret.txt", TEXTS[21])
    (drive / "link.txt").symlink_to(tmp_path / "secret.txt")
    kesou.import_paths(root, [drive])
    assert len(indexed(root)) == 9
    library = kesou.open(root)
    assert [(hit.folder, hit.edition) for hit in library.search('"备课资料" "杨辉专题"').hits] == [
        ("共享/人教A版备课资料", "人教A版")
    ]
    assert {hit.grade for hit in library.search(folder="共享/高二").hits} == {"高二"}
    counts = {each.value: each.count for each in library.search(facets=True).facets["folder"]}
    assert (counts["共享"], counts["共享/高二/教案"], library.search(folder="教案").total) == (9, 4, 4)
    assert not library.search(f'"{tmp_path.name}"').total


def test_the_original_comes_from_the_raw_store_unless_it_is_denied_or_holds_personal_data(root, drive, tmp_path):
    with zipfile.ZipFile(drive / "资料.zip", "w") as archive:
        archive.writestr("单元/小结.txt", TEXTS[30])
        archive.writestr("报名.txt", f"{TEXTS[31]}身份证号110101200803150012")
    write(loose := tmp_path / "单独.txt", TEXTS[32])
    kesou.import_paths(root, [drive, loose])
    attachment = "http://a.example/download.jsp?id=3"
    store(
        root,
        {
            "http://a.example/": lesson("通知", TEXTS[33], [(attachment, "数列学案")]),
            attachment: ("", TEXTS[34].encode()),
        },
    )
    shutil.rmtree(drive)
    urls = indexed(root)
    library = kesou.open(root)
    member, masked = (f"{drive.as_uri()}/{quote('资料')}.zip!/{quote(name)}" for name in ("单元/小结.txt", "报名.txt"))
    assert library.original(member) == ("小结.txt", TEXTS[30].encode())
    assert library.original(attachment) == ("数列学案.txt", TEXTS[34].encode())
    with pytest.raises(WithheldError):
        library.original(masked)
    originals = library._engine.originals
    for url in urls:
        assert tmp_path.name not in originals.public_url(url)
        assert originals.stored_url(originals.public_url(url)) == url
    assert originals.stored_url(loose.as_uri()) is None
    library.deny(attachment)
    assert library.original(attachment) is None


def test_temporary_copies_shortcuts_and_a_recycle_bin_are_passed_over(root, drive):
    for name in ("~WRL0001.tmp", "~$教案.doc", "主页.url", "#recycle/删掉的.txt", "@eaDir/第1份.txt/说明.txt"):
        write(drive / name, TEXTS[9])
    assert kesou.import_paths(root, [drive]) == {"stored": 8}


def test_a_table_that_holds_no_pages_costs_its_folder_nothing(root, drive):
    pq.write_table(pa.table({"题号": [1]}), drive / "统计.parquet")
    assert kesou.import_paths(root, [drive]) == {"stored": 8, "skipped": 1}
