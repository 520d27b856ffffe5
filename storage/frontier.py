"""The frontier's table: every address that the crawler knows of, and what it means to do with it.

It is a journal. A row replaces the earlier rows of its URL, and each run ends by merging the parts into one.
"""

from collections.abc import Iterable

import pyarrow as pa

from kesou.storage.id_numbers import ID_NUMBER, MOBILE_NUMBER
from kesou.storage.parts import Parts
from kesou.storage.schemas import FRONTIER, JOURNAL
from kesou.storage.workspace import Workspace

# The `frontier` view, which words the reasons.
FRONTIER_SQL = """
    SELECT * REPLACE (_worded(reason) AS reason,
        unreached[:strpos(unreached, ':') + 1] || _worded(unreached[strpos(unreached, ':') + 2:]) AS unreached)
    FROM _frontier"""


def frontier_parts(workspace: Workspace) -> Parts:
    return Parts(workspace.data / "frontier", JOURNAL)


def replace_journal(workspace: Workspace, tables: Iterable[pa.Table]) -> None:
    parts = frontier_parts(workspace)
    whole = parts.commit(parts.draft(tables), replacing=parts.files())
    with workspace.without_readers() as alone:
        for file in set(parts.folder.glob("*.parquet")) - {whole} if alone else ():
            file.unlink()


def frontier_view_sql(files: str) -> str:
    """Each address's latest row; `files` is what to write after FROM to read the journal."""
    latest = "row_number() OVER (PARTITION BY url ORDER BY written DESC) = 1"
    rows = f"SELECT {', '.join(FRONTIER.names)} FROM {files} QUALIFY {latest}"
    # A journal keeps link texts for as long as it lives, also those that were noted before their page was screened.
    is_hidden = f"""_denied(url) OR _denied(parent) OR regexp_matches(anchor, '{ID_NUMBER}|{MOBILE_NUMBER}')
        OR parent IN (SELECT url FROM _catalog WHERE state = 'personal_data')"""
    return f"""SELECT * REPLACE (if({is_hidden}, NULL, anchor) AS anchor, _masked_url(parent) AS parent)
        FROM ({rows}) WHERE url = _masked_url(url)"""
