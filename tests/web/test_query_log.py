import json
import signal
import subprocess

import pytest

from kesou.inputs.word_lists import read_terms
from kesou.search.guide_words import add_guide_words
from kesou.sockets import listen
from kesou.storage.runs import query_log
from kesou.storage.workspace import Workspace
from kesou.web.query_log import QueryLog
from support.commands import command, kesou
from support.library import publish
from support.served import client_of, logged, served


@pytest.fixture
def root(tmp_path):
    publish(tmp_path, ["等差数列的求和", "椭圆的方程"])
    return tmp_path


def test_searches_and_clicks_are_logged_while_a_run_holds_the_lock(root):
    with Workspace.open(root).writing(), served(root) as client:
        for path in ("/search?q=数列", "/search?q=数列&page=2", "/search", "/api/search?q=数列&kind=教案"):
            client.get(path)
        client.get("/search?q=广告", headers={"Sec-Fetch-Site": "cross-site", "Sec-Fetch-Dest": "image"})
        client.get("/search?q=椭圆", headers={"Sec-Fetch-Site": "cross-site", "Sec-Fetch-Dest": "document"})
        assert client.post("/api/click?q=数列&rank=1&url=http://school.test/0").status_code == 204
        assert client.post("/api/click?q=数列&rank=1&url=http://elsewhere.test/").status_code == 404
    assert logged(root, "event", "query", "total", "url") == [
        ("search", "数列", 1, None),
        ("search", '数列 kind:"教案"', 0, None),
        ("search", "椭圆", 1, None),
        ("click", "数列", None, "http://school.test/0"),
    ]


def test_the_log_can_be_turned_off(root):
    with served(root, "search.log_queries=false") as client:
        assert client.get("/search?q=数列").is_success
    assert not logged(root, "query")


def test_a_log_that_cannot_be_written_fails_nothing_and_catches_up(root, caplog):
    parts = query_log(Workspace.open(root))
    parts.folder.touch()
    with served(root) as client:
        assert client.get("/search?q=数列").is_success
    assert "Cannot write the query log" in caplog.text
    log = QueryLog(parts)
    log.add("search", "数列", total=1)
    log.flush()
    parts.folder.unlink()
    log.flush()
    assert logged(root, "query") == [("数列",)]


@pytest.mark.parametrize("stop", [signal.SIGTERM, signal.SIGINT, signal.SIGKILL])
@pytest.mark.slow
def test_the_command_serves_loopback_quietly_and_saves_its_log_when_stopped(root, stop):
    serve = command("serve", "--port", "0", "--workers", 1 + (stop == signal.SIGTERM), "-w", root)
    with subprocess.Popen(serve, stdout=subprocess.PIPE, stderr=subprocess.STDOUT, text=True) as server:
        try:
            address = server.stdout.readline().split()[2]
            assert address.startswith("http://127.0.0.1:")
            with client_of(address) as client:
                assert client.get("/api/search?q=数列", headers={"Host": "localhost:1"}).json()["total"] == 1
                assert client.get("/", headers={"Host": "rebound.test"}).status_code == 400
        finally:
            server.send_signal(stop)
        assert server.stdout.read() == ""  # and it ends only when the workers have
    assert logged(root, "query") == [("数列",)]


def test_a_port_in_use_is_one_clear_line(root):
    with listen("127.0.0.1", 0) as taken:
        assert "--port" in kesou("serve", "--port", taken.getsockname()[1], "-w", root, fails=True).stderr


def test_the_report_offers_only_plain_words_that_the_library_lacks(root):
    hostile = ["\x1b[2J", "=1+1", "[x]", "13800138000", "x 999\n#"]
    with served(root) as client:
        for query in ["数列"] * 3 + ["光合作用"] * 2 + ["椭圆", "什么是浮力", "等差数烈", "dcsl", "-电场", *hostile]:
            client.get("/api/search", params={"q": query})
        client.get("/api/search?q=方程&kind=试题")
        client.post("/api/click?q=数列&rank=1&url=http://school.test/0")
    (root / "terms.txt").write_bytes("教案 2".encode("gbk"))

    report = json.loads(kesou("queries", "--json", "-w", root).stdout)
    assert report["top"][0] == {"query": "数列", "searches": 3, "clicks": 1, "results": 1}
    assert report["no_result"][0]["query"] == "光合作用"
    assert {"数列", "椭圆", "光合作用"} & {row["query"] for row in report["no_click"]} == {"椭圆"}
    assert report["guide_words"] == ["光合作用", "浮力"]
    assert "\x1b" not in kesou("queries", "--add-terms", "-w", root).stdout
    assert (root / "terms.txt").read_text("utf-8") == "教案 2\n光合作用\n浮力\n"


def test_a_word_that_would_change_how_the_list_is_read_is_left_out(tmp_path):
    (tmp_path / "terms.txt").write_text("教案 2\n", "utf-8")
    workspace = Workspace.open(tmp_path)
    assert add_guide_words(workspace, ["特征词", "浮力"]) == ["浮力"]
    assert [term.word for term in read_terms(workspace)] == ["教案", "浮力"]
