"""An incremental build must equal a build from nothing, to the order and the scores of its results."""

import csv
import json
import random
import shutil

import pytest

import kesou
from kesou.inputs.corrections import write_correction
from kesou.inputs.packs import PACKS
from kesou.storage.housekeeping import keep_house
from kesou.storage.workspace import Workspace
from support.workspaces import build, lesson, lessons, pack_samples, store, write_samples

URLS = [f"http://{site}.example/{number}.html" for site in "ab" for number in range(9)]
QUERIES = ["数列", "椭圆 方程", '"等差数列"', "函数 -导数", "食堂", "拓展阅读", "site:a.example", "前n项和"]
VIEWS = ("pages", "passages", "links", "labels")
SETTINGS = [
    "",
    "topic.filter = false",
    "dedup.enabled = false",
    'segment.method = "forward"',
    'links.jump = "uniform"',
    'crawl.deny = ["b.example/1"]',
]
NEWS = "学校食堂本周起调整供餐时间，午餐提前到十一点半，请各班按顺序就餐。"


def random_page(rng):
    chapter, text = rng.choice([*pack_samples()[::12], ("通知", NEWS)])
    links = [(url, rng.choice(["拓展阅读", chapter, "下一页"])) for url in rng.sample(URLS, rng.randint(0, 3))]
    return lesson(chapter, text, links)


def change_something(root, rng):
    match rng.choice(["edit", "edit", "remove", "samples", "settings", "dictionary", "correct", "housekeep"]):
        case "edit":
            store(root, {url: random_page(rng) for url in rng.sample(URLS, 4)})
        case "remove":
            store(root, dict.fromkeys(rng.sample(URLS, 2)))
        case "samples":
            write_samples(root, rng.sample(pack_samples(), 30))
        case "settings":
            (root / "kesou.toml").write_text(rng.choice(SETTINGS))
        case "dictionary":
            (root / "dictionary.txt").write_text(rng.choice(["前n项和", "椭圆的方程", ""]))
        case "correct":
            write_correction(Workspace.open(root), rng.choice(URLS), rng.choice([[], [("数学", "数列")]]))
        case "housekeep":
            keep_house(Workspace.open(root, ["build.keep_snapshots=1"]))


def contents(root):
    library = kesou.open(root)
    tables = {view: library.sql(f"FROM {view} ORDER BY ALL").fetchall() for view in VIEWS}
    results = {query: library.search(query, limit=50, facets=True) for query in QUERIES}
    return tables | results | {"problems": library.search("求", unit="problem"), "suggestions": library.suggest("s")}


def rebuilt(root, fresh):
    shutil.rmtree(fresh, ignore_errors=True)
    shutil.copytree(root, fresh, ignore=shutil.ignore_patterns("derived", "snapshots", "CURRENT"))
    build(fresh)
    return contents(fresh)


@pytest.mark.parametrize("seed", [0, *(pytest.param(seed, marks=pytest.mark.slow) for seed in (1, 2, 3))])
def test_any_sequence_of_changes_gives_what_a_build_from_nothing_gives(tmp_path, seed):
    rng, root, fresh = random.Random(seed), tmp_path / "nightly", tmp_path / "fresh"
    write_samples(root, rng.sample(pack_samples(), 30))
    store(root, {url: random_page(rng) for url in URLS[::2]})
    build(root)
    for _ in range(3):
        for _ in range(3):
            change_something(root, rng)
            build(root, "build.max_shrink=1")
        nightly = contents(root)
        assert nightly == rebuilt(root, fresh)
        assert nightly["links"] and nightly["site:a.example"].hits


def test_so_it_is_with_a_course_that_learns_from_the_library(tmp_path):
    """What it has learned is kept in the course's folder, and is an input of the next build."""
    rng, root = random.Random(0), tmp_path / "nightly"
    (root / "courses" / "数学").mkdir(parents=True)
    shutil.copy(PACKS / "senior-math" / "syllabus.txt", root / "courses" / "数学")
    with (PACKS / "senior-math" / "samples-problems.csv").open(encoding="utf-8") as table:
        problems = [row["text"] for row in csv.DictReader(table)]

    def paper():
        return lesson("练习", "\n".join(f"{n}．{text}" for n, text in enumerate(rng.sample(problems, 40), 1)))

    store(root, {url: paper() for url in URLS[:9]})
    build(root)
    assert json.loads((root / "courses" / "数学" / "learned.json").read_bytes())["samples"]
    store(root, {URLS[0]: None, URLS[1]: paper(), URLS[9]: paper()})
    write_correction(Workspace.open(root), URLS[2], [("数学", "数列")])
    build(root)
    assert contents(root) == rebuilt(root, tmp_path / "fresh")


@pytest.mark.slow
def test_links_follow_the_pages_that_come_and_go(tmp_path):
    root, fresh = tmp_path / "nightly", tmp_path / "fresh"
    root.mkdir()
    texts = (text for _, text in pack_samples()[::5])
    home, first, second, late = (f"http://m.example/{name}" for name in ("", "1.html", "2.html", "late/"))
    copied = lesson("第一课", next(texts))
    store(root, {home: lesson("目录", next(texts), [(first, "数列"), (second, "椭圆"), (late, "导数")]), first: copied})
    build(root)
    changes = [
        {"http://a.example/alone.html": lesson("独立", next(texts))},
        {second: lesson("第二课", next(texts))},
        {f"{late}index.html": lesson("第三课", next(texts))},
        {"http://a.example/alone.html": None, "http://b.example/copy.html": copied},
        {"http://a.example/linking.html": lesson("推荐", next(texts), [(first, "好课")])},
        {first: None},
    ]
    for pages in changes:
        store(root, pages)
        build(root)
        assert contents(root) == rebuilt(root, fresh)


def test_only_what_changed_is_worked_on(tmp_path):
    pages = lessons(20)
    store(tmp_path, pages)
    build(tmp_path)
    assert build(tmp_path) == {}
    assert build(tmp_path, "crawl.delay=5") == {}

    store(tmp_path, {"http://a.example/3.html": lesson("新的一课", NEWS), "http://a.example/4.html": None})
    tallies = build(tmp_path)
    assert [tallies[stage].worked for stage in ("extract", "segment", "classify", "index")] == [1, 1, 1, 1]
    assert tallies["extract"].dropped == {"gone": 1}

    (tmp_path / "dictionary.txt").write_text("供餐时间")
    tallies = build(tmp_path)
    assert (tallies["extract"].worked, tallies["segment"].worked) == (0, 19)
