"""The screen for personal data, which every document passes once, before anything is derived from it.

A list of people is withheld whole. A lone ID number is masked, and a list beside a lesson is left out of it.
"""

import re
from bisect import bisect_left
from collections.abc import Iterator
from functools import lru_cache
from itertools import islice

from kesou.storage.id_numbers import ID_IN_ADDRESS, ID_NUMBER, MOBILE_NUMBER, OLD_ID_NUMBER
from kesou.transforms.reading.document import Document, Medium
from kesou.transforms.reading.html.outlinks import Link
from kesou.transforms.text.background import tagger

# How many people make a list. A notice may well name a few people to call, and a statistics problem a few pupils.
WITH_NUMBERS, WITH_PHONES = 3, 5
IN_A_COLUMN, WITH_MARKS_UNDER_HEADER, WITH_MARKS_ANNOUNCED, WITH_MARKS = 3, 4, 5, 8
IN_AN_EXERCISE, IN_A_FIGURE = 11, 2
# In characters: how far a name stands from its number, and a question from the table that it asks about.
NAME_DISTANCE, QUESTION_DISTANCE = 80, 150
MAX_ROWS = 60  # that are read below a header
MAX_MARK = 900  # the highest total of a college entrance examination

LIST_OF_PEOPLE = "looks like a list of people with their marks, or their ID, student or phone numbers"

_HAN = "一-鿿"
_SURNAMES = (
    "王李张刘陈杨黄赵吴周徐孙马朱胡郭何林高罗郑梁谢宋唐许韩邓冯曹彭曾肖田董潘袁蔡蒋余于杜叶程魏苏吕丁任卢姚沈钟姜崔谭陆范汪廖石金"
    "韦贾夏付傅方邹熊白孟秦邱侯江尹薛闫阎段雷龙黎史陶贺毛郝顾龚邵万覃武钱戴严欧莫孔向常汤康易乔赖文施洪辛柯庄温倪葛芦牛樊兰殷颜"
    "邢安齐伍庞鲁聂章岳翟詹申耿关焦俞左柳甘祝包宁尚符舒阮纪梅童凌毕季裴霍涂成苗谷盛曲翁冉骆蓝路游靳管柴蒙鲍华喻祁蒲房滕屈饶解牟"
    "艾尤时穆农司卓古吉缪简车项连麦褚娄窦戚岑景党宫费卜冷晏席卫米柏宗瞿桂佟应臧闵苟邬边卞姬师仇栾隋商刁沙荣巫寇桑郎甄丛仲虞敖巩"
    "佘池查麻苑迟邝官封谈匡鞠惠荆乐冀郁胥储原栗燕楚鄢劳奚皮蔺楼盘闻厉伊海花强帅屠朴盖廉禹井祖巴卿狄计索宣晋初容扈晁芮阙戈伏鹿薄雍"
    "張劉陳楊黃趙吳孫馬羅鄭謝許韓鄧馮蕭葉蘇呂鍾盧蔣賴莊顏湯"
)
# The first character is matched before what precedes it is tested, which lets the search skip ahead.
_NAME = re.compile(
    rf"[{_SURNAMES}上诸](?:(?<![{_HAN}].)|(?<=班.)|(?<=(?:姓名|学生|家长|系人|主任).))"
    rf"(?:[{_HAN}*＊×]{{1,2}}?|[ \u3000]{{1,2}}[{_HAN}]|(?<=[欧司上诸])[阳马徒官葛][{_HAN}]{{1,2}})"
    rf"(?=[^{_HAN}*＊×]|$|同学|的?(?:电话|手机|身份|家长|联系|成绩|总分|学号|语文|数学|英语))"
)
_DOTTED_NAME = re.compile(rf"·(?<=[{_HAN}]{{2}}·)[{_HAN}]{{2,6}}(?=[ \t])")
# Under a header that says so, a name needs no common surname.
_NAME_CELL = re.compile(
    rf"[{_HAN}][{_HAN}*＊× ]{{1,4}}|[{_HAN}]+[·•.][{_HAN}·•.]+"
    r"|(?i:wang|li|zh?ang|liu|chen|yang|huang|zhao|wu|zhou|xu|sun|ma|zhu|hu|guo|he|lin|gao|luo),? [A-Z][A-Za-z -]+"
)
# The people of exercises and of programming lessons.
_PLACEHOLDER = re.compile(
    "[张張]三|李四|王五|[赵趙马马钱周]六|[孙钱田赵陈]七|[周孙王]八|[吴周]九|[郑吴]十|.(?:老师|同学|先生|师傅)"
    "|小.|.*[甲乙丙戊]|[甲乙丙戊].*|(?:学生|同学|选手).|[合总]计|总分|平均.*"
)
# 姓名 anywhere, or 学生, 考生, 名字 or name as a whole cell. It too begins with its first character.
_NAME_HEADER = re.compile(
    r"[姓学學考名Nn](?:(?<=姓)[ \u3000]*名(?![、。和及与等])"
    r"|(?<![^\s,，|].)(?:(?<=[学學考])生|(?<=名)字|(?<=[Nn])ame)(?=[\s,，|]))"
)
# Words that say that numbers are someone's marks, ranks or student numbers; and others that do so atop a column.
_MARKS = re.compile(r"成 ?[绩績]|[总總得评] ?分|分[数數]|名 ?次|排 ?名|[班级级校年]排|[学學考座] ?[号號]|学籍|考证")
_MARKS_HEADER = re.compile(
    rf"{_MARKS.pattern}|[语語国國] ?文|[数數] ?[学學]|英 ?[语語]|物理|化学|生物|政治|历史|地理|等[级第]"
    r"|期[中末]|月考|[笔面]试|报名号|绩点|身份证|(?i:score|marks?\b|rank)"
)
_ROLE = re.compile("作者|[教老导讲]师|主讲|执教|[诗词]人|[学作画]家|人物|[球队动演]员|皇帝")
# An exercise asks something, and asks it about the data.
_ASKS = re.compile(
    r"[?？]|(?<![要需请])求|计算(?!机)|[请试](?:你|根据|分析|写|判断|比较|用)|[(（]\s*[)）]|__|例如|INSERT|SELECT"
)
_ABOUT_DATA = re.compile(
    "中位|众数|[方极]差|标准差|平均|[概频]率|百分|统计[图量]|数据|样本|相关系数|回归|[谁哪]|多少|函数|公式|排序|筛选|单元格|SELECT|INSERT"
)
# A number that is no part of a date, a time, a class's name or a formula.
_MARK = re.compile(
    r"(?<![\da-zA-Z./-])(?<!\d[:：])(?:[A-Z]{1,2}(?=\d{6}))?\d+(?:\.\d\d?)?(?![\da-zA-Z./%年月日点时班课周届-]|[:：]\d|分钟)"
)
_GRADE = re.compile(r"(?<!\S)(?:[A-E][+-]?|优秀?|良好?|不?[合及]格|第[一二三四五六七八九十]+名)(?!\S)")
_RESULT = re.compile(r"\d分(?!钟)|第\d+名")
# Sentences, and the entries of a bibliography.
_PROSE = re.compile(rf"[。？]|[{_HAN}]{{12}}|[{_HAN}\]］〕] ?[．.]|出 ?版 ?社")

