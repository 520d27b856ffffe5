"""Commands that make a workspace and fill it."""

import typer

app = typer.Typer()
