import random
import re
from collections import Counter
from itertools import pairwise

import numpy as np
import pytest
from scipy.sparse import csr_array
from sklearn.feature_selection import mutual_info_classif
from sklearn.linear_model import Ridge

from kesou.inputs.training_set import Sample
from kesou.inputs.word_lists import Term
from kesou.settings import Classify
from kesou.storage.errors import KesouError
from kesou.transforms.classify import selection
from kesou.transforms.classify.classifier import Classifier, classify_texts
from kesou.transforms.classify.documents import Documents, passage_features
from kesou.transforms.classify.evaluation import evaluate, every_variant
from kesou.transforms.classify.features import AnalysedText, count_features
from kesou.transforms.classify.tuning import MAX_SAMPLES, PENALTY
from kesou.transforms.describe.descriptions import describe
from kesou.transforms.ridge import fit_ridge
from support.topics import NEWS, PROBLEMS, RECIPES, analyser, maths, maths_packs, tokens, training_set


def fit(samples, rejected=(), terms=(), **settings):
    return Classifier(training_set(samples, rejected, terms), analyser(), Classify(**settings))


def accepted(classifier, *texts):
    found = classify_texts(classifier, analyser(), texts)
    return [[f"{label.course}/{label.chapter}" for label in labels if label.accepted] for labels in found]


def filed(classifier, *pages):
    return classifier.file(Documents.of(passage_features(tokens(*pages))), {}).to_pylist()


@pytest.fixture(scope="module")
def classifier():
    return fit(maths())


@pytest.fixture(scope="module")
def packs():
    return Classifier(maths_packs(), analyser(), Classify())


def test_short_problems_get_their_chapter_and_other_text_gets_none(classifier):
    assert accepted(classifier, *PROBLEMS.values()) == [[f"数学/{chapter}"] for chapter in PROBLEMS]
    assert not any(accepted(classifier, *NEWS, *RECIPES, "", "   ", "こんにちは", "Hello, world", "\ud800"))


def test_a_page_on_two_chapters_can_get_both(classifier):
    rng, samples = random.Random(0), maths()
    pairs = [pair for pair in (rng.sample(samples, 2) for _ in range(60)) if pair[0].chapter != pair[1].chapter]
    found = accepted(classifier, *(a.text[:120] + b.text[:120] for a, b in pairs))
    both = [set(chapters) == {f"数学/{s.chapter}" for s in pair} for chapters, pair in zip(found, pairs, strict=True)]
    assert np.mean(both) > 0.25


def test_labels_are_ranked_and_explained_by_samples_of_their_chapter(classifier):
    chapters = {sample.name: sample.chapter for sample in maths()}
    for labels in (page["labels"] for page in filed(classifier, *PROBLEMS.values())):
        assert labels == sorted(labels, key=lambda label: -label["score"])
        for label in labels:
            assert label["accepted"] == (label["score"] >= 0.5)
            assert {chapters[voter["sample"]] for voter in label["nearest"]} == {label["chapter"]}


def test_labels_do_not_depend_on_the_batch(classifier):
    pages = [*(sample.text[10:90] for sample in maths()[::4]), "", {"title": "椭圆"}]
    assert filed(classifier, *pages) == [filed(classifier, page)[0] for page in pages]
    assert classify_texts(classifier, analyser(), []) == []


def test_each_problem_of_a_paper_gets_its_own_chapter_and_section(packs):
    problems = [
        PROBLEMS["数列"],
        PROBLEMS["解析几何"],
        "等比数列的公比为2，首项为3，求它的第5项和前5项和。",
        PROBLEMS["立体几何"],
    ]
    text = "\n".join(f"{number}. {problem}" for number, problem in enumerate(problems, 1))
    (paper,) = filed(packs, {"title": "期中试卷", "text": text})
    labels = [(label["chapter"], label["section"]) for label in paper["passage_labels"]]
    assert labels[:3] == [("数列", "等差数列"), ("解析几何", "椭圆"), ("数列", "等比数列")]
    assert paper["chapters"] == ["senior-math/数列", "senior-math/解析几何", "senior-math/立体几何"]
    assert sum(paper["chapter_shares"]) == pytest.approx(1, abs=0.01)
    assert paper["chapter_shares"] == sorted(paper["chapter_shares"], reverse=True)
    assert "senior-math/解析几何/椭圆" in paper["sections"]


