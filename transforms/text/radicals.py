"""Radicals that stand for the characters that they look like, as in the PDFs of macOS and old Chrome."""

import re
import unicodedata

# NFKC knows the Kangxi block of radicals, but not its supplement.
SUPPLEMENT = dict(
    zip(
        "⺁⺅⺇⺉⺊⺌⺍⺎⺐⺒⺓⺖⺗⺘⺙⺛⺜⺝⺠⺡⺣⺧⺨⺩⺫⺬⺭⺮⺰⺶⺼⺽⺾⻁⻂⻃⻄⻅⻆"
        "⻇⻈⻉⻊⻋⻌⻐⻑⻒⻓⻔⻖⻗⻘⻙⻚⻛⻜⻝⻠⻡⻢⻣⻤⻥⻦⻧⻨⻩⻪⻫⻬⻭⻮⻯⻰⻱⻲⻳⺟",
        "厂亻几刂卜小小兀尢巳幺忄心扌攵旡日月民氵灬牛犭王目示礻竹纟羊肉臼艹虎衤西西见角"
        "角讠贝足车辶钅长长长门阝雨青韦页风飞食饣首马骨鬼鱼鸟卤麦黄黾齐齐齿齿龙龙龟龟龟母",
        strict=True,
    )
)
# A form that is only ever part of a character looks unlike it, and a lesson on radicals means it.
_RADICAL = re.compile("[\u2e80-\u2fd5](?<![⺌⺍⺗⺜⺧⺩⺫⺬⺮⺶⺼⺽⻃⻇⻊⻗])")


def with_characters(text: str) -> str:
    """The text has the same length."""
    high_bytes = text.encode("utf-16-le", "surrogatepass")[1::2]  # a test that is several times as fast as the search
    if 0x2E not in high_bytes and 0x2F not in high_bytes:
        return text
    return _RADICAL.sub(lambda found: SUPPLEMENT.get(found[0]) or unicodedata.normalize("NFKC", found[0]), text)
