"""WordprocessingML: the body of a docx file (ECMA-376, part 1, 17), or a Word 2003 XML file.

An element that is not named here only groups others, like a hyperlink, an insertion or a content control.
"""

from collections import Counter
from collections.abc import Callable

from lxml.etree import _Element as Element

from kesou.storage.reasons import Reason
from kesou.transforms.reading.blocks import UNREAD_OBJECT, Unread
from kesou.transforms.reading.document import UnreadableError
from kesou.transforms.reading.office import drawingml
from kesou.transforms.reading.office.composer import Composer
from kesou.transforms.reading.office.docx_drawings import Drawings
from kesou.transforms.reading.office.docx_styles import Styles
from kesou.transforms.reading.office.equations.eq_field import Ruby
from kesou.transforms.reading.office.equations.omml import inserted_symbol, omml_to_tex
from kesou.transforms.reading.office.numbering import format_number, note_mark
from kesou.transforms.reading.office.package import (
    Package,
    Part,
    attribute,
    child,
    children,
    descendant,
    descendants,
    integer,
    is_on,
    local_name,
    name_of,
    reference,
    value,
)
from kesou.transforms.reading.office.paragraphs import PLAIN, Format
from kesou.transforms.reading.office.tables import Merge
from kesou.transforms.reading.office.unshown import text_of

_CHARACTERS = {"tab": "\t", "ptab": "\t", "cr": "\n", "noBreakHyphen": "-"}
_UNSHOWN = {"del", "moveFrom", "pPr", "rPr", "sectPr", "sdtPr", "sdtEndPr", "tblPr", "tblGrid", "trPr", "tcPr"}
_NOTES = {"footnoteReference": "footnote", "endnoteReference": "endnote", "commentReference": "comment"}


def read_docx(package: Package, composer: Composer) -> None:
    part = package.main("word/document.xml")
    if (root := part.xml()) is None:
        raise UnreadableError(Reason.CORRUPT)
    _Reader(root, part, Styles(part.related_xml("styles"), part.related_xml("numbering")), composer).read()


def read_word_2003(root: Element, composer: Composer) -> None:
    _Reader(root, Part(Package(root), ""), Styles(child(root, "styles"), child(root, "lists")), composer).read()
    for running_head in root.iter("{*}hdr", "{*}ftr"):
        composer.keep_unshown(text_of(running_head))


