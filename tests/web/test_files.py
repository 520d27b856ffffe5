import shutil
import threading
from concurrent.futures import Future, ThreadPoolExecutor
from email.message import Message
from urllib.parse import quote

import pytest

import kesou
from kesou.search.originals import _name
from kesou.storage.takedowns import Takedown
from kesou.transforms.reading.archives import member_bytes
from kesou.web import files
from support.library import open_engine
from support.served import follow, logged, read, served, texts
from support.teachers_drive import ATTACHMENT, FIGURE, MEMBER, OTHER_PAPER, WEB


def first_hit(client, query):
    return client.get("/api/search", params={"q": query}).json()["hits"][0]


def picture_link(client, url):
    spans = client.get("/api/stored", params={"url": url}).json()["spans"]
    return f"/picture?url={quote(url)}&name={next(span['picture'] for span in spans if span['picture'])}"


def name_of(answer):
    header = Message()
    header["content-disposition"] = answer.headers["content-disposition"]
    assert header.get_content_disposition() == "attachment"
    return header.get_filename()


@pytest.mark.parametrize(
    ("query", "name", "body"),
    [("共轭复数", "小结.txt", MEMBER), ("焦点与准线", "抛物线学案.docx", ATTACHMENT)],
    ids=["an archive's member", "an attachment"],
)
def test_a_result_s_link_gives_the_original_though_its_source_is_gone(drive, query, name, body):
    answer = drive.get(read(drive, f"/search?q={query}").css_first(".download").attributes["href"])
    assert (name_of(answer), answer.content) == (name, body)
    assert drive.get("/file", params={"url": first_hit(drive, query)["url"]}).content == body


@pytest.mark.parametrize(
    ("path", "sent", "filetype", "name"),
    [
        ("函数.pptm", "", "pptx", "函数.pptm"),
        ("get.jsp?id=1", 'filename="学案.docm"', "docx", "学案.docm"),
        ("20240101.xlsm", "", "xlsx", "标题.xlsm"),
        ("函数.docm", "", "pdf", "函数.pdf"),
        ("%D2%BB%C4%A3.jpeg", "", "jpg", "一模.jpeg"),
    ],
)
def test_a_crawled_file_keeps_an_ending_that_fits_it(path, sent, filetype, name):
    assert _name(f"http://a.test/{path}", sent.encode(), "标题", filetype, is_member=False) == name


def test_no_download_waits_for_archives_to_be_unpacked(drive, monkeypatch):
    member, other = (first_hit(drive, query)["url"] for query in ("共轭复数", "焦点与准线"))
    begun, may_go_on = threading.Semaphore(0), threading.Event()

    def slowly(stored, stored_url, url):
        if url != stored_url:
            begun.release()
            may_go_on.wait(60)
        return member_bytes(stored, stored_url, url)

    monkeypatch.setattr("kesou.search.originals.member_bytes", slowly)
    with ThreadPoolExecutor(2) as browser:
        try:
            waiting = [browser.submit(drive.get, "/file", params={"url": member}) for _ in range(2)]
            assert all(begun.acquire(timeout=20) for _ in waiting)
            assert drive.get("/file", params={"url": other}, timeout=20).content == ATTACHMENT
        finally:
            may_go_on.set()
    assert [each.result().content for each in waiting] == [MEMBER] * 2


def test_no_stored_picture_waits_for_those_that_are_drawn(drive, monkeypatch):
    link, begun, may_go_on = picture_link(drive, first_hit(drive, "二面角")["url"]), threading.Semaphore(0), Future()
    picture = files._picture

    def slowly(request, url, name, crop):
        if name == "new":
            begun.release()
            may_go_on.result(60)
        return picture(request, url, name, crop)

    monkeypatch.setattr(files, "_picture", slowly)
    with ThreadPoolExecutor(2) as browser:
        try:
            for _ in range(2):
                browser.submit(drive.get, f"{link.partition('&')[0]}&name=new")
                assert begun.acquire(timeout=20)
            assert drive.get(link, timeout=20).content == FIGURE
        finally:
            may_go_on.set_result(None)


def test_a_copy_has_its_own_name(drive):
    hit = first_hit(drive, "等差数列")
    answers = [drive.get("/file", params={"url": url}) for url in (hit["url"], *hit["duplicates"])]
    assert {name_of(each): each.content for each in answers} == {"期末.docx": OTHER_PAPER, "期末副本.docx": OTHER_PAPER}
    assert drive.head("/file", params={"url": hit["url"]}).headers["content-length"] == str(len(OTHER_PAPER))


