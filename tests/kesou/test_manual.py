"""The manual's blocks, run as they stand, in one workspace beside a site on loopback.

Only the example addresses and paths of `Reader.places` are replaced. What would install something, or never end, is
checked for commands, options and settings that exist. A block that needs a file adds it to `lay_out_files`.
"""

import re
import shlex
import tomllib
from contextlib import chdir
from pathlib import Path

import pyarrow as pa
import pyarrow.parquet as pq
import pytest
import typer.main
from markdown_it import MarkdownIt
from typer.testing import CliRunner

import kesou
from kesou.cli import app
from kesou.exporting import export
from kesou.flows import launch
from kesou.scaffold import create_workspace
from kesou.settings import load_settings
from kesou.storage.views import open_views
from kesou.storage.workspace import Workspace
from support.sample_files import docx_file, xlsx_file
from support.school import School
from support.served import served
from support.shell import run_script
from support.workspaces import lesson, lessons, pack_samples, store

ROOT = Path(__file__).parents[2]
PAGES = [*sorted(ROOT.glob("README*.md")), *sorted(ROOT.glob("docs/*.md"))]
COMMANDS = typer.main.get_command(app).commands
ENDLESS = {"demo", "serve", "schedule", "notebooks"}
WORKSPACE_NAMES = ["资料库", "my-library", "my-workspace"]


class Reader:
    """Someone who follows the manual."""

    def __init__(self, home, school, search_page):
        self.home, self.workspace, self._site = home, home / "library", school.url
        self.places = {
            "https://www.school.example": school.url,
            "http://127.0.0.1:8000": search_page,
            "$URL": "http://a.example/ellipse.html",
            "/mnt/": f"{home}/mnt/",
        }
        self._followed = {}

    def follow(self, page):
        """A page's blocks share a folder and their Python names."""
        folder, names = self.workspace, {"kesou": kesou}
        for language, block in blocks(page):
            for example, real in self.places.items():
                block = block.replace(example, real)
            with chdir(folder):
                if language in ("sh", "console"):
                    folder = self._shell(language, block, folder)
                elif language == "python":
                    exec(compile(block, f"a block of {page.name}", "exec"), names)
                elif language == "sql":
                    kesou.open().sql(block).fetchall()
                elif language == "toml":
                    (file := self.home / "settings.toml").write_text(block, "utf-8")
                    load_settings(file)
                elif language == "ini":
                    for line in re.findall(r"(?m)^ExecStart=\S*kesou (.*)", block):
                        parse(shlex.split(line))

    def _shell(self, language, block, folder):
        """A translated page repeats its original's blocks, with other comments."""
        lines = block.splitlines()
        script = [line[2:] for line in lines if line.startswith("$ ")] if language == "console" else lines
        key = folder, *(re.sub(r"\s+# .*", "", line) for line in script)
        if key not in self._followed:
            handlers = {"kesou": self._kesou, "uv": uv, "pip": pip, "dask": dask, "prefect": prefect}
            printed, self._followed[key] = run_script("\n".join(script), folder, handlers)
            shown = [line for line in lines if language == "console" and not line.startswith("$ ")]
            assert [line for line in shown if line not in printed.splitlines()] == []
        return self._followed[key]

    def _kesou(self, arguments, given):
        options = parse(arguments)
        is_clustered = any("dask_address" in setting for setting in options.get("overrides") or ())
        if arguments[0] in ENDLESS or is_clustered:
            return ""
        assert all(url.startswith(self._site) for url in options.get("urls") or ()), "add this site to Reader.places"
        result = CliRunner().invoke(app, arguments, given, catch_exceptions=False)
        assert result.exit_code == 0, result.output
        return result.stdout


def blocks(page):
    return [
        (token.info, token.content) for token in MarkdownIt().parse(page.read_text("utf-8")) if token.type == "fence"
    ]


def parse(arguments):
    options = COMMANDS[arguments[0]].make_context(arguments[0], arguments[1:]).params
    load_settings(ROOT / "no-such.toml", options.get("overrides") or ())
    return options


def uv(arguments, _):
    if arguments[:2] == ["run", "kesou"]:
        parse(arguments[2:])
    else:
        assert arguments[:2] in (["run", "pytest"], ["tool", "install"])
        pip(["install", *arguments[2:]], _)


def pip(arguments, _):
    extras = tomllib.loads((ROOT / "pyproject.toml").read_text("utf-8"))["project"]["optional-dependencies"]
    assert arguments[0] == "install"
    assert {extra for named in re.findall(r"\[(.*?)\]", " ".join(arguments)) for extra in named.split(",")} <= {*extras}


def dask(arguments, _):
    from distributed.cli import dask_scheduler, dask_worker

    {"scheduler": dask_scheduler, "worker": dask_worker}[arguments[0]].main.make_context("dask", arguments[1:])


def prefect(arguments, _):
    """These need a server, so `test_schedule.py` runs them. It makes the work pool with the client."""
    tested = (ROOT / "tests" / "flows" / "test_schedule.py").read_text("utf-8")
    is_pool = arguments == ["work-pool", "create", "kesou", "--type", "process"]
    assert is_pool or ", ".join(f'"{argument}"' for argument in arguments) in tested