# One cheap scan finds the long numbers. Masked digits still tell a list of people.
_LONG_NUMBER = re.compile(r"[0-9０-９*＊][0-9０-９*＊xXｘＸ×-]{2}[0-9０-９*＊xXｘＸ× -]{7,}[0-9０-９*＊xXｘＸ×]")
_NARROW = str.maketrans("０１２３４５６７８９＊ｘＸ×", "0123456789*xX*")
_ID = re.compile(rf"(?<!\d)(?<!\d\.){ID_NUMBER}(?!\d)")
_ANY_ID = re.compile(rf"(?<!\d)(?<!\d\.)(?:{ID_NUMBER}|{OLD_ID_NUMBER})(?!\d)")
_SPEAKS_OF_ID = re.compile("身份[证證]|[证證]件号")
_MASKED_ID = re.compile(r"(?<![\d*xX])(?=[\d*xX]{15,19}(?![\d*xX]))(?:\d{2,14}[*xX]{4,}|[*xX]{6,}\d{3})[\dXx]*")
_PHONE = re.compile(rf"(?<![\d.])(?:86-?)?(?:{MOBILE_NUMBER}|1[3-9]\d[ -]?[*xX]{{4}}[ -]?\d{{4}})(?!\d)")
_LANDLINE = re.compile(r"(?<![\d.])0\d{2,3}-\d{7,8}(?!\d)")
_ID_IN_ADDRESS = re.compile(ID_IN_ADDRESS)
_SEVENTEEN_DIGITS = re.compile("[0-9][0-9]{16}")  # an address is ASCII
_ID_IN_MARKUP = re.compile(rf"(?<![\w./-]){ID_NUMBER}(?![\w./-])".encode())
_DIGITS_AS_ZEROS = bytes.maketrans(b"123456789", b"0" * 9)
_TAG = re.compile(r"</?[A-Za-z][^<>]*>")


