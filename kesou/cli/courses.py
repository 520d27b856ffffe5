"""Commands that measure and correct the classifier."""

import typer

app = typer.Typer()
