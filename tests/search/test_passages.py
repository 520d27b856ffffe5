"""Passages and problems as hits, and the stored view of them."""

import pytest

from kesou.search.results import Occurrence
from kesou.storage.takedowns import Takedown
from kesou.transforms.index.facets import FACETS, FILTERS, Facet
from kesou.transforms.reading.blocks import Block, Picture, Run, Style
from support.library import engine_of

ELLIPSE = r"已知椭圆$\dfrac{x^2}{4}+y^2=1$的两个焦点为$F_1$，$F_2$，求它的离心率．"
PROBLEMS = [
    "已知等差数列的首项为3，公差为2，求它的前十项之和．",
    ELLIPSE,
    "袋中有红球和白球各五个，求摸到红球的概率．",
    r"已知椭圆$\dfrac{x^2}{9}+y^2=1$上有一点$P$，求它到焦点的距离的最大值．",
]
FIRST, SECOND, DECK, LESSON = (f"http://school.test/{number}" for number in range(4))


def paper(problems, answers=()):
    lines = ["一、解答题", *(f"{number}．{text}" for number, text in enumerate(problems, 1))]
    if answers:
        lines += ["参考答案", *(f"{number}．{text}" for number, text in enumerate(answers, 1))]
    return list(map(Block, lines))


def filed(chapter, score=0.5):
    return {"course": "数学", "chapter": chapter, "chapters": [f"数学/{chapter}"], "score": score}


@pytest.fixture(scope="module")
def engine(tmp_path_factory):
    typed = "（2023·北京）已知椭圆x²/4+y²=1的两个焦点为F₁, F₂, 求它的离心率。"
    first = {"title": "期中试卷", "blocks": paper(PROBLEMS, ["一百二十", "二分之根号三", "一半", "略"])}
    first |= {"chapters": ["数学/数列", "数学/几何"], "chapter_shares": [0.5, 0.4]}
    first["passage_labels"] = [{}, filed("数列"), filed("几何", 0.6), {}, filed("几何", 0.9)]
    slides = [Block("课堂引入", page=1), Block("抛物线的准线⟦对象⟧", page=2), Block.of_picture(Picture("figure"), 2)]
    pages = [
        first,
        {"title": "期末试卷", "blocks": paper(["求函数$y=x^3$的导数．", "求方程$x^2=9$的所有实数根．", typed])},
        {"title": "第三课", "filetype": "pptx", "blocks": slides, "chapters": ["数学/几何"], "chapter_score": 0.8},
        {"title": "随笔", "text": "椭圆很美。等差与红球无关。"},
    ]
    return engine_of(tmp_path_factory.mktemp("passages"), pages)


def places(results):
    return [(hit.url, hit.passage_type, hit.passage_label) for hit in results.hits]


def test_a_hit_says_where_it_is(engine):
    assert places(engine.search(PROBLEMS[2], limit=1)) == [(FIRST, "problem", "3")]
    (hit,) = engine.search("准线").hits
    assert (hit.passage, hit.passage_type, hit.passage_page) == (2, "slide", 2)
    assert engine.search("概率", sort="date").hits[0].snippet.startswith("3．袋中")


@pytest.mark.parametrize("query", ["公差 概率", '"的离心率．3．袋中有"'])
def test_a_document_matches_across_its_passages(engine, query):
    results = engine.search(query)
    assert ([hit.url for hit in results.hits], results.partial) == ([FIRST], False)


def test_words_in_one_passage_beat_the_same_words_apart(tmp_path):
    pages = [["椭圆甲乙", "丙丁戊己", "焦点庚辛"], ["甲乙庚辛", "丙丁戊己", "焦点椭圆"]]
    decks = [[Block(text * 4, page=page) for page, text in enumerate(texts, 1)] for texts in pages]
    engine = engine_of(tmp_path, [{"filetype": "pptx", "blocks": blocks} for blocks in decks])
    assert [(hit.url, hit.passage) for hit in engine.search("椭圆 焦点", limit=1).hits] == [(SECOND, 3)]


