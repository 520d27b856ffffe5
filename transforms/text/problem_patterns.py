"""What a problem looks like: its number, options, blanks, answer and source tag, and whether a text asks something.

Readers, stages and the page all take these from here. A pattern is matched at the start of a line unless it says
otherwise. Those that say so also serve for folded text.

`re` skips quickly to a pattern's possible first characters only if each alternative begins with a literal. So patterns
that are searched for look behind after their first character, or else begin with a lookahead that lists those.
"""

import re
from enum import IntEnum

from kesou.numerals import NUMERAL, NUMERALS

OPTION_LETTERS = "ABCDEFGH"
# These serve for folded text too.
BLANK = r"____(?!,)|_(?<![A-Za-z_(]_)_+(?![A-Za-z_,])|＿＿|\\u(?:nder)?line"
BRACKETS = r"\((?<![A-Za-z\d_]\()[ ~\u3000\t]*[)）]|（[ \u3000\t]*[)）]|\\quad ?\)"  # that take an answer
QUESTION_MARK = r"？|\?(?!\w+=)"  # not that of an address
REQUEST = "求(?<![要需追请寻力]求)(?![知职助])"  # 求 asks for something, but not in 要求 or 求职

_DIGITS = "[0-9０-９]{1,4}"
_DASH = r"[~～〜—–－﹣\-至到]"
_KEY = "[A-G]{1,5}|[√×✓✗对错TF]"
_OPEN, _CLOSE = r"[【\[〖]", r"[】\]〗]"
POINTS = r"[(（](?:本[小大]?题)?(?:满分|共)?[ ]?\d+(?:\.\d+)?[ ]?分[)）]"
_EXAMPLE = "典例|例题|例題|例|变式训练|变式|變式|进阶|跟踪训练|练习|練習|习题|習題|练|Problem|Exercise|Example"
PROBLEM_TYPES = (
    "[选選][择擇]|单选|多选|填空|填充|解答|判断|是非|[计計]算|简答|问答|[证證]明"
    "|实验|作图|应用|综合|论述|分析|探究|材料|阅读|必考|选考|选做|附加"
)

# Before a number may stand stars for difficulty, a place for the answer, a tag such as （多选）, or in a key 【答案】.
_LEAD = rf"""[\ \t*★☆▲●◆]*(?:
    (?:[(（](?:[\ \u3000]*(?:(?:{_KEY})[\ \u3000]*)?|[多单]选题?|[选必]做题?|[文理]科?)[)）]|_{{2,}}|得分\s)\ ?
  | (?P<keyed>{_OPEN}(?:参考)?(?:答案|解析|详解){_CLOSE}\ ?|(?:参考)?答案[:：]\ ?)
)?"""
# Patterns that begin with the line break are searched for in a whole text, which is much faster than by lines.
NUMBER = re.compile(
    rf"""\n(?=[^\n]{{0,12}}?[\d{NUMERALS}例变])
    (?P<major>[{NUMERALS}]{{1,3}}[、.．]\ ?(?:\w{{2,4}}题[:：\ ]*)?(?=\d))?{_LEAD}(?:
        (?P<plain>{_DIGITS})\ ?(?:[．、﹒]|\.(?!\d\d?[\ .:\n]|(?:jpe?g|png|gif|html?|txt|pdf|docx?|com)\b)|(?={POINTS})
            |\t(?=[^\t\n]{{12}}[^\t\n]*$|(?:{_KEY})\t))
      | {_OPEN}?第?\ ?(?P<solved>{_DIGITS})\ ?题(?:详解|解析|答案)[】\]:：]?
      | {_OPEN}?第\ ?(?P<ordinal>{_DIGITS})\ ?[题題](?![一-鿿，,]){_CLOSE}?
      | {_OPEN}?[题題]目?\ ?(?P<named>{_DIGITS})(?![\d年个]){_CLOSE}?
      | {_OPEN}?(?P<example>(?:{_EXAMPLE})\ ?(?:\d{{1,3}}(?:[-.]\d{{1,3}}){{0,2}}|[{NUMERALS}]{{1,3}})
            | (?:典例|例题|例|\w{{0,2}}变式\w{{0,2}})(?=[\ 】]))(?![\d中的与和节是所可]){_CLOSE}?
    )""",
    re.VERBOSE,
)
# A number that may begin a problem if it is the one that is due: inside a line, or at its start with no dot.
DUE_NUMBER = re.compile(
    rf"(?:(?<=[。？；;）])|(?<=[^\s,，、][ \t])|(?<=[A-G]))(?P<inline>{_DIGITS})(?:[．、]|\.(?!\d))"
    rf"|(?<=\n)(?P<bare>{_DIGITS})(?:[ \t:：)）,，]+(?=[^\d\n]{{2}})|\.|(?=[(（]|[一-鿿]{{2}})(?![年月日个分倍种次]))"
)
# Older papers number their problems as others number a problem's parts.
BRACKETED_NUMBER = re.compile(rf"\n[ \t]*[(（](?P<plain>{_DIGITS})[)）]")
# Anywhere in a line, as in a cloze text.
NUMBERED_BLANK = re.compile(
    r"(?=[\d_＿])(?:(?<![_＿])(?:__|＿)[_＿]*+ ?[(（]?(\d{1,3})(?!\d|\.\d)[)）]? ?[_＿]*"
    r"|(?<=[^\d\n])(\d{1,3})[.．]? ?(?=[_＿]{2,}+(?! ?\d)))"
)
# Where the underlines are lost: a number in English prose, in a section whose instructions speak of blanks.
BARE_BLANK = re.compile(r"(?<![\d$£(（])(?<!\d[.,:])\d{1,3}(?![\d%]|[.,:]\d)")
NAMES_BLANKS = re.compile("空[白格]处|[法文形型]填空|七选五|(?i:blanks)")
ENGLISH = re.compile(r"(?:[A-Za-z']{2,}[,，]? ){5}")