def screen(document: Document, url: str, surroundings: str = "", markup: bytes = b"") -> Document:
    """The document without personal data.

    `surroundings` is what the file holds beside its text, such as side columns, and `markup` a web page's source.
    """
    if _names_a_person(url):
        return withheld(document, "its name holds an ID number")
    if lists_people(document.text, document.title):
        return withheld(document, LIST_OF_PEOPLE)
    links = screen_links(document.links)
    if surroundings and lists_people(surroundings):
        if document.state == "list_page" or not document.text:
            return withheld(document, "looks like a list of people")
        links, document.redacted = [link for link in links if not any(_names(link.anchor))], True

    def masked(text: str) -> str:
        document.redacted |= (clean := mask(text)) != text
        return clean

    masked(surroundings)  # only to learn whether the stored bytes hold a number
    document.redacted |= links != document.links or _hides_people(markup, document.unshown_text if markup else "")
    document.links, document.title, document.text = links, masked(document.title), masked(document.text)
    for addresses in (document.pagers, document.attachments, document.embedded):
        addresses[:] = [address for address in addresses if not _names_a_person(address)]
    document.script_pager = document.script_pager and masked(document.script_pager)
    document.author = document.author and masked(document.author)
    media = [Medium(each.type, each.url, masked(each.caption)) for each in document.media]
    document.media = [medium for medium in media if not _names_a_person(medium.url)]
    document.redacted |= len(media) != len(document.media)
    if document.redacted:
        document.headings = list(map(mask, document.headings))
    return document


def screen_links(links: list[Link]) -> list[Link]:
    """Without the links whose address holds an ID number, and without the texts that tell who a person is."""
    targets, anchors = "\n".join([link.target for link in links]), "\n".join([link.anchor for link in links])
    if not (_SEVENTEEN_DIGITS.search(targets) or _LONG_NUMBER.search(anchors)):
        return links
    return [
        Link(link.target, "") if _identifies(link.anchor) else link
        for link in links
        if not _names_a_person(link.target)
    ]


def mask(text: str) -> str:
    """Stars for each ID number, and for the phone numbers on its line. The length stays, and so every offset."""
    if not (runs := list(_LONG_NUMBER.finditer(text))):
        return text
    pieces: list[str] = []
    done, id_number = 0, _id_pattern(text)
    for run in runs:
        if run.start() >= done and id_number.search(_digits(text, run)):
            start, end = text.rfind("\n", 0, run.start()) + 1, text.find("\n", run.end()) % (len(text) + 1)
            line = list(text[start:end])
            narrow = text[start:end].translate(_NARROW)
            for number in (*id_number.finditer(narrow), *_PHONE.finditer(narrow)):
                line[number.start() : number.end()] = "*" * len(number[0])
            pieces += text[done:start], "".join(line)
            done = end
    return "".join([*pieces, text[done:]]) if pieces else text


def lists_people(text: str, title: str = "") -> bool:
    return _lists_numbers(text) or _tabulates_marks(text) or _lists_marks(text, title)


def has_roster_cells(text: str) -> bool:
    """Whether a figure has the headers and names of a list of people, in any order: OCR drops and reorders cells."""
    has_headers = _NAME_HEADER.search(f"{text}\n") and _MARKS_HEADER.search(text)
    return bool(has_headers and len(set(_names(text))) >= IN_A_FIGURE and _MARK.search(text))


def _hides_people(markup: bytes, unshown: str) -> bool:
    """Whether scripts, comments, attributes or form fields hold what a download of the page would give away."""
    if unshown and lists_people(unshown):
        return True
    # Finding a literal is ten times as fast as a pattern's search.
    zeroed, end = markup.translate(_DIGITS_AS_ZEROS), 0
    while (start := zeroed.find(b"0" * 17, end)) >= 0:
        if _ID_IN_MARKUP.match(markup, start):
            return True
        end = start + 17
    for encoding in ("utf-8", "gb18030"):
        if "姓名".encode(encoding) in markup:
            return lists_people(_TAG.sub("\t", markup.decode(encoding, "ignore")))
    return False


def names_in(label: str) -> set[str]:
    """What may be people's names in a short text, such as a query or a file's name, where no table gives them away."""
    tagged = [word for word, tag in tagger().tag(label, True) if tag.startswith("nr") and word[0] in _SURNAMES]
    # The segmenter may leave a surname apart from a given name that is also a word.
    starts = [re.search(f"{word}[{_HAN}]{{0,{2 * (len(word) == 1)}}}", label) for word in tagged]
    names = {*_names(label), *(start[0] for start in starts if start and 2 <= len(start[0]) <= 3)}
    return {name for name in names if not (_PLACEHOLDER.fullmatch(name) or re.match("高[一二三]", name))}


