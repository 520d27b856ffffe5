"""Taking pages, or a whole snapshot, out of service. Neither waits for a run."""

import os
import re
from collections.abc import Iterable
from pathlib import Path

import pyarrow as pa
import pyarrow.compute as pc

from kesou.settings import Settings
from kesou.storage.deny import add_rules, deny_rules, keeping_deny_rules, listed_patterns, remove_rules
from kesou.storage.errors import KesouError, naming_a_full_disk
from kesou.storage.parts import read_part
from kesou.storage.snapshots import Snapshot, all_snapshots, current_snapshot, open_snapshot, switch_to, switching
from kesou.storage.url_patterns import UrlPatterns, pattern_regex
from kesou.storage.views import write_views_file
from kesou.storage.workspace import Workspace
from kesou.transforms.urls import MAX_URL_LENGTH, normalise_url


def open_even_if_broken(folder: Path, overrides: Iterable[str] = ()) -> Workspace:
    """A takedown must not wait for `kesou.toml` to be mended, nor be written into a folder that is no workspace."""
    root = folder.expanduser().resolve()
    if not any((root / name).exists() for name in ("kesou.toml", "data", "seeds.txt")):
        raise KesouError(f"{root} is not a workspace. Name one with -w.")
    try:
        return Workspace.open(root, overrides)
    except KesouError:
        return keeping_deny_rules(Workspace(root, Settings()))


def deny(workspace: Workspace, typed: Iterable[str]) -> list[str]:
    """Returns the URLs of the snapshot in service that the patterns cover."""
    patterns = list(map(_pattern, typed))
    add_rules(workspace, patterns)
    if not (snapshot := current_snapshot(workspace)):
        return []
    write_views_file(workspace)
    urls = read_part(snapshot.catalog, ["url"])["url"]
    return list(urls.filter(UrlPatterns(patterns).mask(urls)).to_pylist())


def copies_left(workspace: Workspace, urls: list[str]) -> list[str]:
    """The copies of these pages that no rule covers. The next build would put one in each page's place."""
    if not (urls and (snapshot := current_snapshot(workspace))):
        return []
    pages = read_part(snapshot.catalog, ["url", "duplicate_of"])
    copies = pages["url"].filter(pc.is_in(pages["duplicate_of"], pa.array(urls, pages["url"].type)))
    return sorted(set(copies.to_pylist()) - set(copies.filter(deny_rules(workspace).mask(copies)).to_pylist()))


def undo_deny(workspace: Workspace, typed: Iterable[str]) -> None:
    known = {*listed_patterns(workspace), *workspace.settings.crawl.deny}
    remove_rules(workspace, [text if text in known else _pattern(text) for text in typed])
    if current_snapshot(workspace):
        write_views_file(workspace)


def roll_back(workspace: Workspace, snapshot_id: str | None = None) -> Snapshot:
    """Switch to the named snapshot, or to the one before the one in service."""
    if snapshot_id is None:
        current = current_snapshot(workspace) or open_snapshot(workspace)
        if not (earlier := [kept.id for kept in all_snapshots(workspace) if kept.id < current.id]):
            raise KesouError(f"No snapshot is older than {current.id}, which is in service.")
        snapshot_id = earlier[-1]
    snapshot = open_snapshot(workspace, snapshot_id)
    with naming_a_full_disk(workspace.root), switching(workspace):
        switch_to(workspace, snapshot)
    write_views_file(workspace)
    return snapshot


def _pattern(typed: str) -> str:
    """What a person pasted, spelled as the pages are stored."""
    text = typed.strip()
    if len(text) > MAX_URL_LENGTH or re.search(r"[\x00-\x1f\x85\u2028\u2029\ud800-\udfff]", text):
        raise KesouError(f"A pattern is one line of up to {MAX_URL_LENGTH:,} characters. Give each on its own.")
    if not pattern_regex([text]):
        raise KesouError(f'"{text}" is no pattern. Give a host, the start of a URL, or an imported file.')
    if "*" in text:
        return text
    if "://" in text:
        # A query in Chinese is left as it is, since it may be stored in either of two encodings.
        return (text.partition("?")[2].isascii() and normalise_url(text)) or text
    path = Path(text).expanduser() if text.startswith("~/") else Path(text)
    # A folder that a site was saved into has the site's name, and the site is meant.
    if os.path.isfile(path) or (os.path.isdir(path) and not re.match(r"[\w-]+\.\w", text, re.ASCII)):  # noqa: PTH112, PTH113
        return path.resolve().as_uri() + "/" * path.is_dir()
    return text
