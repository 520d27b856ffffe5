"""Commands that cut text into words and find new ones."""

import typer

app = typer.Typer()