def test_a_problem_belongs_to_one_level(packs):
    problems = {
        "已知一次函数的图象经过点(1,2)和(3,6)，求它的解析式，y随x的增大而怎样变化？": ["junior-math/函数"],
        "已知f(x)是定义在R上的偶函数，在(0,+∞)上单调递增，解不等式f(x-1)<f(2)。": ["senior-math/函数"],
        "证明函数项级数在闭区间上一致收敛，并求其和函数的不定积分。": [],
        "一筐梨有48个，平均分给6个小朋友，每人分几个？还剩几个？": [],
        "SQL LEN() 函数返回文本字段中值的长度。": [],
    }
    assert accepted(packs, *problems) == list(problems.values())


def test_a_pack_alone_knows_the_level_below():
    senior = Classifier(maths_packs("senior-math"), analyser(), Classify())
    junior = "如图，在菱形ABCD中，E是AB的中点，∠A=60°，求证：△ADE≌△BDE。"
    assert accepted(senior, junior, PROBLEMS["立体几何"]) == [[], ["senior-math/立体几何"]]


def test_a_stated_grade_decides_between_levels(packs):
    text = "求二次函数 y=x²-2x+3 的最小值。"
    pages = [{"title": title, "text": text} for title in ("九年级练习", "高一练习")]
    pages += [f"（2020·北京{exam}）{text}" for exam in ("中考", "高考")]
    assert [page["course"] for page in filed(packs, *pages)] == ["junior-math", "senior-math"] * 2


def test_a_typed_formula_has_the_features_of_a_typeset_one():
    typed, typeset = (
        count_features([AnalysedText(text, "")]) for text in ("sin α≤x^2", r"$\sin\alpha\leqslant x^{2}$")
    )
    assert typed.packed.tolist() == typeset.packed.tolist()


def test_a_title_decides_a_long_page_that_could_go_either_way(classifier):
    text = "".join(f"{s.text[:40]}" for s in maths() if s.chapter in ("数列", "统计"))
    for title, chapter in (("等差数列的通项公式", "数列"), ("分层抽样与样本方差", "统计")):
        assert filed(classifier, {"title": title, "text": text})[0]["chapter"] == chapter


def test_courses_are_apart_even_where_chapters_share_a_name():
    cooking = [Sample(str(number), text, "", "烹饪", "数列") for number, text in enumerate(RECIPES[:3])]
    classifier = fit([*maths("必修"), *maths("复习"), *cooking])
    assert accepted(classifier, PROBLEMS["数列"], RECIPES[3]) == [["复习/数列", "必修/数列"], ["烹饪/数列"]]


@pytest.mark.parametrize("count", [1, 3, 20])
@pytest.mark.parametrize("method", ["knn", "svm"])
def test_a_course_of_one_chapter(count, method):
    samples = [sample for sample in maths() if sample.chapter == "数列"][:count]
    assert accepted(fit(samples, method=method), PROBLEMS["数列"], *NEWS) == [["数学/数列"], [], [], []]


def test_a_chapter_with_one_sample_stands_up_to_full_ones():
    lone = Sample("1", "矩阵的乘法、转置与逆矩阵，二阶行列式的计算和特征值。", "", "数学", "矩阵")
    assert accepted(fit([*maths(), lone]), "求逆矩阵和行列式，以及矩阵的特征值")[0][0] == "数学/矩阵"


@pytest.mark.parametrize("samples", [[], maths()])
def test_a_chapter_with_only_terms(samples):
    terms = [Term(word, 1, "数学", "矩阵") for word in ("矩阵", "行列式", "特征值", "转置")]
    assert accepted(fit(samples, terms=terms), "计算矩阵的行列式与特征值", NEWS[0]) == [["数学/矩阵"], []]


def test_the_end_of_a_long_sample_teaches_too():
    sample = Sample("书.docx", PROBLEMS["数列"] * 100 + "斐波那契兔子问题与黄金分割。" * 200, "", "数学", "数列")
    assert accepted(fit([sample]), "斐波那契与黄金分割") == [["数学/数列"]]


def test_a_rejected_page_takes_those_like_it_along(classifier):
    page = "SUMX 函数求单元格区域中数列的和，参数为首项、公差和项数"
    assert accepted(classifier, page) != [[]]
    assert accepted(fit(maths(), rejected=[f"{page}，返回数值"]), page, PROBLEMS["数列"]) == [[], ["数学/数列"]]


def test_the_threshold_is_a_setting():
    assert accepted(fit(maths(), threshold=1), PROBLEMS["数列"]) == [[]]


def test_no_courses_no_labels():
    assert [(page["labels"], page["chapter"]) for page in filed(fit([]), NEWS[0])] == [([], None)]


