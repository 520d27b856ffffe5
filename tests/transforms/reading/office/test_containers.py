"""Compound files, pictures, and damage to every format."""

import io
import random
import re
import struct
import zipfile
from contextlib import suppress

import pytest
from PIL import Image

from kesou.storage.reasons import Reason
from kesou.transforms.reading.blocks import UNREAD_PAGE
from kesou.transforms.reading.browser_pictures import browser_picture
from kesou.transforms.reading.document import UnreadableError
from kesou.transforms.reading.office.compound_file import open_compound_file
from kesou.transforms.reading.office.office_file import office_attachments, read_office
from kesou.transforms.reading.office.package import Package
from support.office_files import compound_file, png, saved_by_libreoffice, text_of, wmf, word_file, zipped
from support.sample_files import saved
from support.slide_sample import presentation
from support.word_sample import BODY, PARTS, embedded, paragraph, picture, table


def test_compound_files_give_back_their_streams():
    generator = random.Random(6)

    def tree(depth):
        sizes = [0, 1, 64, 65, 4095, 4096, 70_000]
        return {
            f"流{n}": tree(depth + 1)
            if depth < 2 and generator.random() < 0.3
            else generator.randbytes(generator.choice(sizes))
            for n in range(generator.randint(1, 6))
        }

    def read(storage, like):
        return {
            name: read(storage.storage(name), part) if isinstance(part, dict) else storage.stream(name)
            for name, part in like.items()
        }

    for _ in range(30):
        streams = tree(0)
        assert read(open_compound_file(compound_file(streams)), streams) == streams


def encoded(kind):
    Image.new("RGB", (8, 8), "red").save(stream := io.BytesIO(), kind)
    return stream.getvalue()


def emf(bitmap):
    places = struct.pack("<II40x4I16x", 81, 80 + len(bitmap), 80, 40, 120, len(bitmap) - 40)
    return struct.pack("<II32x4s44x", 1, 88, b" EMF") + places + bitmap


def first_picture(body):
    return browser_picture(body, next(span.picture for span in read_office(body).spans if span.picture))


@pytest.mark.parametrize(
    "image",
    [png(), encoded("TIFF"), encoded("BMP"), wmf((0xF43, bytes(22) + encoded("DIB"))), emf(encoded("DIB"))],
    ids=["png", "tiff", "bmp", "wmf", "emf"],
)
def test_a_picture_is_found_again_in_a_form_for_browsers(image):
    body = word_file(paragraph(picture("image")), image=image)
    found = first_picture(body)
    assert (text_of(body), found.media_type) == (UNREAD_PAGE, "image/png")
    assert Image.open(io.BytesIO(found.body), formats=["PNG"]).getpixel((3, 3)) == (255, 0, 0)


@pytest.mark.parametrize("suffix", ["doc", "rtf", "ppt", "xls"])
def test_the_pictures_of_older_formats_are_found(suffix):
    assert Image.open(io.BytesIO(first_picture(saved_by_libreoffice(suffix)).body)).size == (8, 8)


def test_a_stored_picture_that_no_shape_shows_is_screened_too():
    # The property by which a shape names its picture, with any number.
    body = re.sub(rb"\x04\x41.\0\0\0", b"\x04\x41\0\0\0\0", saved_by_libreoffice("ppt"))
    assert not (document := read_office(body)).pictures
    assert not document.encloses_nothing
    assert any(each.startswith(b"\x89PNG") for each in office_attachments(body))


@pytest.mark.parametrize("compression", [zipfile.ZIP_STORED, zipfile.ZIP_DEFLATED])
def test_a_package_gives_its_parts_whole_or_not_at_all(compression):
    generator = random.Random(8)
    parts = {f"a/{size}": bytes(generator.choices(b"abc", k=size)) for size in (0, 1, 300, 70_000)}
    with zipfile.ZipFile(stream := io.BytesIO(), "w", compression) as writer:
        for name, data in parts.items():
            with writer.open(name, "w", force_zip64=True) as part:  # only its local header has an extra field
                part.write(data)
    body = b"\r\n" + stream.getvalue()
    assert {name: Package(body).read(name) for name in parts} == parts
    damaged = body[:5000] + bytes([body[5000] ^ 1]) + body[5001:]
    assert {name: Package(damaged).read(name) for name in parts} == parts | {"a/70000": b""}


def test_nothing_is_given_that_is_no_bitmap():
    for image in (b'<svg xmlns="http://www.w3.org/2000/svg"><script/></svg>', b"<html>", wmf((0x213, bytes(4)))):
        assert first_picture(word_file(paragraph(picture("image")), image=image)) is None
    assert browser_picture(word_file(paragraph("无图")), "0" * 16) is None


def mutated(data, generator):
    data = bytearray(data)
    # Most of a binary file is padding.
    used = [at for at in generator.choices(range(len(data)), k=200) if data[at] not in (0, 255)]
    for at in used[: generator.choice([1, 3, 20])]:
        data[at] = generator.choice([0, 1, 0x7F, 0xFF, *b"{}\\", generator.randrange(256)])
    return bytes(data[: generator.randrange(len(data))] if generator.random() < 0.15 else data)


def with_wrong_values(package, generator):
    with zipfile.ZipFile(io.BytesIO(package)) as archive:
        parts = {name: archive.read(name) for name in archive.namelist() if "slideLayout" not in name}
    name = generator.choice([name for name in parts if name.startswith(("word/", "ppt/slides/"))])
    pieces = parts[name].split(b'"')
    for at in generator.choices(range(1, len(pieces), 2), k=6) if name.endswith(".xml") else ():
        pieces[at] = pieces[at] if b":" in pieces[at] else generator.choice([b"", b"0", b"-1", b"x", b"9" * 12])
    return zipped(parts | {name: b'"'.join(pieces) if generator.random() < 0.8 else mutated(parts[name], generator)})


@pytest.mark.parametrize("suffix", ["doc", "rtf", "ppt", "xls", "docx", "pptx"])
def test_a_damaged_file_is_read_or_refused(suffix):
    generator = random.Random(7)
    if suffix.endswith("x"):
        original, damage = word_file(BODY, **PARTS) if suffix == "docx" else saved(presentation()), with_wrong_values
    else:
        original, damage = saved_by_libreoffice(suffix), mutated
    texts = []
    for _ in range(60):
        with suppress(UnreadableError):
            texts.append(text_of(damage(original, generator)).encode())
    assert len(texts) > 20


def test_nesting_has_an_end():
    body = word_file(paragraph("最里"))
    for _ in range(6):
        body = word_file(paragraph("层", embedded("inner", "Word.Document.12")), inner=body)
    assert text_of(body) == "层\n层\n层\n层⟦对象⟧"
    opening, closing = table(["<@>"]).split("<@>")
    for deep in (word_file(opening * 600 + closing * 600), b"{\\rtf1" + b"{" * 100_000):
        with pytest.raises(UnreadableError, match=Reason.TOO_DEEP):
            read_office(deep)
