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
from kesou.storage.url_patterns import UrlPatterns
from kesou.storage.workspace import Workspace
from kesou.transforms.reading.archives import SEPARATOR


def guarded(workspace: Workspace) -> Callable[[File], bool]:
    """Whether a rule for a file, or for a member of it, should follow it even in doubt."""
    denied, restricted = _with_archives(deny_rules(workspace)), _with_archives(restricted_addresses(workspace))
    return lambda file: (
        denied.covers(file.url) or ((restricted.covers(file.url) or has_secret_name(file)) and is_missing(file.url))
    )


def carry_rules(workspace: Workspace, tracks: Tracks, doubles: list[Move]) -> None:
    certain = [*tracks.moves(), *doubles]
    follow_moves(workspace, [*certain, *(doubt.move for doubt in tracks.doubtful)], tracks.folders)
    # A copy of a restricted file that stays in its place was put where it is on purpose.
    left = [doubt for doubt in tracks.doubtful if is_missing(doubt.file.url)]
    with connected(workspace) as connection:
        released = declassified(connection)
    secret = [url for file, url, _ in left if has_secret_name(file) and version_name(file) not in released]
    follow_restrictions(workspace, [*certain, *(doubt.move for doubt in left)], tracks.folders, secret)


def _with_archives(rules: UrlPatterns) -> UrlPatterns:
    archives = (pattern.partition(SEPARATOR)[0] + "$" for pattern in rules.patterns if SEPARATOR in pattern)
    return UrlPatterns([*rules.patterns, *archives])
