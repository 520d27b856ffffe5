"""What a problem looks like: its number, options, blanks, answer and source tag, and whether a text asks something.

Readers, stages and the page all take these from here. A pattern is matched at the start of a line unless it says
otherwise. Those that say so also serve for folded text.
"""

import re
from enum import IntEnum

from kesou.numerals import NUMERALS

OPTION_LETTERS = "ABCDEFGH"
# These serve for folded text too.
BLANK = r"_{4}(?!,)|(?<![A-Za-z_(])__+(?![A-Za-z_,])|＿＿|\\u(?:nder)?line"
BRACKETS = r"(?<![A-Za-z\d_])\([ ~\u3000\t]*[)）]|（[ \u3000\t]*[)）]|\\quad ?\)"  # that take an answer
QUESTION_MARK = r"[?？](?!\w+=)"  # not that of an address
REQUEST = "求(?<![要需追请寻力]求)(?![知职助])"  # 求 asks for something, but not in 要求 or 求职

_DIGITS = "[0-9０-９]{1,3}"
# Before a number may stand stars for difficulty, a place for the answer or the mark, or a tag such as （多选）.
_LEAD = r"[ \t*★☆▲●◆]*(?:(?:[(（](?:[ \u3000]*|[多单]选题?|[选必]做题?|[文理]科?)[)）]|_{2,}|得分\s)[ ]?)?"
_POINTS = r"[(（](?:本[小大]?题)?(?:满分|共)?[ ]?\d+[ ]?分[)）]"
_EXAMPLE = "典例|例题|例題|例|变式训练|变式|變式|练习|練習|习题|習題|练|Problem|Exercise|Example"

# These two begin with the line break, which a search finds much faster than the start of a line.
NUMBER = re.compile(
    rf"""\n(?=[^\n]{{0,12}}?[\d{NUMERALS}]){_LEAD}(?:
        (?P<plain>{_DIGITS})\ ?(?:[．、﹒]|\.(?!\d\d?[\ .:\n]|[a-z]{{3}})|(?={_POINTS})
            |\t(?=[^\t\n]{{12}}[^\t\n]*$))
      | [【\[]?第\ ?(?P<ordinal>{_DIGITS})\ ?[题題](?![一-鿿，,])[】\]]?
      | [【\[]?[题題]目?\ ?(?P<named>{_DIGITS})(?![\d年个])[】\]]?
      | [【\[]?(?P<example>(?:{_EXAMPLE})\ ?(?:\d{{1,3}}(?:[-.]\d{{1,3}}){{0,2}}|[{NUMERALS}]{{1,3}}))
            (?![\d中的与和节是所可])[】\]]?
      | (?P<major>[{NUMERALS}]{{1,3}})[、.．]
    )""",
    re.VERBOSE,
)
# Short problems may stand side by side. This is searched for anywhere in a line.
INLINE_NUMBER = re.compile(rf"(?:(?<=[。？])|(?<=[^\s,，、][ \t]))(?P<plain>{_DIGITS})[．、.](?!\d)")
# Older papers number their problems as others number a problem's parts.
BRACKETED_NUMBER = re.compile(rf"\n[ \t]*[(（](?P<plain>{_DIGITS})[)）]")

