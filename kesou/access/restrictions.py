"""The rights of folders: rules that keep files for some groups, and the names that keep them for administrators."""

import re
import sqlite3
from collections import defaultdict
from collections.abc import Collection, Iterable, Mapping
from datetime import date
from typing import NamedTuple

from kesou.access.accounts import as_stored, stored_groups
from kesou.storage.database import connected, has_database, mark_changed, transaction
from kesou.storage.files import File
from kesou.storage.moves import Move, followers
from kesou.storage.url_patterns import UrlPatterns, exactly, readable
from kesou.storage.workspace import Workspace

# The origin of a rule for a file that may be one with a secret name, moved.
BY_NAME = "保密"
# 计算机密码 and 环保密封 say nothing of the kind.
_SECRET = re.compile(r"(?:保密|[绝絕]密|[机機]密)(?![码碼钥鑰度封集])|勿外[传傳]")


class Restriction(NamedTuple):
    pattern: str
    origin: str  # the pattern that a person gave, which this one follows if they differ
    groups: tuple[str, ...]  # beside the administrators
    until: date | None  # its last day

    @classmethod
    def of(cls, row: sqlite3.Row) -> "Restriction":
        try:
            until = date.fromisoformat(row["until"])
        except (TypeError, ValueError):
            until = None  # a day that cannot be read never comes
        return cls(row["pattern"], row["origin"], stored_groups(row["groups"]), until)


def says_secret(url: str) -> bool:
    return _SECRET.search(readable(url)) is not None


def has_secret_name(file: File) -> bool:
    """Now, or at any address that it has had."""
    return any(map(says_secret, {version.url for version in file.versions}))


def version_name(file: File) -> str:
    """What a release from a secret name holds for: the file under any name, but not next year's exam saved over it."""
    return f"{file.identity} {file.latest.body_key}"


def restrictions(connection: sqlite3.Connection) -> list[Restriction]:
    return list(map(Restriction.of, connection.execute("SELECT * FROM restrictions ORDER BY origin, rowid")))


def declassified(connection: sqlite3.Connection) -> set[str]:
    return {row[0] for row in connection.execute("SELECT version FROM declassified")}


def store_restrictions(connection: sqlite3.Connection, rules: Iterable[Restriction]) -> None:
    rows = ((r.pattern, r.origin, as_stored(r.groups), r.until and r.until.isoformat()) for r in rules)
    connection.executemany("REPLACE INTO restrictions VALUES (?, ?, ?, ?)", rows)
    mark_changed(connection)


def restricted_addresses(workspace: Workspace) -> UrlPatterns:
    if not has_database(workspace):
        return UrlPatterns()
    with connected(workspace) as connection:
        return UrlPatterns(rule.pattern for rule in restrictions(connection))


def follow_restrictions(
    workspace: Workspace, moves: Collection[Move], folders: Mapping[str, str], secret: Collection[str] = ()
) -> None:
    """As deny rules follow their files. `secret` are new addresses that may hold a file with a secret name."""
    if not (secret or ((moves or folders) and has_database(workspace))):
        return
    with transaction(workspace) as connection:
        rules, patterns = restrictions(connection), defaultdict(list)
        for rule in rules:
            patterns[rule.origin].append(rule.pattern)
        by_origin = {rule.origin: rule for rule in rules}
        added = [by_origin[origin]._replace(pattern=new) for origin, new in followers(patterns, moves, folders)]
        store_restrictions(connection, [*added, *(Restriction(exactly(url), BY_NAME, (), None) for url in secret)])
