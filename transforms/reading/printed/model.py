"""What is known of a page before it is drawn, and the parameters of cutting it."""

from statistics import median
from typing import NamedTuple

import msgspec

from kesou.transforms.reading.blocks import Box

NOBODY = -1  # the owner of ink that is in no passage


class InkParams(NamedTuple):
    """Lengths are in ems of the page's text."""

    pixels_per_em: int = 32  # twice that of text on a screen, and 220 dots an inch in print
    max_page_pixels: int = 16_000_000
    max_picture_pixels: int = 40_000_000
    paper: int = 232  # anything lighter is not ink
    scanned_paper: int = 190
    tint: int = 24  # channels that differ by no more are grey
    min_scan_cover: float = 0.9  # a picture under this share of a page's text is its scan
    glyph: float = 1.7  # ink that is no wider or no higher than this is never cut through
    huge: float = 4  # the size of type that is placed as a figure is
    figure_gap: float = 0.6  # ink that is this near is one figure
    speck: float = 0.3  # loose ink that is smaller is left out
    scanned_speck: float = 0.55
    accent: float = 0.9  # the height of pinyin, a bar or an emphasis dot, and
    accent_gap: float = 0.55  # how far it may be from its line
    inline_height: float = 3.6  # of a formula that has no text, and
    inline_gap: float = 1.5  # how far it may be from the words beside it
    caption_gap: float = 2  # between a figure and the caption under it
    long_line: float = 10  # only such lines tell where the columns are
    full_line: float = 2.5  # one that ends this near the right margin goes on in the next
    touching: float = 0.125  # the gap between lines that are hard to tell apart
    fraction_gap: float = 0.4  # between a bar and what is over or under it
    min_scale: float = 0.6  # of lines that cannot be parted safely; below it they are parted all the same
    max_crossing_share: float = 0.25  # of the long lines, those that cross a gutter
    page_margin: float = 0.085  # as a share of the page; loose ink that lies wholly there is a logo or a rule
    mention_weight: float = 5  # how much more a text that speaks of a figure claims the one beside it
    max_gap: float = 1.4  # white space is closed up to this
    padding: float = 0.25
    slice_height: float = 5  # after which ink is cut at the next gap, so that a page may end there


INK = InkParams()


class Part(msgspec.Struct, array_like=True):
    """A range of the text with one role. It owns its lines, and the ink that goes with them."""

    is_shown: bool
    mentions_figure: bool
    lacks_figure: bool  # a stem that mentions one, where the reader placed none
    stem: int | None  # for an answer, the part that it answers


class Text(msgspec.Struct, array_like=True):
    """A stretch of a line with one owner."""

    box: Box
    owner: int  # a part's number
    is_label: bool = False  # so short that it may be a figure's
    is_caption: bool = False  # it names its owner, as 第3题图 does
    is_left_out: bool = False  # it is not drawn with its owner, as an old number is not
    opens_item: bool = False  # it begins with a label such as A．or （2）
    has_words: bool = True  # and is not only a formula
    paragraph: int = 0  # the same for the lines of one
    breaks: list[float] = []  # where it may be broken, as shares of its width


class Sheet(msgspec.Struct, array_like=True):
    page: int | None
    texts: list[Text] = []  # in reading order
    boxes: list[Box] = []  # of all other kinds
    pictures: list[str] = []  # the names of its bitmaps; a scan's is the first
    before: int = NOBODY  # the owner of the last line before this page
    marks: list[Box] = []

    @property
    def em(self) -> float:
        """The usual size of its text. Each page has its own, since those of a scan may differ in scale."""
        return max(median([text.box.size for text in self.texts for _ in text.box.steps] or [10.5]), 1)

    @property
    def scan(self) -> Box | None:
        return next((box for box in self.boxes if box.kind == "scan"), None)

    @property
    def watermarks(self) -> list[Box]:
        """Those that the reader found, and any picture under the text of several passages that is no scan."""

        def is_shared(box: Box) -> bool:
            return len({text.owner for text in self.texts if box.holds_middle_of(text.box)}) > 1

        backgrounds = () if self.is_searchable_scan else (box for box in self.boxes if box.kind == "background")
        return [*(box for box in self.boxes if box.kind == "watermark"), *filter(is_shared, backgrounds)]

    @property
    def is_searchable_scan(self) -> bool:
        """Whether nearly all of its text lies over one picture."""
        covered = (
            sum(box.holds_middle_of(t.box) for t in self.texts) for box in self.boxes if box.kind == "background"
        )
        return max(covered, default=0) > INK.min_scan_cover * len(self.texts)


class Plan(msgspec.Struct, array_like=True):
    """All that shapes one picture, apart from the file."""

    parts: dict[int, Part]  # those on the sheets
    sheets: list[Sheet]
    width: float | None = None  # in ems; wider lines are broken
    is_sliced: bool = False  # for a worksheet: its first line, to follow a number, and then the rest in slices

    @property
    def pictures(self) -> list[tuple[str, int | None]]:
        """The bitmaps on its sheets, each with its page."""
        return [(name, sheet.page) for sheet in self.sheets for name in sheet.pictures]


class Slice(msgspec.Struct, array_like=True):
    """A picture, or a stretch of one from side to side. In pixels."""

    png: bytes
    width: int
    height: int
    rise: float = 0  # of the first: from its bottom to the baseline of its first line
