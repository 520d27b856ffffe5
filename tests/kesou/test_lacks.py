"""`kesou status` names what the installation lacks, where the workspace needs it."""

import json
import shlex

import pytest
from typer.testing import CliRunner

from kesou import lacks
from kesou.cli import app
from kesou.scaffold import create_workspace


@pytest.fixture
def root(tmp_path, monkeypatch):
    """A new workspace, on a machine with no programs."""
    monkeypatch.setenv("PATH", str(tmp_path / "bin"))
    monkeypatch.setattr(lacks, "LEAST_ROOM_BYTES", 0)
    create_workspace(root := tmp_path / "我的 库")
    return root


def invoke(*arguments):
    result = CliRunner().invoke(app, list(map(str, arguments)), catch_exceptions=False)
    assert result.exit_code == 0
    return result.stdout


def lacking(root, *settings):
    found = json.loads(invoke("status", "--json", "-w", root, *(f"--set={each}" for each in settings)))
    return {lack["code"]: lack["command"] for lack in found["lacks"]}


def test_sites_need_a_browser_and_a_notice_address(root):
    assert lacking(root) == {}
    (root / "seeds.txt").write_text("a.example")
    assert lacking(root).keys() == {"chromium", "notify"}
    assert "sudo apt install chromium" in invoke("status", "-w", root)
    assert lacking(root, "crawl.render=never", "schedule.notify=dingtalk://TOKEN") == {}


def test_a_drive_needs_what_its_files_need_and_the_command_mends_the_account(root, tmp_path):
    (share := tmp_path / "共享").mkdir()
    (root / "kesou.toml").write_text(f'import.folders = ["{share}"]', "utf-8")
    assert lacking(root).keys() == {"libreoffice", "font", "share", "account", "notify"}
    (share / "讲义.txt").write_text("等差数列的通项公式。", "utf-8")
    invoke("import", "-w", root)
    invoke(*shlex.split(lacking(root)["account"])[1:])
    assert lacking(root).keys() == {"notify"}


def test_too_little_room_is_named(root, monkeypatch):
    monkeypatch.setattr(lacks, "LEAST_ROOM_BYTES", 10**18)
    assert lacking(root)["disk"].startswith("kesou housekeep")
