"""The frontier's table: every address that the crawler knows of, and what it means to do with it.

It is a journal. A row replaces the earlier rows of its URL, and each run ends by merging the parts into one.
"""

import pyarrow as pa

from kesou.storage import schemas
from kesou.storage.parts import Parts
from kesou.storage.workspace import Workspace

FRONTIER = schemas.table(
    "One row for each address that the crawler knows of.",
    ("url", schemas.TEXT, "The normalised address."),
    ("site", schemas.TEXT, "The host, with its port if it has one."),
    ("state", schemas.TEXT, "waiting, fetched, or refused without a request."),
    ("reason", schemas.TEXT, "Why it is refused."),
    ("priority", pa.float32(), "The strategy's score when the row was written; the highest is fetched first."),
    ("depth", pa.int16(), "The fewest links from a seed."),
    ("parent", schemas.TEXT, "The page on which it was first found."),
    ("anchor", schemas.TEXT, "The text of that link."),
    ("inlinks", pa.int32(), "How many fetched pages link to it."),
    ("relevance", pa.float32(), "How well it turned out, from 0 to 1; null until it has been read."),
)

# Beside those, what the crawler needs to carry on. `spiders/frontier.py` says what each means.
JOURNAL = pa.schema(
    [
        *FRONTIER,
        *((name, pa.int32()) for name in ("number", "parent_number", "forwards_to", "shape_number", "form_number")),
        *((name, pa.float32()) for name in ("detour", "hub", "likeness", "mentions", "context")),
        ("words", pa.list_(pa.int32())),
        ("links", pa.list_(pa.int32())),
        ("written", pa.int64()),
    ]
)


def frontier_parts(workspace: Workspace) -> Parts:
    return Parts(workspace.data / "frontier", JOURNAL)


def frontier_view_sql(files: str) -> str:
    """The SELECT of the `frontier` view; `files` is what to write after FROM to read the journal."""
    latest = "row_number() OVER (PARTITION BY url ORDER BY written DESC) = 1"
    return f"SELECT {', '.join(FRONTIER.names)} FROM {files} QUALIFY {latest}"
