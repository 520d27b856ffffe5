"""What has left the library since a snapshot was built, which is taken out of it as it is read."""

from collections.abc import Mapping
from contextlib import suppress
from typing import NamedTuple

from kesou.storage.allowed import read_allowed
from kesou.storage.deny import newer_rules
from kesou.storage.errors import KesouError
from kesou.storage.mirrors import last_import
from kesou.storage.snapshots import Snapshot
from kesou.storage.url_patterns import UrlPatterns
from kesou.storage.workspace import Workspace


class Withdrawals(NamedTuple):
    rules: UrlPatterns  # those that are newer than the snapshot
    files: Mapping[str, str]  # by their address in it, why files are out that no rule covers at that address

    def __bool__(self) -> bool:
        return bool(self.rules or self.files)


def withdrawals(workspace: Workspace, snapshot: Snapshot | None, rules: UrlPatterns) -> Withdrawals:
    if not snapshot:
        return Withdrawals(UrlPatterns(), {})
    newer = newer_rules(rules, snapshot)
    manifest = snapshot.manifest()
    revoked = _revoked(workspace, manifest.allowed)
    if not (newer or revoked) and manifest.imported == last_import(workspace):
        return Withdrawals(newer, {})
    # These take longer to load than a search from the command line does to run.
    from kesou.storage.files import imported_files
    from kesou.storage.snapshot_files import unreleased_files, withdrawn_files

    files = withdrawn_files(snapshot.catalog, imported_files(workspace), tuple(rules.patterns))
    return Withdrawals(newer, unreleased_files(snapshot.catalog, revoked) | files)


def _revoked(workspace: Workspace, digests: list[str]) -> set[str]:
    """Those whose release has been undone. A list that cannot be read releases nothing."""
    with suppress(KesouError):
        return set(digests) - read_allowed(workspace).keys() if digests else set()
    return set(digests)
