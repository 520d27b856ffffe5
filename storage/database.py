"""`kesou.sqlite`: what people decide on the search page and cannot be built again. It belongs to no snapshot."""

import os
import sqlite3
from collections.abc import Iterator
from contextlib import closing, contextmanager
from pathlib import Path
from typing import TYPE_CHECKING

import msgspec

from kesou.messages import Message
from kesou.storage.errors import KesouError
from kesou.storage.workspace import Workspace

if TYPE_CHECKING:
    import pyarrow as pa

PATIENCE_SECONDS = 30  # for another writer

# Each is run once, in order, and `user_version` counts them. Times are seconds since 1970, and lists are JSON.
_MIGRATIONS = (
    """
    CREATE TABLE users (
        name TEXT PRIMARY KEY COLLATE NOCASE, full_name TEXT NOT NULL, groups TEXT NOT NULL, is_admin INT NOT NULL,
        is_disabled INT NOT NULL DEFAULT 0, password TEXT NOT NULL, change_by REAL
    );
    CREATE TABLE credentials (
        digest TEXT PRIMARY KEY, user TEXT NOT NULL COLLATE NOCASE, kind TEXT NOT NULL, expires REAL
    );
    CREATE TABLE failures (digest TEXT PRIMARY KEY, count INT NOT NULL, at REAL NOT NULL);
    CREATE TABLE restrictions (
        pattern TEXT NOT NULL, origin TEXT NOT NULL, groups TEXT NOT NULL, until TEXT, PRIMARY KEY (pattern, origin)
    );
    CREATE TABLE declassified (version TEXT PRIMARY KEY);
    CREATE TABLE amendments (
        at REAL NOT NULL, user TEXT, passage TEXT NOT NULL, field TEXT NOT NULL, value TEXT, is_open INT NOT NULL
    );
    CREATE TABLE worksheets (
        id TEXT PRIMARY KEY, owner TEXT NOT NULL, school_class TEXT NOT NULL, day TEXT NOT NULL, changed REAL NOT NULL,
        content TEXT NOT NULL, is_basket INT
    );
    CREATE INDEX worksheets_by_owner ON worksheets (owner);
    CREATE TABLE worksheet_problems (
        worksheet TEXT, position INT, passage TEXT NOT NULL, PRIMARY KEY (worksheet, position)
    );
    CREATE INDEX worksheet_problems_by_passage ON worksheet_problems (passage);
    CREATE TABLE revision (number INT NOT NULL);
    INSERT INTO revision VALUES (0);
    CREATE TABLE access_log (at REAL NOT NULL, user TEXT, event TEXT NOT NULL, subject TEXT)
    """,
)


class DatabaseError(KesouError):
    pass


def database_file(workspace: Workspace) -> Path:
    return workspace.root / "kesou.sqlite"


def has_database(workspace: Workspace) -> bool:
    """Also if it has been lost, so that losing the rules does not lift them."""
    return database_file(workspace).exists() or _mark(workspace).exists()


@contextmanager
def connected(workspace: Workspace) -> Iterator[sqlite3.Connection]:
    """For reading. A workspace that has no database is not given one."""
    with _open(workspace, database_file(workspace) if has_database(workspace) else None) as connection:
        yield connection


@contextmanager
def transaction(workspace: Workspace) -> Iterator[sqlite3.Connection]:
    """The only writer until the block ends, when all of it is on the disk, or none."""
    if not has_database(workspace):
        os.close(os.open(database_file(workspace), os.O_CREAT | os.O_WRONLY, 0o660))
    with _open(workspace, database_file(workspace)) as connection:
        if not _mark(workspace).exists():
            workspace.data.mkdir(exist_ok=True)
            _mark(workspace).touch()
        connection.execute("BEGIN IMMEDIATE")
        with connection:
            yield connection


def mark_changed(connection: sqlite3.Connection) -> None:
    """Tell the search page that rights or amendments have changed. Not by a count, which a restored backup repeats."""
    connection.execute("UPDATE revision SET number = random()")


def view_sql(workspace: Workspace, query: str, schema: "pa.Schema") -> str:
    """A query's rows as a DuckDB statement, since DuckDB reads SQLite only with an extension that it would download."""
    import pyarrow as pa

    from kesou.storage.sql import literal, sql_type

    try:
        with connected(workspace) as connection:
            rows = msgspec.json.encode([dict(row) for row in connection.execute(query)]).decode()
    except DatabaseError as error:
        # Only a query of this view fails, and no build or takedown that writes the views.
        return f"SELECT error({literal(str(error))}) AS error"
    times = {field.name for field in schema if pa.types.is_timestamp(field.type)}
    types = {field.name: "DOUBLE" if field.name in times else sql_type(field.type) for field in schema}
    columns = (f'to_timestamp(row."{name}") AS "{name}"' if name in times else f'row."{name}"' for name in types)
    parsed = f"from_json({literal(rows)}, {literal(msgspec.json.encode([types]).decode())})"
    return f"SELECT {', '.join(columns)} FROM (SELECT unnest({parsed}) AS row)"


def _mark(workspace: Workspace) -> Path:
    return workspace.data / "HAS_DATABASE"


@contextmanager
def _open(workspace: Workspace, file: Path | None) -> Iterator[sqlite3.Connection]:
    address = f"{file.as_uri()}?mode=rw" if file else "file::memory:"
    try:
        with closing(sqlite3.connect(address, timeout=PATIENCE_SECONDS, isolation_level=None, uri=True)) as connection:
            connection.row_factory = sqlite3.Row
            if (done := _version(connection)) != len(_MIGRATIONS):
                if done > len(_MIGRATIONS):
                    raise DatabaseError(Message("{0} was written by a newer Kesou. Upgrade Kesou.", file))
                if file and not done and _mark(workspace).exists() and not _version(connection):
                    raise sqlite3.DatabaseError(Message("it is empty"))
                _migrate(connection)
            yield connection
    except sqlite3.IntegrityError:
        raise
    except sqlite3.DatabaseError as error:
        raise DatabaseError(
            Message(
                "{0} cannot be used ({1}), so nothing is served. Restore it from a backup or, to begin again with"
                " no accounts and no rules, delete it and {2}.",
                file,
                error,
                _mark(workspace),
            )
        ) from None


def _version(connection: sqlite3.Connection) -> int:
    return int(connection.execute("PRAGMA user_version").fetchone()[0])


def _migrate(connection: sqlite3.Connection) -> None:
    connection.execute("BEGIN IMMEDIATE")
    with connection:
        for migration in _MIGRATIONS[_version(connection) :]:
            for statement in migration.split(";"):
                connection.execute(statement)
        connection.execute(f"PRAGMA user_version = {len(_MIGRATIONS)}")
