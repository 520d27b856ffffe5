import gc
from concurrent.futures import ThreadPoolExecutor

import msgspec
import pytest

from kesou.search.results import Results
from kesou.storage.snapshots import current_snapshot
from kesou.storage.workspace import Workspace
from support.library import open_engine, publish
from support.served import served


def test_search_answers_as_the_engine_does(client, school_library):
    asked = {"kind": "试题", "limit": 3, "offset": 2, "sort": "date", "facets": True, "explain": True}
    answer = client.get("/api/search", params={"q": "数列", **asked})
    assert answer.json()["total"] == 12
    assert msgspec.json.decode(answer.content, type=Results) == open_engine(school_library).search("数列", **asked)


def test_the_api_offers_all_that_the_page_does(client):
    assert "等差数列" in client.get("/api/suggest?q=dcsl").json()["suggestions"]
    assert client.get("/api/hubs?q=数列").json()["hubs"][0]["title"] == "资料导航"
    assert "倒序相加" in client.get("/api/stored?url=http://school.test/0").json()["text"]
    assert client.get("/api/similar?url=http://school.test/8").json()["hits"][0]["title"].startswith("数列练习")
    course = client.get("/api/directory").json()["courses"][0]
    assert (course["title"], course["count"]) == ("高中数学", 14)
    assert course["chapters"] == [{"name": "解析几何", "count": 1}, {"name": "数列", "count": 13}]


@pytest.mark.parametrize("path", ["search", "suggest", "hubs", "similar", "stored", "directory"])
def test_openapi_describes_each_answer(client, path):
    document = client.get("/openapi.json").json()

    def check(value, schema):
        if "$ref" in schema:
            schema = document["components"]["schemas"][schema["$ref"].rpartition("/")[2]]
            assert set(schema["required"]) <= set(value) <= set(schema["properties"])
            for name, part in value.items():
                check(part, schema["properties"][name])
        elif isinstance(schema.get("items"), dict):
            for item in value:
                check(item, schema["items"])

    schema = document["paths"][f"/api/{path}"]["get"]["responses"]["200"]["content"]["application/json"]["schema"]
    assert "$ref" in schema
    check(client.get(f"/api/{path}?q=数列&url=http://school.test/0").json(), schema)


@pytest.mark.parametrize(
    "bad", ["limit=101", "limit=x", "offset=-1", "sort=best", "after=soon", "before=0000", "q=" + "长" * 1001], ids=len
)
def test_a_bad_parameter_is_named(client, bad):
    answer = client.get(f"/api/search?{bad}")
    assert answer.status_code == 422
    assert answer.json()["detail"][0]["loc"] == ["query", bad.partition("=")[0]]


@pytest.mark.parametrize("text", ["%00", "%ff%ed%a0%80", "%22", "-", "site:*", "%0d%0aSet-Cookie:a", "%20", "%5C"])
def test_odd_text_is_no_error(client, text):
    for path in ("/api/search", "/api/suggest", "/api/hubs", "/search", "/stored"):
        assert client.get(f"{path}?q={text}&url=http://school.test/0").status_code == 200
    assert client.get(f"/search?site={text}&chapter={text}&filetype={text}").status_code == 200


def test_unknown_pages_and_foreign_hosts_are_refused(client):
    for path in ("/api/stored?url=file:///nothing", "/api/similar?url=x", "/docs", "/redoc", "/static/%2e%2e/app.py"):
        assert client.get(path).status_code == 404
    assert client.get("/api/search?q=数列", headers={"Host": "rebound.test"}).status_code == 400


def test_a_first_library_and_later_ones_are_picked_up_with_no_failed_request(tmp_path):
    with served(tmp_path) as client, ThreadPoolExecutor(2) as pool:
        assert "资料库还是空的" in client.get("/").text
        refused = client.get("/api/search?q=数列")
        assert (refused.status_code, str(tmp_path) in refused.text) == (503, False)
        publish(tmp_path, ["数列"])

        def ask_until_three():
            answers = (client.get("/api/search?q=数列").raise_for_status() for _ in range(5000))
            assert any(answer.json()["total"] == 3 for answer in answers)

        askers = [pool.submit(ask_until_three) for _ in range(2)]
        publish(tmp_path, ["数列", "数列二"])
        publish(tmp_path, ["数列", "数列二", "数列三"])
        for asker in askers:
            asker.result(30)


def test_a_deny_rule_takes_a_page_down_at_once(tmp_path):
    publish(tmp_path, [{"title": "名单", "text": "数列"}])
    with served(tmp_path) as client:
        paths = ["/search?q=数列", "/api/search?q=数列", "/stored?url=http://school.test/0", "/api/suggest?q=名"]
        assert all("名单" in client.get(path).text for path in paths)
        (tmp_path / "kesou.toml").write_text('[crawl]\ndeny = ["school.test"]')
        assert not any("名单" in client.get(path).text for path in paths)


def test_chapters_without_terms_follow_their_numbers(tmp_path):
    names = ["第一章 力", "第二章 热", "第三章 光", "第十章 电", "第11章 磁", "第二十一章 波"]
    publish(tmp_path, [{"text": name, "chapters": [f"物理/{name}"]} for name in names])
    with served(tmp_path) as client:
        [course] = client.get("/api/directory").json()["courses"]
    assert (course["title"], [chapter["name"] for chapter in course["chapters"]]) == ("物理", names)


def test_a_snapshot_out_of_service_is_let_go(tmp_path):
    publish(tmp_path, ["数列"])
    first = current_snapshot(Workspace.open(tmp_path))
    with served(tmp_path) as client:
        client.get("/api/search?q=数列")
        gc.collect()  # as a day's use would, this leaves the engine among the objects that are seldom examined
        publish(tmp_path, ["数列", "椭圆"])
        client.get("/api/search?q=数列")
        first.retire()
        assert not first.manifest_file.exists()
