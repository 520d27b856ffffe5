"""`kesou search` and `kesou hits`."""

import json
import subprocess
import sys

import pytest
from typer.testing import CliRunner

from kesou.cli import app
from support.library import publish


@pytest.fixture(scope="module")
def root(tmp_path_factory):
    root = tmp_path_factory.mktemp("command")
    pages = [{"title": "椭圆\x1b[2J教案", "text": "椭圆的焦点", "kind": "教案"}, "椭圆的习题", {"state": "list_page"}]
    publish(root, pages, [(2, 0), (2, 1)])
    return root


def run(root, *arguments):
    result = CliRunner().invoke(app, [*arguments, "-w", str(root)], catch_exceptions=False)
    assert result.exit_code == 0, result.output
    return result.stdout


@pytest.mark.parametrize(
    ("arguments", "total", "page"),
    [
        (["--limit", "1"], 2, 0),
        (["--limit", "1", "--page", "2"], 2, 1),
        (["--kind", "教案"], 1, 0),
        (["习题 -焦点"], 1, 1),
        (["焦点", "--unit", "passage"], 1, 0),
    ],
)
def test_json(root, arguments, total, page):
    answer = json.loads(run(root, "search", "椭圆", "--json", *arguments))
    assert (answer["total"], [hit["url"] for hit in answer["hits"]]) == (total, [f"http://school.test/{page}"])
    assert {"title", "snippet", "score", "passage"} <= set(answer["hits"][0])


def test_text_is_explained_and_cannot_drive_the_terminal(root):
    output = run(root, "search", "椭圆", "--explain", "--facets")
    assert all(part in output for part in ("2 pages", "椭圆的焦点", " title + ", "kind: 教案 (1)"))
    assert "\x1b" not in output


def test_hits(root):
    assert json.loads(run(root, "hits", "椭圆", "--json"))["hubs"][0]["url"] == "http://school.test/2"
    assert "Authorities" in run(root, "hits", "椭圆")


def test_searching_loads_no_heavy_library(root):
    command = [sys.executable, "-X", "importtime", "-m", "kesou", "search", "椭园", "-w", root]
    imports = subprocess.run(command, capture_output=True, text=True, check=True).stderr
    loaded = {line.rpartition("|")[2].strip() for line in imports.splitlines()}
    assert "numpy" in loaded
    assert not loaded & {"pyarrow", "pandas", "duckdb", "scipy", "sklearn", "rich", "prefect", "scrapy", "pypinyin"}
    assert "selectolax" not in loaded
