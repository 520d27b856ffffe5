"""The command that removes stored bytes for good."""

from typing import TYPE_CHECKING, Annotated

import typer

from kesou.cli.options import HERE, Folder, Overrides, open_workspace
from kesou.cli.output import megabytes, printable
from kesou.messages import Message, inform, localised
from kesou.storage.errors import KesouError

if TYPE_CHECKING:
    from kesou.storage.workspace import Workspace

app = typer.Typer()

UNTOUCHED = Message("Backups, exports and the files on the drive are untouched.")


@app.command()
def erase(
    patterns: Annotated[list[str] | None, typer.Argument(help="As for `kesou deny`.", show_default=False)] = None,
    older_than: Annotated[
        int | None,
        typer.Option(
            min=0, max=36_500, metavar="DAYS", help="Drop the drive's files deleted or superseded so long ago."
        ),
    ] = None,
    yes: Annotated[bool, typer.Option("--yes", help="Do not ask.")] = False,
    folder: Folder = HERE,
    overrides: Overrides = None,
) -> None:
    """Remove files, and all that was derived from them, for good."""
    if bool(patterns) == (older_than is not None):
        raise KesouError(
            Message("Name what to erase, as in `kesou erase 共享/成绩.xlsx`, or else give --older-than DAYS.")
        )
    workspace = open_workspace(folder, overrides)
    if older_than is None:
        _erase_files(workspace, patterns or [], yes)
    else:
        _drop_outdated(workspace, older_than, yes)


def _erase_files(workspace: "Workspace", patterns: list[str], yes: bool) -> None:
    from kesou.erasing import begin_erasure, find_erasure
    from kesou.flows.launch import launch
    from kesou.storage.url_patterns import readable

    found = find_erasure(workspace, patterns)
    lists = {
        Message("To be erased, with {0:,} stored versions of {1}:", found.versions, megabytes(found.size)): found.urls,
        Message("Identical copies, which stay unless you name them too:"): found.copies,
        Message("Archives that hold them, which stay unless you name them too:"): found.archives,
    }
    for heading, urls in lists.items():
        if urls:
            print(localised(heading), *(f"  {printable(readable(url))}" for url in urls), sep="\n")
    consequences = Message(
        "Their text, pictures, excerpts and the searches for them go too. The library is built again, and its "
        "{0:,} earlier snapshots and anything in data/damaged are deleted. {1}",
        found.snapshots,
        UNTOUCHED,
    )
    print(localised(consequences))
    _confirm(yes)
    begin_erasure(workspace, found)
    try:
        launch("build", workspace.root, [*workspace.overrides, "ocr.max_minutes=0"])
    except KesouError as error:
        raise KesouError(Message("Taken down, but not erased yet: the next build finishes that. {0}", error)) from None
    inform(Message("Erased: {0:,}. No run stores them again.", len(found.urls)))


def _drop_outdated(workspace: "Workspace", days: int, yes: bool) -> None:
    from kesou.storage.files import imported_files
    from kesou.storage.retention import drop_versions, freed_bytes, outdated_versions
    from kesou.storage.url_patterns import readable
    from kesou.storage.views import write_views_file

    files = imported_files(workspace)
    if not (versions := outdated_versions(files, days)):
        inform(Message("No stored file was deleted or superseded {0:,} days ago or more.", days))
        return
    urls = sorted({version.url for version in versions})
    print(localised(Message("Deleted or superseded:")), *(f"  {printable(readable(url))}" for url in urls), sep="\n")
    freed = megabytes(freed_bytes(files, versions))
    print(localised(Message("Dropping {0:,} versions frees up to {1}. {2}", len(versions), freed, UNTOUCHED)))
    _confirm(yes)
    with workspace.writing(), workspace.importing():
        drop_versions(workspace, set(versions).intersection(outdated_versions(imported_files(workspace), days)))
    write_views_file(workspace)
    inform(Message("Dropped."))


def _confirm(yes: bool) -> None:
    question = localised(Message("This cannot be undone. Erase? [y/N] "))
    try:
        is_agreed = yes or input(question).strip().lower() in ("y", "yes", "是")
    except EOFError:
        is_agreed = False
    if not is_agreed:
        raise KesouError(Message("Nothing was erased. Answer y, or give --yes."))