def withheld(document: Document, reason: str) -> Document:
    title = "" if _identifies(document.title) else _LONG_NUMBER.sub("…", document.title)
    links = [Link(link.target, "") for link in screen_links(document.links)]
    return Document(title, document.filetype, links=links, state="personal_data", reason=reason, redacted=True)


def _names_a_person(url: str) -> bool:
    return bool(_SEVENTEEN_DIGITS.search(url) and _ID_IN_ADDRESS.search(url))


def _identifies(label: str) -> bool:
    """Whether a short text has an ID number, or a name beside a phone number or a masked one."""
    numbers = " ".join(_digits(label, run) for run in _LONG_NUMBER.finditer(label))
    is_telling = _MASKED_ID.search(numbers) or _PHONE.search(numbers)
    return bool(_ID.search(numbers) or (is_telling and _NAME.search(label)))


def _id_pattern(text: str) -> re.Pattern[str]:
    return _ANY_ID if _SPEAKS_OF_ID.search(text) else _ID


def _digits(text: str, run: re.Match[str]) -> str:
    return text[max(0, run.start() - 2) : run.end()].translate(_NARROW)


def _lists_numbers(text: str) -> bool:
    """Whether several different ID or phone numbers stand beside names, or under a column of names."""
    runs = list(_LONG_NUMBER.finditer(text))
    if not runs:
        return False
    column, id_number = _NAME_HEADER.search(text), _id_pattern(text)
    # Places, since masked numbers may all look the same.
    ids: set[str | int] = set()
    phones: set[str] = set()
    tabulated: set[str | int] = set()
    names: set[int] = set()
    for run in runs:
        digits = _digits(text, run)
        found_ids = id_number.findall(digits) or [run.start() for _ in _MASKED_ID.findall(digits)]
        found_phones = _PHONE.findall(digits)
        before, after = max(0, run.start() - NAME_DISTANCE), run.end() + NAME_DISTANCE
        row = text[before : run.start()].rpartition("\n")[2] + text[run.end() : after].partition("\n")[0]
        if column is not None and column.start() < run.start() and not re.search("[。？]", row):
            # An office's landline is public; only a table of names makes it a person's.
            tabulated.update(found_ids or found_phones or _LANDLINE.findall(digits))
        if found_ids or found_phones:
            ids.update(found_ids)
            phones.update(found_phones)
            names.update(name.start() for name in _NAME.finditer(text, before, after))
        has_numbers = len(ids) >= WITH_NUMBERS or len(phones) >= WITH_PHONES
        if len(tabulated) >= WITH_NUMBERS or (has_numbers and len(names) >= WITH_NUMBERS):
            return True
    return False


def _tabulates_marks(text: str) -> bool:
    """Whether a table has a column of names and one of marks, whatever the names and the marks look like."""
    for found in islice(_NAME_HEADER.finditer(text), MAX_ROWS):
        start = text.rfind("\n", 0, found.start()) + 1
        header, *lines = text[start : start + MAX_ROWS * NAME_DISTANCE].split("\n")[:MAX_ROWS]
        separator = next((mark for mark in "\t|," if mark in header), None)
        titles = re.sub(r"姓\s+名", "姓名", header).split(separator)
        column = next((n for n, title in enumerate(titles) if _NAME_HEADER.search(f"{title.strip()} ")), None)
        marks = [n for n, title in enumerate(titles) if n != column and _MARKS_HEADER.search(title)]
        if column is None or not marks:
            continue
        people, end, others = set(), start + len(header), 0
        for line in lines:
            cells = dict(enumerate(cell.strip() for cell in line.split(separator)))
            name, values = cells.get(column, ""), " ".join(cells.get(n, "") for n in marks)
            if len(cells) != len(titles) and not _NAME_CELL.fullmatch(name) and not _PROSE.search(line):
                # OCR joins and parts cells.
                name, values = next(_names(line), ""), line
            if _NAME_CELL.fullmatch(name) and (re.search(r"\d", values) or _GRADE.search(values)):
                people.update([name] * (not _PLACEHOLDER.fullmatch(name)))
                end = text.find(line, end) + len(line)
                if len(people) > 1 and _MASKED_ID.search(values):
                    return True
            elif (others := others + 1) > len(people) + 2:
                break
        if len(people) >= (IN_AN_EXERCISE if _is_exercise(text, start, end) else IN_A_COLUMN):
            return True
    return False


