"""A worksheet as a Word file (ECMA-376, part 1, 17). Its look is in styles.xml, where a teacher can change it."""

import io
import re
from collections.abc import Iterable, Iterator, Sequence
from html import escape
from importlib.resources import files
from typing import NamedTuple
from zipfile import ZIP_DEFLATED, ZIP_STORED, ZipFile, ZipInfo

from kesou.search.engine import Engine
from kesou.transforms.reading.blocks import POINTS_PER_EM, Blank, Break, Formula, Run, Space, Style, Tab
from kesou.worksheets.composing import compose
from kesou.worksheets.equations import to_omml
from kesou.worksheets.model import Answers, Worksheet
from kesou.worksheets.paper import NUMBER_WIDTH, Image, Paragraph, Part, Piece, Table, TableCell

MEDIA_TYPE = "application/vnd.openxmlformats-officedocument.wordprocessingml.document"
EMUS_PER_POINT = 12700

_OOXML = "http://schemas.openxmlformats.org"
_RELATIONSHIPS = f"{_OOXML}/officeDocument/2006/relationships"
NAMESPACES = (
    f'xmlns:w="{_OOXML}/wordprocessingml/2006/main" xmlns:m="{_OOXML}/officeDocument/2006/math" '
    f'xmlns:wp="{_OOXML}/drawingml/2006/wordprocessingDrawing" xmlns:a="{_OOXML}/drawingml/2006/main" '
    f'xmlns:pic="{_OOXML}/drawingml/2006/picture" xmlns:r="{_RELATIONSHIPS}"'
)
_FIXED_PARTS = ("styles", "settings", "footer")
_A4 = (
    '<w:sectPr><w:footerReference w:type="default" r:id="footer"/><w:pgSz w:w="11906" w:h="16838"/><w:pgMar '
    'w:top="1134" w:right="1134" w:bottom="1134" w:left="1134" w:header="567" w:footer="567" w:gutter="0"/></w:sectPr>'
)
# In the order that the schema demands. Of two with one element, the first counts.
_PROPERTIES = {
    Style.BOLD: ("b", ""),
    Style.ITALIC: ("i", ""),
    Style.STRIKE: ("strike", ""),
    Style.WAVY: ("u", 'w:val="wave"'),
    Style.DOUBLE: ("u", 'w:val="double"'),
    Style.UNDERLINE: ("u", 'w:val="single"'),
    Style.BOXED: ("bdr", 'w:val="single" w:sz="4" w:space="0" w:color="auto"'),
    Style.SUPERSCRIPT: ("vertAlign", 'w:val="superscript"'),
    Style.SUBSCRIPT: ("vertAlign", 'w:val="subscript"'),
    Style.DOTS: ("em", 'w:val="dot"'),
}
_NOT_XML = re.compile("[\x00-\x08\x0b\x0c\x0e-\x1f\ud800-\udfff\ufffe\uffff]")
_CHINESE = re.compile("[一-鿿]")


class _Medium(NamedTuple):
    name: str
    body: bytes


def worksheet_docx(engine: Engine, worksheet: Worksheet, answers: Answers) -> bytes:
    return docx_of(compose(engine, worksheet, answers))


def docx_of(parts: Sequence[Part]) -> bytes:
    writer = _Writer()
    body = "".join(writer.table(part) if isinstance(part, Table) else writer.paragraph(part) for part in parts)
    links = [(name, name, f"{name}.xml") for name in _FIXED_PARTS]
    links += [(f"image{number}", "image", medium.name) for number, medium in enumerate(writer.media, 1)]
    texts = {
        "[Content_Types].xml": _content_types(),
        "_rels/.rels": _relationships([("document", "officeDocument", "word/document.xml")]),
        "word/document.xml": f"<w:document {NAMESPACES}><w:body>{_NOT_XML.sub('', body)}{_A4}</w:body></w:document>",
        "word/_rels/document.xml.rels": _relationships(links),
        **{f"word/{name}.xml": files(__package__).joinpath(f"{name}.xml").read_text("utf-8") for name in _FIXED_PARTS},
    }
    with ZipFile(stream := io.BytesIO(), "w") as package:
        for name, text in texts.items():
            package.writestr(ZipInfo(name), f'<?xml version="1.0" encoding="UTF-8"?>\n{text}', ZIP_DEFLATED)
        for medium in writer.media:
            package.writestr(ZipInfo(f"word/{medium.name}"), medium.body, ZIP_STORED)
    return stream.getvalue()


