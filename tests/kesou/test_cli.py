import csv
import json
import re
import runpy
import shutil
import subprocess
import sys
from pathlib import Path

import pytest
from typer.testing import CliRunner

import kesou
from kesou.cli import app
from kesou.scaffold import create_workspace
from support.commands import kesou as run_command
from support.workspaces import build, lessons, store

REPOSITORY = Path(__file__).parents[2]


def rows(root, query):
    return kesou.open(root).sql(query).fetchall()


def test_the_demo_s_papers_are_problems_with_chapters_and_answers(demo):
    query = """SELECT course, count(*), count(answer), count(chapter) FROM passages
        WHERE starts_with(url, 'file:') AND label IS NOT NULL GROUP BY 1 ORDER BY 1"""
    assert rows(demo, query) == [("senior-chemistry", 6, 6, 6), ("senior-math", 6, 6, 6), ("senior-physics", 5, 5, 5)]


def test_the_maths_course_files_the_demo_s_lessons_in_all_nine_units_and_drops_the_rest(demo, tmp_path):
    shutil.copytree(demo / "data" / "raw", tmp_path / "data" / "raw")
    create_workspace(demo := tmp_path, ["senior-math"])
    build(demo, "ocr.enabled=false")
    query = "SELECT chapter, count(*) FROM pages WHERE state = 'indexed' AND starts_with(url, 'http') GROUP BY 1"
    chapters = dict(rows(demo, query))
    assert len(chapters.keys() - {None}) == 9
    assert min(count for chapter, count in chapters.items() if chapter) >= 3
    assert rows(demo, "SELECT DISTINCT state FROM pages WHERE url LIKE '%/news/%' AND kind != '列表'") == [
        ("off_topic",)
    ]
    assert len(rows(demo, "FROM pages WHERE state = 'duplicate'")) == 1
    assert rows(demo, "SELECT title FROM pages WHERE url LIKE '%line-circle%'") == [("直线与圆的位置关系复习讲义",)]
    assert rows(demo, "SELECT arg_max(url, hub) LIKE '%daohang%' FROM pages") == [(True,)]
    assert rows(demo, "FROM fetches WHERE url LIKE '%/admin/%'") == []


@pytest.mark.parametrize("subject", ["等差数列", "椭圆", "二项式定理"])
def test_a_search_gives_the_lesson_on_its_subject_first(demo, subject):
    results = json.loads(run_command("search", subject, "--json", "--limit", "1", "-w", demo).stdout)
    assert subject in results["hits"][0]["title"]


def test_postings_agree_with_terms_and_with_the_text(demo):
    ((pages, count),) = rows(demo, "SELECT document_frequency, count FROM terms WHERE term = '二面角'")
    postings = "SELECT count(DISTINCT url), sum(len(positions)) FROM postings WHERE term = '二面角'"
    assert rows(demo, postings) == [(pages, count)]
    assert rows(demo, "SELECT count(*) FROM pages WHERE state = 'indexed' AND text LIKE '%二面角%'") == [(pages,)]


def test_a_denied_page_s_words_are_in_no_view(demo):
    ((title, sentence),) = rows(demo, "SELECT title, text[200:220] FROM pages WHERE url LIKE '%/ellipse.html'")
    library = kesou.open(demo, settings=['crawl.deny=["*/ellipse.html"]'])
    for query, words in (("FROM frontier", title), ("FROM links", title), ("FROM pages", repr(sentence)[1:-1])):
        assert words in str(rows(demo, query))
        assert words not in str(library.sql(query).fetchall())
    for (view,) in library.sql("SHOW TABLES").fetchall():
        assert repr(sentence)[1:-1] not in str(library.sql(f"FROM {view}").fetchall()), view


def test_sql_prints_each_format(demo):
    query = "SELECT '=1' AS a, DATE '2027-01-01' AS b, 1.5 AS c, chr(27) || '[2J' AS a"
    printed = {
        form: run_command("sql", query, "--format", form, "-w", demo).stdout for form in ("json", "csv", "table")
    }
    assert list(json.loads(printed["json"])[0].values()) == ["=1", "2027-01-01", 1.5, "\x1b[2J"]
    assert list(csv.reader(printed["csv"].splitlines()))[1][:3] == ["'=1", "2027-01-01", "1.5"]
    assert "2027-01-01" in printed["table"] and "\x1b" not in printed["table"]


