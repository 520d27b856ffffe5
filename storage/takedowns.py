"""What must be taken out of a snapshot's index, as sets of URLs."""

from typing import NamedTuple

from kesou.storage.deny import deny_rules
from kesou.storage.snapshots import Snapshot
from kesou.storage.withdrawals import withdrawals
from kesou.storage.workspace import Workspace


class Takedown(NamedTuple):
    """What the withdrawals take out of a snapshot, as sets of URLs."""

    denied: frozenset[str] = frozenset()
    anchors: frozenset[str] = frozenset()  # other pages, with anchor text from a denied page
    titles: frozenset[str] = frozenset()  # attachments whose title came from a denied page


def takedown(workspace: Workspace, snapshot: Snapshot) -> Takedown:
    if not withdrawals(workspace, snapshot, deny_rules(workspace)):
        return Takedown()
    from kesou.storage.views import Views

    with Views(workspace, snapshot) as views:
        queries = (f"SELECT url FROM _denied_{part}" for part in ("pages", "anchors", "titles"))
        return Takedown(*(frozenset(url for (url,) in views.sql(query).fetchall()) for query in queries))
