"""Commands that report on sites and URLs."""

import typer

app = typer.Typer()
