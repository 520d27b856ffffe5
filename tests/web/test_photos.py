import os
import select
import socket
from contextlib import ExitStack

import psutil
import pytest
from PIL import Image

from kesou.processes import NICENESS
from kesou.transforms.ocr.recognising import MAX_QUERY_BYTES
from kesou.transforms.reading.isolation import call_isolated
from kesou.web.photos import MAX_IN_HAND
from support.commands import wait_for
from support.sample_pictures import CONE_PROBLEM, CONE_TEXT, encoded


def begin_upload(client, size):
    """Says how large the photo is, and sends none of it."""
    connection = socket.create_connection((client.base_url.host, client.base_url.port), 30)
    connection.sendall(b"POST /api/photo HTTP/1.1\r\nHost: 127.0.0.1\r\nContent-Length: %d\r\n\r\n" % size)
    return connection


def test_a_photo_s_text_finds_its_problem_and_the_photo_is_not_kept(drive, drive_library):
    def files():
        return {file: file.stat().st_size for file in drive_library.rglob("*.*") if "queries" not in file.parts}

    before = files()
    query = drive.post("/api/photo", content=encoded(CONE_PROBLEM, "JPEG")).json()["query"]
    assert CONE_TEXT in query
    assert files() == before
    hits = drive.get("/api/search", params={"q": query, "unit": "problem"}).json()["hits"]
    assert "母线长为 5" in hits[0]["text"]


@pytest.mark.parametrize("body", [b"", b"<svg/>", encoded(Image.new("RGB", (300, 200), "white"))], ids=len)
def test_what_has_no_text_is_refused_in_one_line(drive, body):
    answer = drive.post("/api/photo", content=body)
    assert (answer.status_code, "picture" in answer.json()["detail"]) == (422, True)


def test_a_large_photo_is_refused_before_it_arrives_or_as_it_passes_the_limit(drive):
    with begin_upload(drive, MAX_QUERY_BYTES + 1) as connection:
        assert connection.recv(12) == b"HTTP/1.1 413"
    assert drive.post("/api/photo", content=iter([bytes(1 << 20)] * 21)).status_code == 413


def test_photos_beyond_a_few_are_turned_away_and_searches_go_on(drive):
    with ExitStack() as uploads:
        waiting = [uploads.enter_context(begin_upload(drive, 1000)) for _ in range(MAX_IN_HAND + 1)]
        [refused] = select.select(waiting, [], [], 30)[0]
        assert refused.recv(12) == b"HTTP/1.1 429"
        assert drive.get("/api/search?q=圆锥").json()["hits"]
    wait_for(lambda: drive.post("/api/photo").status_code == 422, 20)


def test_a_photo_s_reader_gives_way_to_searches(drive, monkeypatch):
    reader = "support.misbehaving_reader:answer"  # which answers with its process id
    monkeypatch.setattr("kesou.web.photos.picture_query", lambda _: call_isolated(reader, b"").decode())
    child = psutil.Process(int(drive.post("/api/photo").json()["query"]))
    assert child.nice() == min(os.nice(0) + NICENESS, 19)


def test_another_site_cannot_send_photos(drive):
    assert drive.post("/api/photo", headers={"sec-fetch-site": "cross-site"}).status_code == 403
