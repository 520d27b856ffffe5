"""What a viewer may not see leaves no trace."""

import random
import shutil
import sqlite3
from datetime import UTC, datetime
from urllib.parse import quote, unquote

import pytest
import time_machine

from kesou.restricting import restrict, unrestrict
from kesou.web.app import create_app
from support.drives import Drive, prose
from support.prose import pack_terms, pack_texts
from support.sample_archives import zip_file
from support.school_staff import add_staff
from support.served import served
from support.workspaces import build, store

SECRET, EXAM, OPEN = "zqsecretword", "物理/期中/卷.txt", "物理/教案.txt"
PAPER = "".join(f"{n}．已知{prose(n, 1)}{SECRET}，求它的值是多少？\n" for n in (1, 2, 3))


def public(name):
    return f"file:///{quote('共享/' + name)}"


def names(client, headers=None):
    hits = client.get("/api/search", params={"limit": 100}, headers=headers).json()["hits"]
    shown = (url for hit in hits for url in (hit["url"], *hit["duplicates"]))
    return {unquote(url).removeprefix("file:///共享/") for url in shown}


@pytest.fixture
def drive(tmp_path):
    drive = Drive(tmp_path, [OPEN])
    drive.write(EXAM, PAPER)
    return drive


def test_every_route_as_every_viewer(drive):
    drive.night()
    headers = add_staff(drive.workspace)
    drive.command("restrict", "共享/物理/期中", "--group", "物理组")
    [(passage, *_), *_] = drive.library.sql("SELECT id FROM passages WHERE type = 'problem'").fetchall()
    real = {"url": public(EXAM), "id": passage, "q": "zqsecretwor", "name": "0" * 16, "rank": 1, "passage": 1}
    made_up = real | {"url": public("物理/期中/无.txt"), "id": "0" * len(passage)}
    routes = [r for r in create_app(drive.workspace, ["*"]).routes if getattr(r, "methods", None)]
    seen = {name: set() for name in headers}
    with served(drive.root) as client:
        for route, method in ((r, m) for r in routes for m in sorted(r.methods - {"HEAD"}) if r.path != "/logout"):
            path = route.path.format_map(dict.fromkeys(route.param_convertors, "1"))
            for viewer, own in headers.items():
                answer = client.request(method, path, params=real, headers=own)
                if viewer == "visitor" and path != "/login":
                    assert answer.status_code == 401 or answer.headers["location"].startswith("/login"), path
                    assert answer.status_code == 401 or not path.startswith(("/api/", "/file", "/picture", "/printed"))
                if path.startswith("/admin") and viewer in ("teacher", "member"):
                    assert answer.status_code == 403
                if viewer == "teacher":
                    other = client.request(method, path, params=made_up, headers=own)
                    assert (answer.status_code, answer.text) == (other.status_code, other.text), path
                seen[viewer].update([path] if SECRET in answer.text else [])
        report = client.get("/admin/report", headers=headers["admin"]).text
    assert not seen["visitor"] and not seen["teacher"]
    assert seen["member"] == seen["admin"] >= {"/stored", "/file", "/api/stored"}
    assert "教案" in report and "期中" not in report and "卷.txt" not in report
    log = drive.library.sql("SELECT DISTINCT user, event FROM access_log WHERE subject LIKE '%卷.txt'").fetchall()
    assert set(log) == {(user, event) for user in ("member", "admin") for event in ("open", "download")}


@pytest.mark.parametrize("seed", [1])
def test_a_teacher_is_answered_as_by_a_library_that_never_held_what_is_restricted(tmp_path, seed):
    rng = random.Random(seed)
    texts = rng.sample(pack_texts(), 24)
    files = {f"{rng.choice(['高一', '高二', '期中', '保密'])}/{n}.txt": rng.choice(texts) for n in range(36)}
    drives = []
    for kept in (files, [name for name in files if name[0] == "高"]):
        (folder := tmp_path / str(len(drives))).mkdir()
        drives.append(drive := Drive(folder))
        for name in kept:
            drive.write(name, files[name])
        drive.night()
    restrict(drives[0].workspace, ["*/期中/*"], ["物理组"])
    queries = [text[start : start + rng.randint(2, 6)] for text in texts for start in [rng.randrange(20)]]
    queries += [term[:-1] + "地" for term in rng.sample(sorted(pack_terms()), 10)]

    def answers(drive):
        own = add_staff(drive.workspace)["teacher"]
        with served(drive.root) as client:
            for query in ["", *queries]:
                found = client.get("/api/search", params={"q": query, "facets": True, "limit": 50}, headers=own).json()
                hits = sorted(sorted([hit["url"], *hit["duplicates"]]) for hit in found["hits"])
                yield found["total"], found["facets"], found["did_you_mean"], hits
                yield client.get("/api/suggest", params={"q": query[:2]}, headers=own).json()

    whole = list(answers(drives[0]))
    assert whole == list(answers(drives[1])) and sum(found[0] > 0 for found in whole[::2]) > 5