class _Writer:
    def __init__(self) -> None:
        self.media: list[_Medium] = []

    def paragraph(self, it: Paragraph) -> str:
        style = f"Options{it.columns}" if it.role == "Options" else it.role
        settings = [_setting("pStyle", style), "<w:keepNext/>" * it.keeps_with_next]
        settings.append("<w:pageBreakBefore/>" * it.opens_page)
        settings.append('<w:spacing w:before="120"/>' * it.opens_problem)
        if it.number:
            settings.append(f'<w:ind w:hanging="{_twips(NUMBER_WIDTH)}"/>')
        elif it.indent > 0:
            settings.append(f'<w:ind w:firstLine="{_twips(it.indent)}"/>')
        settings.append(_setting("jc", it.align) * (it.align != "left"))
        if image := next((piece for piece in it.pieces if isinstance(piece, Image)), None):
            # A number stands beside the first line of ink. Raising it by a length would not do in LibreOffice.
            is_tall = image.rise > image.height / 2 + POINTS_PER_EM / 4
            settings.append(_setting("textAlignment", "top" if is_tall else "center"))
        return self._paragraph("".join(settings), (it.number, Tab(), *it.pieces) if it.number else it.pieces)

    def table(self, table: Table) -> str:
        above: dict[int, tuple[TableCell, int]] = {}  # by column, the cells that reach down, and to which row
        rows = []
        for number, row in enumerate(table.rows):
            covered = [cell._replace(pieces=(), rows=0) for cell, last in above.values() if number <= last]
            above |= {cell.column: (cell, number + cell.rows - 1) for cell in row if cell.rows > 1}
            is_last = number == len(table.rows) - 1
            cells = (self._cell(table, cell, is_last) for cell in sorted(row + covered, key=lambda cell: cell.column))
            rows.append(f"<w:tr><w:trPr><w:cantSplit/></w:trPr>{''.join(cells)}</w:tr>" * bool(row or covered))
        columns = "".join(f'<w:gridCol w:w="{_twips(width)}"/>' for width in table.widths)
        settings = f'{_setting("tblStyle", "TableGrid")}<w:tblW w:w="{_twips(sum(table.widths))}" w:type="dxa"/>'
        settings += '<w:jc w:val="center"/><w:tblLayout w:type="fixed"/>'
        # With no paragraph after it, Word joins it to the next table.
        gap = self._paragraph(_setting("pStyle", "Gap"), ())
        return f"<w:tbl><w:tblPr>{settings}</w:tblPr><w:tblGrid>{columns}</w:tblGrid>{''.join(rows)}</w:tbl>{gap}"

    def _cell(self, table: Table, cell: TableCell, is_last: bool) -> str:
        settings = f'<w:tcW w:w="{_twips(table.width_of(cell))}" w:type="dxa"/>'
        settings += _setting("gridSpan", str(cell.columns)) * (cell.columns > 1)
        settings += _setting("vMerge", "restart" if cell.rows else "continue") * (cell.rows != 1)
        look = _setting("pStyle", "TableText") + "<w:keepNext/>" * (table.is_short and not is_last)
        look += _setting("jc", "left") * (cell.column in table.wrapping)
        return f'<w:tc><w:tcPr>{settings}<w:vAlign w:val="center"/></w:tcPr>{self._paragraph(look, cell.pieces)}</w:tc>'

    def _paragraph(self, settings: str, pieces: Sequence[Piece]) -> str:
        # Quotation marks and dashes take the Chinese font only in a run that says it is Chinese.
        is_chinese = any(_CHINESE.search(piece) for piece in pieces if isinstance(piece, str))
        font = '<w:rFonts w:hint="eastAsia"/>' * is_chinese
        runs = "".join(self._runs(pieces, font))
        return f"<w:p><w:pPr>{settings}</w:pPr>{runs}</w:p>"

    def _runs(self, pieces: Iterable[Piece], font: str) -> Iterator[str]:
        for piece in pieces:
            match piece:
                case str():
                    yield _run(piece, font)
                case Run(characters, style):
                    chosen = {name: value for each, (name, value) in reversed(_PROPERTIES.items()) if each in style}
                    yield _run(characters, font + "".join(f"<w:{name} {chosen[name]}/>" for name in reversed(chosen)))
                case Formula(tex):
                    yield to_omml(tex) or _run(piece.text)
                case Blank(width):
                    yield _run("_" * round(2 * max(width, 2)))
                case Space(width):
                    yield _run("\u3000" * round(width) or " ")
                case Tab() | Break():
                    yield f"<w:r><w:{'tab' if isinstance(piece, Tab) else 'br'}/></w:r>"
                case Image():
                    yield self._image(piece)

    def _image(self, image: Image) -> str:
        number = len(self.media) + 1
        self.media.append(_Medium(f"media/image{number}.{image.format}", image.body))
        size = f'cx="{round(image.width * EMUS_PER_POINT)}" cy="{round(image.height * EMUS_PER_POINT)}"'
        name = f'id="{number}" name="图片 {number}"'
        return (
            f'<w:r><w:drawing><wp:inline distT="0" distB="0" distL="0" distR="0"><wp:extent {size}/><wp:docPr {name}/>'
            '<wp:cNvGraphicFramePr><a:graphicFrameLocks noChangeAspect="1"/></wp:cNvGraphicFramePr>'
            f'<a:graphic><a:graphicData uri="{_OOXML}/drawingml/2006/picture"><pic:pic>'
            f"<pic:nvPicPr><pic:cNvPr {name}/><pic:cNvPicPr/></pic:nvPicPr>"
            f'<pic:blipFill><a:blip r:embed="image{number}"/><a:stretch><a:fillRect/></a:stretch></pic:blipFill>'
            f'<pic:spPr><a:xfrm><a:off x="0" y="0"/><a:ext {size}/></a:xfrm><a:prstGeom prst="rect"/></pic:spPr>'
            "</pic:pic></a:graphicData></a:graphic></wp:inline></w:drawing></w:r>"
        )


