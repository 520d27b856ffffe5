"""Personal names in Chinese text, and whether each is a famous person's, a stock name of exercises or anybody's."""

import re
from collections.abc import Iterable, Iterator
from functools import lru_cache
from itertools import chain
from typing import NamedTuple

from kesou.transforms.text.background import tagger

HAN = r"[^\W\d\x00-\xff]"  # any letter but a Latin one: a range of characters takes milliseconds to compile
_COMMON_SURNAMES = (
    "王李张刘陈杨黄赵吴周徐孙马朱胡郭何林高罗郑梁谢宋唐许韩邓冯曹彭曾肖田董潘袁蔡蒋余于杜叶程魏苏吕丁任卢姚沈钟姜崔谭陆范汪廖石金"
    "韦贾夏付傅方邹熊白孟秦邱侯江尹薛闫阎段雷龙黎史陶贺毛郝顾龚邵万覃武钱戴严欧莫孔汤康乔赖施洪柯庄温倪葛樊殷颜邢伍庞鲁聂岳翟詹耿"
    "張劉陳楊黃趙吳孫馬羅鄭謝許韓鄧馮蕭葉蘇呂鍾盧蔣賴莊顏湯"
)
_OTHER_SURNAMES = (
    "向常易文辛芦牛兰安齐章申关焦俞左柳甘祝包宁尚符舒阮纪梅童凌毕季裴霍涂成苗谷盛曲翁冉骆蓝路游靳管柴蒙鲍华喻祁蒲房滕屈饶解牟"
    "艾尤时穆农司卓古吉缪简车项连麦褚娄窦戚岑景党宫费卜冷晏席卫米柏宗瞿桂佟应臧闵苟邬边卞姬师仇栾隋商刁沙荣巫寇桑郎甄丛仲虞敖巩"
    "佘池查麻苑迟邝官封谈匡鞠惠荆乐冀郁胥储原栗燕楚鄢劳奚皮蔺楼盘闻厉伊海花强帅屠朴盖廉禹井祖巴卿狄计索宣晋初容扈晁芮阙戈伏鹿薄雍"
)
SURNAMES = _COMMON_SURNAMES + _OTHER_SURNAMES
# Characters that given names are often made of.
_GIVEN = (
    "伟刚勇毅俊峰强军平保东文辉力明永健世广志义兴良海山仁波宁贵福生龙元国胜祥才武新利清飞彬富顺信子杰涛昌成康星光天达"
    "安岩茂进林坚彪博诚敬震振壮思群豪心邦承乐绍松善厚庆磊民友裕哲江超浩亮政谦亨奇轮翰朗伯宏言若鸣朋斌梁栋维启克伦翔旭"
    "鹏泽晨辰士建家致树炎德泰盛雄琛钧冠策腾楠榕风航弘秀娟英华慧巧美娜静淑惠珠翠雅芝玉萍红娥玲芬芳燕彩春菊兰凤洁梅琳素"
    "云莲真环雪荣爱妹霞香月莺媛艳瑞凡佳嘉琼勤珍贞莉桂娣叶璧璐娅琦晶妍茜秋珊莎锦黛青倩婷姣婉娴瑾颖露瑶怡婵雁蓓仪荷丹蓉"
    "眉君琴蕊薇菁梦岚苑婕馨瑗琰韵融园艺咏卿聪澜纯毓悦昭冰爽琬茗羽希欣飘育滢馥筠柔竹霭凝晓欢霄枫芸菲寒伊亚宜可姬舒影荔"
    "枝丽阳妮宝贝初程梵恒鸿桦骅剑娇纪宽灵媚琪晴容睿烁堂唯威雯苇萱阅彦宇雨洋忠宗曼紫逸贤蝶菡绿蓝儿烟梓涵轩诺然沐昊皓铭"
    "熙彤诗语桐芯宸奕墨一依亦辛歆钰玥珂璇琨瑜瑄璟珺玮瑛琅煜炜烨焱灿熠燚鑫淼森晗昕昀曦晖晟昱暄旻景智杭柏栩棠槿樱楷权锐"
    "锋铮钦镇铠凯恺悠恬慕懿忆念恩惜意愉敏捷扬卓越远逍遥迪骏驰骁骐麒麟鹤鲲翼翊羿霖霏霆霜沛沁汐洛淇渊源润涓溪滨瀚潇漫澄"
    "湘浚泓津芷茹荃莹萌葳蔚蕾芮苒苏菱萧蔓蕙茵荟苗芊妙姝姗婧嫣娆妤姿如尧禹舜尚少小晋冬夏朝夕京川岳峻崇嵩峥巍帆帅兵正立"
    "书礼孝学金银长传继先向守宪显耀誉谊谨祺祎禾秉穗竣笑筱简绮绣缘聿胤臻艾迎连逊阔韬颜偉軍傑濤瑋華麗靜穎儀誠軒瑩鈺銘凱"
    "賢慶龍鳳蘭雲詩語綺南圆野攀虎根旺培跃奎魁彰钢铁喜双田甜贺臣献登满全昆滔劲靖芹朵果豆伶俐桃杏棋童钊镜锡沙湛凌炳焕烈"
    "熹"
)
# Surnames of two characters, and the first parts of many Yi and Tibetan names.
_LONG_SURNAMES = (
    "欧阳|司马|司徒|上官|诸葛|皇甫|夏侯|吉克|吉木|曲比|曲木|沙马|阿苏|海来|扎西|次仁|格桑|洛桑|旦增|尼玛|达瓦|索朗"
)
_INITIALS = SURNAMES + "".join(name[0] for name in _LONG_SURNAMES.split("|"))
RELATIVE = "家长|监护人|妈妈|爸爸|爷爷|奶奶|[父母]亲|父母|外[公婆]"

