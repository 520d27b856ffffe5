import pickle

import numpy as np
import pyarrow as pa
import pytest

from kesou.inputs.word_lists import Term
from kesou.settings import Topic
from kesou.storage.schemas import RELEVANCE
from kesou.transforms.relevance.model import fit_topic, on_topic
from kesou.transforms.relevance.topic_vectors import fit_vectors
from support.topics import NEWS, PROBLEMS, RECIPES, analyser, loose, maths, tokens, training_set


@pytest.fixture(scope="module")
def model():
    return fit_topic(training_set(maths()), analyser())


def relevance(model, *pages):
    return model.score(tokens(*pages))["relevance"].to_pylist()


def kept(model, *pages, **settings):
    return on_topic(model.score(tokens(*pages)), Topic(**settings))[0].tolist()


def test_every_chapter_is_on_topic_and_everyday_text_is_not(model):
    assert kept(model, *PROBLEMS.values(), *NEWS, *RECIPES) == [True] * 4 + [False] * 7


def test_the_threshold_holds_from_a_poor_crawl_to_a_perfect_one():
    samples = maths()
    model, lessons = fit_topic(training_set(samples[::2]), analyser()), [sample.text for sample in samples[1::2]]
    assert np.mean(kept(model, *lessons)) > 0.95
    poor = kept(model, *lessons, *(NEWS + RECIPES) * 250)
    assert np.mean(poor[: len(lessons)]) > 0.95
    assert not any(poor[len(lessons) :])
    assert not any(kept(model, *NEWS))


def test_the_threshold_rises_only_for_a_heap_of_near_misses():
    def threshold(scores):
        columns = [np.arange(len(scores)), scores, scores, *([value] * len(scores) for value in (b"", 0.03, 0.2))]
        return on_topic(pa.table(columns, schema=RELEVANCE), Topic())[1]

    assert threshold([0.04] * 50 + [0.5] * 50) == threshold([0.0] * 95 + [0.2] * 5) == 0.03
    assert 0.06 < threshold([0.02] * 80 + [0.04] * 15 + [0.2] * 5) <= 0.12


def test_a_near_miss_goes_once_the_crawl_shows_what_it_belongs_with(model):
    manual = "在工作表中选定单元格区域，打开插入菜单，在对话框中填写参数，单击确定按钮。"
    near_miss = f"求和函数。{manual}函数的最大值与最小值。"
    assert kept(model, near_miss) == [True]
    assert kept(model, near_miss, *PROBLEMS.values(), *[manual] * 40)[:5] == [False] + [True] * 4


def test_the_user_can_set_the_threshold(model):
    assert kept(model, PROBLEMS["数列"], NEWS[0], threshold=0) == [True, True]
    assert kept(model, PROBLEMS["数列"], NEWS[0], threshold=0.99) == [False, False]


def test_title_outweighs_headings_which_outweigh_the_body(model):
    word, rest = "等差数列", NEWS[0]
    pages = {"title": word, "text": rest}, {"headings": [word], "text": rest}, f"{word}。{rest}"
    title, heading, body = relevance(model, *pages)
    assert 1 >= title > heading > body > 0


def test_a_score_depends_on_the_page_alone_in_a_batch_or_singly(model):
    pages = [*PROBLEMS.values(), *NEWS, ""]
    alone = [pickle.loads(pickle.dumps(model)).similarity(analyser().words(page)) for page in pages]
    assert relevance(model, *pages) == alone


def test_a_small_subject_is_not_lost_among_unsorted_samples():
    sequences = [sample.text for sample in maths() if sample.chapter == "数列"]
    alone, mixed = (
        fit_topic(training_set(loose(texts)), analyser()) for texts in (RECIPES[:3], sequences + RECIPES[:3])
    )
    assert relevance(mixed, RECIPES[3])[0] > 0.8 * relevance(alone, RECIPES[3])[0]


def test_an_everyday_subject_can_be_the_topic():
    model = fit_topic(training_set(loose(RECIPES[:3])), analyser())
    assert kept(model, RECIPES[3], *NEWS, PROBLEMS["数列"]) == [True] + [False] * 4


def test_one_sample_is_a_topic():
    model = fit_topic(training_set(loose([PROBLEMS["数列"]])), analyser())
    assert kept(model, "等比数列的通项公式与前n项和", *NEWS) == [True, False, False, False]


def test_an_english_topic():
    samples = [
        "A prime number is an integer with exactly two divisors, and Euclid proved that there are infinitely many.",
        "The fundamental theorem of arithmetic says that every integer is a product of primes in only one way.",
        "Two integers are coprime if their greatest common divisor is one, which Euclid's algorithm can tell.",
    ]
    pages = "Fermat's theorem concerns primes that divide an integer.", "The city is known for its many old buildings."
    assert kept(fit_topic(training_set(loose(samples)), analyser()), *pages) == [True, False]


def test_guide_words_count_by_their_weight_even_without_samples():
    model = fit_topic(training_set(terms=[Term("抛物线", 3), Term("双曲线")]), analyser())
    heavy, light, other = relevance(model, "抛物线", "双曲线", "白菜")
    assert heavy > 2 * light > other == 0


def test_a_rejected_page_lowers_those_like_it(model):
    page = "函数指针与回调函数：编译器如何传递函数的参数"
    corrected = fit_topic(training_set(maths(), rejected=[f"{page}和返回值"]), analyser())
    assert relevance(corrected, page) < relevance(model, page)


@pytest.mark.parametrize("samples", [[], loose(["", "。。。"])])
def test_an_empty_topic_drops_nothing(samples):
    model = fit_topic(training_set(samples), analyser())
    assert relevance(model, NEWS[0], "") == [0, 0]
    assert kept(model, NEWS[0], "") == kept(model, NEWS[0], "", threshold=0.5) == [True, True]
    assert not len(on_topic(model.score(tokens("").slice(0, 0)), Topic())[0])


def test_leaving_a_sample_out_equals_fitting_without_it():
    samples = [sample for sample in maths() if sample.chapter == "数列"]
    whole, rest = (fit_vectors(training_set(some), analyser()) for some in (samples, samples[1:]))
    alone = fit_vectors(training_set(samples[:1]), analyser())
    shared = alone.words.keys() & rest.words.keys()
    cosine = sum(alone.vectors[alone.words[word], 0] * rest.vectors[rest.words[word], 0] for word in shared)
    assert whole.samples[0, 0] == pytest.approx(cosine)