def test_no_original_is_rendered_on_our_origin(drive):
    for url, name in (
        (first_hit(drive, "计数原理")["url"], "单独_的.html"),
        ("http://down.test/notation", "记号.html"),
    ):
        answer = drive.get("/file", params={"url": url})
        assert (name_of(answer), answer.headers["content-type"]) == (name, "application/octet-stream")
        assert "sandbox" in answer.headers["content-security-policy"]
    assert answer.text == WEB[url]


def test_a_picture_comes_from_its_file_and_only_by_a_name_in_its_text(drive):
    link = picture_link(drive, first_hit(drive, "二面角")["url"])
    answer = drive.get(link)
    assert (answer.content, answer.headers["content-type"]) == (FIGURE, "image/png")
    assert drive.get(link, headers={"if-none-match": answer.headers["etag"]}).status_code == 304
    assert drive.get(link + "0").status_code == 404


def test_personal_data_keeps_back_the_original_and_its_pictures(drive):
    url = first_hit(drive, "竞赛报名")["url"]
    assert "个人信息" in texts(read(drive, f"/file?url={quote(url)}", 403), "main")[0]
    link = picture_link(drive, url)
    assert drive.get(link, headers={"if-none-match": f'"{link.rpartition("=")[2]}"'}).status_code == 403
    stored = read(drive, f"/stored?url={quote(url)}")
    assert not stored.css("main img, .download") and "110101200803150012" not in stored.html


def test_a_deny_rule_takes_down_originals_members_and_pictures_at_once(drive_library, tmp_path):
    with served(shutil.copytree(drive_library, tmp_path / "library")) as client:
        urls = [first_hit(client, query)["url"] for query in ("共轭复数", "焦点与准线", "割线")]
        links = [*(f"/file?url={quote(url)}" for url in urls), picture_link(client, urls[2])]
        assert [client.get(link).status_code for link in links] == [200] * 4
        for pattern in ("*.zip", "down.test", "*.pptx"):
            kesou.open(tmp_path / "library").deny(pattern)
        assert [client.get(link).status_code for link in links] == [404] * 4


def test_the_server_s_paths_reach_no_client(drive, drive_library):
    paths = ["/", "/api/directory", "/api/hubs?q=圆锥", "/api/suggest?q=s", "/api/suggest?q=fi"]
    for asked in ("", "q=正方体", "q=期末副本", "q=单元 测试", "unit=problem", "unit=passage"):
        paths += f"/search?{asked}", f"/api/search?{asked}&facets=true&explain=true"
    for hit in drive.get("/api/search?limit=100").json()["hits"]:
        for url in (hit["url"], *hit["duplicates"]):
            paths += (f"{path}?url={quote(url)}&passage=1" for path in ("/stored", "/similar", "/api/similar"))
            paths += (f"{path}?url={quote(url)}" for path in ("/api/stored", "/api/similar", "/file"))
    for path in paths:
        answer = drive.get(path)
        assert answer.status_code in (200, 403), path
        assert "server-secret" not in answer.text + str(answer.headers), path

    [(own,)] = kesou.open(drive_library).sql("SELECT url FROM pages WHERE url LIKE '%.pptx'").fetchall()
    assert "server-secret" in own
    for path in ("/file", "/stored", "/api/stored", "/api/similar"):
        assert drive.get(path, params={"url": own}).status_code == 404
    for query in ('"server-secret"', "site:*/server-secret*", "folder:server-secret0"):
        assert drive.get("/api/search", params={"q": query}).json()["total"] == 0


def test_a_file_is_shown_by_its_path_under_the_imported_folder(drive):
    assert texts(read(drive, "/search?q=共轭复数"), ".source") == ["共享/资料.zip/单元/小结.txt"]
    assert texts(read(drive, "/search?q=计数原理"), ".source") == ['单独"的.html']
    page = follow(drive, read(drive, "/"), ".course a", "共享/高二")
    assert all(source.startswith("共享/高二/") for source in texts(page, ".source"))


def test_a_damaged_library_is_not_named_by_its_path(drive_library, tmp_path):
    with served(shutil.copytree(drive_library, root := tmp_path / "library")) as client:
        url = first_hit(client, "割线")["url"]
        client.post("/api/click", params={"q": "割线", "url": url, "rank": 1}).raise_for_status()
        for part in (root / "data" / "raw").glob("*.parquet"):
            part.write_bytes(b"cut")
        answer = client.get("/file", params={"url": url})
        assert (answer.status_code, tmp_path.name in answer.text) == (500, False)
    # The log joins the catalog, so it has the library's own address.
    assert "server-secret" in logged(root, "url")[-1][0]


def test_scopes_share_their_originals_but_not_what_they_hide(drive_library):
    engine, url = open_engine(drive_library), "http://down.test/notation"
    narrower = engine.without(Takedown(frozenset([url])))
    assert narrower.originals.get(url) is None and engine.originals.get(url).body.decode() == WEB[url]
