"""Office Math (OMML), the equations of Word and PowerPoint since 2007: ECMA-376, part 1, 22.1."""

from lxml.etree import XMLSyntaxError
from lxml.etree import _Element as Element

from kesou.transforms.reading.office.equations import notation
from kesou.transforms.reading.office.equations.notation import Line, Style, command
from kesou.transforms.reading.office.package import (
    attribute,
    child,
    children,
    descendant,
    integer,
    is_on,
    name_of,
    parse_xml,
)
from kesou.transforms.reading.symbol_font import from_symbol_font, symbol_character

_ALPHABETS = {"double-struck": "mathbb", "script": "mathcal", "fraktur": "mathfrak"}
_STYLES: dict[str | None, Style] = {"p": "upright", "b": "bold", "bi": "bold"}


def omml_to_tex(element: Element | None) -> str:
    line = Line()
    _write(element, line)
    return line.tex()


def _write(parent: Element | None, line: Line) -> None:
    for element in () if parent is None else parent:
        name = name_of(element)
        if name == "r":
            _run(element, line)
        elif _is_unshown(child(element, f"{name}Pr", "ctrlPr")):
            # Word marks a fraction or a root apart from what it holds, which may have been kept.
            _write(element, line)
        elif name in ("sSub", "sSup", "sSubSup"):
            base = omml_to_tex(child(element, "e"))
            line.add(base)
            line.add_scripts(_part(element, "sub"), _part(element, "sup"), detached=not base)
        elif name == "sPre":
            line.add_scripts(_part(element, "sub"), _part(element, "sup"), detached=True)
            _write(child(element, "e"), line)
        elif name.endswith("Pr") or name in ("del", "moveFrom"):
            continue
        elif (tex := _layout(element, name)) is not None:
            line.add(tex)
        else:
            line.add("")
            _write(element, line)


def _run(run: Element, line: Line) -> None:
    style: Style = "italic"
    text, alphabet = "", None
    for element in run:
        name = name_of(element)
        if name == "t":
            text += from_symbol_font(element.text or "")
        elif name == "sym":
            text += inserted_symbol(element)
        elif name == "rPr":
            for setting in element:
                if (key := name_of(setting)) in ("del", "moveFrom") or (key == "vanish" and is_on(setting)):
                    return
                if key == "sty":
                    style = _STYLES.get(attribute(setting, "val"), style)
                elif key == "nor" and is_on(setting):
                    style = "upright"
                elif key == "scr":
                    alphabet = _ALPHABETS.get(attribute(setting, "val") or "")
        elif name in ("ins", "moveTo"):
            _run(element, line)
    if alphabet and text.isalpha():
        line.add(command(alphabet, notation.written(text)))
    else:
        # In an array of equations, & marks where they align.
        is_aligned = "&" in text and any(name_of(parent) == "eqArr" for parent in run.iterancestors())
        line.write(text.replace("&", "") if is_aligned else text, style)


def _is_unshown(properties: Element | None) -> bool:
    return properties is not None and any(map(is_on, properties.iter("{*}del", "{*}moveFrom", "{*}vanish")))


def _part(element: Element, name: str) -> str:
    return omml_to_tex(child(element, name))


def _setting(element: Element, name: str, default: str = "") -> str:
    setting = child(child(element, f"{name_of(element)}Pr"), name)
    return default if setting is None else attribute(setting, "val") or ""


def _layout(element: Element, name: str) -> str | None:
    """None for an element that only groups its children."""
    match name:
        case "f":
            above, below, kind = _part(element, "num"), _part(element, "den"), _setting(element, "type")
            if kind in ("lin", "skw"):
                return f"{{{above}}}/{{{below}}}"
            return (
                notation.grid([[above], [below]], is_matrix=True) if kind == "noBar" else command("frac", above, below)
            )
        case "rad":
            return notation.root(_part(element, "e"), _part(element, "deg"))
        case "d":
            line = Line()
            for number, part in enumerate(children(element, "e")):
                line.write(_setting(element, "sepChr", "|") if number else "")
                line.add(omml_to_tex(part))
            return notation.fenced(_setting(element, "begChr", "("), line.tex(), _setting(element, "endChr", ")"))
        case "nary":
            sign = notation.written(_setting(element, "chr") or "∫")
            return notation.big_operator(sign, _part(element, "sub"), _part(element, "sup"), _part(element, "e"))
        case "m":
            rows = [list(map(omml_to_tex, children(row, "e"))) for row in children(element, "mr")]
            return notation.grid(rows, is_matrix=True)
        case "eqArr":
            return notation.grid([[omml_to_tex(row)] for row in children(element, "e")])
        case "limLow":
            return notation.stacked(_part(element, "e"), _part(element, "lim"), "")
        case "limUpp":
            return notation.stacked(_part(element, "e"), "", _part(element, "lim"))
        case "acc":
            return notation.accented(_part(element, "e"), _setting(element, "chr") or "^")
        case "bar":
            return command("overline" if _setting(element, "pos") == "top" else "underline", _part(element, "e"))
        case "borderBox":
            return command("boxed", _part(element, "e"))
        case "groupChr":
            return _grouped(element)
        case "phant" if _setting(element, "show") in ("0", "off", "false"):
            return ""
    return None


def _grouped(element: Element) -> str:
    body, mark, is_above = _part(element, "e"), _setting(element, "chr", "⏟"), _setting(element, "pos") == "top"
    if is_above and (mark not in notation.ARROWS or _setting(element, "vertJc") == "bot"):
        return notation.accented(body, mark)
    if mark in notation.ARROWS:
        return notation.arrow(mark, body if is_above else "", "" if is_above else body)
    return command("underbrace", body) if mark in "⏟︸" else notation.stacked(body, notation.written(mark), "")


def inserted_symbol(element: Element) -> str:
    """The character of a w:sym, which stands both in equations and in text."""
    return symbol_character(integer(attribute(element, "char"), 0xFFFD, 16) & 0xFFFF, attribute(element, "font") or "")


def equation_xml_to_tex(xml: bytes) -> str | None:
    """A file in an older format has a picture for each equation, and keeps the OMML among the picture's properties."""
    try:
        equation = descendant(parse_xml(xml.rstrip(b"\0")), "oMath")
    except XMLSyntaxError:
        return None
    return None if equation is None else omml_to_tex(equation)
