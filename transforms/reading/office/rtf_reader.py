"""Rich Text Format 1.9.1, which many a file named .doc is in."""

import codecs
import re
from collections.abc import Iterator
from contextlib import suppress
from dataclasses import dataclass, field
from typing import NamedTuple

from lxml import etree

from kesou.transforms.reading.blocks import Alignment, Style, crop_of
from kesou.transforms.reading.office.composer import UNSIZED, Composer, Frame
from kesou.transforms.reading.office.equations.omml import omml_to_tex
from kesou.transforms.reading.office.numbering import LEVELS, note_mark
from kesou.transforms.reading.office.paragraphs import BODY, PLAIN, Format, Layout, indent_of, underline_named
from kesou.transforms.reading.office.table_paragraphs import Tables
from kesou.transforms.reading.office.tables import Merge
from kesou.transforms.reading.symbol_font import is_symbol_font

MAX_TAB_STOPS = 64

_ALIGNMENTS: dict[str, Alignment] = {"qc": "center", "qr": "right"}
_TOKEN = re.compile(rb"\\([a-zA-Z]+)(-?\d{1,10})? ?|((?:\\'[\da-fA-F]{2})+)|\\(.)|([{}])|([^\\{}]+)", re.S)
_CHARSETS: dict[int | None, str] = {0: "cp1252", 2: "latin-1", 161: "cp1253", 204: "cp1251"}
_CHARSETS |= {128: "cp932", 129: "cp949", 134: "gb18030", 136: "cp950"}
_CHARACTERS = {"tab": "\t", "line": "\n", "page": "\n", "~": " ", "_": "-", "emdash": "—", "endash": "–", "bullet": "•"}
_CHARACTERS |= {"lquote": "‘", "rquote": "’", "ldblquote": "“", "rdblquote": "”", "emspace": " ", "enspace": " "}
_UNSHOWN = re.compile(
    "(?:font|color)tbl|stylesheet|info|(?:header|footer)[lrf]?|non(?:esttables|shppict)|shprslt|xe|tc"
)
# A group that starts with \* is skipped unless its reader knows it.
_KNOWN = {"fldinst", "shppict", "shpinst", "nesttableprops", "footnote", "annotation", "moMath", "moMathPara"}
_ASIDES = {"shptxt", "footnote", "annotation"}
_CONTROL_CHARACTERS = re.compile("[\0-\x08\x0b-\x1f\ud800-\udfff\ufffe\uffff]")


class _Word(NamedTuple):
    name: str
    number: int | None = None


class _Group(list["_Group | _Word | bytes"]):
    @property
    def words(self) -> dict[str, int | None]:
        return {item.name: item.number for item in self if isinstance(item, _Word)}

    @property
    def name(self) -> str:
        return next((item.name for item in self[:2] if isinstance(item, _Word) and item.name != "*"), "")

    @property
    def text(self) -> bytes:
        return b"".join(item for item in self if isinstance(item, bytes))

    def groups(self) -> Iterator["_Group"]:
        return (item for item in self if isinstance(item, _Group))

    def find(self, name: str) -> "_Group":
        for group in self.groups():
            if found := group if group.name == name else group.find(name):
                return found
        return _Group()

    def data(self) -> bytes:
        with suppress(ValueError):
            return self.text if "bin" in self.words else bytes.fromhex(self.text.decode().replace(" ", ""))
        return b""


@dataclass
class _Paragraph:
    table_depth: int = 0
    layout: Layout = BODY
    has_leader: bool = False  # for the next tab stop


@dataclass
class _Story:
    tables: Tables
    label: str = ""
    paragraph: _Paragraph = field(default_factory=_Paragraph)
    merges: list[Merge] = field(default_factory=list)  # of the row that was last defined
    edge: int = 0  # where its next cell begins
    goes_on: bool = False  # whether that cell is merged with the one above


class _State(NamedTuple):
    format: Format
    encoding: str
    is_double_byte: bool = False
    fallback_bytes: int = 1  # how many follow a Unicode character, for readers that do not know it


def read_rtf(body: bytes, composer: Composer) -> None:
    _Reader(next(_parse(body).groups(), _Group()), composer).read()


def _parse(body: bytes) -> _Group:
    open_groups, at = [_Group()], 0
    while token := _TOKEN.match(body, at):
        word, number, escaped, symbol, brace, text = token.groups()
        group, at = open_groups[-1], token.end()
        if word:
            group.append(_Word(word.decode(), int(number) if number else None))
            if word == b"bin":
                group.append(body[at : (at := at + abs(int(number or 0)))])
        elif brace == b"{":
            open_groups.append(_Group())
            group.append(open_groups[-1])
        elif brace:
            del open_groups[max(1, len(open_groups) - 1) :]
        elif symbol and symbol not in b"\\{}":
            group.append(_Word("par" if symbol in b"\r\n" else symbol.decode("latin-1")))
        else:
            group.append(
                bytes.fromhex(escaped.replace(b"\\'", b"").decode())
                if escaped
                else symbol or text.translate(None, b"\r\n")
            )
    return open_groups[0]


