"""The command that writes problems to a Word file."""

import sys
import threading
from pathlib import Path
from typing import Annotated

import typer

from kesou.cli.options import HERE, Folder, Overrides
from kesou.cli.output import print_line
from kesou.messages import Message, inform

app = typer.Typer()


@app.command()
def worksheet(
    file: Annotated[Path, typer.Argument(metavar="OUT.docx", help="The Word file to write.")],
    ids: Annotated[
        list[str] | None, typer.Argument(metavar="ID...", help="Problems' ids.", show_default="from standard input")
    ] = None,
    answers: Annotated[str, typer.Option(help="At the end, after each problem, or none: end, each or none.")] = "end",
    title: Annotated[str, typer.Option(help="The line at the top.")] = "",
    workspace: Folder = HERE,
    overrides: Overrides = None,
) -> None:
    """Write problems to a Word file, numbered anew."""
    from kesou.processes import spare_pandas, trim_startup

    trim_startup()
    spare_pandas()
    from kesou.search.printed import READERS, start_reader

    # They start on another core while the library opens.
    for _ in range(READERS):
        threading.Thread(target=start_reader, daemon=True).start()
    from kesou.library import Library

    if not ids or ids == ["-"]:
        ids = [] if sys.stdin.isatty() and not ids else sys.stdin.read().lstrip("\ufeff").split()
        ids = ids[1:] if ids[:1] == ["id"] else ids  # the head of `kesou sql --format csv`
    written = Library(workspace, settings=overrides or ()).worksheet(ids, file, title, answers)
    for warning in written.warnings:
        inform(warning)
    noun = Message("problem") if written.problems == 1 else Message("problems")
    print_line(Message("Wrote {0} {1} to {2}.", written.problems, noun, file))
