"""Accounts. `by` names the administrator who makes a change on the page, for the log."""

import re
import sqlite3
import time
import unicodedata
from collections.abc import Iterable, Sequence
from typing import NamedTuple

import msgspec

from kesou.access.audit import Event, note
from kesou.access.passwords import first_password, hashed
from kesou.storage.database import connected, transaction
from kesou.storage.reasons import Reason
from kesou.storage.wordings import Refusal
from kesou.storage.workspace import Workspace

FIRST_PASSWORD_DAYS = 14
MAX_NAME_CHARACTERS = 64

_GROUP_SEPARATORS = re.compile(r"[,，、;；/\s]+")


class User(NamedTuple):
    name: str  # with which she signs in
    full_name: str = ""
    groups: tuple[str, ...] = ()
    is_admin: bool = False
    is_disabled: bool = False
    must_change: bool = False  # her password was given to her

    @classmethod
    def of(cls, row: sqlite3.Row) -> "User":
        flags = row["is_admin"] == 1, bool(row["is_disabled"]), row["change_by"] is not None
        return cls(row["name"], row["full_name"], stored_groups(row["groups"]), *flags)


def users(workspace: Workspace) -> list[User]:
    with connected(workspace) as connection:
        return list(map(User.of, connection.execute("SELECT * FROM users ORDER BY name")))


def add_user(workspace: Workspace, user: User, password: str | None = None, by: str | None = None) -> str | None:
    """Without a password, returns a first one, which she must change."""
    user, given = _checked(user), password if password is not None else first_password()
    stored = hashed(given, user.name)
    with transaction(workspace) as connection:
        _insert(connection, user, stored, password is None, by)
    return given if password is None else None


def add_staff(workspace: Workspace, staff: Sequence[User], by: str | None = None) -> dict[str, str]:
    """All of them, or none. Returns the first passwords; one who has an account keeps hers, and gets the groups."""
    staff, known = list(map(_checked, staff)), {user.name.lower(): user.name for user in users(workspace)}
    passwords = {user.name: first_password() for user in staff if user.name.lower() not in known}
    stored = {name: hashed(password, name) for name, password in passwords.items()}
    with transaction(workspace) as connection:
        for user in staff:
            if name := known.get(user.name.lower()):
                # Read here, since hashing takes seconds, in which her account may have been disabled.
                old = find_user(connection, name)
                new = old._replace(full_name=user.full_name or old.full_name, groups=user.groups or old.groups)
                _update(connection, new._replace(is_admin=user.is_admin or old.is_admin), by)
            else:
                _insert(connection, user, stored[user.name], True, by)
    return passwords


def change_user(workspace: Workspace, name: str, by: str | None = None, **changes: object) -> User:
    """`changes` are fields of `User`. Disabling an account ends its sessions and tokens."""
    with transaction(workspace) as connection:
        user = _checked(find_user(connection, name)._replace(**changes))  # type: ignore[arg-type]
        if by == user.name and (user.is_disabled or not user.is_admin):
            raise Refusal(Reason.OWN_RIGHTS)
        _update(connection, user, by)
        if user.is_disabled:
            revoke(connection, user.name)
    return user


def reset_password(workspace: Workspace, name: str, password: str | None = None, by: str | None = None) -> str | None:
    """As in `add_user`. It ends the account's sessions and tokens."""
    given = password if password is not None else first_password()
    stored = hashed(given, name)
    with transaction(workspace) as connection:
        name = find_user(connection, name).name
        connection.execute(
            "UPDATE users SET password = ?, change_by = ? WHERE name = ?", (stored, _deadline(password is None), name)
        )
        revoke(connection, name)
        note(connection, by, Event.SET_PASSWORD, name)
    return given if password is None else None


def find_user(connection: sqlite3.Connection, name: str) -> User:
    if row := connection.execute("SELECT * FROM users WHERE name = ?", (plain_name(name),)).fetchone():
        return User.of(row)
    raise Refusal(Reason.NO_SUCH_USER.of(name))


def revoke(connection: sqlite3.Connection, name: str) -> None:
    connection.execute("DELETE FROM credentials WHERE user = ?", (name,))


def plain_name(name: str) -> str:
    """Lists pad a name of two characters with a space, and an input method may type full-width letters."""
    return "".join(unicodedata.normalize("NFKC", name).split()).encode("utf-8", "replace").decode()


def group_names(typed: Iterable[str]) -> tuple[str, ...]:
    return tuple(sorted({_checked_name(name) for text in typed for name in _GROUP_SEPARATORS.split(text) if name}))


def stored_groups(text: str) -> tuple[str, ...]:
    """A list that cannot be read grants nothing."""
    try:
        return msgspec.json.decode(text, type=tuple[str, ...])
    except (msgspec.DecodeError, TypeError):
        return ()


def as_stored(groups: Iterable[str]) -> str:
    return msgspec.json.encode(list(groups)).decode()


def _checked(user: User) -> User:
    words = "".join(c if c.isprintable() else " " for c in unicodedata.normalize("NFKC", user.full_name)).split()
    # A space in a Chinese name is padding.
    full_name = (" " if re.search("[A-Za-z]", "".join(words)) else "").join(words)[:MAX_NAME_CHARACTERS]
    return user._replace(name=_checked_name(user.name), full_name=full_name, groups=group_names(user.groups))


def _checked_name(typed: str) -> str:
    # A spreadsheet would run a name that begins like a formula.
    if not 0 < len(name := plain_name(typed)) <= MAX_NAME_CHARACTERS or not name.isprintable() or not name[0].isalnum():
        raise Refusal(Reason.BAD_NAME.of(typed[:MAX_NAME_CHARACTERS], MAX_NAME_CHARACTERS))
    return name


def _deadline(is_first: bool) -> float | None:
    return time.time() + FIRST_PASSWORD_DAYS * 86_400 if is_first else None


def _insert(connection: sqlite3.Connection, user: User, password: str, is_first: bool, by: str | None) -> None:
    values = user.name, user.full_name, as_stored(user.groups), user.is_admin, password, _deadline(is_first)
    try:
        connection.execute("INSERT INTO users VALUES (?, ?, ?, ?, 0, ?, ?)", values)
    except sqlite3.IntegrityError:
        raise Refusal(Reason.USER_EXISTS.of(user.name)) from None
    note(connection, by, Event.ADD_USER, _described(user))


def _update(connection: sqlite3.Connection, user: User, by: str | None) -> None:
    if user != find_user(connection, user.name):
        values = user.full_name, as_stored(user.groups), user.is_admin, user.is_disabled, user.name
        connection.execute(
            "UPDATE users SET full_name = ?, groups = ?, is_admin = ?, is_disabled = ? WHERE name = ?", values
        )
        note(connection, by, Event.CHANGE_USER, _described(user))


def _described(user: User) -> str:
    flags = {"admin": user.is_admin, "disabled": user.is_disabled}
    return " ".join([user.name, *user.groups, *(f"--{flag}" for flag, is_set in flags.items() if is_set)])
