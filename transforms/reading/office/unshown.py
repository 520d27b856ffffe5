"""What an Office file holds and its reader leaves out, for the screen for personal data."""

import io
import re
from contextlib import suppress
from functools import partial

from lxml.etree import _Element as Element
from python_calamine import CalamineError, CalamineWorkbook

from kesou.transforms.reading.enclosures import PICTURE_FILE
from kesou.transforms.reading.office.composer import Composer
from kesou.transforms.reading.office.package import Package, Part, name_of

_SIDE_PARTS = re.compile(r"/(?:header|footer|(?:modern)?comment|externallink|pivotcache)[^/]*\.xml$")
_WORKBOOKS = re.compile(r"/embeddings/[^/]*\.xls[xm]?$")
_TEXTS = {"t", "delText", "text", "v", "oddHeader", "oddFooter"}


def text_of(element: Element | None) -> str:
    """A line for each paragraph or cell."""
    pieces = []
    for part in () if element is None else element.iter():
        if (name := name_of(part)) in _TEXTS:
            pieces.append(part.text or "")
        elif name in ("p", "tab", "br", "cell", "s", "n"):
            pieces.append("\n" + part.get("v", ""))
    return "".join(pieces)


def keep_unshown_parts(package: Package, composer: Composer) -> None:
    """Headers, footers and remarks, a chart's whole workbook, and the pictures of masters and hidden shapes."""
    for name in package.names():
        if _SIDE_PARTS.search(name):
            composer.keep_unshown(text_of(Part(package, name).xml()))
        elif _WORKBOOKS.search(name):
            keep_all_cells(package.read(name), composer)
        elif PICTURE_FILE.search(name):
            composer.keep_medium(partial(package.read, name))


def keep_all_cells(workbook: bytes, composer: Composer) -> None:
    """Those of hidden sheets, rows and columns too."""
    with suppress(CalamineError):
        sheets = CalamineWorkbook.from_filelike(io.BytesIO(workbook))
        for name in sheets.sheet_names:
            rows = sheets.get_sheet_by_name(name, load_merged_cells=False).to_python()
            composer.keep_unshown("\n".join("\t".join(str(cell).removesuffix(".0") for cell in row) for row in rows))
