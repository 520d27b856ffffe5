"""A passage's id names it for as long as it stays the same, and never names another."""

from kesou.storage.views import open_views
from kesou.transforms.reading.blocks import Block, Picture
from support.library import engine_of

SUM, CHANCE, AREA = "已知等差数列的首项为3，求它的前十项之和．", "求摸到红球的概率．", "如图，求阴影部分的面积．"
ROOTS = "求方程的所有实数根．"


def paper(*problems):
    """A problem is its text, or that and a block that follows it."""
    blocks = [Block("一、解答题")]
    for number, problem in enumerate(problems, 1):
        text, *following = [problem] if isinstance(problem, str) else problem
        blocks += [Block(f"{number}．{text}"), *following]
    return {"blocks": blocks}


def ids(engine, url="http://school.test/0"):
    return [passage.id for passage in engine.stored(url).passages if passage.type == "problem"]


def test_an_id_survives_renumbering_and_a_corrected_answer_but_not_an_edit(tmp_path):
    first, second, third = ids(engine_of(tmp_path, [paper((SUM, Block("【答案】100")), CHANCE, ROOTS)]))
    edited = paper(AREA, (SUM, Block("【答案】120")), CHANCE.replace("红", "白"), ROOTS, ROOTS)
    engine = engine_of(tmp_path, [edited])
    assert [engine.passage(each)[1].label for each in (first, third)] == ["2", "4"]
    assert len(set(ids(engine))) == 5
    assert [engine.passage(each) for each in (second, "", "x" * 16)] == [None] * 3


def test_an_id_follows_its_file(tmp_path):
    before = paper(SUM, CHANCE, AREA) | {"url": "file:///drive/a.docx", "identity": "one"}
    first = ids(engine_of(tmp_path, [before]), before["url"])[0]
    engine = engine_of(tmp_path, [before | {"url": "file:///drive/b.docx"}, before | {"identity": "another"}])
    assert engine.passage(first)[0].url == "file:///drive/b.docx"


def test_problems_with_the_same_words_do_not_take_each_others_id(tmp_path):
    for one, other in (
        (Block.of_picture(Picture("circle")), Block.of_picture(Picture("square"))),
        (Block("【答案】4"), Block("【答案】9")),
        (Block(""), Block("")),  # the figures may be drawings
    ):
        deleted = ids(engine_of(tmp_path, [paper(SUM, CHANCE, (AREA, one), (AREA, other))]))[2]
        assert engine_of(tmp_path, [paper(SUM, CHANCE, (AREA, other))]).passage(deleted) is None


def test_hits_and_sql_agree_and_each_file_has_its_own_ids(tmp_path):
    engine = engine_of(tmp_path, [paper((SUM, Block("【答案】120")), CHANCE, AREA)] * 2)
    hits = engine.search("等差数列", unit="passage").hits
    with open_views(engine.workspace) as views:
        rows = views.sql("SELECT id, url, stem FROM passages WHERE answer IS NOT NULL").fetchall()
    assert sorted(rows) == sorted((hit.id, hit.url, f"1．{SUM}") for hit in hits)
    assert len({hit.id for hit in hits}) == 2
    assert [engine.passage(hit.id)[0].url for hit in hits] == [hit.url for hit in hits]
