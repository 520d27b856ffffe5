"""What an element's tag and its own `style` attribute say of how it looks. Style sheets are not read."""

import re
from functools import lru_cache

from turbohtml import Element

from kesou.transforms.reading.blocks import Alignment, Style

# Styles are plain integers here, since a flag's own operators are slow.
TAG_STYLES = {
    tag: style.value
    for style, tags in {
        Style.BOLD: "b strong",
        Style.ITALIC: "i em var",
        Style.UNDERLINE: "u ins",
        Style.STRIKE: "s del strike",
        Style.SUPERSCRIPT: "sup",
        Style.SUBSCRIPT: "sub",
    }.items()
    for tag in tags.split()
}
UNDERLINES = (Style.UNDERLINE | Style.WAVY | Style.DOUBLE).value
SCRIPTS = (Style.SUPERSCRIPT | Style.SUBSCRIPT).value

# Word writes `text-underline` and `font-emphasize` into the pages that it saves, and into what is pasted from it.
_DECLARATIONS = {
    Style.BOLD: r"(?<![-\w])font-weight:(?:bold|[6-9]00)",
    Style.ITALIC: r"(?<![-\w])font-style:italic",
    Style.UNDERLINE: r"text-decoration[-\w]*:[^;]*underline|border-bottom:[^;]*solid",
    Style.WAVY: r"text-(?:decoration[-\w]*|underline):[^;]*wav[ey]",
    Style.DOUBLE: r"text-(?:decoration[-\w]*|underline):[^;]*double",
    Style.DOTS: r"(?:text-emphasis(?:-style)?|font-emphasize):(?!none)",
    Style.STRIKE: r"text-decoration[-\w]*:[^;]*line-through",
    Style.SUPERSCRIPT: r"vertical-align:super",
    Style.SUBSCRIPT: r"vertical-align:sub",
}
_ALIGNMENT = re.compile(r"text-align: ?(center|right)", re.I)
_SIDE = re.compile(r"(?<![\w-])(width|height): ?(\d{1,5})(?:\.\d*)?(px|pt)")
_PIXELS = re.compile(r"(\d{1,5})(?:\.\d*)?(?:px)?")
POINTS_A_PIXEL = 0.75


@lru_cache(maxsize=2**12)
def style_of(css: str) -> int:
    css = css.lower().replace(": ", ":")
    return sum(style.value for style, declaration in _DECLARATIONS.items() if re.search(declaration, css))


def alignment_of(node: Element) -> Alignment | None:
    stated = found[1] if (found := _ALIGNMENT.search(node.attr("style") or "")) else node.attr("align") or ""
    return "center" if stated.lower() == "center" else "right" if stated.lower() == "right" else None


def blank_width(spaces: str) -> float:
    """In ems, of the white space that a browser does not collapse; 0 if it only parts two words."""
    width = spaces.count("\u3000") + spaces.count("\u2003") + (spaces.count("\xa0") + spaces.count("\u2002")) / 2
    return width if width >= 1 else 0


def pixel_size(image: Element) -> tuple[float | None, float | None]:
    """The width and height that the page states."""
    stated = _SIDE.findall(image.attr("style") or "")
    sides = {side: int(size) / (POINTS_A_PIXEL if unit == "pt" else 1) for side, size, unit in stated}
    for side in ("width", "height"):
        if size := _PIXELS.fullmatch(image.attr(side) or ""):
            sides.setdefault(side, int(size[1]))
    return sides.get("width"), sides.get("height")
