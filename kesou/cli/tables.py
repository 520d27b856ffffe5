"""Commands that query and export the tables."""

import typer

app = typer.Typer()
