"""A page as a reader sees it: lines of text, and the blocks that group them.

This is the build's hottest loop. It visits each node once at most, and leaves links, code, formulas and menus to the
parser's native calls.
"""

import re
from collections import defaultdict
from collections.abc import Callable, Iterable, Iterator
from dataclasses import dataclass, field, replace
from itertools import pairwise

from selectolax.lexbor import LexborHTMLParser, LexborNode

from kesou.transforms.reading.blocks import UNREAD_FORMULA, Block, BlockType, Picture
from kesou.transforms.reading.document import picture_name
from kesou.transforms.reading.formulas import formula, pictured_formula, script
from kesou.transforms.reading.html.class_names import FORMULA, HIDDEN, MENU, PLAIN, RENDERED, hint_of, hint_of_cell
from kesou.transforms.reading.html.math_markup import is_formula_picture, read_formula
from kesou.transforms.reading.html.tex_source import STANDARD, Notation

# A cell with more than this holds paragraphs or a part of the page, and its row is not made one line.
MAX_CELL_LINES = 3
MAX_CELL_CHARACTERS = 120

# The order matters: those up to _INLINE hold text and are entered, and _ITEM to _HEADING start a line.
(_TEXT, _LINK, _ITEM, _ROW, _CELL, _BLOCK, _HEADING, _SPAN, _INLINE, _BREAK, _SKIP) = range(11)
(_PRE, _CODE, _IMAGE, _PLAYER, _SCRIPT, _RAISED, _MATH, _OTHER) = range(11, 19)
_TAGS = {
    _LINK: "a",
    _ITEM: "li dt dd tbody thead caption summary figcaption legend",
    _ROW: "tr",
    _BLOCK: "div p ul ol dl table section article main aside nav header footer form figure blockquote center details "
    "address fieldset menu marquee dialog",
    _HEADING: "h1 h2 h3 h4 h5 h6",
    _SPAN: "span font",
    _INLINE: "b i u s em strong small big mark label time ins del abbr cite q var kbd tt nobr ruby picture",
    _BREAK: "br hr",
    _CELL: "td th",
    _SKIP: "style svg select button input textarea template noscript noframes link meta title rt rp canvas map",
    _PRE: "pre xmp",
    _CODE: "code",
    _IMAGE: "img",
    _PLAYER: "video audio embed iframe object",
    _SCRIPT: "script",
    _RAISED: "sup sub",
    _MATH: "math",
}
_HINTED, _FLOWING = frozenset({_BLOCK, _SPAN}), frozenset({_SPAN, _LINK})
_blank = LexborHTMLParser("a<!---->")
_ROLES = {_blank.create_node(tag).tag_id: role for role, tags in _TAGS.items() for tag in tags.split()} | {
    node.tag_id: _TEXT if node.is_text_node else _SKIP for node in _blank.css("body")[0].iter(include_text=True)
}
# A dollar sign, backslash or backtick in code is no delimiter. Noncharacters stand in for them until formulas are done.
_DOLLAR, _BACKSLASH, _BACKTICK = "\ufdd0", "\ufdd1", "\ufdd4"
_WRAPPED_CHINESE = re.compile(r"\n(?<=[一-鿿，。、；：]\n)\s*(?=[一-鿿])")
_INVISIBLE = re.compile("[\u200b\ufeff\xad\ue000-\uf8ff]")
_PERMALINKS = frozenset({"#", "¶", "§", "🔗", "编辑"})
_LINE_NUMBERS = re.compile(r"\s*1\s*2\s*3[\d\s]*|\s*1\s*2?\s*")


