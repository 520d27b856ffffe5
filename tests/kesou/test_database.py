"""Accounts, rules and worksheets belong to no snapshot, and outlast whatever happens to those."""

import shutil
import subprocess
import sys

import pytest
from msgspec.structs import replace

from kesou.access.accounts import users
from kesou.restricting import restrict, rights
from kesou.worksheets.model import Item
from kesou.worksheets.store import basket_of, change_worksheet
from support.drives import Drive
from support.school_staff import add_staff
from support.workspaces import build

KILLED = """
import os, signal, sys
from kesou.storage.database import transaction
from kesou.storage.workspace import Workspace
with transaction(Workspace.open(sys.argv[1])) as connection:
    connection.execute("PRAGMA cache_size = 1")  # so that the half-made change reaches the file
    for table in ("users", "restrictions", "worksheets"):
        connection.execute(f"DELETE FROM {table}")
    connection.execute("INSERT INTO access_log VALUES (0, NULL, 'x', zeroblob(5000000))")
    os.kill(os.getpid(), signal.SIGKILL)
"""
BACKED_UP = ("raw", "imports", "FORMAT")


@pytest.mark.slow
def test_they_survive_a_kill_a_rollback_a_fresh_build_and_a_restored_backup(tmp_path):
    drive = Drive(tmp_path, ["期中/卷.txt", "教案.txt"])
    drive.night()
    add_staff(drive.workspace)
    restrict(drive.workspace, ["共享/期中"], ["物理组"])
    ids = tuple(each for (each,) in drive.library.sql("SELECT id FROM passages ORDER BY 1").fetchall())
    change_worksheet(drive.workspace, "teacher", None, lambda old: replace(old, items=(Item(ids),)))

    def state():
        held = tuple(each for (each,) in drive.library.sql("SELECT id FROM passages ORDER BY 1").fetchall())
        return users(drive.workspace), rights(drive.workspace), basket_of(drive.workspace, "teacher").items, held

    before = state()
    assert all(before) and before[1].pages
    assert subprocess.run([sys.executable, "-c", KILLED, drive.root]).returncode == -9
    assert state() == before
    build(drive.root, fresh=True)
    drive.library.rollback()
    assert state() == before
    for path in (drive.root / "data").iterdir():
        if path.name not in BACKED_UP:
            shutil.rmtree(path) if path.is_dir() else path.unlink()
    build(drive.root)
    assert state() == before
