"""Whether a text is a list of people: many different personal names, each with something of its own beside it.

No layout and no column is assumed. The text from one name to the next is that person's record.
"""

import re
from bisect import bisect
from collections import Counter, defaultdict
from collections.abc import Callable, Iterable, Iterator, Sequence
from dataclasses import dataclass
from itertools import groupby, pairwise

from kesou.transforms.text import person_names
from kesou.transforms.text.person_names import APART, HAN, RELATIVE, STOCK, SURNAMES, Name, is_famous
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
_GRAVE = re.compile(
    "确诊|诊断|主诉|住院|手术|服[药用]|[症癌瘤]|综合征|过敏|哮喘|癫痫|障碍|残疾|抑郁|焦虑|自[残伤杀]|割腕"
    "|处分|违纪|记过|作弊|早恋|[休退辍]学|欺凌|霸凌|单亲|离[异婚]|孤儿|服刑|家暴|低保|建档立卡"
)
PRIVATE = re.compile(
    "成 ?[绩績]|[总總得评] ?分|分[数數]|名 ?次|排 ?名|[班级级校年]排|及格|评语|[学學考座] ?[号號]|学籍|考证|考核"
    f"|{_GRAVE.pattern}|[学后待]困|后进|警告|旷课|迟到|打架|请假|谈话|家访|(?<!语)病(?!句)|[炎患疾]|骨折"
    f"|视力|体[检重]|心理|住址|家[住庭]|[0-9](?:[栋幢]|号楼)|[村路街巷][0-9]+[组号]|宿舍|寝室|户[籍口]|生日|出生|日生"
    f"|留守|{RELATIVE}|贫困|困难[生学家]|[资补]助|助学|[欠交缴退].?.?费|工资|绩效|银行|卡号|[账帐]号|密码|身份[证證]|车[牌辆]"
)
# The people of a lesson or of a table of contents, whatever is said of them.
_CELEBRATED = re.compile("人物|事迹|英雄|模范|院士|[诗词]人|[学作画]家(?![长庭访住里中属])|朝代|生卒|篇目|目录")
# People who are named for a work or an office are public, and so is that.
_PUBLIC = re.compile(
    r"[作译编记著]者|主编|编[委辑制写]|[命审][题核][人:：]|校对|出 ?版|《|\[[A-Z]\]|教案|课件|论文|题目|作品|学报"
    "|……|[任指][课导]|教授|主讲|[执任]教|[授开听]课|课[题程]|节次|第.节|监考|讲座|社团|[纪实]录|负责|分工|主持|发言[人者]"
    "|表演|[饰扮]演|角色|值[日周班]|联系人|职务|委员|代表|领导|[校组班部院]长|(?<!班)主[任席]|奖|冠军|称号|航天|奥运"
    rf"|{_CELEBRATED.pattern}|文献|摘 ?要|[球队动演]员|年代|公元|(?<![\d.])1(?:[0-8]\d|9[0-4])\d ?[年—–~-]"
)
_TEACHER = re.compile("[教老导讲]师")
_CREDIT = re.compile(rf"(?:{_PUBLIC.pattern}|{_TEACHER.pattern}){HAN}?[:： ]*\Z")
_BYLINE = re.compile(rf"{HAN}+[:：] ?\w{{2,8}}\s")
# A grade, a mark, a rank or a code: no year, time or class, and no quantity in a sentence.
_VALUE = re.compile(
    r"(?<!\S)(?:[A-E][+-]?|优秀?|良好?|不?[合及]格)(?!\S)|(?<![\da-zA-Z./-])(?<!\d[:：])(?!(?:19|20)\d\d(?!\d))"
    r"(?:\d[A-Z\d]{5,}|[A-Z]{1,2}\d{6,}|\d{1,5}(?:\.\d\d?)?)(?=分(?!钟)|[名元岁]|(?![:：]\d)[^\w./%)）-]|$)"
)
_RESULT = re.compile(r"^\W*[A-Z]*\d|\d[分名]|^\W+\w{1,8}\W{0,3}\d")
# A short value, or a remark on the person.
_OWN = re.compile(
    r"^(?:[^\w\n、。；]+\w|\n.+\n)[^。！？]*$|^\n[^\t\n]+\t$|^同学|^[\s:：，](?s:.*?)(?:[你他她]|该[生同]|孩子)"
)
_CLAUSE = re.compile(r"\w{2,15}[，；、]")
_PUPIL = re.compile("[班级]|学生|同学|该生|来访|姓名")
_FIRST_PERSON = re.compile("[^你]*我[^你]*。[^你]*")  # as in a pupil's essay
_HEADER = re.compile(r'姓[ \u3000]*名(?![:：]? ?_)(?=[\s:：,|"（(])|(?<![^\s,|])(?:[学學考]生|名字|[Nn]ame)(?=[\t,|])')
_NAME_CELL = re.compile(rf"{HAN}{{2,5}}|{HAN}+(?:·{HAN}+)+")
_FIRST_CELL = re.compile(rf"(?m)^[\d.、 \t]*({_NAME_CELL.pattern})[ \t,，:：].*\Z")
_APART = re.compile(rf"\s|\w{{1,4}}\n|[—－-]|{APART.pattern}")
_OPENS_LINE = re.compile(r"(?:^|[\n\t])[^\n。！？；，“【]{0,20}\Z")
# What a problem asks about a table, and what a lesson in computing does with one.
_ABOUT_DATA = re.compile(
    "中位|众数|[方极]差|标准差|平均[数值]|(?:求|计算).*(?:平均|总|成绩)|[概频]率|统计[图量]|表中|[上下]表|数据|样本|录[用取]"
    "|多少|[谁哪].*[最更较]|公式|排序|筛选"
)
_COMPUTING = re.compile(r"[A-Z] ?函数|单元格|SELECT |INSERT ")