_SYLLABLE = "(?:[zcs]h|[b-df-hj-np-tw-z])?(?:[iu]?(?:a[io]|ei|ou|[aeo]ng|[ae]n|[aeo])|[iu]ng?|ui|iu|er|[iu])"
# What follows a name that stands apart, as in a table or before a remark.
APART = re.compile(rf"[\t\n]|[ :：,]{{0,9}}[\d(（]|[:：](?![“「])|$|的?(?:同学|{RELATIVE})")
# The first character is matched before what precedes it is tested, which lets the search skip ahead. A name that stands
# apart may have any given name, or stars for it. In a sentence it needs a usual one, and a surname that is also
# a common word must begin a phrase.
_CANDIDATE = re.compile(
    rf"""[{_INITIALS}](?:(?<!{HAN}.)(?<=[{SURNAMES}])(?:
            (?:{HAN}|[*＊×]){{1,2}}?(?={APART.pattern}) | (?:[{_GIVEN}*＊×]{{1,2}}|[ \u3000]{{1,2}}[{_GIVEN}])(?!{HAN}))
      | (?<=[{_COMMON_SURNAMES}])(?<![^\W\d班生名和与是][于何曾任方高金石白万段余程钱龙莫])[{_GIVEN}]{{1,2}}
      | (?<!{HAN}.).(?<={_LONG_SURNAMES}){HAN}{{1,2}})""",
    re.VERBOSE,
)
_ROMANISED = re.compile(rf"[B-DF-HJ-NP-TW-Z]h?[aeiou]{{1,3}}(?:ng?)?,? (?=[A-Z])(?i:(?:{_SYLLABLE}){{1,2}})\b")
STOCK = re.compile(
    "[张張]三|李四|王五|[赵趙马钱周]六|[孙钱田赵陈]七|[周孙王]八|[吴周]九|[郑吴]十|李[华雷]|韩梅梅|[王李张刘]小?[明红]|小."
    "|Li (?:Ming|Hua|Lei)|Han Meimei|Zhang San|Li Si|Wang Wu|.*[甲乙丙丁戊]|[甲乙丙丁戊]|(?:学生|同学|选手)."
    "|高[一二三].?|.(?:老师|同学|先生|女士|师傅|主任|校长|阿姨|大[叔爷妈]|某+|×+)|[合总]计|总分|平均.*"
)
_CONTEXT = 3  # characters on each side that decide whether a name's ends belong to other words


class Name(NamedTuple):
    start: int
    end: int
    text: str


@lru_cache(1 << 16)
def is_famous(name: str) -> bool:
    return bool(tagger().has_word(name.rpartition("·")[2]))


def find_names(text: str) -> Iterator[Name]:
    """The names of real people: those in characters, and then those in pinyin."""
    return confirmed(candidates(text), text)


def candidates(text: str) -> list[Name]:
    """What may be names, quickly and without regard to the words around them."""
    found = chain(_CANDIDATE.finditer(text), _ROMANISED.finditer(text))
    return [Name(*match.span(), match[0]) for match in found if _may_be_name(match[0])]


def confirmed(names: Iterable[Name], text: str) -> Iterator[Name]:
    """Those that begin and end where words do. The last character may be the sentence's, as in 王磊学习."""
    for start, end, _ in names:
        offset = max(0, start - _CONTEXT)
        words = tagger().tokenize(text[offset : end + _CONTEXT], "default", False)
        edges = {offset + edge for _, *span in words for edge in span}
        end -= end not in edges
        if start in edges and end in edges and end - start > 1 and _may_be_name(text[start:end]):
            yield Name(start, end, text[start:end])


def has_form_of_name(word: str) -> bool:
    """Also true of stock names, of famous ones and of words such as 高峰 and 白雪."""
    is_usual = not word[1:].strip(_GIVEN) or (len(word) == 2 and tagger().tag(word)[0][1].startswith("nr"))
    return 2 <= len(word) <= 3 and word[0] in SURNAMES and is_usual and not word.startswith("高一")


@lru_cache(1 << 16)
def _may_be_name(word: str) -> bool:
    """Many words begin with a surname, such as 方差 and 江苏. The dictionary knows them, and it knows famous people."""
    if STOCK.fullmatch(word):
        return False
    if tagger().has_word(word := word.replace(" ", "").replace("\u3000", "")):
        return bool(tagger().tag(word, False)[0][1].startswith("nr"))
    is_rare_name = word[0] in _COMMON_SURNAMES and not tagger().has_word(word[:2])
    return word.isascii() or word[-1] in f"{_GIVEN}*＊×" or is_rare_name or word[:2] in _LONG_SURNAMES
