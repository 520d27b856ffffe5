"""`kesou status` names what the installation lacks, where the workspace needs it."""

import json
import shlex
import shutil
import stat
import tempfile
from pathlib import Path

import pytest
from typer.testing import CliRunner

from kesou import lacks
from kesou.cli import app
from kesou.scaffold import create_workspace
from support.workspaces import build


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


def test_an_imported_folder_that_no_night_follows_and_a_workspace_that_all_can_read_are_named(root, tmp_path):
    (share := tmp_path / "共享").mkdir()
    (share / "讲义.txt").write_text("等差数列的通项公式。", "utf-8")
    invoke("import", share, "-w", root)
    assert lacking(root).keys() == {"account", "folders"}
    assert stat.S_IMODE(root.stat().st_mode) == 0o700
    with tempfile.TemporaryDirectory() as public:  # pytest's own folders are private
        shutil.copytree(root, public, dirs_exist_ok=True)
        Path(public).chmod(0o755)
        assert lacking(public)["privacy"] == f"chmod 700 {public}"


def test_why_tells_a_new_file_from_a_mistyped_one_and_sums_up_a_folder(root, tmp_path):
    (share := tmp_path / "共享").mkdir()
    (share / "讲义.txt").write_text("等差数列的通项公式。", "utf-8")
    invoke("import", share, "-w", root)
    build(root)
    (share / "新.txt").write_text("椭圆。", "utf-8")
    told = {"新.txt": "not imported yet", "没有.txt": "no such file", "": "a folder, whose files are: 1 indexed"}
    assert [name for name, line in told.items() if line not in invoke("why", share / name, "-w", root)] == []


def test_too_little_room_is_named(root, monkeypatch):
    monkeypatch.setattr(lacks, "LEAST_ROOM_BYTES", 10**18)
    assert lacking(root)["disk"].startswith("kesou housekeep")