PROBLEM_TYPES = (
    "[选選][择擇]|单选|多选|填空|填充|解答|判断|是非|[计計]算|简答|问答|[证證]明"
    "|实验|作图|应用|综合|论述|分析|探究|材料|阅读|必考|选考|选做|附加"
)
SECTION = re.compile(
    rf"""[ \t]*(?:
        (?:[{NUMERALS}]{{1,3}}[、.．\ ]|[(（][{NUMERALS}][)）]|[IVXⅠ-Ⅻ]{{1,4}}[.．、])\ ?
            (?:[^\n。？$]{{0,14}}?(?:[题題](?![目意])|名词解释|完形填空|阅读)|(?:单项|多项)?(?:{PROBLEM_TYPES})(?![一-鿿]))
      | 第\ ?[{NUMERALS}\dIⅠ-Ⅳ]{{1,3}}\ ?(?:卷|部分|节)
      | (?:[单多不定]项?|非){{0,2}}(?:{PROBLEM_TYPES})[题題](?:$|[\ (（:：])
      | [【\[(（]?选修\ ?\d[-—–－﹣]\d[^\n。]{{2,30}}$
      | 得\ ?分\s+[评阅]卷人
      | [【\[]?(?:[课随]堂|课后|巩固|达标|基础|拓展|能力|当堂)(?:练习|训练|作业|检测|提升|巩固)[】\]]?[:：]?$
    )""",
    re.VERBOSE,
)
ANSWER_HEADING = re.compile(
    r"(?![【\[]?(?:答案|解析|解答)[】\]:：])[^\n。，,？]{0,50}?"
    r"(?:参\s?考\s?答\s?案|參考答案|答\s?案|评[分阅卷](?:标准|参考|细则)|试题解析|参考解答|习题解答|详解详析)"
    r"(?:[与及和、]?(?:试题)?(?:解析|详解|提示|评分\w{2}|\w{2}说明|部分))?[】\]:：)）]?(?: ?[(（][^\n]{1,12}[)）])?$"
)
ANSWER_MARK = re.compile(
    r"[ \t]*(?:[【\[〖](?:参考|标准|正确|试题)?"
    r"(?:答案|解析|详解|解答|分析|解|证明|考点|专题|点评|点睛|思路\w{0,2})[】\]〗]"
    rf"|(?:(?:{_EXAMPLE}) ?[\d.]+ ?)?(?:参考|标准|正确)?"
    r"(?:答案|解析|详解|解答|分析|题解|解题思路|解法?[一1]?|答)(?:[:： \t\n]|$)|(?:Solution|Proof|Answer)\b)"
)
# After a number, as in a list of answers.
BARE_ANSWER = re.compile(
    r"[ \t]*(?:[A-D]{1,4}(?:$|[ \t;；。]+(?:$|\d|[【\[]|解)|[【\[])|[√×对错]$|①\.|(?:[(（]\w[)）] ?)?解[:：])"
)
CAPTION = re.compile(r"[(（]?(?:图|.{0,6}(?:\d+ ?题|题 ?\d+)图?[)）]?$)")
# An option's letter, anywhere in a line.
OPTION = re.compile(r"(?:[(（](?=.[)）])|(?<![A-Za-z\\{_^∠△]))(?P<letter>[A-HＡ-Ｈ])(?: ?[.．、]|[)）])")
OPTION_LINE = re.compile(rf"[ \t]*(?:{OPTION.pattern}|[A-G][:：]|[B-G][ \t])")
PART = re.compile(r"[ \t]*(?:[(（](?:\d\d?|[ⅠⅡⅢⅣⅰⅱⅲIiVv]{1,3})[)）]|[①-⑩])")

# A line that begins with one of these is a paragraph of its own.
LABEL = re.compile(
    rf"[(（]?(?:{_DIGITS}|[A-H]|[{NUMERALS}]+)[.．、)）](?!\d)|[①-⑳【•]"
    rf"|(?:{_EXAMPLE}|问题) ?\d|第 ?[\d{NUMERALS}]+ ?[题章节课讲]|(?:解|证明|答案?|解析)[:：]"
)
# A problem's marks or source, as in （5分） or （2023·北京·期中）.
TAG = r"[(（\[【](?=[^\n$)）\]】]*[一-鿿])[^\n$]{1,40}?[)）\]】]"
# What a paper puts before a problem's words.
PREAMBLE = re.compile(
    rf"\A(?:[(（【第例]{{0,2}}[\d{NUMERALS}]{{1,4}}题?(?:[．、:：)）】\s]|\.(?!\d)))?\s*(?:{TAG}\s*){{0,3}}"
)