def _lists_marks(text: str, title: str) -> bool:
    """Whether a run of different names stands beside marks, ranks or student numbers, in any layout."""
    candidates = [*_NAME.finditer(text), *(_DOTTED_NAME.finditer(text) if "·" in text else ())]
    candidates = [name for name in candidates if not _MARKS_HEADER.fullmatch(name[0])]  # 成 is also a surname
    for run in _runs(sorted(candidates, key=re.Match.start)):
        start, end = run[0].start(), run[-1].end()
        above, below = text[max(0, start - QUESTION_DISTANCE) : start], text[end : end + QUESTION_DISTANCE]
        has_header = bool(_NAME_HEADER.search(above) and _MARKS_HEADER.search(above + below))
        if _is_exercise(text, start, end):
            least = IN_AN_EXERCISE
        elif has_header:
            least = WITH_MARKS_UNDER_HEADER
        elif _MARKS.search(f"{title}\n{above}{text[start:end]}"):
            least = WITH_MARKS_ANNOUNCED
        elif _RESULT.search(text, start, end):
            least = WITH_MARKS
        elif _ROLE.search(above) or _has_headlines(text[start:end], len(run)):
            continue
        else:
            least = WITH_MARKS
        if len({name[0] for name in run}) < least:
            continue
        # A table on its side has its numbers in the lines below the names.
        offset = max(0, start - NAME_DISTANCE // 4)
        table = text[offset : end + (5 * len(run) if has_header else 0) + NAME_DISTANCE // 2]
        values = [offset + mark.start() for mark in _MARK.finditer(table) if _is_mark(mark[0])]
        values += (grade.start() for grade in _GRADE.finditer(table) if has_header)
        people = [name for name in run if _is_name(name[0]) and (has_header or _is_beside(name, values))]
        if len({name[0] for name in people}) >= least and len(values) >= len(people) * 0.6:
            return True
    return False


def _is_exercise(text: str, start: int, end: int) -> bool:
    around = f"{text[max(0, start - QUESTION_DISTANCE) : start]}\n{text[end : end + QUESTION_DISTANCE]}"
    return bool(_ASKS.search(around) and _ABOUT_DATA.search(around))


def _has_headlines(rows: str, count: int) -> bool:
    """Whether the names are those of authors, as in a table of contents or a list of articles."""
    phrases = re.findall(rf"[{_HAN}]{{6,}}", rows)
    return 2 * sum(not re.search("[中小大]学$|学[校院]$", phrase) for phrase in phrases) >= count


def _runs(names: list[re.Match[str]]) -> Iterator[list[re.Match[str]]]:
    """Names that follow each other as a table's do: closely, and with no prose between."""
    run: list[re.Match[str]] = []
    for name in names if len(names) >= WITH_MARKS_UNDER_HEADER else ():
        gap = (run[-1].end(), name.start()) if run else (0, 0)
        if gap[1] - gap[0] > 3 * NAME_DISTANCE or (_PROSE.search(name.string, *gap) and not _is_row(name, *gap)):
            yield from [run] * (len(run) >= WITH_MARKS_UNDER_HEADER)
            run = []
        run.append(name)
    yield from [run] * (len(run) >= WITH_MARKS_UNDER_HEADER)


def _is_row(name: re.Match[str], start: int, end: int) -> bool:
    """A table's cell may hold a sentence, such as a teacher's comment, and a short sentence may state a result."""
    is_result = end - start <= NAME_DISTANCE // 2 and _RESULT.search(name.string, start, end) is not None
    return is_result or "\t" in name.string[max(0, name.start() - 1) : name.end() + 1]


def _is_beside(name: re.Match[str], values: list[int]) -> bool:
    following = bisect_left(values, name.end())
    return any(-20 <= place - name.end() <= 12 for place in values[max(0, following - 1) : following + 1])


def _is_mark(number: str) -> bool:
    """A mark, a rank or a student number, but no year."""
    return len(number.partition(".")[0]) > 4 or float(number) <= MAX_MARK


def _names(text: str) -> Iterator[str]:
    return filter(_is_name, _NAME.findall(text))


@lru_cache(1 << 12)
def _is_name(word: str) -> bool:
    """Many words begin with a surname, such as 方差 and 江苏. The dictionary knows them."""
    word = "".join(word.split())
    (first, tag), *_ = tagger().tag(word, False)
    return not _PLACEHOLDER.fullmatch(word) and (first != word or tag.startswith("nr"))
