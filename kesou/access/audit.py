"""The log of sign-ins, changes of rights, and openings of restricted files."""

import sqlite3
import time
from enum import StrEnum, auto

from kesou.storage.database import transaction
from kesou.storage.workspace import Workspace


class Event(StrEnum):
    SIGN_IN = auto()
    FAILED_SIGN_IN = auto()
    SIGN_OUT = auto()
    ADD_USER = auto()
    CHANGE_USER = auto()
    SET_PASSWORD = auto()
    ISSUE_TOKEN = auto()
    RESTRICT = auto()
    UNRESTRICT = auto()
    DENY = auto()
    UNDO_DENY = auto()
    ALLOW = auto()
    OPEN = auto()
    DOWNLOAD = auto()


def note(connection: sqlite3.Connection, user: str | None, event: Event, subject: str | None = None) -> None:
    """In the transaction that makes the change. With no `user`, it was made at the command line or from Python."""
    connection.execute("INSERT INTO access_log VALUES (?, ?, ?, ?)", (time.time(), user, event.value, subject))


def log(workspace: Workspace, user: str | None, event: Event, subject: str | None = None) -> None:
    with transaction(workspace) as connection:
        note(connection, user, event, subject)