@dataclass(slots=True)
class Layout:
    lines: list[str] = field(default_factory=list)
    linked: list[int] = field(default_factory=list)
    """For each line, how many of its characters are in links."""
    blocks: list[tuple[int, int, int]] = field(default_factory=list)
    """The start, end and hint of each block of several lines or with a hint, inner blocks first."""
    headings: dict[int, int] = field(default_factory=dict)
    """The level of each line that is a heading."""
    data: set[int] = field(default_factory=set)
    """The lines that are code or rows of a table."""
    rows: set[int] = field(default_factory=set)
    """The lines that are rows of a table, with a tab between their cells."""
    loose: set[int] = field(default_factory=set)
    """The lines that are alone in a `div`, as buttons and labels are."""
    targets: dict[int, LexborNode] = field(default_factory=dict)
    """The last link of each line that has any."""
    media: list[tuple[int, LexborNode]] = field(default_factory=list)
    """Images and players, each with the line that it stands in or before."""
    formula_pictures: list[tuple[int, LexborNode]] = field(default_factory=list)
    """The formulas that are only pictures, each with the line that has its mark."""
    elements: list[tuple[int, int, LexborNode]] = field(default_factory=list)
    """The start and end of each block, item and cell that has text, inner ones first."""
    menus: list[LexborNode] = field(default_factory=list)
    """The elements that were not read."""

    def href(self, line: int) -> str:
        return self.targets[line].attrs.get("href") or ""

    def before(self, end: int) -> "Layout":
        """The page as far as this line."""
        return replace(
            self,
            lines=self.lines[:end],
            linked=self.linked[:end],
            blocks=[(first, min(last, end), hint) for first, last, hint in self.blocks if first < end],
            headings={number: level for number, level in self.headings.items() if number < end},
        )

    def linked_headings(self) -> list[int]:
        """The headings that are links to other pages."""
        linked = (n for n in self.headings if 1.25 * self.linked[n] >= len(self.lines[n]) and n in self.targets)
        return sorted(number for number in linked if "#" not in self.href(number))


def plain(lines: list[str], notation: Notation = STANDARD) -> str:
    """Lines of a layout as finished text, with each formula as TeX between single dollar signs."""
    text, removed = _INVISIBLE.subn("", "\n".join(lines))
    if removed:
        text = "\n".join(filter(None, (line.strip(" ") for line in text.split("\n"))))
    text = notation.to_tex(text)
    return text.replace(_DOLLAR, "$").replace(_BACKSLASH, "\\").replace(_BACKTICK, "`").strip(" \n")


