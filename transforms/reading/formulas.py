"""Formulas in linear form: TeX between dollar signs, and ^ and _ for raised and lowered text."""

import re
from collections.abc import Mapping
from urllib.parse import unquote

_NOT_A_SCRIPT = re.compile(r"\[.*\]|[①-⑳®™©*†°′]+|st|nd|rd|th|TM|[一-鿿]{3,}.*")
_FORMULA_IMAGE = re.compile(
    r"(?<![a-z])(?:la|ka|mime|math)?tex(?![a-z])|equation|formula|math-(?:fallback|inline)|codecogs"
)
_TEX_QUERY = re.compile(r"[?&](?:tex|latex|formula|math|chl|eq)=([^&]+)|(?:latex|tex\.cgi)\?(.+)")
_TEX_MARKS = re.compile(r"\\[a-zA-Z]{2,}|[\w)}]\^[\w{(-]|_\{|^\$.+\$$")
_FILE_NAME = re.compile(r"\.(?:png|jpe?g|gif|svg|webp|bmp|wmf)\b|^[A-Za-z]:\\|://", re.I)


def formula(tex: str) -> str:
    tex = " ".join(tex.split()).strip("$").strip()
    if tex.startswith(("\\(", "\\[")) and tex.endswith(("\\)", "\\]")):
        tex = tex[2:-2].strip()
    if tex.startswith("{\\displaystyle ") and tex.endswith("}"):
        tex = tex.removeprefix("{\\displaystyle ")[:-1].strip()
    # A last backslash would escape the closing sign.
    tex = tex.rstrip("\\ ")
    return f"${tex}$" if tex else ""


def script(mark: str, text: str) -> str:
    """Raised (^) or lowered (_) text. Footnote marks and the like stay as they are."""
    text = text.strip()
    if not text or _NOT_A_SCRIPT.fullmatch(text):
        return text
    return f"{mark}{text}" if len(text) == 1 else f"{mark}{{{text}}}"


def pictured_formula(attributes: Mapping[str, str | None]) -> str:
    """The formula that an image shows, if its attributes tell."""
    if tex := attributes.get("data-latex") or attributes.get("data-formula") or attributes.get("data-tex"):
        return formula(tex)
    address, alt = attributes.get("src") or "", attributes.get("alt") or ""
    if "?" in address and (query := _TEX_QUERY.search(address)):
        return formula(unquote(query[1].replace("+", " ") if query[1] else query[2]))
    if not alt or _FILE_NAME.search(alt):
        return ""
    is_marked = _FORMULA_IMAGE.search(f"{attributes.get('class')} {address if alt.isascii() else ''}".lower())
    is_equation = alt.isascii() and "=" in alt
    return formula(alt) if is_marked or is_equation or _TEX_MARKS.search(alt) else ""
