"""Keeping files for some groups, and lifting that. Either holds at once, in every snapshot."""

import re
from collections.abc import Iterable
from contextlib import suppress
from datetime import date
from typing import NamedTuple

from kesou.access.accounts import group_names
from kesou.access.audit import Event, note
from kesou.access.restrictions import (
    Restriction,
    follow_restrictions,
    has_secret_name,
    restrictions,
    says_secret,
    store_restrictions,
    version_name,
)
from kesou.access.visibility import Groups, required_groups, today
from kesou.addresses import Addresses, Coverage
from kesou.storage.database import connected, mark_changed, transaction
from kesou.storage.files import File, imported_files
from kesou.storage.reasons import Reason
from kesou.storage.snapshot_files import moves_since
from kesou.storage.snapshots import current_snapshot
from kesou.storage.url_patterns import UrlPatterns, bare
from kesou.storage.wordings import Refusal
from kesou.storage.workspace import Workspace


class Rights(NamedTuple):
    rules: list[Restriction]
    pages: dict[str, set[Groups]]  # all that is restricted today, by rule or by name


def restrict(
    workspace: Workspace, typed: Iterable[str], groups: Iterable[str], until: date | None = None, by: str | None = None
) -> Coverage:
    """A pattern's earlier rule is replaced."""
    addresses, names = Addresses(workspace), group_names(groups)
    patterns = {text: addresses.patterns(text) for text in typed}
    given = [pattern for own in patterns.values() for pattern in own]
    with transaction(workspace) as connection:
        rules = restrictions(connection)
        origins = {*given, *(rule.origin for rule in _named(rules, addresses, given, with_followers=False))}
        rules = [
            *(rule for rule in rules if rule.origin in origins),
            *(Restriction(each, each, (), None) for each in given),
        ]
        store_restrictions(connection, (rule._replace(groups=names, until=until) for rule in rules))
        for pattern in given:
            note(connection, by, Event.RESTRICT, " ".join([pattern, *names, *([f"--until {until}"] if until else [])]))
    if snapshot := current_snapshot(workspace):
        follow_restrictions(workspace, *moves_since(workspace, snapshot))
    return addresses.covered(patterns)


def unrestrict(workspace: Workspace, typed: Iterable[str], by: str | None = None) -> None:
    """Remove the rules for these patterns, and release what they cover from its secret name."""
    addresses, files = Addresses(workspace), imported_files(workspace)
    with transaction(workspace) as connection:
        for text in typed:
            patterns = addresses.patterns(text)
            covered = UrlPatterns(pattern.partition("!/")[0] for pattern in patterns)
            # An archive's name may be plain, and a member's not.
            secret = [
                f for url, f in files.live.items() if covered.covers(url) and (has_secret_name(f) or says_secret(text))
            ]
            rules = restrictions(connection)
            named = _named(rules, addresses, [text, *patterns], with_followers=True)
            if not (named or secret):
                wider = next(
                    (rule.origin for rule in rules if any(map(UrlPatterns([rule.pattern]).covers, patterns))), None
                )
                raise Refusal(Reason.WIDER_RULE.of(text, wider) if wider else Reason.NO_SUCH_RULE.of(text))
            connection.executemany("DELETE FROM restrictions WHERE pattern = ? AND origin = ?", (r[:2] for r in named))
            connection.executemany("REPLACE INTO declassified VALUES (?)", ((version_name(file),) for file in secret))
            note(connection, by, Event.UNRESTRICT, patterns[0])
        mark_changed(connection)


def last_day(typed: str | None) -> date | None:
    if not typed:
        return None
    with suppress(ValueError):
        if parts := re.fullmatch(r"(\d{4})[-/.年](\d{1,2})[-/.月](\d{1,2})日?", typed.strip()):
            return date(*map(int, parts.groups()))
    raise Refusal(Reason.BAD_DAY.of(typed))


def rights(workspace: Workspace) -> Rights:
    files, urls = imported_files(workspace), Addresses(workspace).in_snapshot.to_pylist()
    pages: dict[str, File | None] = {url: None for url in urls if not url.startswith("file:")}
    pages |= {url: files.live[outer] for url in (*files.live, *urls) if (outer := url.partition("!/")[0]) in files.live}
    with connected(workspace) as connection:
        rules = [rule for rule in restrictions(connection) if not rule.until or rule.until >= today(workspace)]
    return Rights(rules, required_groups(workspace, pages))


def _named(
    rules: list[Restriction], addresses: Addresses, patterns: list[str], with_followers: bool
) -> list[Restriction]:
    """The rules that were given for what the patterns name, under any of its names; and the lines that followed it."""
    spellings = set(map(bare, patterns))
    lines = [rule for rule in rules if bare(rule.pattern) in spellings]
    origins = {rule.origin for rule in lines if addresses.is_same(rule.origin, rule.pattern)}
    return [rule for rule in rules if rule.origin in origins or (with_followers and rule in lines)]