class _Reader:
    def __init__(self, root: Element, part: Part, styles: Styles, composer: Composer) -> None:
        self._root, self._main, self._part, self._styles, self._composer = root, part, part, styles, composer
        self._notes: dict[str, dict[str | None, tuple[Part, Element]]] = {}
        self._note_counts: Counter[str] = Counter()
        self._drawings = Drawings(root, part, composer, self._text_box)
        self._is_page_empty = True
        self._in_runs: dict[str, Callable[[Element, Format], None]] = {
            "r": self._run,
            "oMath": lambda element, _: self._equation(element),
            "br": self._break,
            "sym": lambda element, style: composer.write_symbol(inserted_symbol(element), style),
            "symEx": lambda element, style: composer.write(chr(integer(attribute(element, "char"), 0xFFFD, 16)), style),
            "fldChar": self._field_character,
            "ruby": self._ruby,
            "lastRenderedPageBreak": self._rendered_page_break,
            "AlternateContent": lambda element, style: self._run(drawingml.chosen(element), style),
            "contentPart": lambda *_: composer.insert(Unread(UNREAD_OBJECT)),
            **dict.fromkeys(("drawing", "pict", "object"), self._drawing),
            **dict.fromkeys((*_NOTES, "footnote", "endnote"), self._note),
        }

    def read(self) -> None:
        # Only Word's own record of where its pages ended tells the pages.
        self._composer.page = None if descendant(self._root, "lastRenderedPageBreak") is None else 1
        self._content(child(self._root, "body"), PLAIN)

    def _content(self, parent: Element | None, style: Format) -> None:
        for element in () if parent is None else parent:
            name = local_name(element.tag)
            if name == "r":
                self._run(element, style)
            elif name == "p":
                self._paragraph(element)
            elif name in _UNSHOWN or (name == "annotation" and attribute(element, "type") == "Word.Deletion"):
                if not name.endswith("Pr"):
                    self._composer.keep_unshown(text_of(element))
            elif name == "tr":
                self._row(element)
            elif name == "tbl":
                self._composer.end_table()
                self._content(element, style)
            elif name == "oMath":
                self._equation(element)
            elif name == "oMathPara":
                for number, equation in enumerate(children(element, "oMath")):
                    self._composer.write("\n" * bool(number))
                    self._equation(equation)
            elif name == "fldSimple":
                self._simple_field(element, style)
            elif name == "altChunk":
                self._imported_chunk(element)
            elif name == "AlternateContent":
                self._content(drawingml.chosen(element), style)
            elif name in ("subDoc", "contentPart"):
                self._composer.insert(Unread(UNREAD_OBJECT))
            else:
                self._content(element, style)

    def _paragraph(self, element: Element) -> None:
        properties = child(element, "pPr")
        paragraph = self._styles.paragraph(properties)
        own = child(properties, "rPr")
        marks = () if own is None else own.iterchildren("{*}del", "{*}moveFrom", "{*}vanish")
        # A paragraph whose mark is deleted or hidden runs on into the next one, and has no number.
        runs_on = any(map(is_on, marks))
        label = "" if runs_on else self._styles.lists.next_label(paragraph.list_use, paragraph.depth)
        self._content(element, paragraph.format)
        if not runs_on:
            self._composer.end_paragraph(label, paragraph.layout)

    def _run(self, run: Element | None, style: Format) -> None:
        for element in () if run is None else run:
            name = local_name(element.tag)
            if name == "rPr":
                style = self._styles.run(style, element)
            elif name == "t" or name == "instrText":
                self._composer.write((element.text or "").replace("\n", " "), style)
                self._is_page_empty = False
            elif name in _CHARACTERS:
                self._composer.write(_CHARACTERS[name], style)
            elif style.hidden and name != "fldChar":
                if text := text_of(element):
                    self._composer.keep_unshown(text)
            elif name in self._in_runs:
                self._in_runs[name](element, style)

    def _equation(self, element: Element) -> None:
        self._composer.write_formula(omml_to_tex(element))
        if next(element.iter("{*}del", "{*}moveFrom", "{*}vanish", "{*}phant"), None) is not None:
            self._composer.keep_unshown(text_of(element))

    def _break(self, element: Element, style: Format) -> None:
        if attribute(element, "type") == "page":
            self._turn_page()
        self._composer.write("\n", style)

    def _rendered_page_break(self, *_: object) -> None:
        # Word may or may not repeat a break that was typed.
        if not self._is_page_empty:
            self._turn_page()

    def _turn_page(self) -> None:
        if self._composer.page:
            self._composer.page += 1
        self._is_page_empty = True

    def _row(self, row: Element) -> None:
        if child(row, "trPr", "del") is not None:
            self._composer.keep_unshown(text_of(row))
            return
        composer, cells, merges = self._composer, [], []
        composer.end_paragraph()
        first_page, pages = composer.page, []
        # Cells may stand in content controls. Each records the page breaks that cross the row.
        for cell in descendants(row, "tc"):
            if next(cell.iterancestors("{*}tr")) is row:
                composer.page = first_page
                with composer.story() as blocks:
                    self._content(cell, PLAIN)
                cells.append(blocks)
                merges.append(_merge(child(cell, "tcPr")))
                pages.append(composer.page or 0)
        composer.page = max(pages, default=first_page) or None
        composer.add_row(cells, merges)

    def _field_character(self, element: Element, style: Format) -> None:
        match attribute(element, "fldCharType"):
            case "begin":
                self._composer.begin_field()
                if (chosen := _form_value(child(element, "ffData"))) and not style.hidden:
                    self._composer.begin_field_result()
                    self._composer.write(chosen)
                    self._composer.end_field()
                    self._composer.begin_field()
                    self._composer.write("REF ")
            case "separate":
                self._composer.begin_field_result()
            case "end":
                self._composer.end_field()

    def _simple_field(self, element: Element, style: Format) -> None:
        self._composer.begin_field()
        self._composer.write(attribute(element, "instr") or "")
        self._composer.begin_field_result()
        self._content(element, style)
        self._composer.end_field()

    def _ruby(self, element: Element, _: Format) -> None:
        base, reading = (
            "".join(t.text or "" for t in descendants(child(element, part), "t")) for part in ("rubyBase", "rt")
        )
        self._composer.write_ruby(Ruby(base, reading))

    def _note(self, element: Element, _: Format) -> None:
        """Footnotes, endnotes and comments follow the paragraph that refers to them."""
        part, note, kind = self._part, element, name_of(element)
        if kind in _NOTES:
            kind = _NOTES[kind]
            if kind not in self._notes:
                parts = self._main.related(f"{kind}s")
                self._notes[kind] = {attribute(n, "id"): (p, n) for p in parts for n in children(p.xml(), kind)}
            if (found := self._notes[kind].pop(attribute(element, "id"), None)) is None:
                return
            part, note = found
        mark = ""
        if kind != "comment" and attribute(element, "customMarkFollows") not in ("1", "true"):
            self._note_counts[kind] += 1
            stated = value(self._root, "body", "sectPr", f"{kind}Pr", "numFmt")
            mark = note_mark(
                format_number(self._note_counts[kind], stated or ("lowerRoman" if kind == "endnote" else ""))
            )
        self._composer.write(mark)
        outer, self._part = self._part, part
        with self._composer.aside():
            self._composer.write(mark)
            self._content(note, PLAIN)
        self._part = outer

    def _imported_chunk(self, element: Element) -> None:
        try:
            self._composer.add_blocks(
                self._composer.read_embedded(self._part.bytes_of(reference(element))), as_aside=True
            )
        except UnreadableError:
            self._composer.insert(Unread(UNREAD_OBJECT))
        self._composer.end_paragraph()

    def _drawing(self, element: Element, _: Format) -> None:
        self._is_page_empty = False
        self._drawings.write(element, self._part)

    def _text_box(self, content: Element) -> None:
        page = self._composer.page
        self._content(content, PLAIN)
        self._composer.end_paragraph()
        self._composer.page = page


def _merge(properties: Element | None) -> Merge:
    down = next((each for name in ("vMerge", "vmerge") for each in children(properties, name)), None)
    return Merge(integer(value(properties, "gridSpan"), 1), int(down is None or attribute(down, "val") == "restart"))


def _form_value(form: Element | None) -> str:
    """What a check box or a drop-down list shows."""
    if (box := child(form, "checkBox")) is not None:
        checked = child(box, "checked")
        return "☒" if is_on(child(box, "default") if checked is None else checked) else "☐"
    entries = list(children(child(form, "ddList"), "listEntry"))[integer(value(form, "ddList", "result")) :]
    return attribute(entries[0], "val") or "" if entries else ""
