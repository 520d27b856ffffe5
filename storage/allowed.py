"""`allowed.txt`: the files that are released from the screen for personal data, by the SHA-256 of their bytes."""

import re
from collections.abc import Mapping
from pathlib import Path

from kesou.messages import Message
from kesou.storage.atomic import write_atomically
from kesou.storage.errors import KesouError
from kesou.storage.workspace import Workspace
from kesou.user_files import read_lines

_HEADING = (
    "# Released from the screen for personal data: the SHA-256 of a file, then its name. `kesou allow` writes this."
)
_ENTRY = re.compile(r"([0-9a-fA-F]{64})(?:\s+(.*))?")


def allowed_file(workspace: Workspace) -> Path:
    return workspace.root / "allowed.txt"


def read_allowed(workspace: Workspace) -> dict[str, str]:
    """Each digest, with the name that its file had. The name is only for people."""
    allowed = {}
    for number, line in read_lines(file := allowed_file(workspace)):
        if not (entry := _ENTRY.fullmatch(line)):
            raise KesouError(
                Message("{0}, line {1}: a line begins with a file's SHA-256. Use `kesou allow PATH`.", file, number)
            )
        allowed[entry[1].lower()] = entry[2] or ""
    return allowed


def write_allowed(workspace: Workspace, allowed: Mapping[str, str]) -> None:
    lines = [_HEADING, *(f"{digest}  {' '.join(name.split())}" for digest, name in allowed.items())]
    write_atomically(allowed_file(workspace), "".join(f"{line}\n" for line in lines).encode())
