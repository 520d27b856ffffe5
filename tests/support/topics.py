"""Training sets and pages for the tests of relevance and classification."""

from functools import cache
from pathlib import Path
from tempfile import TemporaryDirectory

import pyarrow as pa

from kesou.inputs.training_set import Sample, TrainingSet
from kesou.inputs.word_lists import Lexicon
from kesou.samples import read_training_set
from kesou.scaffold import create_workspace
from kesou.storage.schemas import DOCUMENTS
from kesou.storage.workspace import Workspace
from kesou.transforms.segment.tokens import segment
from kesou.transforms.text.analyser import load_analyser
from support.workspaces import pack_samples

PROBLEMS = {
    "数列": "已知等差数列 $\\{a_n\\}$ 中 $a_3=7$，公差 $d=2$，求通项公式。",
    "解析几何": "求椭圆 $\\frac{x^2}{9}+\\frac{y^2}{5}=1$ 的离心率和焦点坐标。",
    "立体几何": "正三棱柱的底面边长为 2，求侧棱与底面所成的角和二面角的大小。",
    "统计": "用分层抽样抽取容量为 50 的样本，求样本的平均数和方差。",
}
NEWS = [
    "市长昨天到开发区调研，要求有关部门加快项目建设，为企业发展提供更好的服务，今年前三季度全市投资同比增长8%。",
    "在昨晚的半决赛中，客队凭借加时赛的一粒点球淘汰了东道主，主教练赛后称赞了门将的表现，球迷高唱队歌庆祝。",
    "这位歌手将在下个月举办巡回演唱会，她在发布会上透露，新专辑已经录制完成，还邀请了神秘嘉宾。",
]
RECIPES = [
    "番茄炒蛋：鸡蛋打散，番茄洗净切块。锅中倒入食用油，先炒鸡蛋，再放入番茄翻炒，加盐和白糖即可出锅。",
    "可乐鸡翅：鸡翅冷水下锅焯水，捞出备用。锅中倒油，小火煎至金黄，加入生抽、料酒和可乐，大火收汁。",
    "清炒白菜：白菜洗净切片，葱姜蒜切末。锅中倒入食用油爆香，放入白菜大火翻炒，加盐和生抽，出锅装盘。",
    "土豆炖牛肉：牛肉切块焯水，加入料酒、生抽和葱姜，小火炖煮一小时，放入土豆，加盐，大火收汁出锅。",
]


def analyser():
    return load_analyser(Lexicon())


def maths(course="数学"):
    return [Sample(f"{course}:{n}", text, "", course, chapter) for n, (chapter, text) in enumerate(pack_samples())]


@cache
def maths_packs(*packs):
    with TemporaryDirectory() as folder:
        create_workspace(Path(folder), packs or ["junior-math", "senior-math"])
        return read_training_set(Workspace.open(folder))


def loose(texts):
    return [Sample(f"topic/{number}.txt", text) for number, text in enumerate(texts)]


def training_set(samples=(), rejected=(), terms=()):
    chapters = tuple(sample for sample in samples if sample.chapter)
    return TrainingSet(tuple(samples), chapters, tuple(loose(rejected)), tuple(terms), bool(samples))


def tokens(*pages):
    """A page is its text, or a dict with any of title, text and headings."""
    rows = [{"text": page} if isinstance(page, str) else page for page in pages]
    rows = [{"key": key, "title": "", "text": "", "headings": [], "media": [], **row} for key, row in enumerate(rows)]
    return segment(pa.Table.from_pylist(rows, DOCUMENTS), analyser().lexicon)
