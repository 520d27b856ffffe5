import pytest

import kesou
from kesou.transforms.text.folding import fold
from kesou.transforms.text.problem_patterns import Asking, asks
from kesou.transforms.text.school import stated_by
from support.workspaces import build, store

PROSE = "<p>把首项与末项配成一对，每一对的和都相等，所以前几项的和等于对数乘以每一对的和。{}</p>"


@pytest.mark.parametrize(
    ("title", "stated"),
    [
        ("初二数学习题课教案（北师大版）", ("教案", "八年级", "北师大版")),
        ("人教版A版高中一年级 期中试卷", ("试题", "高一", "人教A版")),
        ("7年级导学案 华师大版", ("讲义", "七年级", "华东师大版")),
        ("國二數學講義 康軒版", ("讲义", "八年级", "康轩版")),
        ("高三微课", ("视频", "高三", None)),
        ("函数PPT", ("课件", None, None)),
        ("把我国一些成绩提高一些：2023年级会", (None, None, None)),
    ],
)
def test_what_a_name_states(title, stated):
    assert stated_by(title)[:3] == stated


@pytest.mark.parametrize(
    ("text", "surest"),
    [
        ("水的沸点是____。", Asking.SURELY),
        ("最大的数是（　　）", Asking.SURELY),
        ("已知圆的半径，求面积。", Asking.PROBABLY),
        ("老师请同学们回答。", Asking.PERHAPS),
        ("学校要求调用 main()，见 a.php?id=2。", 0),
    ],
)
def test_a_text_asks_as_surely_folded_or_not(text, surest):
    for spelling in (text, fold(text)):
        assert max((least for least in Asking if asks(spelling, least)), default=0) == surest


def test_a_page_is_described_by_its_breadcrumb_and_its_text(tmp_path):
    parts = "".join(f"<p>教学{part}</p>{PROSE.format(part)}" for part in ("目标", "重点", "过程"))
    bodies = {
        "crumbs": f'<p><a href="/">首页</a> > 苏教版 > 高二 > 教案</p><h1>数列求和</h1>{PROSE.format("") * 3}',
        "list": "".join(f'<li><a href="/p/{n}">等差数列的第{n}个常见的求和方法</a></li>' for n in range(30)),
        "plan": parts,
        "quiz": "<p>公差是多少？A.1 B.2 C.3 D.4</p>" * 3,
        "video": "<h1>数列求和</h1><video src=a.mp4></video>",
    }
    store(tmp_path, {f"http://a.example/{name}": f"<meta charset=utf-8><body>{body}" for name, body in bodies.items()})
    build(tmp_path)
    assert kesou.open(tmp_path).sql("SELECT kind, grade, edition FROM pages ORDER BY url").fetchall() == [
        ("教案", "高二", "苏教版"),
        *((kind, None, None) for kind in ("列表", "教案", "试题", "视频")),
    ]
