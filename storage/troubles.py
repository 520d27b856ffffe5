"""The sites' troubles as the last run left them, since replaying the raw pages takes longer than a command may."""

import msgspec

from kesou.storage.atomic import write_atomically
from kesou.storage.page_states import Troubles, troubles
from kesou.storage.raw import raw_pages
from kesou.storage.workspace import Workspace

_FILE = "troubles.json"


class _Saved(msgspec.Struct):
    parts: list[str]  # of the raw pages
    troubles: Troubles


def known_troubles(workspace: Workspace) -> Troubles:
    """The saved ones, unless pages were stored since."""
    try:
        saved = msgspec.json.decode((workspace.data / _FILE).read_bytes(), type=_Saved)
    except (OSError, ValueError, msgspec.DecodeError):
        return troubles(workspace)
    return saved.troubles if saved.parts == _parts(workspace) else troubles(workspace)


def save_troubles(workspace: Workspace) -> None:
    # The parts are listed first, so that one that an import adds meanwhile makes the file outdated.
    write_atomically(workspace.data / _FILE, msgspec.json.encode(_Saved(_parts(workspace), troubles(workspace))))


def _parts(workspace: Workspace) -> list[str]:
    return [file.name for file in raw_pages(workspace).files()]