def lay_out(body: LexborNode, skips_menus: bool = True) -> Layout:
    layout = Layout()
    lines, blocks, media, role_of = layout.lines, layout.blocks, layout.media, _ROLES.get
    elements, add_linked = layout.elements, layout.linked.append
    parts: list[str] = []
    linked = 0

    def end_line() -> None:
        nonlocal linked
        line = "".join(parts).strip()
        parts.clear()
        if line:
            if "\n" in line:
                line = _WRAPPED_CHINESE.sub("", line)
            lines.append(line := " ".join(line.split()))
            add_linked(linked and min(linked, len(line)))
        linked = 0

    # A stack, not recursion: unclosed tags nest old pages thousands deep.
    stack: list[tuple[LexborNode, int, int, int]] = []
    # For each open row, the line after each of its cells.
    rows: list[list[int]] = [[]]
    node = body.first_child
    while True:
        if node is None:
            if not stack:
                end_line()
                return layout
            node, role, start, hint = stack.pop()
            if role != _INLINE:
                if parts:
                    count = len(lines)
                    end_line()
                    if role == _BLOCK and count == start == len(lines) - 1 and node.tag == "div":
                        layout.loose.add(start)
                if role == _CELL:
                    rows[-1].append(len(lines))
                elif role == _ROW:
                    _join_cells(layout, start, rows.pop())
                if (end := len(lines)) > start:
                    if hint or end - start > 1:
                        blocks.append((start, end, hint))
                    if role == _HEADING:
                        layout.headings[start] = int((node.tag or "")[1])
                    else:
                        elements.append((start, end, node))
            node = node.next
            continue

        role = role_of(node.tag_id, _OTHER)
        if role == _TEXT:
            if parts or not node.is_empty_text_node:
                parts.append(node.text_content or "")
        elif role == _LINK and (text := _link_text(node)) is not None:
            if text:
                parts.append(text)
                linked += len(text.strip())
                layout.targets[len(lines)] = node
        elif role <= _INLINE and (child := node.first_child) is not None:
            hint = hint_of(node) if role in _HINTED else hint_of_cell(node) if role == _CELL else PLAIN
            if role >= _SPAN and not hint and child.next is None and child.is_text_node:
                parts.append(child.text_content or "")
            elif hint == FORMULA:
                parts.append(read_formula(node))
            elif hint == MENU and skips_menus:
                layout.menus.append(node)
            elif hint != RENDERED and (hint != HIDDEN or role != _SPAN):
                if role in _FLOWING:
                    role = _INLINE
                elif parts and role < _SPAN:
                    end_line()
                if role == _ROW:
                    rows.append([])
                stack.append((node, role, len(lines), hint))
                node = child
                continue
        elif role == _BREAK or _ITEM <= role <= _HEADING:
            if parts:
                end_line()
            if role == _CELL:
                rows[-1].append(len(lines))
        elif role <= _SKIP:
            pass
        elif role == _CODE:
            parts.append(_shield(node.text_lexbor()))
        elif role == _PRE:
            end_line()
            _add_preformatted(layout, node)
        elif role == _IMAGE and (text := pictured_formula(node.attributes)):
            parts.append(text)
        elif role == _IMAGE and not linked and is_formula_picture(node, parts[-1] if parts else ""):
            parts.append(UNREAD_FORMULA)
            layout.formula_pictures.append((len(lines), node))
        elif role in (_IMAGE, _PLAYER):
            media.append((len(lines), node))
        elif role == _SCRIPT:
            if node.attrs.sget("type").startswith("math/tex"):
                parts.append(formula(node.text()))
        elif role == _RAISED:
            if node.css_first("a[href]") is None:
                parts.append(script("^" if node.tag == "sup" else "_", node.text()))
        elif role == _MATH or (role == _OTHER and node.tag in ("mjx-container", "m:math", "mml:math")):
            parts.append(read_formula(node))
        elif role == _OTHER:
            stack.append((node, _INLINE, 0, PLAIN))
            node = node.first_child
            continue
        node = node.next


def _join_cells(layout: Layout, start: int, ends: list[int]) -> None:
    """Make one line of the table row that has just been laid out. Word puts a paragraph in every cell."""
    lines = layout.lines
    end = len(lines)
    if end - start > MAX_CELL_LINES * len(ends) or not ends or ends[-1] != end:
        return
    cells = [lines[first:last] for first, last in pairwise([start, *ends])]
    if len(cells) - cells.count([]) < 2:
        return
    for cell in cells:
        if len(cell) > MAX_CELL_LINES or (len(cell) > 1 and sum(map(len, cell)) > MAX_CELL_CHARACTERS):
            return
    numbers = range(start, end)
    # Several `div`s in a cell are a part of the page, such as a post under its time.
    if end - start > len(cells) and len(layout.loose.intersection(numbers)) > len(cells):
        return
    if not (layout.data.isdisjoint(numbers) and layout.headings.keys().isdisjoint(numbers)):
        return
    lines[start:] = ["\t".join(map(" ".join, cells)).rstrip("\t")]
    layout.linked[start:] = [sum(layout.linked[start:])]
    layout.data.add(start)
    layout.rows.add(start)
    layout.loose.difference_update(numbers)
    for number in numbers[1:]:
        if number in layout.targets:
            layout.targets[start] = layout.targets.pop(number)
    while layout.blocks and layout.blocks[-1][0] >= start:
        layout.blocks.pop()
    while layout.elements and layout.elements[-1][0] >= start:
        layout.elements.pop()
    for placed in (layout.media, layout.formula_pictures):
        for index in range(len(placed) - 1, -1, -1):
            if placed[index][0] <= start:
                break
            placed[index] = (start, placed[index][1])


