"""Commands that serve the search page and report on its use."""

import typer

app = typer.Typer()
