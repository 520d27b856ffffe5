"""The formatting and the lists of a docx file, through its styles."""

from typing import NamedTuple

from lxml.etree import _Element as Element

from kesou.transforms.reading.blocks import Alignment, Style
from kesou.transforms.reading.office.numbering import FORMAT_NAMES, LEVELS, Level, Lists, ListUse
from kesou.transforms.reading.office.package import attribute, child, children, integer, is_on, local_name, value
from kesou.transforms.reading.office.paragraphs import BODY, PLAIN, Format, Layout, indent_of, underline_named
from kesou.transforms.reading.symbol_font import is_symbol_font

_SCRIPTS: dict[str | None, str] = {"superscript": "^", "subscript": "_"}
_ALIGNMENTS: dict[str | None, Alignment] = {"center": "center", "right": "right", "end": "right"}
_GAPS: dict[str | None, str] = {"nothing": ""}
_UNREAD = {"color", "sz", "szCs", "shd", "bCs", "iCs", "kern", "lang", "spacing"}  # most of all run properties


class Paragraph(NamedTuple):
    format: Format = PLAIN
    layout: Layout = BODY
    list_use: int = 0
    depth: int = 0


class Styles:
    def __init__(self, styles: Element | None, numbering: Element | None) -> None:
        self._styles = {attribute(style, "styleId"): style for style in children(styles, "style")}
        defaults = (name for name, style in self._styles.items() if attribute(style, "default") in ("1", "true", "on"))
        self._default = next((name for name in defaults if attribute(self._styles[name], "type") == "paragraph"), None)
        self._paragraphs: dict[str | None, Paragraph] = {}
        self._depths: dict[str | None, int] = {}  # a list's level may name its style, and the style then no level
        self.lists = Lists(self._read_lists(numbering))

    def paragraph(self, properties: Element | None) -> Paragraph:
        name = value(properties, "pStyle") or self._default
        if name not in self._paragraphs:
            paragraph = Paragraph()
            for style in self._lineage(name):
                title = (value(style, "name") or "").lower()
                paragraph = _with_properties(paragraph, child(style, "pPr"))._replace(
                    format=self.run(paragraph.format, child(style, "rPr"), of_style=True)
                )
                if title.startswith("heading ") or title == "title":
                    paragraph = paragraph._replace(layout=paragraph.layout._replace(is_heading=True))
                paragraph = paragraph._replace(depth=self._depths.get(attribute(style, "styleId"), paragraph.depth))
            self._paragraphs[name] = paragraph
        return _with_properties(self._paragraphs[name], properties)

    def run(self, inherited: Format, properties: Element | None, *, of_style: bool = False) -> Format:
        """The format after these properties. A style's own properties may not name a style."""
        script, bold, italic, underline, dots, strike, hidden, font, shift, boxed = inherited
        for element in () if properties is None else properties:
            if (name := local_name(tag := element.tag)) in _UNREAD:
                continue
            if name == "rFonts":
                if named := element.get(tag.removesuffix(name) + "ascii"):
                    font = named if is_symbol_font(named) else ""
            elif name == "vertAlign":
                script = _SCRIPTS.get(element.get(tag.removesuffix(name) + "val"), "")
            elif name == "b":
                bold = is_on(element)
            elif name == "u":
                underline = underline_named(attribute(element, "val") or "single") if is_on(element) else Style.PLAIN
            elif name == "i":
                italic = is_on(element)
            elif name == "bdr":
                boxed = attribute(element, "val") not in ("none", "nil")
            elif name == "em":
                dots = is_on(element)
            elif name in ("strike", "dstrike"):
                strike = is_on(element) or (strike and name == "dstrike")
            elif name == "vanish":
                hidden = is_on(element)
            elif name == "position":
                shift = integer(attribute(element, "val")) / 2
            elif name == "rStyle" and not of_style:  # it comes first
                for style in self._lineage(attribute(element, "val")):
                    inherited = self.run(inherited, child(style, "rPr"), of_style=True)
                script, bold, italic, underline, dots, strike, hidden, font, shift, boxed = inherited
        return Format(script, bold, italic, underline, dots, strike, hidden, font, shift, boxed)

    def _lineage(self, name: str | None) -> list[Element]:
        """The style, after those that it is based on."""
        lineage: list[Element] = []
        while name and (style := self._styles.get(name)) is not None and style not in lineage:
            lineage.insert(0, style)
            name = value(style, "basedOn")
        return lineage

    def _read_lists(self, numbering: Element | None) -> dict[int, ListUse]:
        # The second name of each pair is Word 2003's.
        lists = {attribute(entry, "abstractNumId"): entry for entry in children(numbering, "abstractNum")}
        lists |= {attribute(entry, "listDefId"): entry for entry in children(numbering, "listDef")}
        by_style = {name: key for key, entry in lists.items() if (name := value(entry, "styleLink"))}
        uses = {}
        for use in (*children(numbering, "num"), *children(numbering, "list")):
            key = value(use, "abstractNumId") or value(use, "ilst")
            key = by_style.get(value(lists.get(key), "numStyleLink") or "", key)
            levels = {integer(attribute(level, "ilvl")): level for level in children(lists.get(key), "lvl")}
            starts = {}
            for override in children(use, "lvlOverride"):
                depth = integer(attribute(override, "ilvl"))
                if (level := child(override, "lvl")) is not None:
                    levels[depth] = level
                if start := value(override, "startOverride"):
                    starts[depth] = integer(start)
            self._depths |= {style: depth for depth, level in levels.items() if (style := value(level, "pStyle"))}
            number = integer(attribute(use, "numId") or attribute(use, "ilfo"))
            uses[number] = ListUse(key, {depth: _level(level) for depth, level in levels.items()}, starts)
        return uses


def _level(level: Element) -> Level:
    name = value(level, "numFmt") or value(level, "AlternateContent", "Fallback", "numFmt")
    return Level(
        name or FORMAT_NAMES.get(integer(value(level, "nfc")), "decimal"),
        value(level, "lvlText") or "",
        integer(value(level, "start")),
        is_on(child(level, "isLgl")),
        integer(value(level, "lvlRestart"), LEVELS),
        _GAPS.get(value(level, "suff"), " "),
    )


def _with_properties(paragraph: Paragraph, properties: Element | None) -> Paragraph:
    style, layout, use, depth = paragraph
    for element in () if properties is None else properties:
        name = local_name(element.tag)
        if name in ("numPr", "listPr"):
            use = integer(value(element, "numId") or value(element, "ilfo"), use)
            depth = integer(value(element, "ilvl"), depth)
        elif name in ("outlineLvl", "jc", "ind", "tabs"):
            layout = _laid_out(layout, name, element)
    return Paragraph(style, layout, use, depth)


def _laid_out(layout: Layout, name: str, setting: Element) -> Layout:
    match name:
        case "outlineLvl":
            return layout._replace(is_heading=integer(attribute(setting, "val")) < LEVELS)
        case "jc":
            return layout._replace(align=_ALIGNMENTS.get(attribute(setting, "val"), "left"))
        case "ind":
            ems = integer(attribute(setting, "firstLineChars")) / 100
            return layout._replace(indent=ems or indent_of(integer(attribute(setting, "firstLine"))))
    stops = (stop for stop in setting if attribute(stop, "val") != "clear")
    return layout._replace(ruled_tabs=tuple(attribute(stop, "leader") in ("underscore", "heavy") for stop in stops))
