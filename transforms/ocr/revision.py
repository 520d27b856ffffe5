"""A document with the text that OCR read in it: in the place of its scanned pages, and under its screenshots."""

from collections.abc import Iterable, Iterator, Mapping, Sequence
from itertools import groupby
from typing import NamedTuple

import msgspec

from kesou.storage.reasons import Reason
from kesou.transforms.ocr.model import Reading, Upright
from kesou.transforms.ocr.reading_order import scan_blocks, text_blocks
from kesou.transforms.ocr.results import Results
from kesou.transforms.ocr.screenshots import screenshot_text
from kesou.transforms.reading.blocks import UNREAD_PAGE, Block, Box
from kesou.transforms.reading.document import Document, Source
from kesou.transforms.reading.personal_data import withheld

TITLE_CHARACTERS = 30


class Sources(NamedTuple):
    """The keys of the results that a revision is made from, by picture."""

    scans: dict[str, int]
    figures: dict[str, int]

    @property
    def keys(self) -> list[int]:
        return [*self.scans.values(), *self.figures.values()]


def scanned_pictures(blocks: Sequence[Block]) -> list[Block]:
    pages = {block.page for block in blocks if block.text == UNREAD_PAGE}
    return [block for block in blocks if block.picture and block.page in pages]


def revised(
    original: Document, sources: Sources, results: Results, readings: Mapping[int, Reading], url: str, title: str | None
) -> Document:
    """`title` is the catalog's, which a link may have given."""
    from kesou.transforms.reading.readers import finish_document

    scans, figures = ({name: readings[key] for name, key in each.items() if key in readings} for each in sources)
    document = msgspec.structs.replace(original, reason=None)
    document.set_blocks(_with_transcripts(_with_scans(original, scans), figures))
    document.redacted |= any(results[key].redacted for key in sources.scans.values())
    unread = [results[key] for key in sources.scans.values() if key not in readings]
    text = document.text.replace(UNREAD_PAGE, "").strip()
    if not text and any(result.error for result in unread):
        document.reason = Reason.UNREADABLE_PICTURE
    document = finish_document(document, Source(b"", "", url, b"", ""), original.filetype)
    if any(result.redacted for result in unread):
        document = withheld(document, Reason.LIST_OF_PEOPLE)
    document.digest = original.digest
    # A camera's name for a file says nothing.
    if scans and not (document.title or title or document.reason):
        document.title = document.text.replace(UNREAD_PAGE, "").strip().partition("\n")[0][:TITLE_CHARACTERS]
    return document


def _with_scans(document: Document, readings: Mapping[str, Reading]) -> Iterator[Block]:
    """Each picture that was read is followed by its text. A page keeps its mark until all its pictures are read."""
    pictures = scanned_pictures(blocks := document.blocks())
    found = {block: readings[block.picture] for block in pictures if block.picture and block.picture in readings}
    is_paged = document.filetype in ("pdf", "tiff")
    laid_out = scan_blocks([(block.page, reading.boxes) for block, reading in found.items()], is_paged)
    read = dict(zip(found, laid_out, strict=True))
    whole = {block.page for block in read} - {block.page for block in pictures if block not in read}
    for block in blocks:
        if block in read:
            yield from _placed(block, read[block], found[block].upright)
        # A PDF's page is read as it is drawn, with the little text that it had.
        elif block.picture or block.page not in whole or (block.text != UNREAD_PAGE and document.filetype != "pdf"):
            yield block


def _placed(picture: Block, text: list[Block], upright: Upright | None) -> list[Block]:
    """A picture's box is the frame of the boxes that follow it."""
    if not upright:
        return [block._replace(boxes=()) for block in (picture, *text)]
    frame = Box(0, 0, upright.width, upright.height, kind="scan", degrees=upright.degrees)
    return [picture._replace(boxes=(frame,)), *text]


def _with_transcripts(blocks: Iterable[Block], readings: dict[str, Reading]) -> Iterator[Block]:
    """A screenshot's text follows the first paragraph or table that shows it."""
    unseen = dict(readings)
    for is_table, run in groupby(blocks, lambda block: block.type == "row"):
        for group in [list(run)] if is_table else ([block] for block in run):
            yield from group
            for name in (picture.name for block in group for picture in block.pictures):
                if reading := unseen.pop(name, None):
                    lines = text_blocks(screenshot_text(reading.boxes))
                    yield from (Block(line.text, "transcript", group[-1].page) for line in lines)
