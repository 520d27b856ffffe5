"""The built-in courses, on a drive of all subjects."""

import csv
import shutil
from itertools import compress
from urllib.parse import unquote

import numpy as np
import pytest

import kesou
from kesou import subject_training
from kesou.courses import evaluate_workspace
from kesou.inputs.packs import LEVELS, PACKS, course_title, named_packs, pack_titles
from kesou.samples import read_training_set
from kesou.scaffold import create_workspace
from kesou.storage.workspace import Workspace
from kesou.transforms.classify.course_model import Training
from kesou.transforms.classify.documents import Documents
from kesou.transforms.classify.features import analyse
from kesou.transforms.classify.names import ChapterNames
from kesou.transforms.classify.subjects import MODEL_FILE, number_of
from kesou.transforms.text.school import COMBINED, SUBJECTS, stated_subject
from support.sample_files import docx_file
from support.topics import PROBLEMS, RECIPES, analyser
from support.workspaces import build, lesson, store

PHYSICS = [
    "质量为2kg的物块在水平拉力作用下由静止开始运动，动摩擦因数为0.2，求它的加速度。",
    "带电粒子垂直进入匀强磁场，求它做圆周运动的半径和周期。",
    "电源的电动势为6V，内阻为1Ω，求通过电阻的电流和路端电压。",
]
CHEMISTRY = [
    "写出氯气与氢氧化钠溶液反应的离子方程式，并指出氧化剂。",
    "常温下用0.1 mol/L的盐酸滴定氨水，求恰好反应时溶液中离子浓度的大小顺序。",
    "写出乙酸与乙醇发生酯化反应的化学方程式，并写出产物的一种同分异构体。",
]
SOLIDS = {
    "求底面半径为3、高为4的圆锥的体积和表面积。": "空间几何体的表面积与体积",
    "在三棱锥P-ABC中，M、N是PA、PB的中点，求证：MN∥平面ABC，平面PAB⊥平面ABC。": "空间中的平行与垂直",
    "在正方体中建立空间直角坐标系，用法向量求二面角的余弦值。": "空间向量、空间角与距离",
}
VAGUE = "下列说法正确的是（ ）A.甲大于乙 B.甲等于乙 C.甲小于乙 D.无法判断"
DRIVE = {
    "物理组/第10章电磁感应/题.docx": [*PHYSICS, VAGUE],
    "历史文件/甲.docx": [*PROBLEMS.values(), VAGUE],
    "物理组/理综.docx": [*PHYSICS, *CHEMISTRY],
    "化学组/乙.docx": [VAGUE, "比较甲、乙两图，说明你的理由。"],
    "初中部/丙.docx": [f"{text}请画图。" for text in PHYSICS],
    "丁.docx": list(SOLIDS),
    "戊.docx": ["某人存入银行一笔钱，求五年后的本利和。\n【考点】对数与对数函数", PROBLEMS["统计"]],
}
STRAYS = {
    "CSS margin-top": "The margin-top property sets the top margin of an element. p { margin-top: 25px; } Default: 0",
    "数学函数": "本类别含有电子表格的各个函数。要打开函数向导，请在菜单中选择“插入”，然后单击所需的单元格。",
    "番茄炒蛋": RECIPES[0],
}


def write_paper(file, problems):
    file.parent.mkdir(parents=True, exist_ok=True)
    file.write_bytes(docx_file(*"\n".join(f"{n}. {text}" for n, text in enumerate(problems, 1)).split("\n")))


def built(root, *courses):
    create_workspace(root, courses)
    for name, problems in DRIVE.items():
        write_paper(root / "drive" / name, problems)
    kesou.import_paths(root, [root / "drive"])
    store(root, {f"http://a.test/{n}": lesson(*page) for n, page in enumerate(STRAYS.items())})
    build(root, "topic.filter=false")
    return root


def filed(root, name, column):
    rows = kesou.open(root).sql(f"SELECT url, {column} FROM passages ORDER BY url, number").fetchall()
    return [value for url, value in rows if name in unquote(url)]


@pytest.fixture(scope="module")
def bare(tmp_path_factory):
    return built(tmp_path_factory.mktemp("bare"))


@pytest.fixture(scope="module")
def senior(tmp_path_factory):
    return built(tmp_path_factory.mktemp("senior"), "senior", "education")


@pytest.mark.parametrize("level", LEVELS)
def test_a_level_is_nine_titled_packs_whose_samples_are_in_their_syllabus(tmp_path, level):
    assert sorted(stated_subject(course_title(pack)) for pack in named_packs([level])) == sorted(SUBJECTS)
    create_workspace(tmp_path, [level])
    packs = read_training_set(Workspace.open(tmp_path))
    assert {(s.course, s.chapter) for s in packs.chapters} == {(h.course, h.chapter) for h in packs.headings}
    assert packs.skipped == ()


def test_the_model_of_subjects_is_that_of_the_packs():
    assert all("model-written" in (PACKS / pack / "README.md").read_text("utf-8").lower() for pack in pack_titles())
    with np.load(MODEL_FILE) as stored:
        assert stored["digest"] == subject_training.digest(subject_training.labelled_texts()), subject_training.__doc__


