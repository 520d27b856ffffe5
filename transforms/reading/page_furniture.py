"""What a page shows beside its text: running heads, page numbers, a sealed margin, adverts and pinyin."""

import re
import unicodedata
from collections import Counter
from collections.abc import Iterable, Sequence

from kesou.transforms.reading.adverts import ADVERT
from kesou.transforms.reading.blocks import Box
from kesou.transforms.reading.layout_params import LAYOUT
from kesou.transforms.reading.page_lines import IDEOGRAPH, BoxIndex, Line, Page, Piece, usual_size
from kesou.transforms.text.problem_patterns import LABEL

_PAGE_NUMBER = re.compile(
    r"[-—–·•(（]*(?:\d{1,4}|[ivx]{1,5})(?:/\d{1,4})?[-—–·•)）]*|(?i:page)\d+(?:of\d+)?"
    r"|(?:[^，。？?]{0,40}?第\d+页[,，/(（]?共\d+页[)）]?)+|共\d+页[,，]?第\d+页|第\d+页"
)
_NUMBER = re.compile(r"\d{1,4}")
_SEAL = re.compile("密封|封密|封线|线封|装订|订装|订线|线订")
_NAME_FIELD = re.compile("姓名|班级|[考学]号|考证|考生号|座位|不[要得准]答题")
_SEAL_LETTERS = frozenset("密封装订线内外不要得准答题")
_SYLLABLES = re.compile(r"(?:(?:[zcs]h|[b-df-hj-np-tw-z])?[aeiouvɑ]{1,3}(?:n[gɡ]?|r)?\s*)++|[a-zɡ]{1,2}")
_TONE = re.compile("[\u0300\u0301\u0304\u0308\u030c]")
_FAR = 100_000  # beyond any page's edge


def drop_running_heads(pages: Sequence[Page]) -> None:
    """Take out page numbers, and what stands at the same place in the margin of page after page."""
    largest = LAYOUT.heading_scale * max(usual_size(pages), 1)
    marginal = [
        {
            id(line): _repeating_forms(line, number)
            for line in page.lines
            if line.picture or not line.figure
            if not line.cells and line.size <= largest and not LAYOUT.margin < line.y / page.height < 1 - LAYOUT.margin
        }
        for number, page in enumerate(pages)
    ]
    counts = Counter(form for lines in marginal for form in set().union(*lines.values()))
    least = max(2, LAYOUT.min_running_share * len(pages))
    for page, forms in zip(pages, marginal, strict=True):
        heads = [
            line
            for line in page.lines
            if any(counts[form] >= least for form in forms.get(id(line), ())) or _is_page_number(line, page)
        ]
        page.left_out += [_margin_of(line, page.height) for line in heads]
        page.remove(piece for line in heads for piece in line.pieces)


def drop_furniture(page: Page) -> None:
    """What can be told from the page alone."""
    _drop_sealed_margin(page)
    for line in page.lines:
        last = line.pieces[-1]
        if not line.cells and (advert := ADVERT.search(last.text)) and advert.end() == len(last.text):
            page.left_out.append(_as_margin(last.cut(*advert.span())))
            line.pieces[-1:] = [last.cut(0, len(last.text[: advert.start()].rstrip()))] * bool(advert.start())
    page.lines = [line for line in page.lines if line.pieces]
    placed = [(piece, piece.box) for line in page.lines for piece in line.pieces if piece.box]
    readings = [
        placed[number][0] for number in find_ruby([piece.text for piece, _ in placed], (box for _, box in placed))
    ]
    page.left_out += [piece._replace(box=None) for piece in readings]
    page.remove(readings)


def find_ruby(texts: Sequence[str], boxes: Iterable[Box]) -> list[int]:
    """Which of them are pinyin over characters. It would part the words below it, or read as exponents."""
    spelled = {n: unicodedata.normalize("NFD", text) for n, text in enumerate(texts) if text < "\u0370"}
    if not any(map(_TONE.search, spelled.values())):
        return []
    places = list(boxes)
    bases = BoxIndex(box for text, box in zip(texts, places, strict=True) if IDEOGRAPH.search(text))
    found = [
        number
        for number, text in spelled.items()
        if _SYLLABLES.fullmatch(_TONE.sub("", text).lower()) and _is_over(places[number], bases)
    ]
    toned = sum(bool(_TONE.search(spelled[number])) for number in found)
    return found if toned >= LAYOUT.min_toned_share * len(found) else []


