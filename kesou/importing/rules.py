"""Carrying takedowns and restrictions over to where their files have moved."""

from collections.abc import Callable

from kesou.access.restrictions import (
    declassified,
    follow_restrictions,
    has_secret_name,
    restricted_addresses,
    version_name,
)
from kesou.importing.listing import is_missing
from kesou.importing.tracking import Tracks
from kesou.storage.database import connected
from kesou.storage.deny import deny_rules, follow_moves
from kesou.storage.files import File
from kesou.storage.moves import Move
from kesou.storage.workspace import Workspace


def guarded(workspace: Workspace) -> Callable[[File], bool]:
    """Whether a file is one that a rule should follow even in doubt."""
    denied, restricted = deny_rules(workspace), restricted_addresses(workspace)
    return lambda file: denied.covers(file.url) or restricted.covers(file.url) or has_secret_name(file)


def carry_rules(workspace: Workspace, tracks: Tracks, doubles: list[Move]) -> None:
    certain = [*tracks.moves(), *doubles]
    follow_moves(workspace, [*certain, *((file.url, url) for file, url in tracks.doubtful)], tracks.folders)
    # A copy of a restricted file that stays in its place was put where it is on purpose.
    left = [(file, url) for file, url in tracks.doubtful if is_missing(file.url)]
    with connected(workspace) as connection:
        released = declassified(connection)
    secret = [url for file, url in left if has_secret_name(file) and version_name(file) not in released]
    follow_restrictions(workspace, [*certain, *((file.url, url) for file, url in left)], tracks.folders, secret)
