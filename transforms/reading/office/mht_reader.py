"""Word's single-file web pages (MHT, RFC 2557), and the HTML that a docx file imports.

All of such a page is its author's text. Word keeps its fields and its equations' pictures in conditional comments.
"""

import email
import posixpath
import re
from urllib.parse import unquote

from turbohtml import Comment, Element, Text

from kesou.storage.reasons import Reason
from kesou.transforms.reading.document import UnreadableError
from kesou.transforms.reading.html.math_markup import read_formula
from kesou.transforms.reading.html.parsing import parse_html
from kesou.transforms.reading.office.composer import Composer, Frame
from kesou.transforms.reading.office.package import integer
from kesou.transforms.reading.office.paragraphs import PLAIN, Format, Layout, underline_named
from kesou.transforms.reading.office.tables import Merge
from kesou.transforms.reading.symbol_font import is_symbol_font

MAX_COUNT = 10_000  # pixels, columns or rows

_FIELD_COMMENT = re.compile(rb"<!--\[if supportFields\]>(.*?)<!\[endif\]-->", re.S)
_METAFILE = re.compile(r"""<v:imagedata\s[^>]*?src=["']([^"']+\.[we]m[zf])["']""")
_FONT = re.compile(r"""(?<![-\w])font-family:\s*["']?([^;"',]+)""")
_UNDERLINE = re.compile("text-underline:([^;]*)")
_WHITE_SPACE = re.compile(r"(?<=[^\0-~])[\r\n]+(?=[^\0-~])|([ \t\r\n]+)")
_HEADINGS = {"h1", "h2", "h3", "h4", "h5", "h6"}
_BLOCKS = {*_HEADINGS, "p", "div", "li", "table", "blockquote", "pre", "dt", "dd", "caption", "section", "article"}
_UNSHOWN = {"script", "style", "del", "xml", "template"}
_SCRIPTS = {"sup": "^", "sub": "_"}


def read_mht(body: bytes, composer: Composer) -> None:
    parts = [part for part in email.message_from_bytes(body.lstrip()).walk() if not part.is_multipart()]
    page = next((part for part in parts if part.get_content_type() == "text/html"), None)
    if page is None:
        raise UnreadableError(Reason.CORRUPT)
    files = {}
    for part in parts:
        if isinstance(payload := part.get_payload(decode=True), bytes):
            files[_file_name(str(part["Content-Location"] or part["Content-ID"]))] = payload
            body = payload if part is page else body
    read_html(body, composer, files)


def read_html(body: bytes, composer: Composer, files: dict[str, bytes] | None = None) -> None:
    root = parse_html(_FIELD_COMMENT.sub(rb"\1", body), "file:///").body
    if root is not None:
        _Reader(composer, files or {}).write(root, PLAIN)


def _file_name(address: str) -> str:
    return posixpath.basename(unquote(address).strip("<> ").removeprefix("cid:"))


class _Reader:
    def __init__(self, composer: Composer, files: dict[str, bytes]) -> None:
        self._composer, self._files = composer, files
        self._metafile = ""  # the original of the next image

    def write(self, parent: Element, style: Format) -> None:
        for node in parent:
            if isinstance(node, Text):
                self._composer.write(_WHITE_SPACE.sub(lambda space: " " * bool(space[1]), node.text), style)
            elif isinstance(node, Element):
                self._element(node, style)
            elif isinstance(node, Comment) and (metafile := _METAFILE.search(node.data)):
                self._metafile = metafile[1]

    def _element(self, node: Element, style: Format) -> None:
        composer, tag, css = self._composer, node.tag, (node.attr("style") or "").replace(": ", ":")
        if tag in _UNSHOWN or "display:none" in css:
            if tag == "del" or tag not in _UNSHOWN:
                composer.keep_unshown(" ".join(node.strings))
            return
        if "mso-element:field-" in css:
            kind = css.partition("mso-element:field-")[2][:3]
            {"beg": composer.begin_field, "sep": composer.begin_field_result}.get(kind, composer.end_field)()
        elif tag == "br" or "mso-tab-count" in css:
            composer.write("\n" if tag == "br" else "\t", style)
        elif tag == "img":
            source, self._metafile = self._metafile or node.attr("src") or "", ""
            width, height = (0.75 * _count(node, side, 0) for side in ("width", "height"))
            frame = Frame(width, height, is_inline=bool(height))
            composer.add_picture(self._files.get(_file_name(source), b""), frame, node.attr("alt"))
        elif tag == "math":
            composer.write_formula(read_formula(node))
        elif tag == "tr":
            cells, merges = [], []
            for cell in node.select(":scope > *"):
                with composer.story() as blocks:
                    self.write(cell, style)
                cells.append(blocks)
                merges.append(Merge(_count(cell, "colspan", 1), _count(cell, "rowspan", 1)))
            composer.add_row(cells, merges)
        elif tag in _BLOCKS:
            composer.end_paragraph()
            self.write(node, _formatted(style, tag, css))
            is_centred = "text-align:center" in css
            composer.end_paragraph(layout=Layout(tag in _HEADINGS, "center" if is_centred else "left"))
            composer.end_table()
        else:
            self.write(node, _formatted(style, tag, css))


def _formatted(style: Format, tag: str, css: str) -> Format:
    font = named[1] if (named := _FONT.search(css)) else style.font
    line = named[1] if (named := _UNDERLINE.search(css)) else ""
    return Format(
        _SCRIPTS.get(tag, style.script),
        style.bold or tag in ("b", "strong"),
        style.italic or tag in ("i", "em"),
        underline_named(line) if tag == "u" else style.underline,
        style.dots or "font-emphasize:" in css,
        style.strike or tag == "s",
        font=font if is_symbol_font(font) else "",
    )


def _count(node: Element, name: str, default: int) -> int:
    return min(integer(node.attr(name)), MAX_COUNT) or default
