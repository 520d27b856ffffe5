"""Figures that are made of Word's shapes: which drawings make one, and a file of them alone for LibreOffice to draw."""

import copy
import re
from collections import Counter
from collections.abc import Iterable, Iterator, Sequence
from functools import cached_property
from itertools import dropwhile, islice, takewhile
from typing import Literal, NamedTuple

from lxml import etree
from lxml.etree import _Element as Element

from kesou.transforms.reading.office import drawingml, libreoffice, officeart
from kesou.transforms.reading.office.package import (
    Package,
    Part,
    attribute,
    child,
    descendant,
    integer,
    is_on,
    local_name,
    name_of,
)


class Parameters(NamedTuple):
    max_height: float = 600  # points; what is taller is a page's border or its margin
    max_rule: float = 8  # points; a lone shape that is thinner is a rule
    max_empty_paragraphs: int = 20  # that an author left as room for a figure, and over which its shapes are spread
    size_tolerance: float = 3  # points by which LibreOffice may restate a drawing's size


PARAMETERS = Parameters()

# A stroke is any shape with neither text nor a picture.
Kind = Literal["stroke", "label", "picture"]
Size = tuple[float, float]

_DRAWINGS = ("{*}drawing", "{*}pict")
_VML = "{urn:schemas-microsoft-com:vml}"
_SHAPES = (
    "{*}wsp",
    *(_VML + name for name in ("shape", "line", "rect", "roundrect", "oval", "polyline", "curve", "arc")),
)
_NOT_CONTENT = re.compile(r"(?i).*id.*|name|embed|relativeHeight|gfxdata|type")
_SIDE = re.compile(r"(?<![-\w])(width|height):([^;]*)")
_LENGTH = re.compile(r"(-?\d*\.?\d+)(pt|in|cm|mm|px)")
_POINTS = {"pt": 1, "in": 72, "cm": 28.35, "mm": 2.835, "px": 0.75}
# What else a paragraph would draw: numbers, lines, turns of the page and tracked changes.
_PARAGRAPH_MARKS = "numPr pStyle pBdr pageBreakBefore u br fldChar tabs del moveFrom"
_TALL_PAGE = {"pgSz": {"h": "31680"}, "pgMar": {"top": "6000"}}  # twips; a shape may stand above its paragraph


def is_figure(parts: Counter[Kind], sizes: Sequence[Size]) -> bool:
    """A picture with one label has only a caption, and text boxes alone are only text."""
    if parts.total() == 1:
        return bool(parts["stroke"]) and min(sizes[0]) > PARAMETERS.max_rule
    are_rules = not parts["label"] and all(width > 0 and height <= PARAMETERS.max_rule for width, height in sizes)
    return not are_rules and bool(parts["stroke"] or (parts["picture"] and parts["label"] > 1))


def may_be_part(size: Size) -> bool:
    return size[1] <= PARAMETERS.max_height


def figure_around(drawing: Element) -> list[Element]:
    """The drawings of the figure that begins with this one; none if it is no figure."""
    paragraph = next(drawing.iterancestors("{*}p"), None)
    if (
        paragraph is None
        or name_of(drawing) == "object"
        or next(drawing.iterancestors("{*}txbxContent"), None) is not None
    ):
        return []
    if is_inline(drawing) and not _is_empty(paragraph):
        members = [drawing]
    else:
        room = islice(takewhile(_is_empty, paragraph.itersiblings()), PARAMETERS.max_empty_paragraphs)
        own = [each for each in _drawings(paragraph) if _is_empty(paragraph) or not is_inline(each)]
        members = [
            *dropwhile(lambda each: each is not drawing, own),
            *(each for empty in room for each in _drawings(empty)),
        ]
        if all(map(is_inline, members)):
            members = [drawing]
    members = [each for each in members if may_be_part(size_of(each))]
    parts = Counter(kind for each in members for kind in _parts(each))
    return members if drawing in members and is_figure(parts, list(map(size_of, members))) else []


def has_shapes(root: Element) -> bool:
    return any(kind != "picture" for kind in _parts(root))


def identity(drawings: Iterable[Element]) -> bytes:
    """What the drawings look like, without the numbers that each save gives them."""
    parts = (
        (name_of(part), part.text, [text for key, text in part.items() if not _NOT_CONTENT.fullmatch(local_name(key))])
        for drawing in drawings
        for part in drawing.iter()
    )
    return repr(list(parts)).encode()


def size_of(drawing: Element) -> Size:
    """In points; 0 where it is not stated. In a VML group, lengths have no unit and are not the page's."""
    if (extent := child(drawing, "*", "extent")) is not None:
        width, height = (integer(extent.get(name)) / drawingml.EMU_PER_POINT for name in ("cx", "cy"))
        return width, height
    if (line := child(drawing, "line")) is not None:
        (left, top), (right, bottom) = (map(_points, line.get(end, "").partition(",")[::2]) for end in ("from", "to"))
        return abs(right - left), abs(bottom - top)
    lengths = {side: _points(length) for side, length in _SIDE.findall(_css(drawing))}
    return lengths.get("width", 0), lengths.get("height", 0)


def _points(length: str) -> float:
    return float(found[1]) * _POINTS[found[2]] if (found := _LENGTH.search(length)) else 0


def _css(drawing: Element) -> str:
    return next((str(each.get("style")) for each in (drawing, *drawing) if each.get("style")), "")


