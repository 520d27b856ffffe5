"""Word, PowerPoint and Excel files, from anydoc's document model."""

import io
import re
import zipfile
from collections.abc import Iterable, Iterator

import anydoc

from kesou.transforms.reading.document import Document, UnreadableError
from kesou.transforms.reading.formats import ZIP
from kesou.transforms.reading.formulas import formula, pictured_formula
from kesou.transforms.reading.office.office_scripts import mark_doc_scripts, mark_package_scripts
from kesou.transforms.reading.symbol_font import from_symbol_font
from kesou.transforms.reading.titles import credible_title

MAX_UNPACKED_BYTES = 500 * 2**20
MAX_PARTS = 20_000
MAX_HEADING_CHARACTERS = 40


def read_office(body: bytes, filetype: str) -> Document:
    try:
        if body.startswith(ZIP):
            body = mark_package_scripts(_open_package(body)) or body
        elif filetype == "doc":
            body = mark_doc_scripts(body)
        model = anydoc.to_document(body)
    except anydoc.EncryptedError:
        raise UnreadableError("encrypted") from None
    except anydoc.ResourceLimitError:
        raise UnreadableError("too large or too deeply nested") from None
    except (anydoc.ConvertError, zipfile.BadZipFile):
        raise UnreadableError("corrupt") from None

    blocks = [*model.blocks, *(block for note in model.notes for block in note.blocks)]
    text = from_symbol_font("\n".join(_lines(blocks)))
    headings = [from_symbol_font(" ".join(_lines([block]))) for block in blocks if _is_heading(block)]
    document = Document(text=text, headings=[heading for heading in headings if heading])
    # A workbook's headings are the names of its sheets. The title in a file's properties is usually its template's.
    opening = next((block for block in blocks if any(_lines([block]))), None)
    if opening is not None and opening.kind == "heading" and not filetype.startswith("xls"):
        document.title = credible_title(document.headings[0])
    return document


def _open_package(body: bytes) -> zipfile.ZipFile:
    package = zipfile.ZipFile(io.BytesIO(body))
    parts = package.infolist()
    if len(parts) > MAX_PARTS or sum(part.file_size for part in parts) > MAX_UNPACKED_BYTES:
        raise UnreadableError(f"unpacks to more than {MAX_UNPACKED_BYTES >> 20} MB or {MAX_PARTS} parts")
    return package


def _is_heading(block: anydoc.Block) -> bool:
    """Teachers make a heading by setting a short line in bold far more often than with a style."""
    if block.kind != "paragraph":
        return bool(block.kind == "heading")
    runs = [run for run in block.content or () if run.kind == "text" and (run.text or "").strip()]
    return all(run.style and run.style.bold for run in runs) and 1 < len(_inline_text(runs)) <= MAX_HEADING_CHARACTERS


def _lines(blocks: Iterable[anydoc.Block]) -> Iterator[str]:
    for block in blocks:
        if (listing := block.list) is not None:
            for number, item in enumerate(listing.items, listing.start):
                if text := "\n".join(_lines(item.blocks)):
                    yield f"{item.marker_label or _marker(listing.marker, number)} {text}".lstrip()
        elif (table := block.table) is not None:
            for row in table.grid:
                cells = ("\n".join(_lines(cell.blocks)) for slot in row if (cell := slot.cell))
                if text := " ".join(filter(None, cells)):
                    yield text
        elif block.kind == "block_quote":
            yield from _lines(block.blocks or ())
        else:
            text = (
                formula(block.text or "") if block.kind == "math" else block.text or _inline_text(block.content or ())
            )
            yield from filter(None, (" ".join(line.split()) for line in re.split("[\n\v]", text)))


def _marker(style: str, number: int) -> str:
    if style.endswith("alpha") and 1 <= number <= 26:
        return chr(ord("A" if style == "upper_alpha" else "a") + number - 1) + "."
    return "" if style == "bullet" else f"{number}."


def _inline_text(runs: Iterable[anydoc.Inline]) -> str:
    parts = []
    for run in runs:
        match run.kind:
            case "text":
                parts.append(run.text or "")
            case "math":
                parts.append(formula(run.text or ""))
            case "link":
                parts.append(_inline_text(run.content or ()))
            case "image":
                parts.append(pictured_formula({"alt": run.alt}))
            case "line_break":
                parts.append("\n")
    return "".join(parts)
