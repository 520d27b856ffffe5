"""A file keeps its identity, and with it its takedowns, corrections and links, wherever it goes on the drive."""

import os
import random
import shutil
from urllib.parse import quote, urlencode

import pytest

import kesou
from kesou.inputs.corrections import read_corrections, write_correction
from kesou.restricting import restrict, rights
from kesou.storage.deny import deny_rules
from kesou.storage.errors import KesouError
from kesou.storage.files import imported_files
from kesou.storage.raw import body_digest, raw_pages
from kesou.withdrawing import deny, undo_deny
from support.drives import Drive, prose
from support.sample_archives import zip_file
from support.workspaces import build

FILES = ["保密/期中.txt", "保密/答案/一.txt", "教案/甲.txt", "教案/乙.txt", "教案/丙.txt", "习题/丁.txt"]
EXAM, CHAPTER = FILES[0], [("数学", "统计")]


@pytest.fixture
def drive(tmp_path):
    drive = Drive(tmp_path, FILES)
    drive.mirror()
    return drive


def denied(drive):
    rules = deny_rules(drive.workspace)
    return {f.relative_to(drive.path).as_posix() for f in drive.path.rglob("*.*") if rules.covers(f.as_uri())}


def corrected(drive):
    return list(read_corrections(drive.workspace))


def stored_bodies(drive):
    return len(raw_pages(drive.workspace).read(["body"])["body"].drop_null())


def edit(drive, name, pieces):
    drive.write(name, (drive / name).read_text() + prose("more", pieces))


def test_a_denied_file_stays_down_in_every_snapshot_when_it_is_renamed_and_comes_back_on_undo(drive):
    build(drive.root)
    first = drive.library.snapshot.id
    drive.move(EXAM, "习题/练习.txt")
    drive.mirror()
    assert drive.library.deny(str(drive / EXAM)) == [(drive / EXAM).as_uri()]
    drive.move("习题/练习.txt", "教案/新.txt")
    drive.night()
    assert drive.served() == set(FILES[1:])
    assert drive.library.original((drive / "教案/新.txt").as_uri()) is None
    assert drive.library.at(first).search("").total == len(FILES) - 1
    assert "教案/新.txt" in drive.command("deny", "--list").stdout
    drive.command("deny", "--undo", drive / "教案/新.txt")
    drive.night()
    assert drive.served() == {*FILES[1:], "教案/新.txt"}


@pytest.mark.parametrize("pattern", ["{drive}/保密", "*/保密/*", "共享/保密/*.txt"])
def test_a_denied_folder_stays_down_under_a_new_name_with_what_is_added_to_it(drive, pattern):
    deny(drive.workspace, [pattern.format(drive=drive.path)])
    drive.move("保密", "高二/资料")
    drive.mirror()
    drive.write("高二/资料/期末.txt")
    drive.move("高二/资料/期中.txt", "习题/期中.txt")
    drive.write("习题/戊.txt")
    drive.mirror()
    assert denied(drive) == {"高二/资料/期末.txt", "高二/资料/答案/一.txt", "习题/期中.txt"}
    undo_deny(drive.workspace, [str(drive / "习题/期中.txt")])
    drive.mirror()
    assert denied(drive) == {"高二/资料/期末.txt", "高二/资料/答案/一.txt"}


def test_a_file_that_left_a_folder_before_it_was_denied_stays(drive):
    drive.move(EXAM, "习题/期中.txt")
    drive.night()
    deny(drive.workspace, [str(drive / "保密")])
    drive.night()
    assert drive.served() == {*FILES[2:], "习题/期中.txt"}


def moved_and_edited(drive):
    edit(drive, EXAM, 1)
    drive.move(EXAM, "习题/期中.txt")


def renamed_and_much_edited(drive):
    edit(drive, EXAM, 8)
    drive.move(EXAM, "习题/卷.txt")


def replaced_by_a_namesake(drive):
    (drive / EXAM).unlink()
    drive.write("习题/期中.txt")


def away_for_a_night(drive):
    drive.move(EXAM, "../期中.txt")
    drive.mirror()
    drive.move("../期中.txt", "习题/期中.txt")


def copied_and_then_deleted(drive):
    shutil.copy(drive / EXAM, drive / "习题/期中.txt")
    drive.mirror()
    (drive / EXAM).unlink()


def renamed_and_its_name_reused(drive):
    drive.move(EXAM, "习题/期中.txt")
    drive.write(EXAM, prose("next year's"))


