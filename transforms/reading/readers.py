"""Reading one file in this process: its type's reader, then the checks that all types share."""

import pkgutil
from functools import cache

import msgspec

from kesou.storage.headers import header
from kesou.storage.reasons import Reason
from kesou.transforms.reading.banks import may_hold_bank, with_banks_laid_out
from kesou.transforms.reading.blocks import UNREAD_OBJECT, UNREAD_PAGE, Block, Unread
from kesou.transforms.reading.byline import find_author, find_date
from kesou.transforms.reading.document import Document, File, Source, UnreadableError
from kesou.transforms.reading.formats import ARCHIVE_TYPES, COMPOUND_FILE, READERS, TEXT_TYPES, has_known_ending
from kesou.transforms.reading.personal_data import screen
from kesou.transforms.reading.shape import Shape, Span
from kesou.transforms.reading.titles import credible_title, file_title
from kesou.transforms.text.radicals import with_characters

MAX_TEXT_CHARACTERS = 2_000_000
MAX_TITLE_CHARACTERS = 300
OPENING_CHARACTERS = 500
OPENING_LINES = 4

_ENCRYPTED_PACKAGE = "EncryptedPackage".encode("utf-16-le")
_reader = cache(pkgutil.resolve_name)
_BANK_TYPES = ("xls", "xlsx", "doc", "docx")
_requests = msgspec.msgpack.Decoder(list[File])


def answer(request: bytes) -> bytes:
    """Files in MessagePack, to their documents in JSON."""
    return b"[%b]" % b",".join(read_here(*file) for file in _requests.decode(request))


def read_here(source: Source, filetype: str | None) -> bytes:
    """One file's document in JSON, for a caller that is isolated already."""
    try:
        return msgspec.json.encode(finish_document(_read(source, filetype), source, filetype))
    except UnreadableError as error:
        reason = str(error)
    except (KeyboardInterrupt, SystemExit):
        raise
    except BaseException as error:  # a panic in a Rust library is no Exception
        # The libraries' own messages may quote the file, and so its personal data.
        reason = Reason.READER_FAILED.of(type(error).__name__)
    return msgspec.json.encode(Document(filetype=filetype, state="unreadable", reason=reason))


def _read(source: Source, filetype: str | None) -> Document:
    if filetype is None:
        if source.body.startswith(COMPOUND_FILE) and _ENCRYPTED_PACKAGE in source.body:
            raise UnreadableError(Reason.ENCRYPTED)
        raise UnreadableError(Reason.CORRUPT if has_known_ending(source.url) else Reason.UNKNOWN_TYPE)
    if filetype in ARCHIVE_TYPES:
        return Document(state="archive")  # the extract stage unpacks it
    document: Document = _reader(READERS[filetype])(source if filetype in TEXT_TYPES else source.body)
    return document


def finish_document(document: Document, source: Source, filetype: str | None) -> Document:
    """The title and the personal-data screen, for text from a reader or from OCR."""
    document.filetype = filetype
    _replace_radicals(document)
    if filetype != "html":
        _read_front_matter(document, source)
    elif not document.title and source.url.startswith("file:"):
        document.title = file_title(b"", source.url)
    document.title = document.title[:MAX_TITLE_CHARACTERS]
    if document.text and not document.spans:
        document.spans = [Span(0, len(document.text))]
    document.released |= source.is_released
    if not document.released:
        document = screen(document, source.url)
    if document.state == "personal_data":
        return document
    if filetype in _BANK_TYPES and may_hold_bank(document.text):  # after the screen, which knows a list by its table
        document.set_blocks(with_banks_laid_out(document.blocks()))
    if len(document.text) > MAX_TEXT_CHARACTERS:
        kept = Shape(document.text, document.shape).between(0, MAX_TEXT_CHARACTERS)
        document.set_blocks([*(block for _, block in kept), Block((Unread(UNREAD_OBJECT),))])
    document.length, document.unshown_text = len(document.text), ""
    if document.redacted:  # the breadcrumb was screened only as a part of the page
        document.breadcrumb = ""
    if document.unread and not document.text.replace(UNREAD_PAGE, "").strip():
        document.reason = document.reason or Reason.AWAITS_OCR
    if document.state is None and not document.text:
        if filetype != "html":
            # The link that offers the file may yet give it a title.
            document.reason = document.reason or Reason.NO_TEXT
        elif not document.title:
            document.state, document.reason = "empty", Reason.BLANK
    return document


def _replace_radicals(document: Document) -> None:
    """Text that was copied from a PDF brings them into files of any type."""
    document.title, document.unshown_text = with_characters(document.title), with_characters(document.unshown_text)
    if (text := with_characters(document.text)) != document.text:
        document.text, document.headings = text, list(map(with_characters, document.headings))


def _read_front_matter(document: Document, source: Source) -> None:
    opening = document.text[:OPENING_CHARACTERS].split("\n")[:OPENING_LINES]
    prominent = (credible_title(line) for line in opening if line in document.headings)
    document.title = (
        document.title
        or file_title(header(source.headers, b"content-disposition"), source.url)
        or next(filter(None, prominent), "")
    )
    document.published = document.published or find_date({}, opening)
    document.author = document.author or find_author({}, opening)
