"""Laying out a page's tree.

This is the build's hottest loop. It visits each node once at most, and leaves links, code, formulas and menus to the
parser's native calls.
"""

import re
from collections.abc import Callable

from turbohtml import Element, Text

from kesou.transforms.reading.blocks import UNREAD_FORMULA, Blank, Formula, Run, Style
from kesou.transforms.reading.formulas import formula, pictured_formula
from kesou.transforms.reading.html.class_names import FORMULA, HIDDEN, MENU, PLAIN, RENDERED, hint_of, hint_of_cell
from kesou.transforms.reading.html.layout import Layout, Mark, Typed
from kesou.transforms.reading.html.math_markup import is_formula_picture, read_formula
from kesou.transforms.reading.html.styles import SCRIPTS, TAG_STYLES, UNDERLINES, alignment_of, blank_width, style_of
from kesou.transforms.reading.html.tables import Tables
from kesou.transforms.reading.html.tex_source import shielded

# A link with more text than this was left open around the content.
MAX_LINK_CHARACTERS = 120

_BLOCK, _ITEM, _HEADING, _CELL, _ROW, _SPAN = range(6)
_ROLES = {
    tag: role
    for role, tags in {
        _BLOCK: "div p ul ol dl table section article main aside nav header footer form figure blockquote center "
        "details address fieldset menu marquee dialog",
        _ITEM: "li dt dd tbody thead tfoot caption summary figcaption legend",
        _HEADING: "h1 h2 h3 h4 h5 h6",
        _CELL: "td th",
        _ROW: "tr",
        _SPAN: "span font",
    }.items()
    for tag in tags.split()
}
_FORMULA_TAGS = ("math", "mjx-container", "m:math", "mml:math")
_NOTATION_TAGS = ("sup", "sub", "script", *_FORMULA_TAGS)
_ADDED = ("script", "button")
_WRAPPED_CHINESE = re.compile(r"\n(?<=[一-鿿，。、；：]\n)\s*(?=[一-鿿])")
INVISIBLE = re.compile("[\u200b\ufeff\xad\ue000-\uf8ff]")
_PERMALINKS = frozenset({"#", "¶", "§", "🔗", "编辑"})
_LINE_NUMBERS = re.compile(r"\s*1\s*2\s*3[\d\s]*|\s*1\s*2?\s*")


def lay_out(body: Element, skips_menus: bool = True) -> Layout:
    walk = _Walk(skips_menus)
    walk.children(body, 0)
    walk.end_line()
    return walk.layout


def collapsed(text: str) -> str:
    """As a browser shows it. Of a part of a line, this is a part of what the whole line gives."""
    text = text.strip()
    if text.isprintable() and "  " not in text:
        return text
    return " ".join(_WRAPPED_CHINESE.sub("", INVISIBLE.sub("", text)).split())


