"""An Office file as a document, by the reader of the format that its bytes are in."""

import zipfile
from functools import lru_cache, partial

from lxml.etree import XMLSyntaxError

from kesou.transforms.reading.document import UNREAD_PAGE, Block, Document, UnreadableError
from kesou.transforms.reading.formats import COMPOUND_FILE, MHT, RTF, ZIP, sniff, without_stray_start
from kesou.transforms.reading.office.composer import DAMAGE, Composer
from kesou.transforms.reading.office.compound_file import Storage, filled, open_compound_file
from kesou.transforms.reading.office.doc_reader import read_doc
from kesou.transforms.reading.office.docx_reader import read_docx, read_word_2003
from kesou.transforms.reading.office.metafiles import is_metafile, largest_bitmap
from kesou.transforms.reading.office.mht_reader import read_html, read_mht
from kesou.transforms.reading.office.package import Package, parse_xml
from kesou.transforms.reading.office.ppt_reader import read_ppt
from kesou.transforms.reading.office.pptx_reader import read_pptx
from kesou.transforms.reading.office.rtf_reader import read_rtf
from kesou.transforms.reading.office.workbooks import read_spreadsheet_2003, read_xls, read_xlsx
from kesou.transforms.reading.titles import credible_title
from kesou.user_files import decode

MAX_EMBEDDING_DEPTH = 3


def read_office(body: bytes) -> Document:
    composer = _compose(body, {}, 0)
    blocks = composer.finish()
    if blocks and not any(block.text for block in blocks):
        blocks.insert(0, Block(UNREAD_PAGE))
    document = Document()
    document.set_blocks(blocks)
    # The title in a file's properties is usually its template's.
    if (opening := document.text.partition("\n")[0]) in composer.stated_headings:
        document.title = credible_title(opening)
    return document


def office_picture(body: bytes, name: str) -> bytes | None:
    """The picture that a block names. Of a metafile, the bitmap inside it, if it has one."""
    picture = _pictures(body).get(name, b"")
    return (largest_bitmap(picture) if is_metafile(picture) else picture) or None


@lru_cache(1)
def _pictures(body: bytes) -> dict[str, bytes]:
    """A file's pictures are asked for one after another."""
    pictures: dict[str, bytes] = {}
    _compose(body, pictures, 0)
    return pictures


def _compose(source: bytes | Storage, pictures: dict[str, bytes], depth: int) -> Composer:
    composer = Composer(partial(_read_embedded, pictures=pictures, depth=depth + 1), pictures)
    try:
        if isinstance(source, Storage):
            _read_storage(source, composer)
        else:
            _read_bytes(without_stray_start(source), composer)
    except RecursionError:
        raise UnreadableError("too deeply nested") from None
    except (*DAMAGE, zipfile.BadZipFile, NotImplementedError, XMLSyntaxError):
        raise UnreadableError("corrupt") from None
    return composer


def _read_embedded(source: bytes | Storage, pictures: dict[str, bytes], depth: int) -> list[Block]:
    if depth > MAX_EMBEDDING_DEPTH:
        raise UnreadableError("too deeply nested")
    return _compose(source, pictures, depth).finish()


def _read_bytes(body: bytes, composer: Composer) -> None:
    filetype = sniff(body, "", "")
    if body.startswith(COMPOUND_FILE):
        storage = open_compound_file(body)
        if "Workbook" in storage or "Book" in storage:
            read_xls(filled(body), storage, composer)
        else:
            _read_storage(storage, composer)
    elif body.startswith(RTF):
        read_rtf(body, composer)
    elif MHT.match(body):
        read_mht(body, composer)
    elif filetype == "xlsx":
        read_xlsx(body, composer)
    elif filetype in ("docx", "pptx"):
        package = Package(body if body.startswith(ZIP) else parse_xml(body))
        (read_docx if filetype == "docx" else read_pptx)(package, composer)
    elif filetype in ("doc", "xls"):
        (read_word_2003 if filetype == "doc" else read_spreadsheet_2003)(parse_xml(body), composer)
    elif filetype == "html":
        read_html(body, composer)
    elif filetype in ("txt", "md") and body:
        composer.write(decode(body))
    else:
        raise UnreadableError("not a type of file that is read")


def _read_storage(storage: Storage, composer: Composer) -> None:
    if "WordDocument" in storage:
        read_doc(storage, composer)
    elif "PowerPoint Document" in storage:
        read_ppt(storage, composer)
    elif "Package" in storage:
        composer.add_blocks(composer.read_embedded(storage.stream("Package")))
    else:
        raise UnreadableError("corrupt")
