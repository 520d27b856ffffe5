"""Commands speak Chinese under a Chinese locale, and notices always do. Nothing else changes with the locale."""

import ast
import json
import pickle
import re
from pathlib import Path
from string import Formatter

import pytest
import typer.main
from typer.testing import CliRunner

import kesou
from kesou import messages
from kesou.cli import app
from kesou.cli.chinese import help_texts, run_in_chinese
from kesou.flows.notify import Notifier, describe
from kesou.flows.stages import STAGES
from kesou.messages import Message, catalog, counted, follow_locale, translated
from kesou.scaffold import settings_template
from kesou.settings import Settings, declarations, load_settings
from kesou.storage.errors import KesouError
from kesou.storage.reasons import Reason
from kesou.storage.schemas import STATES
from kesou.storage.sites import next_step
from kesou.storage.wordings import WORDINGS, Refusal
from support.commands import kesou as run_command

CHINESE = {"LANGUAGE": "zh_CN:zh"}


def templates():
    for package in (root := Path(kesou.__file__).parent, *filter(Path.is_symlink, root.iterdir())):
        for source in (file.read_text("utf-8") for file in package.rglob("*.py")):
            for node in ast.walk(ast.parse(source)) if "kesou.messages" in source or "headings(" in source else ():
                if (name := getattr(getattr(node, "func", None), "id", None)) in ("Message", "headings"):
                    for argument in node.args[: 1 if name == "Message" else None]:
                        assert not isinstance(argument, ast.JoinedStr), ast.unparse(node)
                        if isinstance(argument, ast.Constant) and argument.value:
                            yield argument.value


def test_every_message_has_its_translation():
    names = [*STATES, *(stage.name for stage in STAGES)]
    helps = [text for *_, text in help_texts(typer.main.get_command(app))] + [each.help for each in declarations()]
    assert {*templates(), *helps, *names} - catalog().keys() == set()


def test_a_translation_has_its_original_s_placeholders_and_options():
    def marks(template):
        fields = {(name, spec) for _, name, spec, _ in Formatter().parse(template) if name is not None}
        return fields, set(re.findall(r"--[a-z-]+", template))

    assert [english for english, chinese in catalog().items() if marks(english) != marks(chinese)] == []


def test_advice_on_a_site_names_it_and_does_not_lead_back_to_status():
    assert '[crawl.sites."a.example"] 下调大 delay' in translated(next_step(Reason.HTTP_RATE_LIMIT, "a.example"))
    steps = [translated(next_step(code, "a.example")) for code in WORDINGS]
    assert [step for step in steps if "kesou status" in step or not re.search("[一-鿿]", step)] == []


def test_a_message_is_english_until_it_is_translated_and_its_values_stay_text():
    error = pickle.loads(pickle.dumps(KesouError(Message("There is no file or folder {0}.", Path("{0}stored")))))
    assert json.dumps(str(error)) == '"There is no file or folder {0}stored."'
    assert translated(str(error)) == "没有文件或文件夹 {0}stored。"
    assert translated(counted({"stored": 1200, "skipped": 1})) == "存入 1,200，跳过 1"
    assert translated(str(Refusal(Reason.USER_EXISTS.of("甲")))) == "账号 甲 已经存在。"


@pytest.mark.parametrize(
    ("variables", "is_chinese"),
    [
        ({}, False),
        ({"LANG": "zh_CN.UTF-8"}, True),
        ({"LANG": "zh_CN.UTF-8", "LC_ALL": "C"}, False),
        ({"LANG": "en_US.UTF-8", "LC_MESSAGES": "zh_CN.UTF-8", "LANGUAGE": ""}, True),
        ({"LC_ALL": "zh_CN.UTF-8", "LANGUAGE": "en:zh"}, False),
    ],
)
def test_the_first_variable_that_is_set_decides(monkeypatch, variables, is_chinese):
    monkeypatch.setattr(messages, "_prints_chinese", False)
    for name in messages.LOCALE_VARIABLES:
        monkeypatch.setenv(name, variables[name]) if name in variables else monkeypatch.delenv(name, raising=False)
    assert follow_locale() == is_chinese


def test_commands_follow_the_locale_and_json_does_not(tmp_path):
    (drive := tmp_path / "共享").mkdir()
    (drive / "讲义.txt").write_text("等差数列的通项公式。", "utf-8")
    (drive / "空.docx").touch()
    (root := tmp_path / "库").mkdir()
    assert "建立工作区" in run_command("--help", env=CHINESE).stdout
    refused = run_command("status", "-w", root, "--set", "crawl.dely=1", env=CHINESE, fails=True)
    assert "没有 crawl.dely 这项设置。是不是 crawl.delay？" in refused.stderr
    assert "导入：存入 1，跳过 1" in run_command("import", drive, "-w", root, env=CHINESE).stderr
    assert "未收录（1 个）：文件是空的" in run_command("status", "-w", root, env=CHINESE).stdout
    assert "排除  文件是空的。" in run_command("why", drive / "空.docx", "-w", root, env=CHINESE).stdout
    found = json.loads(run_command("status", "--json", "-w", root, env=CHINESE).stdout)
    assert found["left_out"][0]["reason"] == "is empty"
    assert found["lacks"][-2]["problem"].startswith("An account")


@pytest.mark.parametrize(
    ("arguments", "line"),
    [
        (["serach"], "没有这个命令。用法见 `kesou --help`。"),
        (["build", "--frsh"], "没有 --frsh 这个选项。是不是 --fresh？用法见 `kesou build --help`。"),
        (["serve", "--port", "八千"], "'--port' 的值不对。"),
        (["serve", "--port"], "--port 后面缺少值"),
        (["user", "add"], "缺少 'name'。用法见 `kesou user add --help`。"),
        (["why", "期中", "试卷.docx"], "参数太多。"),
    ],
)
def test_a_mistyped_command_is_explained_in_chinese(monkeypatch, capsys, arguments, line):
    monkeypatch.setattr(messages, "_prints_chinese", True)
    monkeypatch.setattr("sys.argv", ["kesou", *arguments])
    assert run_in_chinese(app) == 2
    assert line in capsys.readouterr().err


@pytest.mark.parametrize(
    "arguments", [["search", "教案", "--unit", "passage"], ["hits", "教案"], ["queries"], ["evaluate"], ["label"]]
)
def test_a_command_s_report_has_no_english_prose(department, monkeypatch, arguments):
    monkeypatch.setattr(messages, "_prints_chinese", True)
    printed = CliRunner().invoke(app, [*arguments, "-w", str(department)], catch_exceptions=False).output
    assert len(printed.splitlines()) > 2
    assert not re.findall(r"(?i)\b(?:the|pages?|passages?|query|score|chapter|no)\b(?![./=])", printed)


def test_the_settings_are_explained_in_chinese_and_mean_the_same(monkeypatch, tmp_path):
    monkeypatch.setattr(messages, "_prints_chinese", True)
    (file := tmp_path / "kesou.toml").write_text(re.sub(r"(?m)^# (\w+ = .)", r"\1", settings_template()), "utf-8")
    assert "## 通知发往何处" in file.read_text("utf-8")
    assert load_settings(file) == Settings()


def test_a_notice_is_in_chinese_under_any_locale(tmp_path, inbox):
    Notifier(tmp_path, inbox.webhook()).tell(*describe(KesouError(Message("There is no file or folder {0}.", "甲"))))
    assert "运行失败\n没有文件或文件夹 甲。" in inbox.messages[0]
