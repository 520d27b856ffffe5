import random
import struct
from functools import partial
from urllib.parse import quote, unquote

import pytest

import kesou
from kesou.storage.reasons import Reason
from kesou.transforms.reading import archives
from kesou.transforms.reading.archives import member_bytes, unpack
from kesou.transforms.reading.document import UnreadableError
from support.sample_archives import rar_file, seven_zip_file, zip_file
from support.sample_files import docx_file
from support.workspaces import build, lesson, store

FILES = {"第一章/棱台体积.txt": "棱台的体积公式".encode(), "空.txt": b"", "说明.md": "# 使用说明".encode()}
PACKERS = {
    "zip": zip_file,
    "gbk zip": partial(zip_file, encoding="gbk"),
    "unmarked utf-8 zip": partial(zip_file, encoding="utf-8"),
    "7z": seven_zip_file,
    "rar5": rar_file,
    "rar3": partial(rar_file, format="rar29"),
}


def contents(body):
    return {unquote(member.path): member.reason or member.body for member in unpack(body)}


def stating(size, packed):
    """A zip whose directory gives this size for each file."""
    head, *entries = packed.split(b"PK\x01\x02")
    return b"PK\x01\x02".join([head, *(entry[:20] + struct.pack("<I", size) + entry[24:] for entry in entries)])


@pytest.mark.parametrize("pack", PACKERS.values(), ids=PACKERS)
def test_members_keep_their_names_and_are_found_again(pack):
    body = pack(FILES)
    assert contents(body) == {"": b"", **FILES}
    assert member_bytes(body, "http://a.test/1", f"http://a.test/1!/{quote('说明.md')}") == FILES["说明.md"]
    with pytest.raises(UnreadableError, match=Reason.NOT_IN_ARCHIVE):
        member_bytes(body, "http://a.test/1", "http://a.test/1!/other")


@pytest.mark.parametrize("pack", [seven_zip_file, rar_file])
def test_what_is_encrypted_is_named(pack):
    assert contents(pack({"答案.txt": b"A"}, "secret")) == {"": b"", "答案.txt": "encrypted"}
    assert contents(pack({"答案.txt": b"A"}, "secret", hide_names=True)) == {"": "encrypted"}


def test_a_damaged_member_costs_no_other():
    noise = random.Random(0).randbytes(200)
    body = zip_file({"a.txt": b"a", "b.txt": noise, "c.txt": b"c"}).replace(noise[50:60], bytes(10))
    assert contents(body) == {"": b"", "a.txt": b"a", "b.txt": "corrupt", "c.txt": b"c"}


def test_odd_names_give_distinct_addresses_and_litter_none():
    names = ["../../a.txt", "/a.txt", "x!/y#?.txt", "__MACOSX/._a.txt", "d/.DS_Store", "~$a.docx"]
    body = zip_file({name: name.encode() for name in names})
    members = unpack(body)[1:]
    assert [member.path for member in members] == ["a.txt", "1/a.txt", "x%21/y%23%3F.txt"]
    assert [member_bytes(body, "u", f"u!/{member.path}").decode() for member in members] == names[:3]


def test_archives_are_opened_three_deep():
    body = zip_file({"b.7z": seven_zip_file({"c.rar": rar_file({"a.txt": b"a", "d.zip": zip_file({"e.txt": b"e"})})})})
    found = contents(body)
    assert found["b.7z!/c.rar!/a.txt"] == member_bytes(body, "u", "u!/b.7z!/c.rar!/a.txt") == b"a"
    assert found["b.7z!/c.rar!/d.zip"] == Reason.TOO_DEEP


def test_bombs_are_refused():
    three = zip_file({f"{n}.txt": bytes(2**20) for n in range(3)})
    assert contents(stating(archives.MAX_MEMBER_BYTES, three)) == {"": Reason.TOO_LARGE_UNPACKED.of(500)}
    assert contents(stating(archives.MAX_MEMBER_BYTES + 1, three))["0.txt"] == Reason.TOO_LARGE.of(200)
    assert contents(stating(10, three))["0.txt"] == "corrupt"
    # The limit is shared by the archives within an archive.
    many = zip_file({f"{n}.txt": b"" for n in range(3000)})
    assert contents(zip_file({"a.zip": many, "b.zip": many}))["b.zip"] == Reason.TOO_MANY_FILES.of("5,000")


@pytest.mark.parametrize("pack", [zip_file, seven_zip_file, rar_file])
def test_damage_anywhere_gives_the_right_bytes_or_a_reason(pack):
    whole, draw = pack(FILES), random.Random(1)
    for _ in range(40):
        at = draw.randrange(8, len(whole))
        members = unpack(whole[:at] + draw.randbytes(3) + whole[at + 3 :])
        assert members[0].path == ""
        assert {member.body for member in members} <= set(FILES.values())


def test_each_member_is_a_document_that_names_its_archive(tmp_path):
    url = "http://a.test/down.jsp?id=3"
    files = {
        "棱台教案.docx": docx_file("本课推导棱台的体积。"),
        "录像.mp4": b"\0",
        "内部/草稿.txt": "未定的草稿".encode(),
    }
    page = lesson("高一资料包", "本单元的资料都在附件里。", [(url, "打包下载")])
    store(tmp_path, {"http://a.test/": page, url: ("application/zip", zip_file(files, "gbk"))})
    build(tmp_path, 'crawl.deny=["*/内部/*"]')
    library = kesou.open(tmp_path)
    rows = library.sql("SELECT url, state, archive FROM pages WHERE url LIKE '%jsp%'").fetchall()
    assert {unquote(row[0]).removeprefix(url): row[1:] for row in rows} == {
        "": ("archive", None),
        "!/棱台教案.docx": ("indexed", url),
        "!/录像.mp4": ("unreadable", url),
        "!/内部/草稿.txt": ("denied", None),
    }
    (hit,) = library.search('"棱台的体积"').hits
    assert (hit.title, hit.kind, hit.grade) == ("棱台教案", "教案", "高一")

    store(tmp_path, {url: ("application/zip", zip_file({"新.txt": "圆台的体积".encode()}))})
    build(tmp_path)
    assert [hit.title for hit in kesou.open(tmp_path).search("体积").hits] == ["新"]


@pytest.mark.parametrize(
    "name", ["课件/ppt/presentation1.pptx", "ppt/presentation.pptx", "解压/word/document.xml", "xl/workbook/1.txt"]
)
def test_an_archive_is_not_taken_for_a_package_by_its_names(name):
    assert contents(zip_file({name: b"1"})) == {"": b"", name: b"1"}


@pytest.mark.parametrize(
    ("name", "encoding"),
    [
        *((name, "gbk") for name in ("一模.txt", "2024一模A.txt", "英语/一模")),
        ("café.txt", "utf-8"),
        ("30°角", "utf-8"),
    ],
)
def test_a_name_that_fits_both_charsets(name, encoding):
    assert name in contents(zip_file({name: b"1"}, encoding))
