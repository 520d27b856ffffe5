import time

import pytest
import time_machine
from python_calamine import CalamineWorkbook

from kesou.access import accounts
from kesou.storage.errors import KesouError
from kesou.web.gate import COOKIE
from support.drives import Drive, files_holding
from support.sample_files import xlsx_file
from support.school_staff import PASSWORD, add_staff
from support.served import served
from support.workspaces import build, lessons, store


@pytest.fixture(scope="module")
def drive(tmp_path_factory):
    drive = Drive(tmp_path_factory.mktemp("accounts"), ["教案.txt"])
    store(drive.root, lessons(1))
    drive.mirror()
    build(drive.root)
    return drive


@pytest.fixture(scope="module")
def server(drive):
    with served(drive.root) as client:
        yield client


@pytest.fixture
def client(drive, server):
    for name in ("kesou.sqlite", "data/HAS_DATABASE", "kesou.toml"):
        (drive.root / name).unlink(missing_ok=True)
    server.cookies.clear()
    return server


def sign_in(client, name="teacher", password=PASSWORD, **others):
    return client.post("/login", data={"name": name, "password": password} | others)


def total(client, headers=None):
    answer = client.get("/api/search", headers=headers)
    return answer.json()["total"] if answer.is_success else answer.status_code


def test_with_no_account_the_drive_is_served_on_loopback_alone(drive, client):
    assert total(client) == 2
    with served(drive.root, hosts=["*"]) as open_client:
        assert total(open_client) == 1
        assert "kesou user add" in open_client.get("/").text


def test_from_the_first_account_on_everyone_signs_in_unless_visitors_may_see_the_sites(drive, client):
    drive.command("user", "add", "李老师", "--password-stdin", input=f"{PASSWORD}\n")
    assert (total(client), client.get("/search?q=a").headers["location"]) == (401, "/login?next=%2Fsearch%3Fq%3Da")
    token = drive.command("user", "token", "李老师").stdout
    assert total(client, {"authorization": f"Bearer {token.strip()}"}) == 2
    (drive.root / "kesou.toml").write_text("access.visitors = true")
    assert (total(client), total(client, {"authorization": "Bearer wrong"})) == (1, 401)
    answer = sign_in(client, "李老师", next="/search?q=a")
    assert (answer.headers["location"], total(client)) == ("/search?q=a", 2)
    assert {"httponly", "samesite=lax"} <= set(answer.headers["set-cookie"].lower().split("; "))
    for secret in (token.strip(), PASSWORD, client.cookies[COOKIE]):
        assert not files_holding(drive.root, secret)


@pytest.mark.parametrize("end", ["logout", "expiry", "disable", "reset", "revoke"])
def test_a_session_ends(drive, client, end):
    headers = add_staff(drive.workspace)
    sign_in(client)
    cookie = {"cookie": f"{COOKIE}={client.cookies[COOKIE]}"}
    assert total(client, cookie) == 2
    with time_machine.travel(time.time() + 8 * 86_400 * (end == "expiry")):
        if end == "logout":
            client.post("/logout")
        elif end != "expiry":
            drive.command("user", end, "teacher")
        assert total(client, cookie) == 401
        assert total(client, headers["teacher"]) == (2 if end in ("logout", "expiry") else 401)


def test_wrong_passwords_are_slowed_alike_for_every_name(drive, client):
    add_staff(drive.workspace)
    with time_machine.travel(time.time(), tick=False) as clock:
        tries = {name: [sign_in(client, name, "wrong") for _ in range(6)] for name in ("teacher", "nobody")}
        assert [answer.status_code for answer in tries["teacher"]] == [401] * 5 + [429]
        assert [answer.text for answer in tries["teacher"]] == [answer.text for answer in tries["nobody"]]
        assert sign_in(client).status_code == 429
        clock.shift(61)
        assert sign_in(client).status_code == 303
    events = drive.library.sql("SELECT user, event FROM access_log WHERE event LIKE '%sign_in' GROUP BY ALL").fetchall()
    assert set(events) == {("teacher", "failed_sign_in"), (None, "failed_sign_in"), ("teacher", "sign_in")}


