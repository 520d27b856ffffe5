"""What a title, name or text says of its place in school: its kind, grade, edition, level and subject."""

import re
from functools import lru_cache
from typing import NamedTuple

from kesou.numerals import DIGITS, NUMERALS, value_of
from kesou.transforms.text.exams import stated_difficulty, stated_exam, stated_region, stated_year
from kesou.transforms.text.folding import fold

DECKS = ("ppt", "pptx", "dps")
# In the order in which a paper has them.
PROBLEM_TYPES = (
    *("听力", "单选题", "多选题", "判断题", "阅读理解", "七选五", "完形填空", "语法填空", "短文改错", "默写"),
    *("填空题", "实验题", "解答题", "作文"),
)
DIFFICULTIES = ("易", "中", "难")
FINAL_PROBLEM = "压轴题"
LONGEST_LABEL = 60  # characters; a longer line is prose

# All patterns are for folded text.
_KIND_WORDS = re.compile(
    r"(?P<教案>教案|教学设计|教学案|说课稿|教学方案)"
    r"|(?P<课件>课件|幻灯片|演示文稿|投影片|(?<![a-z])pptx?(?![a-z]))"
    r"|(?P<试题>[试考习真赛]题|[试考]卷|题库|练习|测验|每日一题|专[项题]训练|模拟[题卷]"
    r"|(?:单元|期中|期末|同步|随堂|章末)(?:测试|检测|训练)|课[后时]作业|[全国新课标甲乙]{2,3}卷"
    r"|(?:测[评试]|检测|月考|期中|期末)卷|(?<![问话主课])题(?:解(?![决析读])|集|目 ?\d)"
    r"|题的?解答|第 ?\d+ ?题|一道\S{0,8}题)"
    r"|(?P<讲义>讲义|导?学案|知识点|复习(?:提纲|资料)|笔记|教程|讲稿|提[要纲]|知识(?:梳理|清单|总结))"
    r"|(?P<视频>视频(?![一-鿿])|视频(?:教程|讲解|课)|微课|课堂实录)"
)
# 如何制作课件 is about a kind, and not of it.
_HOW_TO = re.compile(r"(?:如何|怎[样么])(?:制作|做|写|在|用|利用|使用|提取|下载|把|给)")

_YEAR = f"[{DIGITS[:3]}]"
_GRADE = re.compile(
    rf"(?:(?P<stage>初中|高中|国中|大学)|(?<![\d{NUMERALS}]))(?P<year>[{DIGITS}1-9])年级"
    rf"|(?<![提最升较很增身拔抬跳年月当起])(?P<short>[初高]|(?<![一-鿿])国)(?P<short_year>{_YEAR})"
    r"(?![些点个倍次度等层尺米丈般定样直旦起种十百千]|角形)"
    r"|(?<![一-鿿])(?P<term>[七八九])[上下](?![八九])"
)
# A quick test, since most texts name no grade.
_GRADE_MARK = re.compile(f"年级|[初高国]{_YEAR}|[七八九][上下]")

_EDITION = re.compile(
    r"人教版? ?\(?(?P<series>[ab])\)? ?版|人教(?P<bare_series>[ab])(?![a-z])"
    r"|(?P<press>人教|北师大?|华东师大|华师大?|苏教|苏科|沪教|沪科|浙教|湘教|鲁教|鲁科|冀教|粤教|粤沪|教科|外研社?|译林|部编|统编"
    r"|西师大?|青岛|鄂教|岳麓|中图|仁爱|科粤|南一|翰林|康轩|龙腾)版"
)
_PRESS_NAMES = {
    "北师": "北师大",
    "华师": "华东师大",
    "华师大": "华东师大",
    "西师": "西师大",
    "外研社": "外研",
    "部编": "统编",
}

# Level 0 is "not stated".
_LEVEL_NAMES = {"primary": 1, "junior": 2, "senior": 3, "university": 4, "大学": 4}
_LEVELS = re.compile(
    rf"(小学|小升初|(?<![初高]中)(?<!大学)[{DIGITS[:6]}1-6]年级)|(初中|国中|中考(?!试)|初{_YEAR}|[七八九7-9]年级)"
    rf"|(高中|高考|(?<![提最升较很增身])高{_YEAR}(?![些点个倍次度角]))|(考研|大学生|高等[数代]|线性代数|数学分析)"
)

