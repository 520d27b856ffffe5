"""Words that stand for what a problem is or where it is filed, and spellings that must not hide a match."""

from datetime import date

import pytest

from support.drives import Drive, prose
from support.served import read, served, texts
from support.workspaces import write_samples

RECENT = date.today().year - 1
OPTIONS = "（  ）\nA．1  B．2  C．3  D．4"
SALT = "醋酸钠溶液显碱性，氯化铵溶液显酸性，比较溶液中各离子浓度的大小"
CELL = "锌片和铜片插入稀硫酸，电子从负极流向正极，写出电极反应式"
EXAM = [
    "一、选择题",
    *(f"{n}．{prose(n, 1)}小球的速度是{OPTIONS}" for n in range(1, 11)),
    "二、解答题",
    f"11．{prose(11, 1)}求木块的加速度。\n【答案】2",
    f"12．{prose(12, 1)}求粒子的半径。",
    "三、选考题",
    f"13．{prose(13, 1)}求气体的压强。",
]
FILES = {
    f"物理组/高考真题/{RECENT}山东.txt": EXAM,
    "物理组/2015浙江期末.txt": [
        f"1．（2012·广州·一模）{prose(21, 1)}{SALT}，小球的速度是{OPTIONS}\n【答案】AB\n【难度】0.3",
        f"2．★☆☆{prose(22, 1)}求小球的速度。",
        f"3．{prose(23, 1)}求小车的速度。",
    ],
    "化学组/甲.txt": [f"1．{SALT}，正确的是{OPTIONS}", f"2．{CELL}，正确的是{OPTIONS}"],
    "化学组/乙.txt": [
        f"1．{SALT}，正确的应是{OPTIONS}",
        f"2．常温下有一瓶醋酸钠溶液，求其中离子浓度之比。{prose(5, 1)}",
    ],
    "数学组/椭圆.txt": [
        "1．求椭圆的方程。\n【解析】方程为 x^2/4+y^2=1，即 x^2/4+y^2=1。",
        f"2．{prose(7, 2)}已知椭圆 x^2/4+y^2=1，求离心率。",
        "3．求等差数列的和。它远离中心，心率加快。",
    ],
    "杂/笔记.txt": [
        "子曰：温故①而知新，人不知而不愠（yùn），不亦君子乎。",
        "沿著數軸看絕對値。",
        "胆矾是 CuSO₄·5H₂O，含 SO₄²⁻。",
        "2H₂+O₂===2H₂O",
    ],
}


@pytest.fixture(scope="module")
def drive(tmp_path_factory):
    drive = Drive(tmp_path_factory.mktemp("named"))
    write_samples(
        drive.root, [("盐类的水解", SALT), ("原电池与电解池", CELL), ("有机物", "乙烯与苯的加成和取代")], "化学"
    )
    course = drive.root / "courses" / "化学"
    (course / "syllabus.txt").write_text(
        "第一章 盐类的水解\n第二章 原电池与电解池\n第三章 有机物\n第四章 胆矾\n", "utf-8"
    )
    (course / "terms.txt").write_text("[原电池与电解池]\n盐桥\n", "utf-8")
    (drive.root / "terms.txt").write_text("椭圆\n离心率\n等差数列\n", "utf-8")
    for name, lines in FILES.items():
        drive.write(name, "\n".join(lines))
    drive.night()
    return drive


def found(drive, query="", **options):
    hits = drive.library.search(query, unit="problem", limit=50, **options).hits
    return [(hit.url.rpartition("/")[2][:4], hit.passage_label) for hit in hits]


def test_a_problems_own_source_outranks_its_papers_and_only_a_stated_difficulty_counts(drive):
    columns = "problem_type, year, region, exam, difficulty, has_answer"
    rows = drive.library.sql(
        f"SELECT {columns} FROM passages WHERE url LIKE '%/2015%' AND type = 'problem' ORDER BY number"
    )
    assert rows.fetchall() == [
        ("多选题", 2012, "广东", "模拟", "难", True),
        ("解答题", 2015, "浙江", "期末", "易", False),
        ("解答题", 2015, "浙江", "期末", None, False),
    ]
    assert found(drive, year=2012) == found(drive, "region:广东") == found(drive, difficulty="难") == [("2015", "1")]