def test_the_staff_list_gives_first_passwords_that_must_be_changed_in_time(drive, client, tmp_path):
    rows = [
        ["2026学年教师名单"],
        ["工号", "姓名", "教研组", "管理员"],
        [101, "甲 乙", "物理组、高二", "是"],
        [102, "丙丁", "", ""],
    ]
    (file := tmp_path / "名单.xlsx").write_bytes(xlsx_file(rows))
    drive.command("user", "import", file, "--passwords", tmp_path / "密码.xlsx")
    assert [user[:4] for user in accounts.users(drive.workspace)] == [
        ("101", "甲乙", ("物理组", "高二"), True),
        ("102", "丙丁", (), False),
    ]
    sheet = (
        CalamineWorkbook.from_path(tmp_path / "密码.xlsx").get_sheet_by_index(0, load_merged_cells=False).to_python()
    )
    first, other = (row[2] for row in sheet[1:])
    sign_in(client, "101", first)
    assert (total(client), client.get("/admin").headers["location"][:9]) == (401, "/password")
    for old, new in ((first, "short"), (first, "password"), (first, first), ("wrong", PASSWORD)):
        assert client.post("/password", data={"old": old, "new": new, "again": new}).is_client_error
    client.post("/password", data={"old": first, "new": PASSWORD, "again": PASSWORD})
    assert total(client) == 2
    assert not drive.command("user", "import", file).stdout
    assert (sign_in(client, "101", first).status_code, sign_in(client, "101").status_code) == (401, 303)
    with time_machine.travel(time.time() + 15 * 86_400):
        assert sign_in(client, "102", other).status_code == 401
    file.write_bytes(xlsx_file([["姓名"], ["戊己"], ["庚辛"], ["戊 己"]]))
    with pytest.raises(KesouError, match="lines 2 and 4"):
        drive.command("user", "import", file)
    assert len(accounts.users(drive.workspace)) == 2


def test_a_proxys_header_counts_only_from_its_address_and_for_an_account(drive, client):
    add_staff(drive.workspace)
    assert total(client, {"x-user": "teacher"}) == 401
    for proxy, name, expected in (
        ("127.0.0.2", "teacher", 401),
        ("127.0.0.1", "pupil", 401),
        ("127.0.0.1", "teacher", 2),
    ):
        (drive.root / "kesou.toml").write_text(f'[access]\nproxy_header = "X-User"\nproxies = ["{proxy}"]')
        assert total(client, {"x-user": name}) == expected
    drive.command("user", "disable", "teacher")
    assert total(client, {"x-user": "teacher"}) == 401


def test_a_form_of_any_size_is_not_read(client):
    assert sign_in(client, password="x" * 100_000).status_code == 413


def test_other_sites_can_change_nothing_and_a_sign_in_leads_to_none(drive, client):
    add_staff(drive.workspace)
    for wanted in ("//a.example", "https://a.example", "/\\a.example", "/\t/a.example"):
        assert sign_in(client, "admin", next=wanted).headers["location"] == "/"
    for headers in ({"origin": "http://a.example"}, {"origin": "null"}, {"sec-fetch-site": "same-site"}):
        assert client.post("/admin/disable", data={"name": "teacher"}, headers=headers).status_code == 403
    assert not any(user.is_disabled for user in accounts.users(drive.workspace))
    own = {"origin": str(client.base_url).rstrip("/")}
    assert client.post("/admin/disable", data={"name": "teacher"}, headers=own).status_code == 200
    assert client.post("/admin/disable", data={"name": "admin"}, headers=own).status_code == 422


@pytest.mark.parametrize("content", [None, b"", b"not a database" * 100])
def test_a_lost_or_damaged_database_closes_the_page_but_not_a_takedown(drive, client, content):
    add_staff(drive.workspace)
    file = drive.root / "kesou.sqlite"
    saved = file.read_bytes()
    file.unlink() if content is None else file.write_bytes(content)
    assert total(client) == 500
    drive.command("deny", "--ahead", "b.example")
    file.write_bytes(saved)
    assert sign_in(client).status_code == 303


def test_a_full_name_loses_its_padding_and_control_characters_but_not_its_spaces(drive, client):
    for number, typed in enumerate(["张\u3000三", " Ｊohn  Smith", "李\x1b四\0"]):
        accounts.add_user(drive.workspace, accounts.User(f"t{number}", typed))
    assert [user.full_name for user in accounts.users(drive.workspace)] == ["张三", "John Smith", "李四"]


def test_a_staff_list_does_not_undo_what_is_done_while_it_is_hashed(drive, client, monkeypatch):
    accounts.add_user(drive.workspace, accounts.User("old"))
    monkeypatch.setattr(
        accounts, "hashed", lambda *_: str(accounts.change_user(drive.workspace, "old", is_disabled=True))
    )
    accounts.add_staff(drive.workspace, [accounts.User("old", groups=("物理组",)), accounts.User("new")])
    assert [(user.groups, user.is_disabled) for user in accounts.users(drive.workspace)] == [
        ((), False),
        (("物理组",), True),
    ]
