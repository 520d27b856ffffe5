"""A drive and a site with what teachers have: papers with formulas and figures, slides, an archive, an attachment."""

import io

import pptx

from support.office_files import Mtef, equation_object, png, wmf, word_file
from support.sample_archives import zip_file
from support.sample_files import docx_file, saved
from support.word_sample import embedded, paragraph, picture, run, table
from support.workspaces import lesson

FIGURE, INSET = png("red"), png("blue")
SHARED = "已知正方体的棱长为 2，求它的外接球的表面积与内切球的体积之比是多少？"
_MTEF = Mtef()

PAPER = word_file(
    "".join(
        [
            paragraph("立体几何单元测试"),
            paragraph(run("一、选择题", "<w:b/>")),
            paragraph("1．圆锥的底面半径为", embedded("oleObject1"), "，母线长为 3，则它的侧面积是（ ）"),
            paragraph("A．π", "<w:r><w:tab/></w:r>", "B．2π C．3πD．4π"),
            paragraph("2．如图，三棱锥的三条侧棱两两垂直，求二面角的余弦值。"),
            paragraph(picture("image1")),
            paragraph("3．下表是三个圆柱的尺寸，形如", picture("image2", 20), "的是哪一个，求它的侧面积。"),
            table(["圆柱", "甲", "乙"], ["半径", "1", "2"]),
            paragraph(f"4．{SHARED}"),
            paragraph("5．已知棱台的高为", embedded("oleObject2", preview="image3"), "，求棱台的体积。"),
            paragraph("参考答案"),
            *(paragraph(f"{n}．【解析】{how}") for n, how in enumerate(["展开", "建系", "比较", "补形", "分割"], 1)),
        ]
    ),
    oleObject1=equation_object(_MTEF.equation(_MTEF.template(11, 0, "1", "2"))),
    oleObject2=equation_object(b"\5damaged"),
    image1=FIGURE,
    image2=INSET,
    image3=wmf((0x41B, bytes(8))),
)
OTHER_PAPER = docx_file(
    "高二期末试卷",
    "1．已知等差数列的首项为 1，公差为 3，求它的第十项。",
    f"2．{SHARED}",
    "3．已知圆锥的母线长为 5，高为 4，求圆锥的侧面积。",
)
MASKED = word_file(
    paragraph("竞赛报名须知")
    + paragraph("领队的身份证号是110101200803150012，请核对。")
    + paragraph(picture("image1")),
    image1=FIGURE,
)
MEMBER = "复数小结\n复数的模等于它在复平面内对应的点到原点的距离，共轭复数关于实轴对称。".encode()
ATTACHMENT_URL, ATTACHMENT = "http://down.test/download.jsp?id=3", docx_file("抛物线上的点到焦点与准线的距离相等。" * 3)
_NOTATIONS = r"""<script src="/MathJax.js?config=TeX-MML-AM_CHTML"></script>
    <p>记号约定 \(\newcommand{\RR}{\mathbb{R}}\)：全体实数记作 \(\RR\)，这个数列共有 $2005 $ 项，下面逐一说明。</p>
    <p>半圆是 `y=sqrt(1-x^2)`，其中 `x^2 le 1`，并且 `y ge 0`，这是常见的写法。</p>
    <p>$$\frac{a}{b}<br>=c$$</p>"""
WEB = {
    "http://down.test/": lesson(
        "通知", "本周的学案已经上传，请各位老师下载后使用。" * 5, [(ATTACHMENT_URL, "抛物线学案")]
    ),
    ATTACHMENT_URL: ("application/msword", ATTACHMENT),
    "http://down.test/notation": f'<meta charset="utf-8"><title>记号</title><article>{_NOTATIONS}</article>',
}


def _slides():
    deck = pptx.Presentation()
    for title, text in (("导数", "平均变化率"), ("切线", "割线的极限位置"), ("单调性", "导数的符号决定增减")):
        slide = deck.slides.add_slide(deck.slide_layouts[1])
        slide.shapes.title.text, slide.placeholders[1].text = title, text * 3
    deck.slides[1].shapes.add_picture(io.BytesIO(FIGURE), 0, 0, 2_000_000)
    return saved(deck)


def write_drive(drive):
    """Returns what to import: the drive, and one file beside it."""
    files = {
        "高二/几何/单元 测试#1.docx": PAPER,
        "备份/旧的/期末副本.docx": OTHER_PAPER,
        "高二/期末.docx": OTHER_PAPER,
        "高二/导数.pptx": _slides(),
        "报名.docx": MASKED,
        "资料.zip": zip_file({"单元/小结.txt": MEMBER}, "gbk"),
        '../单独"的.html': lesson("排列组合", "分类加法与分步乘法是两个基本的计数原理。" * 5).encode(),
    }
    for name, body in files.items():
        (drive / name).parent.mkdir(parents=True, exist_ok=True)
        (drive / name).write_bytes(body)
    return [drive, drive.parent / '单独"的.html']
