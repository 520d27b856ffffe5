"""Deny rules: which pages are taken down. They come from `deny.txt`, which `kesou deny` keeps, and `crawl.deny`.

When a denied file or folder moves, its new address gets a rule that follows the first, and lasts as long.
"""

import dataclasses
import re
from collections import defaultdict
from collections.abc import Collection, Iterable, Iterator, Mapping
from contextlib import contextmanager
from pathlib import Path
from typing import NamedTuple

from msgspec.structs import replace

from kesou.storage.atomic import write_atomically
from kesou.storage.errors import KesouError, naming_a_full_disk
from kesou.storage.moves import Move, followers
from kesou.storage.snapshots import Snapshot, switching
from kesou.storage.url_patterns import UrlPatterns
from kesou.storage.workspace import Workspace
from kesou.user_files import read_lines, read_text

_HEADING = "# Pages that are taken down, a pattern a line. `kesou deny` adds to this file."
# Any other note is a person's comment. No stored address has a #.
_NOTE = re.compile(r"\s+#(?: follows (.+)| (erased)|.*)$")
# What follows `deny =`, up to the next setting or heading.
_DENY_VALUE = re.compile(
    r"(?ims)^[^#\n]*?\bden\w*\W{0,2}?\s*[=＝:：](.*?)(?=^\s*\[+[a-z][^\n,]*\]\s*$|^\s*[a-z_.]+\s*=|\Z)"
)
# In quotes of any kind, or in none. A comment matches too, and gives nothing.
_PATTERN = re.compile(r"""["'“‘]([^\n"“”]+?)["'”’](?=[\s,，\]】}#]|$)|#.*|([^\s"'“”‘’,，\[\]【】]+)""")


class Rule(NamedTuple):
    pattern: str
    follows: str | None = None  # the pattern that a person gave
    is_erased: bool = False  # then what it covers is not even stored

    @classmethod
    def parse(cls, line: str) -> "Rule":
        note = _NOTE.search(line := line.strip())
        pattern = line[: note and note.start()].strip('"')  # as Windows copies a path
        return cls(pattern, note[1], bool(note[2])) if note else cls(pattern)

    @property
    def origin(self) -> str:
        return self.follows or self.pattern

    def __str__(self) -> str:
        if self.follows:
            return f"{self.pattern}  # follows {self.follows}"
        return f"{self.pattern}  # erased" if self.is_erased else self.pattern


def deny_file(workspace: Workspace) -> Path:
    return workspace.root / "deny.txt"


def all_rules(workspace: Workspace) -> list[Rule]:
    """Those that are in force."""
    rules = [Rule.parse(line) for _, line in read_lines(deny_file(workspace))]
    rules += map(Rule, workspace.settings.crawl.deny)
    given = {rule.pattern for rule in rules if not rule.follows}
    return [rule for rule in rules if rule.origin in given]


def deny_rules(workspace: Workspace) -> UrlPatterns:
    return UrlPatterns(rule.pattern for rule in all_rules(workspace))


def erased_files(workspace: Workspace) -> UrlPatterns:
    rules = all_rules(workspace)
    erased = {rule.pattern for rule in rules if rule.is_erased}
    return UrlPatterns(rule.pattern for rule in rules if rule.origin in erased)


def add_rules(workspace: Workspace, rules: Iterable[Rule]) -> None:
    with _editing(workspace) as lines:
        known = set(map(Rule.parse, lines))
        lines += [str(rule) for rule in dict.fromkeys(rules) if rule not in known]


def remove_rules(workspace: Workspace, rules: Collection[Rule]) -> None:
    with _editing(workspace) as lines:
        lines[:] = [line for line in lines if Rule.parse(line) not in rules]


def follow_moves(
    workspace: Workspace, moves: Collection[Move], folders: Mapping[str, str], only: Collection[str] | None = None
) -> None:
    """Add a rule for each new address whose old one is covered: by any rule, or by `only` these patterns."""
    if not (moves or folders):
        return
    by_origin = defaultdict(list)
    for rule in all_rules(workspace):
        if only is None or rule.pattern in only:
            by_origin[rule.origin].append(rule.pattern)
    if added := [Rule(pattern, origin) for origin, pattern in followers(by_origin, moves, folders)]:
        add_rules(workspace, added)


def keeping_deny_rules(workspace: Workspace) -> Workspace:
    """The workspace's last good settings, with all that looks like a deny rule in a `kesou.toml` that does not load."""
    try:
        text = read_text(workspace.root / "kesou.toml")
    except KesouError:
        return workspace
    found = [quoted or bare for value in _DENY_VALUE.findall(text) for quoted, bare in _PATTERN.findall(value)]
    patterns = UrlPatterns([*workspace.settings.crawl.deny, *found]).patterns
    crawl = replace(workspace.settings.crawl, deny=tuple(patterns))
    return dataclasses.replace(workspace, settings=replace(workspace.settings, crawl=crawl))


@contextmanager
def _editing(workspace: Workspace) -> Iterator[list[str]]:
    file = deny_file(workspace)
    with naming_a_full_disk(workspace.root), switching(workspace):
        lines = read_text(file).splitlines() if file.exists() else [_HEADING]
        yield lines
        write_atomically(file, "".join(f"{line}\n" for line in lines).encode())


def newer_rules(rules: UrlPatterns, snapshot: Snapshot) -> UrlPatterns:
    return UrlPatterns(set(rules.patterns) - set(snapshot.manifest().deny))
