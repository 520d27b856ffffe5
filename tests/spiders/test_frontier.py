"""The frontier, its order and its rules, without a network."""

import random

import numpy as np
import pytest

from kesou.inputs.training_set import Sample, TrainingSet
from kesou.inputs.word_lists import Lexicon, Term
from kesou.settings import Crawl, Site, Topic
from kesou.spiders.feeds import read_feed
from kesou.spiders.focus import Focus
from kesou.spiders.frontier import FETCHED, REFUSED, WAITING, Frontier, Queues
from kesou.spiders.link_scorer import FEATURES, REPEATED, GuideWords, LinkScorer
from kesou.spiders.page_scorer import PageScorer
from kesou.spiders.ranking import SEED, Ranking
from kesou.spiders.revisits import DAY, Visit
from kesou.spiders.scope import Scope
from kesou.storage.frontier import frontier_parts
from kesou.storage.wordings import worded
from kesou.storage.workspace import Workspace
from kesou.transforms.reading.document import Document, Link
from kesou.transforms.text.analyser import load_analyser
from kesou.transforms.urls import is_private
from support.school import LESSON, NEWS

HOME = "http://a.test/"


def focus_on(samples, scorer, terms=(), topic=None, **crawl):
    training_set, crawl = TrainingSet(tuple(samples), terms=terms, has_samples=True), Crawl(**crawl)
    pages = PageScorer(training_set, load_analyser(Lexicon()), Topic(filter=topic))
    return Focus(Frontier(), scorer, pages, Scope(crawl, [HOME]), crawl)


def walk(web, budget=99, terms=(), topic=None, **crawl):
    """The order in which a web of {name: (text, {name: anchor})} is fetched from its page ""."""
    samples = Sample("1", LESSON), Sample("2", f"等比数列与{LESSON[:30]}")
    focus, order = focus_on(samples, LinkScorer(), terms, topic, **crawl), []
    focus.ranking.pin(focus.offer([Link(HOME, "")], -1, 0, 0)[0], SEED)
    while len(order) < budget and (heads := focus.ranking.queues.heads()):
        if reason := focus.refusal(heads[0]):
            focus.refuse(heads[0], reason)
            continue
        focus.take(heads[0])
        order.append(focus.frontier.urls[heads[0]].removeprefix(HOME))
        text, links = web.get(order[-1], (NEWS, {}))
        focus.read(heads[0], Document(text=text, links=[Link(HOME + name, anchor) for name, anchor in links.items()]))
        focus.ranking.rank_all()
    return order


def plain(names):
    return dict.fromkeys(names, "")


@pytest.mark.parametrize(
    ("strategy", "order"),
    [("breadth-first", "abcdef"), ("depth-first", "adebfc"), ("best-first", "abfecd"), ("pagerank", "adebfc")],
)
def test_each_strategy_has_its_order(strategy, order):
    web = {"": (NEWS, plain("abc")), "a": ("食堂", plain("de")), "b": (LESSON, plain("ef"))}
    assert "".join(walk(web, strategy=strategy)) == order


def test_the_scorer_learns_which_folder_pays_when_the_anchors_say_nothing():
    names = [f"{folder}/{number}.html" for number in range(40) for folder in ("xw", "zy")]
    web = {name: (LESSON + name, {}) for name in names if name.startswith("zy")} | {"": (NEWS, plain(names))}
    assert sum(name.startswith("zy") for name in walk(web, 31)) >= 27


def test_the_scorer_learns_from_the_words_around_links_when_the_anchors_say_nothing():
    names = [f"{number:02}" for number in range(90)]
    good = set(random.Random(0).sample(names, 30))
    lines = (f"{'王老师整理' if name in good else '办公室转发'}：{name}，请查收。" for name in names)
    web = {"": ("\n".join(lines), {name: name for name in names})}
    web |= {name: (LESSON, {}) for name in good}
    assert len(good.intersection(walk(web, budget=31))) >= 20


def test_the_users_guide_words_lead():
    web = {"": (NEWS, {"a": "围棋", "b": "书法", "c": "合唱"})}
    assert walk(web, 2, terms=(Term("书法", 2),)) == ["", "b"]


