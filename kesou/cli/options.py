"""The options that every command shares."""

from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer

if TYPE_CHECKING:
    from kesou.storage.workspace import Workspace

HERE = Path()
Folder = Annotated[Path, typer.Option("--workspace", "-w", help="The workspace.", show_default="this folder")]
Overrides = Annotated[list[str] | None, typer.Option("--set", metavar="KEY=VALUE", help="Override a setting.")]
AsJson = Annotated[bool, typer.Option("--json", help="Print JSON.")]


def open_workspace(folder: Path, overrides: list[str] | None) -> "Workspace":
    from kesou.storage.workspace import Workspace

    return Workspace.open(folder, overrides or ())
