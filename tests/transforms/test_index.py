"""Writing an index from the previous one."""

import random
import stat

import pytest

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
        ({"anchors": "圆锥曲线"}, 1),
        ({"chapters": ["数学/几何"]}, 1),
        ({"kind": "教案"}, 1),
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
        assert ({hit.url for hit in one.hits}, one.facets) == ({hit.url for hit in other.hits}, other.facets)


def test_a_moved_index_is_read_without_writing_to_it(tmp_path):
    publish(tmp_path / "here", ["椭圆"])
    moved = (tmp_path / "here").rename(tmp_path / "课 搜")
    before = contents(moved)
    assert open_engine(moved).search("椭圆").total == 1
    assert contents(moved) == before
    # Whoever may read the segments, such as a web server's account, may read their list.
    assert len({stat.S_IMODE(file.stat().st_mode) for file in moved.glob("data/snapshots/*/index/*/*")}) == 1
