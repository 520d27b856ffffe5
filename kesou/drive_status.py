"""How the imported folders are doing, and which of their files are left out: for `kesou status` and the report."""

from collections import Counter
from typing import NamedTuple

from kesou.storage.files import imported_files
from kesou.storage.mirrors import ALONE, Mirror, imported_folders, load_mirrors
from kesou.storage.moves import folders_above
from kesou.storage.reasons import Reason
from kesou.storage.retention import freed_bytes, outdated_versions
from kesou.storage.sql import Row
from kesou.storage.views import Views
from kesou.transforms.extract.folders import folder_of

RECLAIM_AFTER_DAYS = 30  # the age for which `kesou status` says what erasing would free

_HELD_BACK = """
    SELECT url, state, reason FROM _catalog
    WHERE (starts_with(url, 'file:') AND state NOT IN ('indexed', 'duplicate', 'archive', 'redirect', 'gone'))
        OR state = 'personal_data' OR (state IN ('indexed', 'duplicate') AND (redacted OR encloses_personal_data))"""


class LeftOut(NamedTuple):
    url: str  # a folder's ends with a slash
    folder: str | None  # as the search page shows it
    reason: str


def left_out(views: Views) -> list[LeftOut]:
    """The files that an import passed over or a build kept out, and all that the personal-data screen held back."""
    workspace = views.workspace
    reasons = {
        row["url"]: Reason.MASKED if row["state"] in ("indexed", "duplicate") else row["reason"] or Reason.BLANK
        for row in views.records(_HELD_BACK)
    }
    # A denied file that has been deleted or moved is no longer there to be left out.
    live = imported_files(workspace).live
    reasons = {u: r for u, r in reasons.items() if r != Reason.DENIED or u.partition("!/")[0] in live}
    for mirror in load_mirrors(workspace, Mirror).values():
        reasons |= mirror.skipped
    names = imported_folders(workspace)
    return [LeftOut(url, folder_of(url.rstrip("/"), names), reason) for url, reason in sorted(reasons.items())]


def folders(views: Views) -> list[Row]:
    """Each imported folder with its `troubles`: the reason, by the address of the folder that has it."""
    counts = Counter(folder for url in imported_files(views.workspace).live for folder in folders_above(url))
    return [
        {
            "url": url,
            "name": "".join(mirror.names[-1:]),
            "files": counts[url],
            "last_success": mirror.read_at,
            "troubles": mirror.troubles,
        }
        for url, mirror in load_mirrors(views.workspace, Mirror).items()
        if url != ALONE and (mirror.troubles or (mirror.names and not mirror.moved_to))
    ]


def reclaimable_bytes(views: Views) -> dict[int, int]:
    """What `kesou erase --older-than DAYS` would free, by the days."""
    files = imported_files(views.workspace)
    return {days: freed_bytes(files, outdated_versions(files, days)) for days in (RECLAIM_AFTER_DAYS, 0)}
