"""Plain text and Markdown."""

import html
import re
from functools import partial

from selectolax.lexbor import LexborHTMLParser

from kesou.transforms.reading.blocks import Block
from kesou.transforms.reading.byline import find_author, find_date
from kesou.transforms.reading.document import Document, Source
from kesou.transforms.reading.html.layout import lay_out, plain, to_blocks
from kesou.transforms.reading.html.tex_source import Notation, find_macros, join_formula_lines
from kesou.transforms.reading.mojibake import unless_garbled
from kesou.transforms.text.tex import Formula, replace_formulas
from kesou.transforms.urls import normalise_url
from kesou.user_files import decode

_FRONT_MATTER = re.compile(r"---\n((?:\w+:.*\n(?:[ -] .*\n)*)+)---\n")
_FIELD = re.compile(r"""(?m)^(\w+):[ \t]*["']?(.*?)["']?$""")
_STAND_IN = re.compile("\ufdd2([0-9]+)\ufdd2")
# In "0<a 且 b>1" there is no tag.
_NOT_A_TAG = re.compile(
    r"<(?!!--|/?(?:br|su[bp]|img|div|span|p|table|t[rdh]|font|center|details|summary|script|style)\b)"
)


def read_plain_text(source: Source) -> Document:
    text = "\n".join(filter(None, map(str.strip, _decoded(source).split("\n"))))
    lines = Notation(find_macros(text, ())).to_tex(text).split("\n")
    document = Document()
    document.set_blocks(Block(line, "row" if "\t" in line else "paragraph") for line in lines)
    return unless_garbled(document)


def read_markdown(source: Source) -> Document:
    from markdown_it import MarkdownIt

    text = _decoded(source)
    fields: dict[str, str] = {}
    if front := _FRONT_MATTER.match(text):
        fields, text = dict(_FIELD.findall(front[1])), text[front.end() :]
    # Markdown would read a formula's backslashes and asterisks as its own marks.
    formulas: list[str] = []

    def set_aside(found: Formula) -> str:
        formulas.append(html.escape(text[found.start : found.end]))
        return f"\ufdd2{len(formulas) - 1}\ufdd2"

    text = join_formula_lines(text.replace("\ufdd2", ""))
    text = _NOT_A_TAG.sub("\ufdd3", replace_formulas(text, set_aside))
    markup = MarkdownIt("commonmark", {"breaks": True}).enable(["table", "strikethrough"]).render(text)
    markup = _STAND_IN.sub(lambda match: formulas[int(match[1])], markup).replace("\ufdd3", "&lt;")
    layout = lay_out(LexborHTMLParser(markup).css("body")[0], skips_menus=False)
    # CommonMark leaves **bold** alone where it touches Chinese punctuation.
    layout.lines = [
        line if n in layout.data else re.sub(r"\*\*(\S[^*]*)\*\*", r"\1", line) for n, line in enumerate(layout.lines)
    ]
    document = Document(
        title=fields.get("title") or (plain(layout.lines[:1]) if 0 in layout.headings else ""),
        published=find_date(fields, ()),
        author=find_author(fields, ()),
    )
    notation = Notation(find_macros("\n".join(layout.lines), ()))
    document.set_blocks(to_blocks(layout, range(len(layout.lines)), partial(normalise_url, base=source.url), notation))
    return unless_garbled(document)


def _decoded(source: Source) -> str:
    return re.sub("\r\n?", "\n", decode(source.body))
