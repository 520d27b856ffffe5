"""Which sites are in trouble, as the last crawl or build judged it from the raw pages."""

from contextlib import suppress

import msgspec

from kesou.storage.atomic import write_atomically
from kesou.storage.workspace import Workspace

_FILE = "troubles.json"


class Troubles(msgspec.Struct):
    sites: dict[str, str] = {}  # the reason, for each site that has a problem
    doubts: dict[str, str] = {}  # by URL, what it now gives that is not believed
    junk_runs: dict[str, list[str]] = {}  # by site, the runs since its last real page in which it gave only junk


def known_troubles(workspace: Workspace) -> Troubles:
    """None are known if the file is missing or damaged, until the next build."""
    with suppress(OSError, ValueError, msgspec.DecodeError):
        return msgspec.json.decode((workspace.data / _FILE).read_bytes(), type=Troubles)
    return Troubles()


def save_troubles(workspace: Workspace, troubles: Troubles) -> None:
    if troubles != known_troubles(workspace):
        write_atomically(workspace.data / _FILE, msgspec.json.encode(troubles))