@pytest.mark.parametrize(
    ("query", "labels"),
    [
        (f"{RECENT} 山东 物理 解答题", "11 12 13"),
        (f"{RECENT}年山东省 大题 带答案", "11"),
        ("近三年 高考 加速度", "11"),
        ("物理压轴题", "12"),
    ],
)
def test_plain_words_match_a_problems_fields(drive, query, labels):
    assert sorted(found(drive, query)) == [(str(RECENT), label) for label in labels.split()]
    results = drive.library.search(query)
    assert (results.total, results.partial, results.did_you_mean) == (1, False, None)


def test_a_paper_is_found_by_the_source_of_one_of_its_problems(drive):
    assert drive.library.search(region="广东", year=2012).total == 1


def test_a_chapters_name_or_term_finds_what_is_filed_there(drive):
    for query, chapter in (("盐类水解", "盐类的水解"), ("盐桥", "原电池与电解池"), ("电解池", "原电池与电解池")):
        hits = drive.library.search(query, unit="problem").hits
        assert [hit.chapter for hit in hits] == [chapter] * len(found(drive, chapter=chapter)) != []
    assert drive.library.search("盐桥").partial and not found(drive, '"盐类水解"')


@pytest.mark.parametrize(
    "query",
    ["温故而知新", "不愠，不亦君子乎", "沿着", "绝对值", "CuSO4·5H2O", "SO4^2-", "2H2+O2=2H2O"],
)
def test_a_spelling_does_not_hide_a_match(drive, query):
    for typed in (query, f'"{query}"'):
        results = drive.library.search(typed)
        assert ([hit.folder for hit in results.hits], results.partial) == (["共享/杂"], False)


@pytest.mark.parametrize(("typed", "meant"), [("tuoyuan lixinlv", "椭圆 离心率"), ("dcsl", "等差数列")])
def test_pinyin_and_initials_are_read_as_known_words(drive, typed, meant):
    assert drive.library.search(typed).did_you_mean == meant


def test_a_phrase_is_highlighted_across_a_notes_mark(drive):
    (hit,) = drive.library.search("温故而知新").hits
    assert [hit.snippet[start:end] for start, end in hit.snippet_marks] == ["温故①而知新"]


def test_a_formula_in_a_stem_outranks_one_in_a_solution(drive):
    assert [label for _, label in found(drive, "x^2/4+y^2=1")] == ["2", "1"]


def test_similar_problems_keep_to_the_subject_and_leave_out_a_retyped_copy(drive):
    own = next(
        hit for hit in drive.library.search("正确的是", unit="problem", subject="化学").hits if "醋酸" in hit.text
    )
    hits = drive.library.similar(own.url, passage=own.passage).hits
    assert "常温下" in hits[0].text and not any(SALT in hit.text for hit in hits)


def test_the_card_and_the_facets_say_what_a_problem_is(drive):
    with served(drive.root) as client:
        page = read(client, "/search?unit=problem&year=2012")
    assert texts(page, ".problem .tag") == ["物理", "多选题", "难度：难"]
    assert texts(page, ".problem .origin") == ["2012 · 广东 · 模拟"]


def test_problems_are_counted_and_a_gap_is_named_only_where_a_search_finds_nothing(drive):
    overview = drive.library.overview()
    assert [row[1:] for row in overview.problems().fetchall() if row[0] == "物理"] == [
        ("单选题", 10, 0),
        ("多选题", 1, 1),
        ("解答题", 5, 1),
    ]
    assert [row[1] for row in overview.gaps().fetchall() if not row[2]] == ["有机物"]
