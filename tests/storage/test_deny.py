"""Takedowns and rollback, through the library, the views and the command."""

import io
import shutil
import zipfile

import duckdb
import pytest
from typer.testing import CliRunner

import kesou
from kesou.cli import app
from kesou.storage.deny import keeping_deny_rules
from kesou.storage.errors import KesouError
from kesou.storage.schemas import VIEWS
from kesou.storage.workspace import Workspace
from support.workspaces import build, lesson, lessons, store

SITE = "http://a.example"
SCORES, LESSON, FILE = f"{SITE}/scores/1.html", f"{SITE}/0.html", f"{SITE}/up/7.txt"
SECRETS = ("欧阳锋", "司马懿", "诸葛亮")


@pytest.fixture(scope="module")
def built(tmp_path_factory):
    root, pages = tmp_path_factory.mktemp("deny"), lessons(4)
    store(root, pages)
    build(root)
    links = [(f"{SITE}/old.html", "欧阳锋的错题"), (FILE, "司马懿的补考卷")]
    store(
        root,
        {
            SCORES: lesson("诸葛亮的评语", "这位同学本学期进步很大，尤其是立体几何与概率两章。" * 5, links),
            f"{SITE}/old.html": f'<meta http-equiv="refresh" content="0;url={LESSON}">',
            f"{SITE}/hub.html": lesson("备课", "本周各备课组讨论了作业的数量与难度。" * 5, [(LESSON, "开学第一讲")]),
            FILE: ("text/plain", ("已知抛物线的焦点到准线的距离为二，求抛物线的标准方程，并写出过程。" * 6).encode()),
        },
    )
    build(root)
    return root


@pytest.fixture
def root(built, tmp_path):
    return shutil.copytree(built, tmp_path / "copy")


def command(root, *words):
    return CliRunner().invoke(app, [*words, "-w", str(root)], catch_exceptions=False)


def leaks(library):
    views = str([library.sql(f"FROM {view}").fetchall() for view in VIEWS])
    answers = [library.search(query).hits for query in (*SECRETS, "抛物线的焦点", "")]
    found = [word for word in SECRETS if library.search(f'"{word}"').hits or library.suggest(word[:2])]
    return {*found, *(word for word in SECRETS if word in views + str(answers))}


def test_all_that_a_denied_page_said_goes_at_once_and_comes_back_on_undo(root, monkeypatch):
    library = kesou.open(root)
    assert leaks(library) == set(SECRETS)
    with library.workspace.writing():
        assert command(root, "deny", "a.example/scores/").stdout.split() == [SCORES]
    assert leaks(library) == set()
    assert library.sql("SELECT anchors FROM pages WHERE url = ?", [LESSON]).fetchall() == [("开学第一讲",)]
    assert library.search("第0课").hits[0].url == LESSON
    assert "kesou deny" in str(library.why(SCORES))
    assert "a.example/scores/" in command(root, "deny", "--list").stdout
    monkeypatch.chdir(root)
    plain = duckdb.connect().execute((root / "data" / "views.sql").read_text("utf-8"))
    assert not any(word in str(plain.sql("FROM pages").fetchall()) for word in SECRETS)

    library.undo_deny("a.example/scores/")
    assert leaks(library) == set(SECRETS)
    library.deny(f"{SCORES}?utm_source=wechat#top")
    build(root)
    assert leaks(library.latest()) == leaks(library) == set()


def test_a_denied_later_page_and_a_denied_archive_leave_the_documents_that_hold_them(root):
    first, second, archive = f"{SITE}/long.html", f"{SITE}/long_2.html", f"{SITE}/all.zip"
    with zipfile.ZipFile(packed := io.BytesIO(), "w") as files:
        files.writestr("1.txt", "司马懿整理了椭圆与双曲线的焦点三角形面积公式。" * 9)
    pages = {
        first: lesson("导数专题", "求切线方程先求导数，再代入切点的横坐标。" * 9, [(second, "下一页")]),
        second: lesson("导数专题", "欧阳锋在讨论单调区间时忘记了定义域。" * 9, [(first, "上一页")]),
    }
    store(root, pages | {archive: ("application/zip", packed.getvalue())})
    kesou.open(root).deny(SCORES)
    build(root)
    library = kesou.open(root)
    assert (leaks(library), library.search("欧阳锋").hits[0].url) == ({"欧阳锋", "司马懿"}, first)
    library.deny(second, "*.zip")
    assert leaks(library) == set()
    build(root)
    assert (leaks(library.latest()), library.latest().search("切线方程").hits[0].url) == (set(), first)


