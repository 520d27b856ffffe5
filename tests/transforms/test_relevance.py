import numpy as np
import pytest
from msgspec.structs import replace

import kesou
from kesou.inputs.syllabuses import Heading
from kesou.inputs.training_set import Sample
from kesou.inputs.word_lists import Lexicon, Term
from kesou.settings import Topic
from kesou.spiders.link_scorer import GuideWords
from kesou.spiders.page_scorer import PageScorer
from kesou.transforms.reading.document import Document
from kesou.transforms.relevance.model import fit_topic, score
from kesou.transforms.relevance.schoolwork import is_schoolwork
from support.topics import NEWS, PROBLEMS, RECIPES, analyser, loose, maths, maths_packs, tokens, training_set
from support.workspaces import build, lesson, store


@pytest.fixture(scope="module")
def topic():
    return training_set(maths())


def scored(training_set, *pages):
    return score(tokens(*pages), Lexicon(), training_set).to_pylist()


def relevance(training_set, *pages):
    return [page["relevance"] for page in scored(training_set, *pages)]


def kept(training_set, *pages):
    return [page["relevance"] >= page["threshold"] for page in scored(training_set, *pages)]


def is_stub(title, text, headings=()):
    return scored(training_set(), {"title": title, "text": text, "headings": headings})[0]["is_stub"]


def test_every_chapter_is_on_topic_and_everyday_text_is_not(topic):
    assert kept(topic, *PROBLEMS.values(), *NEWS, *RECIPES) == [True] * 4 + [False] * 7


def test_unseen_lessons_are_kept():
    samples = maths()
    topic, lessons = training_set(samples[::2]), [sample.text for sample in samples[1::2]]
    assert np.mean(kept(topic, *lessons)) > 0.95


def test_the_packs_keep_word_problems_and_other_levels_but_drop_look_alikes():
    wanted = [
        "小华每天读12页，8天读完一本书。如果每天多读4页，几天可以读完？",
        "6个人站成一排，甲不站在两端，有多少种不同的站法？",
        "设矩阵A可对角化，求它的特征值和特征向量，并计算行列式。",
    ]
    strays = [
        "SQL LEN() 函数返回文本字段中值的长度。语法：SELECT LEN(name) FROM users",
        "TANH 函数返回数字的双曲正切值。语法：TANH(数字)。在单元格中输入 =TANH(0) 返回 0。",
    ]
    assert kept(maths_packs(), *wanted, *strays) == [True] * 3 + [False] * 2


def test_one_course_s_counter_examples_do_not_count_against_another():
    lesson = "物块沿斜面下滑，受到摩擦力，由牛顿第二定律求加速度。"
    headings = [Heading("物理", name, None, name) for name in ("摩擦力与牛顿第二定律", "电场与磁场")]
    assert kept(maths_packs(), lesson) == [False]
    both = replace(maths_packs(), headings=(*maths_packs().headings, *headings))
    assert kept(both, lesson, NEWS[0]) == [True, False]


def test_a_lesson_at_the_end_of_a_long_document_keeps_it(topic):
    preface, lesson = "".join(NEWS + RECIPES) * 40, "".join(sample.text for sample in maths()[60:66])
    assert kept(topic, preface, preface + lesson) == [False, True]


def test_title_outweighs_headings_which_outweigh_the_body(topic):
    word, rest = "等差数列", NEWS[0]
    pages = {"title": word, "text": rest}, {"headings": [word], "text": rest}, f"{word}。{rest}"
    title, heading, body = relevance(topic, *pages)
    assert 1 >= title > heading > body > 0


def test_a_score_depends_on_the_page_alone(topic):
    pages = [*PROBLEMS.values(), *NEWS, "", "".join(NEWS) * 30 + PROBLEMS["数列"] * 20, {"title": "椭圆"}]
    assert relevance(topic, *pages) == [relevance(topic, page)[0] for page in pages]


def test_the_spider_draws_the_line_where_the_stage_does(topic):
    pages = [{"title": title, "text": text} for title, text in [*PROBLEMS.items(), *zip("甲乙丙", NEWS, strict=True)]]

    def on_topic(page, threshold):
        scorer = PageScorer(topic, analyser(), Topic(threshold=threshold))
        return scorer.score("http://a.example/", Document(**page), GuideWords()).is_on_topic

    assert [on_topic(page, None) for page in pages] == kept(topic, *pages)
    (value,) = relevance(topic, pages[0])
    assert on_topic(pages[0], value - 1e-5) and not on_topic(pages[0], value + 1e-5)


