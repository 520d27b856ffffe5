"""The adverts and signatures that publishers put into their papers. A sentence that only speaks of one stays."""

import re

from kesou.transforms.text.problem_patterns import BLANK, BRACKETS, QUESTION_MARK

_PUBLISHER = (
    r"(?:学[^\w\s，。]{0,2}科[^\w\s，。]{0,2}网|菁优网|组卷网|高考资源网|21世纪教育网?"
    r"|(?i:(?:www\.)?(?:z\W?x\W?x\W?k|jyeoo|ks5u|21-?cn-?jy)(?:\W?com)?))"
)
_STANDS_APART = r"(?<![^\s。！？．.!?）)】_])"
ADVERT = re.compile(
    # An invitation, to the end of its line.
    rf"{_STANDS_APART}(?:更多[^\n。]{{0,16}}?)?(?:请|欢迎|扫码)?(?:关注|搜索|加入?|添加)?(?:微信)?(?:公众号|QQ群)"
    r"(?=[:：【「]|[^\n。，]{0,24}?[，,]?(?:获取|领取|免费|下载))"
    rf"(?![^\n]*(?:{BRACKETS}|{BLANK}|{QUESTION_MARK}))[^\n]{{1,60}}$"
    rf"|[\[【]来源[:：]\s*{_PUBLISHER}+[\]】]"
    rf"|{_STANDS_APART}(?:声明[:：]\s*试题解析著作权属|原创精品资源){_PUBLISHER}[^\n]{{0,120}}$"
    rf"|{_PUBLISHER}(?:版权所有|[（(]北京[)）]股份有限公司)"
    rf"|{_STANDS_APART}{_PUBLISHER}+\s*$",
    re.MULTILINE,
)
# Each advert has one of these, and looking for them costs a tenth as much.
_HINT = re.compile(r"[网群号育]|[zZ]\W?[xX]|[jJ][yY]|5[uU]")


def adverts_in(text: str) -> list[re.Match[str]]:
    return list(ADVERT.finditer(text)) if _HINT.search(text) else []


def without_adverts(text: str) -> str:
    return ADVERT.sub("", text) if _HINT.search(text) else text
