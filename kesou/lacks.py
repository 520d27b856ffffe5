"""What this installation lacks for this workspace, each with the command that mends it."""

import os
import shlex
import shutil
import stat
from collections.abc import Iterator
from contextlib import suppress
from pathlib import Path
from typing import NamedTuple

from kesou.access.accounts import users
from kesou.inputs.seeds import read_seeds
from kesou.messages import Message
from kesou.programs import find_chromium, has_chinese_font
from kesou.storage.errors import KesouError
from kesou.storage.files import imported_files
from kesou.storage.housekeeping import room_needed
from kesou.storage.mirrors import imported_folders
from kesou.storage.sql import Row
from kesou.storage.workspace import Workspace

LEAST_ROOM_BYTES = 10**9
# The endings of the files that may hold figures made of shapes, and of those that are drawn with the system's fonts.
_OFFICE = (".doc", ".docx", ".ppt", ".pptx", ".wps", ".dps")
_DRAWN = (*_OFFICE, ".pdf")


class Lack(NamedTuple):
    code: str
    problem: str
    command: str


def lacks(workspace: Workspace, sites: list[Row]) -> Iterator[Lack]:
    """`sites` is the view of that name."""
    settings, files = workspace.settings, [url.lower() for url in imported_files(workspace).live]
    crawled, here = [site for site in sites if site["requests"]], f"-w {shlex.quote(str(workspace.root))}"
    has_seeds, folders = _has_seeds(workspace), workspace.folders

    # Only a crawl shows whether a site needs it.
    may_need_browser = any(site["need_browser"] for site in crawled) or not crawled or settings.crawl.render == "always"
    if has_seeds and may_need_browser and settings.crawl.render != "never" and not find_chromium():
        yield Lack("chromium", Message("Chromium, to crawl pages that a script draws"), _install("chromium"))
    # A share that is still to be imported will hold such files.
    is_unread = bool(folders and not files)
    if (is_unread or any(url.endswith(_OFFICE) for url in files)) and not shutil.which("soffice"):
        problem = Message("LibreOffice, to show figures that are made of Office's shapes")
        yield Lack("libreoffice", problem, _install("libreoffice-writer libreoffice-impress"))
    if (is_unread or any(url.endswith(_DRAWN) for url in files)) and not has_chinese_font():
        command = _install("fontconfig fonts-noto-cjk", "fontconfig google-noto-sans-cjk-ttc-fonts")
        yield Lack("font", Message("A Chinese font, to draw the words in figures"), command)
    if (free := shutil.disk_usage(workspace.root).free) < (needed := max(room_needed(workspace), LEAST_ROOM_BYTES)):
        problem = Message(
            "Room on the disk: {0:.1f} GB is free, and a build may need {1:.1f}", free / 1e9, needed / 1e9
        )
        yield Lack("disk", problem, f"kesou housekeep --set build.keep_snapshots=1 {here}")
    for folder in folders:
        yield from _share_lacks(folder)
    if (files or folders) and not (settings.access.proxy_header or users(workspace)):
        problem = Message("An account, without which other machines are shown nothing from the drive")
        yield Lack("account", problem, f"kesou user add 教务处 --admin {here}")
    edit = f"nano {shlex.quote(str(workspace.root / 'kesou.toml'))}"
    if not folders and imported_folders(workspace):
        yield Lack("folders", Message("A folder for the nights to follow: set folders under [import]"), edit)
    if files and all(folder.stat().st_mode & stat.S_IXOTH for folder in (workspace.data, *workspace.data.parents)):
        problem = Message("Privacy: every user of this machine can read the stored files, withheld ones too")
        yield Lack("privacy", problem, f"chmod 700 {shlex.quote(str(workspace.root))}")
    if (has_seeds or folders) and not settings.schedule.notify:
        problem = Message("A notice address, to hear of a night that fails: set notify under [schedule], and try it")
        yield Lack("notify", problem, f"{edit} && kesou notify {here}")


def _has_seeds(workspace: Workspace) -> bool:
    """A faulty list is for a run to report."""
    with suppress(KesouError):
        return bool(read_seeds(workspace))
    return True


def _share_lacks(folder: Path) -> Iterator[Lack]:
    path = shlex.quote(str(folder))
    try:
        with os.scandir(folder) as entries:
            is_there = any(entries)
    except PermissionError:
        problem = Message("Permission to read {0}. On a mounted share, set uid= in /etc/fstab instead", folder)
        yield Lack("share", problem, f"sudo setfacl -R -m u:{os.getuid()}:rX {path}")
        return
    except OSError:
        is_there = False
    if not is_there:
        yield Lack("share", Message("The share {0}, which is empty or cannot be reached", folder), "sudo mount -a")


def _install(packages: str, with_dnf: str | None = None) -> str:
    return f"sudo dnf install {with_dnf or packages}" if shutil.which("dnf") else f"sudo apt install {packages}"
