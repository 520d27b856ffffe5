"""DrawingML, which all Open XML files share: text bodies, tables, charts and SmartArt (ECMA-376, part 1, 21)."""

from collections.abc import Sequence
from functools import lru_cache

from lxml.etree import _Element as Element

from kesou.transforms.reading.blocks import UNREAD_OBJECT, Crop, Formula, Style, Unread, crop_of
from kesou.transforms.reading.formulas import formula
from kesou.transforms.reading.office.composer import Composer
from kesou.transforms.reading.office.equations.omml import omml_to_tex
from kesou.transforms.reading.office.numbering import SlideList
from kesou.transforms.reading.office.package import (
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
from kesou.transforms.reading.office.paragraphs import PLAIN, Format, underline_named
from kesou.transforms.reading.office.slides import (
    DEFAULT_SIZE,
    ROW_TOLERANCE,
    Box,
    Paragraph,
    Run,
    Shape,
    text_height,
    write_shape,
)
from kesou.transforms.reading.office.tables import Merge
from kesou.transforms.reading.symbol_font import in_font, is_symbol_font

EMU_PER_POINT = 12_700

# The extensions whose content is read. Any other choice, such as ink, gives way to its fallback, a picture.
_UNDERSTOOD = {"wps", "wpg", "wpc", "wp14", "w14", "w15", "w16se", "a14", "v", "cx", "cx1", "cx2"}
_BULLETS = ("{*}buAutoNum", "{*}buNone", "{*}buChar", "{*}buBlip")


def chosen(alternatives: Element) -> Element | None:
    """The one branch of an mc:AlternateContent to read."""
    for choice in children(alternatives, "Choice"):
        if _UNDERSTOOD.issuperset(choice.get("Requires", "").split()) and descendant(choice, "contentPart") is None:
            return choice
    fallback = child(alternatives, "Fallback")
    return child(alternatives, "Choice") if fallback is None else fallback


def read_text_body(body: Element | None, inherited: Sequence[Element] = ()) -> list[Paragraph]:
    """`inherited` are the list styles of the placeholders that the shape is based on, the nearest first."""
    paragraphs, numbers = [], SlideList()
    list_styles = [style for style in (child(body, "lstStyle"), *inherited) if style is not None and len(style)]
    for paragraph in children(body, "p"):
        own = child(paragraph, "pPr")
        depth = 0 if own is None else integer(own.get("lvl"))
        levels = [own, *(child(style, f"lvl{depth + 1}pPr") for style in list_styles)]
        sizes = (default.get("sz") for level in levels for default in children(level, "defRPr"))
        runs = _runs(paragraph, integer(next(filter(None, sizes), None), DEFAULT_SIZE * 100))
        label = ""
        if runs:
            bullets = (b for level in levels if level is not None for b in level.iterchildren(*_BULLETS))
            bullet = next(bullets, None)
            scheme, start = (None, 1) if bullet is None else (bullet.get("type"), integer(bullet.get("startAt"), 1))
            label = numbers.next_label(depth, scheme, start)
        spacing = child(own, "lnSpc", "spcPct")
        paragraphs.append(
            Paragraph(runs, label, 1 if spacing is None else integer(spacing.get("val"), 100_000) / 100_000)
        )
    return paragraphs


def _runs(paragraph: Element | None, size: int) -> list[Run]:
    runs = []
    for element in () if paragraph is None else paragraph:
        name = name_of(element)
        if name == "r" or (name == "fld" and element.get("type") != "slidenum"):
            runs.append(_run(element, size))
        elif name == "br":
            runs.append(Run("\n", PLAIN, max(size / 100, 1)))
        elif name == "m":
            texts = (formula(omml_to_tex(equation)) for equation in descendants(element, "oMath"))
            runs += (Run(text, PLAIN, inline=Formula(text[1:-1])) for text in texts if text)
        elif name == "AlternateContent":
            runs += _runs(chosen(element), size)
    return runs


def _run(run: Element, size: int) -> Run:
    text, properties = "", None
    for element in run:
        if (name := name_of(element)) == "t":
            text = (element.text or "").replace("\v", "\n").replace("_x000B_", "\n")
        elif name == "rPr":
            properties = element
    if properties is None:
        return Run(text, PLAIN, max(size / 100, 1))
    font = ""
    for face in properties.iterchildren("{*}latin", "{*}sym"):
        if is_symbol_font(named := face.get("typeface", "")):
            if name_of(face) == "latin":
                font = named
            else:
                text = in_private_font(text, named)
    return Run(text, *_appearance(font, size, *properties.items()))


@lru_cache(256)
def _appearance(font: str, size: int, *attributes: tuple[str, str]) -> tuple[Format, float, float]:
    """A run's format, size and tracking. A deck has few of them."""
    get = dict(attributes).get
    baseline = integer(get("baseline", "").partition(".")[0].rstrip("%"))
    script = "^" if baseline > 0 else "_" if baseline else ""
    underline = Style.PLAIN if (line := get("u", "none")) == "none" else underline_named(line)
    bold, italic, strike = get("b") in ("1", "true"), get("i") in ("1", "true"), get("strike", "noStrike") != "noStrike"
    style = Format(script, bold, italic, underline, strike=strike, font=font)
    return style, max(integer(get("sz"), size) / 100, 1), integer(get("spc")) / 100


def in_private_font(text: str, font: str) -> str:
    """PowerPoint's symbol font applies to the private codes alone."""
    return "".join(in_font(character, font) if "\uf020" <= character <= "\uf0ff" else character for character in text)


def read_table(table: Element, box: Box) -> list[list[Shape]]:
    widths = [integer(column.get("w")) / EMU_PER_POINT for column in children(child(table, "tblGrid"), "gridCol")]
    rows, heights = [], []
    for row in children(table, "tr"):
        cells = []
        for column, cell in enumerate(children(row, "tc")):
            width = sum(widths[column : column + integer(cell.get("gridSpan"), 1)])
            if cell.get("hMerge") not in ("1", "true"):
                merge = Merge(integer(cell.get("gridSpan"), 1), int(cell.get("vMerge") not in ("1", "true")))
                place = Box(box.left + sum(widths[:column]), 0, width)
                cells.append(Shape(place, read_text_body(child(cell, "txBody")), merge=merge))
        rows.append(cells)
        heights.append(integer(row.get("h")) / EMU_PER_POINT)
    if sum(heights) < box.height - ROW_TOLERANCE:
        # A row states only its least height.
        heights = [max([height, *map(text_height, cells)]) for height, cells in zip(heights, rows, strict=True)]
    top, scale = box.top, box.height / (sum(heights) or 1)
    for cells, height in zip(rows, heights, strict=True):
        for shape in cells:
            shape.box = shape.box._replace(top=top, height=height * scale)
        top += height * scale
    return rows


def crop_of_blip(blip: Element | None) -> Crop | None:
    if blip is None or (fill := blip.getparent()) is None:
        return None
    cut, angle = child(fill, "srcRect"), attribute(child(fill.getparent(), "spPr", "xfrm"), "rot")
    return crop_of(*(_share(attribute(cut, side) or "") for side in "ltrb"), degrees=integer(angle) / 60_000)


def _share(text: str) -> float:
    """In thousandths of a percent or, in a Strict file, with a percent sign."""
    return integer(text.partition(".")[0].rstrip("%")) / (100 if "%" in text else 100_000)


def write_graphic(element: Element, part: Part, composer: Composer) -> None:
    """A chart (c:chart) or SmartArt (dgm:relIds), each of which has a part of its own."""
    target = part.follow(reference(element, "dm") or reference(element))
    if (root := target.xml() if target else None) is None:
        composer.insert(Unread(UNREAD_OBJECT))
    elif name_of(element) == "chart":
        _write_chart(root, composer)
    else:
        for point in descendants(root, "pt"):
            write_shape(Shape(Box(), read_text_body(child(point, "t"))), composer)


def _write_chart(chart: Element, composer: Composer) -> None:
    """Its titles, then its data as a table with a row for each series."""
    for title in descendants(chart, "title"):
        write_shape(Shape(Box(), read_text_body(descendant(title, "rich"))), composer)
    shown: list[str] = []
    for series in descendants(chart, "ser"):
        categories = _values(series, "cat") or _values(series, "xVal")
        rows = [["", *categories]] if categories != shown else []
        rows.append([" ".join(_values(series, "tx")), *(_values(series, "val") or _values(series, "yVal"))])
        shown = categories
        for row in rows:
            composer.add_text_row(row)


def _values(series: Element, name: str) -> list[str]:
    return [_rounded(point.text or "") for point in descendants(child(series, name), "v")]


def _rounded(text: str) -> str:
    """4.4 is stored as 4.4000000000000004."""
    try:
        return f"{float(text):.10g}" if "." in text and len(text) > 12 else text
    except ValueError:
        return text
