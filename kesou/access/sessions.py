"""Signing in. A session and a program's token are both random secrets, of which only a hash is kept."""

import hashlib
import secrets
import sqlite3
import time
from typing import NamedTuple

from kesou.access.accounts import User, find_user, plain_name, revoke
from kesou.access.audit import Event, note
from kesou.access.passwords import MOST_CHARACTERS, hashed, matches
from kesou.storage.database import transaction
from kesou.storage.reasons import Reason
from kesou.storage.wordings import Refusal
from kesou.storage.workspace import Workspace


class Throttle(NamedTuple):
    """Wrong passwords are slowed for each name, whether or not it has an account, and lock nobody out for long."""

    free_tries: int = 5
    longest_wait: int = 60  # seconds. The wait doubles from one second, so an hour allows about 70 guesses.
    forgotten_after: int = 3600


THROTTLE = Throttle()


def sign_in(workspace: Workspace, name: str, password: str) -> str:
    """Returns the new session's secret."""
    user = _authenticate(workspace, name, password)
    with transaction(workspace) as connection:
        note(connection, user.name, Event.SIGN_IN)
        return _issue(connection, user.name, "session", workspace.settings.access.session_days)


def change_password(workspace: Workspace, name: str, old: str, new: str) -> str:
    """It ends her sessions, and returns a new one."""
    if new == old:
        raise Refusal(Reason.SAME_PASSWORD)
    stored, user = hashed(new, name), _authenticate(workspace, name, old)
    with transaction(workspace) as connection:
        connection.execute("UPDATE users SET password = ?, change_by = NULL WHERE name = ?", (stored, user.name))
        connection.execute("DELETE FROM credentials WHERE user = ? AND kind = 'session'", (user.name,))
        note(connection, user.name, Event.SET_PASSWORD, user.name)
        return _issue(connection, user.name, "session", workspace.settings.access.session_days)


def sign_out(workspace: Workspace, name: str, secret: str) -> None:
    with transaction(workspace) as connection:
        connection.execute("DELETE FROM credentials WHERE digest = ?", (_digest(secret),))
        note(connection, name, Event.SIGN_OUT)


def sign_out_everywhere(workspace: Workspace, name: str, by: str | None = None) -> None:
    """Her tokens end too."""
    with transaction(workspace) as connection:
        revoke(connection, name := find_user(connection, name).name)
        note(connection, by, Event.SIGN_OUT, name)


def issue_token(workspace: Workspace, name: str) -> str:
    with transaction(workspace) as connection:
        if (user := find_user(connection, name)).is_disabled:
            raise Refusal(Reason.DISABLED_USER.of(user.name))
        note(connection, None, Event.ISSUE_TOKEN, user.name)
        return _issue(connection, user.name, "token", None)


def holder_of(connection: sqlite3.Connection, secret: str) -> User | None:
    row = connection.execute(
        """SELECT users.*, kind FROM credentials JOIN users ON name = user
        WHERE digest = ? AND NOT is_disabled AND coalesce(expires > ?, true)""",
        (_digest(secret), time.time()),
    ).fetchone()
    # A program has no password to change.
    return row and User.of(row)._replace(must_change=row["kind"] == "session" and row["change_by"] is not None)


def _authenticate(workspace: Workspace, typed: str, password: str) -> User:
    name, now = plain_name(typed), time.time()
    key = _digest(name.lower())
    # A try is counted before it is checked, so that many at once are slowed like many in a row.
    with transaction(workspace) as connection:
        connection.execute(
            "DELETE FROM failures WHERE at NOT BETWEEN ? AND ?", (now - THROTTLE.forgotten_after, now + 60)
        )
        count, last = connection.execute("SELECT count, at FROM failures WHERE digest = ?", (key,)).fetchone() or (0, 0)
        wait = min(2 ** (count - THROTTLE.free_tries), THROTTLE.longest_wait) if count >= THROTTLE.free_tries else 0
        if wait and now < last + wait:
            raise Refusal(Reason.TOO_MANY_TRIES.of(int(last + wait - now) + 1))
        connection.execute("REPLACE INTO failures VALUES (?, ?, ?)", (key, min(count + 1, 100), now))
        row = connection.execute("SELECT * FROM users WHERE name = ?", (name,)).fetchone()
    is_right = matches(row and row["password"], password[: MOST_CHARACTERS + 1])
    is_right = is_right and not row["is_disabled"] and (row["change_by"] or now) >= now
    with transaction(workspace) as connection:
        # A reset may have come between.
        if is_right and connection.execute("SELECT 1 FROM users WHERE password = ?", (row["password"],)).fetchone():
            connection.execute("DELETE FROM failures WHERE digest = ?", (key,))
            return User.of(row)
        # What was typed as an unknown name is often a password.
        note(connection, row and row["name"], Event.FAILED_SIGN_IN)
    raise Refusal(Reason.WRONG_PASSWORD)


def _issue(connection: sqlite3.Connection, name: str, kind: str, days: float | None) -> str:
    secret, now = secrets.token_hex(32), time.time()
    connection.execute("DELETE FROM credentials WHERE expires < ?", (now,))
    connection.execute(
        "INSERT INTO credentials VALUES (?, ?, ?, ?)", (_digest(secret), name, kind, days and now + days * 86_400)
    )
    return secret


def _digest(secret: str) -> str:
    return hashlib.sha256(secret.encode("utf-8", "replace")).hexdigest()
