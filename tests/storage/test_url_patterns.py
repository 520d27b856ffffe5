import re

import duckdb
import pytest

from kesou.storage.url_patterns import pattern_regex


@pytest.mark.parametrize(
    ("pattern", "url", "matches"),
    [
        ("school.example", "https://www.school.example/a", True),
        ("school.example", "http://school.example:8080/", True),
        ("school.example", "http://myschool.example/", False),
        ("school.example", "http://school.example.net/", False),
        ("school.example", "http://other.example/school.example/", False),
        ("*.school.example", "http://a.school.example/x", True),
        ("https://school.example/news/", "http://school.example/news/1.html", True),
        ("school.example/news/", "http://school.example/math/news/", False),
        ("127.0.0.1:81", "http://127.0.0.1:8100/", False),
        ("*/print/*", "http://a.example/x/print/1", True),
        ("*.pdf", "http://a.example/x/1.PDF", True),
        ("*.pdf", "http://a.example/x/1.pdf.html", False),
        ("a.example/list.asp?id=3", "http://a.example/list.asp?id=3", True),
        ("a.example/成绩/", "http://a.example/%E6%88%90%E7%BB%A9/1", True),
        ("a.example/l?km=物理", "http://a.example/l?km=%CE%EF%C0%ED", True),
        ("file:///课件/旧 版/", "file:///%E8%AF%BE%E4%BB%B6/%E6%97%A7%20%E7%89%88/1.doc", True),
        ("a.example/it's (1)", "http://a.example/it's%20(1)", True),
    ],
)
def test_python_and_duckdb_agree_on_what_a_pattern_covers(pattern, url, matches):
    regex = pattern_regex([pattern])
    assert bool(re.match(regex, url)) is matches
    assert duckdb.execute("SELECT regexp_matches(?, ?)", [url, regex]).fetchone() == (matches,)


def test_blank_patterns_cover_nothing():
    assert pattern_regex(["", " "]) is None