_TASKS = "名词解释|完[形型]填空|阅读|写作|作文|默写|听力|改错|翻译|书面表达|语言(?:文字|知识)?运用"
_TASK = rf"""\ ?(?:[^\n。？$]{{0,14}}?(?:[题題](?![目意])|{_TASKS})
    | (?:单项|多项)?(?:{PROBLEM_TYPES})(?![一-鿿]) | [^\n？$]{{0,16}}?(?:{POINTS}$|[(（][^\n]{{0,12}}每小?[题空]))"""
# A section's heading. The group that matches is its style, which tells its level.
SECTION = re.compile(
    rf"""\n[\ \t]*(?:
        (?P<major>(?P<numeral>{NUMERAL})(?:[、.．\ ](?P<task>{_TASK})|[、.．]))
      | (?P<minor>[(（][{NUMERALS}][)）]){_TASK}
      | (?P<roman>[IVXⅠ-Ⅻ]{{1,4}}[.．、]){_TASK}
      | (?P<part>第\ ?[{NUMERALS}\dIⅠ-Ⅳ]{{1,3}}\ ?(?:卷|部分)|Part\ [IVX\d]{{1,3}}\b|非?选择题部分)
      | (?P<division>第\ ?[{NUMERALS}\dIⅠ-Ⅳ]{{1,3}}\ ?节|Section\ [A-D]\b)
      | (?P<type>(?:[单多不定]项?|非){{0,2}}(?:{PROBLEM_TYPES})[题題](?:$|[\ (（:：]|请考生)
          | [【\[]?(?:[课随]堂|课后|巩固|达标|基础|拓展|能力|当堂)(?:练习|训练|作业|检测|提升|巩固)[】\]]?[:：]?$)
      | (?:短文)?(?P<answered>改错|书面表达|读后续写|概要写作|应用文写作)(?![一-鿿])
      | (?P<elective>[【\[(（]?(?:\w\w{_DASH}{{1,2}})?选修\ ?\d[-—–－﹣:：][^\n。]{{2,30}}$|得\ ?分\s+[评阅]卷人)
    )""",
    re.VERBOSE | re.MULTILINE,
)
# The line above one of several texts to read.
TEXT_LABEL = re.compile(rf"(?:[(（]?[A-F][)）]?|(?:Passage|Text|Cloze) ?\w{{1,5}}|[(（][{NUMERALS}][)）])$")
# What a paper or a section says of itself, anywhere in its instructions.
STATED_COUNT = re.compile(r"(?:共|包括|含|(?<=题)有|[，,](?=\d+道小题)) ?(\d{1,3}) ?[个道]?小?[题題]")
STATED_MARKS = re.compile(r"(?:[(（共]|满分) ?\d+(?:\.\d+)? ?分")
# After its number, how a problem says that it brings its own text.
OWN_TEXT = re.compile(rf"\s*(?:{POINTS})?\s*阅读(?:下[面列]|以下|图文)?的?(?:材料|文字|短文|资料)")
OWN_FIGURE = re.compile(r"\s*(?:[利使]?用|根据|依据|观察|读)[下如右][图表]")  # or its own figure
# Anywhere in a problem, how it speaks of a text that stands before it.
REFERS_TO_TEXT = re.compile(
    r"[本上短原选全]文|文[中章]|材料[一二中]|[这本]首?[诗词]|(?i:\b(?:passage|text|author|writer|paragraph)\b)"
)
MARK_REFERENCE = re.compile("加[点點]|着重号|[画划畫劃].{0,2}[线線]|波浪[线線]|underlined")  # and of marked words
ORDERS_WORK = re.compile(f"{REQUEST}|[计口]算|化简|因式|解(?:下列|方程|不等式)")  # in a heading over formulas
NAMES_READING = re.compile("阅读|完[形型]|语言(?:文字|知识)?运用|材料|Reading|Cloze")
NAMES_TASK = re.compile(rf"{_TASKS}|[题題](?![目意])|Listening|Reading|Writing")