@pytest.mark.parametrize(
    ("name", "subject"),
    [
        ("物理组", "物理"),
        ("2021年北京中考道德与法治", "政治"),
        ("高三生物理科班", "生物"),
        ("数学(物理类)", "数学"),
        ("理科综合", COMBINED),
        ("化学与生物", COMBINED),
        *((name, None) for name in ("历史文件", "深度强化学习", "微生物", "网卡的物理地址", "政治学习")),
    ],
)
def test_what_a_name_states(name, subject):
    assert stated_subject(name) == subject


def test_a_subject_needs_no_course(bare):
    assert filed(bare, "题.docx", "subject") == ["物理"] * 4
    assert filed(bare, "甲.docx", "subject") == ["数学"] * 5
    assert filed(bare, "乙.docx", "subject") == ["化学"] * 2
    assert filed(bare, "理综.docx", "subject") == ["物理"] * 3 + ["化学"] * 3
    assert filed(bare, "a.test", "subject") == [None] * 3


def test_english_is_a_subject_only_with_questions():
    story = "When I was ten, my father took me to the river and taught me how to wait for the fish. " * 20
    question = "What can we learn about the author? A. He was shy. B. He was proud. C. He was bored. D. He was kind. "
    texts = analyse(analyser(), [(story, ""), (story + 2 * question, "")])
    assert Documents.of_texts(texts).subjects.tolist() == [0, number_of("英语")]


def test_names_and_tags_are_believed_and_teach(senior):
    assert {"电磁感应" in chapter for chapter in filed(senior, "题.docx", "chapter")} == {True}
    assert filed(senior, "戊.docx", "section")[0] == "对数与对数函数"
    assert filed(senior, "戊.docx", "chapter") == ["函数", "统计"]
    taught = {(c.course, unquote(c.url).rpartition("/")[2]) for c in evaluate_one(senior, "数列").learned}
    assert taught == {("senior-physics", "题.docx"), ("senior-math", "戊.docx")}


@pytest.mark.parametrize(
    ("name", "chapter"),
    [
        ("专题三函数", "函数"),
        ("二次函数", "函数"),
        ("正弦型函数", "三角与三角函数"),
        ("生成函数", None),
        ("辅导数学", None),
    ],
)
def test_the_longest_heading_or_term_in_a_name_decides(senior, name, chapter):
    training_set = read_training_set(Workspace.open(senior))
    (named,) = ChapterNames("senior-math", training_set).find([name]).chapters
    assert list(compress(training_set.courses()["senior-math"], named)) == [chapter] * bool(chapter)


def test_sections(senior):
    assert filed(senior, "丁.docx", "section") == list(SOLIDS.values())


def test_education_has_only_what_no_other_course_has(senior):
    assert filed(senior, "a.test", "chapter") == [None] * 3
    assert filed(senior, "甲.docx", "chapters")[:4] == [[f"senior-math/{chapter}"] for chapter in PROBLEMS]
    assert filed(senior, "丙.docx", "chapters") == [["education/物理"]] * 3


def evaluate_one(root, chapter):
    with (root / "test.csv").open("w", encoding="utf-8", newline="") as file:
        csv.writer(file).writerows([("chapter", "text"), (chapter, PROBLEMS["数列"])])
    return evaluate_workspace(Workspace.open(root), root / "test.csv")[0]


def test_a_subject_s_text_in_that_subject_s_course_is_no_miss(senior):
    assert evaluate_one(senior, "education/数学").accuracy == 1
    assert evaluate_one(senior, "education/物理").accuracy == 0


def test_a_correction_fits_and_refiles_one_subject(tmp_path, monkeypatch):
    root, fitted, fit = built(tmp_path, "senior-math", "senior-physics", "senior-chemistry"), [], Training.__init__
    monkeypatch.setattr(Training, "__init__", lambda *given: (fitted.extend(given[1].courses()), fit(*given))[1])
    (root / "corrections.csv").write_text(
        f"url,course,chapter\n{(root / 'drive' / '丁.docx').as_uri()},senior-math,数列\n", "utf-8"
    )
    assert build(root, "topic.filter=false")["classify"].worked == 3
    assert fitted == ["senior-math"] and filed(root, "丁.docx", "chapter") == ["数列"] * 3


def test_a_school_s_syllabus_replaces_the_pack(tmp_path):
    create_workspace(tmp_path, ["senior-physics", "junior-math", "senior-math"])
    (own := tmp_path / "courses" / "高中数学").mkdir()
    (own / "syllabus.txt").write_text("一、数列\n二、复数", "utf-8")
    read = read_training_set(Workspace.open(tmp_path))
    assert list(read.courses()) == ["junior-math", "senior-physics", "高中数学"]
    assert read.skipped == ("courses/senior-math is not used: courses/高中数学 replaces it",)
    shutil.move(own / "syllabus.txt", tmp_path / "courses" / "senior-math" / "syllabus.txt")
    assert read_training_set(Workspace.open(tmp_path)).courses()["senior-math"] == ["数列", "复数"]
