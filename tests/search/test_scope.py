"""A viewer's engine answers as a library that never held what she may not see."""

import random

import pytest

from kesou.storage.takedowns import Takedown
from support.library import engine_of, open_engine

WORDS = ["椭圆", "焦点", "数列", "通项", "函数", "导数", "概率", "向量", "双曲线", "离心率", "期中", "秘籍", "vector"]
TYPED = [
    "",
    "椭圆 数列",
    "怎样求椭圆的焦点和准线",
    '"求概率"',
    "函数 -导数",
    "双曲现",
    "lixinlv",
    "folder:保密",
    "x^2=3",
]


def random_pages(pick):
    """Papers that share problems, some of them copies, with answers that stand in other papers."""
    problems = [f"已知{'与'.join(pick.sample(WORDS, 2))}，$x^2={n}$，求{pick.choice(WORDS)}的值．" for n in range(14)]
    urls, pages = [f"http://{pick.choice(['a', 'www.a', 'b'])}.test/{number}/" for number in range(16)], []
    for url in urls:
        answers = [[{"url": other, "start": 0, "end": 9} for other in pick.sample(urls, 2)], None, None]
        page = {
            "text": "一、解答题\n" + "\n".join(f"{n}．{text}" for n, text in enumerate(pick.sample(problems, 3), 1)),
            "passage_answers": [{"answers": each} for each in [None, *pick.sample(answers, 3)]],
        }
        if pages and pick.random() < 0.3:
            page |= {name: (copied := pick.choice(pages))[name] for name in ["text"]} | {"copies": copied["copies"]}
        folder, chapters = pick.choice(["盘/高一", "盘/高二", "盘/保密"]), [f"数学/{pick.choice(WORDS)}"]
        own = {"url": url, "title": "".join(pick.sample(WORDS, 2)), "folder": folder, "chapters": chapters}
        pages.append({"copies": url} | own | page)
    return pages


def deduplicated(pages):
    """Of a group of copies, the first is the original."""
    groups = {}
    for page in pages:
        earlier = groups.setdefault(page["copies"], [])
        yield page | ({"state": "duplicate", "duplicate_of": earlier[0], "copy_rank": len(earlier)} if earlier else {})
        earlier.append(page["url"])


def answers(engine, pages):
    found = [engine.directory(), *(engine.stored(page["url"]) for page in pages)]
    found += [engine.suggest(prefix, 20) for prefix in ("椭", "秘", "q", "sl", "hanshu")]
    found += [engine.similar(page["url"], passage=passage) for page in pages[:4] for passage in (None, 2)]
    for unit in ("document", "passage", "problem"):
        found += [
            engine.search(query, limit=50, unit=unit, facets=True, explain=True) for query in (*WORDS[:3], *TYPED)
        ]
        found += [engine.search(unit=unit, **choice) for choice in ({"has_answer": False}, {"site": "a.test"})]
    return found


@pytest.mark.parametrize("seed", range(3))
def test_a_scope_leaves_no_trace_of_what_it_hides(tmp_path, seed):
    pick = random.Random(seed)
    pages = random_pages(pick)
    hidden = {page["url"] for page in pages if page["folder"] == "盘/保密" or pick.random() < 0.2}
    whole = engine_of(tmp_path / "whole", list(deduplicated(pages)))
    before = answers(whole, pages)
    expected = answers(
        engine_of(tmp_path / "rest", list(deduplicated(p for p in pages if p["url"] not in hidden))), pages
    )

    assert answers(whole.without(Takedown(frozenset(hidden))), pages) == expected != before
    assert answers(open_engine(tmp_path / "whole", f"crawl.deny={sorted(hidden)}"), pages) == expected
    assert answers(whole, pages) == before


def test_a_narrower_scope_keeps_the_deny_rules_and_is_made_once(tmp_path):
    engine_of(tmp_path, ["椭圆的定义", "椭圆的性质", "椭圆的方程"])
    engine, hidden = (
        open_engine(tmp_path, 'crawl.deny=["school.test/0"]'),
        Takedown(frozenset({"http://school.test/1"})),
    )
    (hit,) = engine.without(hidden).search("椭圆").hits
    assert hit.url == "http://school.test/2"
    assert engine.without(hidden) is engine.without(hidden)
    (secret,) = engine.search("性质").hits
    assert engine.passage(secret.id) and not engine.without(hidden).passage(secret.id)
