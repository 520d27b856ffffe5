import pytest

from kesou.transforms.reading.banks import with_banks_laid_out
from kesou.transforms.reading.blocks import Block, Cell


def row(*cells):
    return Block.of_cells(Cell((cell,)) if isinstance(cell, str) else cell for cell in cells)


@pytest.mark.parametrize("covered", [(), (Cell(columns=0),)], ids=["Word", "workbook"])
def test_merged_cells_leave_each_value_under_its_own_heading(covered):
    stem, options = Cell(("我国最长的河流是",), columns=2), Cell(("A．黄河 B．长江",), columns=2)
    rows = [
        row(Cell(("题干",), columns=2), *covered, "选项", "提示", "答案"),
        row(stem, *covered, options, *covered, "B"),
    ]
    assert [block.text for block in with_banks_laid_out(rows)] == [
        "1．我国最长的河流是",
        "A．黄河 B．长江",
        "【答案】B",
    ]
