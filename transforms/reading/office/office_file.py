"""An Office file as a document, by the reader of the format that its bytes are in."""

import zipfile
from collections import Counter
from collections.abc import Iterator
from functools import lru_cache, partial
from itertools import chain, groupby

from lxml.etree import XMLSyntaxError

from kesou.storage.reasons import Reason
from kesou.transforms.reading.blocks import UNREAD_PAGE, Block, Unread
from kesou.transforms.reading.browser_pictures import ready_pictures
from kesou.transforms.reading.document import Document, UnreadableError
from kesou.transforms.reading.formats import COMPOUND_FILE, MHT, RTF, ZIP, sniff, without_stray_start
from kesou.transforms.reading.office.composer import DAMAGE, Composer, Contents
from kesou.transforms.reading.office.compound_file import Storage, filled, open_compound_file, with_one_stream
from kesou.transforms.reading.office.doc_reader import read_doc
from kesou.transforms.reading.office.docx_reader import read_docx, read_word_2003
from kesou.transforms.reading.office.metafiles import drawn, drawn_lines, is_metafile, largest_bitmap
from kesou.transforms.reading.office.mht_reader import read_html, read_mht
from kesou.transforms.reading.office.package import Package, parse_xml
from kesou.transforms.reading.office.ppt_reader import read_ppt
from kesou.transforms.reading.office.pptx_reader import read_pptx
from kesou.transforms.reading.office.rtf_reader import read_rtf
from kesou.transforms.reading.office.unshown import keep_unshown_parts
from kesou.transforms.reading.office.workbooks import read_spreadsheet_2003, read_xls, read_xlsx
from kesou.transforms.reading.titles import credible_title
from kesou.user_files import decode

MAX_EMBEDDING_DEPTH = 3
# A page or slide is a scan if it has no more than a title or a caption for each picture that could hold a problem.
MAX_CAPTION_CHARACTERS = 30
MIN_SCAN_BYTES = 10_000


def read_office(body: bytes) -> Document:
    composer = _compose(body, contents := Contents(), 0)
    blocks = composer.finish()
    document = Document(unshown_text="".join(contents.unshown))
    document.encloses_nothing = not any((*contents.pictures.values(), *contents.attachments, *contents.media))
    document.set_blocks(_with_scans_marked(blocks, contents.pictures))
    shown = {span.picture for span in document.spans}
    ready = ready_pictures(picture for name, picture in contents.pictures.items() if name in shown)
    document.pictures = {name: picture for name, picture in ready.items() if name in shown}
    # The title in a file's properties is usually its template's.
    if (opening := document.text.partition("\n")[0]) in composer.stated_headings:
        document.title = credible_title(opening)
    return document


def office_picture(body: bytes, name: str) -> bytes | None:
    """The picture that a block names, as a bitmap."""
    contents = _contents(body)
    if name in contents.drawings:
        return contents.drawings[name]() or None
    picture = contents.pictures.get(name, b"")
    return (drawn(picture, contents.sizes.get(name, (0, 0))) if is_metafile(picture) else picture) or None


def office_pictures(body: bytes) -> list[str]:
    """The names of those that OCR must screen. A figure of shapes holds only text that was read, and these."""
    return [name for name, picture in _contents(body).pictures.items() if picture]


def office_attachments(body: bytes) -> Iterator[bytes]:
    """The files that were inserted as objects and not read, the text of vector pictures, and all bitmap files."""
    contents = _contents(body)
    texts = (drawn_lines(each).encode() for each in contents.pictures.values())
    return filter(None, chain(contents.attachments, texts, (read() for read in contents.media)))


def _bitmap(picture: bytes) -> bytes:
    return largest_bitmap(picture) if is_metafile(picture) else picture


def _with_scans_marked(blocks: list[Block], pictures: dict[str, bytes]) -> Iterator[Block]:
    """A file that does not tell its pages is judged as one. A picture that is repeated is a background or a logo."""
    uses = Counter(each.name for block in blocks for each in block.pictures)
    has_text = any(block.text for block in blocks)
    for page, group in groupby(blocks, lambda block: block.page):
        own = list(group)
        yield from own
        names = [block.picture for block in own if block.picture and uses[block.picture] == 1]
        scans = sum(len(_bitmap(pictures.get(name, b""))) >= MIN_SCAN_BYTES for name in names)
        is_scan = scans and sum(len(block.text) for block in own) <= MAX_CAPTION_CHARACTERS * scans
        if (is_scan or not has_text) and all(block.text != UNREAD_PAGE for block in own):
            yield Block((Unread(UNREAD_PAGE),), page=page)


@lru_cache(1)
def _contents(body: bytes) -> Contents:
    """A file's pictures are asked for one after another."""
    _compose(body, contents := Contents(), 0)
    return contents


def _compose(source: bytes | Storage, contents: Contents, depth: int) -> Composer:
    composer = Composer(partial(_read_embedded, contents=contents, depth=depth + 1), contents)
    try:
        if isinstance(source, Storage):
            _read_storage(source, composer)
        else:
            _read_bytes(without_stray_start(source), composer)
    except RecursionError:
        raise UnreadableError(Reason.TOO_DEEP) from None
    except (*DAMAGE, zipfile.BadZipFile, NotImplementedError, XMLSyntaxError):
        raise UnreadableError(Reason.CORRUPT) from None
    return composer


def _read_embedded(source: bytes | Storage, contents: Contents, depth: int) -> list[Block]:
    if depth > MAX_EMBEDDING_DEPTH:
        raise UnreadableError(Reason.TOO_DEEP)
    return _compose(source, contents, depth).finish()


def _read_bytes(body: bytes, composer: Composer) -> None:
    filetype = sniff(body, "", "")
    if body.startswith(COMPOUND_FILE):
        storage = open_compound_file(body)
        if "Workbook" in storage or "Book" in storage:
            read_xls(filled(body), storage, composer)
        else:
            _read_storage(storage, composer, filled(body))
    elif body.startswith(RTF):
        read_rtf(body, composer)
    elif MHT.match(body):
        read_mht(body, composer)
    elif filetype == "xlsx":
        read_xlsx(body, composer)
    elif filetype in ("docx", "pptx"):
        package = Package(body if body.startswith(ZIP) else parse_xml(body))
        (read_docx if filetype == "docx" else read_pptx)(package, composer)
        keep_unshown_parts(package, composer)
    elif filetype in ("doc", "xls"):
        (read_word_2003 if filetype == "doc" else read_spreadsheet_2003)(parse_xml(body), composer)
    elif filetype == "html":
        read_html(body, composer)
    elif filetype in ("txt", "md") and body:
        composer.write(decode(body))
    else:
        raise UnreadableError(Reason.UNKNOWN_TYPE)


def _read_storage(storage: Storage, composer: Composer, body: bytes = b"") -> None:
    if "WordDocument" in storage:
        read_doc(storage, composer, body)
    elif "PowerPoint Document" in storage:
        read_ppt(storage, composer, body)
    elif "Workbook" in storage:
        read_xls(with_one_stream("Workbook", storage.stream("Workbook")), storage, composer)
    elif "Package" in storage:
        composer.add_blocks(composer.read_embedded(storage.stream("Package")))
    else:
        raise UnreadableError(Reason.CORRUPT)