def test_a_secret_name_holds_without_accounts_through_moves_until_it_is_released(drive):
    for name in ("保密/甲.txt", "乙（勿外传）.txt", "计算机密码.txt"):
        drive.write(name)
    drive.write("真题.txt", f"绝密★启用前\n{prose(9)}")
    drive.write("包.zip", zip_file({"机密/丙.txt": prose(8).encode()}))
    drive.night()
    plain = {OPEN, EXAM, "计算机密码.txt", "真题.txt"}
    with served(drive.root) as client:
        assert names(client) == plain
        drive.move("保密/甲.txt", "甲.txt")
        drive.write("乙二.txt", (drive / "乙（勿外传）.txt").read_text() + prose(7))
        (drive / "乙（勿外传）.txt").unlink()
        drive.night()
        assert names(client) == plain
        unrestrict(drive.workspace, ["共享/甲.txt", "共享/乙二.txt", "共享/包.zip/机密/丙.txt"])
        assert names(client) == plain | {"甲.txt", "乙二.txt", "包.zip!/机密/丙.txt"}
        drive.write("甲.txt", prose("next year's"))
        drive.night()
        assert "甲.txt" not in names(client)


def test_a_rule_follows_its_files_holds_in_every_snapshot_and_ends_after_its_last_day(drive):
    drive.write("保密/甲.txt")
    drive.night()
    headers = add_staff(drive.workspace)
    drive.move(EXAM, "待考/卷.txt")
    drive.night()
    drive.command("restrict", drive / "待考", "共享/保密", "--group", "物理组", "--until", "2099/6/9")
    with served(drive.root) as client:
        drive.library.rollback()
        assert names(client, headers["teacher"]) == {OPEN}
        assert names(client, headers["member"]) == {OPEN, EXAM, "保密/甲.txt"}
        drive.move("待考/卷.txt", "物理/练习.txt")
        drive.mirror()
        shutil.copy(drive / "保密/甲.txt", drive / "副本.txt")
        drive.mirror()
        build(drive.root, fresh=True)
        for hour, ended in ((15, set()), (16, {"物理/练习.txt", "保密/甲.txt"})):  # midnight in Shanghai
            with time_machine.travel(datetime(2099, 6, 9, hour, 30, tzinfo=UTC)):
                assert names(client, headers["teacher"]) == {OPEN, "副本.txt"} | ended
        with time_machine.travel(datetime(2099, 7, 1, tzinfo=UTC)):
            drive.write("保密/期末.txt")
            drive.night()
            assert "保密/期末.txt" not in names(client, headers["member"])
            with sqlite3.connect(drive.root / "kesou.sqlite") as database:
                database.executescript(
                    "UPDATE restrictions SET until = '?', groups = '['; UPDATE revision SET number = 1"
                )
            assert names(client, headers["member"]) == {OPEN, "副本.txt"}


def test_the_administrators_page_does_what_the_commands_do(drive):
    drive.night()
    headers = add_staff(drive.workspace)
    with served(drive.root) as client:

        def act(action, **fields):
            return client.post(f"/admin/{action}", data=fields, headers=headers["admin"])

        assert "共享/物理/期中/" in act("restrict", pattern="共享/物理/期中", groups="物理组").text
        assert names(client, headers["teacher"]) == {OPEN}
        act("change-user", name="teacher", groups="语文组，物理组")
        assert names(client, headers["teacher"]) == {OPEN, EXAM}
        act("deny", pattern=f"http://127.0.0.1/stored?url={quote(public(OPEN))}")
        assert names(client, headers["admin"]) == {EXAM}
        act("undo-deny", pattern=f"共享/{OPEN}")
        act("unrestrict", pattern="共享/物理/期中")
        assert "初始密码是" in act("add-user", name="新老师").text
        missed = act("deny", pattern="<b>没有")
        assert missed.status_code == 422 and "没有与 &lt;b&gt;没有 相符" in missed.text
    log = drive.library.sql("SELECT event FROM access_log WHERE user = 'admin' ORDER BY \"at\"").fetchall()
    assert [event for (event,) in log] == [
        "restrict",
        "change_user",
        "deny",
        "undo_deny",
        "unrestrict",
        "add_user",
        "deny",
    ]


def test_a_hidden_file_s_link_text_finds_no_page_and_a_hidden_archive_no_member(drive):
    store(drive.root, {f"http://school.test/{name}": f"<title>讲义</title><p>{prose(name)}" for name in "ab"})
    drive.write("保密/资料.html", f'<title>资料</title><p>{prose(2)}<p><a href="http://school.test/a">{SECRET}</a>')
    drive.write("公开.html", f'<title>公开</title><p>{prose(3)}<p><a href="http://school.test/b">zqstaffword</a>')
    drive.write("包.zip", zip_file({"丙.txt": prose(8).encode()}))
    drive.night()
    headers = add_staff(drive.workspace)
    drive.command("restrict", drive / "包.zip", drive / EXAM, "--group", "物理组")
    with served(drive.root, "access.visitors=true") as client:

        def found(viewer, query):
            hits = client.get("/api/search", params={"q": f'"{query}"'}, headers=headers[viewer]).json()["hits"]
            return [hit["url"] for hit in hits]

        assert "http://school.test/a" in found("admin", SECRET) and not found("teacher", SECRET)
        assert "http://school.test/b" in found("teacher", "zqstaffword") and not found("visitor", "zqstaffword")
        assert found("member", prose(8)[:8]) and not found("teacher", prose(8)[:8])
