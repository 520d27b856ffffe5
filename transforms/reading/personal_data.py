"""Lists of people with ID or phone numbers, which schools publish by mistake."""

import re

MIN_PEOPLE = 3
# A notice may well name a few people to call.
MIN_CONTACTS = 5
NAME_DISTANCE = 80

# One cheap scan finds the candidates. Masked digits still tell a list of people.
_LONG_NUMBER = re.compile(r"[0-9０-９][0-9０-９]{2}[0-9０-９*＊ -]{8,}[Xx]?")
_NARROW = str.maketrans("０１２３４５６７８９＊", "0123456789*")
_ID_NUMBER = re.compile(
    r"(?<![\d.])[1-8]\d{5} ?(?:(?:19|20)\d\d(?:0[1-9]|1[0-2])(?:0[1-9]|[12]\d|3[01]) ?(?:\d{3}[\dXx]|\*{4})"
    r"|\*{8}\d{3}[\dXx])(?!\d)"
)
_PHONE_NUMBER = re.compile(r"(?<![\d.])(?:86-?)?1[3-9]\d[ -]?(?:\d{4}|\*{4})[ -]?\d{4}(?!\d)")
_LANDLINE = re.compile(r"(?<![\d.])0\d{2,3}-\d{7,8}(?!\d)")
_SURNAMES = (
    "王李张刘陈杨黄赵吴周徐孙马朱胡郭何林高罗郑梁谢宋唐许韩邓冯曹彭曾肖田董潘袁蔡蒋余于杜叶程魏苏吕丁任卢姚沈钟姜崔谭陆范汪廖石金"
    "韦贾夏付傅方邹熊白孟秦邱侯江尹薛闫段雷龙黎史陶贺毛郝顾龚邵万覃武钱戴严欧莫孔向常汤張劉陳楊黃趙吳孫馬羅鄭謝許韓鄧馮蕭葉蘇呂"
)
_NAME = re.compile(
    rf"(?:(?<![一-鿿])|(?<=姓名|学生|家长|系人|主任))[{_SURNAMES}] ?[一-鿿*]{{1,3}}(?:(?![一-鿿])|的?[电手身家联])"
)
_SENTENCE_END = re.compile("[。？]")
_NAME_COLUMN = re.compile(r"姓 ?名(?![、，。和及与等])")


def lists_people(text: str) -> bool:
    """Whether several different numbers stand beside names, or under a column of names."""
    runs = list(_LONG_NUMBER.finditer(text))
    column = _NAME_COLUMN.search(text) if runs else None
    ids: set[str] = set()
    phones: set[str] = set()
    tabulated: set[str] = set()
    names: set[int] = set()
    for run in runs:
        digits = text[max(0, run.start() - 1) : run.end()].translate(_NARROW)
        found_ids, found_phones = _ID_NUMBER.findall(digits), _PHONE_NUMBER.findall(digits)
        before, after = max(0, run.start() - NAME_DISTANCE), run.end() + NAME_DISTANCE
        row = text[before : run.start()].rpartition("\n")[2] + text[run.end() : after].partition("\n")[0]
        if column is not None and column.start() < run.start() and not _SENTENCE_END.search(row):
            # An office's landline is public; only a table of names makes it a person's.
            tabulated.update(found_ids or found_phones or _LANDLINE.findall(digits))
        if found_ids or found_phones:
            ids.update(found_ids)
            phones.update(found_phones)
            names.update(name.start() for name in _NAME.finditer(text, before, after))
        has_numbers = len(ids) >= MIN_PEOPLE or len(phones) >= MIN_CONTACTS
        if len(tabulated) >= MIN_PEOPLE or (has_numbers and len(names) >= MIN_PEOPLE):
            return True
    return False


def without_numbers(title: str) -> str:
    return _LONG_NUMBER.sub("…", title)
