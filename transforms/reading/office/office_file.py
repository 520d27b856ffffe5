"""An Office file as a document, by the reader of the format that its bytes are in."""

import zipfile
from functools import partial

from kesou.transforms.reading.document import UNREAD_PAGE, Block, Document, UnreadableError
from kesou.transforms.reading.formats import ZIP, sniff
from kesou.transforms.reading.office.composer import DAMAGE, Composer
from kesou.transforms.reading.office.compound_file import Storage
from kesou.transforms.reading.office.converted import read_office as convert
from kesou.transforms.reading.office.docx_reader import read_docx
from kesou.transforms.reading.office.package import Package
from kesou.transforms.reading.office.pptx_reader import read_pptx
from kesou.transforms.reading.titles import credible_title

MAX_EMBEDDING_DEPTH = 3


def read_office(body: bytes, filetype: str) -> Document:
    if filetype not in ("docx", "pptx"):
        return convert(body, filetype)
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


def _compose(source: bytes | Storage, pictures: dict[str, bytes], depth: int) -> Composer:
    composer = Composer(partial(_read_embedded, pictures=pictures, depth=depth + 1), pictures)
    try:
        if isinstance(source, Storage) or not source.startswith(ZIP):
            raise UnreadableError("not a type of file that is read")
        (read_docx if sniff(source, "", "") == "docx" else read_pptx)(Package(source), composer)
    except RecursionError:
        raise UnreadableError("too deeply nested") from None
    except (*DAMAGE, zipfile.BadZipFile):
        raise UnreadableError("corrupt") from None
    return composer


def _read_embedded(source: bytes | Storage, pictures: dict[str, bytes], depth: int) -> list[Block]:
    if depth > MAX_EMBEDDING_DEPTH:
        raise UnreadableError("too deeply nested")
    return _compose(source, pictures, depth).finish()