class _Walk:
    def __init__(self, skips_menus: bool) -> None:
        self.layout, self._skips_menus = Layout(), skips_menus
        self._lines = self.layout.lines
        # The open line: its pieces, those of them that are typed, and how many of its characters are in links.
        self._parts: list[str] = []
        self._typed: list[tuple[int, Typed]] = []
        self._linked = 0
        self._last_link: Element | None = None
        self._tables = Tables(self.layout)

    def children(self, parent: Element, style: int) -> None:
        """The parser nests no deeper than 512, so this may recurse, at one frame for each level."""
        parts, lines = self._parts, self._lines
        for node in parent:
            if type(node) is Text:
                if style:
                    self._styled(node.data, style)
                elif not (text := node.data).isspace() or parts:
                    parts.append(text)
                continue
            if type(node) is not Element:
                continue
            if (role := _ROLES.get(tag := node.tag)) is None:
                if read := _LEAVES.get(tag):
                    read(self, node, style)
                else:
                    self.children(node, style | TAG_STYLES.get(tag, 0))
                continue

            hint, css = PLAIN, None
            if role in (_BLOCK, _SPAN):
                hint = hint_of(node, tag, css := node.attr("style"))
                if hint == FORMULA:
                    self._formula(node, style)
                    continue
                if hint == MENU and self._skips_menus:
                    self.layout.menus.append(node)
                    continue
                if hint == RENDERED or (hint == HIDDEN and role == _SPAN):
                    continue
            elif role == _CELL:
                hint = hint_of_cell(node)
            if role == _SPAN:
                if (own := style | style_of(css) if css else style) & SCRIPTS:
                    self._raised(node, own)
                else:
                    self.children(node, own)
                continue

            if parts:
                self.end_line()
            start = len(lines)
            if role == _ROW:
                self._tables.open_row()
            self.children(node, style)
            self._close(node, tag, role, start, hint, css)

    def _close(self, node: Element, tag: str, role: int, start: int, hint: int, css: str | None) -> None:
        layout, lines = self.layout, self._lines
        if self._parts:
            is_first = len(lines) == start
            self.end_line()
            if is_first and tag == "div" and len(lines) > start:
                layout.loose.add(start)
            # Old pages centre the elements that hold the whole page, so only a paragraph's alignment counts.
            if tag == "p" and (css or node.attr("align")) and (alignment := alignment_of(node)):
                layout.alignments.update(dict.fromkeys(range(start, len(lines)), alignment))
        if role == _CELL:
            self._tables.close_cell(node)
        elif role == _ROW:
            self._tables.close_row(node)
        if (end := len(lines)) > start:
            if hint or end - start > 1:
                layout.blocks.append((start, end, hint))
            if role == _HEADING:
                layout.headings[start] = int(tag[1])
            else:
                layout.elements.append((start, end, node))

    def end_line(self) -> None:
        layout, number = self.layout, len(self._lines)
        if line := collapsed("".join(self._parts)):
            self._lines.append(line)
            layout.linked.append(self._linked and min(self._linked, len(line)))
            if self._last_link:
                layout.targets[number] = self._last_link
            if self._typed:
                layout.marks[number] = self._marks(line)
        elif self._typed:
            layout.figures += [(number, typed) for _, typed in self._typed if isinstance(typed, Element)]
        self._parts.clear()
        self._typed.clear()
        self._linked, self._last_link = 0, None

    def _marks(self, line: str) -> list[Mark]:
        """Where the typed pieces of the open line are, now that its white space is collapsed."""
        marks: list[Mark] = []
        parts, size, place, done = self._parts, sum(map(len, self._parts)), 0, 0
        for index, typed in self._typed:
            between, text = "".join(parts[done:index]), parts[index]
            if len(line) == size:  # no white space was dropped
                start = place + len(between)
            else:
                between, text = collapsed(between), collapsed(text)
                start = line.index(text, line.index(between, place) + len(between))
            place, done = start + len(text), index + 1
            if type(typed) is int and marks and marks[-1][1:] == (start, typed):
                start = marks.pop()[0]
            marks.append((start, place, typed))
        return marks

    def _add(self, text: str, typed: Typed) -> None:
        self._typed.append((len(self._parts), typed))
        self._parts.append(text)

    def _styled(self, text: str, style: int) -> None:
        if not text.isspace():
            self._add(text, style)
        elif style & UNDERLINES and (width := blank_width(text)):
            # An editor may split one blank into several elements.
            index, last = self._typed[-1] if self._typed else (0, None)
            if isinstance(last, Blank) and index == len(self._parts) - 1:
                self._typed[-1] = index, Blank(last.width + width)
            else:
                self._add(Blank.text, Blank(width))
        elif self._parts:
            self._parts.append(text)

    def _link(self, link: Element, style: int) -> None:
        text = link.text
        stripped = text.strip()
        # An anchor, a picture, or a link left open around the content.
        if not stripped or len(stripped) > MAX_LINK_CHARACTERS or link.attr("href") is None:
            self.children(link, style)
        elif stripped not in _PERMALINKS:
            if (len(link) > 1 or type(link[0]) is not Text) and next(link.iter_elements(_NOTATION_TAGS), None):
                done = len(self._parts)
                self.children(link, style)
                stripped = "".join(self._parts[done:]).strip()
            else:
                self._parts.append(text)
            self._linked += len(stripped)
            self._last_link = link

    def _add_formula(self, delimited: str) -> None:
        if delimited:
            self._add(delimited, Formula(delimited[1:-1]))

    def _formula(self, node: Element, _: int) -> None:
        self._add_formula(read_formula(node))

    def _script(self, node: Element, _: int) -> None:
        if (node.attr("type") or "").startswith("math/tex"):
            self._add_formula(formula(node.text))

    def _raised(self, node: Element, style: int) -> None:
        """A superscript or a subscript. One with a link is a footnote's mark."""
        if (text := collapsed(node.text)) and not (node.find("a") and node.select_one("a[href]")):
            run = Run(text, Style(style | TAG_STYLES.get(node.tag, 0)))
            self._add(run.text, run)

    def _image(self, image: Element, _: int) -> None:
        if delimited := pictured_formula({name: image.attr(name) for name in image.attrs}):
            self._add_formula(delimited)
        elif not self._linked and is_formula_picture(image, next(filter(None, self._parts[:-9:-1]), "")):
            self._add(UNREAD_FORMULA, image)
            self.layout.formula_pictures.append(image)
        else:
            self._add("", image)
            self.layout.media.append((len(self._lines), image))

    def _player(self, node: Element, _: int) -> None:
        self.layout.media.append((len(self._lines), node))

    def _code(self, node: Element, _: int) -> None:
        self._parts.append(shielded(node.text))

    def _preformatted(self, node: Element, _: int) -> None:
        self.end_line()
        text = node.text
        # Highlighters end their lines with elements, and add a button that copies the code.
        if "\n" not in text.strip() or "。" in text:
            for line_end in list(node.iter_elements("br")) or list(node.iter_elements("div")):
                line_end.insert_after(Text("\n"))
            text = node.text
        if len(node) > 1:
            first, last = (
                end.text if isinstance(end, Element) and end.tag in _ADDED else "" for end in (node[0], node[-1])
            )
            text = text.removeprefix(first).removesuffix(last)
        cell = node.parent
        if isinstance(cell, Element) and cell.tag == "td" and cell.next_sibling and _LINE_NUMBERS.fullmatch(text):
            return
        is_code = "。" not in text or node.select_one("code, span") is not None
        layout, start = self.layout, len(self._lines)
        layout.lines += filter(None, map(str.strip, INVISIBLE.sub("", shielded(text) if is_code else text).split("\n")))
        layout.linked += [0] * (len(layout.lines) - start)
        layout.data.update(range(start, len(layout.lines)))
        layout.blocks.append((start, len(layout.lines), PLAIN))

    def _break(self, _: Element, __: int) -> None:
        self.end_line()

    def _skip(self, _: Element, __: int) -> None:
        pass


_Reader = Callable[[_Walk, Element, int], None]
# The elements whose content is not walked as text.
_LEAVES: dict[str, _Reader] = {
    tag: read
    for tags, read in dict[str, _Reader](
        {
            "a": _Walk._link,
            "br hr": _Walk._break,
            "sup sub": _Walk._raised,
            " ".join(_FORMULA_TAGS): _Walk._formula,
            "script": _Walk._script,
            "img": _Walk._image,
            "video audio embed iframe object": _Walk._player,
            "code": _Walk._code,
            "pre xmp": _Walk._preformatted,
            "style svg template noscript noframes link meta title rt rp canvas map": _Walk._skip,
            "select button input textarea": _Walk._skip,
        }
    ).items()
    for tag in tags.split()
}
