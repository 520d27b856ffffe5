import shutil
from datetime import date

import pytest

import kesou
from support.inked_papers import paper_with_a_group, paper_with_answers
from support.library import publish
from support.office_files import word_file
from support.sample_pdfs import pdf_pages
from support.served import served
from support.teachers_drive import FIGURE, WEB, write_drive
from support.word_sample import STYLED, paragraph, picture
from support.workspaces import build, store

HOSTILE = '<script>alert(1)</script><img src=x onerror="alert(1)">'
PAGES = [
    {
        "title": "等差数列的前 $n$ 项和",
        "text": "等差数列的求和公式是 $S_n=\\frac{n(a_1+a_n)}{2}$。\n等差数列用倒序相加法求和。",
        "kind": "教案",
        "chapters": ["senior-math/数列"],
        "published": date.today(),
    },
    {"title": "椭圆", "text": "椭圆的方程 $" + "+".join(["x^2"] * 60) + "=1$", "chapters": ["senior-math/解析几何"]},
    {
        "url": 'http://school.test/"><b>?a=1&b=2',
        "title": f"陷阱{HOSTILE}",
        "text": f"陷阱 $\\text{{{HOSTILE}}}\\href{{javascript:alert(1)}}{{x}}$ {HOSTILE}",
        "kind": HOSTILE,
        "chapters": [f"<i>课/{HOSTILE}"],
    },
    {"url": "file:///home/teacher/%E5%90%91%E9%87%8F.docx", "text": "平面向量的数量积", "filetype": "docx"},
    {"url": "javascript:alert(1)", "title": "陷阱二", "text": "陷阱"},
    {"title": "资料导航", "state": "list_page"},
    {"title": "转载", "state": "duplicate", "duplicate_of": "http://school.test/0"},
    {"title": "长篇", "text": "\n".join(f"第{n}段，" + "很长的课文。" * 100 for n in range(70))},
    *(
        {"title": f"数列练习{n}", "text": "数列的习题", "kind": "试题", "chapters": ["senior-math/数列"]}
        for n in range(12)
    ),
]


@pytest.fixture(scope="session")
def school_library(tmp_path_factory):
    root = tmp_path_factory.mktemp("library")
    (root / "courses/senior-math").mkdir(parents=True)
    (root / "courses/senior-math/terms.txt").write_text("[解析几何]\n椭圆\n[数列]\n等差数列\n", "utf-8")
    publish(root, PAGES, links=[(5, 0), (5, 8), (5, 9)])
    return root


@pytest.fixture(scope="session")
def client(school_library):
    with served(school_library) as client:
        yield client


@pytest.fixture(scope="session")
def drive_library(tmp_path_factory):
    """Built for real from a drive and a crawl, of which only the raw pages are left. Copy it before changing it."""
    root, drive = tmp_path_factory.mktemp("library"), tmp_path_factory.mktemp("server-secret") / "共享"
    kesou.import_paths(root, write_drive(drive))
    store(root, WEB)
    shutil.rmtree(drive.parent)
    build(root)
    return root


@pytest.fixture(scope="session")
def drive(drive_library):
    with served(drive_library) as client:
        yield client


@pytest.fixture(scope="session")
def styled(tmp_path_factory):
    """A paper with all that plain text does not show, a picture that is lost, and a figure that was never there."""
    root, drive = tmp_path_factory.mktemp("library"), tmp_path_factory.mktemp("drive")
    lost = paragraph("2．请说出", picture("gone", 20), "的笔顺。（2分）") + paragraph(
        "3．如图，说出这个字的部首。（2分）"
    )
    (drive / "字词.docx").write_bytes(
        word_file(paragraph("1．如图，解释加点的词。（2分）") + STYLED + lost, image1=FIGURE)
    )
    kesou.import_paths(root, [drive])
    build(root)
    with served(root) as client:
        yield client


@pytest.fixture(scope="session")
def printed_library(tmp_path_factory):
    root, drive = tmp_path_factory.mktemp("library"), tmp_path_factory.mktemp("drive")
    (drive / "力学.pdf").write_bytes(paper_with_answers())
    (drive / "号码.pdf").write_bytes(pdf_pages([("1．校验身份证号11010519491231002X，求它的末位。", 20, 700, 12)]))
    (drive / "河流.pdf").write_bytes(paper_with_a_group())
    (drive / "文字.txt").write_text("1．求抛物线的焦点。\n2．求抛物线的准线。", "utf-8")
    kesou.import_paths(root, [drive])
    build(root)
    return root


@pytest.fixture(scope="session")
def printed(printed_library):
    with served(printed_library) as client:
        yield client