def lay_out_files(home, workspace):
    texts = [text for _, text in pack_samples()]
    physics = {
        "运动学": ["匀变速直线运动的速度随时间均匀变化，加速度恒定。", "自由落体运动的位移与时间的平方成正比。"],
        "电磁学": ["电场强度等于电荷所受的力与电荷量之比。", "磁场对通电导线的作用力叫做安培力。"],
    }
    paper = docx_file("一、选择题", *(f"{number}．{text}" for number, text in enumerate(texts[70:73], 1)))
    picture = (ROOT / "tests" / "support" / "cone_problem.png").read_bytes()
    files = {
        **{home / folder / "期中.docx": paper for folder in ("试卷", "教案", "教案/旧版", "mnt/共享/数学组")},
        **{
            home / folder / name: docx_file(text)
            for chapter, own in physics.items()
            for number, text in enumerate(own)
            for folder, name in ((f"课件/{chapter}", f"{number}.docx"), ("试卷", f"{chapter}{number}.docx"))
        },
        home / "目录.docx": docx_file("第一章 运动学", "1.1 匀变速直线运动", "第二章 电磁学", "2.1 电场强度"),
        home / "mnt/共享/数学组/月考成绩.docx": docx_file(texts[90]),
        workspace / "试卷.docx": paper,
        **dict.fromkeys(
            (home / "教师名单.xlsx", workspace / "教师名单.xlsx"),
            xlsx_file([["姓名", "教研组"], ["数学老师", "数学组"]]),
        ),
        **{workspace / name: picture for name in ("problem.jpg", "photo.jpg", "题目.jpg")},
        workspace / "judged.csv": "query,url,grade\n等差数列,http://a.example/7.html,2\n".encode(),
    }
    for file, content in files.items():
        file.parent.mkdir(parents=True, exist_ok=True)
        file.write_bytes(content)
    page = {"url": ["http://b.example/"], "content_type": ["text/html"], "body": [lesson("椭圆", texts[130])]}
    pq.write_table(pa.table(page), workspace / "pages.parquet")
    for name in WORKSPACE_NAMES:
        (workspace / name).symlink_to(".")


@pytest.fixture(scope="module")
def reader(tmp_path_factory):
    home = tmp_path_factory.mktemp("home")
    create_workspace(workspace := home / "library", ["senior-math"])
    (workspace / "kesou.toml").write_text("crawl.delay = 0\nbuild.workers = 1")
    lay_out_files(home, workspace)
    chosen = [next(text for _, text in pack_samples() if word in text) for word in ("等差数列", "二次函数", "椭圆")]
    site = {
        "/": lesson("数学", chosen[0], [("/math/1.html", "教案")]),
        "/math/1.html": lesson("二次函数 教案", chosen[1]),
    }
    # Enough lesson plans on one subject for a second page of results.
    plans = {url: page.replace("课</title>", "课 二次函数 教案</title>") for url, page in lessons(30).items()}
    with pytest.MonkeyPatch.context() as patch, School(site) as school:
        patch.setenv("HOME", str(home))
        # Runs go on without Prefect, as they do when its server cannot start. `tests/flows` runs them with it.
        patch.setattr(launch, "connect", without_a_server)
        # Two builds, so that there is a snapshot to roll back to.
        for pages in (plans, {"http://a.example/ellipse.html": lesson("椭圆", chosen[2])}):
            store(workspace, pages)
            kesou.build(workspace)
        with open_views(Workspace.open(workspace)) as views:
            export(views, workspace / "archive.warc.gz")
        with served(workspace) as client:
            yield Reader(home, school, str(client.base_url).rstrip("/"))


def without_a_server(*_):
    raise launch.ServerError("There is no server.")


@pytest.mark.parametrize("page", PAGES, ids=lambda page: page.name)
@pytest.mark.slow
def test_a_page_s_blocks_work(reader, page):
    try:
        reader.follow(page)
    finally:
        # Each page's reader begins with no accounts.
        for name in ("kesou.sqlite", "data/HAS_DATABASE"):
            (reader.workspace / name).unlink(missing_ok=True)


@pytest.mark.parametrize("page", PAGES, ids=lambda page: page.name)
def test_each_command_and_option_that_a_page_names_exists(page):
    text = page.read_text("utf-8")
    bare = "".join(block for language, block in blocks(page) if not language)
    for name, rest in [*re.findall(r"`kesou ([a-z][\w-]*)([^`]*)`", text), *re.findall(r"(?m)^kesou (\S+)(.*)", bare)]:
        command = getattr(COMMANDS[name], "commands", {}).get("".join(rest.split()[:1]), COMMANDS[name])
        known = {option for own in command.params for option in (*own.opts, *own.secondary_opts)}
        assert set(re.findall(r"(?<!\S)--[a-z][\w-]*", rest)) <= known | {"--help"}, f"kesou {name}{rest}"


@pytest.mark.parametrize(
    ("language", "block"),
    [
        ("sh", "kesou serve --no-such-option"),
        ("sh", "kesou sql 'SELECT no_such_column FROM pages' | head"),
        ("sh", "kesou schedule --set no.such=1"),
        ("sh", "pip install '.[no-such-extra]'"),
        ("sh", "no-such-program"),
        ("console", "$ echo 函数 | kesou segment\n方程"),
        ("python", "kesou.open().no_such_call()"),
        ("sql", "FROM no_such_view"),
        ("toml", "[crawl]\nno_such = 1"),
    ],
)
def test_a_block_that_no_longer_works_fails(reader, tmp_path, language, block):
    (page := tmp_path / "page.md").write_text(f"```{language}\n{block}\n```\n", "utf-8")
    with pytest.raises(Exception, match=r"no[-_.]such|方程"):
        reader.follow(page)