def is_inline(drawing: Element) -> bool:
    return child(drawing, "anchor") is None and "absolute" not in _css(drawing)


def _drawings(paragraph: Element) -> Iterator[Element]:
    """Without those that are in text boxes, only stand in for others, or are deleted or hidden."""
    for element in paragraph:
        if name_of(element) in ("drawing", "pict"):
            yield element
        elif name_of(element) in ("del", "moveFrom") or is_on(child(element, "rPr", "vanish")):
            continue
        elif (inner := drawingml.chosen(element) if name_of(element) == "AlternateContent" else element) is not None:
            yield from _drawings(inner)


def _words(element: Element) -> Iterator[Element]:
    """What a paragraph shows beside its drawings."""
    for part in element:
        name = name_of(part)
        if name in ("object", "oMath", "sym", "instrText", "sectPr") or (name == "t" and (part.text or "").strip()):
            yield part
        elif name not in ("drawing", "pict"):
            yield from _words(part)


def _is_empty(paragraph: Element) -> bool:
    return name_of(paragraph) == "p" and next(_words(paragraph), None) is None


def _parts(drawing: Element) -> Iterator[Kind]:
    for shape in drawing.iter("{*}pic", *_SHAPES):
        if name_of(shape) == "pic" or attribute(child(shape, "imagedata"), "id"):
            yield "picture"
        elif descendant(shape, "t") is not None or descendant(shape, "textpath") is not None:
            yield "label"
        else:
            yield "stroke"


class Figures:
    """All of a file's figures are drawn at once, since LibreOffice takes seconds to start."""

    def __init__(self, part: Part, root: Element) -> None:
        self._part, self._root = part, root
        self.figures: list[list[Element]] = []

    def picture(self, number: int) -> bytes:
        return libreoffice.page_picture(self._pdf, number, len(self.figures))

    @cached_property
    def _pdf(self) -> bytes:
        """A page for each."""
        root = etree.Element(self._root.tag, self._root.attrib, self._root.nsmap)
        namespace = root.tag.removesuffix(name_of(root))
        body = etree.SubElement(root, f"{namespace}body")
        for number, drawings in enumerate(self.figures):
            body.extend(_without_words(drawings) if drawings else ())
            if number < len(self.figures) - 1:
                last_run = etree.SubElement(etree.SubElement(body, f"{namespace}p"), f"{namespace}r")
                etree.SubElement(last_run, f"{namespace}br", {f"{namespace}type": "page"})
        section = etree.SubElement(body, f"{namespace}sectPr")
        for name in ("pgSz", "pgMar", "docGrid"):
            if (setting := child(self._root, "body", "sectPr", name)) is not None:
                section.append(setting := copy.deepcopy(setting))
                setting.attrib.update({namespace + key: twips for key, twips in _TALL_PAGE.get(name, {}).items()})
        return libreoffice.converted(self._part.package.copy({self._part.name: root}), "docx", "pdf")


def _without_words(drawings: list[Element]) -> Iterator[Element]:
    """Copies of the paragraphs from the first drawing's to the last one's, which show only these."""
    first, last = (next(each.iterancestors("{*}p")) for each in (drawings[0], drawings[-1]))
    for paragraph in (first, *islice(first.itersiblings(), PARAMETERS.max_empty_paragraphs)):
        twin = copy.deepcopy(paragraph)
        pairs = zip(_drawings(paragraph), _drawings(twin), strict=True)
        unwanted = [*(copied for own, copied in pairs if own not in drawings), *_words(twin)]
        marks = (f"{{*}}{name}" for name in _PARAGRAPH_MARKS.split())
        unwanted += (each for each in twin.iter(*marks) if next(each.iterancestors(*_DRAWINGS), None) is None)
        for element in unwanted:
            element.getparent().remove(element)
        yield twin
        if paragraph is last:
            return


class OldFigures:
    """Those of a doc file, which are found again by their sizes in the docx file that LibreOffice makes of it."""

    def __init__(self, body: bytes, sizes: Sequence[Size]) -> None:
        """The sizes are those of all its floating shapes, in order."""
        self._body, self._sizes = body, sizes
        self.figures: list[list[int]] = []

    def picture(self, number: int) -> bytes:
        return self._converted.picture(number) if self._converted else b""

    @cached_property
    def _converted(self) -> Figures | None:
        if not (docx := libreoffice.converted(officeart.without_connectors(self._body), "doc", "docx")):
            return None
        part = Package(docx).main("word/document.xml")
        if (root := part.xml()) is None:
            return None
        drawings = [each for each in _drawings(root) if not is_inline(each) or set(_parts(each)) - {"picture"}]

        def found(number: int) -> Element | None:
            def is_alike(size: Size) -> bool:
                return all(
                    abs(a - b) <= PARAMETERS.size_tolerance for a, b in zip(size, self._sizes[number], strict=True)
                )

            alike = [each for each in drawings if is_alike(size_of(each))]
            stated = [at for at, size in enumerate(self._sizes) if is_alike(size)]
            return alike[stated.index(number)] if len(alike) == len(stated) else None

        figures = Figures(part, root)
        for numbers in self.figures:
            members = list(map(found, numbers))
            # A figure that lacks a line would mislead.
            figures.figures.append([each for each in drawings if each in members] if None not in members else [])
        return figures
