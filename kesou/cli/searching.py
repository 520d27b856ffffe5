"""Commands that search the library."""

import typer

app = typer.Typer()
