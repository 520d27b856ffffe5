"""Whether a text is a list of people: many different personal names, each with something of its own beside it.

No layout and no column is assumed. The text from one name to the next is that person's record.
"""

import re
from collections import Counter
from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from itertools import groupby, pairwise, takewhile, zip_longest

from kesou.storage.id_numbers import BANK_CARD, ID_NUMBER, MOBILE_NUMBER
from kesou.transforms.text.person_names import HAN, RELATIVE, STOCK, SURNAMES, Name, find_names
from kesou.transforms.text.problem_patterns import Asking, asks


@dataclass(frozen=True)
class Thresholds:
    """Numbers of different people, shares of them, and distances in characters."""

    few: int = 3  # make a list under a header of names
    several: int = 5  # make a list in rows
    many: int = 8  # make a list in running text
    exercise: int = 10  # the most that a problem's table has
    most: float = 0.5  # of a list's people have something of their own
    famous: float = 0.3  # of the names in a lesson about people are in the dictionary
    turns: float = 1.3  # times that a story comes to each of its people, at least
    row: int = 40  # between the names of a table
    record: int = 150  # is read after a name, and before and after a list
    report: int = 800  # between two names in a file of report cards


LIMITS = Thresholds()

# Kinds of private matter. They lower the number of people that make a list; a list needs none of them.
PRIVATE = re.compile(
    "成 ?[绩績]|[总總得评] ?分|分[数數]|名 ?次|排 ?名|[班级级校年]排|及格|评语|[学學考座] ?[号號]|学籍|考证"
    "|[学后待]困|后进|处分|违纪|警告|记过|作弊|旷课|迟到|打架|早恋|[休退辍]学|欺凌|霸凌|请假|谈话|家访"
    "|[病症炎癌瘤患疾]|过敏|哮喘|癫痫|障碍|手术|骨折|[服用]药|抑郁|焦虑|自[残伤杀]|视力|体[检重]|心理"
    f"|住址|家[住庭]|[0-9](?:栋|幢|号楼|单元|室)|户[籍口]|生日|出生|日生|单亲|离[异婚]|孤儿|留守|{RELATIVE}"
    "|贫困|低保|建档立卡|困难[生学家]|[资补]助|助学|欠费|工资|银行|卡号|[账帐]号|密码|身份[证證]"
)
# People who are named for their work, their office or their place in history are public, and so is that.
_PUBLIC = re.compile(
    r"[作译编记著]者|主编|编[委辑制写]|[命审][题核][人:：]|校对|出 ?版|《|\[[A-Z]\]|教案|课件|课题|论文|题目|作品"
    "|[教老导讲]师|教授|主讲|[执任]教|授课|负责|分工|主持|发言|表演|[饰扮]演|角色|值[日周班]|联系人"
    "|职务|委员|代表|领导|[校组班部院]长|(?<!班)主[任席]|奖|冠军|称号|事迹"
    r"|人物|[诗词]人|[学作画]家|[球队动演天]员|朝代|年代|生卒|公元|(?<![\d.])1(?:[0-8]\d|9[0-4])\d ?[年—–~-]"
)
_CREDIT = re.compile(rf"(?:{_PUBLIC.pattern})[{HAN}]?[:： ]*\Z")
_BYLINE = re.compile(rf"[{HAN}]+[:：] ?[{HAN}_]{{2,4}}\s")
# A number that reaches a person or proves who they are, also with some digits masked.
IDENTIFIER = re.compile(
    rf"(?<!\d)(?<!\d\.)(?:{ID_NUMBER}|(?:86-?)?{MOBILE_NUMBER}|{BANK_CARD}|\d{{3,14}}[*＊xX×]{{4,}}\d*)(?!\d)"
)
# A grade, a mark, a rank or a code: no year, time or class, and no quantity in a sentence.
_VALUE = re.compile(
    r"(?<!\S)(?:[A-E][+-]?|优秀?|良好?|不?[合及]格)(?!\S)|(?<![\da-zA-Z./-])(?<!\d[:：])(?!(?:19|20)\d\d(?!\d))"
    r"(?:\d[A-Z\d]{5,}|[A-Z]{1,2}\d{6,}|\d{1,5}(?:\.\d\d?)?)(?=分(?!钟)|[名元岁]|(?![:：]\d)[^\w./%)）-]|$)"
)
_RESULT = re.compile(r"^\W*[A-Z]*\d|\d[分名]|^\W+\w{1,4}\W?\d")
# A short value, or a remark on the person.
_OWN = re.compile(r"^[^\w、。；]+\w[^。！？]*$|^(?:同学)?[\s:：，](?s:.*?)(?:[你他她]|该[生同]|孩子)")
_HEADER = re.compile(r'姓[ \u3000]*名(?![:：]? ?_)(?=[\s:：,|"（(])|(?<![^\s,|])(?:[学學考]生|名字|Name)(?=[\t,|])')
_NAME_CELL = re.compile(rf"[{HAN}]{{2,5}}|[{HAN}]+·[{HAN}·]+")
_BEFORE_IDENTIFIER = re.compile(rf"(?m)^[\d.、 \t]*({_NAME_CELL.pattern})[ \t,，:：].{{0,30}}?{IDENTIFIER.pattern}")
_OPENS_LINE = re.compile(r"[\n\t][^\n。！？；，“【]{0,20}\Z")
# What a problem asks about a table, and what a lesson in computing does with one.
_ABOUT_DATA = re.compile(
    "中位|众数|[方极]差|标准差|平均[数值]|(?:求|计算).*(?:平均|总|成绩)|[概频]率|统计[图量]|表中|[上下]表|数据|样本|录[用取]"
    "|多少|[谁哪].*[最更较]|公式|排序|筛选"
)
_COMPUTING = re.compile(r"[A-Z] ?函数|单元格|SELECT |INSERT ")


