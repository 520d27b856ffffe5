"""PresentationML: the slides and notes of a pptx file (ECMA-376, part 1, 19)."""

from collections.abc import Callable, Iterator, Sequence
from functools import cache

from lxml.etree import _Element as Element

from kesou.storage.reasons import Reason
from kesou.transforms.reading.blocks import UNREAD_OBJECT, Block, Unread
from kesou.transforms.reading.document import UnreadableError
from kesou.transforms.reading.office import drawingml
from kesou.transforms.reading.office.composer import Composer
from kesou.transforms.reading.office.package import (
    Package,
    Part,
    attribute,
    child,
    children,
    descendant,
    descendants,
    integer,
    name_of,
    reference,
)
from kesou.transforms.reading.office.slides import Box, Deck, Shape, write_slide
from kesou.transforms.reading.office.unshown import text_of

_RUNNING_HEADS = {"sldNum", "ftr", "hdr", "dt", "sldImg"}
_SHAPES = {"sp", "cxnSp", "grpSp", "pic", "graphicFrame", "contentPart"}
_TITLES = {"title", "ctrTitle"}


def read_pptx(package: Package, composer: Composer) -> None:
    presentation = package.main("ppt/presentation.xml")
    if (root := presentation.xml()) is None:
        raise UnreadableError(Reason.CORRUPT)

    @cache
    def with_master(layout_name: str) -> list[Element]:
        layout = Part(package, layout_name)
        return [root for part in (layout, *layout.related("slideMaster")) if (root := parsed(part.name)) is not None]

    parsed = cache(lambda name: Part(package, name).xml())
    entries = list(children(child(root, "sldIdLst"), "sldId"))
    deck = Deck(lambda: package.copy({}), "pptx", len(entries))
    for composer.page, entry in enumerate(entries, 1):
        part = presentation.follow(reference(entry))
        if part is None or (slide := part.xml()) is None:
            composer.add_blocks([Block((Unread(UNREAD_OBJECT),), page=composer.page)])
            continue
        templates = [each for layout in part.related("slideLayout") for each in with_master(layout.name)]
        shapes = DrawingReader(part, composer, templates).shapes(child(slide, "cSld", "spTree"))
        if (background := descendant(child(slide, "cSld", "bg"), "blip")) is not None:
            with composer.story() as blocks:
                composer.add_picture(part.bytes_of(reference(background, "embed")))
            shapes.append(Shape(Box(), blocks=blocks))
        notes = [
            shape
            for page in part.related("notesSlide")
            for shape in DrawingReader(page, composer).shapes(child(page.xml(), "cSld", "spTree"))
        ]
        write_slide(shapes, notes, composer, deck)


