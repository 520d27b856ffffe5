"""Plain text and Markdown."""

import html
import re

from kesou.transforms.reading.blocks import Run
from kesou.transforms.reading.byline import find_author, find_date
from kesou.transforms.reading.document import Document, Source
from kesou.transforms.reading.html.content import Pictures, plain, to_blocks
from kesou.transforms.reading.html.layout import LaidCell, Layout, Mark
from kesou.transforms.reading.html.media import web_pictures
from kesou.transforms.reading.html.parsing import parse_tree
from kesou.transforms.reading.html.tex_source import Notation, find_macros, join_formula_lines
from kesou.transforms.reading.html.walking import INVISIBLE, lay_out
from kesou.transforms.reading.linear import find_inlines
from kesou.transforms.reading.mojibake import unless_garbled
from kesou.transforms.text.tex import Formula, replace_formulas
from kesou.transforms.urls import normalise_url
from kesou.user_files import decode

_FRONT_MATTER = re.compile(r"---\n((?:\w+:.*\n(?:[ -] .*\n)*)+)---\n")
_FIELD = re.compile(r"""(?m)^(\w+):[ \t]*["']?(.*?)["']?$""")
_STAND_IN = re.compile("\ufdd2([0-9]+)\ufdd2")
# CommonMark leaves **bold** alone where it touches Chinese punctuation.
_UNREAD_BOLD = re.compile(r"(?s)<code\b.*?</code>|\*\*(\S[^*\n]*)\*\*")
# In "0<a 且 b>1" there is no tag.
_NOT_A_TAG = re.compile(
    r"<(?!!--|/?(?:br|su[bp]|img|div|span|p|table|t[rdh]|font|center|details|summary|script|style)\b)"
)


def read_plain_text(source: Source) -> Document:
    layout = Layout(list(filter(None, map(str.strip, INVISIBLE.sub("", _decoded(source)).split("\n")))))
    for number, line in enumerate(layout.lines):
        if "\t" in line:
            layout.rows[number] = [LaidCell([(cell, _typed_scripts(cell))]) for cell in line.split("\t")]
        elif marks := _typed_scripts(line):
            layout.marks[number] = marks
    return _with_text(Document(), layout, {})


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
    markup = _UNREAD_BOLD.sub(lambda found: f"<b>{found[1]}</b>" if found[1] else found[0], markup)
    markup = _STAND_IN.sub(lambda match: formulas[int(match[1])], markup).replace("\ufdd3", "&lt;")
    layout = lay_out(parse_tree(f"<body>{markup}").find_all("body")[0], skips_menus=False)
    document = Document(
        title=fields.get("title") or (plain(layout.lines[0]) if 0 in layout.headings else ""),
        published=find_date(fields, ()),
        author=find_author(fields, ()),
    )
    pictures = web_pictures(layout.images(), lambda href: normalise_url(href, source.url) if href else None)
    return _with_text(document, layout, pictures)


def _with_text(document: Document, layout: Layout, pictures: Pictures) -> Document:
    notation = Notation(find_macros("\n".join(layout.lines), ()))
    document.set_blocks(to_blocks(layout, range(len(layout.lines)), notation, pictures))
    return unless_garbled(document)


def _typed_scripts(line: str) -> list[Mark]:
    """Plain text has no other way to raise or lower a sign than x^2 and a_n."""
    found = find_inlines(line) if "^" in line or "_" in line else ()
    return [(start, end, each) for start, end, each in found if isinstance(each, Run) and each.text == line[start:end]]


def _decoded(source: Source) -> str:
    return re.sub("\r\n?", "\n", decode(source.body))
