"""Taking pages, or a whole snapshot, out of service. Neither waits for a run."""

from collections.abc import Iterable
from pathlib import Path

import pyarrow as pa
import pyarrow.compute as pc

from kesou.addresses import Addresses, Coverage
from kesou.messages import Message
from kesou.settings import Settings
from kesou.storage.deny import Rule, add_rules, all_rules, deny_rules, keeping_deny_rules, remove_rules
from kesou.storage.errors import KesouError, naming_a_full_disk
from kesou.storage.parts import read_part
from kesou.storage.reasons import Reason
from kesou.storage.snapshot_files import follow_moves_since
from kesou.storage.snapshots import Snapshot, all_snapshots, current_snapshot, open_snapshot, switch_to, switching
from kesou.storage.url_patterns import UrlPatterns, bare
from kesou.storage.views import write_views_file
from kesou.storage.wordings import Refusal
from kesou.storage.workspace import Workspace


def open_even_if_broken(folder: Path, overrides: Iterable[str] = ()) -> Workspace:
    """A takedown must not wait for `kesou.toml` to be mended, nor be written into a folder that is no workspace."""
    root = folder.expanduser().resolve()
    if not any((root / name).exists() for name in ("kesou.toml", "data", "seeds.txt")):
        raise KesouError(Message("{0} is not a workspace. Name one with -w.", root))
    try:
        return Workspace.open(root, overrides)
    except KesouError:
        return keeping_deny_rules(Workspace(root, Settings()))


def deny(workspace: Workspace, typed: Iterable[str]) -> Coverage:
    addresses = Addresses(workspace)
    patterns = {text: addresses.patterns(text) for text in typed}
    add_rules(workspace, (Rule(pattern) for own in patterns.values() for pattern in own))
    if snapshot := current_snapshot(workspace):
        follow_moves_since(workspace, snapshot)
        write_views_file(workspace)
    return addresses.covered(patterns)


def copies_left(workspace: Workspace, urls: list[str]) -> list[str]:
    """The copies of these pages that no rule covers, which are found in their place."""
    if not (urls and (snapshot := current_snapshot(workspace))):
        return []
    pages = read_part(snapshot.catalog, ["url", "duplicate_of"])
    originals = pc.coalesce(pages["duplicate_of"], pages["url"])
    denied = originals.filter(pc.is_in(pages["url"], pa.array(urls, pages["url"].type)))
    copies = pages["url"].filter(pc.is_in(originals, denied.combine_chunks()))
    return sorted(set(copies.filter(pc.invert(deny_rules(workspace).mask(copies))).to_pylist()) - set(urls))


def undo_deny(workspace: Workspace, typed: Iterable[str]) -> None:
    """A file is named by its rule, or by any address that it has had."""
    addresses, rules, unwanted = Addresses(workspace), all_rules(workspace), set[Rule]()
    for text in typed:
        spellings = {bare(pattern) for pattern in (text, *addresses.patterns(text))}
        named = [rule for rule in rules if bare(rule.pattern) in spellings]
        if not named:
            wider = next(
                (rule.origin for rule in rules if any(map(UrlPatterns([rule.pattern]).covers, spellings))), None
            )
            raise Refusal(Reason.WIDER_RULE.of(text, wider) if wider else Reason.NO_SUCH_RULE.of(text))
        # A rule that was for this very file or folder goes too. A wider one stays, without the line that followed it.
        origins = {rule.origin for rule in named if addresses.is_same(rule.origin, rule.pattern)}
        if settled := origins.intersection(workspace.settings.crawl.deny) & {r.pattern for r in named}:
            raise KesouError(
                Message("{0} is in crawl.deny. Remove it from {1}.", min(settled), workspace.root / "kesou.toml")
            )
        unwanted.update(named, (rule for rule in rules if rule.origin in origins))
    remove_rules(workspace, unwanted)
    if current_snapshot(workspace):
        write_views_file(workspace)


def roll_back(workspace: Workspace, snapshot_id: str | None = None) -> Snapshot:
    """Switch to the named snapshot, or to the one before the one in service."""
    if snapshot_id is None:
        current = current_snapshot(workspace) or open_snapshot(workspace)
        if not (earlier := [kept.id for kept in all_snapshots(workspace) if kept.id < current.id]):
            raise KesouError(Message("No snapshot is older than {0}, which is in service.", current.id))
        snapshot_id = earlier[-1]
    snapshot = open_snapshot(workspace, snapshot_id)
    snapshot.require_todays_format("To go back, restore the workspace from before the upgrade, with that release.")
    with naming_a_full_disk(workspace.root), switching(workspace):
        switch_to(workspace, snapshot)
    write_views_file(workspace)
    return snapshot