def lists_people(text: str, title: str, numbers: Sequence[int], few: int) -> bool:
    """`numbers` are the places of its ID, phone and card numbers, in order."""
    names = person_names.candidates(text)
    mentions = len(names)
    if 0 < mentions <= LIMITS.several and len(text) <= 2 * LIMITS.report and _is_case_note(names, text):
        return True
    # A story has famous people, or returns to its own. In one, only the names that stand apart can make a list.
    turns = [word for word, _ in groupby(name.text for name in names)]
    if turns and (len(turns) >= LIMITS.turns * len(set(turns)) or _are_famous(names)):
        names = [name for name in names if is_famous(name.text) or _APART.match(text, name.end)]
    if len({name.text for name in names if not is_famous(name.text)}) < few and not numbers and "姓名" not in text:
        return False  # as most texts do, before any is segmented
    names = sorted(
        {name.start: name for name in (*person_names.confirmed(names, text), *_names_by_place(text, numbers))}.values()
    )
    for run in _runs(names, text, 2) if numbers else ():
        start, end = max(0, run[0].start - LIMITS.record), run[-1].end + LIMITS.record
        people = min(bisect(numbers, end) - bisect(numbers, start - 1), _people(run))
        least = LIMITS.several if is_credited(run[0], text) else LIMITS.few
        if people >= (2 if _HEADER.search(text, start, run[0].start) else least):
            return True
    names = [name for name in names if not is_credited(name, text)]
    return any(_is_list(run, text, title, mentions) for run in _runs(names, text, few) if not _are_famous(run))


def _is_case_note(names: list[Name], text: str) -> bool:
    """Whether a short text tells grave matters of one pupil, and asks nothing about them."""
    for name in person_names.confirmed(names, text) if _GRAVE.search(text) and not asks(text) else ():
        is_pupil = _PUPIL.search(text, max(0, name.start - 8), name.end + 8) and not is_credited(name, text)
        matters = set(_GRAVE.findall(text, name.end, name.end + LIMITS.record))
        if is_pupil and len(matters) > 1 and not is_famous(name.text):
            return True
    return False


def is_credited(name: Name, text: str) -> bool:
    """Whether it follows a public role, as in 作者：."""
    return _CREDIT.search(text[max(0, name.start - 8) : name.start]) is not None


def _names_by_place(text: str, numbers: Sequence[int]) -> Iterator[Name]:
    """Before a phone number, or under 姓名, a name needs no Han surname."""
    leading = (_FIRST_CELL.search(text, max(0, place - LIMITS.row), place) for place in numbers)
    found = [(match.start(1), match[1]) for match in leading if match]
    column, start = None, 0
    for line in text.split("\n") if "姓名" in text else ():
        cells = re.split("[\t,|]", line)
        if len(cells) == 1 or "姓名" in cells:
            column = cells.index("姓名") if len(cells) > 1 and not person_names.candidates(line) else None
        elif column is not None and column < len(cells) and _NAME_CELL.fullmatch(cells[column]):
            found.append((start + line.index(cells[column]), cells[column]))
        start += len(line) + 1
    return (Name(start, start + len(word), word) for start, word in found if "某" in word or not STOCK.fullmatch(word))


def _runs(names: list[Name], text: str, least: int) -> Iterator[list[Name]]:
    """The names of one table, which a header or a gap ends, and then those of one file of reports."""
    gaps = [(number, one.end, other.start) for number, (one, other) in enumerate(pairwise(names), 1)]
    tables = [number for number, start, end in gaps if end - start > LIMITS.record or _HEADER.search(text, start, end)]
    reports = [number for number, start, end in gaps if end - start > LIMITS.report]
    bounds = dict.fromkeys(pair for cuts in (tables, reports) for pair in pairwise([0, *cuts, len(names)]))
    return (names[start:end] for start, end in bounds if _people(names[start:end]) >= least)