def test_a_page_stresses_the_words_that_its_text_links_but_not_its_menu():
    analyser, guide = load_analyser(Lexicon()), GuideWords()
    pages = PageScorer(TrainingSet((Sample("1", LESSON),), has_samples=True), analyser, Topic())
    page = Document(text=f"{LESSON}另见围棋。", links=[Link(HOME + "a", "书法"), Link(HOME + "b", "围棋")])
    guide.learn(pages.score(HOME, page, guide).words, 1)
    linked, in_menu = guide.weights(np.array(pages.words("围棋 书法")), REPEATED)
    assert linked > in_menu == 0


def test_a_features_scale_does_not_decide_its_influence():
    features, scorer = np.random.default_rng(0).normal(size=(500, len(FEATURES))).astype(np.float32), LinkScorer()
    features[:, 1] *= 10
    scorer.standardise(features)
    influence = (features * scorer.weights()).std(axis=0)
    assert influence[1] < 1.5 * influence[2]


def test_a_few_off_topic_pages_are_crossed_and_more_are_not():
    chain = {name: (NEWS + name, plain(after)) for name, after in zip(["", *"abcdef"], "abcdefg", strict=True)}
    assert "".join(walk(chain)) == "abc"
    assert "".join(walk(chain | {"c": (LESSON, plain("d"))})) == "abcdefg"
    assert "".join(walk(chain | {"c": (NEWS, {"d": "等差数列"})})) == "abcd"
    assert "".join(walk(chain, topic=False)) == "abcdefg"


def test_partial_ranking_scores_the_best_at_once_and_the_rest_in_turn(monkeypatch):
    monkeypatch.setattr("kesou.spiders.ranking.CANDIDATES", 10)
    frontier = Frontier()
    for number in range(50):
        frontier.add(f"{HOME}{number}")
    frontier.reach(np.arange(50), 99, 0)
    frontier.set_priorities(np.arange(50), np.arange(50))
    ranking = Ranking(frontier, LinkScorer(), "depth-first")
    ranking.rank_all(partly=True)
    assert (frontier["priority"][40:] == 99).all()
    assert (frontier["priority"][:40] == 99).sum() == 8
    for _ in range(4):
        ranking.rank_all(partly=True)
    assert (frontier["priority"] == 99).all()


def test_the_scorer_keeps_what_it_learned(tmp_path):
    workspace, scorer = Workspace.open(tmp_path), LinkScorer()
    workspace.data.mkdir()
    scorer.learn(np.ones(len(FEATURES), np.float32), 0)
    scorer.guide.learn(np.array([5]), 1)
    scorer.save(workspace)
    loaded = LinkScorer.load(workspace)
    assert (loaded.weights() == scorer.weights()).all()
    assert (loaded.weights() != LinkScorer().weights()).all()
    assert loaded.guide.weights(np.array([5]))[0] > 0


def test_only_a_new_topic_discards_what_was_learned(tmp_path):
    workspace, lesson, word = Workspace.open(tmp_path), Sample("topic/1.txt", LESSON), np.array([6])
    workspace.data.mkdir()
    focus = focus_on([lesson], LinkScorer(), (Term("书法", 2),))
    focus.scorer.guide.learn(word, 1)
    focus.scorer.save(workspace)
    term = np.array(focus.pages.words("书法"))

    def weights(*samples):
        guide = focus_on(samples, LinkScorer.load(workspace)).scorer.guide
        return guide.weights(word)[0] > 0, guide.weights(term)[0] > 0

    corrected = [Sample(f"{HOME}{number}", NEWS * number) for number in (1, 2, 3)]
    assert focus.scorer.guide.weights(term)[0] > 0
    assert weights(lesson, *corrected) == weights(lesson, Sample("topic/2.txt", NEWS)) == (True, False)
    assert weights(Sample("topic/1.txt", NEWS)) == (False, False)


def test_a_scorer_saved_without_its_samples_is_kept(tmp_path):
    workspace, size = Workspace.open(tmp_path), len(FEATURES)
    workspace.data.mkdir()
    learned = {"moments": np.ones((size, size + 1)), "spreads": np.ones(size), "words": [6], "counts": [[9.0, 9.0]]}
    np.savez(workspace.data / "link_scorer.npz", topic=7, **learned)
    assert focus_on([Sample("1", LESSON)], LinkScorer.load(workspace)).scorer.guide.weights(np.array([6]))[0] > 0