def _run(text: str, settings: str = "") -> str:
    return f'<w:r>{settings and f"<w:rPr>{settings}</w:rPr>"}<w:t xml:space="preserve">{escape(text)}</w:t></w:r>'


def _setting(name: str, value: str) -> str:
    return f'<w:{name} w:val="{value}"/>'


def _twips(ems: float) -> int:
    return round(ems * POINTS_PER_EM * 20)


def _relationships(links: Iterable[tuple[str, str, str]]) -> str:
    each = (f'<Relationship Id="{name}" Type="{_RELATIONSHIPS}/{kind}" Target="{to}"/>' for name, kind, to in links)
    return f'<Relationships xmlns="{_OOXML}/package/2006/relationships">{"".join(each)}</Relationships>'


def _content_types() -> str:
    endings = {"rels": "application/vnd.openxmlformats-package.relationships+xml"}
    endings |= {"png": "image/png", "jpeg": "image/jpeg"}
    kinds = {"document": "document.main", **{name: name for name in _FIXED_PARTS}}
    types = [f'<Default Extension="{ending}" ContentType="{kind}"/>' for ending, kind in endings.items()]
    types += (
        f'<Override PartName="/word/{name}.xml" ContentType="{MEDIA_TYPE.removesuffix("document")}{kind}+xml"/>'
        for name, kind in kinds.items()
    )
    return f'<Types xmlns="{_OOXML}/package/2006/content-types">{"".join(types)}</Types>'
