"""Writing an index from the previous one."""

import random
import stat

import pytest

from kesou.transforms.index import writer
from support.library import engine_of, open_engine, publish


def contents(folder):
    return {file: (file.stat().st_mtime_ns, file.is_file() and file.read_bytes()) for file in folder.rglob("*")}


@pytest.mark.parametrize(
    ("change", "added"),
    [
        ({}, 0),
        ({"pagerank": 0.9, "relevance": 0.5}, 0),
        ({"state": "gone"}, 0),
        ({"text": "双曲线"}, 1),
        ({"folder": "高一"}, 1),
        ({"anchors": "圆锥曲线"}, 1),
        ({"chapters": ["数学/几何"]}, 0),
        ({"kind": "教案"}, 0),
    ],
)
def test_a_page_is_added_again_only_when_what_is_indexed_changes(tmp_path, change, added):
    assert publish(tmp_path, [{"text": "椭圆"}, "数列"]) == 2
    old = open_engine(tmp_path)
    before = contents(old.snapshot.folder)
    assert publish(tmp_path, [{"text": "椭圆"} | change, "数列"]) == added
    assert open_engine(tmp_path).search("").total == 2 - ("state" in change)
    assert old.search("椭圆").total == 1
    assert contents(old.snapshot.folder) == before


def test_any_sequence_of_changes_matches_as_an_index_from_nothing_does(tmp_path):
    generator = random.Random(6)
    words = ["椭圆", "数列", "函数", "导数", "vector"]
    versions = [
        [{"text": "，".join(generator.sample(words, 2))}, {"state": "gone"}, {"text": "函数"}] for _ in range(12)
    ]
    for _ in range(9):
        pages = [generator.choice(choices) for choices in versions]
        grown = engine_of(tmp_path / "grown", pages)
    fresh = engine_of(tmp_path / "fresh", pages)
    for query in [*words, "", "函数 -椭圆"]:
        one, other = (engine.search(query, limit=20, facets=True) for engine in (grown, fresh))
        assert one == other


def test_a_moved_index_is_read_without_writing_to_it(tmp_path):
    publish(tmp_path / "here", ["椭圆"])
    moved = (tmp_path / "here").rename(tmp_path / "课 搜")
    before = contents(moved)
    assert open_engine(moved).search("椭圆").total == 1
    assert contents(moved) == before
    # Whoever may read the segments, such as a web server's account, may read their list.
    assert len({stat.S_IMODE(file.stat().st_mode) for file in moved.glob("data/snapshots/*/index/*")}) == 1


def test_segments_stay_few_and_answer_as_one_does(tmp_path, monkeypatch):
    generator, pages = random.Random(7), []
    monkeypatch.setattr(writer, "MERGING", writer.MergePolicy(max_size=400, factor=2, least_size=0))
    for _ in range(12):
        pages += ["".join(generator.choices(["椭圆", "数列", "的", "x=1", "，", "vector "], k=8)) for _ in range(2)]
        pages[generator.randrange(len(pages))] = {"state": "gone"}
        grown = engine_of(tmp_path / "grown", pages)
    assert 1 < len(list(grown.snapshot.index.glob("*.segment"))) < 7
    monkeypatch.undo()
    fresh = engine_of(tmp_path / "fresh", pages)
    for query in ("椭圆", "数列的椭圆", "x=1", "圆 vector", ""):
        for unit in ("document", "passage"):
            assert grown.search(query, limit=30, unit=unit) == fresh.search(query, limit=30, unit=unit)
    assert grown.stored("http://school.test/23") == fresh.stored("http://school.test/23")


def test_a_copy_takes_the_place_of_an_original_that_was_left_out(tmp_path):
    copies = [
        {"text": "椭圆", "state": "duplicate", "duplicate_of": "http://school.test/0", "copy_rank": n} for n in (2, 1)
    ]
    (hit,) = engine_of(tmp_path, [{"text": "椭圆", "state": "off_topic"}, *copies]).search("椭圆").hits
    assert (hit.url, hit.duplicates, hit.found_in) == ("http://school.test/2", ("http://school.test/1",), None)
