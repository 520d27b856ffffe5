"""Scoring a user's judged queries."""

import pytest
from sklearn.metrics import ndcg_score

from kesou.search.judgments import ndcg, score_judged_queries
from kesou.storage.errors import KesouError
from support.library import engine_of


def test_ndcg_agrees_with_scikit_learn():
    gains = [0, 2, 0, 1, 0, 0, 3, 0, 0, 1, 2, 0]
    grades = {str(place): gain for place, gain in enumerate(gains)}
    assert ndcg(grades, grades) == pytest.approx(ndcg_score([gains], [range(12, 0, -1)], k=10))


def test_a_table_with_chinese_headers(tmp_path):
    engine = engine_of(tmp_path, ["椭圆", "数列", {"state": "duplicate", "duplicate_of": "http://school.test/1"}])
    rows = ["查询,网址,相关度", "椭圆,school.test/0,2", "椭圆,http://school.test/1,0", "数列,http://school.test/2,"]
    (tmp_path / "judged.csv").write_text("\n".join([*rows, "细胞,http://other.test/,1"]), "gbk")
    scores = score_judged_queries(engine, tmp_path / "judged.csv")
    assert (scores.queries, scores.ndcg, scores.not_indexed) == (3, pytest.approx(2 / 3), ["http://other.test/"])
    assert [(score.query, score.missed) for score in scores.worst] == [("细胞", ["http://other.test/"])]


@pytest.mark.parametrize(
    ("row", "message"), [("a,b,good", "line 2: the grade"), (",b,1", "line 2"), ("a,b,0", "no page")]
)
def test_a_bad_table_gets_one_clear_line(tmp_path, row, message):
    (tmp_path / "judged.csv").write_text(f"query,url,grade\n{row}")
    with pytest.raises(KesouError, match=message):
        score_judged_queries(engine_of(tmp_path, ["椭圆"]), tmp_path / "judged.csv")