KEY_HEADING = re.compile(
    r"(?![【\[]?(?:答案|解析|解答)[】\]:：]|故)[^\n。，,？]{0,50}?"
    r"(?:参\s?考\s?答\s?案|參考答案|答\s?案|评[分阅卷](?:标准|参考|细则)|试题解析|参考解答|习题解答|详解详析|^Keys?|^Answers)"
    r"(?:[与及和、]?(?:试题)?(?:解析|详解|提示|评分\w{2}|\w{2}说明|部分))?[】\]:：)）]?(?: ?[(（][^\n]{1,12}[)）])?$"
)
ANSWER_MARK = re.compile(
    rf"[ \t]*(?:{_OPEN}(?:[^\W\d]{{0,4}}(?:答案|解析|详解|解答|分析|点评|点睛)"
    rf"|小问\d+详解|解|证明|考点|专题|导语|思路\w{{0,2}}){_CLOSE}"
    rf"|(?:(?:{_EXAMPLE}) ?[\d.]+ ?)?(?:参考|标准|正确)?"
    r"(?:答案(?:示例.?)?|解析|详解|解答|分析|题解|解题思路|解法?[一1]?|答(?![:：] ?(?:_|\n|$)))(?:[:： \t\n]|$)"
    r"|故选|故答案为|(?:Solution|Proof|Answer)\b)"
)
KEY = re.compile(_KEY)  # of a choice, or of a statement to judge
# After a number, as in a list of answers.
BARE_ANSWER = re.compile(
    rf"[ \t]*(?:(?:{_KEY})(?:[.．。]?$|[ \t;；。]+(?:$|\d|[【\[]|解)|[【\[\d]|\t)"
    r"|①\.|略。?$|(?:[(（]\w[)）] ?)?(?:解|答案)[:：])"
)
# A key that is written into its question, anywhere in a line.
_WRITTEN_KEY = rf"[A-E](?:[ 、,，][A-E]){{1,4}}|{_KEY}"
FILLED_IN = re.compile(
    rf"(?=[(（_])(?:(?<![A-Za-z\d图\n])(?:[(（][ \u3000]*(?P<last>{_WRITTEN_KEY})[ \u3000]*[)）][.．。]?$"
    rf"|(?:[(（][ \u3000]+|_{{2,}} ?)(?P<inner>{_WRITTEN_KEY})(?:[ \u3000]+[)）]| ?_{{2,}}))"
    rf"|^[(（][ \u3000]*(?P<first>{_KEY})[ \u3000]*[)）] ?(?=\d+[.．、]))",
    re.MULTILINE,
)
# Keys that stand together, searched for in a whole text: 1-5 ABCDA, a table that runs across,
# letters with no numbers, and 1B 2D or a table that runs down.
KEY_RANGE = re.compile(
    rf"(?P<first>[0-9](?<!\d\d)\d{{0,2}}) ?{_DASH}+ ?(?P<last>\d{{1,3}})?题?[ \t.．、:：]*"
    r"(?P<keys>[A-G√×TF](?:[ \t,，、]{0,2}[A-G√×TF]){1,39})(?![a-z])"
)
KEY_TABLE = re.compile(
    r"\n(?:[题題序] ?[号號][ \t]+|\t)?(?P<numbers>\d{1,3}(?:[ \t]+\d{1,3})+)[ \t]*"
    r"\n(?:(?P<head>答 ?案|选 ?项)[ \t]|\t)?(?P<keys>[^\n]+)"
)
KEY_LETTERS = re.compile(r"\n(?:[^\n\dA-Z]{0,10}[、:： ])?(?P<keys>[A-G](?:[ \t\n,，、]{0,2}[A-G]){3,})(?=\n|$)")
KEY_PAIR = re.compile(rf"(?P<number>\d{{1,3}})[.．、:： \t]*(?P<key>{_KEY})[ \t,，;；、。]*")
KEY_PAIRS = re.compile(
    rf"\n(?:(?P<bare>(?:\d{{1,3}}[ \t]*(?:{_KEY})[ \t,，;；、。]*)+)"
    rf"|(?![【答参])[^\n\d]{{1,10}}(?P<led>(?:\d{{1,3}}[.．、] ?(?:{_KEY})[ \t,，;；、。]*){{3,}}))(?=\n|$)"
)
# The words for a text's blanks, which may run together: 61 told62. its
KEY_WORD = re.compile(r"(?P<number>\d{1,3})[.．、]? ?[A-Za-z](?:\D*[A-Za-z])?")
KEY_WORDS = re.compile(
    r"\n[^\n\dA-Za-z]{0,10}(?P<words>(?:\d{1,3}[.．、]? ?[A-Za-z][A-Za-z'’/ \t,;，；]*+){3,})(?=\n|$)"
)

