"""The files that a snapshot holds, beside what imports have found of them since."""

from functools import lru_cache
from pathlib import Path

import pyarrow.compute as pc

from kesou.storage.deny import deny_rules, follow_moves, newer_rules
from kesou.storage.files import Files, imported_files
from kesou.storage.moves import Move, folder_moves
from kesou.storage.parts import conform, read_part
from kesou.storage.reasons import Reason
from kesou.storage.schemas import CATALOG
from kesou.storage.snapshots import Snapshot
from kesou.storage.url_patterns import UrlPatterns
from kesou.storage.workspace import Workspace


def follow_moves_since(workspace: Workspace, snapshot: Snapshot) -> None:
    """A new rule names what the snapshot shows, which an import may have moved since."""
    if newer := newer_rules(deny_rules(workspace), snapshot):
        follow_moves(workspace, *moves_since(workspace, snapshot), newer.patterns)


def moves_since(workspace: Workspace, snapshot: Snapshot) -> tuple[list[Move], dict[str, str]]:
    """Of files, and of folders."""
    files, stored = imported_files(workspace), stored_files(snapshot.catalog)
    now = {url: file.url for url, key in stored.items() if (file := files.by_key.get(key))}
    moves = [(old, new) for old, new in now.items() if old != new]
    return moves, folder_moves(moves, (url for url in now if now[url] == url))


@lru_cache(8)
def stored_files(catalog: Path) -> dict[str, int]:
    """Each imported file's version, by its address. An archive stands for its members."""
    columns = ["url", "key", "raw_key", "archive"]
    rows = conform(read_part(catalog, columns), CATALOG, columns)
    keys = pc.coalesce(rows["raw_key"], rows["key"])
    is_file = pc.and_(pc.and_(pc.starts_with(rows["url"], "file:"), keys.is_valid()), rows["archive"].is_null())
    return dict(zip(rows["url"].filter(is_file).to_pylist(), keys.filter(is_file).to_pylist(), strict=True))


@lru_cache(8)
def withdrawn_files(catalog: Path, files: Files, patterns: tuple[str, ...]) -> dict[str, str]:
    rules, reasons = UrlPatterns(patterns), dict[str, str]()
    for url, key in stored_files(catalog).items():
        if (file := files.by_key.get(key)) and (file.gone or file.url != url):
            if rules.covers(file.url):
                reasons[url] = Reason.DENIED
            elif file.gone:
                reasons[url] = file.gone
    return reasons


def unreleased_files(catalog: Path, digests: set[str]) -> dict[str, str]:
    """The pages with these bytes, which the snapshot holds unscreened."""
    rows = read_part(catalog, ["url", "digest"]).to_pylist() if digests else []
    return {row["url"]: Reason.LIST_OF_PEOPLE for row in rows if row["digest"] in digests}