def test_each_passage_is_a_hit_but_a_problem_shows_once(engine):
    assert engine.search("椭圆").total == 3
    assert engine.search("椭圆", unit="passage").total == 4
    results = engine.search("椭圆", unit="problem", facets=True)
    assert (results.total, len(results.hits), results.facets["site"][0].count) == (2, 2, 2)
    (hit,) = engine.search("离心率 期中", unit="problem").hits
    assert (hit.text, hit.answer) == (f"2．{ELLIPSE}", "2．二分之根号三")
    assert hit.also_in == (Occurrence(SECOND, "期末试卷", 4, "3"),)


def test_a_problem_is_found_by_its_number(engine):
    for query in ("期中试卷 第3题", "期中试卷第三题"):
        assert places(engine.search(query, limit=1)) == [(FIRST, "problem", "3")]
        assert places(engine.search(query, limit=1, unit="problem")) == [(FIRST, "problem", "3")]


def test_a_pasted_group_opens_at_its_first_problem(tmp_path):
    lines = ["某河发源于山区，上游修建水库以后，山前平原的河段多年断流。据此完成1～2题。", "1．断流的原因是（ ）"]
    lines += ["A．灌溉 B．降水", "2．伴随着洼地增多，周边地区可能出现（ ）", "A．沙化 B．盐碱化"]
    engine = engine_of(tmp_path, [{"blocks": list(map(Block, lines))}])
    assert engine.search(" ".join(lines[:1] + lines[3:])).hits[0].passage_label == "2"
    assert engine.search(f"{lines[0]} 1．原因是 2．").hits[0].passage_label == "1"


@pytest.mark.parametrize(
    ("other", "total"),
    [
        ("（5分）设函数$y=x^2-2x$，则它的最小值为", 1),
        ("已知函数f(x)=x²-2x，求它的最小值．\n图（a） 图（b）", 1),
        ("已知函数$f(x)=x^2-2x$，求它的最大值．", 2),
        ("已知函数$f(x)=x^2-3x$，求它的最小值．", 2),
    ],
)
def test_which_problems_are_the_same(tmp_path, other, total):
    stems = ["已知函数$f(x)=x^2-2x$，求它的最小值．", other]
    engine = engine_of(tmp_path, [{"blocks": paper([*PROBLEMS[:2], stem])} for stem in stems])
    assert engine.search("函数", unit="problem").total == total


def test_a_chapter_is_browsed_best_fit_first(engine):
    assert [hit.passage_label for hit in engine.search(chapter="几何", unit="problem").hits] == ["4", "2"]
    assert [(hit.url, hit.passage) for hit in engine.search(chapter="几何").hits] == [(DECK, 1), (FIRST, 3)]


def test_similar_problems_are_other_problems(engine):
    assert places(engine.similar(FIRST, 1, passage=3)) == [(FIRST, "problem", "4")]
    assert engine.similar(FIRST, passage=99).hits == []


def test_the_stored_page_has_its_shape_and_highlights(engine):
    deck = engine.stored(DECK)
    assert (deck.unread, deck.spans[-1].picture, len(deck.passages)) == (1, "figure", 2)
    page = engine.stored(FIRST)
    assert [page.text[a:b] for a, b in engine.highlights("椭圆", page)] == ["椭圆"] * 2
    assert [page.text[a:b] for a, b in engine.highlights("椭圆 根号", page, 3)] == ["椭圆", "根号"]
    ((start, end),) = engine.highlights("x2/4", page)
    assert page.text[start:end] in r"\dfrac{x^2}{4}"