def _frame(picture: _Group) -> Frame:
    """Its size and its crop are in twips, and its scale in percent."""
    words = picture.words
    width, height = words.get("picwgoal") or 0, words.get("pichgoal") or 0
    if min(width, height) <= 0:
        return UNSIZED
    left, top, right, bottom = (words.get(f"piccrop{side}") or 0 for side in "ltrb")
    across, down = ((words.get(f"picscale{axis}") or 100) / 2000 for axis in "xy")
    crop = crop_of(left / width, top / height, right / width, bottom / height)
    return Frame((width - left - right) * across, (height - top - bottom) * down, crop, is_inline=True)


class _Reader:
    def __init__(self, root: _Group, composer: Composer) -> None:
        self._root, self._composer, self._story = root, composer, _Story(Tables(composer))
        self._encoding, self._notes = "cp1252", 0
        with suppress(LookupError):
            self._encoding = codecs.lookup(f"cp{root.words.get('ansicpg')}").name
        self._default_font = root.words.get("deff")
        self._fonts = {font.words.get("f"): font for font in root.find("fonttbl").groups()}

    def read(self) -> None:
        self._write(self._root, self._in_font(_State(PLAIN, self._encoding), self._default_font))
        self._end_paragraph()
        self._story.tables.enter(0)

    def _write(self, group: _Group, state: _State) -> None:
        for item, item_state in self._items(group, state):
            if isinstance(item, str):
                self._enter()
                self._composer.write(item, item_state.format)
            elif isinstance(item, _Group):
                self._write_group(item, item_state)
            else:
                self._act(item, item_state)

    def _items(self, group: _Group, state: _State) -> Iterator[tuple[_Group | _Word | str, _State]]:
        """With text decoded, and the words that format it applied."""
        waiting, skip = b"", 0
        for item in (*group, _Word("")):
            if isinstance(item, bytes):
                waiting, skip = waiting + item[skip:], max(0, skip - len(item))
                continue
            if waiting:
                is_western = state.encoding == _CHARSETS[0]
                encoding = self._encoding if state.is_double_byte and is_western else state.encoding
                yield waiting.decode(encoding, "replace"), state
            waiting, skip = b"", 0
            if isinstance(item, _Group):
                yield item, state
            elif item.name == "u":
                yield chr((item.number or 0) & 0xFFFF), state
                skip = state.fallback_bytes
            elif item.name in _CHARACTERS:
                yield _CHARACTERS[item.name], state
            elif (changed := self._changed(state, item)) is not None:
                state = changed
            else:
                yield item, state

    def _changed(self, state: _State, word: _Word) -> _State | None:
        is_on, style = word.number != 0, state.format
        match word.name:
            case "f":
                return self._in_font(state, word.number)
            case "uc":
                return state._replace(fallback_bytes=abs(word.number or 0))
            case "dbch" | "loch" | "hich":
                return state._replace(is_double_byte=word.name == "dbch")
            case "plain":
                return self._in_font(state._replace(format=PLAIN, is_double_byte=False), self._default_font)
            case "super" | "sub" | "nosupersub":
                style = style._replace(script={"super": "^", "sub": "_"}.get(word.name, ""))
            case "up" | "dn":
                style = style._replace(
                    shift=(6 if word.number is None else word.number) / (2 if word.name == "up" else -2)
                )
            case "b" | "ab":
                style = style._replace(bold=is_on)
            case "i" | "ai":
                style = style._replace(italic=is_on)
            case "chbrdr" | "brdrnone":
                style = style._replace(boxed=word.name == "chbrdr")
            case "strike":
                style = style._replace(strike=is_on)
            case "accnone" | "accdot" | "acccomma" | "acccircle" | "accunderdot":
                style = style._replace(dots=word.name != "accnone")
            case name if name.startswith("ul") and name != "ulc":
                style = style._replace(underline=underline_named(name) if is_on and name != "ulnone" else Style.PLAIN)
            case "v" | "deleted":
                style = style._replace(hidden=is_on)
            case _:
                return None
        return state._replace(format=style)

    def _in_font(self, state: _State, number: int | None) -> _State:
        font = self._fonts.get(number) or _Group()
        name = font.text.decode("latin-1").strip("; ")
        encoding = _CHARSETS.get(font.words.get("fcharset"), self._encoding)
        return state._replace(
            format=state.format._replace(font=name if is_symbol_font(name) else ""), encoding=encoding
        )

    def _enter(self) -> None:
        self._story.tables.enter(self._story.paragraph.table_depth)

    def _end_paragraph(self) -> None:
        self._enter()
        self._composer.end_paragraph(self._story.label, self._story.paragraph.layout)
        self._story.label = ""

    def _act(self, word: _Word, state: _State) -> None:
        story, paragraph = self._story, self._story.paragraph
        match word.name:
            case "pard":
                story.paragraph = _Paragraph()
            case "intbl":
                paragraph.table_depth = paragraph.table_depth or 1
            case "itap":
                paragraph.table_depth = min(abs(word.number or 0), 64)
            case "outlinelevel":
                paragraph.layout = paragraph.layout._replace(is_heading=(word.number or 0) < LEVELS)
            case "ql" | "qj" | "qc" | "qr":
                paragraph.layout = paragraph.layout._replace(align=_ALIGNMENTS.get(word.name, "left"))
            case "fi":
                paragraph.layout = paragraph.layout._replace(indent=indent_of(word.number or 0))
            case "tlul" | "tlth":
                paragraph.has_leader = True
            case "tx" if len(stops := paragraph.layout.ruled_tabs) < MAX_TAB_STOPS:
                paragraph.layout = paragraph.layout._replace(ruled_tabs=(*stops, paragraph.has_leader))
                paragraph.has_leader = False
            case "trowd":
                story.merges, story.edge = [], 0
            case "clvmrg":
                story.goes_on = True
            case "cellx":
                story.merges.append(Merge((word.number or 0) - story.edge, int(not story.goes_on)))
                story.edge, story.goes_on = word.number or 0, False
            case "par" | "sect" if not state.format.hidden:
                self._end_paragraph()
            case "cell" | "nestcell":
                paragraph.table_depth = 1 if word.name == "cell" else max(2, paragraph.table_depth)
                self._end_paragraph()
                story.tables.end_cell()
            case "row" | "nestrow":
                story.tables.end_row(1 if word.name == "row" else max(2, paragraph.table_depth), story.merges)
            case "chftn":
                self._enter()
                self._composer.write(note_mark(str(self._notes + 1)))

    def _write_group(self, group: _Group, state: _State) -> None:
        composer, name = self._composer, group.name
        if name.startswith(("header", "footer")):
            composer.keep_unshown(self._plain_text(group, state, is_prose=True))
        if _UNSHOWN.fullmatch(name) or (group[:1] == [_Word("*")] and name not in _KNOWN):
            return
        if name in ("pict", "object", "field", "mmath", *_ASIDES):
            self._enter()
        if name in ("listtext", "pntext"):
            # A paragraph's number comes before the words that say whether it is in a table.
            label = self._plain_text(group, state).strip()
            self._story.label = f"{label} " if any(map(str.isalnum, label)) and len(label.encode()) > 1 else ""
        elif name == "pict":
            composer.add_picture(group.data(), _frame(group))
        elif name == "object":
            self._write_object(group)
        elif name == "field":
            composer.begin_field()
            self._write(group.find("fldinst"), state)
            composer.begin_field_result()
            self._write(group.find("fldrslt"), state)
            composer.end_field()
        elif name == "mmath":
            if tex := omml_to_tex(self._as_omml(group.find("moMathPara") or group.find("moMath"), state)):
                composer.write_formula(tex)
            elif picture := group.find("pict"):
                composer.add_object(b"", "Equation", picture.data)
        elif name == "sp":
            if picture := group.find("pict"):
                composer.add_picture(picture.data())
        elif name in _ASIDES:
            outer, self._story = self._story, _Story(Tables(composer))
            with composer.aside():
                self._write(group, state._replace(format=PLAIN))
                self._story.tables.enter(0)
            self._story, self._notes = outer, self._notes + (name == "footnote")
        else:
            self._write(group, state)

    def _write_object(self, group: _Group) -> None:
        # An OLE 1 object: a version, a format, three counted names, and then its counted data.
        data, at, parts = group.find("objdata").data(), 8, []
        for _ in range(4):
            size = int.from_bytes(data[at : at + 4], "little")
            parts.append(data[at + 4 : (at := at + 4 + size)])
        preview = group.find("pict")
        self._composer.add_object(parts[3], parts[0].decode("latin-1"), preview.data, _frame(preview))

    def _plain_text(self, group: _Group, state: _State, *, is_prose: bool = False) -> str:
        """Prose keeps the ends of its paragraphs and cells, and loses its pictures' and objects' data."""
        pieces = []
        for item, item_state in self._items(group, state):
            if isinstance(item, str):
                pieces.append(item)
            elif isinstance(item, _Word):
                pieces.append("\n" * (is_prose and item.name in ("par", "cell")))
            elif not (is_prose and item.name in ("pict", "object", "fldinst", "sp")):
                pieces.append(self._plain_text(item, item_state, is_prose=is_prose))
        return "".join(pieces)

    def _as_omml(self, group: _Group, state: _State) -> etree._Element:
        r"""An equation's groups are OMML's elements: {\mf{\mnum …}{\mden …}}."""
        name = next((word[1:] for word in group.words if word == "mr"), group.name[1:] if group.name[:1] == "m" else "")
        element = etree.Element(name or "group")
        text = _CONTROL_CHARACTERS.sub("", self._plain_text(group, state))
        if name == "r":
            etree.SubElement(element, "t").text = text
        else:
            element.set("val", text.strip())
            element.extend(self._as_omml(member, state) for member in group.groups())
        return element
