"""What a document says that it is: its kind, grade and textbook edition."""

import re
from typing import TYPE_CHECKING

if TYPE_CHECKING:  # every search imports this module, and needs no HTML parser
    from kesou.transforms.reading.document import Document

OPENING_CHARACTERS = 200
BODY_CHARACTERS = 3000
MAX_LABEL_CHARACTERS = 60
MIN_LESSON_PLAN_PARTS = 3
MIN_QUESTIONS = 3
MAX_VIDEO_PAGE_CHARACTERS = 500

_KIND_WORDS = re.compile(
    r"(?P<教案>教案|教[学學][设設][计計]|教[学學]案|[说說][课課]稿|教[学學]方案)"
    r"|(?P<课件>[课課]件|幻[灯燈]片|演示文稿|投影片|(?<![a-z])pptx?(?![a-z]))"
    r"|(?P<试题>[试試考习習真赛賽][题題]|[试試考]卷|[题題][库庫]|[练練][习習]|[测測][验驗]|每日一[题題]|[专專][项項题題][训訓][练練]|模[拟擬][题題卷]"
    r"|(?:[单單]元|期中|期末|同步|[随隨]堂|章末)(?:[测測][试試]|[检檢][测測]|[训訓][练練])|[课課][后後时時]作[业業]|[全国國新课課标標甲乙]{2,3}卷"
    r"|(?:[测測][评評试試]|[检檢][测測]|月考|期中|期末)卷|(?<![问問话話主课課])[题題](?:解(?![决析读])|集|目 ?\d)"
    r"|[题題]的?解答|第 ?\d+ ?[题題]|一道\S{0,8}[题題])"
    r"|(?P<讲义>[讲講][义義]|[导導]?[学學]案|知[识識][点點]|[复複][习習](?:提[纲綱]|[资資]料)|[笔筆][记記]|教程|[讲講]稿|提[要纲綱]|知[识識](?:梳理|清单|[总總][结結]))"
    r"|(?P<视频>[视視][频頻](?![一-鿿])|[视視][频頻](?:教程|[讲講]解|[课課])|微[课課]|[课課]堂[实實][录錄])",
    re.I,
)
# 如何制作课件 is about a kind, and not of it.
_HOW_TO = re.compile(r"^(?:如何|怎[样樣么麼])(?:制作|製作|做|写|寫|在|用|利用|使用|提取|下载|把|给)")
_LESSON_PLAN_PARTS = re.compile(
    r"教[学學](目[标標的]|重[点點难難]|[难難][点點]|[过過]程|反思|方法|准备)|板[书書]设计|学情分析"
)
_QUESTION_SECTIONS = re.compile(
    r"[一二三四五][、.．] ?(?:单项|多项)?(?:[选選][择擇]|填空|解答|判断|计算|简答|单选|多选)[题題]"
)
_LAST_OPTIONS = re.compile(r"C[.．、][^\n]{1,80}\s?D[.．、]")

_GRADE = re.compile(
    r"(?:(?P<stage>初中|高中|国中|國中|大学)|(?<![\d一二三四五六七八九十]))(?P<year>[一二三四五六七八九1-9])年[级級]"
    r"|(?<![提最升较很增身拔抬跳年月当起])(?P<short>[初高國])(?P<short_year>[一二三])(?![些点个倍次度等层尺米丈般定样直旦起种十百千]|角形)"
    r"|(?<![一-鿿])(?P<term>[七八九])[上下](?![八九])"
)
# A quick test, since most texts name no grade.
_GRADE_MARK = re.compile("[级級初高國七八九]")
_NUMERALS = "一二三四五六七八九"

_EDITION = re.compile(
    r"人教版? ?[(（]?(?P<series>[ABＡＢab])[)）]? ?版|人教(?P<bare_series>[AB])(?![A-Za-z])"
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


def describe_title(title: str, filetype: str | None) -> tuple[str, str | None, str | None]:
    """The kind, grade and edition that a title states."""
    return _named_kind(title, filetype) or "其他", _grade(title), _edition(title)


def describe(document: "Document") -> None:
    """Fill in the kind, grade and edition: from the title, else as they are, else from the text."""
    lines = document.text[:OPENING_CHARACTERS].split("\n")
    # A sentence that mentions a grade does not say whom the page is for.
    labels = "\n".join(line for line in lines if len(line) <= MAX_LABEL_CHARACTERS and "。" not in line)
    document.grade = _grade(document.title) or document.grade or _grade(labels)
    document.edition = _edition(document.title) or document.edition or _edition("\n".join(lines))
    if document.state == "list_page":
        document.kind = "列表"
    else:
        document.kind = _named_kind(document.title, document.filetype) or _shown_kind(document) or document.kind


def _named_kind(title: str, filetype: str | None) -> str | None:
    if filetype in ("ppt", "pptx"):
        return "课件"
    if _HOW_TO.search(title):
        return None
    # The head of a Chinese noun phrase comes last: 习题课教案 is a lesson plan.
    kinds = [word.lastgroup for word in _KIND_WORDS.finditer(title)]
    return kinds[-1] if kinds else None


def _shown_kind(document: "Document") -> str | None:
    body = document.text[:BODY_CHARACTERS]
    if len(set(_LESSON_PLAN_PARTS.findall(body))) >= MIN_LESSON_PLAN_PARTS:
        return "教案"
    if _QUESTION_SECTIONS.search(body) or len(_LAST_OPTIONS.findall(body)) >= MIN_QUESTIONS:
        return "试题"
    has_video = any(medium.type == "video" for medium in document.media)
    return "视频" if has_video and len(body) < MAX_VIDEO_PAGE_CHARACTERS else None


def _grade(text: str) -> str | None:
    for match in _GRADE.finditer(text) if _GRADE_MARK.search(text) else ():
        stage = match["stage"] or match["short"] or "小学"
        year = match["year"] or match["short_year"] or match["term"]
        index = int(year) - 1 if year.isascii() else _NUMERALS.index(year)
        if stage[0] == "高" and index < 3:
            return f"高{_NUMERALS[index]}"
        if stage[0] in "初国國" and index < 3:
            return f"{_NUMERALS[index + 6]}年级"
        if stage != "大学":
            return f"{_NUMERALS[index]}年级"
    return None


def _edition(text: str) -> str | None:
    if not (match := ("版" in text or "人教" in text) and _EDITION.search(text)):
        return None
    if series := match["series"] or match["bare_series"]:
        return "人教A版" if series in "AＡa" else "人教B版"
    return f"{_PRESS_NAMES.get(match['press'], match['press'])}版"
