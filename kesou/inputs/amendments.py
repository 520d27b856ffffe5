"""What teachers say of a problem on the search page: a right value for one of its fields, or a fault to look into."""

import time
from typing import NamedTuple

from kesou.storage.database import connected, mark_changed, transaction
from kesou.storage.workspace import Workspace

DESCRIBED = ("problem_type", "difficulty")  # the fields that the describe stage takes from here
FAULTS = ("wrong_answer", "wrong_cut", "other")

Amendments = dict[str, dict[str, str | None]]  # by a passage's id, its fields' values


class Report(NamedTuple):
    number: int
    at: float
    user: str | None
    passage: str
    fault: str
    note: str


def amend(workspace: Workspace, user: str | None, passage: str, values: dict[str, str | None]) -> None:
    with transaction(workspace) as connection:
        rows = ((time.time(), user, passage, field, value) for field, value in values.items())
        connection.executemany("INSERT INTO amendments VALUES (?, ?, ?, ?, ?, false)", rows)
        mark_changed(connection)


def report_fault(workspace: Workspace, user: str | None, passage: str, fault: str, note: str) -> None:
    with transaction(workspace) as connection:
        connection.execute(
            "INSERT INTO amendments VALUES (?, ?, ?, ?, ?, true)", (time.time(), user, passage, fault, note)
        )


def open_reports(workspace: Workspace) -> list[Report]:
    with connected(workspace) as connection:
        query = "SELECT rowid, at, user, passage, field, value FROM amendments WHERE is_open ORDER BY rowid"
        return [Report(*row) for row in connection.execute(query)]


def close_report(workspace: Workspace, number: int) -> None:
    with transaction(workspace) as connection:
        connection.execute("UPDATE amendments SET is_open = false WHERE rowid = ?", (number,))


def read_amendments(workspace: Workspace, fields: tuple[str, ...] = DESCRIBED, since: float = 0) -> Amendments:
    """The latest value of each."""
    found: Amendments = {}
    with connected(workspace) as connection:
        for row in connection.execute("SELECT * FROM amendments WHERE at >= ? ORDER BY rowid", (since,)):
            if row["field"] in fields:
                found.setdefault(row["passage"], {})[row["field"]] = row["value"]
    return found
