"""The worksheets that are kept. A teacher's basket is the one of hers that she is working on."""

import secrets
import sqlite3
import time
from collections.abc import Callable, Iterable
from datetime import date
from typing import NamedTuple

import msgspec
from msgspec.structs import replace

from kesou.access.accounts import as_stored
from kesou.access.visibility import Viewer
from kesou.storage.database import connected, transaction
from kesou.storage.workspace import Workspace
from kesou.worksheets.model import Worksheet

_USES = """
    SELECT DISTINCT passage, school_class, day FROM worksheet_problems JOIN worksheets ON id = worksheet
    WHERE school_class != '' AND (day <= ? OR owner = ?) AND {} ORDER BY day DESC"""


class Use(NamedTuple):
    school_class: str
    day: date


def may_edit(viewer: Viewer, worksheet: Worksheet) -> bool:
    return viewer.sees_drive and (worksheet.owner == (viewer.name or "") or (viewer.is_admin and not worksheet.owner))


def may_open(viewer: Viewer, worksheet: Worksheet) -> bool:
    groups = viewer.user.groups if viewer.user else ()
    return may_edit(viewer, worksheet) or viewer.is_admin or not set(groups).isdisjoint(worksheet.groups)


def find_worksheet(workspace: Workspace, worksheet_id: str) -> Worksheet | None:
    with connected(workspace) as connection:
        return _one(connection, "id = ?", worksheet_id)


def basket_of(workspace: Workspace, owner: str) -> Worksheet:
    with connected(workspace) as connection:
        return _one(connection, "owner = ? AND is_basket", owner) or Worksheet(owner=owner)


def worksheets_for(workspace: Workspace, viewer: Viewer) -> list[Worksheet]:
    """Her own and those shared with her, the latest first."""
    groups = set(viewer.user.groups if viewer.user else ())
    with connected(workspace) as connection:
        every = [_decoded(row) for row in connection.execute("SELECT content FROM worksheets ORDER BY changed DESC")]
    return [each for each in every if may_edit(viewer, each) or not groups.isdisjoint(each.groups)]


def change_worksheet(
    workspace: Workspace, owner: str, worksheet_id: str | None, change: Callable[[Worksheet], Worksheet]
) -> Worksheet | None:
    """With no id, her basket. Changes that come at once are made in turn, each to what the other left."""
    with transaction(workspace) as connection:
        if worksheet_id:
            before = _one(connection, "id = ?", worksheet_id)
        else:
            before = _one(connection, "owner = ? AND is_basket", owner) or _begin(connection, Worksheet(owner=owner))
        if after := before and change(before):
            _save(connection, after)
        return after


def make_basket(workspace: Workspace, owner: str, worksheet: Worksheet | None) -> None:
    """One that has no id is stored as a new one of hers. Her basket until now is kept, unless it is blank."""
    with transaction(workspace) as connection:
        if (old := _one(connection, "owner = ? AND is_basket", owner)) and not (old.items or old.title):
            connection.execute(
                "DELETE FROM worksheets WHERE id = ? AND id != ?", (old.id, worksheet.id if worksheet else "")
            )
        connection.execute("UPDATE worksheets SET is_basket = false WHERE owner = ?", (owner,))
        if worksheet and not worksheet.id:
            _begin(connection, replace(worksheet, owner=owner))
        elif worksheet and (stored := _one(connection, "id = ?", worksheet.id)):
            _save(connection, replace(stored, owner=owner))
            connection.execute("UPDATE worksheets SET is_basket = true WHERE id = ?", (worksheet.id,))


def delete_worksheet(workspace: Workspace, worksheet_id: str) -> None:
    with transaction(workspace) as connection:
        connection.execute("DELETE FROM worksheets WHERE id = ?", (worksheet_id,))
        connection.execute("DELETE FROM worksheet_problems WHERE worksheet = ?", (worksheet_id,))


def uses(workspace: Workspace, owner: str, today: date, ids: Iterable[str], but: str = "") -> list[Use]:
    """The classes that have had these problems, the latest first. Another teacher's coming test is not told."""
    query = _USES.format("id != ? AND passage IN (SELECT value FROM json_each(?))")
    with connected(workspace) as connection:
        rows = connection.execute(query, (today.isoformat(), owner, but, as_stored(ids)))
        return [Use(name, date.fromisoformat(day)) for _, name, day in rows]


def had_by(workspace: Workspace, owner: str, today: date, school_class: str) -> frozenset[str]:
    """The ids of the problems that a class has had."""
    with connected(workspace) as connection:
        rows = connection.execute(_USES.format("school_class = ?"), (today.isoformat(), owner, school_class))
        return frozenset(row["passage"] for row in rows)


def school_classes(workspace: Workspace) -> list[str]:
    with connected(workspace) as connection:
        query = "SELECT DISTINCT school_class FROM worksheets WHERE school_class != '' ORDER BY 1"
        return [name for (name,) in connection.execute(query)]


def _one(connection: sqlite3.Connection, condition: str, value: str) -> Worksheet | None:
    row = connection.execute(f"SELECT content FROM worksheets WHERE {condition}", (value,)).fetchone()
    return _decoded(row) if row else None


def _decoded(row: sqlite3.Row) -> Worksheet:
    return msgspec.json.decode(row["content"], type=Worksheet)


def _begin(connection: sqlite3.Connection, worksheet: Worksheet) -> Worksheet:
    worksheet = replace(worksheet, id=secrets.token_hex(6))
    _save(connection, worksheet)
    connection.execute("UPDATE worksheets SET is_basket = true WHERE id = ?", (worksheet.id,))
    return worksheet


def _save(connection: sqlite3.Connection, worksheet: Worksheet) -> None:
    day, content = (worksheet.day or date.max).isoformat(), msgspec.json.encode(worksheet).decode()
    connection.execute(
        "REPLACE INTO worksheets VALUES (?1, ?2, ?3, ?4, ?5, ?6, (SELECT is_basket FROM worksheets WHERE id = ?1))",
        (worksheet.id, worksheet.owner, worksheet.school_class, day, time.time(), content),
    )
    connection.execute("DELETE FROM worksheet_problems WHERE worksheet = ?", (worksheet.id,))
    rows = ((worksheet.id, position, each) for position, each in enumerate(worksheet.ids, 1))
    connection.executemany("INSERT INTO worksheet_problems VALUES (?, ?, ?)", rows)