def swapped(drive):
    for old, new in ((EXAM, "x"), ("习题/丁.txt", EXAM), ("x", "习题/丁.txt")):
        drive.move(old, new)


@pytest.mark.parametrize(
    ("change", "target", "is_certain"),
    [
        (moved_and_edited, "习题/期中.txt", True),
        (away_for_a_night, "习题/期中.txt", True),
        (renamed_and_its_name_reused, "习题/期中.txt", True),
        (swapped, "习题/丁.txt", True),
        (renamed_and_much_edited, "习题/卷.txt", False),
        (replaced_by_a_namesake, "习题/期中.txt", False),
        (copied_and_then_deleted, "习题/期中.txt", False),
    ],
)
def test_in_doubt_a_takedown_follows_and_a_correction_does_not(drive, change, target, is_certain):
    identity = drive.identity(EXAM)
    deny(drive.workspace, [str(drive / EXAM)])
    write_correction(drive.workspace, (drive / EXAM).as_uri(), CHAPTER)
    change(drive)
    drive.write("教案/无关.txt")
    drive.mirror()
    assert denied(drive) - {EXAM} == {target}
    assert (drive.identity(target) == identity) == is_certain
    assert corrected(drive) == [(drive / (target if is_certain else EXAM)).as_uri()]


def test_a_backup_of_an_edited_file_takes_nothing_from_it(drive):
    identity = drive.identity(EXAM)
    shutil.copy(drive / EXAM, drive / "保密/期中备份.txt")
    edit(drive, EXAM, 1)
    drive.mirror()
    assert drive.identity(EXAM) == identity != drive.identity("保密/期中备份.txt")


def test_a_denied_member_stays_down_when_its_archive_moves(drive):
    drive.write("资料.zip", zip_file({"一.txt": prose(1).encode(), "二.txt": prose(2).encode()}))
    drive.night()
    assert len(drive.library.deny("共享/资料.zip/一.txt")) == 1
    drive.move("资料.zip", "习题/包.zip")
    drive.night()
    assert [url.rpartition("/")[2] for url in drive.served() if "!/" in url] == [quote("二.txt")]


def test_a_takedown_follows_a_file_into_an_archive_and_out_of_another(drive):
    deny(drive.workspace, [str(drive / EXAM)])
    members = {"卷.txt": (drive / EXAM).read_bytes(), "讲义.txt": prose(1).encode()}
    drive.write("习题/包.zip", zip_file(members))
    drive.night()
    assert [url.rpartition("/")[2] for url in drive.served() if "!/" in url] == [quote("讲义.txt")]
    assert drive.library.original((drive / "习题/包.zip").as_uri()) is None

    for name in ("整包", "半包"):
        drive.write(f"{name}.zip", zip_file({f"{n}.txt": prose(name + n).encode() for n in "一二"}))
    drive.night()
    deny(drive.workspace, ["共享/整包.zip", "共享/半包.zip/一.txt"])
    for name in ("整包一", "整包二", "半包一", "半包二"):
        drive.write(f"教案/{name}.txt", prose(name))
    drive.mirror()
    assert denied(drive) == {EXAM, "整包.zip", "教案/整包一.txt", "教案/整包二.txt", "教案/半包一.txt"}


@pytest.mark.parametrize("name", [EXAM, "习题/丁.txt"])
def test_a_restriction_follows_a_file_that_is_replaced_by_its_archive(drive, name):
    restrict(drive.workspace, [str(drive / "习题")], ["命题组"])
    archive = drive.write("教案/包.zip", zip_file({"a.txt": (drive / name).read_bytes(), "b.txt": prose(1).encode()}))
    (drive / name).unlink()
    drive.night()
    assert [url for url in rights(drive.workspace).pages if "!/" in url] == [f"{archive.as_uri()}!/a.txt"]


@pytest.mark.parametrize("was_doubled", [False, True])
def test_a_new_mount_takes_over_with_the_corrections_rules_and_public_addresses(drive, tmp_path, was_doubled):
    build(drive.root)
    deny(drive.workspace, [str(drive / "保密")])
    write_correction(drive.workspace, (drive / "教案/甲.txt").as_uri(), CHAPTER)
    write_correction(drive.workspace, (drive / "习题").as_uri() + "/*", CHAPTER)
    public = drive.library._engine.originals.public_url((drive / "教案/甲.txt").as_uri())
    old, drive.path = drive.path, shutil.copytree(drive.path, tmp_path / "nas")
    if was_doubled:
        drive.mirror()
    shutil.rmtree(old)
    edit(drive, "教案/甲.txt", 20)
    drive.write("保密/期末.txt")
    assert not drive.night().troubles
    assert drive.served() == set(FILES[2:])
    assert corrected(drive) == [(drive / "教案/甲.txt").as_uri(), (drive / "习题").as_uri() + "/*"]
    assert drive.library._engine.originals.public_url((drive / "教案/甲.txt").as_uri()) == public
    assert stored_bodies(drive) == len(FILES) + 2