def lists_people(text: str, title: str = "", few: int = LIMITS.few) -> bool:
    text = f"\n{text}"
    names = sorted({name.start: name for name in (*find_names(text), *_names_by_place(text))}.values())
    if any(_has_identifiers(run, text) for run in _runs(names, text)):
        return True
    names = [name for name in names if not is_credited(name, text)]
    # A story has famous people, or returns to its own, where a list deals with each in turn.
    turns = [word for word, _ in groupby(name.text for name in names)]
    is_story = _are_famous(names) or len(turns) >= LIMITS.turns * len(set(turns))
    runs = (run for run in _runs(names, text) if len({name.text for name in run}) >= few and not _are_famous(run))
    return any(_is_list(run, text, title, is_story) for run in runs)


def is_credited(name: Name, text: str) -> bool:
    """Whether it follows a public role, as in 作者：."""
    return _CREDIT.search(text[max(0, name.start - 8) : name.start]) is not None


def _names_by_place(text: str) -> Iterator[Name]:
    """Before a phone number, or under 姓名, a name needs no Han surname."""
    found = [(match.start(1), match[1]) for match in _BEFORE_IDENTIFIER.finditer(text)]
    column, start = None, 0
    for line in text.split("\n") if "姓名" in text else ():
        cells = re.split("[\t,|]", line)
        if len(cells) == 1 or "姓名" in cells:
            column = cells.index("姓名") if len(cells) > 1 and not any(find_names(line)) else None
        elif column is not None and column < len(cells) and _NAME_CELL.fullmatch(cells[column]):
            found.append((start + line.index(cells[column]), cells[column]))
        start += len(line) + 1
    return (Name(start, start + len(word), word) for start, word in found if not STOCK.fullmatch(word))


def _runs(names: list[Name], text: str) -> Iterator[list[Name]]:
    """The names of one table, which a header or a gap ends, and then those of one file of reports."""
    gaps = [(number, one.end, other.start) for number, (one, other) in enumerate(pairwise(names), 1)]
    tables = [number for number, start, end in gaps if end - start > LIMITS.record or _HEADER.search(text, start, end)]
    reports = [number for number, start, end in gaps if end - start > LIMITS.report]
    bounds = dict.fromkeys(pair for cuts in (tables, reports) for pair in pairwise([0, *cuts, len(names)]))
    return (names[start:end] for start, end in bounds if end - start > 1)