def _people(names: list[Name]) -> int:
    """Half-masked names, such as 赵某, may be the same for different people."""
    return len({name if "某" in name.text else name.text for name in names})


def _is_list(run: list[Name], text: str, title: str, mentions: int) -> bool:
    start, end = run[0].start, run[-1].end
    by_name: dict[str, str] = defaultdict(str)
    for name, stop in zip(run, [*(name.start for name in run[1:]), len(text)], strict=True):
        by_name[name.text] += text[name.end : min(stop, name.end + LIMITS.record)]
    people, records, beside = len(by_name), by_name.values(), [record[: LIMITS.row] for record in by_name.values()]
    above, below = text[max(0, start - LIMITS.record) : start], text[end : end + LIMITS.record]
    is_exercise = people <= LIMITS.exercise and _sets_problem(f"{above}\n{below}")
    heading = _BYLINE.sub("", f"{title}\n{above}")
    if is_exercise or _most(_sets_problem, records) or _most(_FIRST_PERSON.fullmatch, records):
        return False

    # The layout. Names in running text must be most of those in the text, and not one family's.
    in_rows = _most(_OPENS_LINE.search, (text[max(0, name.start - LIMITS.row) : name.start] for name in run))
    gaps = (text[one.end : other.start] for one, other in pairwise(run))
    lines = Counter(gap.count("\n") or gap.count("\t") > 1 for gap in gaps)  # a row may hold two people
    is_regular = in_rows and any(count > LIMITS.most * (len(run) - 1) for length, count in lines.items() if length)
    is_subject = is_regular or (len(run) > LIMITS.most * mentions and len({name[0] for name in by_name}) > LIMITS.few)
    next_row = below.partition("\n")[2].partition("\n")[0]
    has_row_below = len(next_row.split()) >= min(people, LIMITS.many) and not person_names.candidates(next_row)
    is_sideways = has_row_below and list(lines) == [0] and _most(str.isspace, records)
    told = sum(bool(PRIVATE.search(record)) for record in (records if in_rows else beside))
    least = max(LIMITS.few + (not PRIVATE.search(title)), LIMITS.most * people)
    if is_subject and told >= least and not _CELEBRATED.search(heading):
        return True

    # What the list says that it is.
    earlier = text[max(0, start - 2 * LIMITS.record) : start].splitlines(keepends=True)
    header = next((line for line in reversed(earlier) if _HEADER.search(line) and "。" not in line), "")
    has_values, is_private = is_sideways or _most(_VALUE.search, beside), bool(PRIVATE.search(f"{header}\n{heading}"))
    has_results = has_values and _most(_RESULT.search, beside)
    has_teachers = _TEACHER.search(header or heading) and not is_private
    is_public = has_teachers or _PUBLIC.search(header or heading) or _most(_PUBLIC.search, records)
    if is_public and not (PRIVATE.search(header) or (is_private and has_results and not _CELEBRATED.search(heading))):
        return False
    if header and (is_private or has_values):
        return True
    if is_regular or is_sideways:
        is_plain = _most(person_names.has_form_of_name, by_name) and not _PUBLIC.search(below[: LIMITS.row])
        has_remarks = bool(header or is_plain) and _most(_OWN.search, records)
        has_label = any(PRIVATE.search(line) for line in heading.splitlines() if "。" not in line)
        return people >= LIMITS.several and (has_label or has_values or has_remarks)
    # Names alone are a list under a label such as 贫困生.
    labels = f"{title}\n{text[max(0, start - LIMITS.row) : end if _most(_is_separator, records) else start]}"
    is_labelled = is_subject and end - start <= LIMITS.row * len(run) and bool(PRIVATE.search(labels))
    has_own = has_results or (is_subject and _most(_CLAUSE.fullmatch, records))
    return people >= LIMITS.several if is_labelled else has_own and people >= LIMITS.many


def _is_separator(record: str) -> bool:
    return len(record) == 1


def _sets_problem(text: str) -> bool:
    lines = filter(_ABOUT_DATA.search, text.splitlines())
    return any(asks(line, Asking.PERHAPS) for line in lines) or _COMPUTING.search(text) is not None


def _are_famous(names: list[Name]) -> bool:
    different = {name.text for name in names}
    # The dictionary lacks many famous Chinese, and has many common Uyghur and Mongolian names.
    share = LIMITS.famous if _most(lambda name: name[0] in SURNAMES, different) else 2 * LIMITS.famous
    return sum(map(is_famous, different)) >= max(2, share * len(different))


def _most(test: Callable[[str], object], texts: Iterable[str]) -> bool:
    passed = [bool(test(text)) for text in texts]
    return sum(passed) >= LIMITS.most * len(passed)
