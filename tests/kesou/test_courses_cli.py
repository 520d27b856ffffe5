import json
import shutil

import pytest
from typer.testing import CliRunner

import kesou
from kesou.cli import app
from kesou.scaffold import create_workspace
from kesou.storage.errors import KesouError
from support.sample_files import docx_file
from support.topics import NEWS, PROBLEMS
from support.workspaces import build, lesson, pack_samples, store, write_samples

CHAPTERS = [(chapter, text) for chapter, text in pack_samples() if chapter in PROBLEMS]
PAGES = {
    "http://a.example/sequence": PROBLEMS["数列"],
    "http://a.example/ellipse": PROBLEMS["解析几何"],
    "http://a.example/torn": "求样本的平均数和方差。已知等差数列的首项和公差，求通项。",
    "http://a.example/news": NEWS[0],
}


def run(root, *arguments):
    return CliRunner().invoke(app, [*map(str, arguments), "-w", str(root)], catch_exceptions=False).stdout


def run_json(root, *arguments):
    return json.loads(run(root, *arguments, "--json"))


def chapter_of(root, url):
    return kesou.open(root).sql(f"select state, chapters from pages where url = '{url}'").fetchall()[0]


@pytest.fixture(scope="module")
def built(tmp_path_factory):
    root = tmp_path_factory.mktemp("courses")
    write_samples(root, CHAPTERS)
    store(root, {url: lesson("", text) for url, text in PAGES.items()})
    build(root)
    return root


@pytest.fixture
def root(built, tmp_path):
    return shutil.copytree(built, tmp_path / "copy")


def test_cross_validation_finds_a_mislabelled_sample(tmp_path):
    write_samples(tmp_path, [("统计", PROBLEMS["数列"]), *CHAPTERS])
    result = run_json(tmp_path, "evaluate")
    assert result["texts"] == len(CHAPTERS) + 1
    assert 0.85 < result["macro_f1"] < 1
    assert ("courses/数学/samples.csv:2", "数列") in [(s["sample"], s["predicted"]) for s in result["suspects"]]
    printed = run(tmp_path, "evaluate")
    assert all(heading in printed for heading in ("Macro-F1", "precision", "Confusions", "Look mislabelled"))


def test_cross_validation_is_not_fooled_by_copies(tmp_path):
    write_samples(tmp_path, [(str(number % 2), text) for number, (_, text) in enumerate(CHAPTERS) for _ in range(2)])
    assert run_json(tmp_path, "evaluate")["macro_f1"] < 0.75


def test_a_test_table_is_scored_by_chapter(built, tmp_path):
    rows = [("数列", "数列"), ("数学/统计", "统计"), ("统计", "数列")]
    lines = ["章节,文本", *(f"{given},{PROBLEMS[real]}" for given, real in rows), f"none,{NEWS[0]}", f"数列,{NEWS[1]}"]
    (tmp_path / "test.csv").write_bytes("\n".join(lines).encode("gbk"))
    result = run_json(built, "evaluate", tmp_path / "test.csv")
    scores = {row["chapter"]: (row["precision"], row["recall"]) for row in result["chapters"]}
    assert scores == {"数列": (0.5, 0.5), "统计": (1, 0.5)}
    assert (result["macro_f1"], result["accuracy"]) == pytest.approx((7 / 12, 3 / 5))
    assert {(row["chapter"], row["predicted"]) for row in result["confusions"]} == {("统计", "数列"), ("数列", None)}


def test_compare_leaves_out_feature_words_where_there_are_none(tmp_path):
    write_samples(tmp_path, CHAPTERS[::5])
    header, _, *rows = run(tmp_path, "evaluate", "--compare").splitlines()[2:]
    assert header.split() == ["classifier", "none", "df", "ig", "mi", "chi2", "kl"]
    assert [row.split("  ")[0] for row in rows] == ["knn, cosine", "knn, euclidean", "svm", "bayes", "llsf"]


def test_evaluate_names_what_is_missing(built, tmp_path):
    with pytest.raises(KesouError, match="nothing to evaluate"):
        run(tmp_path, "evaluate")
    (tmp_path / "test.csv").write_text("chapter,text\n数例,等差数列\n", "utf-8")
    with pytest.raises(KesouError, match=r"line 2: .*数学/数列"):
        run(built, "evaluate", tmp_path / "test.csv")


def test_judged_queries_measure_search(built, tmp_path):
    (tmp_path / "q.csv").write_text("query,url\n椭圆,http://a.example/ellipse\n公差,http://a.example/lost\n", "utf-8")
    printed = run(built, "evaluate", "--queries", tmp_path / "q.csv")
    assert printed.startswith("nDCG@10 0.500 over 2 queries.")
    assert "http://a.example/lost" in printed


def test_the_most_doubtful_page_comes_first_until_it_is_labelled(root):
    first = run_json(root, "label")[0]
    assert (first["url"], {first["chapter"], first["or"]}) == ("http://a.example/torn", {"数列", "统计"})
    run(root, "label", first["url"], "统计")
    assert first["url"] not in run(root, "label")


def test_a_correction_wins_and_becomes_a_sample(root):
    assert chapter_of(root, "http://a.example/news")[0] == "off_topic"
    run(root, "label", "HTTP://a.example/news#top", "数学/统计", "数学/数列")
    run(root, "label", "http://a.example/ellipse", "none")
    build(root)
    assert chapter_of(root, "http://a.example/news") == ("indexed", ["数学/统计", "数学/数列"])
    assert chapter_of(root, "http://a.example/ellipse")[1] == []
    assert run_json(root, "label", "http://a.example/news")[0]["corrected"]
    assert kesou.open(root).classify(NEWS[0])[0][0].accepted


@pytest.mark.parametrize(
    ("arguments", "fault"),
    [
        (["http://a.example/missing", "数学/数列"], "has no page"),
        (["'; drop view pages; --", "数学/数列"], "has no page"),
        (["http://a.example/torn", "数学/数例"], "no chapter .*数学/数列"),
        (["http://a.example/torn", "数列"], "数学/数列 or 竞赛/数列"),
        (["http://a.example/torn", "统计", "none"], "both"),
    ],
)
def test_a_wrong_label_is_refused_and_writes_nothing(root, arguments, fault):
    write_samples(root, [("数列", PROBLEMS["数列"])], "竞赛")
    with pytest.raises(KesouError, match=fault):
        run(root, "label", *arguments)
    assert not (root / "corrections.csv").exists()


def test_the_names_of_a_file_and_its_folder_state_its_level_and_kind(tmp_path):
    create_workspace(tmp_path, ["junior-math", "senior-math"])
    paper = "一、填空题\n1. 求二次函数 y=x²-2x+3 的最小值。\n2. 解不等式 2x-1>5。"
    for name in ("初中/甲.docx", "高中/乙教案.docx"):
        (file := tmp_path / "drive" / name).parent.mkdir(parents=True)
        file.write_bytes(docx_file(*paper.split("\n"), heading="二次函数的最值"))
    kesou.import_paths(tmp_path, [tmp_path / "drive"])
    build(tmp_path, "dedup.enabled=false")
    filed = kesou.open(tmp_path).sql("SELECT course, kind FROM pages ORDER BY course").fetchall()
    assert filed == [("junior-math", "试题"), ("senior-math", "教案")]
