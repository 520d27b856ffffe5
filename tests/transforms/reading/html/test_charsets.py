import pytest

from kesou.transforms.reading.extract import read_document
from kesou.transforms.reading.titles import file_title

SIMPLIFIED = "等差数列从第二项起，每一项与它的前一项的差都等于同一个常数，这个常数叫做公差——记作d。"
TRADITIONAL = "等差數列從第二項起，每一項與它的前一項的差都等於同一個常數，這個常數叫做公差。"
FRENCH = "Le théorème de Pythagore est très célèbre à l’école, où les élèves l’étudient."
TEXTS = {"utf-8": SIMPLIFIED, "gbk": SIMPLIFIED, "big5": TRADITIONAL, "utf-16": SIMPLIFIED, "cp1252": FRENCH}


def read(body, label="utf-8"):
    return read_document(body, f"text/html; charset={label}", "http://a.test/1")


@pytest.mark.parametrize("label", ["utf-8", "gb2312", "big5", "iso-8859-1"])
@pytest.mark.parametrize("charset", TEXTS)
def test_the_servers_label_may_be_wrong(charset, label):
    assert read(f'<html><meta charset="{charset}"><p>{TEXTS[charset]}'.encode(charset), label).text == TEXTS[charset]


@pytest.mark.parametrize("label", ["utf-8", "gb2312", "gbk", "iso-8859-1", "windows-1252", None])
@pytest.mark.parametrize("charset", ["utf-8", "utf-8-sig", "gbk", "utf-16"])
def test_the_pages_own_label_may_be_wrong_or_missing(charset, label):
    meta = f'<meta charset="{label}">' if label else ""
    assert read(f"<html>{meta}<p>{SIMPLIFIED}".encode(charset), label).text == SIMPLIFIED


@pytest.mark.parametrize("charset", ["utf-8", "gbk"])
def test_a_character_cut_in_half_costs_only_itself(charset):
    cut = f'<html><meta charset="{charset}"><meta name="description" content="等差数列'.encode(charset)[:-1] + b'">'
    assert read(cut + f"<p>{SIMPLIFIED}".encode(charset)).text == SIMPLIFIED


@pytest.mark.parametrize(
    "text",
    [
        SIMPLIFIED.encode().decode("gbk", "ignore"),
        SIMPLIFIED.encode().decode("latin-1"),
        SIMPLIFIED.encode("gbk").decode("latin-1"),
        SIMPLIFIED.encode("gbk").decode("utf-8", "replace"),
        "锟斤拷" * 20,
    ],
    ids=range(5),
)
def test_text_that_was_published_as_nonsense_is_not_indexed(text):
    assert read(f"<title>数列</title><p>{text}".encode()).state == "unreadable"
    assert read_document(text.encode(), "text/plain", "http://a.test/1.txt").state == "unreadable"
    assert read(f"<title>乱码</title><p>例如{text[:12]}。<p>{SIMPLIFIED * 3}".encode()).state is None


@pytest.mark.parametrize(
    "name",
    [b'"=?UTF-8?B?5ruR6L2uLmRvYw==?="', b'"=?GBK?Q?=BB=AC?= =?GBK?Q?=C2=D6.doc?="', "滑轮.doc".encode("gbk")],
    ids=["base64", "two words", "gbk"],
)
def test_an_attachments_name(name):
    assert file_title(b"attachment; filename=" + name, "http://a.test/virtual_attach_file.vsb?id=1") == "滑轮"