def test_every_classifier_and_selection_learns_and_can_say_none():
    tests = [Sample(chapter, text, "", "数学", chapter) for chapter, text in PROBLEMS.items()]
    tests += [Sample("news", text) for text in NEWS]
    words = {"数列": "公差", "解析几何": "椭圆", "立体几何": "二面角", "统计": "样本"}
    terms = [Term(word, 1, "数学", chapter) for chapter, word in words.items()]
    results = evaluate(training_set(maths(), terms=terms), analyser(), every_variant(Classify()), tests)
    assert len(results) == 35
    assert [result.settings for result in results if result.accuracy < 1] == []


@pytest.mark.parametrize("method", ["svm", "bayes", "llsf"])
def test_linear_classifiers_with_two_chapters(method):
    classifier = fit([sample for sample in maths() if sample.chapter in ("数列", "统计")], method=method)
    assert accepted(classifier, PROBLEMS["数列"], PROBLEMS["统计"]) == [["数学/数列"], ["数学/统计"]]


def test_faults_name_the_next_step():
    with pytest.raises(KesouError, match=r"courses/数学/terms\.txt"):
        accepted(fit(maths(), selection="terms"), PROBLEMS["数列"])
    with pytest.raises(KesouError, match="Keep at most"):
        accepted(fit(maths()[:1] * (MAX_SAMPLES + 1)), PROBLEMS["数列"])


def test_features_agree_with_plain_counting():
    rng = random.Random(1)
    texts = ["".join(rng.choices("数列𠮷ab1$=  \n", k=rng.randrange(30))) for _ in range(200)]
    found = count_features([AnalysedText(text, text) for text in texts])
    for row, text in enumerate(texts):
        atoms = re.findall(r"[a-z]+|\d+|[^\s$]", text)
        counts = Counter([*atoms, *pairwise(atoms), *(("word", word, 0) for word in text.split())])
        expected = np.sqrt(1 + np.log(sorted(counts.values())))
        assert np.sort(found.take(np.array([row])).values) == pytest.approx(expected, abs=0.01)


@pytest.fixture
def presence():
    rng = np.random.default_rng(2)
    chapters = np.arange(30) % 3
    present = rng.random((30, 12)) < 0.4
    present[:, 0], present[:, 1] = chapters == 0, True
    return csr_array(present.astype(float)), np.eye(3)[chapters]


def test_ridge_and_its_held_out_positions_agree_with_scikit_learn(presence):
    vectors, classes = presence
    projection, dense = fit_ridge(vectors, classes, PENALTY), vectors.toarray()
    reference = Ridge(PENALTY, fit_intercept=False)
    assert projection.fitted == pytest.approx(reference.fit(dense, classes).predict(dense), abs=1e-4)
    assert projection.coefficients == pytest.approx(reference.coef_.T, abs=1e-4)
    assert projection.held_out[:1] == pytest.approx(reference.fit(dense[1:], classes[1:]).predict(dense[:1]), abs=1e-4)


def test_information_gain_agrees_with_scikit_learn(presence):
    present, classes = presence
    reference = mutual_info_classif(present.toarray(), classes.argmax(axis=1), discrete_features=True)
    assert selection.information_gain(present, classes) == pytest.approx(reference)


@pytest.mark.parametrize("name", selection.SCORES)
def test_selection_prefers_the_telling_feature_except_by_frequency(presence, name):
    assert selection.best_features(name, *presence, 1).tolist() == [1 if name == "df" else 0]


@pytest.mark.parametrize(
    ("text", "kind"),
    [
        (PROBLEMS["数列"], "试题"),
        ("\n".join(f"{number}. {text}" for number, text in enumerate(PROBLEMS.values(), 1)), "试题"),
        ("题目\n" + PROBLEMS["数列"] + "\n分析\n" + "由定义和通项公式得 $a_1=3$，所以 $a_n=2n+1$。\n" * 20, "试题"),
        ("下列属于可再生资源的是\nA.煤\nB.石油\nC.森林\nD.铁矿", "试题"),
        ("定义\n从第二项起，每一项与前一项的差都相等的数列叫做等差数列。\n性质\n例1 " + PROBLEMS["数列"], "讲义"),
        ("辛亥革命\n背景：民族危机加深，清政府的统治陷入困境。\n意义：结束了君主专制制度。", "讲义"),
        *((text, None) for text in (*NEWS, *RECIPES)),
    ],
)
def test_the_passages_show_the_kind(text, kind):
    assert describe(tokens(text))["likely_kind"].to_pylist() == [kind]


def test_no_passage_of_a_university_text_gets_a_school_chapter(packs):
    theory = "定理 设函数列在闭区间上一致收敛且每一项连续，则极限函数连续，并且可以逐项积分。由柯西准则得证。\n" * 45
    (page,) = filed(packs, theory + "例如，函数 $f(x)=x^n$ 在区间上单调递增，求它的最大值。\n" * 12)
    assert len(page["passage_labels"]) > 1 and page["chapters"] == []
