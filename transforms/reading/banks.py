"""A question bank's table, which has a row for each problem, laid out as a paper prints its problems."""

import re
from collections.abc import Iterable, Iterator, Sequence
from itertools import groupby

from kesou.transforms.reading.blocks import Block, Break, Cell, Inline, Inlines
from kesou.transforms.text.problem_patterns import NUMBER, OPTION_LETTERS, OPTION_LINE

_STEM = re.compile("题干|题目|试题|问题|题面")
# A column's name, without its remarks. The group that matches says what the column holds.
_COLUMN = re.compile(
    rf"(?P<stem>{_STEM.pattern})(?:内容|描述|名称|题干|正文)?"
    r"|(?:选项|答案|备选项?)?(?P<option>[A-H])(?:选项|项)?|选项(?P<option_number>[1-8])|(?P<options>(?:备|可|试题)?选项|备选答案)"
    r"|(?P<answer>(?:正确|参考|标准|试题)?答案|正确选项)|(?P<solution>(?:答案|试题|题目)?(?:解析|详解|解答))"
    r"|(?P<number>序号|题号|编号)|(?P<type>题型|(?:试题|题目)?类型)|(?P<marks>分值|分数)"
)
_REMARKS = re.compile(r"[(（].*|[\s*]")


def may_hold_bank(text: str) -> bool:
    return "\t" in text and any(_STEM.search(line) for line in text.split("\n") if "\t" in line and len(line) < 1000)


def with_banks_laid_out(blocks: Iterable[Block]) -> Iterator[Block]:
    for (is_table, _), own in groupby(blocks, lambda block: (bool(block.cells), block.page)):
        rows = list(own)
        head = next((n for n, row in enumerate(rows) if _is_head(row.cells)), None) if is_table else None
        if head is None:
            yield from rows
            continue
        yield from rows[:head]
        end = next((n for n in range(head + 1, len(rows)) if rows[n].opens_table), len(rows))
        yield from _problems(rows[head], rows[head + 1 : end])
        yield from with_banks_laid_out(rows[end:])


def _columns(cells: Iterable[Cell]) -> list[tuple[str, str]]:
    """What each column holds, with its option's letter or else its name."""
    columns = []
    for cell in cells:
        name = _REMARKS.sub("", cell.text)
        match = _COLUMN.fullmatch(name.upper())
        if match and match["option_number"]:
            columns.append(("option", OPTION_LETTERS[int(match["option_number"]) - 1]))
        else:
            columns.append((match.lastgroup or "", match["option"] or name) if match else ("other", name))
    return columns


def _is_head(cells: Sequence[Cell]) -> bool:
    roles = [role for role, _ in _columns(cells)]
    return roles.count("stem") == 1 and bool({"answer", "option", "options"} & set(roles))


def _problems(head: Block, rows: Sequence[Block]) -> Iterator[Block]:
    columns = _columns(_spread(head))
    filled = [
        [(*column, cell) for column, cell in zip(columns, _spread(row), strict=False) if cell.content] for row in rows
    ]
    stated = [cell.text.strip() for row in filled for role, _, cell in row if role == "number"]
    # The bank's own numbers are kept if they count its rows.
    first = int(stated[0]) if stated and stated[0].isdecimal() and len(stated[0]) < 5 else 1
    counts = stated == [str(first + n) for n in range(len(stated))]
    number = first if counts else 1
    for row, cells in zip(rows, filled, strict=True):
        if any(role == "stem" for role, _, _ in cells):
            own = [each for each in cells if not (counts and each[0] == "number")]
            yield from (Block(line, page=row.page) for line in _lines(number, own))
            number += 1
        else:
            yield row


def _spread(row: Block) -> Iterator[Cell]:
    """A cell for each column, though some are merged. A workbook marks the covered places itself, and Word does not."""
    for cell in row.cells:
        if cell.columns:
            yield from (cell, *[Cell()] * (cell.columns - 1))


def _lines(number: int, cells: Sequence[tuple[str, str, Cell]]) -> Iterator[Inlines]:
    def of(*roles: str) -> list[tuple[str, Cell]]:
        return [(name, cell) for role, name, cell in cells if role in roles]

    ((_, stem),) = of("stem")
    tags = [f"（{cell.text}）" for _, cell in of("type")] + [
        f"（{cell.text.rstrip('分')}分）" for _, cell in of("marks")
    ]
    yield from _broken("" if NUMBER.match(f"\n{stem.text}") else f"{number}．{''.join(tags)}", stem)
    for letter, cell in of("option"):
        yield from _broken("" if OPTION_LINE.match(cell.text) and cell.text[0] == letter else f"{letter}．", cell)
    for lead, role in (("", "options"), ("【答案】", "answer"), ("【解析】", "solution")):
        for _, cell in of(role):
            yield from _broken(lead, cell)
    for name, cell in of("number", "other"):
        yield from _broken(f"【{name}】" if name else "", cell)


def _broken(lead: str, cell: Cell) -> Iterator[Inlines]:
    line: list[Inline] = [lead] * bool(lead)
    for inline in cell.content:
        if isinstance(inline, Break):
            yield tuple(line)
            line = []
        else:
            line.append(inline)
    yield tuple(line)
