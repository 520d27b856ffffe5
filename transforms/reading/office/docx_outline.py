"""How deep each paragraph of a Word file stands, for an outline whose levels are only styles and indents."""

import re

from kesou.transforms.reading.office.package import Package, attribute, child, children, descendants, integer, value

_LEVELLED_STYLE = re.compile(r"(?:heading|toc) (\d)")
BODY_LEVEL = 10
TWIPS_A_SPACE = 120


def paragraph_depths(body: bytes) -> dict[str, int]:
    """By each paragraph's text, without white space. The outermost have 0, and a title has -1."""
    part = Package(body).main("word/document.xml")
    styles = {attribute(style, "styleId"): style for style in children(part.related_xml("styles"), "style")}
    places, titles = {}, []
    for paragraph in descendants(part.xml(), "p"):
        text = "".join(run.text or "" for run in descendants(paragraph, "t"))
        style = styles.get(value(paragraph, "pPr", "pStyle"))
        name, properties = (value(style, "name") or "").lower(), [child(each, "pPr") for each in (paragraph, style)]
        levelled = _LEVELLED_STYLE.fullmatch(name)
        indent = sum(
            integer(attribute(child(own, "ind"), side)) for own in properties for side in ("left", "start", "firstLine")
        )
        indent += TWIPS_A_SPACE * (len(text) - len(text.lstrip()))
        lists = [1 + integer(value(own, "numPr", "ilvl")) for own in properties if child(own, "numPr") is not None]
        if name == "title":
            titles.append("".join(text.split()))
        elif text.strip():
            places["".join(text.split())] = (int(levelled[1]) if levelled else BODY_LEVEL, indent, lists[:1])
    ranks = sorted({(level, indent, *depth) for level, indent, depth in places.values()})
    depths = {text: ranks.index((level, indent, *depth)) for text, (level, indent, depth) in places.items()}
    return dict.fromkeys(titles, -1) | depths