def _has_identifiers(run: list[Name], text: str) -> bool:
    start, end = max(0, run[0].start - LIMITS.record), run[-1].end + LIMITS.record
    count = min(len(IDENTIFIER.findall(text, start, end)), len({name.text for name in run}))
    return count >= (2 if _HEADER.search(text, start, run[0].start) else LIMITS.several)


def _is_list(run: list[Name], text: str, title: str, is_story: bool) -> bool:
    start, end = run[0].start, run[-1].end
    records: dict[str, str] = {}
    for name, stop in zip(run, [*(name.start for name in run[1:]), len(text)], strict=True):
        records[name.text] = records.get(name.text, "") + text[name.end : min(stop, name.end + LIMITS.record)]

    def most_have(pattern: re.Pattern[str], within: int | None = None) -> bool:
        return _most(pattern.search(record[:within]) for record in records.values())

    above, below, people = text[max(0, start - LIMITS.record) : start], text[end : end + LIMITS.record], len(records)
    if (people <= LIMITS.exercise and _sets_problem(f"{above}\n{below}")) or _most(
        map(_sets_problem, records.values())
    ):
        return False
    if _most(map(str.isspace, records.values())) and (turned := _transposed(text, run)):
        return lists_people(above[: above.rfind("\n") + 1] + turned, title)

    earlier = text[max(0, start - 2 * LIMITS.record) : start].splitlines(keepends=True)
    header = next((line for line in reversed(earlier) if _HEADER.search(line) and "。" not in line), "")
    heading = _BYLINE.sub("", f"{title}\n{above}")
    in_rows = _most(_OPENS_LINE.search(text, max(0, name.start - LIMITS.row), name.start) for name in run)
    has_values, is_private = most_have(_VALUE, within=LIMITS.row), PRIVATE.search(header + heading)
    if most_have(PRIVATE) and (people > LIMITS.few if in_rows else people >= LIMITS.several and not is_story):
        return True
    is_public = _PUBLIC.search(header or heading) or most_have(_PUBLIC)
    if is_public and not (PRIVATE.search(header) or (is_private and has_values)):
        return False
    if header and (is_private or has_values):
        return True
    if people >= LIMITS.many and has_values and most_have(_RESULT):
        return True
    if people < LIMITS.several or (is_story and not (in_rows and (header or has_values))):
        return False
    lines = Counter(text.count("\n", one.end, other.start) for one, other in pairwise(run))
    is_regular = in_rows and any(count > LIMITS.most * (len(run) - 1) for length, count in lines.items() if length)
    is_close = end - start <= LIMITS.row * len(run)
    return bool(is_private and (is_close or in_rows)) or (is_regular and (has_values or most_have(_OWN)))


def _sets_problem(text: str) -> bool:
    lines = filter(_ABOUT_DATA.search, text.splitlines())
    return any(asks(line, Asking.PERHAPS) for line in lines) or _COMPUTING.search(text) is not None


def _transposed(text: str, run: list[Name]) -> str:
    """A table that has its names in one row, with its columns as rows; nothing if there is none."""
    start = text.rfind("\n", 0, run[0].start) + 1
    first, *rest = text[start : start + LIMITS.record * len(run)].split("\n")
    rows = (line.split("\t" if "\t" in first else None) for line in (first, *rest))
    table = list(takewhile(lambda row: len(row) >= len(run), rows))
    is_table = len(table) > 1 and start + len(first) >= run[-1].end and not any(find_names(rest[0]))
    return "\n".join(map("\t".join, zip_longest(*table, fillvalue=""))) if is_table else ""


def _are_famous(names: list[Name]) -> bool:
    different = {name.text: name for name in names}.values()
    # The dictionary lacks many famous Chinese, and has many common Uyghur and Mongolian names.
    share = LIMITS.famous if _most(name.text[0] in SURNAMES for name in different) else 2 * LIMITS.famous
    return sum(name.is_famous for name in different) >= max(2, share * len(different))


def _most(answers: Iterable[object]) -> bool:
    counts = Counter(map(bool, answers))
    return counts[True] >= LIMITS.most * counts.total()
