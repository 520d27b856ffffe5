import random
from itertools import pairwise

from kesou.transforms.reading.blocks import (
    UNREAD_OBJECT,
    Blank,
    Block,
    Box,
    Break,
    Cell,
    Crop,
    Formula,
    Picture,
    Run,
    Space,
    Style,
    Tab,
    Unread,
)
from kesou.transforms.reading.document import Document
from kesou.transforms.reading.linear import inlines_of
from kesou.transforms.reading.shape import Shape, flatten

PIECES = [
    *("已知", "a b", "$5", Run("加点", Style.DOTS | Style.BOLD), Formula(r"\frac{1}{2}"), Blank(6), Space(), Break()),
    *(Run(script, Style.SUPERSCRIPT) for script in ("2", "n+1", "①", "^", "{}")),
    *(Unread(UNREAD_OBJECT), Picture("inset", 9, 9, is_word=True), Picture("figure", 80, 60, Crop(0.1, 0, 0, 0.5))),
]


def random_block(chance, page):
    def content():
        return ("字", *chance.choices(PIECES, k=chance.randrange(5)))

    return chance.choice(
        [
            Block("一段文字", chance.choice(["paragraph", "heading"]), page),
            Block("居中", page=page, align="center", boxes=(Box(1, 2, 3.5, 4),)),
            Block((*content(), Tab(), "末"), page=page, indent=2),
            Block.of_cells([Cell(content(), 2), Cell(rows=0), Cell(content(), rows=2), Cell()], page),
            Block.of_picture(Picture("alone"), page),
        ]
    )


def test_blocks_come_back_whole_and_ranges_share_them_out():
    chance = random.Random(1)
    for _ in range(200):
        blocks = [random_block(chance, 1 + number // 3) for number in range(chance.randrange(8))]
        text, stored, spans = flatten(blocks)
        shape = Shape(text, stored)
        assert shape.blocks() == blocks
        assert text == "\n".join(block.text for block in blocks if block.text)
        assert [span.picture for span in spans if span.picture] == [p.name for each in blocks for p in each.pictures]
        cuts = sorted({0, len(text), *(chance.randrange(len(text) + 1) for _ in range(3))})
        parts = [placed for start, end in pairwise(cuts) for placed in shape.between(start, end)]
        assert all(text.startswith(block.text, start) for start, block in parts)
        assert "".join("".join(block.text for _, block in parts).split()) == "".join(text.split())


def test_a_range_keeps_its_own_cells_lines_and_pictures():
    boxes = (Box(0, 0, 9, 1, 0, (4, 5)), Box(0, 1, 9, 2, 3, (4, 5)))
    row = Block.of_cells(Cell((key,)) for key in "ABC")
    shape = Shape(*flatten([Block(("如图 ", Picture("own"), "答案"), boxes=boxes), row])[:2])
    assert list(shape.between(0, 2)) == [(0, Block(("如图", Picture("own")), boxes=boxes[:1]))]
    assert list(shape.between(3, 5)) == [(3, Block(("答案",), boxes=(Box(0, 1, 9, 2, 0, (4, 5)),)))]
    assert next(shape.between(4, 5)).block.boxes == (Box(4, 1, 9, 2, 0, (5,)),)
    assert list(shape.between(8, 9)) == [(8, Block.of_cells([Cell(("B",))]))]


def test_the_shape_holds_no_words_so_masking_the_text_masks_the_blocks():
    document = Document()
    document.set_blocks([Block(("电话", Run("12345", Style.BOLD), Formula("12345")))])
    document.text = document.text.replace("234", "***")
    assert document.blocks() == [Block(("电话", Run("1***5", Style.BOLD), Formula("1***5")))]
    assert "234" not in document.shape


def test_plain_paragraphs_share_one_record():
    assert flatten([Block("一段文字")] * 100)[1] == '[[0,499,"paragraph",null,null]]'


def test_linear_notation_gives_typed_content_with_the_same_text():
    raised, lowered = Run("-3", Style.SUPERSCRIPT), Run("2", Style.SUBSCRIPT)
    assert inlines_of("$x$\t10^{-3} H_2O") == (Formula("x"), Tab(), "10", raised, " H", lowered, "O")
    assert inlines_of("snake_case x^12 $5") == "snake_case x^12 $5"
    chance = random.Random(2)
    for _ in range(2000):
        text = "".join(chance.choices([*"$^_{}x2 字\t", "⟦图⟧", r"\(", r"\)"], k=12))
        assert Block(inlines_of(text)).text == text