def _is_over(box: Box, bases: BoxIndex) -> bool:
    return any(
        box.gaps_to(base)[0] < base.size / 2
        and base.top - box.bottom < LAYOUT.max_ruby_gap * base.size
        and box.height < LAYOUT.max_ruby_scale * base.height
        for base in bases.with_top_between(box.top, box.bottom + 2 * box.height)
    )


def _drop_sealed_margin(page: Page) -> None:
    """Name fields on end and the words 密封线, beside all of the page's prose."""
    placed = [(piece, piece.box) for line in page.lines for piece in line.pieces if piece.box]
    prose = [box for piece, box in placed if len(piece.text) > 2 * LAYOUT.max_label_characters and not _is_on_end(box)]
    if not prose:
        return
    body = prose[0].union(*prose)
    for is_left in (True, False):
        outside = [pair for pair in placed if (pair[1].right < body.left if is_left else pair[1].left > body.right)]
        words = [("".join(IDEOGRAPH.findall(piece.text)), box) for piece, box in outside]
        seal = [(word, box) for word, box in words if word and _SEAL_LETTERS.issuperset(word)]
        boxes = [box for word, box in words if _is_on_end(box) and (_NAME_FIELD.search(word) or _SEAL.search(word))]
        boxes += [box for _, box in seal] if _SEAL.search("".join(word for word, _ in seal)) else []
        if not boxes:
            continue
        hull = boxes[0].union(*boxes)
        left, right = (-_FAR, hull.right + body.size) if is_left else (hull.left - body.size, _FAR)
        margin = Box(left, -_FAR, right, _FAR, kind="margin", degrees=hull.degrees)
        inside = [piece for piece, box in outside if margin.holds_middle_of(box)]
        page.left_out.append(Piece(" ".join(piece.text for piece in inside), left, right, margin))
        page.remove(inside)


def _is_on_end(box: Box) -> bool:
    return len(box.steps) > 1 and (not any(box.steps) or box.width < 0.3 * box.size * len(box.steps))


def _as_margin(piece: Piece) -> Piece:
    return piece._replace(box=piece.box and piece.box._replace(kind="margin", steps=()))


def _margin_of(line: Line, height: float) -> Piece:
    """A running head takes the page's whole width, up to its edge."""
    if box := line.figure or line.pieces[0].box:
        clearance = LAYOUT.head_clearance * box.size
        top, bottom = (-_FAR, box.bottom + clearance) if line.y < height / 2 else (box.top - clearance, _FAR)
        box = Box(-_FAR, top, _FAR, bottom, kind="margin", degrees=box.degrees)
    return Piece(line.text, line.left, line.right, box)


def _repeating_forms(line: Line, page: int) -> set[tuple[str, int]]:
    """The line as it is, and with each of its numbers counted from the page's."""
    text = line.picture or "".join(line.text.split())
    numbers = [] if LABEL.match(text) else _NUMBER.finditer(text)
    forms = {text, *(f"{text[: n.start()]}\0{int(n[0]) - page}\0{text[n.end() :]}" for n in numbers)}
    return {(form, round(line.y / 8)) for form in forms}


def _is_page_number(line: Line, page: Page) -> bool:
    is_foot = line.y > (1 - LAYOUT.page_number_margin) * page.height
    if not (is_foot or line.y < LAYOUT.margin * page.height) or (line.cells and "页" not in line.text):
        return False
    if not _PAGE_NUMBER.fullmatch("".join(line.text.split())):
        return False
    # It is the outermost line, and further from the next than a fraction's part is.
    inwards = [(line.y - other.y if is_foot else other.y - line.y) / line.size for other in page.lines]
    return all(abs(distance) < 0.25 or distance > LAYOUT.line_pitch for distance in inwards)
