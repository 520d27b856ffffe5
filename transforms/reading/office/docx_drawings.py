"""The pictures, objects, text boxes and shapes of a Word file, in DrawingML and in the older VML."""

import base64
import re
from collections.abc import Callable, Iterable
from functools import partial

from lxml.etree import _Element as Element

from kesou.transforms.reading.blocks import UNREAD_OBJECT, Crop, Unread, crop_of
from kesou.transforms.reading.office import drawingml, word_figures
from kesou.transforms.reading.office.composer import UNSIZED, Composer, Frame
from kesou.transforms.reading.office.equations.omml import equation_xml_to_tex
from kesou.transforms.reading.office.package import (
    Part,
    attribute,
    child,
    descendants,
    integer,
    local_name,
    name_of,
    reference,
)

_OBJECTS = ("OLEObject", "objectEmbed", "control")
# WPS gives every shape an imagedata element, also without any of these.
_SOURCES = {"embed", "link", "id", "relid", "href", "src"}
_SHARE = re.compile(r"(\d*\.?\d+)(f|%|)")


class Drawings:
    def __init__(
        self, root: Element, main: Part, composer: Composer, write_text_box: Callable[[Element], None]
    ) -> None:
        self._composer, self._write_text_box = composer, write_text_box
        self._inline_files = {attribute(data, "name"): data for data in descendants(root, "binData")}
        self._main, self._figures = main, word_figures.Figures(main, root) if word_figures.has_shapes(root) else None
        self._drawn: set[Element] = set()

    def write(self, drawing: Element, part: Part) -> None:
        """A w:drawing, w:pict or w:object, with the others that make one figure with it."""
        if drawing in self._drawn:
            return
        members = word_figures.figure_around(drawing) if self._figures and part is self._main else []
        if not (self._figures and members):
            self._write_parts(drawing, part)
            return
        self._drawn.update(members)
        with self._composer.story() as parts:
            for member in members:
                self._write_parts(member, part)
        draw = partial(self._figures.picture, len(self._figures.figures))
        self._figures.figures.append(members)
        is_inline = len(members) == 1 and word_figures.is_inline(drawing)
        self._composer.add_figure(word_figures.identity(members), draw, parts, Frame(is_inline=is_inline))

    def _write_parts(self, drawing: Element, part: Part) -> None:
        """The objects of all its shapes follow the shapes, and name them."""
        objects = {attribute(each, "ShapeID"): each for each in drawing if name_of(each) in _OBJECTS}
        if len(objects) == 1 and child(drawing, "group") is None:
            self._object(objects.popitem()[1], drawing, part)
            return
        self._shapes(drawing, part, objects, UNSIZED, None)
        for embedded in objects.values():
            self._object(embedded, embedded, part)

    def _object(self, embedded: Element, shape: Element, part: Part) -> None:
        if self._composer.write_equation(stored := part.bytes_of(reference(embedded))):
            return
        program = attribute(embedded, "ProgID") or attribute(embedded, "progId") or ""
        preview = next(shape.iter("{*}imagedata", "{*}blip"), None)
        frame = UNSIZED if preview is None else _frame(preview.getparent())._replace(crop=_crop(preview))
        self._composer.add_object(stored, program, lambda: self._picture(preview, part), frame)

    def _shapes(
        self,
        shapes: Iterable[Element] | None,
        part: Part,
        objects: dict[str | None, Element],
        frame: Frame,
        description: str | None,
    ) -> None:
        composer = self._composer
        for element in () if shapes is None else shapes:
            match name_of(element):
                case "inline" | "anchor":
                    self._shapes(
                        element, part, objects, _frame(element.getparent()), attribute(child(element, "docPr"), "descr")
                    )
                case "shape" | "rect" if element.get("id", "") in objects:
                    self._object(objects.pop(element.get("id")), element, part)
                case "shape" if (
                    tex := equation_xml_to_tex((attribute(element, "equationxml") or "").encode())
                ) is not None:
                    composer.write_formula(tex)
                case "shape":
                    self._shapes(element, part, objects, _frame(element), element.get("alt"))
                case "group" | "wgp" | "wpc" | "grpSp":
                    with composer.aside():
                        for member in element:
                            self._shapes([member], part, objects, UNSIZED, None)
                            composer.end_paragraph()
                case "blip" | "imagedata" if _SOURCES.intersection(map(local_name, element.keys())):
                    composer.add_picture(self._picture(element, part), frame._replace(crop=_crop(element)), description)
                case "txbxContent":
                    with composer.aside():
                        self._write_text_box(element)
                case "textpath" if element.get("string"):
                    with composer.aside():
                        composer.write(element.get("string"))
                case "chart" | "relIds":
                    with composer.aside():
                        drawingml.write_graphic(element, part, composer)
                case "AlternateContent":
                    self._shapes(drawingml.chosen(element), part, objects, frame, description)
                case "contentPart":
                    composer.insert(Unread(UNREAD_OBJECT))
                case _:
                    self._shapes(element, part, objects, frame, description)

    def _picture(self, element: Element | None, part: Part) -> bytes:
        if (name := attribute(element, "src")) and (data := self._inline_files.get(name)) is not None:
            return base64.b64decode(data.text or "")
        return part.bytes_of(reference(element, "embed") or reference(element) or reference(element, "relid"))


def _frame(drawing: Element) -> Frame:
    width, height = word_figures.size_of(drawing)
    down = child(drawing, "anchor", "positionV")
    offset = child(down, "posOffset") if attribute(down, "relativeFrom") == "paragraph" else None
    drop = 0 if offset is None else integer(offset.text) / drawingml.EMU_PER_POINT
    return Frame(width, height, is_inline=bool(width or height) and word_figures.is_inline(drawing), drop=drop)


def _crop(image: Element) -> Crop | None:
    if name_of(image) == "blip":
        return drawingml.crop_of_blip(image)
    shares = (_SHARE.fullmatch(image.get(f"crop{side}", "")) for side in Crop._fields[:4])
    return crop_of(*(float(share[1]) / {"f": 65536, "%": 100, "": 1}[share[2]] if share else 0 for share in shares))