def test_the_most_useful_copy_of_a_problem_is_shown(tmp_path):
    problem = "如图，在四棱锥$P-ABCD$中，底面是边长为2的正方形，侧棱与底面垂直，"
    problem += "点$E$是棱$PC$的中点，求这个四棱锥的体积和表面积，以及直线与底面所成的角．"
    figure, answer = [Block.of_picture(Picture("solid"))], [Block("【答案】8")]
    by_use = [
        ("docx", figure + answer),
        ("pdf", figure + answer),
        ("png", figure + answer),
        ("docx", figure),
        ("docx", answer),
    ]
    pages = [{"filetype": kind, "blocks": paper([*PROBLEMS[:2], problem]) + rest} for kind, rest in reversed(by_use)]
    engine, hidden = engine_of(tmp_path, pages), frozenset()
    for number in reversed(range(len(pages))):
        (hit,) = engine.without(Takedown(hidden)).search("四棱锥", unit="problem").hits
        assert (hit.url, len(hit.also_in)) == (f"http://school.test/{number}", number)
        hidden |= {hit.url}


def test_one_declaration_makes_a_facet_of_a_passages_column(tmp_path, monkeypatch):
    monkeypatch.setitem(FACETS, "marks", Facet("marks", "marks", "分值", ""))
    monkeypatch.setitem(FILTERS, "marks", "")
    pages = [
        {"blocks": paper(PROBLEMS), "passage_marks": [{"marks": marks} for marks in (None, 5, 5, 12, None)]},
        "椭圆",
    ]
    engine = engine_of(tmp_path, pages)
    assert [hit.passage_label for hit in engine.search(unit="problem", marks=5).hits] == ["1", "2"]
    for unit, counts in (("document", [("12", 1), ("5", 1)]), ("problem", [("5", 2), ("12", 1)])):
        assert [(each.value, each.count) for each in engine.search(unit=unit, facets=True).facets["marks"]] == counts


def test_a_group_is_one_result_that_shows_its_best_question(tmp_path):
    page = {"blocks": paper(PROBLEMS), "passage_facts": [{"group_id": each} for each in (None, None, "g", None, "g")]}
    engine = engine_of(tmp_path, [page, page])
    for query, label in (("椭圆 离心率", "2"), ("椭圆 最大值", "4")):
        (hit,) = engine.search(query, unit="problem").hits
        assert (hit.passage_label, hit.group, len(hit.also_in)) == (label, (3, 5), 1)
    assert [engine.search("椭圆", unit=unit).total for unit in ("problem", "passage")] == [1, 2]


def test_an_answer_from_another_file_leaves_with_that_file(tmp_path):
    answers = [{"answers": each} for each in (None, [{"url": SECOND, "start": 3, "end": 9}], None, None, None)]
    engine = engine_of(
        tmp_path,
        [{"blocks": paper(PROBLEMS), "passage_answers": answers}, {"title": "答案", "text": "答案\n1．一百二十\n略"}],
    )
    (hit,) = engine.search(unit="problem", has_answer=True).hits
    assert (hit.answer, hit.joined_answer.url, hit.joined_answer.title) == ("1．一百二十", SECOND, "答案")
    assert engine.passage(hit.id)[1].joined_answer == hit.joined_answer
    pupils = engine.without(Takedown(frozenset({SECOND})))
    assert [pupils.search(f"has_answer:{typed}", unit="problem").total for typed in ("true", "无")] == [0, 4]
    assert "一百二十" not in repr(
        [pupils.search("等差", unit="problem"), pupils.passage(hit.id), pupils.search("二十")]
    )


@pytest.mark.parametrize(("dotted", "total"), [("故", 1), ("具", 2)])
def test_questions_that_differ_in_a_dotted_word_are_different_problems(tmp_path, dotted, total):
    def page(word):
        before, _, after = "故人具鸡黍，邀我至田家。".partition(word)
        return {
            "blocks": [*paper([PROBLEMS[0], "解释加点的词。（2分）"]), Block((before, Run(word, Style.DOTS), after))]
        }

    assert engine_of(tmp_path, [page("故"), page(dotted)]).search("田家", unit="problem").total == total