# The head of a table for a pupil's answers, or a section's number alone.
EMPTY_HEAD = re.compile(rf"(?:题 ?号(?:[ \t]+\d+)+|[{NUMERALS}]+[、.．] ?(?:\w{{2,4}}题[:： ]*)?)$")
BRACKETED_HEADING = re.compile(r"【[一-鿿]{2,12}】$")  # as in 【科学探究】
CAPTION = re.compile(r"[(（]?(?:图|.{0,6}(?:\d+ ?题|题 ?\d+)图?[)）]?$)")
# An option's letter, anywhere in a line.
OPTION = re.compile(r"(?:[(（](?=.[)）])|(?<![A-Za-z\\{_^∠△]))(?P<letter>[A-HＡ-Ｈ])(?: ?[.．、]|[)）])")
OPTION_LINE = re.compile(rf"[ \t]*(?:{OPTION.pattern}|[A-G][:：]|[B-G][ \t])")
PART = re.compile(r"[ \t]*(?:[(（](?:\d\d?|[ⅠⅡⅢⅣⅰⅱⅲIiVv]{1,3})[)）]|(?P<circled>[①-⑩]))")
MAIN_PART = re.compile(r"[(（]\d[)）]|(?:\d+ ?[-–—－] ?)?[ⅠⅡⅢⅣIV]{1,3}[.．、(（]")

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
    r"[AＡ](?:(?<![A-Za-z\\{_^].) ?[.．、]|(?<=[\s(（]A)[)）])(?s:.{1,400}?)"
    r"[BＢ](?:(?<![A-Z].) ?[.．、]|(?<=[\s(（]B)[)）])"
)
# How a task on a text opens, as in 阅读下面的材料，完成各题.
INSTRUCTION = re.compile(
    r"(?s:.{0,60}?)(?:根据(?:短文|所给)|(?:阅读|下[面列])\w{0,7}(?:材料|短文|文字|文言文|图文|对话|[唐宋][诗词])"
    r"|(?:完成|回答)(?:下[面列]|各|[问小]题)|假[定设如]你是|共 ?\d+ ?小?题)"
)
# How one closes, in folded text: with a request, or with options whose letters may have no stop.
CLOSING = re.compile(
    r"(?:根据|结合|上述|依据)(?:上述|以上)?(?:材料|所学|[全本]文)|简[述析评]|谈谈|[运所]用.{0,12}知识"
    r"|(?<![a-z])c[.、(一-鿿][^d]{1,80}(?<![a-z])d[.、(一-鿿]"
)
FOLDED_OPTIONS = re.compile(r"b(?<![a-z]b) ?[.、].{1,150}?c(?<![a-z]c) ?[.、].{1,150}?d(?<![a-z]d) ?[.、]")
FIGURE_REFERENCE = re.compile(
    r"(?=[如见左右下图圖fpdgmFPDGM])(?:[如见][左右上下]?[图圖](?![书画形片])"
    r"|(?<![以一])[左右下][图圖](?![书画形片像象])"
    r"|(?<![地视蓝意试企])[图圖](?:中|所示|示(?!法)|(?:[甲乙丙]|\d\d?| ?[(（][a-d甲乙][)）]) ?(?:[为是中]|所示))"
    r"|(?i:(?:figure|picture|diagram|graph|map)s? (?:below|above)|following (?:figure|picture|diagram)))"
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
    "答题[卡纸]|答[题卷]前|考生(?:务必|须|必须|应)|请考生|准考证|考试(?:结束|时间)|本试[卷题]|铅笔|签字笔|草稿纸|试题?卷上"
    r"|每小?[题空]|本(?:部分|大?题|卷)(?:共|包括)|题目要求|得 ?0 ?分|不得分"
    r"|演算步骤|最佳选项|多余选项|空白处|听下面|可能用到"
    r"|^(?:例[:：]|答案是[A-D]|注意事项)"
)
LISTENING = re.compile("听力|听下面|录音|(?i:listening)")  # anywhere in a heading
# The numbers in a shared text that change when a problem is inserted before it: 完成4～5题, and the blank __36__.
QUESTION_NUMBERS = re.compile(r"(?<!\d)\d++(?: ?[-~～〜—–－至到、,，] ?第?\d++){0,30}+ ?(?=小?题)|(?<=_) ?\d+ ?(?=_)")
_NUMBER_IN_BLANK = re.compile(r"_ ?\d+ ?_")
# How a text says that the next problems are about it, and perhaps which.
_DO, _FOLLOWING = "(?:完成|回答|作答|Questions |questions )", "(?<! )(?:[下后][面列]|以下)?的?"
_WHICH = (
    rf"{_FOLLOWING}(?:第? ?(?P<first>{_DIGITS})(?: ?(?:{_DASH}|[、,，和])+ ?第?(?P<last>{_DIGITS}))* ?[小问]?题"
    r"|(?:\w道?)?[各小]题)"
    rf"|(?<= )(?P<start>{_DIGITS}) ?(?:to|and|through|[-–]) ?(?P<stop>{_DIGITS})"
)
SHARES = re.compile(f"{_DO}(?:{_WHICH})")
# The same, or 回答下列问题. That counts only between two problems, since a problem also says it of its own parts.
LEADS_IN = re.compile(rf"{_DO}(?:{_WHICH}|(?<!作答){_FOLLOWING}问题(?=[。．.：:]?(?:\n|$)))")

