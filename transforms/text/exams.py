"""What a paper's name or a problem's source tag says of the exam: its year, region, sort and difficulty, folded."""

import re

NATIONAL = "全国"
# Each province, with the cities and districts whose papers circulate.
_PLACES = """
    北京 海淀 西城 东城 丰台 石景山 顺义 昌平 房山 人大附中
    天津 南开 滨海新区
    上海 浦东 徐汇 黄浦 静安 杨浦 闵行 虹口 松江 嘉定
    重庆 巴蜀中学
    河北 石家庄 唐山 保定 邯郸 衡水 沧州 邢台 张家口 秦皇岛 廊坊 承德
    山西 太原 运城 临汾 晋中 吕梁 长治 晋城
    内蒙古 呼和浩特 包头 赤峰 鄂尔多斯
    辽宁 沈阳 大连 鞍山 锦州 丹东 抚顺 葫芦岛
    吉林 长春 延边 通化
    黑龙江 哈尔滨 大庆 齐齐哈尔 牡丹江
    江苏 南京 苏州 无锡 常州 南通 扬州 镇江 泰州 盐城 徐州 淮安 连云港 宿迁 苏锡常镇
    浙江 杭州 宁波 温州 绍兴 嘉兴 湖州 金华 台州 丽水 衢州
    安徽 合肥 芜湖 蚌埠 安庆 马鞍山 阜阳 滁州 六安 淮北 淮南
    福建 福州 厦门 泉州 漳州 莆田 龙岩 宁德
    江西 南昌 九江 赣州 上饶 景德镇 宜春
    山东 济南 青岛 烟台 潍坊 淄博 临沂 济宁 泰安 威海 德州 聊城 菏泽 枣庄 滨州
    河南 郑州 洛阳 开封 南阳 新乡 安阳 信阳 许昌 商丘
    湖北 武汉 黄冈 襄阳 宜昌 荆州 十堰 孝感
    湖南 长沙 株洲 湘潭 衡阳 岳阳 常德 邵阳 郴州 长郡 雅礼
    广东 广州 深圳 佛山 东莞 珠海 汕头 惠州 湛江 茂名 肇庆 江门
    广西 南宁 桂林 柳州
    海南 海口 三亚
    四川 成都 绵阳 德阳 南充 宜宾 泸州 乐山 达州 遂宁
    贵州 贵阳 遵义
    云南 昆明 曲靖 玉溪
    西藏 拉萨
    陕西 西安 咸阳 宝鸡 榆林 渭南 汉中
    甘肃 兰州
    青海 西宁
    宁夏 银川
    新疆 乌鲁木齐
    香港
    澳门
    台湾 台北 高雄
"""
_PROVINCE_OF = {name: own.split()[0] for own in _PLACES.splitlines() for name in own.split()}
REGIONS = (NATIONAL, *dict.fromkeys(_PROVINCE_OF.values()))

# Every province's paper is headed 全国统一考试.
_NATIONAL = (
    r"全国(?!统一|普通|高考|各地|通用|版)|新(?:课标|高考) ?(?:[i123一二三]+(?![a-z\d轮])|卷)"
    r"|[甲乙丙]卷|大纲卷|[八九]省联考"
)
_NO_SOURCE = "[的人版]|师范|大学出版|教育出版|条约|会议|起义|事变|大屠杀"  # after a place
_REGION = re.compile(rf"{_NATIONAL}|({'|'.join(_PROVINCE_OF)})(?!{_NO_SOURCE})")
NAMES_EXAM = re.compile(r"[高中联统月会学选模]考|考试|[一二三]模|模拟|期[中末]|真题|调研|质检|[检监]测|竞赛|卷")
# The first that fits counts: 高考模拟 is no 高考. Nor is 高考复习.
_EXAMS = {
    "模拟": "模拟|[一二三]模|模考|适应性|[八九]省联考",
    "期末": "期末",
    "期中": "期中",
    "月考": "月考",
    "竞赛": "竞赛|联赛|奥赛",
    "中考": "(?<![期高初])中考(?!试|.{0,4}(?:复习|专题|[一二]轮))|初中(?:毕业|学业水平)",
    "高考": "(?<!新)高考(?!.{0,4}(?:复习|专题|[一二]轮))|高校招生|高等学校招生|(?:选择性|等级性?)考试|[甲乙丙]卷"
    r"|(?:全国|新课标|新高考) ?[i123]+(?![a-z\d轮])",
}
EXAMS = tuple(_EXAMS)
_EXAM_WORDS = {name: re.compile(words) for name, words in _EXAMS.items()}
# 2019 in 人教A版(2019) is a textbook's.
_YEAR = re.compile(
    r"(?<![\d版])(?<!版[( ])(?P<first>19[5-9]\d|20[0-4]\d|[012]\d(?= ?[-~—–－] ?\d\d ?(?:学年|[高初七八九])|届))"
    r"(?:年? ?[-~—–－至/]+ ?(?P<last>(?:19|20)\d\d|\d\d(?= ?(?:学年|[高初七八九]))))?(?!\d|\)?年?版|[字词题个例道米])"
)
_SPRING = re.compile("下学?期|第二学期|[一二三级]下|[(]下[)]|春")

_DIFFICULTIES = {"易": "容易|较易|简单|基础|易|低", "中": "中等|中档|适中|一般|中", "难": "较难|困难|偏难|难|高"}
DIFFICULTY = re.compile("|".join(f"({words})" for words in _DIFFICULTIES.values()))
_IN_BRACKETS = re.compile(r"[(\[【](?:难度:?)?(容易|较易|简单|易|中等|中档|适中|较难|困难|难)题?[)\]】]")


def stated_year(name: str) -> int | None:
    """Of a school year such as 2023-2024, the year in which the term begins. A span of years has none."""
    if not (found := _YEAR.search(name)):
        return None
    first, last = (int(year) + 2000 * (len(year) == 2) for year in (found["first"], found["last"] or found["first"]))
    if not 0 <= last - first <= 1 or (first < 2000 and not NAMES_EXAM.search(name)):
        return None
    return last if _SPRING.search(name) else first


def stated_region(name: str) -> str | None:
    """A place in a name may be its topic, so it counts only alone, or beside a year or a word for an exam."""
    if (name in REGIONS or NAMES_EXAM.search(name) or _YEAR.search(name)) and (found := _REGION.search(name)):
        return _PROVINCE_OF.get(found[1], NATIONAL)
    return None


def stated_exam(name: str) -> str | None:
    is_named = NAMES_EXAM.search(name) or _YEAR.search(name)
    return next((exam for exam, words in _EXAM_WORDS.items() if words.search(name)), None) if is_named else None


def stated_difficulty(name: str) -> str | None:
    return difficulty_of(found[1]) if (found := _IN_BRACKETS.search(name)) else None


def difficulty_of(word: str) -> str | None:
    return tuple(_DIFFICULTIES)[(found.lastindex or 0) - 1] if (found := DIFFICULTY.match(word)) else None