def test_the_command_names_the_copies_that_would_take_a_denied_pages_place(root):
    store(root, {"http://mirror.example/copy/1.html": lessons(4)[f"{SITE}/1.html"]})
    build(root)
    ((original, copy),) = (
        kesou.open(root).sql("SELECT duplicate_of, url FROM pages WHERE state = 'duplicate'").fetchall()
    )
    assert copy in command(root, "deny", original).stderr
    assert "Copies" not in command(root, "deny", original, copy).stderr


@pytest.mark.slow
def test_thousands_of_patterns_of_every_kind_work_in_sql_search_and_the_build(root):
    kinds = ("s{}.example", "a.example/news/{}.html", "*/p{}/*", "file:///资料/{}/高一年级上学期期中考试成绩汇总")
    patterns = [kind.format(number * 7919) for number in range(750) for kind in kinds]
    assert kesou.open(root).deny(*patterns, "*/scores/*") == [SCORES]
    assert leaks(kesou.open(root)) == set()
    build(root)
    assert kesou.open(root).status().states["denied"] == 1


def test_while_the_settings_are_broken_old_and_new_rules_hold(root):
    (root / "kesou.toml").write_text(f'[crawl]\ndeny = ["{SITE}/1.html"]\n')
    library = kesou.open(root)
    assert library.search("第2课").hits[0].url == f"{SITE}/2.html"
    with (root / "kesou.toml").open("a") as file:
        file.write(f'[crawl]\ndeny = ["{SITE}/2.html"]\n')
    command(root, "deny", f"{SITE}/3.html")
    assert {hit.url[-6:] for hit in library.search("课").hits} & {f"{n}.html" for n in range(4)} == {"0.html"}


@pytest.mark.parametrize(
    "text",
    [
        '[crawl]\ndelay = 2\n[crawl]\ndeny = ["a.example/x", "b.example"]\nallow = ["c.example"]',
        '[crawl]\ndeny = [\n  "a.example/x"  # c.example\n  "b.example"\n[search]\ncache_size = 1',
        "[crawl]\ndeny = [“a.example/x”，“b.example”]\n# deny = ['c.example']",
        "crawl.deny = [a.example/x, b.example]",
        "[crawl]\ndenny = ['a.example/x', 'b.example]",
        '[search]\n"deny" = "a.example/x"\ndeny: b.example',
    ],
)
def test_rules_are_read_from_a_file_that_does_not_load(tmp_path, text):
    workspace = Workspace.open(tmp_path)
    (tmp_path / "kesou.toml").write_text(text, "utf-8")
    assert {"a.example/x", "b.example"} <= set(rules := keeping_deny_rules(workspace).settings.crawl.deny)
    assert "c.example" not in rules


@pytest.mark.parametrize("words", [[], [" "], ["http://"], ["#top"], ["a\nb"], ["x" * 5000], ["--undo", "b.example"]])
def test_what_is_no_rule_is_refused_and_changes_nothing(root, words):
    with pytest.raises(KesouError):
        command(root, "deny", *words)
    assert not (root / "deny.txt").exists()


def test_an_imported_folder_is_denied_by_its_path(root, tmp_path):
    (folder := tmp_path / "旧 教案").mkdir()
    store(root, {(folder / "1.txt").as_uri(): ("text/plain", b"old"), f"{folder.as_uri()}2": ("text/plain", b"new")})
    build(root)
    assert kesou.open(root).deny(str(folder)) == [(folder / "1.txt").as_uri()]


def test_rollback_does_not_wait_for_a_run(root):
    library = kesou.open(root)
    with library.workspace.writing():
        restored = library.rollback()
    assert restored.snapshot.id == library.latest().snapshot.id == library.snapshots()[0]
    assert restored.status().states == {"indexed": 4}
    with pytest.raises(KesouError, match="No snapshot is older"):
        library.rollback()
