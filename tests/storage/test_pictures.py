"""The picture store: filled as files are read, and swept with them."""

from urllib.parse import quote

import pytest

from kesou.search import originals
from kesou.storage.housekeeping import keep_house
from kesou.storage.pictures import PictureFile, PictureStore, picture_store
from kesou.storage.workspace import Workspace
from kesou.transforms.ocr.traces import traces
from kesou.transforms.reading.document import picture_name
from support.office_files import word_file
from support.sample_archives import zip_file
from support.sample_pictures import encoded, printed
from support.served import served
from support.word_sample import paragraph, picture
from support.workspaces import build, store

SITE = "http://a.test/"
SHARED, OWN, BITMAP = encoded(printed("shared")), encoded(printed("own")), encoded(printed("converted"), "BMP")
SETTINGS = ("ocr.enabled=false", "dedup.enabled=false", "build.max_shrink=1.0")


def word(*figures):
    shown = "".join(paragraph(picture(f"image{n}")) for n in range(len(figures)))
    return word_file(paragraph("如图，求圆锥的侧面积。" * 9) + shown, **{f"image{n}": f for n, f in enumerate(figures)})


FILES = {"1.docx": word(SHARED, OWN, BITMAP), "2.zip": zip_file({"2.docx": word(SHARED)})}


@pytest.fixture
def workspace(tmp_path):
    store(tmp_path, {SITE + name: ("", body) for name, body in FILES.items()})
    build(tmp_path, *SETTINGS)
    return Workspace.open(tmp_path)


def names(workspace):
    return sorted(name for name, _ in picture_store(workspace).files())


def test_a_picture_is_stored_once_and_showing_it_opens_no_file(workspace, monkeypatch):
    assert names(workspace) == sorted(map(picture_name, (SHARED, OWN)))
    links = [f"/picture?url={quote(SITE)}1.docx&name={picture_name(body)}" for body in (SHARED, OWN, BITMAP)]
    with served(workspace.root, *SETTINGS) as client:
        converted = client.get(links[2]).content
        assert converted.startswith(b"\x89PNG")
        monkeypatch.setattr(originals, "raw_pages", None)
        assert [client.get(link).content for link in links] == [SHARED, OWN, converted]


def test_a_file_s_pictures_go_with_it_unless_another_shows_them(workspace):
    assert sorted(file.name for file in traces(workspace, [FILES["1.docx"]]).files) == names(workspace)
    store(workspace.root, {SITE + "1.docx": None})
    build(workspace.root, *SETTINGS)
    keep_house(workspace)
    assert names(workspace) == [picture_name(SHARED)]


def test_a_damaged_picture_is_missing_until_it_is_stored_again(tmp_path):
    pictures, figure = PictureStore(tmp_path), PictureFile(OWN, "image/png")
    pictures.put("name", figure, "of a file")
    assert pictures.get("name") is pictures.get("name", "of another") is None
    [(_, file)] = pictures.files()
    for damaged in (b"", file.read_bytes()[:-1], file.read_bytes()[:-1] + b"?"):
        file.write_bytes(damaged)
        assert pictures.get("name", "of a file") is None
        pictures.put("name", figure, "of a file")
        assert pictures.get("name", "of a file") == figure