class DrawingReader:
    """The shapes of a slide, of a notes page or of a worksheet's drawing."""

    def __init__(self, part: Part, composer: Composer, templates: Sequence[Element] = ()) -> None:
        """`templates` are a slide's layout and its master."""
        self._part, self._composer, self._templates = part, composer, templates

    def shapes(self, tree: Element | None, place: Callable[[Box], Box] = lambda box: box) -> list[Shape]:
        shapes = []
        for element in () if tree is None else tree:
            name = name_of(element)
            if name == "AlternateContent":
                shapes += self.shapes(drawingml.chosen(element), place)
            elif name not in _SHAPES:
                continue
            elif attribute(child(element, "*", "cNvPr"), "hidden") in ("1", "true"):
                self._composer.keep_unshown(text_of(element))
            elif name in ("sp", "cxnSp"):
                shapes += self._text_shape(element, place)
            elif name == "grpSp":
                shapes.append(self._group(element, place))
            else:
                shapes.append(self._graphic(element, place(_box(_transform(element)))))
        return shapes

    def _group(self, group: Element, place: Callable[[Box], Box]) -> Shape:
        transform = child(group, "grpSpPr", "xfrm")
        inner, outer = _box(transform, "chOff", "chExt"), place(_box(transform))
        return Shape(outer, members=self.shapes(group, lambda box: box.mapped(inner, outer)))

    def _text_shape(self, shape: Element, place: Callable[[Box], Box]) -> Iterator[Shape]:
        placeholder = _placeholder(shape)
        kind = None if placeholder is None else placeholder.get("type")
        if kind in _RUNNING_HEADS:
            self._composer.keep_unshown(text_of(shape))
            return
        bases = [] if placeholder is None else list(self._bases(placeholder))
        transform = next((found for base in (shape, *bases) if (found := _transform(base)) is not None), None)
        styles = [style for base in bases if (style := child(base, "txBody", "lstStyle")) is not None]
        if placeholder is not None and self._templates:
            styles += children(child(self._templates[-1], "txStyles"), "titleStyle" if kind in _TITLES else "bodyStyle")
        text = Shape(place(_box(transform)), drawingml.read_text_body(child(shape, "txBody"), styles), kind in _TITLES)
        if (fill := child(shape, "spPr", "blipFill", "blip")) is not None:
            with self._composer.story() as text.blocks:
                self._composer.add_picture(self._picture(fill), text.box.frame(drawingml.crop_of_blip(fill)))
        outline = attribute(child(shape, "spPr", "prstGeom"), "prst")
        text.is_stroke = placeholder is None and outline != "rect" and not any(each.runs for each in text.paragraphs)
        yield text

    def _bases(self, placeholder: Element) -> Iterator[Element]:
        """The placeholders from which this one takes its place and its formatting."""
        for template in self._templates:
            for candidate in descendants(template, "ph"):
                if name_of(template) == "sldLayout":
                    is_base = candidate.get("idx", "0") == placeholder.get("idx", "0")
                else:
                    is_base = candidate.get("type") == ("title" if placeholder.get("type") in _TITLES else "body")
                if is_base:
                    yield from candidate.iterancestors("{*}sp")
                    break

    def _graphic(self, element: Element, box: Box) -> Shape:
        if (table := child(element, "graphic", "graphicData", "tbl")) is not None:
            return Shape(box, rows=drawingml.read_table(table, box))
        composer, picture = self._composer, descendant(element, "blip")
        with composer.story() as blocks:
            if (embedded := descendant(element, "oleObj")) is not None:
                composer.add_object(
                    self._part.bytes_of(reference(embedded)),
                    embedded.get("progId", ""),
                    lambda: self._picture(picture) or self._legacy_preview(embedded.get("spid")),
                    box.frame(),
                )
            elif (graphic := next(element.iter("{*}chart", "{*}relIds"), None)) is not None:
                drawingml.write_graphic(graphic, self._part, composer)
            elif picture is not None:
                description = attribute(descendant(element, "cNvPr"), "descr")
                composer.add_picture(self._picture(picture), box.frame(drawingml.crop_of_blip(picture)), description)
            else:
                composer.insert(Unread(UNREAD_OBJECT))
        return Shape(box, blocks=blocks)

    def _picture(self, blip: Element | None) -> bytes:
        return self._part.bytes_of(reference(blip, "embed"))

    def _legacy_preview(self, shape_name: str | None) -> bytes:
        """PowerPoint 2007 keeps an object's picture in a VML drawing."""
        for drawing in self._part.related("vmlDrawing"):
            for shape in descendants(drawing.xml(), "shape"):
                if shape_name in (shape.get("id"), attribute(shape, "spid")):
                    return drawing.bytes_of(reference(child(shape, "imagedata"), "relid"))
        return b""


def _placeholder(shape: Element) -> Element | None:
    return child(shape, "nvSpPr", "nvPr", "ph")


def _transform(shape: Element) -> Element | None:
    return child(shape, "xfrm") if name_of(shape) == "graphicFrame" else child(shape, "spPr", "xfrm")


def _box(transform: Element | None, corner: str = "off", extent: str = "ext") -> Box:
    origin, size = child(transform, corner), child(transform, extent)
    places = ((origin, "x"), (origin, "y"), (size, "cx"), (size, "cy"))
    return Box(*[0.0 if each is None else integer(each.get(key)) / drawingml.EMU_PER_POINT for each, key in places])