def visible_text(layout: Layout) -> str:
    """All of a page's lines, and after them what its menus and side columns say."""
    lines = layout.lines.copy()
    for menu in layout.menus:
        # Laying out a long menu of links would cost more than the rest of the page.
        if menu.css_first("tr" if menu.tag in ("nav", "body") else ":is(tr, p, br, script, style)") is not None:
            lines += lay_out(menu, skips_menus=False).lines
        elif menu.tag != "body":
            lines.append(menu.text(separator=" ", strip=True, skip_empty=True))
    return "\n".join(lines)


def to_blocks(
    layout: Layout, numbers: Iterable[int], resolve: Callable[[str], str | None], notation: Notation = STANDARD
) -> Iterator[Block]:
    """The lines with these numbers as blocks. Neighbours of one type go together, since a formula may span them."""
    pictures = defaultdict(list)
    for number, node in layout.formula_pictures:
        address = media_address(node) or node.attrs.sget("src")
        pictures[number].append(picture_name((resolve(address) or address).encode()))
    types: dict[int, BlockType] = dict.fromkeys(layout.rows, "row")
    types.update(dict.fromkeys(layout.headings, "heading"))
    run: list[str] = []
    last: BlockType = "paragraph"
    for number in numbers:
        kind = types.get(number, "paragraph")
        if run and (kind != last or kind == "heading"):
            yield Block(plain(run, notation), last)
            run = []
        run.append(layout.lines[number])
        last = kind
        if number in pictures:
            yield Block(plain(run, notation), last)
            yield from (Block.of_picture(Picture(name)) for name in pictures[number])
            run = []
    yield Block(plain(run, notation), last)


def media_address(node: LexborNode) -> str:
    attributes = node.attributes
    # Lazy loaders keep a placeholder in `src`.
    for name in ("data-src", "data-original", "data-lazy-src", "zoomfile", "src", "data"):
        if (address := attributes.get(name)) and not address.startswith("data:"):
            return address
    source = node.css_first("source[src], embed[src]")
    return "" if source is None else source.attrs.sget("src")


def _link_text(link: LexborNode) -> str | None:
    """A link's text; None if it must be walked like any other element."""
    text = link.text_lexbor()
    if not (stripped := text.strip()):
        return None
    if len(stripped) > 120 or "href" not in link.attrs:
        # An anchor, or a link left unclosed around the content.
        return None
    if stripped in _PERMALINKS:
        return ""
    if (last := link.last_child) is not None and (last.prev is not None or not last.is_text_node):
        return _rich_link_text(link) or text
    return text


def _rich_link_text(link: LexborNode) -> str:
    """The text of a link that holds formulas; nothing if it holds none."""
    for node in link.traverse():
        if _ROLES.get(node.tag_id) in (_RAISED, _MATH, _SCRIPT):
            return " ".join(lay_out(link).lines)
    return ""


def _shield(code: str) -> str:
    return code.replace("$", _DOLLAR).replace("\\", _BACKSLASH).replace("`", _BACKTICK)


def _add_preformatted(layout: Layout, node: LexborNode) -> None:
    for child in (node.first_child, node.last_child):
        if child is not None and child.tag in ("script", "button"):
            child.decompose(recursive=False)
    text = node.text_lexbor()
    # Highlighters end their lines with elements.
    if "\n" not in text.strip() or "。" in text:
        for line_end in node.css("br") or node.css("div"):
            line_end.insert_after("\n")
        text = node.text_lexbor()
    cell = node.parent
    if cell is not None and cell.tag == "td" and cell.next is not None and _LINE_NUMBERS.fullmatch(text):
        return
    is_code = "。" not in text or node.css_first("code, span") is not None
    start = len(layout.lines)
    layout.lines += filter(None, map(str.strip, (_shield(text) if is_code else text).split("\n")))
    layout.linked += [0] * (len(layout.lines) - start)
    layout.data.update(range(start, len(layout.lines)))
    layout.blocks.append((start, len(layout.lines), PLAIN))