def test_public_addresses_never_change_hands_and_follow_their_files(drive, tmp_path):
    build(drive.root)
    public = drive.library._engine.originals.public_url((drive / EXAM).as_uri())
    (namesake := tmp_path / "a" / "共享" / EXAM).parent.mkdir(parents=True)
    namesake.write_text(prose("another school's"))
    kesou.import_paths(drive.root, [tmp_path / "a" / "共享"])
    moved = drive.move(EXAM, "习题/练习.txt")
    drive.night()
    originals = drive.library._engine.originals
    assert originals.stored_url(public) == moved.as_uri()
    assert originals.public_url(namesake.as_uri()) == f"file:///{quote('共享 (2)/' + EXAM)}"


def test_deny_and_why_take_what_the_search_page_shows_and_a_miss_fails(drive):
    build(drive.root)
    public = f"file:///{quote('共享/' + EXAM)}"
    link = f"http://kesou.school.example:8000/stored?{urlencode({'url': public, 'passage': 1})}#p1"
    for typed in (public, link, link.replace("stored", "file"), f"共享/{EXAM}", f"共享/{EXAM}".replace("/", "\\")):
        assert drive.library.why(typed).state == "indexed"
        assert drive.command("deny", typed).stdout.strip().endswith(f"共享/{EXAM}")
        assert denied(drive) == {EXAM}
        drive.command("deny", "--undo", typed)
    with pytest.raises(KesouError, match="Nothing matches 共享/期末"):
        drive.command("deny", "共享/期末.txt")
    assert drive.command("deny", "--ahead", "other.example").exit_code == 0


def test_bytes_are_stored_once_however_often_a_folder_is_renamed_or_a_file_copied(drive):
    name = "教案"
    for number in range(12):
        drive.move(name, name := f"教案{number}")
        drive.mirror()
    copy = shutil.copy(drive / name / "甲.txt", drive / "习题/副本.txt")
    drive.night()
    assert stored_bodies(drive) == len(FILES)
    assert drive.library.original(copy.as_uri()).body == copy.read_bytes()


def test_renaming_files_of_one_size_reads_each_once(tmp_path, monkeypatch):
    drive = Drive(tmp_path, [f"旧/{number}.txt" for number in range(300)])
    drive.mirror()
    identities = [drive.identity(f"旧/{number}.txt") for number in range(300)]
    for number in range(300):
        drive.move(f"旧/{number}.txt", f"旧/新{number}.txt")
    hashed = []
    monkeypatch.setattr("kesou.importing.drive.body_digest", lambda body: hashed.append(body) or body_digest(body))
    assert drive.mirror().outcomes["renamed"] == len(hashed) == 300
    assert [drive.identity(f"旧/新{number}.txt") for number in range(300)] == identities


@pytest.mark.parametrize("seed", range(3))
def test_identities_follow_any_moves_and_small_edits(tmp_path, seed):
    rng, drive = random.Random(seed), Drive(tmp_path, [f"{number % 3}/{number}.txt" for number in range(9)])
    drive.mirror()
    expected = {file.stat().st_ino: drive.identity(file) for file in drive.path.rglob("*.txt")}
    for night in range(6):
        for step in range(3):
            file = rng.choice(sorted(drive.path.rglob("*.txt")))
            match rng.choice(["rename", "move", "folder", "touch", "edit"]):
                case "rename":
                    file.rename(file.with_stem(f"{night}-{step}"))
                case "move":
                    drive.move(file, f"{rng.randrange(5)}/{file.name}")
                case "folder":
                    file.parent.rename(drive / f"夹{night}-{step}")
                case "touch":
                    os.utime(file)
                case "edit":
                    file.write_text(file.read_text() + f"第{night}次")
        drive.mirror()
        assert {file.stat().st_ino: drive.identity(file) for file in drive.path.rglob("*.txt")} == expected
        assert len(imported_files(drive.workspace).live) == len(expected)
