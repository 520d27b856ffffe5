"""A page as a reader sees it: lines of text, and the blocks that group them.

Lines are plain text, for the rules that judge a page. What is typed in them is kept beside them.
"""

from collections.abc import Sequence
from dataclasses import dataclass, field, replace

import msgspec
from turbohtml import Element, PlainText

from kesou.transforms.reading.blocks import Alignment, Blank, Formula, Run

_AS_LINES = PlainText(layout="strict", table_cell_separator="\t", bullet="")

# What a range of a line is: text in the bits of a `Style`, a piece of typed content, or an `img` element.
Typed = int | Formula | Run | Blank | Element
Mark = tuple[int, int, Typed]
Line = tuple[str, Sequence[Mark]]


def figure_line(image: Element) -> Line:
    return "", [(0, 0, image)]


class LaidCell(msgspec.Struct):
    lines: list[Line]
    columns: int = 1
    rows: int = 1  # 0 if a cell above covers it


@dataclass(slots=True)
class Layout:
    lines: list[str] = field(default_factory=list)
    linked: list[int] = field(default_factory=list)
    """For each line, how many of its characters are in links."""
    marks: dict[int, list[Mark]] = field(default_factory=dict)
    """The ranges of each line that are more than plain text."""
    alignments: dict[int, Alignment] = field(default_factory=dict)
    blocks: list[tuple[int, int, int]] = field(default_factory=list)
    """The start, end and hint of each block of several lines or with a hint, inner blocks first."""
    headings: dict[int, int] = field(default_factory=dict)
    """The level of each line that is a heading."""
    data: set[int] = field(default_factory=set)
    """The lines that are code or rows of a table."""
    rows: dict[int, list[LaidCell]] = field(default_factory=dict)
    """The cells of each line that is a row of a table. The line has a tab between them."""
    first_rows: set[int] = field(default_factory=set)
    """The rows with which a table begins."""
    loose: set[int] = field(default_factory=set)
    """The lines that are alone in a `div`, as buttons and labels are."""
    targets: dict[int, Element] = field(default_factory=dict)
    """The last link of each line that has any."""
    media: list[tuple[int, Element]] = field(default_factory=list)
    """Images and players, each with the line that it stands in or before."""
    figures: list[tuple[int, Element]] = field(default_factory=list)
    """The images that have no text beside them, each with the line that it stands before."""
    formula_pictures: list[Element] = field(default_factory=list)
    """The formulas that are only pictures."""
    elements: list[tuple[int, int, Element]] = field(default_factory=list)
    """The start and end of each block, item and cell that has text, inner ones first."""
    menus: list[Element] = field(default_factory=list)
    """The elements that were not read."""

    def href(self, line: int) -> str:
        return self.targets[line].attr("href") or ""

    def before(self, end: int) -> "Layout":
        """The page as far as this line."""
        return replace(
            self,
            lines=self.lines[:end],
            linked=self.linked[:end],
            blocks=[(first, min(last, end), hint) for first, last, hint in self.blocks if first < end],
            headings={number: level for number, level in self.headings.items() if number < end},
        )

    def linked_headings(self) -> list[int]:
        """The headings that are links to other pages."""
        linked = (n for n in self.headings if n in self.targets and 1.25 * self.linked[n] >= len(self.lines[n]))
        return sorted(number for number in linked if "#" not in self.href(number))

    def images(self) -> list[Element]:
        return [*self.formula_pictures, *(node for _, node in self.media if node.tag == "img")]

    def all_lines(self) -> list[str]:
        """The page's lines, and after them those of its menus and side columns."""
        menus = [menu.to_text(_AS_LINES) for menu in self.menus if menu.tag != "body" or menu.find("tr")]
        return self.lines + "\n".join(menus).split("\n")