# These are searched for anywhere in a problem.
CHOICES = re.compile(
    r"(?:(?<![A-Za-z\\{_^])[AＡ] ?[.．、]|\sA[)）]|[(（]A[)）])(?s:.{1,400}?)"
    r"(?:(?<![A-Z])[BＢ] ?[.．、]|\sB[)）]|[(（]B[)）])"
)
FIGURE_REFERENCE = re.compile(
    r"[如见][左右上下]?[图圖](?![书画形片])|(?<![以一])[左右下][图圖](?![书画形片像象])"
    r"|(?<![地视蓝意试企])[图圖](?:中|所示|示(?!法)|(?:[甲乙丙]|\d\d?| ?[(（][a-d甲乙][)）]) ?(?:[为是中]|所示))"
    r"|(?i:(?:figure|picture|diagram|graph|map)s? (?:below|above)|following (?:figure|picture|diagram))"
)
FOUR_CHOICES = re.compile(r"(?s)a(?<![a-z]a)[.、].{1,200}?b[.、].{1,200}?c[.、].{1,200}?d[.、]")  # in folded text
# In folded text, how a page that is about one problem states it.
SETS_PROBLEM = re.compile(
    r"(?m:^)\W{0,3}(?:\d\W{0,3})?(?:(?:题目?|原题|题意|题面|问题 ?\d|题目(?:描述|链接|大意|背景)"
    r"|输入格式)[\n: 】]|求证:|证明:)"
    r"|(?:已知|如图|[设若在] ?\$)[^\n]{8,300}?(?:\n\(\d\)[^\n]{0,80}?)?"
    rf"(?:[,.。)] ?试?求|求证|证明:|{BLANK}|{BRACKETS})"
)
STATES_AN_AIM = re.compile(" ?(?:掌握|了解|理解|知道|学会|会用|能够|能正确|培养|通过|经历|体会|使学生|让学生)")
INSTRUCTS = re.compile(
    "答题[卡纸]|答[题卷]前|考生(?:务必|须|必须|应)|准考证|考试(?:结束|时间)|本试[卷题]|铅笔|签字笔|草稿纸|试题?卷上|每小题"
)
SHARES = re.compile(
    r"(?:完成|回答|作答)(?:下[面列]|以下)?的?"
    r"(?:第? ?[(（]?(?P<first>\d+)[)）]? ?[~～〜—–－\-至到、,，]+ ?第?[(（]?(?P<last>\d+)[)）]? ?小?题|[各小]题)"
)

_PLACE_FOR_ANSWER = re.compile(rf"{BLANK}|{BRACKETS}|{_POINTS}|[【\[][^\n]{{0,9}}选[修做]")
_ORDER = re.compile(
    r"(?:^|[\n,，.．。;；:：)）]|\d\W) ?试?"
    r"(?:求(?![和助职])|证明|计算(?![^:：\n]*[机器]|\n)|化简|已知|解(?:方程|不等式|下列))"
    r"|多少|[有是要用需了第]几[^何乎]|下列|说明理由|(?:[?？]|[为是于有] ?[.．。])\W*$"
)
_WORD_OF_ASKING = re.compile(
    rf"{QUESTION_MARK}|{REQUEST}|[证證]明|[计計]算(?![机機]|方法|能力|公式)|化简|解(?:方程|不等式|下列)|下列|多少|是否"
    r"|[简试阐论]述|简要|为什么|[写画指作]出|回答|判断|请(?:你|说|问|用|根据|分析)|试(?:问|用|说|确定|比较)"
    r"|(?:分析|说明|解释)[^\n]{2,40}(?:原因|作用|影响|意义|特点|理由)"
    r"|\b(?:Find|Prove|Show that|Solve|Calculate)\b"
)


class Asking(IntEnum):
    """How much evidence of a question a caller needs. After a problem's number, less will do."""

    PERHAPS = 1  # a word that questions have
    PROBABLY = 2  # an order that opens a clause, or a question at the end
    SURELY = 3  # a place for the answer, options or marks


def asks(text: str, least: Asking = Asking.PROBABLY) -> bool:
    """Whether a text, folded or not, asks something."""
    if least is not Asking.SURELY and (_ORDER if least is Asking.PROBABLY else _WORD_OF_ASKING).search(text):
        return True
    return bool(_PLACE_FOR_ANSWER.search(text) or CHOICES.search(text))