def test_a_run_in_an_empty_folder_needs_no_set_up_and_drops_nothing_for_its_topic(tmp_path, prefect):
    from kesou.demo import demo_workspace

    with demo_workspace(tmp_path / "sites") as home_pages:
        done = run_command("run", home_pages[0], "--set", "crawl.delay=0", "-w", tmp_path)
    assert re.search(r"(?m)^publish +\S+ +0 +\d\d", done.stdout)
    assert (tmp_path / "seeds.txt").read_text().split() == home_pages[:1]
    assert rows(tmp_path, "SELECT count(*) FILTER (state = 'off_topic'), max(relevance) > 0 FROM pages") == [(0, True)]


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        (["run"], "No seeds"),
        (["crawl", "not an address"], "not a web address"),
        (["build"], "no pages yet"),
        (["search", "数列"], "no library yet"),
        (["sql", "FROM pages"], "no data yet"),
        (["import", "missing.parquet"], "no file or folder"),
        (["rollback"], "no library yet"),
        (["build", "--set", "crawl.dely=1"], "crawl.delay"),
    ],
)
def test_an_ordinary_mistake_gets_one_line_and_leaves_nothing_behind(tmp_path, arguments, message):
    (line,) = run_command(*arguments, "-w", tmp_path, fails=True).stderr.splitlines()
    assert message in line
    assert not any(tmp_path.iterdir())


@pytest.mark.parametrize("query", ["SELEC 1", "SELECT nope FROM pages", "SELECT title::INT FROM pages"])
def test_bad_sql_gets_one_line(demo, query):
    assert len(run_command("sql", query, "-w", demo, fails=True).stderr.splitlines()) == 1


def test_an_empty_chapter_is_named(prefect, tmp_path):
    store(tmp_path, lessons(1))
    (tmp_path / "courses" / "物理" / "力学").mkdir(parents=True)
    assert "力学 is empty" in run_command("build", "-w", tmp_path, fails=True).stderr


@pytest.mark.parametrize(("command", "line"), [("restrict", "Pages restricted: 1"), ("deny", "Pages taken down: 1")])
def test_a_rule_counts_the_files_that_no_build_has_seen_yet(tmp_path, command, line):
    (share := tmp_path / "共享").mkdir()
    (share / "讲义.txt").write_text("等差数列的通项公式。", "utf-8")
    kesou.import_paths(tmp_path, [share])
    assert line in CliRunner().invoke(app, [command, str(share), "-w", str(tmp_path)], catch_exceptions=False).stderr


def test_init_overwrites_nothing_and_the_demo_takes_over_no_folder(tmp_path):
    (tmp_path / "seeds.txt").write_text("a.example")
    run_command("init", tmp_path, "--course", "junior-math")
    assert (tmp_path / "seeds.txt").read_text() == "a.example"
    assert (tmp_path / "courses" / "junior-math" / "samples.csv").exists()
    assert "senior-math" in run_command("init", tmp_path, "--course", "maths", fails=True).stderr
    assert "not empty" in run_command("demo", "-w", tmp_path, fails=True).stderr


@pytest.mark.parametrize("arguments", [["--help"], ["search", "数列"], ["sql", "FROM pages"]])
def test_reading_loads_no_heavy_library(demo, arguments):
    python = [sys.executable, "-X", "importtime", "-m", "kesou"]
    imports = subprocess.run([*python, *arguments], cwd=demo, capture_output=True, text=True, check=True).stderr
    assert "typer" in imports
    assert not re.findall(r"(?m)\| +(prefect|scrapy|sklearn|pandas|scipy)$", imports)


def test_the_reference_pages_match_the_code():
    for name, page in runpy.run_path(REPOSITORY / "docs" / "generate.py")["PAGES"].items():
        assert (REPOSITORY / "docs" / name).read_text("utf-8") == page(), "run docs/generate.py"


def test_each_view_has_exactly_its_documented_columns(demo):
    from kesou.storage.schemas import VIEWS

    library = kesou.open(demo)
    assert {name for (name,) in library.sql("SHOW TABLES").fetchall() if name[0] != "_"} == set(VIEWS)
    for name, schema in VIEWS.items():
        assert library.sql(f"FROM {name}").columns == schema.names