def test_the_frontiers_columns_are_read_only():
    frontier = Frontier()
    number = frontier.add(HOME)
    with pytest.raises(ValueError, match="read-only"):
        frontier["depth"][number] = 1


@pytest.mark.parametrize("seed", range(5))
def test_the_queues_and_the_journal_agree_with_the_frontier(tmp_path, seed):
    rng, workspace, frontier = random.Random(seed), Workspace.open(tmp_path), Frontier()
    queues = Queues(frontier)
    for step in range(300):
        number = frontier.add(f"http://{rng.choice('abc')}.test/{rng.randrange(40)}")
        state = rng.choice([WAITING, WAITING, FETCHED, REFUSED])
        frontier.forget_fetch(number)
        frontier.set_state(number, state, "why" if state == REFUSED else None)
        frontier.set_priorities(np.array([number]), rng.randrange(9))
        frontier.set_links(number, np.arange(rng.randint(1, len(frontier)), dtype=np.int32))
        queues.push(np.array([number]))
        if rng.random() < 0.05:
            queues.rebuild(frontier.in_state(WAITING))
            frontier_parts(workspace).append(frontier.take_changes())
        if step == 150:
            frontier.save(workspace)
        best = {}
        for waiting in sorted(frontier.in_state(WAITING), key=lambda n: (-frontier["priority"][n], n)):
            best.setdefault(frontier["site_number"][waiting], waiting)
        assert queues.heads() == list(best.values())
    frontier_parts(workspace).append(frontier.take_changes())
    loaded = Frontier.load(workspace)
    assert (loaded.urls, loaded.reasons) == (frontier.urls, frontier.reasons)
    assert all((loaded[name] == frontier[name]).all() for name in ("state", "priority", "shape_number"))
    assert {n: len(links) for n, links in loaded.links.items()} == {n: len(v) for n, v in frontier.links.items()}


@pytest.mark.parametrize(
    ("url", "settings", "reason"),
    [
        ("https://www.a.test/x", {}, None),
        ("http://math.a.test/", {}, "outside"),
        ("http://math.a.test/", {"scope": "domains"}, None),
        ("http://b.test/", {"scope": "web"}, None),
        ("http://localhost:81/", {"scope": "web"}, "private"),
        ("http://localhost:81/", {"scope": "web", "allow_private": True}, None),
        ("http://a.test/news/1", {"allow": ("a.test/math/",)}, "crawl.allow"),
        ("http://a.test/x", {"max_depth": 1}, "max_depth"),
        ("http://a.test/x", {"max_depth": 1, "sites": {"a.test": Site(max_depth=2)}}, None),
        ("http://a.test/a/b/a/b/a/b/a/b/", {}, "without end"),
        ("http://a.test/1/1/1/1/1.html", {}, None),
        ("http://a.test/cal?year=2999", {}, "calendar"),
        ("http://a.test/教案.docx", {}, None),
    ],
)
def test_scope(url, settings, reason):
    refusal = Scope(Crawl(**settings), [HOME]).refusal(url, 2)
    assert reason in worded(refusal) if reason else refusal is None


def test_private_addresses_are_known_in_any_form():
    assert all(map(is_private, ["127.0.0.1", "::1", "::ffff:127.0.0.1", "64:ff9b::7f00:1", "a.localhost", "10.0.0.1"]))
    assert not is_private("school.example")


def test_hubs_and_changing_pages_are_revisited_sooner():
    steady = Visit(1, 1, 0, 20 * DAY, 20 * DAY, True, 0, None, False, None, True, True, False, False, {}, 0)
    assert steady._replace(versions=20).due_at(0) < 21 * DAY < steady.due_at(1) < 23 * DAY < steady.due_at(0)
    assert steady._replace(misses=1).due_at(0) == 0
    assert steady._replace(is_alive=False, last_asked=20 * DAY + 1).due_at(0) == 0  # after a redirect loop


def test_atom_entries_give_their_pages_and_dates():
    entry = '<entry><title>课</title><link rel="edit" href="/e"/><link href="/a"/><updated>1970-01-02</updated></entry>'
    feed = f'<feed xmlns="http://www.w3.org/2005/Atom">{entry}</feed>'
    assert read_feed(feed.encode(), HOME) == [(f"{HOME}a", "课", DAY, False)]
    assert read_feed(b"\x1f\x8b broken", HOME) is None
