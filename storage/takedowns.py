"""What has left the library since a snapshot was built, which is taken out of it as it is read."""

from collections.abc import Mapping
from typing import NamedTuple

from kesou.storage.deny import deny_rules
from kesou.storage.mirrors import last_import
from kesou.storage.snapshots import Snapshot
from kesou.storage.url_patterns import UrlPatterns
from kesou.storage.workspace import Workspace


class Withdrawals(NamedTuple):
    rules: UrlPatterns  # those that are newer than the snapshot
    files: Mapping[str, str]  # by their address in it, why files are out that no rule covers at that address

    def __bool__(self) -> bool:
        return bool(self.rules or self.files)


class Takedown(NamedTuple):
    """What the withdrawals take out of a snapshot, as sets of URLs."""

    denied: frozenset[str] = frozenset()
    anchors: frozenset[str] = frozenset()  # other pages, with anchor text from a denied page
    titles: frozenset[str] = frozenset()  # attachments whose title came from a denied page


def withdrawals(workspace: Workspace, snapshot: Snapshot | None, rules: UrlPatterns) -> Withdrawals:
    if not snapshot:
        return Withdrawals(UrlPatterns(), {})
    newer = newer_rules(rules, snapshot)
    if not newer and snapshot.manifest().imported == last_import(workspace):
        return Withdrawals(newer, {})
    # These take longer to load than a search from the command line does to run.
    from kesou.storage.files import imported_files
    from kesou.storage.snapshot_files import withdrawn_files

    return Withdrawals(newer, withdrawn_files(snapshot.catalog, imported_files(workspace), tuple(rules.patterns)))


def newer_rules(rules: UrlPatterns, snapshot: Snapshot) -> UrlPatterns:
    return UrlPatterns(set(rules.patterns) - set(snapshot.manifest().deny))


def takedown(workspace: Workspace, snapshot: Snapshot) -> Takedown:
    if not withdrawals(workspace, snapshot, deny_rules(workspace)):
        return Takedown()
    from kesou.storage.views import Views

    with Views(workspace, snapshot) as views:
        queries = (f"SELECT url FROM _denied_{part}" for part in ("pages", "anchors", "titles"))
        return Takedown(*(frozenset(url for (url,) in views.sql(query).fetchall()) for query in queries))