PLACE_FOR_ANSWER = re.compile(f"{BLANK}|{BRACKETS}")
_MARKS = re.compile(rf"{POINTS}|[【\[][^\n]{{0,9}}选[修做]")
_ORDER = re.compile(
    r"(?:^|[\n,，.．。;；:：)）]|\d\W) ?试?"
    r"(?:求(?![和助职])|证明|计算(?![^:：\n]*[机器]|\n)|化简|已知|解(?:方程|不等式|下列))"
    r"|多少|[有是要用需了第]几[^何乎]|下列|说明理由|(?:[?？]|[为是于有] ?[.．。])\W*$"
)
_WORD_OF_ASKING = re.compile(
    rf"{QUESTION_MARK}|{REQUEST}|证明|證明|计算(?!机|方法|能力|公式)|計算(?!機)|化简|解(?:方程|不等式|下列)|下列|多少|是否"
    r"|述(?<=[简试阐论]述)|简要|为什么|出(?<=[写画指作]出)|回答|判断|试(?:问|用|说|确定|比较)"
    r"|请(?:你|说|问|用|根据|分析|结合|简|写)|说说|谈谈|概括(?![地来为性])|赏析|补写|仿写|写一篇|翻译成"
    + "".join(rf"|{verb}[^\n]{{2,40}}(?:原因|作用|影响|意义|特点|理由)" for verb in ("分析", "说明", "解释"))
    + "".join(rf"|{verb}(?<![A-Za-z]{verb})\b" for verb in ("Find", "Prove", "Show that", "Solve", "Calculate"))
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
    return bool(PLACE_FOR_ANSWER.search(text) or _MARKS.search(text) or CHOICES.search(text))


_LEADING_KEY = re.compile(
    rf"(?:\d+\W*?)?(?:{ANSWER_MARK.pattern})?\W*?(?P<letters>[A-G]{{1,5}})(?![^\n。;；【\t ]| \w)"
)


def without_question_numbers(text: str) -> str:
    return QUESTION_NUMBERS.sub("", text) if "题" in text or _NUMBER_IN_BLANK.search(text) else text


def stated_key(answer: str) -> str | None:
    """The letters with which an answer begins."""
    return found["letters"] if (found := _LEADING_KEY.match(answer)) else None