def test_a_near_miss_needs_more_than_a_problem_does():
    story = "爷爷养了一群羊，今天卖掉一半，明天又买回三只，后天邻居送来两只，羊圈里热闹起来"
    plain, problem = scored(maths_packs(), f"{story}。", f"{story}，现在有多少只？")
    assert problem["relevance"] >= problem["threshold"] and plain["relevance"] < plain["threshold"]


def test_a_grade_makes_schoolwork_of_a_page_only_outside_its_prose():
    news = "运动会昨天结束,高二年级获得团体冠军。"
    assert not is_schoolwork("运动会", news)
    assert is_schoolwork("高二", news) and is_schoolwork("运动会", f"年级:高二\n{news}")


def test_a_course_s_term_counts_for_it_though_counter_examples_use_it():
    assert kept(maths_packs(), {"title": "三角函数", "text": "任意角与弧度制，以及三角函数的定义。"}) == [True]


def test_a_small_subject_is_not_lost_among_unsorted_samples():
    sequences = [sample.text for sample in maths() if sample.chapter == "数列"]
    topic = training_set(loose(sequences + RECIPES[:3]))
    assert relevance(topic, RECIPES[3])[0] > 2 * fit_topic(topic, analyser()).threshold


def test_an_everyday_subject_can_be_the_topic():
    topic = training_set(loose(RECIPES[:3]))
    assert kept(topic, RECIPES[3], *NEWS, PROBLEMS["数列"]) == [True] + [False] * 4


def test_one_sample_is_a_topic():
    topic = training_set(loose([PROBLEMS["数列"]]))
    assert kept(topic, "等比数列的通项公式与前n项和", *NEWS) == [True, False, False, False]


def test_an_english_topic():
    samples = [
        "A prime number is an integer with exactly two divisors, and Euclid proved that there are infinitely many.",
        "The fundamental theorem of arithmetic says that every integer is a product of primes in only one way.",
        "Two integers are coprime if their greatest common divisor is one, which Euclid's algorithm can tell.",
    ]
    pages = "Fermat's theorem concerns primes that divide an integer.", "The city is known for its many old buildings."
    assert kept(training_set(loose(samples)), *pages) == [True, False]


def test_guide_words_count_by_their_weight_even_without_samples():
    topic = training_set(terms=[Term("抛物线", 3), Term("双曲线")])
    heavy, light, other = relevance(topic, "抛物线", "双曲线", "白菜")
    assert heavy > 2 * light > other == 0


def test_a_counter_example_lowers_those_like_it(topic):
    page = "函数指针与回调函数：编译器如何传递函数的参数"
    against = replace(training_set(maths()), counter_examples=(Sample("1", f"{page}和返回值", "", "数学", "编程"),))
    assert relevance(against, page) < relevance(topic, page)


@pytest.mark.parametrize("samples", [[], loose(["", "。。。"])])
def test_an_empty_topic_drops_nothing(samples):
    topic = training_set(samples)
    assert relevance(topic, NEWS[0], "") == [0, 0]
    assert fit_topic(topic, analyser()).threshold == 0


@pytest.mark.parametrize("text", ["", "椭圆", "椭圆\n定义\n编写中...", "待补充．", "联系作者 a@school.example", "TODO"])
def test_a_title_with_no_content_is_a_stub(text):
    assert is_stub("椭圆", text, ["定义"])


@pytest.mark.parametrize("text", ["1+1=?", "求 $x^2$ 的导数", "化简√8", "到两个定点的距离之和为常数的点的轨迹是椭圆。"])
def test_a_short_problem_or_definition_is_no_stub(text):
    assert not is_stub("第1题", text)
    assert not is_stub(text, text)


def test_a_sites_empty_column_is_a_stub_with_no_course_too(tmp_path):
    menu = [("/", "首页"), ("/news/", "新闻")]
    pages = {
        "column": lesson("教学资源", "暂无内容", menu),
        "lesson": lesson("椭圆", "到两个定点的距离之和为常数的点的轨迹是椭圆。", menu),
        "words": lesson("听写", "春夏秋冬"),
    }
    store(tmp_path, {f"http://a.test/{name}": page for name, page in pages.items()})
    build(tmp_path)
    states = kesou.open(tmp_path).sql("SELECT state FROM pages ORDER BY url").fetchall()
    assert states == [("empty",), ("indexed",), ("indexed",)]