SUBJECTS = ("语文", "数学", "英语", "物理", "化学", "生物", "历史", "地理", "政治")
COMBINED = "综合"  # a paper of several subjects
# One group for each. 物理类 and 历史类 are streams of pupils, and 历史文件 is an archive.
_SUBJECTS = re.compile(
    r"(语文)|(数学|[文理]数(?![据字量]))|(英语)|((?<![生植动作药])物理(?![类论解]|方向|地址))|((?<![文优强深变个性代])化学(?![习生校]))"
    r"|((?<![微产衍])生物)|((?<![的校展])历史(?![类上]|方向|记录|版本|文[件档]|[存归]档|备份|数据|遗留|沿革))"
    r"|(地理(?!位置))|(政治(?!学习|工作|面貌)|道德与法治|道法(?!自然)|思想品德)|([理文]综|[理文]科综合)"
)


class Stated(NamedTuple):
    kind: str | None = None
    grade: str | None = None
    edition: str | None = None
    year: int | None = None
    region: str | None = None
    exam: str | None = None
    difficulty: str | None = None


@lru_cache(1 << 12)  # many files share a folder, and many pages a breadcrumb
def stated_by(name: str, filetype: str | None = None) -> Stated:
    """What a title, a file's or folder's name, a link or a word of a query states."""
    folded = fold(name)
    kind = "课件" if filetype in DECKS else stated_kind(folded)
    exam = stated_year(folded), stated_region(folded), stated_exam(folded), stated_difficulty(folded)
    return Stated(kind, stated_grade(folded), stated_edition(folded), *exam)


def label_lines(folded: str) -> str:
    """The lines that are no prose. A sentence that mentions a grade does not say whom its page is for."""
    return "\n".join(line for line in folded.split("\n") if len(line) <= LONGEST_LABEL and "。" not in line)


def stated_grade(folded: str) -> str | None:
    for match in _GRADE.finditer(folded) if _GRADE_MARK.search(folded) else ():
        stage = match["stage"] or match["short"] or "小学"
        index = value_of(match["year"] or match["short_year"] or match["term"]) - 1
        if stage[0] == "高" and index < 3:
            return f"高{DIGITS[index]}"
        if stage[0] in "初国" and index < 3:
            return f"{DIGITS[index + 6]}年级"
        if stage != "大学":
            return f"{DIGITS[index]}年级"
    return None


def stated_edition(folded: str) -> str | None:
    if not (match := ("版" in folded or "人教" in folded) and _EDITION.search(folded)):
        return None
    if series := match["series"] or match["bare_series"]:
        return f"人教{series.upper()}版"
    return f"{_PRESS_NAMES.get(match['press'], match['press'])}版"


def stated_level(folded: str) -> int:
    """1 to 4 for primary school, junior high, senior high and university; 0 unless the text names just one."""
    levels = {found.lastindex or 0 for found in _LEVELS.finditer(folded)}
    return levels.pop() if len(levels) == 1 else 0


@lru_cache(1 << 12)
def stated_subject(folded: str) -> str | None:
    """One of `SUBJECTS`, or `COMBINED` if a name has several."""
    named = {(*SUBJECTS, COMBINED)[(found.lastindex or 0) - 1] for found in _SUBJECTS.finditer(folded)}
    return COMBINED if len(named) > 1 else next(iter(named), None)


def named_level(name: str) -> int:
    """The level of a course or of a table of samples, whose name may be in English."""
    words = re.findall("[a-z]+|大学", folded := fold(name))
    return stated_level(folded) or next((_LEVEL_NAMES[word] for word in words if word in _LEVEL_NAMES), 0)


def joined_topics(folded: str) -> list[str]:
    """The parts of a heading such as 化学反应速率与化学平衡."""
    return re.split("及其|[与和及、,:]", folded)


def stated_kind(folded: str) -> str | None:
    # The head of a Chinese noun phrase comes last: 习题课教案 is a lesson plan.
    kinds = [] if _HOW_TO.match(folded) else [word.lastgroup for word in _KIND_WORDS.finditer(folded)]
    return kinds[-1] if kinds else None
